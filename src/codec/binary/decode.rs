//! The decoder: one pass over the input, led by each type's table, that validates everything and
//! copies nothing.
//!
//! Slots collect on a stack while their message is open, and move to the arena as one block when it
//! ends. The loop only notices irregular input, which `normalise` then puts right, and only notices
//! a fault, which `diagnose` then explains. Neither costs regular input anything.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::{diagnose::diagnose, message_set, normalise::normalise};
use crate::error::Result;
use crate::message::{Arena, OwnedBody, Slot};
use crate::schema::{Action, Entry, Limits, MessageDef, Order, Schema, UNKNOWN_FIELD};
use crate::wire::{PackedVarints, Payload, Reader, WireType, read_varint};

thread_local! {
    /// An empty stack of pending slots from the last message, as a small one would feel an allocation.
    static SPARE_STACK: Cell<Vec<Slot>> = const { Cell::new(Vec::new()) };
}

#[inline]
pub(super) fn decode(
    schema: &Schema,
    def: &MessageDef,
    input: Bytes,
    limits: Limits,
) -> Result<OwnedBody> {
    limits.check_size(input.len())?;
    // TensorFlow's files have a value in five to twelve bytes, unless they are mostly weights.
    let arena = Arena::with_capacity((input.len() / 4 + 8).min(1 << 20));
    let (max_depth, pending) = (
        limits.max_depth(),
        SPARE_STACK.try_with(Cell::take).unwrap_or_default(),
    );
    let mut decoder = Decoder {
        schema,
        input: &input,
        max_depth,
        arena,
        pending,
        fault: 0,
    };
    let Some(first) = decoder.message(def, 0, input.len(), 0) else {
        return Err(diagnose(schema, def, &input, decoder.fault, limits));
    };
    let root = decoder
        .arena
        .message_slot(UNKNOWN_FIELD, first, 0..input.len());

    // A record that is mostly an image would keep more room for slots than it has bytes.
    if decoder.arena.slots.capacity() > 4 * decoder.arena.slots.len() + 1024 {
        decoder.arena.slots.shrink_to_fit();
    }
    if decoder.pending.capacity() <= 1024 {
        let _ = SPARE_STACK.try_with(|spare| spare.set(decoder.pending));
    }
    Ok(match decoder.arena.is_regular(&root) {
        true => OwnedBody::Decoded(Arc::new(decoder.arena.owning(input)), root),
        false => normalise(schema, decoder.arena.owning(input), def, root),
    })
}

struct Decoder<'a> {
    schema: &'a Schema,
    input: &'a [u8],
    max_depth: usize,
    arena: Arena,
    /// The slots of the open messages.
    pending: Vec<Slot>,
    /// Where the field starts that made a method give `None`.
    fault: usize,
}

