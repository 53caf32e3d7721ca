//! The decoder: one loop over the input, led by each type's table, that validates everything and
//! copies nothing.
//!
//! Slots collect on a stack while their message is open, and move to the arena as one block when it
//! ends. The loop only notices irregular input, which `normalise` then puts right, and only notices
//! a fault, which `diagnose` then explains. Neither costs regular input anything.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{diagnose::diagnose, message_set, normalise::normalise};
use crate::error::Result;
use crate::message::{Arena, Node, Slot};
use crate::schema::{Action, Entry, Limits, MessageDef, Order, Schema, UNKNOWN_FIELD};
use crate::wire::{Payload, Reader, packed_varints, read_varint};

pub(super) fn decode(schema: &Schema, def: &MessageDef, input: Bytes, limits: Limits) -> Result<Node> {
    limits.check_size(input.len())?;
    let mut arena = Arena::default();
    // TensorFlow's files have a value in about eight bytes, unless they are mostly weights.
    arena.slots.reserve((input.len() / 5 + 8).min(1 << 16));
    let mut decoder = Decoder { schema, input: &input, max_depth: limits.max_depth(), arena, irregular: false };
    let root = decoder.run(def).map_err(|offset| diagnose(schema, def, &input, offset, limits))?;

    let Decoder { mut arena, irregular, .. } = decoder;
    arena.input = input;
    let root = if irregular { normalise(schema, &mut arena, def, root) } else { root };
    Ok(Node::Decoded(Arc::new(arena), root))
}

struct Decoder<'a> {
    schema: &'a Schema,
    input: &'a [u8],
    max_depth: usize,
    arena: Arena,
    irregular: bool,
}

/// A message that waits while one inside it is read.
struct Suspended<'a> {
    def: &'a MessageDef,
    order: Order,
    /// The field that the inner message is in.
    field: u16,
    end: u32,
    inner_start: u32,
    /// Where this message goes on: at the inner one's end, or after its end tag.
    resume: u32,
    /// Where the inner message's slots start on the stack.
    inner_slots: u32,
}

/// A message to go into that has an end tag after its fields.
struct Group {
    entry: Entry,
    fields: Range<usize>,
}

