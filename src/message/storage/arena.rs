//! Where decoded messages live: the input, and a [`Slot`] for each value found in it.
//!
//! A message is a block of slots, sorted by field, with unknown fields last. Strings, bytes and
//! packed lists stay spans of the input. What does not fit a slot goes into a side table, and is
//! always long enough in the input to pay for its row there.

use std::ops::Range;

use bytes::Bytes;
use once_cell::sync::OnceCell;
use triomphe::Arc;

use super::keys::KeyIndex;
use super::slot::{SMALL_LENGTH, SMALL_SLOTS};
use super::{Body, Decoded, Item, Items, LossyText, Slot};
use crate::schema::{FieldDef, Kind};
use crate::wire::{PackedVarints, WireType};

/// One input, decoded. It never changes once it is shared.
pub(crate) struct Arena {
    pub input: Bytes,
    pub slots: Vec<Slot>,
    /// The slot of the outermost message. It is here so that the decoder returns just a pointer.
    pub root: Slot,
    /// How many levels of messages nest inside the outermost one.
    pub depth: usize,
    /// Whether any message in it has unknown fields.
    pub has_unknown: bool,
    /// Boxed, as most small messages have none, and would feel moving and dropping empty ones.
    side_tables: Option<Box<SideTables>>,
}

#[derive(Default)]
struct SideTables {
    large_messages: Vec<LargeMessage>,
    long_runs: Vec<LongRun>,
    lossy_texts: Vec<LossyText>,
    /// Where in the input each irregular field starts, sorted. A field is irregular if it keeps its
    /// message's slots from being just its fields in the order of the input: it is out of order,
    /// say, or repeats a singular field.
    irregular_fields: Vec<u32>,
}

/// Packed varints are found by stepping over at most this many others.
const STRIDE: usize = 32;

/// A message that has too many slots or bytes for a [`Slot`] to say, or was read in pieces.
struct LargeMessage {
    block: Range<u32>,
    span: Range<u32>,
    /// Further occurrences of a singular message, which were merged into it.
    later_spans: Box<[Range<u32>]>,
    key_indexes: KeyIndexes,
}

/// The index of each long map in a message, by its field.
pub(super) type KeyIndexes = OnceCell<Box<[(u16, KeyIndex)]>>;

/// A packed run of more than [`STRIDE`] varints.
struct LongRun {
    span: Range<u32>,
    count: u32,
    /// Where every `STRIDE`th value starts in the run, once the run has been indexed into.
    marks: OnceCell<Box<[u32]>>,
}

