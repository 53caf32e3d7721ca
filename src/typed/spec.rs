//! What the generated code was compiled against: each type's name, and the names and types of its fields.

use std::fmt;

use super::generated::specs::{ENUMS, MESSAGES};
use crate::schema::{EnumDef, FieldDef, Kind, MessageDef, Schema, Shape};

pub struct MessageSpec {
    pub name: &'static str,
    /// The newest bundled release that has the type.
    pub newest: u8,
    /// By slot.
    pub fields: &'static [FieldSpec],
    pub oneofs: &'static [OneofSpec],
}

pub struct FieldSpec {
    pub name: &'static str,
    pub count: Count,
    pub ty: Type,
    /// The bundled release that the accessors were made from.
    pub release: u8,
}

pub struct OneofSpec {
    pub name: &'static str,
    /// The members' slots.
    pub members: &'static [u16],
}

pub struct EnumSpec {
    pub name: &'static str,
    /// The newest bundled release that has the type.
    pub newest: u8,
    /// The name and number of each variant.
    pub values: &'static [(&'static str, i32)],
}

pub enum Count {
    Single,
    List,
    /// With the type of the keys.
    Map(&'static Type),
}

/// The Rust type of an accessor.
pub enum Type {
    Bool,
    I32,
    I64,
    U32,
    U64,
    F32,
    F64,
    Text,
    Bytes,
    Enum(&'static str),
    Message(&'static str),
}

/// Why a type that is read through a newtype has a spec.
const CHECKED: &str = "a cast and a binding both check the name of a type";

impl MessageSpec {
    pub(super) fn of(def: &MessageDef) -> &'static Self {
        let place = MESSAGES.binary_search_by_key(&&*def.full_name, |spec| spec.name);
        &MESSAGES[place.expect(CHECKED)]
    }
}

impl EnumSpec {
    pub(super) fn of(def: &EnumDef) -> &'static Self {
        let place = ENUMS.binary_search_by_key(&&*def.full_name, |spec| spec.name);
        &ENUMS[place.expect(CHECKED)]
    }
}

impl FieldSpec {
    /// Whether the accessors can give whatever `field` holds.
    pub(super) fn covers(&self, schema: &Schema, field: &FieldDef) -> bool {
        match self.count {
            Count::Single => !field.is_repeated() && self.ty.covers(schema, field),
            Count::List => field.shape == Shape::List && self.ty.covers(schema, field),
            Count::Map(key_type) if field.shape == Shape::Map => {
                let (key, value) = schema.message_def(field.message_id()).key_and_value();
                key_type.covers(schema, key) && self.ty.covers(schema, value)
            }
            Count::Map(_) => false,
        }
    }
}

impl Type {
    fn covers(&self, schema: &Schema, field: &FieldDef) -> bool {
        use Kind::*;
        match (self, field.kind) {
            (Self::Bool, Bool)
            | (Self::I32 | Self::I64, Int32 | Sint32 | Sfixed32)
            | (Self::I64, Int64 | Sint64 | Sfixed64)
            | (Self::U32 | Self::U64 | Self::I64, Uint32 | Fixed32)
            | (Self::U64, Uint64 | Fixed64)
            | (Self::F32 | Self::F64, Float)
            | (Self::F64, Double)
            | (Self::Text | Self::Bytes, String)
            | (Self::Bytes, Bytes) => true,
            (Self::Enum(name), Enum) => **name == *schema.enum_def(field.enum_id()).full_name,
            (Self::Message(name), Message | Group) => {
                **name == *schema.message_def(field.message_id()).full_name
            }
            _ => false,
        }
    }
}

/// The type, as a `.proto` file would spell it.
impl fmt::Display for FieldSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            Count::Single => self.ty.fmt(f),
            Count::List => write!(f, "repeated {}", self.ty),
            Count::Map(key) => write!(f, "map<{key}, {}>", self.ty),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "bool",
            Self::I32 => "int32",
            Self::I64 => "int64",
            Self::U32 => "uint32",
            Self::U64 => "uint64",
            Self::F32 => "float",
            Self::F64 => "double",
            Self::Text => "string",
            Self::Bytes => "bytes",
            Self::Enum(name) | Self::Message(name) => name,
        })
    }
}