impl Decoder<'_> {
    /// Reads `input[start..end]` as a message. Its slots end the arena, and this gives the first's place.
    ///
    /// Every other call in here is inlined or cold, so that the loop's state stays in registers.
    #[inline(never)]
    fn message(
        &mut self,
        def: &MessageDef,
        start: usize,
        end: usize,
        depth: usize,
    ) -> Option<usize> {
        let (mut at, mut order, own_slots) = (start, Order::default(), self.pending.len());
        if at == end {
            return Some(self.arena.slots.len());
        }
        'fields: loop {
            let (slot, next) = 'common: {
                if let Some((entry, first, value_at)) = common_tag(def, self.input, at) {
                    // The tag's own bits arrive before its entry does, so this branch is settled early.
                    if self.input[at] & 7 == WireType::Varint as u8
                        && entry.action == Action::Varint
                    {
                        if let Some((bits, next)) =
                            read_varint(self.input, value_at).filter(|&(_, next)| next <= end)
                        {
                            self.note(&mut order, entry, at);
                            break 'common (Slot::number(entry.field, bits), next);
                        }
                    } else if entry.action == Action::Message {
                        if let Some(span) = delimited(self.input, first, value_at, end)
                            && (depth < self.arena.depth || self.deepen())
                        {
                            self.note(&mut order, entry, at);
                            let inner = self.schema.message_def(entry.child);
                            let first = self.message(inner, span.start, span.end, depth + 1)?;
                            break 'common (
                                self.arena.message_slot(entry.field, first, span.clone()),
                                span.end,
                            );
                        }
                    } else if let Some(value) = self.common_value(def, entry, first, value_at, end)
                    {
                        self.note(&mut order, entry, at);
                        break 'common value;
                    }
                }
                (order, at) = self.rare_field(def, order, at..end, depth)?;
                match at == end {
                    true => return Some(self.settle(own_slots)),
                    false => continue 'fields,
                }
            };
            // The last slot skips the stack, which a message of one field then never touches.
            if next == end {
                let first = self.settle(own_slots);
                self.arena.slots.push(slot);
                return Some(first);
            }
            self.pending.push(slot);
            at = next;
        }
    }

    /// Moves `pending[from..]` to the arena, and gives their place there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn settle(&mut self, from: usize) -> usize {
        let first = self.arena.slots.len();
        if from < self.pending.len() {
            match self.pending[from..] {
                [only] => self.arena.slots.push(only),
                ref block => self.arena.slots.extend_from_slice(block),
            }
            self.pending.truncate(from);
        }
        first
    }

    /// Notes that the input nests deeper than seen so far, if the limit allows that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn deepen(&mut self) -> bool {
        let is_allowed = self.arena.depth < self.max_depth;
        self.arena.depth += usize::from(is_allowed);
        is_allowed
    }

    /// Notes the field that starts `at`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note(&mut self, order: &mut Order, entry: &Entry, at: usize) {
        if order.is_broken_by(entry) {
            self.arena.mark_irregular(at);
        }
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
            Action::Bytes => span().map(|span| (Slot::span(field, span.clone()), span.end)),
            Action::Fixed32 => number(
                u32::from_le_bytes(*input[at..].first_chunk()?).into(),
                at + 4,
            ),
            Action::Fixed64 => number(u64::from_le_bytes(*input[at..].first_chunk()?), at + 8),
            Action::PackedVarints => {
                let span @ Range { end, .. } = span()?;
                let count = match count_few_varints(input, &span) {
                    Some(count) => count,
                    None => count_varints(&input[span.clone()])?,
                };
                (count > 0).then(|| (self.arena.varints_slot(field, span, count), end))
            }
            Action::PackedFixed32 | Action::PackedFixed64 => {
                let span @ Range { end, .. } = span()?;
                let width = if entry.action == Action::PackedFixed32 {
                    4
                } else {
                    8
                };
                (span.start < end && (end - span.start) & (width - 1) == 0)
                    .then(|| (Slot::packed_fixed(field, span), end))
            }
            Action::ClosedEnum if first < 0x80 && self.admits(def, field, first.into()) => {
                number(first.into(), at + 1)
            }
            _ => None,
        }
    }

    /// Reads the field at the start of `rest`, whatever it is, and gives the position after it.
    #[cold]
    fn rare_field(
        &mut self,
        def: &MessageDef,
        mut order: Order,
        rest: Range<usize>,
        depth: usize,
    ) -> Option<(Order, usize)> {
        self.fault = rest.start;
        let wire = Reader::within(self.input, rest.clone())
            .with_group_depth(self.max_depth - depth)
            .next()?;
        let known = def.field_by_number(wire.number);
        let mut entry = known.map_or(Entry::UNKNOWN, |field| {
            Entry::new(field, wire.payload.wire_type())
        });
        let mut inside = None;
        match (entry.action, wire.payload) {
            (
                Action::Message | Action::Group,
                Payload::Delimited(fields) | Payload::Group(fields),
            ) => {
                inside = Some(wire.value_start..wire.value_start + fields.len());
            }
            (Action::Varint, Payload::Varint(bits)) => {
                self.pending.push(Slot::number(entry.field, bits))
            }
            (Action::ClosedEnum, Payload::Varint(bits)) => {
                self.closed_enum(def, entry.field, bits, rest.start)
            }
            (Action::PackedClosedEnums, Payload::Delimited(run)) => {
                count_varints(run)?;
                PackedVarints::new(run)
                    .for_each(|bits| self.closed_enum(def, entry.field, bits, rest.start));
            }
            (
                Action::PackedVarints | Action::PackedFixed32 | Action::PackedFixed64,
                Payload::Delimited([]),
            ) => {}
            (Action::String, Payload::Delimited(bytes))
                if !def.field(entry.field).checked_utf8 && !is_utf8(bytes) =>
            {
                self.pending
                    .push(self.arena.lossy_text_slot(entry.field, bytes));
            }
            (Action::Unknown, _) => match message_set::read_item(def, self.input, &wire) {
                Some((field, fields)) => {
                    self.arena.mark_irregular(rest.start);
                    (entry, inside) = (Entry::new(field, field.kind.wire_type()), Some(fields));
                }
                None => {
                    self.arena.has_unknown = true;
                    self.pending
                        .push(Slot::span(UNKNOWN_FIELD, wire.span.clone()));
                }
            },
            // Only the tag was rare.
            _ => {
                let (_, _, at) = Reader::new(self.input).tag_at(rest.start).ok()?;
                let (slot, _) = self.common_value(def, &entry, self.input[at], at, rest.end)?;
                self.pending.push(slot);
            }
        }
        self.note(&mut order, &entry, rest.start);
        if let Some(fields) = inside {
            (depth < self.arena.depth || self.deepen()).then_some(())?;
            let first = self.message(
                self.schema.message_def(entry.child),
                fields.start,
                fields.end,
                depth + 1,
            )?;
            self.pending
                .push(self.arena.message_slot(entry.field, first, fields));
        }
        Some((order, wire.span.end))
    }

    #[cold]
    fn admits(&self, def: &MessageDef, field: u16, bits: u64) -> bool {
        self.schema
            .enum_def(def.field(field).enum_id())
            .admits(bits as i32)
    }

    fn closed_enum(&mut self, def: &MessageDef, field: u16, bits: u64, at: usize) {
        let mut slot = Slot::number(field, bits);
        if !self.admits(def, field, bits) {
            (slot, self.arena.has_unknown) = (slot.refused(), true);
            self.arena.mark_irregular(at);
        }
        self.pending.push(slot);
    }
}

