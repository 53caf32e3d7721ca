//! The decoder: one pass over the input, led by each type's table, that validates everything and
//! copies nothing.
//!
//! Each value becomes a slot. A message's slots must lie together in the arena, but those of the
//! messages inside it are finished first. So slots wait on a stack, `pending`, while their message
//! is open, and move to the arena as one block when it ends.
//!
//! A field is read in one of two ways. [`Decoder::common_field`] takes a well-formed value under a
//! short, known tag, and is inlined into the loop. It declines all else, damage included, and
//! [`Decoder::rare_field`] then reads that field again with the general [`Reader`].
//!
//! The pass only notices irregular input, which `normalise` then puts right, and only notices a
//! fault, which `diagnose` then explains. Neither costs regular input anything.

use std::cell::Cell;
use std::ops::Range;

use bytes::Bytes;
use triomphe::UniqueArc;

use super::diagnose::diagnose;
use super::message_set;
use super::normalise::normalise;
use super::scan::{self, AfterTag};
use crate::error::Result;
use crate::message::{Arena, OwnedBody, SPARE_SLOTS, Slot, spare_arena};
use crate::schema::{
    Action, Entry, Limits, MessageDef, MessageDefs, MessageType, Order, Schema, UNKNOWN_FIELD,
};
use crate::wire::{PackedVarints, Payload, Reader, WireField, WireType, read_varint};

thread_local! {
    /// The emptied stack of the last decoder, as a small message would feel an allocation.
    static SPARE_STACK: Cell<Vec<Slot>> = const { Cell::new(Vec::new()) };
}

/// Inlined, so that the input and the body are not moved in and out of a call: each move loads in
/// wide parts what has just been stored in narrow ones, and a small message feels those stalls.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn decode(ty: &MessageType, input: Bytes, limits: Limits) -> Result<OwnedBody> {
    let mut arena = fill_arena(ty, &input, limits)?;
    arena.input = input;
    if arena.has_irregular_fields() {
        put_in_order(ty, &mut arena);
    }
    let root = arena.root;
    Ok(OwnedBody::Decoded(arena.shareable(), root))
}

/// An arena that lacks its input, and may have irregular fields.
fn fill_arena(ty: &MessageType, input: &[u8], limits: Limits) -> Result<UniqueArc<Arena>> {
    let schema = ty.schema();
    let def = ty.def();
    limits.check_size(input.len())?;
    // TensorFlow's files have a value in five to twelve bytes, unless they are mostly weights.
    let likely_slots = (input.len() / 4 + 8).min(1 << 20);
    let mut arena = spare_arena(likely_slots);
    let mut decoder = Decoder {
        schema,
        defs: schema.message_defs(),
        input,
        max_depth: limits.max_depth(),
        arena: &mut arena,
        // The thread's storage is gone if this runs in a destructor as the thread ends.
        pending: SPARE_STACK.try_with(Cell::take).unwrap_or_default(),
        fault: 0,
    };
    let Some(block_start) = decoder.message(def, 0, input.len(), 0) else {
        return Err(diagnose(schema, def, input, decoder.fault, limits));
    };
    // The outermost message lies in no field.
    let root = decoder
        .arena
        .message_slot(UNKNOWN_FIELD, block_start, 0..input.len());

    // A record that is mostly an image would keep more room for slots than it has bytes.
    let slots = &mut decoder.arena.slots;
    if slots.capacity() > 4 * slots.len() + SPARE_SLOTS {
        slots.shrink_to_fit();
    }
    let stack = decoder.pending;
    if stack.capacity() <= SPARE_SLOTS {
        let _ = SPARE_STACK.try_with(|spare| spare.set(stack));
    }

    arena.root = root;
    Ok(arena)
}

#[cold]
fn put_in_order(ty: &MessageType, arena: &mut Arena) {
    arena.root = normalise(ty.schema(), arena, ty.def(), arena.root);
}

struct Decoder<'a> {
    schema: &'a Schema,
    defs: MessageDefs<'a>,
    input: &'a [u8],
    max_depth: usize,
    arena: &'a mut Arena,
    /// The slots of the open messages, outermost first.
    pending: Vec<Slot>,
    /// Where the faulty field starts, once decoding has failed.
    fault: usize,
}

/// How far one message has been read.
#[derive(Clone, Copy)]
struct Cursor {
    /// Where its next field starts.
    at: usize,
    /// What its fields so far allow to follow.
    order: Order,
}