impl<'a> Decoder<'a> {
    /// The slot of the outermost message, or the offset of the first field that is at fault.
    fn run(&mut self, mut def: &'a MessageDef) -> Result<Slot, usize> {
        let input = self.input;
        let mut pending: Vec<Slot> = Vec::with_capacity(64);
        let mut suspended: Vec<Suspended<'a>> = Vec::with_capacity(12);
        let (mut at, mut end, mut start) = (0, input.len(), 0);
        let mut order = Order::default();
        let mut irregular = false;

        macro_rules! enter {
            ($entry:expr, $fields:expr, $resume:expr) => {{
                if suspended.len() == self.arena.depth {
                    self.deepen().ok_or(start)?;
                }
                let (inner_start, resume, inner_slots) = ($fields.start as u32, $resume as u32, pending.len() as u32);
                suspended.push(Suspended {
                    def,
                    order,
                    field: $entry.field,
                    end: end as u32,
                    inner_start,
                    resume,
                    inner_slots,
                });
                (def, order, at, end) =
                    (self.schema.message_def($entry.child), Order::default(), $fields.start, $fields.end);
                continue;
            }};
        }

        loop {
            while at < end {
                start = at;
                let searched;
                let entry = match short_varint(input, at).and_then(|(tag, next)| Some((def.table.get(tag)?, next))) {
                    Some((entry, next)) => {
                        at = next;
                        entry
                    }
                    None => {
                        (searched, at) = search_entry(def, input, at).ok_or(start)?;
                        &searched
                    }
                };
                irregular |= order.is_broken_by(entry);

                macro_rules! delimited {
                    () => {{
                        let span = delimited(input, at, end).ok_or(start)?;
                        at = span.end;
                        span
                    }};
                }
                let slot = match entry.action {
                    Action::Message => {
                        let fields = delimited(input, at, end).ok_or(start)?;
                        enter!(entry, fields, fields.end)
                    }
                    Action::String => {
                        let span = delimited!();
                        match is_short_ascii(input, &span) {
                            true => Slot::span(entry.field, span),
                            false => self.string(def, entry.field, span).ok_or(start)?,
                        }
                    }
                    Action::Varint => {
                        let bits;
                        (bits, at) = read_varint(input, at).ok_or(start)?;
                        Slot::number(entry.field, bits)
                    }
                    Action::Bytes => Slot::span(entry.field, delimited!()),
                    Action::Fixed32 => {
                        Slot::number(entry.field, u32::from_le_bytes(take(input, &mut at).ok_or(start)?).into())
                    }
                    Action::Fixed64 => {
                        Slot::number(entry.field, u64::from_le_bytes(take(input, &mut at).ok_or(start)?))
                    }
                    Action::PackedVarints => {
                        let span = delimited!();
                        match count_varints(&input[span.clone()]).ok_or(start)? {
                            0 => continue,
                            count => self.arena.varints_slot(entry.field, span, count),
                        }
                    }
                    Action::PackedFixed32 | Action::PackedFixed64 => {
                        let span = delimited!();
                        let width = if entry.action == Action::PackedFixed32 { 4 } else { 8 };
                        match span.len() {
                            0 => continue,
                            length if length & (width - 1) == 0 => Slot::packed_fixed(entry.field, span),
                            _ => return Err(start),
                        }
                    }
                    Action::ClosedEnum | Action::PackedClosedEnums | Action::Group | Action::Unknown => {
                        let depth = suspended.len();
                        let (group, next) =
                            self.rare_field(def, entry, start..end, depth, &mut pending).ok_or(start)?;
                        at = next;
                        let Some(Group { entry, fields }) = group else { continue };
                        enter!(entry, fields, next)
                    }
                };
                pending.push(slot);
            }
            if at != end {
                return Err(start);
            }

            let first = self.arena.slots.len();
            let Some(outer) = suspended.pop() else {
                self.irregular |= irregular;
                self.arena.slots.append(&mut pending);
                return Ok(self.arena.message_slot(UNKNOWN_FIELD, first, 0..end));
            };
            match pending[outer.inner_slots as usize..] {
                [] => {}
                [only] => self.arena.slots.push(only),
                [one, two] => self.arena.slots.extend([one, two]),
                ref block => self.arena.slots.extend_from_slice(block),
            }
            pending.truncate(outer.inner_slots as usize);
            pending.push(self.arena.message_slot(outer.field, first, outer.inner_start as usize..end));
            (def, order, at, end) = (outer.def, outer.order, outer.resume as usize, outer.end as usize);
        }
    }

    /// Notes that the input nests deeper than seen so far, if the limit allows it.
    #[inline]
    fn deepen(&mut self) -> Option<()> {
        (self.arena.depth < self.max_depth).then(|| self.arena.depth += 1)
    }

    #[inline(never)]
    fn string(&mut self, def: &MessageDef, field: u16, span: Range<usize>) -> Option<Slot> {
        let bytes = &self.input[span.clone()];
        if bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok() {
            return Some(Slot::span(field, span));
        }
        (!def.field(field).checked_utf8).then(|| self.arena.lossy_text_slot(field, bytes))
    }

    /// Reads the field at the start of `rest`. Gives a group to go into, if it is one, and its end.
    #[inline(never)]
    fn rare_field(
        &mut self,
        def: &MessageDef,
        entry: &Entry,
        rest: Range<usize>,
        depth: usize,
        pending: &mut Vec<Slot>,
    ) -> Option<(Option<Group>, usize)> {
        let wire = Reader::within(self.input, rest).with_group_depth(self.max_depth - depth).next()?;
        let mut group = None;
        match (entry.action, wire.payload) {
            (Action::ClosedEnum, Payload::Varint(bits)) => pending.push(self.closed_enum(def, entry.field, bits)),
            (Action::PackedClosedEnums, Payload::Delimited(run)) => {
                count_varints(run)?;
                pending.extend(packed_varints(run).map(|bits| self.closed_enum(def, entry.field, bits)));
            }
            (Action::Group, Payload::Group(fields)) => {
                group = Some(Group { entry: *entry, fields: wire.value_start..wire.value_start + fields.len() });
            }
            _ => match message_set::read_item(def, self.input, &wire) {
                Some((field, fields)) => {
                    self.irregular = true;
                    group = Some(Group { entry: Entry::new(field, field.kind.wire_type()), fields });
                }
                None => {
                    self.arena.has_unknown = true;
                    pending.push(Slot::span(UNKNOWN_FIELD, wire.span.clone()));
                }
            },
        }
        Some((group, wire.span.end))
    }

