//! Data that belongs to no field of a message's type.

use super::arena::Slot;
use super::items::Body;
use crate::schema::{Kind, MessageDef, UNKNOWN_FIELD};
use crate::wire::{Payload, Reader};

/// A field that the message's type does not know, as it stood on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownField<'a> {
    number: u32,
    value: UnknownValue<'a>,
}

/// The value of an [`UnknownField`], by its wire type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl<'a> Body<'a> {
    /// A quick test for the usual case; `false` promises nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lacks_unknown(self) -> bool {
        match self {
            Self::Draft(draft) if draft.unknown.is_some() => false,
            _ => self
                .base()
                .and_then(|base| base.slots().last())
                .is_none_or(|slot| slot.field() != UNKNOWN_FIELD),
        }
    }

    /// The number and payload of each unknown field.
    pub(crate) fn unknown(self, def: &'a MessageDef) -> impl Iterator<Item = (u32, Payload<'a>)> {
        let replaced = if let Self::Draft(draft) = self {
            draft.unknown.as_deref()
        } else {
            None
        };
        let decoded = self
            .base()
            .filter(|_| replaced.is_none())
            .into_iter()
            .flat_map(move |base| {
                let read =
                    move |slot: &'a Slot| match slot.refused_by().map(|index| def.field(index)) {
                        None => Reader::new(base.arena.bytes(slot))
                            .next()
                            .map(|field| (field.number, field.payload)),
                        Some(field) if field.kind == Kind::Enum => Some((
                            field.number,
                            Payload::Varint(field.kind.canonical(slot.bits())),
                        )),
                        Some(map) => Some((map.number, Payload::Delimited(base.arena.bytes(slot)))),
                    };
                base.slots_of(UNKNOWN_FIELD).iter().filter_map(read)
            });
        decoded.chain(
            Reader::new(replaced.unwrap_or_default()).map(|field| (field.number, field.payload)),
        )
    }
}
