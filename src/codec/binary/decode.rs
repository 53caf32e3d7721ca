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
    // TensorFlow's files have a value in five to twelve bytes, unless they are mostly weights.
    arena.slots = Vec::with_capacity((input.len() / 4 + 8).min(1 << 16));
    let (pending, suspended) = (Vec::with_capacity(64), Vec::with_capacity(12));
    let mut decoder = Decoder { schema, input: &input, max_depth: limits.max_depth(), arena, pending, suspended };
    let root = decoder.run(def).map_err(|offset| diagnose(schema, def, &input, offset, limits))?;

    let mut arena = decoder.arena;
    arena.input = input;
    let root = if arena.irregular { normalise(schema, &mut arena, def, root) } else { root };
    Ok(Node::Decoded(Arc::new(arena), root))
}

struct Decoder<'a> {
    schema: &'a Schema,
    input: &'a [u8],
    max_depth: usize,
    arena: Arena,
    /// The slots of the open messages.
    pending: Vec<Slot>,
    suspended: Vec<Suspended<'a>>,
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
    /// Where the inner message's slots start among those pending.
    inner_slots: u32,
}

/// A field that the main loop leaves to [`Decoder::rare_field`].
struct RareField {
    entry: Entry,
    /// Where the fields of its message are, if it is one.
    inside: Option<Range<usize>>,
    end: usize,
}