    fn closed_enum(&mut self, def: &MessageDef, field: u16, bits: u64) -> Slot {
        if self.schema.enum_def(def.field(field).enum_id()).admits(bits as i32) {
            return Slot::number(field, bits);
        }
        (self.irregular, self.arena.has_unknown) = (true, true);
        Slot::number(field, bits).refused()
    }
}

/// A varint of one or two bytes, as nearly all tags and lengths are.
#[cfg_attr(not(debug_assertions), inline(always))]
fn short_varint(input: &[u8], at: usize) -> Option<(usize, usize)> {
    let low = usize::from(*input.get(at)?);
    if low < 0x80 {
        return Some((low, at + 1));
    }
    let high = usize::from(*input.get(at + 1)?);
    (high < 0x80).then_some((low - 0x80 + (high << 7), at + 2))
}

/// The entry for a tag that is too long or too high for the table, and the position after the tag.
#[inline(never)]
fn search_entry(def: &MessageDef, input: &[u8], at: usize) -> Option<(Entry, usize)> {
    let (number, wire_type, next) = Reader::new(input).tag_at(at).ok()?;
    Some((def.field_by_number(number).map_or(Entry::UNKNOWN, |field| Entry::new(field, wire_type)), next))
}

/// The span of the value whose length stands at `at`, if it ends by `end`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn delimited(input: &[u8], at: usize, end: usize) -> Option<Range<usize>> {
    let (length, start) = short_varint(input, at).or_else(|| long_length(input, at))?;
    (start + length <= end).then_some(start..start + length)
}

#[inline(never)]
fn long_length(input: &[u8], at: usize) -> Option<(usize, usize)> {
    Reader::new(input).length_at(at).ok()
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn take<const N: usize>(input: &[u8], at: &mut usize) -> Option<[u8; N]> {
    let bytes = *input.get(*at..)?.first_chunk()?;
    *at += N;
    Some(bytes)
}

/// Looks at a whole window of the input and masks off what follows the string, so that no branch
/// depends on the string's length. `false` only means that a closer look is needed.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_short_ascii(input: &[u8], span: &Range<usize>) -> bool {
    const WINDOW: usize = 64;
    static HIGH_BITS: [[u8; WINDOW]; 2] = [[0x80; WINDOW], [0; WINDOW]];
    let length = span.end - span.start;
    let Some(window) = input[span.start..].first_chunk::<WINDOW>().filter(|_| length <= WINDOW) else { return false };
    let mask = &HIGH_BITS.as_flattened()[WINDOW - length..][..WINDOW];
    std::iter::zip(window, mask).fold(0, |found, (byte, mask)| found | byte & mask) == 0
}

/// How many varints a packed run holds, if all are whole and none is longer than ten bytes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn count_varints(run: &[u8]) -> Option<usize> {
    if run.last().is_some_and(|&last| last >= 0x80) {
        return None;
    }
    let count = run.iter().filter(|&&byte| byte < 0x80).count();
    // A varint of eleven bytes has ten that do not end it.
    (run.len() - count < 10 || !has_overlong_varint(run)).then_some(count)
}

#[inline(never)]
fn has_overlong_varint(run: &[u8]) -> bool {
    let step = |(longest, length): (u32, u32), &byte: &u8| {
        let length = (length + 1) * u32::from(byte >> 7);
        (longest.max(length), length)
    };
    run.iter().fold((0, 0), step).0 >= 10
}
