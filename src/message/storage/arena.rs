//! Where decoded messages live: the input, and twelve bytes for each value found in it.
//!
//! A message is a block of slots, sorted by field, with unknown fields last. Strings, bytes and
//! packed lists stay spans of the input. What does not fit a slot goes into a side table, and is
//! always long enough in the input to pay for its row there.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use once_cell::sync::OnceCell;

use super::items::{Body, Item, Items, LossyText};
use super::keys::KeyIndex;
use crate::schema::{FieldDef, Kind, UNKNOWN_FIELD};
use crate::wire::{PackedVarints, WireType};

pub(crate) struct Arena {
    pub input: Bytes,
    pub slots: Vec<Slot>,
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
    /// Where the fields start that keep their message's slots from being just its fields in the
    /// order of the input. Sorted.
    irregular_fields: Vec<u32>,
}

/// One value, or one packed run of values. The field's kind says how to read the rest:
///
/// | Value                      | `form`               | `first`     | `second`    |
/// |----------------------------|----------------------|-------------|-------------|
/// | number                     | 0                    | low bits    | high bits   |
/// | string, bytes, unknown     | 0                    | start       | length      |
/// | packed run                 | 1, or varints' count | start       | length      |
/// | message                    | length and slots     | first slot  | start       |
/// | anything in a side table   | `IN_SIDE_TABLE`      | its row     |             |
/// | a field's unknown value    | the field's index +1 | as above    | as above    |
///
/// The four parts are kept as two words, because a processor stalls on loading a word that it has
/// just stored in halves.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, packed(4))]
pub(crate) struct Slot {
    first_and_second: u64,
    field_and_form: u32,
}

const IN_SIDE_TABLE: u16 = u16::MAX;

/// A small message has fewer slots than this, and fewer bytes than the rest of `form` can count.
pub(super) const SMALL_SLOTS: usize = 31;
const SLOT_COUNT_BITS: u32 = 5;
const SMALL_LENGTH: usize = 1 << (16 - SLOT_COUNT_BITS);

/// Packed varints are found by stepping over at most this many others.
const STRIDE: usize = 32;

struct LargeMessage {
    slots: Range<u32>,
    span: Range<u32>,
    /// Further occurrences of a singular message, which were merged into it.
    later_spans: Box<[Range<u32>]>,
    key_indexes: KeyIndexes,
}

/// The index of each long map in a message, by its field.
type KeyIndexes = OnceCell<Box<[(u16, KeyIndex)]>>;

struct LongRun {
    span: Range<u32>,
    count: u32,
    /// Where every `STRIDE`th value starts.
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

impl Slot {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(field: u16, form: u16, first: usize, second: usize) -> Self {
        Self::number(field, first as u64 | (second as u64) << 32).with_form(form)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn number(field: u16, bits: u64) -> Self {
        Self {
            first_and_second: bits,
            field_and_form: field.into(),
        }
    }

    /// Bytes, an unknown field from its tag on, or a string that **has been found to be UTF-8**.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn span(field: u16, span: Range<usize>) -> Self {
        Self::new(field, 0, span.start, span.end - span.start)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn packed_fixed(field: u16, span: Range<usize>) -> Self {
        Self::span(field, span).with_form(1)
    }