/// What came of trying to read a field the quick way.
enum Attempt {
    /// The field's slot, and the position after the field.
    Read(Slot, usize),
    /// Nothing was read: the field is rare, or at fault.
    Declined,
    /// The field is a message with a fault inside.
    Failed,
}

impl Decoder<'_> {
    /// Reads `input[start..end]` as a message that lies `depth` levels deep. Its block of slots
    /// then ends the arena, and this gives where the block starts; or `None` on a fault.
    ///
    /// Nearly every other call in here is inlined or cold, so that the loop's state stays in registers.
    #[inline(never)]
    fn message(
        &mut self,
        def: &MessageDef,
        start: usize,
        end: usize,
        depth: usize,
    ) -> Option<usize> {
        if start == end {
            return Some(self.arena.slots.len());
        }
        let pending_start = self.pending.len();
        let mut cursor = Cursor {
            at: start,
            order: Order::default(),
        };
        loop {
            match self.common_field(def, &mut cursor, end, depth) {
                // The last slot skips the stack, which a message of one field then never touches.
                Attempt::Read(slot, next) if next == end => {
                    let block_start = self.settle(pending_start);
                    self.arena.slots.push(slot);
                    return Some(block_start);
                }
                Attempt::Read(slot, next) => {
                    self.pending.push(slot);
                    cursor.at = next;
                }
                // The cursor goes by value: lending it to a real call would keep it in memory.
                Attempt::Declined => {
                    cursor = self.rare_field(def, cursor, end, depth)?;
                    if cursor.at == end {
                        return Some(self.settle(pending_start));
                    }
                }
                Attempt::Failed => return None,
            }
        }
    }

    /// Tries to read the field at the cursor, in a message that stops at `end`.
    ///
    /// Varints and messages are most of all fields. Each has a test of its own, which a processor
    /// predicts better than the jump table that the other values share.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn common_field(
        &mut self,
        def: &MessageDef,
        cursor: &mut Cursor,
        end: usize,
        depth: usize,
    ) -> Attempt {
        let Some((entry, value)) = scan::common_tag(def, self.input, cursor.at) else {
            return Attempt::Declined;
        };

        // The entry alone would decide this. But the tag is at hand while the entry is still being
        // loaded, so testing its wire type first settles the branch sooner.
        let has_varint_tag = self.input[cursor.at] & 7 == WireType::Varint as u8;
        if has_varint_tag && entry.action == Action::Varint {
            // A varint is read with no regard for `end`, so that it can be loaded as a whole word.
            let Some((bits, next)) = read_varint(self.input, value.at) else {
                return Attempt::Declined;
            };
            if next > end {
                return Attempt::Declined;
            }
            self.check_order(cursor, entry);
            return Attempt::Read(Slot::number(entry.field, bits), next);
        }

        if matches!(entry.action, Action::Message | Action::MapEntry) {
            let Some(span) = scan::delimited(self.input, value, end) else {
                return Attempt::Declined;
            };
            if !self.may_descend(depth) {
                return Attempt::Declined;
            }
            self.check_order(cursor, entry);
            let next = span.end;
            let slot = if entry.action == Action::MapEntry {
                self.map_entry(entry, span, depth)
            } else {
                self.inner_message(entry, span, depth)
            };
            return match slot {
                Some(slot) => Attempt::Read(slot, next),
                None => Attempt::Failed,
            };
        }

        let Some((slot, next)) = self.common_value(def, entry, value, end) else {
            return Attempt::Declined;
        };
        self.check_order(cursor, entry);
        Attempt::Read(slot, next)
    }

    /// The slot of a value that is neither a plain varint nor a message, and the position after it.
    /// `None` means that the value is rare or at fault.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn common_value(
        &mut self,
        def: &MessageDef,
        entry: &Entry,
        value: AfterTag,
        end: usize,
    ) -> Option<(Slot, usize)> {
        let input = self.input;
        let field = entry.field;
        let number = |bits, width| {
            let next = value.at + width;
            (next <= end).then_some((Slot::number(field, bits), next))
        };
        match entry.action {
            Action::String => {
                let span = scan::delimited(input, value, end)?;
                let next = span.end;
                Some((string_slot::<64>(input, field, span)?, next))
            }
            Action::Bytes => {
                let span = scan::delimited(input, value, end)?;
                let next = span.end;
                Some((Slot::span(field, span), next))
            }
            Action::Fixed32 => {
                let bytes = input[value.at..].first_chunk()?;
                number(u32::from_le_bytes(*bytes).into(), 4)
            }
            Action::Fixed64 => {
                let bytes = input[value.at..].first_chunk()?;
                number(u64::from_le_bytes(*bytes), 8)
            }
            Action::PackedVarints => {
                let span = scan::delimited(input, value, end)?;
                let next = span.end;
                let count = match scan::count_few_varints(input, &span) {
                    Some(count) => count,
                    None => scan::count_varints(&input[span.clone()])?,
                };
                // An empty run gets no slot, so it is left to `rare_field`.
                if count == 0 {
                    return None;
                }
                Some((self.arena.varints_slot(field, span, count), next))
            }
            Action::PackedFixed32 | Action::PackedFixed64 => {
                let span = scan::delimited(input, value, end)?;
                let next = span.end;
                let length = span.end - span.start;
                let width = if entry.action == Action::PackedFixed32 {
                    4
                } else {
                    8
                };
                // The width is a power of two, so a mask finds the remainder without a division.
                if length == 0 || length & (width - 1) != 0 {
                    return None;
                }
                Some((Slot::packed_fixed(field, span), next))
            }
            // Only a value of one byte that the enum knows is common.
            Action::ClosedEnum => {
                let bits = value.first_byte.into();
                if value.first_byte >= 0x80 || !self.admits(def, field, bits) {
                    return None;
                }
                number(bits, 1)
            }
            _ => None,
        }
    }

    /// Reads the field at the cursor, whatever it is, and pushes its slots: none, one or many.
    /// Every fault is met here, since `common_field` declines a field that it cannot read.
    #[cold]
    fn rare_field(
        &mut self,
        def: &MessageDef,
        mut cursor: Cursor,
        end: usize,
        depth: usize,
    ) -> Option<Cursor> {
        // This stands if the field fails, unless a field inside it takes the blame.
        self.fault = cursor.at;
        let reader = Reader::within(self.input, cursor.at..end);
        let wire = reader.with_group_depth(self.max_depth - depth).next()?;
        let mut entry = match def.field_by_number(wire.number) {
            Some(field) => Entry::new(field, wire.payload.wire_type()),
            None => Entry::UNKNOWN,
        };

        // Where the fields of a message lie, if the value is one.
        let mut inner_span = None;
        match (entry.action, wire.payload) {
            (Action::Message | Action::MapEntry | Action::Group, _) => {
                inner_span = Some(wire.value_span());
            }
            (Action::Varint, Payload::Varint(bits)) => {
                self.pending.push(Slot::number(entry.field, bits));
            }
            (Action::ClosedEnum, Payload::Varint(bits)) => {
                self.closed_enum(def, entry.field, bits, cursor.at);
            }
            // Each value gets a slot of its own, because the enum may refuse any of them.
            (Action::PackedClosedEnums, Payload::Delimited(run)) => {
                scan::count_varints(run)?;
                for bits in PackedVarints::new(run) {
                    self.closed_enum(def, entry.field, bits, cursor.at);
                }
            }
            // An empty run adds nothing to its list.
            (
                Action::PackedVarints | Action::PackedFixed32 | Action::PackedFixed64,
                Payload::Delimited([]),
            ) => {}
            // A proto2 string need not be UTF-8.
            (Action::String, Payload::Delimited(bytes))
                if !def.field(entry.field).checked_utf8 && !scan::is_utf8(bytes) =>
            {
                let slot = self.arena.lossy_text_slot(entry.field, bytes);
                self.pending.push(slot);
            }
            (Action::Unknown, _) => match message_set::read_item(def, self.input, &wire) {
                Some((extension, span)) => {
                    self.arena.mark_irregular(cursor.at);
                    entry = Entry::new(extension, extension.kind.wire_type());
                    inner_span = Some(span);
                }
                None => self.unknown_field(&wire),
            },
            // Either the tag alone was rare, or the value is at fault and is declined once more.
            _ => {
                let (_, _, at) = Reader::new(self.input).tag_at(cursor.at).ok()?;
                let value = AfterTag {
                    at,
                    first_byte: self.input[at],
                };
                let (slot, _) = self.common_value(def, &entry, value, end)?;
                self.pending.push(slot);
            }
        }

        // This comes before the fields inside, as irregular fields are noted in the input's order.
        self.check_order(&mut cursor, &entry);
        if let Some(span) = inner_span {
            if !self.may_descend(depth) {
                return None;
            }
            let slot = self.inner_message(&entry, span, depth)?;
            self.pending.push(slot);
        }
        cursor.at = wire.span.end;
        Some(cursor)
    }

    /// Reads `span` as the value of the field `entry`, in a message that lies `depth` levels deep.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inner_message(&mut self, entry: &Entry, span: Range<usize>, depth: usize) -> Option<Slot> {
        // Even for an empty message, as the schema notes required fields when it compiles a type.
        let def = self.defs.get(entry.child);
        // The shape of every scalar is empty, and is spared the call.
        let block_start = if span.is_empty() {
            self.arena.slots.len()
        } else {
            self.message(def, span.start, span.end, depth + 1)?
        };
        Some(self.arena.message_slot(entry.field, block_start, span))
    }

    /// As [`inner_message`](Self::inner_message), for an entry of a map.
    ///
    /// Attributes and features are maps from a short string to a message, so a third of all messages
    /// in a graph or an Example are such entries. One that is just its key and then its value needs
    /// no loop, no call of its own, no check of order and no place on the stack.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn map_entry(&mut self, map: &Entry, span: Range<usize>, depth: usize) -> Option<Slot> {
        let table = &self.defs.get(map.child).table;
        let key_entry = &table.short[usize::from(scan::KEY_TAG)];
        let value_entry = &table.short[usize::from(scan::VALUE_TAG)];
        if key_entry.action == Action::String
            && value_entry.action == Action::Message
            && let Some((key, value)) = scan::key_and_value(self.input, &span)
            && let Some(key) = string_slot::<32>(self.input, key_entry.field, key)
            && self.may_descend(depth + 1)
        {
            let value = self.inner_message(value_entry, value, depth + 1)?;
            let block_start = self.arena.slots.len();
            self.arena.slots.extend_from_slice(&[key, value]);
            return Some(self.arena.message_slot(map.field, block_start, span));
        }
        self.inner_message(map, span, depth)
    }

    /// Moves `pending[from..]` to the arena, and gives where they start there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn settle(&mut self, from: usize) -> usize {
        let block_start = self.arena.slots.len();
        if from < self.pending.len() {
            match self.pending[from..] {
                // A slot or two are not worth a call to `memcpy`.
                [only] => self.arena.slots.push(only),
                // One by one: as an array they would be stored in narrow parts and loaded in wide
                // ones, on which a processor stalls.
                [first, second] => {
                    self.arena.slots.push(first);
                    self.arena.slots.push(second);
                }
                ref block => self.arena.slots.extend_from_slice(block),
            }
            self.pending.truncate(from);
        }
        block_start
    }

    /// Whether a message may open inside one that lies `depth` levels deep.
    ///
    /// The arena records the deepest level so far. One comparison with that serves both the record
    /// and the limit, which only matters when the record is broken.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn may_descend(&mut self, depth: usize) -> bool {
        if depth < self.arena.depth {
            return true;
        }
        let is_allowed = self.arena.depth < self.max_depth;
        self.arena.depth += usize::from(is_allowed);
        is_allowed
    }

    /// Notes that the field at the cursor is `entry`, and marks it if it is out of place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_order(&mut self, cursor: &mut Cursor, entry: &Entry) {
        if cursor.order.is_broken_by(entry) {
            self.arena.mark_irregular(cursor.at);
        }
    }

    /// Whether the closed enum of `field` has a value with this number.
    #[cold]
    fn admits(&self, def: &MessageDef, field: u16, bits: u64) -> bool {
        let enum_def = self.schema.enum_def(def.field(field).enum_id());
        enum_def.admits(bits as i32)
    }

    /// Pushes a value of a closed enum's field, which starts `at`. As in C++, a number that the
    /// enum lacks becomes an unknown field, and so has to move to the end of its block.
    fn closed_enum(&mut self, def: &MessageDef, field: u16, bits: u64, at: usize) {
        let slot = Slot::number(field, bits);
        if self.admits(def, field, bits) {
            self.pending.push(slot);
        } else {
            self.arena.has_unknown = true;
            self.arena.mark_irregular(at);
            self.pending.push(slot.refused());
        }
    }

    fn unknown_field(&mut self, wire: &WireField<'_>) {
        self.arena.has_unknown = true;
        self.pending
            .push(Slot::span(UNKNOWN_FIELD, wire.span.clone()));
    }
}

/// The slot of a string, if it is UTF-8. One of up to `SHORT` bytes is checked without a call.
#[cfg_attr(not(debug_assertions), inline(always))]
fn string_slot<const SHORT: usize>(input: &[u8], field: u16, span: Range<usize>) -> Option<Slot> {
    // `Arena::string` is only safe because of this check.
    let is_valid =
        scan::is_short_ascii::<SHORT>(input, &span) || scan::is_utf8(&input[span.clone()]);
    is_valid.then_some(Slot::span(field, span))
}