/// Input is under 2 GiB and a value takes a byte or more, so positions and counts fit 32 bits.
fn narrow(span: Range<usize>) -> Range<u32> {
    span.start as u32..span.end as u32
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn widen(span: &Range<u32>) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl Arena {
    /// An arena with room for `slots`. The decoder borrows the input while it fills the arena, and
    /// hands it over afterwards.
    #[inline]
    pub(super) fn with_capacity(slots: usize) -> Self {
        Self {
            input: Bytes::new(),
            slots: Vec::with_capacity(slots),
            root: Slot::number(0, 0),
            depth: 0,
            has_unknown: false,
            side_tables: None,
        }
    }

    /// Lets go of the input and of all that was found in it, but keeps the room for slots.
    #[inline]
    pub(super) fn clear(&mut self) {
        self.input = Bytes::new();
        self.slots.clear();
        self.depth = 0;
        self.has_unknown = false;
        // Most arenas have none, and the test spares a call.
        if self.side_tables.is_some() {
            self.side_tables = None;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn side(&self) -> &SideTables {
        static EMPTY: SideTables = SideTables {
            large_messages: Vec::new(),
            long_runs: Vec::new(),
            lossy_texts: Vec::new(),
            irregular_fields: Vec::new(),
        };
        self.side_tables.as_deref().unwrap_or(&EMPTY)
    }

    fn side_mut(&mut self) -> &mut SideTables {
        self.side_tables.get_or_insert_default()
    }

    /// Notes that the field which starts `at` is irregular. Calls come in the order of the input.
    #[cold]
    pub fn mark_irregular(&mut self, at: usize) {
        self.side_mut().irregular_fields.push(at as u32);
    }

    /// Whether any field has been [marked](Self::mark_irregular).
    #[inline]
    pub fn has_irregular_fields(&self) -> bool {
        !self.side().irregular_fields.is_empty()
    }

    /// Whether a message was read in one piece, and the slots of it and of all inside it are just
    /// the fields of that piece.
    #[inline]
    pub fn is_regular(&self, message: &Slot) -> bool {
        let irregular = &self.side().irregular_fields;
        if irregular.is_empty() {
            return true;
        }
        let span = self.first_span(message);
        let before = irregular.partition_point(|&at| (at as usize) < span.start);
        let has_irregular_field = irregular
            .get(before)
            .is_some_and(|&at| (at as usize) < span.end);
        self.is_in_one_piece(message) && !has_irregular_field
    }

    #[inline]
    pub(super) fn is_in_one_piece(&self, message: &Slot) -> bool {
        self.large(message)
            .is_none_or(|large| large.later_spans.is_empty())
    }

    /// The slot of a message whose block is the end of the arena, from `block_start` on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn message_slot(&mut self, field: u16, block_start: usize, span: Range<usize>) -> Slot {
        let block = block_start..self.slots.len();
        if block.end - block.start < SMALL_SLOTS && span.end - span.start < SMALL_LENGTH {
            return Slot::small_message(field, block, span);
        }
        self.merged_message_slot(field, block_start, span, &[])
    }

    /// As [`message_slot`](Self::message_slot), for a message that occurs again in `later_spans`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn merged_message_slot(
        &mut self,
        field: u16,
        block_start: usize,
        span: Range<usize>,
        later_spans: &[Range<usize>],
    ) -> Slot {
        let row = self.add_large_message(block_start, span, later_spans);
        Slot::in_side_table(field, row)
    }

    #[cold]
    fn add_large_message(
        &mut self,
        block_start: usize,
        span: Range<usize>,
        later_spans: &[Range<usize>],
    ) -> usize {
        let message = LargeMessage {
            block: narrow(block_start..self.slots.len()),
            span: narrow(span),
            later_spans: later_spans.iter().cloned().map(narrow).collect(),
            key_indexes: OnceCell::new(),
        };
        add_row(&mut self.side_mut().large_messages, message)
    }

    /// The slot of `count` packed varints, which must be at least one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn varints_slot(&mut self, field: u16, span: Range<usize>, count: usize) -> Slot {
        if count <= STRIDE {
            return Slot::packed_varints(field, span, count);
        }
        Slot::in_side_table(field, self.add_long_run(span, count))
    }

    #[cold]
    fn add_long_run(&mut self, span: Range<usize>, count: usize) -> usize {
        let run = LongRun {
            span: narrow(span),
            count: count as u32,
            marks: OnceCell::new(),
        };
        add_row(&mut self.side_mut().long_runs, run)
    }

    /// The slot of a proto2 string that is not UTF-8.
    pub fn lossy_text_slot(&mut self, field: u16, bytes: &[u8]) -> Slot {
        let row = add_row(&mut self.side_mut().lossy_texts, LossyText::new(bytes));
        Slot::in_side_table(field, row)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn large(&self, message: &Slot) -> Option<&LargeMessage> {
        let row = message.side_row()?;
        Some(&self.side().large_messages[row])
    }

    /// Where a large message keeps the indexes of its maps. A small one has no long map.
    pub(super) fn key_indexes(&self, message: &Slot) -> Option<&KeyIndexes> {
        self.large(message).map(|large| &large.key_indexes)
    }

    /// Where a message's own slots are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn block(&self, message: &Slot) -> Range<usize> {
        match self.large(message) {
            None => message.small_block(),
            Some(large) => widen(&large.block),
        }
    }

    /// Where a message's bytes are; for one that was merged, where the first of them are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn first_span(&self, message: &Slot) -> Range<usize> {
        match self.large(message) {
            None => message.small_span(),
            Some(large) => widen(&large.span),
        }
    }

    /// Each occurrence of a message in the input.
    pub fn spans(&self, message: &Slot) -> impl Iterator<Item = Range<usize>> {
        let later: &[Range<u32>] = match self.large(message) {
            Some(large) => &large.later_spans,
            None => &[],
        };
        std::iter::once(self.first_span(message)).chain(later.iter().map(widen))
    }

    /// The bytes of a string, a bytes value, an unknown field or a packed run of fixed width.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bytes(&self, slot: &Slot) -> &[u8] {
        &self.input[slot.range()]
    }

    /// The value in the slot of a string field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn string(&self, slot: &Slot) -> Item<'_> {
        if let Some(row) = slot.side_row() {
            return Item::Lossy(&self.side().lossy_texts[row]);
        }
        let bytes = self.bytes(slot);
        debug_assert!(std::str::from_utf8(bytes).is_ok());
        // SAFETY: `bytes` is UTF-8, because:
        // - Only two places, both in `codec/binary/decode.rs`, make a slot for a string field.
        //   `string_slot` makes a span after it has validated those very bytes, and `rare_field`
        //   puts an invalid string into the side table, which is handled above. `normalise` moves
        //   and drops such slots, but does not change them.
        // - `input` is the buffer that was validated, and `Bytes` is immutable.
        // - The slot is a string field's: `item` takes the kind from the slot's field, and a block
        //   is only read through the `MessageDef` that it was decoded with. A message that goes
        //   into another type or schema is converted value by value (`adopt` in `merge.rs`).
        #[allow(unsafe_code)]
        Item::Text(unsafe { std::str::from_utf8_unchecked(bytes) })
    }

    /// Where a packed run of varints is, and how many values it holds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(&self, slot: &Slot) -> (Range<usize>, usize) {
        match self.long_run(slot) {
            None => (slot.range(), slot.varint_count()),
            Some(run) => (widen(&run.span), run.count as usize),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn long_run(&self, slot: &Slot) -> Option<&LongRun> {
        let row = slot.side_row()?;
        Some(&self.side().long_runs[row])
    }

    /// The values of a packed run of varints.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn varints(&self, slot: &Slot) -> PackedVarints<'_> {
        PackedVarints::within(&self.input, self.run(slot).0)
    }

    /// One of a run's varints, in constant time.
    pub fn varint(&self, slot: &Slot, index: usize) -> Option<u64> {
        let (mut span, count) = self.run(slot);
        if index >= count {
            return None;
        }
        if index >= STRIDE {
            // Jump to the last mark before the value, and step over the rest.
            let marks = &self.long_run(slot)?.marks;
            let marks = marks.get_or_init(|| find_marks(&self.input[span.clone()]));
            span.start += marks[index / STRIDE] as usize;
        }
        PackedVarints::within(&self.input, span).nth(index % STRIDE)
    }
}