    /// This number or span as an unknown field, because a closed enum refuses the value.
    pub fn refused(self) -> Self {
        Self::number(UNKNOWN_FIELD, self.bits()).with_form(self.field() + 1)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_form(self, form: u16) -> Self {
        Self {
            field_and_form: self.field_and_form | u32::from(form) << 16,
            ..self
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field(self) -> u16 {
        self.field_and_form as u16
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn form(self) -> u16 {
        (self.field_and_form >> 16) as u16
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn first(self) -> usize {
        self.first_and_second as u32 as usize
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn second(self) -> usize {
        (self.first_and_second >> 32) as usize
    }

    /// The field that refused this unknown value, if one did.
    pub fn refused_by(self) -> Option<u16> {
        self.form().checked_sub(1)
    }

    /// Whether this is just a number or a span: no packed run, and nothing in a side table.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_plain(self) -> bool {
        self.form() == 0
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bits(self) -> u64 {
        self.first_and_second
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn range(self) -> Range<usize> {
        self.first()..self.first() + self.second()
    }
}

impl Arena {
    /// An arena with room for `slots`, which gets its input from [`owning`](Self::owning) once that is decoded.
    #[inline]
    pub fn with_capacity(slots: usize) -> Self {
        Self {
            input: Bytes::new(),
            slots: Vec::with_capacity(slots),
            depth: 0,
            has_unknown: false,
            side_tables: None,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn owning(self, input: Bytes) -> Self {
        Self { input, ..self }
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

    /// Notes that the field which starts `at` is irregular. Fields are noted in the order of the input.
    #[cold]
    pub fn mark_irregular(&mut self, at: usize) {
        self.side_mut().irregular_fields.push(at as u32);
    }

    /// Whether a message was read in one piece, and the slots of it and of all inside it are just
    /// the fields of that piece.
    #[inline]
    pub fn is_regular(&self, message: &Slot) -> bool {
        let irregular = &self.side().irregular_fields;
        irregular.is_empty() || {
            let span = self.first_span(message);
            let next = irregular.get(irregular.partition_point(|&at| (at as usize) < span.start));
            self.is_in_one_piece(message) && next.is_none_or(|&at| at as usize >= span.end)
        }
    }

    #[inline]
    fn is_in_one_piece(&self, message: &Slot) -> bool {
        self.large(message)
            .is_none_or(|large| large.later_spans.is_empty())
    }

    /// The slot of a message whose own slots are `self.slots[first..]`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn message_slot(&mut self, field: u16, first: usize, span: Range<usize>) -> Slot {
        let (count, length) = (self.slots.len() - first, span.end - span.start);
        if count < SMALL_SLOTS && length < SMALL_LENGTH {
            let form = (length << SLOT_COUNT_BITS | count) as u16;
            return Slot::new(field, form, first, span.start);
        }
        self.merged_message_slot(field, first, span, &[])
    }

    /// As [`message_slot`](Self::message_slot), for a message that occurs again in `later_spans`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn merged_message_slot(
        &mut self,
        field: u16,
        first: usize,
        span: Range<usize>,
        later: &[Range<usize>],
    ) -> Slot {
        side_slot(field, self.add_large_message(first, span, later))
    }

    #[cold]
    fn add_large_message(
        &mut self,
        first: usize,
        span: Range<usize>,
        later_spans: &[Range<usize>],
    ) -> usize {
        let message = LargeMessage {
            slots: narrow(first..self.slots.len()),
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
            return Slot::span(field, span).with_form(count as u16);
        }
        side_slot(field, self.add_long_run(span, count))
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
        side_slot(
            field,
            add_row(&mut self.side_mut().lossy_texts, LossyText::new(bytes)),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn large(&self, message: &Slot) -> Option<&LargeMessage> {
        (message.form() == IN_SIDE_TABLE).then(|| &self.side().large_messages[message.first()])
    }

    /// Where a message's own slots are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn block(&self, message: &Slot) -> Range<usize> {
        let count = usize::from(message.form()) & ((1 << SLOT_COUNT_BITS) - 1);
        match self.large(message) {
            None => message.first()..message.first() + count,
            Some(large) => widen(&large.slots),
        }
    }

    /// Where a message's bytes are; for one that was merged, where the first of them are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn first_span(&self, message: &Slot) -> Range<usize> {
        let (start, length) = (
            message.second(),
            usize::from(message.form() >> SLOT_COUNT_BITS),
        );
        match self.large(message) {
            None => start..start + length,
            Some(large) => widen(&large.span),
        }
    }

    /// Each occurrence of a message in the input.
    pub fn spans(&self, message: &Slot) -> impl Iterator<Item = Range<usize>> {
        let later = self
            .large(message)
            .map_or(&[][..], |large| &large.later_spans);
        std::iter::once(self.first_span(message)).chain(later.iter().map(widen))
    }

    /// The bytes of a string, a bytes value, an unknown field or a packed run of fixed width.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bytes(&self, slot: &Slot) -> &[u8] {
        &self.input[slot.range()]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn string(&self, slot: &Slot) -> Item<'_> {
        if slot.form() == IN_SIDE_TABLE {
            return Item::Lossy(&self.side().lossy_texts[slot.first()]);
        }
        let bytes = self.bytes(slot);
        debug_assert!(std::str::from_utf8(bytes).is_ok());
        // SAFETY: the decoder makes a span slot for a string field only after it has validated the
        // span, the input never changes, and a block is only read through the type that it was
        // decoded with.
        #[allow(unsafe_code)]
        Item::Text(unsafe { std::str::from_utf8_unchecked(bytes) })
    }

    /// Where a packed run of varints is, and how many values it holds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(&self, slot: &Slot) -> (Range<usize>, usize) {
        if slot.form() != IN_SIDE_TABLE {
            return (slot.range(), slot.form().into());
        }
        let run = &self.side().long_runs[slot.first()];
        (widen(&run.span), run.count as usize)
    }

    /// The values of a packed run of varints.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn varints(&self, slot: &Slot) -> PackedVarints<'_> {
        PackedVarints::within(&self.input, self.run(slot).0)
    }

    /// One of a run's varints, in constant time.
    pub fn varint(&self, slot: &Slot, index: usize) -> Option<u64> {
        let (mut span, count) = self.run(slot);
        if (STRIDE..count).contains(&index) {
            let ends = (1..)
                .zip(&self.input[span.clone()])
                .filter(|(_, byte)| **byte < 0x80);
            let marks = || {
                std::iter::once(0)
                    .chain(ends.map(|(next, _)| next))
                    .step_by(STRIDE)
                    .collect()
            };
            span.start += self.side().long_runs[slot.first()].marks.get_or_init(marks)
                [index / STRIDE] as usize;
        }
        (index < count).then(|| PackedVarints::within(&self.input, span).nth(index % STRIDE))?
    }

    /// The values of `field`, given all of its slots.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn items<'a>(self: &'a Arc<Self>, field: &FieldDef, slots: &'a [Slot]) -> Items<'a> {
        match slots {
            [run] if field.kind.is_number() && !run.is_plain() => match field.kind.wire_type() {
                WireType::Fixed32 => Items::Fixed32(self.bytes(run).as_chunks().0),
                WireType::Fixed64 => Items::Fixed64(self.bytes(run).as_chunks().0),
                _ => Items::Varints(self, run),
            },
            _ => Items::Slots(self, slots),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn item<'a>(self: &'a Arc<Self>, kind: Kind, slot: &'a Slot) -> Item<'a> {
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

fn add_row<T>(table: &mut Vec<T>, row: T) -> usize {
    table.push(row);
    table.len() - 1
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn side_slot(field: u16, row: usize) -> Slot {
    Slot::new(field, IN_SIDE_TABLE, row, 0)
}

/// A message in an arena.
#[derive(Clone, Copy)]
pub(crate) struct Decoded<'a> {
    pub arena: &'a Arc<Arena>,
    pub slot: &'a Slot,
}

impl<'a> Decoded<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slots(self) -> &'a [Slot] {
        &self.arena.slots[self.arena.block(self.slot)]
    }

    /// Whether both are one message of one input.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is(self, other: Self) -> bool {
        Arc::ptr_eq(self.arena, other.arena) && self.slot == other.slot
    }

    /// The slots of a map's entry, if it has a key, a value and nothing else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn key_and_value(self) -> Option<[&'a Slot; 2]> {
        let [key, value] = self.slots() else {
            return None;
        };
        ((key.field(), value.field()) == (0, 1)).then_some([key, value])
    }

    /// The slots of the field with this index.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slots_of(self, field: u16) -> &'a [Slot] {
        let rest = self.slots_from(field);
        &rest[..count_while(rest, |slot| slot.field() == field)]
    }

    /// The slot of the singular field with this index.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slot_of(self, field: u16) -> Option<&'a Slot> {
        // Most messages have their first fields set, each once, and then a field's index is its place.
        match self.slots().get(usize::from(field)) {
            Some(guess) if guess.field() == field => Some(guess),
            _ => self
                .slots_from(field)
                .first()
                .filter(|slot| slot.field() == field),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slots_from(self, field: u16) -> &'a [Slot] {
        let slots = self.slots();
        &slots[count_while(slots, |slot| slot.field() < field)..]
    }

    /// The bytes that the message was read from, unless they were several pieces.
    #[inline]
    pub fn source(self) -> Option<&'a [u8]> {
        self.arena
            .is_in_one_piece(self.slot)
            .then(|| &self.arena.input[self.arena.first_span(self.slot)])
    }

    /// Where a large message keeps the indexes of its maps, once one is asked for.
    pub(super) fn key_indexes(self) -> Option<&'a KeyIndexes> {
        self.arena.large(self.slot).map(|large| &large.key_indexes)
    }
}

/// How many of the leading slots pass a test that no slot passes after one has failed.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn count_while(slots: &[Slot], test: impl Fn(&Slot) -> bool) -> usize {
    if slots.len() <= 16 {
        slots.iter().take_while(|slot| test(slot)).count()
    } else {
        slots.partition_point(test)
    }
}
