//! `Debug` for messages and their parts. It is short whatever the size of the data, because a
//! failed assertion or a stray `dbg!` prints it. `Display` and `to_text` leave nothing out.

use std::cell::Cell;
use std::fmt::{self, Debug, Formatter};

use super::{
    DynamicMessage, List, ListIter, ListMut, Map, MapIter, MapMut, MessageMut, MessageRef,
    NewValue, UnknownValue, Value,
};
use crate::error::Count;

/// How many fields, elements and entries are shown in all, at any depth.
const MAX_VALUES: usize = 128;
/// How many elements of one list, or entries of one map, are shown.
const MAX_ELEMENTS: usize = 16;
/// How much of a string is shown.
const MAX_BYTES: usize = 100;

/// Counts the values shown so far. All levels of one output share it.
#[derive(Default)]
struct Budget(Cell<usize>);

impl Budget {
    /// Takes the room for one more value, if there is any left.
    fn spend(&self) -> bool {
        self.0.set(self.0.get() + 1);
        self.0.get() <= MAX_VALUES
    }

    fn bare<'a>(&'a self, value: Value<'a>) -> Bare<'a> {
        Bare {
            value,
            budget: self,
        }
    }

    /// Hands `show` the first of `elements`, and then a note of how many are left out.
    fn show_first(
        &self,
        elements: impl ExactSizeIterator<Item: Debug>,
        mut show: impl FnMut(&dyn Debug),
    ) {
        let mut left_out = elements.len();
        for element in elements.take(MAX_ELEMENTS) {
            if !self.spend() {
                break;
            }
            show(&element);
            left_out -= 1;
        }
        if left_out > 0 {
            show(&format_args!(".. {} more", Count(left_out as u64)));
        }
    }

    fn list(
        &self,
        f: &mut Formatter<'_>,
        elements: impl ExactSizeIterator<Item: Debug>,
    ) -> fmt::Result {
        let mut list = f.debug_list();
        self.show_first(elements, |element| {
            list.entry(element);
        });
        list.finish()
    }

    fn map(&self, f: &mut Formatter<'_>, entries: MapIter<'_>) -> fmt::Result {
        let entries = entries.map(|(key, value)| Entry(self.bare(key), self.bare(value)));
        // A `debug_map` could not end in a note that has no key.
        let mut map = f.debug_set();
        self.show_first(entries, |entry| {
            map.entry(entry);
        });
        map.finish()
    }

    fn message(&self, f: &mut Formatter<'_>, message: MessageRef<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(message.type_name());
        for (field, value) in message.fields() {
            if !self.spend() {
                return fields.finish_non_exhaustive();
            }
            fields.field(field.text_name(), &self.bare(value));
        }
        for unknown in message.unknown_fields() {
            if !self.spend() {
                return fields.finish_non_exhaustive();
            }
            fields.field(&unknown.number().to_string(), &unknown.value());
        }
        fields.finish()
    }
}

/// A value without the name of its variant, which is noise where a field gives the type.
struct Bare<'a> {
    value: Value<'a>,
    budget: &'a Budget,
}

impl Debug for Bare<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let budget = self.budget;
        match self.value {
            Value::Bool(value) => value.fmt(f),
            Value::I32(value) => value.fmt(f),
            Value::I64(value) => value.fmt(f),
            Value::U32(value) => value.fmt(f),
            Value::U64(value) => value.fmt(f),
            Value::F32(value) => value.fmt(f),
            Value::F64(value) => value.fmt(f),
            Value::Enum(value) => value.fmt(f),
            Value::String(text) => show_text(f, text),
            Value::Bytes(bytes) => show_bytes(f, bytes),
            Value::Message(message) => budget.message(f, message),
            Value::List(list) => budget.list(f, list.iter().map(|value| budget.bare(value))),
            Value::Map(map) => budget.map(f, map.iter()),
        }
    }
}

struct Entry<'a>(Bare<'a>, Bare<'a>);

impl Debug for Entry<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        f.write_str(": ")?;
        self.1.fmt(f)
    }
}

fn show_text(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    let mut end = text.len().min(MAX_BYTES);
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    text[..end].fmt(f)?;
    show_length_if_cut(f, text.len())
}

fn show_bytes(f: &mut Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    let end = bytes.len().min(MAX_BYTES);
    write!(f, "b\"{}\"", bytes[..end].escape_ascii())?;
    show_length_if_cut(f, bytes.len())
}

fn show_length_if_cut(f: &mut Formatter<'_>, length: usize) -> fmt::Result {
    if length > MAX_BYTES {
        write!(f, ".. ({} bytes)", Count(length as u64))?;
    }
    Ok(())
}

/// Shows a value as it would be shown inside a message.
pub(crate) fn brief<'a>(value: impl Into<Value<'a>>) -> impl Debug {
    Brief(value.into())
}

struct Brief<'a>(Value<'a>);

impl Debug for Brief<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Budget::default().bare(self.0).fmt(f)
    }
}

/// Shows the start of a list whose elements are all short.
#[cfg(feature = "typed")]
pub(crate) fn brief_list(
    f: &mut Formatter<'_>,
    elements: impl ExactSizeIterator<Item: Debug>,
) -> fmt::Result {
    Budget::default().list(f, elements)
}

/// Long strings, lists and messages are cut short. `Display` gives the whole text.
impl Debug for MessageRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        brief(*self).fmt(f)
    }
}

/// Long strings, lists and messages are cut short. `Display` gives the whole text.
///
/// ```
/// let mut tensor = tfproto::Schema::latest().message("TensorProto")?.new_message();
/// tensor.list_mut("int_val")?.extend(0..1_000_000)?;
/// assert!(format!("{tensor:?}").ends_with("14, 15, .. 999,984 more] }"));
/// # Ok::<(), tfproto::Error>(())
/// ```
impl Debug for DynamicMessage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}

impl Debug for MessageMut<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}

impl Debug for Value<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let variant = match self {
            Self::Bool(_) => "Bool",
            Self::I32(_) => "I32",
            Self::I64(_) => "I64",
            Self::U32(_) => "U32",
            Self::U64(_) => "U64",
            Self::F32(_) => "F32",
            Self::F64(_) => "F64",
            Self::String(_) => "String",
            Self::Bytes(_) => "Bytes",
            Self::Enum(_) => "Enum",
            Self::Message(_) => "Message",
            Self::List(_) => "List",
            Self::Map(_) => "Map",
        };
        f.debug_tuple(variant).field(&brief(*self)).finish()
    }
}

impl Debug for NewValue<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NewValue").field(&self.as_value()).finish()
    }
}

impl Debug for UnknownValue<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Varint(bits) => f.debug_tuple("Varint").field(&bits).finish(),
            Self::Fixed32(bits) => f.debug_tuple("Fixed32").field(&bits).finish(),
            Self::Fixed64(bits) => f.debug_tuple("Fixed64").field(&bits).finish(),
            Self::Bytes(bytes) => f.debug_tuple("Bytes").field(&brief(bytes)).finish(),
            Self::Group(bytes) => f.debug_tuple("Group").field(&brief(bytes)).finish(),
        }
    }
}

impl Debug for List<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl Debug for ListMut<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}

impl Debug for ListIter<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let budget = Budget::default();
        budget.list(f, self.clone().map(|value| budget.bare(value)))
    }
}

impl Debug for Map<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl Debug for MapMut<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}

impl Debug for MapIter<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Budget::default().map(f, self.clone())
    }
}
