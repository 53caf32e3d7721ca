//! The twelve bytes that stand for one decoded value.

use std::ops::Range;

use crate::schema::UNKNOWN_FIELD;

/// One value, or one packed run of values. `field` is its field's index, or [`UNKNOWN_FIELD`]. A
/// slot has no tag of its own: the field's kind says how to read the rest.
///
/// | Value                     | `form`                  | `low`           | `high`         |
/// |---------------------------|-------------------------|-----------------|----------------|
/// | number                    | 0                       | low bits        | high bits      |
/// | string, bytes, unknown    | 0                       | start in input  | length         |
/// | packed run of fixed width | 1                       | start in input  | length         |
/// | packed run of varints     | their count             | start in input  | length         |
/// | small message             | length, count of slots  | start of block  | start in input |
/// | anything in a side table  | `IN_SIDE_TABLE`         | its row         |                |
/// | refused by a closed enum  | that field's index + 1  | as above        | as above       |
///
/// The four parts are kept as two words, because a processor stalls on loading a word that it has
/// just stored in halves. The short one comes first, where it fills the gap after an enum's tag.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, packed(4))]
pub(crate) struct Slot {
    field_and_form: u32,
    low_and_high: u64,
}

const IN_SIDE_TABLE: u16 = u16::MAX;

/// The low bits of a small message's `form` count its slots, and the others its bytes.
const SLOT_COUNT_BITS: u32 = 5;
const SLOT_COUNT_MASK: u16 = (1 << SLOT_COUNT_BITS) - 1;

/// A small message has fewer slots than this, so its `form` is never [`IN_SIDE_TABLE`].
pub(super) const SMALL_SLOTS: usize = SLOT_COUNT_MASK as usize;

/// A small message has fewer bytes than this.
pub(super) const SMALL_LENGTH: usize = 1 << (u16::BITS - SLOT_COUNT_BITS);

impl Slot {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(field: u16, form: u16, low: usize, high: usize) -> Self {
        Self::number(field, low as u64 | ((high as u64) << 32)).with_form(form)
    }

    /// A number, as its bits stand on the wire.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn number(field: u16, bits: u64) -> Self {
        Self {
            low_and_high: bits,
            field_and_form: field.into(),
        }
    }

    /// Bytes, an unknown field from its tag on, or a string that **has been found to be UTF-8**:
    /// [`Arena::string`](super::Arena::string) does not check again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn span(field: u16, span: Range<usize>) -> Self {
        Self::new(field, 0, span.start, span.end - span.start)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn packed_fixed(field: u16, span: Range<usize>) -> Self {
        Self::span(field, span).with_form(1)
    }

    /// A short run of `count` varints, which must be at least one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn packed_varints(field: u16, span: Range<usize>, count: usize) -> Self {
        Self::span(field, span).with_form(count as u16)
    }

    /// A message that is under [`SMALL_SLOTS`] and [`SMALL_LENGTH`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn small_message(field: u16, block: Range<usize>, span: Range<usize>) -> Self {
        let length = span.end - span.start;
        let slot_count = block.end - block.start;
        let form = (length << SLOT_COUNT_BITS) | slot_count;
        Self::new(field, form as u16, block.start, span.start)
    }

    /// A value in the side table for its field's kind.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn in_side_table(field: u16, row: usize) -> Self {
        Self::new(field, IN_SIDE_TABLE, row, 0)
    }

    /// This number or span as an unknown field, because a closed enum refuses the value.
    pub fn refused(self) -> Self {
        Self::number(UNKNOWN_FIELD, self.bits()).with_form(self.field() + 1)
    }

    /// Gives a form to a slot that has none yet.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_form(self, form: u16) -> Self {
        Self {
            field_and_form: self.field_and_form | (u32::from(form) << 16),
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
    fn low(self) -> usize {
        self.low_and_high as u32 as usize
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn high(self) -> usize {
        (self.low_and_high >> 32) as usize
    }

    /// For the slot of an unknown field: the field that refused the value, if one did.
    pub fn refused_by(self) -> Option<u16> {
        self.form().checked_sub(1)
    }

    /// Whether this is just a number or a span: no packed run, and nothing in a side table.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_plain(self) -> bool {
        self.form() == 0
    }

    /// The bits of a number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bits(self) -> u64 {
        self.low_and_high
    }

    /// Where in the input a span or a packed run is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn range(self) -> Range<usize> {
        self.low()..self.low() + self.high()
    }

    /// The value's row, if it is in a side table.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn side_row(self) -> Option<usize> {
        (self.form() == IN_SIDE_TABLE).then_some(self.low())
    }

    /// How many values a short run of varints holds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn varint_count(self) -> usize {
        self.form().into()
    }

    /// Where in the arena a small message's slots are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn small_block(self) -> Range<usize> {
        let slot_count = usize::from(self.form() & SLOT_COUNT_MASK);
        self.low()..self.low() + slot_count
    }

    /// Where in the input a small message's bytes are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn small_span(self) -> Range<usize> {
        let length = usize::from(self.form() >> SLOT_COUNT_BITS);
        self.high()..self.high() + length
    }
}

/// How many of the leading slots pass a test that no slot passes after one has failed.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn count_while(slots: &[Slot], test: impl Fn(&Slot) -> bool) -> usize {
    // Most blocks are short, and there a scan beats a binary search.
    if slots.len() <= 16 {
        slots.iter().take_while(|slot| test(slot)).count()
    } else {
        slots.partition_point(test)
    }
}
