//! Compiled types: all that the engine knows of a message, a field or an enum.

use std::ops::RangeInclusive;

use hashbrown::HashMap;
use once_cell::sync::OnceCell;

use super::Kind;
use super::emit::Emit;
use super::name::Name;
use super::table::Table;
use crate::error::{Error, ErrorKind, Printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MessageId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EnumId(pub(super) u32);

pub(crate) struct MessageDef {
    pub table: Table,
    /// In order of number, extensions among them.
    pub fields: Box<[FieldDef]>,
    pub id: MessageId,
    pub is_map_entry: bool,
    /// Whether extensions are written as the items of a legacy `MessageSet`.
    pub is_message_set: bool,
    /// Whether the type promises to work in JSON, which those of proto2 do not.
    pub supports_json: bool,
    pub well_known: Option<WellKnown>,
    pub full_name: Box<str>,
    pub oneofs: Box<[OneofDef]>,
    pub reserved: Reserved,
    /// The numbers that extensions may have.
    pub extension_numbers: Vec<RangeInclusive<i32>>,
    #[cfg(feature = "typed")]
    pub binding: OnceCell<super::Binding>,
    /// Kept for [`Schema::may_hold_enums`](super::Schema::may_hold_enums).
    pub(super) may_hold_enums: OnceCell<bool>,
    pub(super) names: OnceCell<HashMap<Box<[u8]>, u16>>,
    pub(super) json_names: OnceCell<HashMap<Box<[u8]>, u16>>,
}

pub(crate) struct FieldDef {
    pub number: u32,
    /// The field's place in [`MessageDef::fields`].
    pub index: u16,
    pub kind: Kind,
    pub shape: Shape,
    pub packed: bool,
    pub emit: Emit,
    pub checked_utf8: bool,
    pub closed_enum: bool,
    pub oneof: Option<u16>,
    /// The id of the message or enum type that `kind` calls for.
    pub(super) target: u32,
    pub owner: MessageId,
    pub is_extension: bool,
    pub deprecated: bool,
    pub default: DefaultValue,
    pub name: Box<str>,
    pub full_name: Box<str>,
    /// As text spells it: a group by its type's name, an extension in brackets.
    pub text_name: Name,
    pub json_name: Name,
}

/// How many values a field holds, and whether it knows that it was set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Zero or empty is the same as unset.
    Implicit,
    Explicit,
    Required,
    List,
    /// A list of entry messages, whose fields are the key and the value.
    Map,
}

pub(crate) enum DefaultValue {
    /// A number, as on the wire. Also stands for fields that have no default.
    Bits(u64),
    Text(Box<str>),
    Bytes(Box<[u8]>),
}

pub(crate) struct OneofDef {
    pub name: Box<str>,
    pub members: Box<[u16]>,
}

pub(crate) struct Reserved {
    pub names: Vec<String>,
    pub numbers: Vec<RangeInclusive<i32>>,
}

/// The types that JSON spells in a way of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WellKnown {
    Any,
    Duration,
    FieldMask,
    ListValue,
    Struct,
    Timestamp,
    Value,
    Wrapper,
}

pub(crate) struct EnumDef {
    pub full_name: Box<str>,
    /// In the order of their declaration.
    pub values: Box<[(Box<str>, i32)]>,
    pub closed: bool,
    /// Whether the type promises to work in JSON, which those of proto2 do not.
    pub supports_json: bool,
    pub reserved: Reserved,
    /// For each value, the place of the generated enum's variant with its name.
    #[cfg(feature = "typed")]
    pub binding: OnceCell<Box<[u16]>>,
    /// Each number and the first value that has it, sorted by number.
    pub(super) by_number: Box<[(i32, usize)]>,
    pub(super) by_name: HashMap<Box<[u8]>, usize>,
}

impl MessageDef {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field(&self, index: u16) -> &FieldDef {
        &self.fields[usize::from(index)]
    }

    #[inline]
    pub fn field_by_number(&self, number: u32) -> Option<&FieldDef> {
        // Most types number their fields from one, without gaps.
        let guess = self.fields.get((number as usize).wrapping_sub(1));
        if let Some(field) = guess
            && field.number == number
        {
            return Some(field);
        }
        let found = self
            .fields
            .binary_search_by_key(&number, |field| field.number);
        Some(&self.fields[found.ok()?])
    }

