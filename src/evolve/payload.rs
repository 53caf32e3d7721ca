//! What a field's bytes on the wire mean, given its definition.

use std::collections::HashSet;

use crate::message::Item;
use crate::schema::FieldDef;
use crate::wire::{PackedVarints, Payload, Reader, WireField, WireType};
use crate::{Field, Kind, MessageType, Value};

/// Whether the field reads this payload, rather than leaving it among the unknown ones.
pub(super) fn accepts(field: &FieldDef, payload: Payload<'_>) -> bool {
    let may_be_packed = field.is_repeated() && field.kind.is_number();
    payload.wire_type() == field.kind.wire_type()
        || (may_be_packed && payload.wire_type() == WireType::Delimited)
}

/// Whether a later value overrides an earlier one or merges into it, which the walk leaves to the decoder.
pub(super) fn repeats_singular_field(input: &[u8], ty: &MessageType) -> bool {
    let singular = || {
        let known = |wire: WireField<'_>| {
            ty.def()
                .field_by_number(wire.number)
                .filter(|def| accepts(def, wire.payload))
        };
        Reader::new(input)
            .filter_map(known)
            .filter(|def| !def.is_repeated())
    };
    // Nearly always the fields are in order, and at most one is in a oneof.
    let (mut last, mut oneofs) = (0, 0);
    let is_plain = singular().all(|def| {
        oneofs += usize::from(def.oneof.is_some());
        std::mem::replace(&mut last, def.number) < def.number && oneofs <= 1
    });
    let mut seen = HashSet::new();
    !is_plain && !singular().all(|def| seen.insert(def.oneof.ok_or(def.index)))
}

/// Whether leaving this value out would mean the same. Setting a member of a oneof always says something.
pub(super) fn says_nothing(field: Field<'_>, payload: Payload<'_>) -> bool {
    let is_default = match payload {
        Payload::Delimited(bytes) | Payload::Group(bytes) if field.kind().is_message() => {
            bytes.is_empty()
        }
        Payload::Delimited(bytes) => field.default_value() == Value::Bytes(bytes),
        _ => numbers(field.kind(), payload).all(|bits| {
            Value::new(field.schema, field.def, Item::Bits(bits)) == field.default_value()
        }),
    };
    is_default && !field.def.is_repeated() && field.def.oneof.is_none()
}

/// The bits of each number in a payload, packed or not.
pub(super) fn numbers(kind: Kind, payload: Payload<'_>) -> impl Iterator<Item = u64> {
    let (single, run): (_, &[u8]) = match payload {
        Payload::Varint(bits) | Payload::Fixed64(bits) => (Some(bits), &[]),
        Payload::Fixed32(bits) => (Some(bits.into()), &[]),
        Payload::Delimited(run) | Payload::Group(run) => (None, run),
    };
    let (varints, fixed, width): (&[u8], &[u8], _) = match kind.wire_type() {
        WireType::Fixed32 => (&[], run, 4),
        WireType::Fixed64 => (&[], run, 8),
        _ => (run, &[], 1),
    };
    let little_endian = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    };
    single
        .into_iter()
        .chain(PackedVarints::new(varints))
        .chain(fixed.chunks(width).map(little_endian))
}

/// The value of a scalar field, such as a map's `key`, in a serialized message.
pub(super) fn scalar_in<'a>(message: &'a [u8], key: &'a FieldDef) -> Item<'a> {
    match Reader::new(message)
        .filter(|wire| wire.number == key.number && accepts(key, wire.payload))
        .last()
    {
        Some(WireField {
            payload: Payload::Delimited(bytes),
            ..
        }) => Item::Bytes(bytes),
        Some(wire) => Item::Bits(numbers(key.kind, wire.payload).next().unwrap_or_default()),
        None => Item::default_of(key),
    }
}