/// The ways to read an arena that can yield a message, which needs the `Arc` to be shared.
pub(crate) trait SharedArena {
    /// The values of `field`, given all of its slots.
    fn items<'a>(&'a self, field: &FieldDef, slots: &'a [Slot]) -> Items<'a>;

    /// The one value in `slot`, which belongs to a field of this kind.
    fn item<'a>(&'a self, kind: Kind, slot: &'a Slot) -> Item<'a>;
}

impl SharedArena for Arc<Arena> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn items<'a>(&'a self, field: &FieldDef, slots: &'a [Slot]) -> Items<'a> {
        match slots {
            // A packed run is its field's only slot: `normalise` unpacks one that has company.
            [run] if field.kind.is_number() && !run.is_plain() => match field.kind.wire_type() {
                WireType::Fixed32 => Items::Fixed32(self.bytes(run).as_chunks().0),
                WireType::Fixed64 => Items::Fixed64(self.bytes(run).as_chunks().0),
                _ => Items::Varints(self, run),
            },
            _ => Items::Slots(self, slots),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn item<'a>(&'a self, kind: Kind, slot: &'a Slot) -> Item<'a> {
        match kind {
            Kind::Message | Kind::Group => {
                Item::Message(Body::Decoded(Decoded { arena: self, slot }))
            }
            Kind::String => self.string(slot),
            Kind::Bytes => Item::Bytes(self.bytes(slot)),
            _ => Item::Bits(slot.bits()),
        }
    }
}

/// Where every `STRIDE`th varint of a packed run starts.
fn find_marks(run: &[u8]) -> Box<[u32]> {
    // A byte without its high bit ends a varint, so the next one starts after it.
    let later_starts = (1..)
        .zip(run)
        .filter(|(_, byte)| **byte < 0x80)
        .map(|(next, _)| next);
    let starts = std::iter::once(0).chain(later_starts);
    starts.step_by(STRIDE).collect()
}

fn add_row<T>(table: &mut Vec<T>, row: T) -> usize {
    table.push(row);
    table.len() - 1
}