impl<'a> Decoder<'a> {
    /// The slot of the outermost message, or the offset of the first field that is at fault.
    ///
    /// Every call in here is inlined or cold, so that the loop's state stays in registers.
    #[inline(never)]
    fn run(&mut self, mut def: &'a MessageDef) -> Result<Slot, usize> {
        let input = self.input;
        let (mut at, mut end, mut order) = (0, input.len(), Order::default());

        macro_rules! enter {
            ($entry:expr, $fields:expr, $resume:expr) => {{
                if self.suspended.len() == self.arena.depth {
                    (self.arena.depth < self.max_depth).then(|| self.arena.depth += 1).ok_or(at)?;
                }
                let (inner_start, inner_slots) = ($fields.start as u32, self.pending.len() as u32);
                let (field, resume) = ($entry.field, $resume as u32);
                self.suspended.push(Suspended { def, order, field, end: end as u32, inner_start, resume, inner_slots });
                def = self.schema.message_def($entry.child);
                (order, at, end) = (Order::default(), $fields.start, $fields.end);
            }};
        }

        loop {
            while at < end {
                // A field has at least a tag and the first byte of a value or a length.
                let Some(&[low, mut first]) = input.get(at..at + 2) else { return Err(at) };
                let mut value_at = at + 1;
                let entry = if low < 0x80 {
                    &def.table.short[usize::from(low)]
                } else {
                    let entry = def.table.long(low, first).unwrap_or(&Entry::UNKNOWN);
                    value_at += 1;
                    first = *input.get(value_at).ok_or(at)?;
                    entry
                };

                if entry.action == Action::Message {
                    let fields = delimited(input, first, value_at, end).ok_or(at)?;
                    self.note(&mut order, entry);
                    enter!(entry, fields, fields.end);
                    continue;
                }
                match self.common_value(def, entry, first, value_at, end) {
                    Some((slot, next)) => {
                        self.note(&mut order, entry);
                        self.pending.push(slot);
                        at = next;
                    }
                    None => {
                        let rare = self.rare_field(def, at..end).ok_or(at)?;
                        self.note(&mut order, &rare.entry);
                        match rare.inside {
                            Some(fields) => enter!(rare.entry, fields, rare.end),
                            None => at = rare.end,
                        }
                    }
                }
            }

            let first = self.arena.slots.len();
            let Some(outer) = self.suspended.pop() else {
                self.arena.slots.append(&mut self.pending);
                return Ok(self.arena.message_slot(UNKNOWN_FIELD, first, 0..end));
            };
            let block = &self.pending[outer.inner_slots as usize..];
            // Blocks are mostly too short to pay for a call to `memcpy`.
            block.iter().for_each(|&slot| self.arena.slots.push(slot));
            self.pending.truncate(outer.inner_slots as usize);
            self.pending.push(self.arena.message_slot(outer.field, first, outer.inner_start as usize..end));
            (def, order, at, end) = (outer.def, outer.order, outer.resume as usize, outer.end as usize);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note(&mut self, order: &mut Order, entry: &Entry) {
        if order.is_broken_by(entry) {
            self.mark_irregular();
        }
    }

    #[cold]
    fn mark_irregular(&mut self) {
        self.arena.irregular = true;
    }

    /// The slot of the value at `at`, whose first byte is `first`, and the position after it.
    /// `None` means that the field is rare or at fault.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn common_value(
        &mut self,
        def: &MessageDef,
        entry: &Entry,
        first: u8,
        at: usize,
        end: usize,
    ) -> Option<(Slot, usize)> {
        let (input, field) = (self.input, entry.field);
        let number = |bits, next| (next <= end).then(|| (Slot::number(field, bits), next));
        let span = || delimited(input, first, at, end);
        match entry.action {
            Action::String => {
                let span @ Range { end, .. } = span()?;
                let is_utf8 = is_short_ascii(input, &span) || is_utf8(&input[span.clone()]);
                is_utf8.then(|| (Slot::span(field, span), end))
            }
            Action::Varint if first < 0x80 => number(first.into(), at + 1),
            Action::Varint => read_varint(input, at).and_then(|(bits, next)| number(bits, next)),
            Action::Bytes => span().map(|span| (Slot::span(field, span.clone()), span.end)),
            Action::Fixed32 => number(u32::from_le_bytes(*input[at..].first_chunk()?).into(), at + 4),
            Action::Fixed64 => number(u64::from_le_bytes(*input[at..].first_chunk()?), at + 8),
            Action::PackedVarints => {
                let span @ Range { end, .. } = span()?;
                let count = count_few_varints(input, &span).or_else(|| count_varints(&input[span.clone()]))?;
                (count > 0).then(|| (self.arena.varints_slot(field, span, count), end))
            }
            Action::PackedFixed32 | Action::PackedFixed64 => {
                let span @ Range { end, .. } = span()?;
                let width = if entry.action == Action::PackedFixed32 { 4 } else { 8 };
                (span.start < end && (end - span.start) & (width - 1) == 0)
                    .then(|| (Slot::packed_fixed(field, span), end))
            }
            Action::ClosedEnum if first < 0x80 && self.admits(def, field, first.into()) => number(first.into(), at + 1),
            _ => None,
        }
    }

    /// Reads the field at the start of `rest`, whatever it is. `None` means that it is at fault.
    #[cold]
    fn rare_field(&mut self, def: &MessageDef, rest: Range<usize>) -> Option<RareField> {
        let room = self.max_depth - self.suspended.len();
        let wire = Reader::within(self.input, rest.clone()).with_group_depth(room).next()?;
        let known = def.field_by_number(wire.number);
        let mut entry = known.map_or(Entry::UNKNOWN, |field| Entry::new(field, wire.payload.wire_type()));
        let mut inside = None;
        match (entry.action, wire.payload) {
            (Action::Message | Action::Group, Payload::Delimited(fields) | Payload::Group(fields)) => {
                inside = Some(wire.value_start..wire.value_start + fields.len());
            }
            (Action::ClosedEnum, Payload::Varint(bits)) => self.closed_enum(def, entry.field, bits),
            (Action::PackedClosedEnums, Payload::Delimited(run)) => {
                count_varints(run)?;
                packed_varints(run).for_each(|bits| self.closed_enum(def, entry.field, bits));
            }
            (Action::PackedVarints | Action::PackedFixed32 | Action::PackedFixed64, Payload::Delimited([])) => {}
            (Action::String, Payload::Delimited(bytes)) if !def.field(entry.field).checked_utf8 && !is_utf8(bytes) => {
                self.pending.push(self.arena.lossy_text_slot(entry.field, bytes));
            }
            (Action::Unknown, _) => match message_set::read_item(def, self.input, &wire) {
                Some((field, fields)) => {
                    self.mark_irregular();
                    (entry, inside) = (Entry::new(field, field.kind.wire_type()), Some(fields));
                }
                None => {
                    self.arena.has_unknown = true;
                    self.pending.push(Slot::span(UNKNOWN_FIELD, wire.span.clone()));
                }
            },
            // Only the tag was rare.
            _ => {
                let (_, _, at) = Reader::new(self.input).tag_at(rest.start).ok()?;
                let (slot, _) = self.common_value(def, &entry, self.input[at], at, rest.end)?;
                self.pending.push(slot);
            }
        }
        Some(RareField { entry, inside, end: wire.span.end })
    }

    #[cold]
    fn admits(&self, def: &MessageDef, field: u16, bits: u64) -> bool {
        self.schema.enum_def(def.field(field).enum_id()).admits(bits as i32)
    }

    fn closed_enum(&mut self, def: &MessageDef, field: u16, bits: u64) {
        let mut slot = Slot::number(field, bits);
        if !self.admits(def, field, bits) {
            (slot, self.arena.irregular, self.arena.has_unknown) = (slot.refused(), true, true);
        }
        self.pending.push(slot);
    }
}

/// The span of the value whose length stands at `at` and starts with `first`, if it ends by `end`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn delimited(input: &[u8], first: u8, at: usize, end: usize) -> Option<Range<usize>> {
    let (length, start) = match first {
        ..0x80 => (first.into(), at + 1),
        _ => match *input.get(at + 1)? {
            second @ ..0x80 => (usize::from(first & 0x7F) | usize::from(second) << 7, at + 2),
            _ => long_length(input, at)?,
        },
    };
    (start + length <= end).then_some(start..start + length)
}

#[cold]
fn long_length(input: &[u8], at: usize) -> Option<(usize, usize)> {
    Reader::new(input).length_at(at).ok()
}

#[cold]
fn is_utf8(bytes: &[u8]) -> bool {
    bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok()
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

/// As [`count_varints`] for a run that fits one word. `None` only means that a closer look is needed.
#[cfg_attr(not(debug_assertions), inline(always))]
fn count_few_varints(input: &[u8], span: &Range<usize>) -> Option<usize> {
    let unused_bytes = Some(8_usize.wrapping_sub(span.end - span.start)).filter(|&unused| unused < 8)?;
    // The word that ends with the run, and in it a one for each of the run's bytes that ends a varint.
    let word = u64::from_le_bytes(*input[..span.end].last_chunk()?);
    let ends = (!word >> 7) & (0x0101_0101_0101_0101 << (8 * unused_bytes));
    (ends >> 56 == 1).then_some((ends.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize)
}

/// How many varints a packed run holds, if all are whole and none is longer than ten bytes.
#[cold]
fn count_varints(run: &[u8]) -> Option<usize> {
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
