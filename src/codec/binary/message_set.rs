//! The legacy `MessageSet` layout, in which each extension is a group of its number and its bytes.

use std::ops::Range;

use crate::schema::{FieldDef, MessageDef};
use crate::wire::{Payload, Reader, WireField};

// The field numbers of the group, and of the two fields in it.
pub(super) const ITEM: u32 = 1;
pub(super) const TYPE_ID: u32 = 2;
pub(super) const MESSAGE: u32 = 3;

/// If `wire` is an item of the message set `def` for a known extension: that extension, and where
/// its message lies. As in C++, only an item's first number and first message count.
pub(super) fn read_item<'d>(
    def: &'d MessageDef,
    input: &[u8],
    wire: &WireField<'_>,
) -> Option<(&'d FieldDef, Range<usize>)> {
    let is_item = wire.number == ITEM && matches!(wire.payload, Payload::Group(_));
    if !def.is_message_set || !is_item {
        return None;
    }
    let parts = || Reader::within(input, wire.value_span());
    let number = parts().find_map(|part| match (part.number, part.payload) {
        (TYPE_ID, Payload::Varint(number)) => Some(number as u32),
        _ => None,
    })?;
    let message = parts()
        .find(|part| part.number == MESSAGE && matches!(part.payload, Payload::Delimited(_)))?;
    let extension = def.field_by_number(number)?;
    Some((extension, message.value_span()))
}