/// For a tag at `at` that is in the table: its entry, and the first byte after it with its position.
#[cfg_attr(not(debug_assertions), inline(always))]
fn common_tag<'d>(def: &'d MessageDef, input: &[u8], at: usize) -> Option<(&'d Entry, u8, usize)> {
    let (second, low) = (*input.get(at + 1)?, input[at]);
    match low {
        ..0x80 => Some((&def.table.short[usize::from(low)], second, at + 1)),
        _ => Some((def.table.long(low, second)?, *input.get(at + 2)?, at + 2)),
    }
}

/// The span of the value whose length stands at `at` and starts with `first`, if it ends by `end`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn delimited(input: &[u8], first: u8, at: usize, end: usize) -> Option<Range<usize>> {
    let (length, start) = match first {
        ..0x80 => (first.into(), at + 1),
        _ => match *input.get(at + 1)? {
            second @ ..0x80 => (usize::from(first & 0x7F) | usize::from(second) << 7, at + 2),
            _ => long_length(input, at).map(|(length, start)| (length, start.get()))?,
        },
    };
    (start + length <= end).then_some(start..start + length)
}

/// The position is `NonZero` so that the result comes back in two registers, not through memory.
#[cold]
fn long_length(input: &[u8], at: usize) -> Option<(usize, NonZeroUsize)> {
    let (length, start) = Reader::new(input).length_at(at).ok()?;
    Some((length, NonZeroUsize::new(start)?))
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
    let Some(window) = input[span.start..]
        .first_chunk::<WINDOW>()
        .filter(|_| length <= WINDOW)
    else {
        return false;
    };
    let mask = &HIGH_BITS.as_flattened()[WINDOW - length..][..WINDOW];
    std::iter::zip(window, mask).fold(0, |found, (byte, mask)| found | byte & mask) == 0
}

/// As [`count_varints`] for a run that fits one word. `None` only means that a closer look is needed.
#[cfg_attr(not(debug_assertions), inline(always))]
fn count_few_varints(input: &[u8], span: &Range<usize>) -> Option<usize> {
    let unused_bytes =
        Some(8_usize.wrapping_sub(span.end - span.start)).filter(|&unused| unused < 8)?;
    // The word that ends with the run, and in it a one for each of the run's bytes that ends a varint.
    let word = u64::from_le_bytes(*input[..span.end].last_chunk()?);
    let ends = (!word >> 7) & (ONES << (8 * unused_bytes));
    (ends >> 56 == 1).then_some(count_ones_in_bytes(ends))
}

const ONES: u64 = 0x0101_0101_0101_0101;

/// The sum of a word's bytes, each of which is zero or one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn count_ones_in_bytes(word: u64) -> usize {
    (word.wrapping_mul(ONES) >> 56) as usize
}

/// How many varints a packed run holds, if all are whole and none is longer than ten bytes.
#[cold]
fn count_varints(run: &[u8]) -> Option<usize> {
    // `open` is how many bytes of the latest varint have gone by.
    let (mut count, mut open) = (0, 0);
    let (words, rest) = run.as_chunks();
    for word in words {
        let ends = !u64::from_le_bytes(*word) >> 7 & ONES;
        open += ends.trailing_zeros() / 8;
        if open >= 10 {
            return None;
        }
        if ends != 0 {
            (count, open) = (count + count_ones_in_bytes(ends), ends.leading_zeros() / 8);
        }
    }
    for &byte in rest {
        (count, open) = if byte < 0x80 {
            (count + 1, 0)
        } else {
            (count, Some(open + 1).filter(|&open| open < 10)?)
        };
    }
    (open == 0).then_some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_varint_may_have_ten_bytes_wherever_it_starts() {
        for (before, length, after) in
            (0..9 * 12 * 9).map(|case| (case % 9, case / 9 % 12 + 1, case / 108))
        {
            let run = [vec![1; before], vec![0x80; length - 1], vec![1; 1 + after]].concat();
            assert_eq!(
                count_varints(&run),
                (length <= 10).then_some(before + 1 + after),
                "{run:?}"
            );
            assert_eq!(count_varints(&[&run[..], &[0x80]].concat()), None);
        }
    }
}
