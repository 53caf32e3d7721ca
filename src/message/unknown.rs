//! Data that belongs to no field of a message's type.

use crate::wire::Payload;

/// A field that the message's type does not know, as it stood on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownField<'a> {
    number: u32,
    value: UnknownValue<'a>,
}

/// The value of an [`UnknownField`], by its wire type.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnknownValue<'a> {
    /// An integer, a bool or an enum.
    Varint(u64),
    /// A `float`, `fixed32` or `sfixed32`.
    Fixed32(u32),
    /// A `double`, `fixed64` or `sfixed64`.
    Fixed64(u64),
    /// A string, bytes, a message or a packed list.
    Bytes(&'a [u8]),
    /// The serialized fields of a group.
    Group(&'a [u8]),
}

impl<'a> UnknownField<'a> {
    pub(super) fn new(number: u32, payload: Payload<'a>) -> Self {
        let value = match payload {
            Payload::Varint(bits) => UnknownValue::Varint(bits),
            Payload::Fixed32(bits) => UnknownValue::Fixed32(bits),
            Payload::Fixed64(bits) => UnknownValue::Fixed64(bits),
            Payload::Delimited(bytes) => UnknownValue::Bytes(bytes),
            Payload::Group(bytes) => UnknownValue::Group(bytes),
        };
        Self { number, value }
    }

    /// The field's number.
    pub fn number(self) -> u32 {
        self.number
    }

    /// The field's value.
    pub fn value(self) -> UnknownValue<'a> {
        self.value
    }
}
