//! Equality by content: blind to encoding, to the order of maps, and to which schema read the data.

use super::storage::Body;
use super::{DynamicMessage, List, Map, MessageRef, Value};
use crate::wire::Writer;

/// Bytes that differ would be compared again at every level, so only short ones are tried.
const MAX_COMPARED_BYTES: usize = 4096;

/// By content, as for [`DynamicMessage`]. Across releases this ignores a changed default.
impl PartialEq for MessageRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        if same_input(*self, *other) {
            return true;
        }
        self.def.full_name == other.def.full_name
            && same_fields(*self, *other)
            && same_unknown(*self, *other)
    }
}

/// A short cut: whether both were decoded from the same bytes as the same type, and not edited.
fn same_input(mine: MessageRef<'_>, theirs: MessageRef<'_>) -> bool {
    if !std::ptr::eq(mine.def, theirs.def) {
        return false;
    }
    let (Body::Decoded(mine), Body::Decoded(theirs)) = (mine.body, theirs.body) else {
        return false;
    };
    let (Some(mine), Some(theirs)) = (mine.source(), theirs.source()) else {
        return false;
    };
    std::ptr::eq(mine, theirs) || (mine.len() <= MAX_COMPARED_BYTES && mine == theirs)
}

fn same_fields(mine: MessageRef<'_>, theirs: MessageRef<'_>) -> bool {
    let mut count = 0;
    for (field, value) in mine.fields() {
        count += 1;
        let counterpart = if std::ptr::eq(mine.def, theirs.def) {
            Some(field.def)
        } else {
            theirs.def.field_by_name(field.text_name().as_bytes())
        };
        let is_same = |field| theirs.body.has(field) && theirs.value_of(field) == value;
        if !counterpart.is_some_and(is_same) {
            return false;
        }
    }
    count == theirs.body.populated(theirs.def).count()
}

fn same_unknown(mine: MessageRef<'_>, theirs: MessageRef<'_>) -> bool {
    if mine.body.lacks_unknown() && theirs.body.lacks_unknown() {
        return true;
    }
    sorted_unknown(mine) == sorted_unknown(theirs)
}

/// The unknown fields, serialized. Their order matters only among those with one number.
fn sorted_unknown(message: MessageRef<'_>) -> Vec<u8> {
    let mut unknown: Vec<_> = message.body.unknown(message.def).collect();
    unknown.sort_by_key(|(number, _)| *number);
    let mut writer = Writer::default();
    for (number, payload) in unknown {
        writer.field(number, payload);
    }
    writer.finish()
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

/// By content: encoding and the order of maps do not matter, and a NaN equals one with the same
/// bits.
///
/// Messages of two releases are compared by the names of the fields that are set. **A default that
/// changed between the releases is ignored**, so equal messages can read differently. To take it
/// into account, first bring one to the other's release with
/// [`Target::migrate`](crate::evolve::Target::migrate).
///
/// ```
/// use tfproto::{Schema, evolve::Target};
///
/// let old = Schema::tensorflow("2.10")?.message("TocoFlags")?.new_message();
/// let new = Schema::tensorflow("2.14")?.message("TocoFlags")?.new_message();
/// assert_eq!(old, new);
/// assert_ne!(old.get("unfold_batchmatmul")?, new.get("unfold_batchmatmul")?);
///
/// let (migrated, _report) = Target::new(new.message_type().schema()).migrate(&old)?;
/// assert_ne!(migrated, new);
/// # Ok::<(), tfproto::Error>(())
/// ```
impl PartialEq for DynamicMessage {
    fn eq(&self, other: &Self) -> bool {
        self.as_view() == other.as_view()
    }
}