    /// A field by its name or its text name; an extension only as `[full.name]`.
    #[inline]
    pub fn field_by_name(&self, name: &[u8]) -> Option<&FieldDef> {
        let names = self
            .names
            .get_or_init(|| self.name_table(|field| &field.text_name));
        names.get(name).map(|&index| self.field(index))
    }

    /// A field by its JSON name or its name; an extension only as `[full.name]`.
    #[inline]
    pub fn field_by_json_name(&self, name: &[u8]) -> Option<&FieldDef> {
        let names = self
            .json_names
            .get_or_init(|| self.name_table(|field| &field.json_name));
        names.get(name).map(|&index| self.field(index))
    }

    fn name_table(&self, spelling: fn(&FieldDef) -> &str) -> HashMap<Box<[u8]>, u16> {
        let mut table = HashMap::with_capacity(self.fields.len());
        for field in &self.fields {
            let declared = if field.is_extension {
                format!("[{}]", field.full_name).into_bytes().into()
            } else {
                field.name.as_bytes().into()
            };
            table.insert(declared, field.index);
        }
        // Backwards, so that the lowest number keeps a spelling that two fields share.
        for field in self.fields.iter().rev() {
            table.insert(spelling(field).as_bytes().into(), field.index);
        }
        table
    }

    /// The error for a name that no field has, with a suggestion spelt as `spelling` does.
    #[cold]
    pub fn no_such_field(&self, name: &str, spelling: fn(&FieldDef) -> &str) -> Error {
        Error::new(
            ErrorKind::UnknownName,
            format!("{} has no field `{}`", self.full_name, Printable(name)),
        )
        .suggesting(name, self.fields.iter().map(spelling))
    }

    /// The key and value fields of a map's entry.
    #[inline]
    pub fn key_and_value(&self) -> (&FieldDef, &FieldDef) {
        (&self.fields[0], &self.fields[1])
    }
}

impl FieldDef {
    #[inline]
    pub fn is_repeated(&self) -> bool {
        matches!(self.shape, Shape::List | Shape::Map)
    }

    /// The type of a message field, or the entry type of a map.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn message_id(&self) -> MessageId {
        debug_assert!(self.kind.is_message());
        MessageId(self.target)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enum_id(&self) -> EnumId {
        debug_assert!(self.kind == Kind::Enum);
        EnumId(self.target)
    }
}

impl EnumDef {
    /// The place in `values` of the first value with this number.
    #[inline]
    pub fn position_of(&self, number: i32) -> Option<usize> {
        // Most enums count up from zero.
        if let Some(&(guess, position)) = self.by_number.get(number as usize)
            && guess == number
        {
            return Some(position);
        }
        let found = self
            .by_number
            .binary_search_by_key(&number, |&(number, _)| number);
        let (_, position) = self.by_number[found.ok()?];
        Some(position)
    }

    #[inline]
    pub fn name_of(&self, number: i32) -> Option<&str> {
        self.position_of(number)
            .map(|position| &*self.values[position].0)
    }

    #[inline]
    pub fn number_of(&self, name: &[u8]) -> Option<i32> {
        self.by_name
            .get(name)
            .map(|&position| self.values[position].1)
    }

    /// Whether this is the enum whose one value JSON spells `null`.
    #[inline]
    pub fn is_null_value(&self) -> bool {
        &*self.full_name == "google.protobuf.NullValue"
    }

    /// Whether a field of this type can hold `number`.
    #[inline]
    pub fn admits(&self, number: i32) -> bool {
        !self.closed || self.position_of(number).is_some()
    }

    /// The error for a name or number that is none of the values.
    #[cold]
    pub fn no_such_value(&self, schema: &super::Schema, value: &str) -> Error {
        const MOST_LISTED: usize = 8;
        let names = || self.values.iter().map(|(name, _)| &**name);
        let error = Error::new(
            ErrorKind::UnknownName,
            format!(
                "{} has no value `{}` in {schema}",
                self.full_name,
                Printable(value)
            ),
        );
        let error = error.suggesting(value, names());
        if error.suggestion().is_some() || self.values.len() > MOST_LISTED {
            return error;
        }
        let names: Vec<_> = names().collect();
        error.with_hint(format!("the values are {}", names.join(", ")))
    }
}
