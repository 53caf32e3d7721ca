//! Equality by content: blind to encoding, to the order of maps, and to which schema read the data.

use super::storage::Body;
use super::{DynamicMessage, List, Map, MessageRef, Value};

impl PartialEq for MessageRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        if std::ptr::eq(self.def, other.def)
            && let (Body::Decoded(mine), Body::Decoded(theirs)) = (self.body, other.body)
            && let Some((mine, theirs)) = mine.source().zip(theirs.source())
            // Bytes that differ would be compared again at every level, so only short ones are tried.
            && (std::ptr::eq(mine, theirs) || mine.len() <= 4096 && mine == theirs)
        {
            return true;
        }
        self.def.full_name == other.def.full_name
            && same_fields(*self, *other)
            && same_unknown(*self, *other)
    }
}

fn same_fields(mine: MessageRef<'_>, theirs: MessageRef<'_>) -> bool {
    let mut count = 0;
    for (field, value) in mine.fields() {
        count += 1;
        let counterpart = match std::ptr::eq(mine.def, theirs.def) {
            true => Some(field.def),
            false => theirs.def.field_by_name(field.text_name().as_bytes()),
        };
        if !counterpart
            .is_some_and(|field| theirs.body.has(field) && theirs.value_of(field) == value)
        {
            return false;
        }
    }
    count == theirs.body.populated(theirs.def).count()
}

/// The order of unknown fields matters only among those with one number.
fn same_unknown(mine: MessageRef<'_>, theirs: MessageRef<'_>) -> bool {
    let sorted = |message: MessageRef<'_>| {
        let mut unknown: Vec<_> = message.body.unknown(message.def).collect();
        unknown.sort_by_key(|(number, _)| *number);
        let mut writer = crate::wire::Writer::default();
        unknown
            .into_iter()
            .for_each(|(number, payload)| writer.field(number, payload));
        writer.finish()
    };
    mine.body.lacks_unknown() && theirs.body.lacks_unknown() || sorted(mine) == sorted(theirs)
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(mine), Self::Bool(theirs)) => mine == theirs,
            (Self::F32(mine), Self::F32(theirs)) => mine.to_bits() == theirs.to_bits(),
            (Self::F64(mine), Self::F64(theirs)) => mine.to_bits() == theirs.to_bits(),
            (Self::Enum(mine), Self::Enum(theirs)) => mine == theirs,
            (Self::Message(mine), Self::Message(theirs)) => mine == theirs,
            (Self::List(mine), Self::List(theirs)) => mine == theirs,
            (Self::Map(mine), Self::Map(theirs)) => mine == theirs,
            // A later release may widen an integer, or turn a string into bytes.
            (Self::String(_) | Self::Bytes(_), _) => self.as_bytes() == other.as_bytes(),
            _ => self
                .integer()
                .is_some_and(|mine| Some(mine) == other.integer()),
        }
    }
}

impl PartialEq for List<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other.iter())
    }
}

impl PartialEq for Map<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self
                .iter()
                .all(|(key, value)| other.get(key) == Some(value))
    }
}

/// By content: encoding and the order of maps do not matter, and a NaN equals one with the same bits.
impl PartialEq for DynamicMessage {
    fn eq(&self, other: &Self) -> bool {
        self.as_view() == other.as_view()
    }
}
