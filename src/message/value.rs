//! What reading a field gives.

use super::storage::{Body, Item, Items};
use super::{DynamicMessage, List, Map, MessageRef};
use crate::schema::{EnumType, EnumValue, Field, FieldDef, Kind, Schema, Shape};

/// The value of a field, a list's element, or a map's key or value, borrowed from its message.
///
/// Values are equal by content, and a NaN is equal to one with the same bits.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Value<'a> {
    /// `bool`.
    Bool(bool),
    /// `int32`, `sint32` or `sfixed32`.
    I32(i32),
    /// `int64`, `sint64` or `sfixed64`.
    I64(i64),
    /// `uint32` or `fixed32`.
    U32(u32),
    /// `uint64` or `fixed64`.
    U64(u64),
    /// `float`.
    F32(f32),
    /// `double`.
    F64(f64),
    /// `string`.
    String(&'a str),
    /// `bytes`, or a proto2 `string` that is not UTF-8.
    Bytes(&'a [u8]),
    /// An enum.
    Enum(EnumValue<'a>),
    /// A message or a group.
    Message(MessageRef<'a>),
    /// A repeated field.
    List(List<'a>),
    /// A map field.
    Map(Map<'a>),
}

impl<'a> Value<'a> {
    /// A singular field's value, or one element of a repeated field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(schema: &'a Schema, field: &'a FieldDef, item: Item<'a>) -> Self {
        let bits = match item {
            Item::Bits(bits) => bits,
            Item::Text(text) => return Self::String(text),
            Item::Lossy(_) | Item::Bytes(_) => return Self::Bytes(item.bytes()),
            Item::Message(body) => {
                let def = schema.message_def(field.message_id());
                return Self::Message(MessageRef::new(schema, def, body));
            }
        };
        match field.kind {
            Kind::Bool => Self::Bool(bits != 0),
            Kind::Int32 | Kind::Sfixed32 => Self::I32(bits as i32),
            Kind::Sint32 => Self::I32(Kind::Sint32.signed(bits) as i32),
            Kind::Int64 | Kind::Sfixed64 => Self::I64(bits as i64),
            Kind::Sint64 => Self::I64(Kind::Sint64.signed(bits)),
            Kind::Uint32 | Kind::Fixed32 => Self::U32(bits as u32),
            Kind::Float => Self::F32(f32::from_bits(bits as u32)),
            Kind::Double => Self::F64(f64::from_bits(bits)),
            Kind::Enum => {
                Self::Enum(EnumType::new(schema, field.enum_id()).value_by_number(bits as i32))
            }
            _ => Self::U64(bits),
        }
    }

    /// All that `field` of `owner` holds, given its `items`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn of_field(
        schema: &'a Schema,
        field: &'a FieldDef,
        owner: Body<'a>,
        items: Items<'a>,
    ) -> Self {
        match field.shape {
            Shape::List => Self::List(List {
                schema,
                field,
                items,
            }),
            Shape::Map => Self::Map(Map::new(schema, field, owner)),
            _ => {
                let stored = items.get(field.kind, 0);
                let item = stored.unwrap_or_else(|| Item::default_of(field));
                Self::new(schema, field, item)
            }
        }
    }

    #[inline]
    pub(crate) fn integer(self) -> Option<i128> {
        match self {
            Self::I32(value) => Some(value.into()),
            Self::I64(value) => Some(value.into()),
            Self::U32(value) => Some(value.into()),
            Self::U64(value) => Some(value.into()),
            _ => None,
        }
    }

    /// The value, if it is a bool.
    pub fn as_bool(self) -> Option<bool> {
        if let Self::Bool(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The value, if it is an integer of any type that fits.
    pub fn as_i64(self) -> Option<i64> {
        self.integer()?.try_into().ok()
    }

    /// The value, if it is an integer of any type and not negative.
    pub fn as_u64(self) -> Option<u64> {
        self.integer()?.try_into().ok()
    }

    /// The value, if it is a float or a double.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::F32(value) => Some(value.into()),
            Self::F64(value) => Some(value),
            _ => None,
        }
    }

    /// The value, if it is a string.
    pub fn as_str(self) -> Option<&'a str> {
        if let Self::String(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The value, if it is bytes or a string.
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        match self {
            Self::String(value) => Some(value.as_bytes()),
            Self::Bytes(value) => Some(value),
            _ => None,
        }
    }

    /// The value, if it is an enum.
    pub fn as_enum(self) -> Option<EnumValue<'a>> {
        if let Self::Enum(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The value, if it is a message.
    pub fn as_message(self) -> Option<MessageRef<'a>> {
        if let Self::Message(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The value, if it is a list.
    pub fn as_list(self) -> Option<List<'a>> {
        if let Self::List(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The value, if it is a map.
    pub fn as_map(self) -> Option<Map<'a>> {
        if let Self::Map(value) = self {
            Some(value)
        } else {
            None
        }
    }
}

impl<'a> Field<'a> {
    /// What the field reads as while it is unset: its declared default, zero, or something empty.
    pub fn default_value(self) -> Value<'a> {
        Value::of_field(self.schema, self.def, Body::empty(), Items::NONE)
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl<'a> From<$source> for Value<'a> {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}

value_from!(
    bool => Bool,
    i32 => I32,
    i64 => I64,
    u32 => U32,
    u64 => U64,
    f32 => F32,
    f64 => F64,
    &'a str => String,
    &'a String => String,
    &'a [u8] => Bytes,
    &'a Vec<u8> => Bytes,
    EnumValue<'a> => Enum,
    MessageRef<'a> => Message,
    List<'a> => List,
    Map<'a> => Map
);

impl<'a, const N: usize> From<&'a [u8; N]> for Value<'a> {
    fn from(value: &'a [u8; N]) -> Self {
        Self::Bytes(value)
    }
}

impl<'a> From<&'a DynamicMessage> for Value<'a> {
    fn from(value: &'a DynamicMessage) -> Self {
        Self::Message(value.as_view())
    }
}
