//! The public handles to enums and their values.

use std::fmt;
use std::ops::RangeInclusive;

use super::{EnumDef, EnumId, Schema, short_name};
use crate::error::Result;

/// An enum type of some [`Schema`].
///
/// ```
/// let schema = tfproto::Schema::latest();
/// let data_type = schema.enum_type("tensorflow.DataType")?;
/// assert_eq!(data_type.value("DT_INT32")?.number(), 3);
/// assert_eq!(data_type.value_by_number(1).name(), Some("DT_FLOAT"));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct EnumType<'a> {
    schema: &'a Schema,
    id: EnumId,
}

impl<'a> EnumType<'a> {
    #[inline]
    pub(crate) fn new(schema: &'a Schema, id: EnumId) -> Self {
        Self { schema, id }
    }

    #[inline]
    pub(crate) fn def(self) -> &'a EnumDef {
        self.schema.enum_def(self.id)
    }

    pub(crate) fn schema(self) -> &'a Schema {
        self.schema
    }

    /// The name without package or enclosing types, such as `DataType`.
    pub fn name(self) -> &'a str {
        short_name(self.full_name())
    }

    /// The name with its package, such as `tensorflow.DataType`.
    pub fn full_name(self) -> &'a str {
        &self.schema.types.index.enums[self.id.0 as usize].full_name
    }

    /// The name of the `.proto` file that declares the type.
    pub fn file_name(self) -> &'a str {
        let declared = &self.schema.types.index.enums[self.id.0 as usize];
        &self.schema.files()[declared.file].name
    }

    /// Whether a field refuses numbers that have no name, as in proto2. Read from binary, such a
    /// number is kept as an unknown field.
    pub fn is_closed(self) -> bool {
        self.def().closed
    }

    /// The names and numbers as declared, aliases too.
    pub fn values(self) -> impl ExactSizeIterator<Item = (&'a str, i32)> {
        self.def()
            .values
            .iter()
            .map(|(name, number)| (&**name, *number))
    }

    /// The value with this name.
    pub fn value(self, name: &str) -> Result<EnumValue<'a>> {
        let def = self.def();
        match def.number_of(name.as_bytes()) {
            Some(number) => Ok(self.value_by_number(number)),
            None => Err(def.no_such_value(self.schema, name)),
        }
    }

    /// The value with this number, which may have no name.
    #[inline]
    pub fn value_by_number(self, number: i32) -> EnumValue<'a> {
        EnumValue { ty: self, number }
    }

    /// The names that no value may have.
    pub fn reserved_names(self) -> impl Iterator<Item = &'a str> {
        self.def().reserved.names.iter().map(String::as_str)
    }

    /// The numbers that no value may have.
    pub fn reserved_numbers(self) -> impl Iterator<Item = RangeInclusive<i32>> {
        self.def().reserved.numbers.iter().cloned()
    }
}

/// Enum types are equal if they are the same type of the same schema.
impl PartialEq for EnumType<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.schema == other.schema
    }
}

impl Eq for EnumType<'_> {}

impl fmt::Debug for EnumType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EnumType({} of {})", self.full_name(), self.schema)
    }
}

/// A number of an [`EnumType`].
#[derive(Clone, Copy)]
pub struct EnumValue<'a> {
    ty: EnumType<'a>,
    number: i32,
}

impl<'a> EnumValue<'a> {
    /// The number on the wire.
    #[inline]
    pub fn number(self) -> i32 {
        self.number
    }

    /// The first name that the type has for the number, if it has one.
    #[inline]
    pub fn name(self) -> Option<&'a str> {
        self.ty.def().name_of(self.number)
    }

    /// The type of the value.
    pub fn enum_type(self) -> EnumType<'a> {
        self.ty
    }
}

/// Values of two schemas are compared by name, if both have one, as releases renumber them.
impl PartialEq for EnumValue<'_> {
    fn eq(&self, other: &Self) -> bool {
        if self.ty != other.ty
            && let Some((mine, theirs)) = self.name().zip(other.name())
        {
            return mine == theirs;
        }
        self.number == other.number
    }
}

/// The name, or else the number.
impl fmt::Display for EnumValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => self.number.fmt(f),
        }
    }
}

impl fmt::Debug for EnumValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
