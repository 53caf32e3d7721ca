//! The public handle to a message type.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use super::{Field, FieldKey, MessageDef, MessageId, Oneof, Schema, short_name};
use crate::error::Result;

/// A message type of some [`Schema`], which it keeps alive. It describes the type's fields, and
/// reads and makes its messages.
///
/// ```
/// let ty = tfproto::Schema::latest().message("tensorflow.VersionDef")?;
/// let names: Vec<&str> = ty.fields().map(|field| field.name()).collect();
/// assert_eq!(names, ["producer", "min_consumer", "bad_consumers"]);
/// assert_eq!(ty.decode_slice(&[8, 27])?.to_text(), "producer: 27\n");
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct MessageType {
    schema: Schema,
    id: MessageId,
}

impl MessageType {
    pub(super) fn new(schema: Schema, id: MessageId) -> Self {
        Self { schema, id }
    }

    #[inline]
    pub(crate) fn def(&self) -> &MessageDef {
        self.schema.message_def(self.id)
    }

    /// The schema that the type belongs to.
    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The name without package or enclosing types, such as `GraphDef`.
    pub fn name(&self) -> &str {
        short_name(self.full_name())
    }

    /// The name with its package, such as `tensorflow.GraphDef`.
    pub fn full_name(&self) -> &str {
        &self.schema.types.index.messages[self.id.0 as usize].full_name
    }

    /// The name of the `.proto` file that declares the type.
    pub fn file_name(&self) -> &str {
        &self.file().name
    }

    /// That file's serialized `FileDescriptorProto`.
    pub fn file_descriptor(&self) -> &[u8] {
        &self.file().bytes
    }

    fn file(&self) -> &super::File {
        let declared = &self.schema.types.index.messages[self.id.0 as usize];
        &self.schema.files()[declared.file]
    }

    /// The fields in order of number, with the extensions that the schema knows among them.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = Field<'_>> + ExactSizeIterator {
        self.def()
            .fields
            .iter()
            .map(|def| Field::new(&self.schema, def))
    }

    /// A field by name or number. An extension's name is written `[full.name]`.
    pub fn field(&self, key: impl FieldKey) -> Result<Field<'_>> {
        Ok(Field::new(&self.schema, self.def().resolve(key)?))
    }

    /// The oneofs, without those that merely stand for a proto3 `optional`.
    pub fn oneofs(&self) -> impl Iterator<Item = Oneof<'_>> {
        let def = self.def();
        (0..def.oneofs.len())
            .filter(|&index| !def.oneofs[index].members.is_empty())
            .map(move |index| Oneof::new(&self.schema, def, index))
    }

    /// The names that no field may have.
    pub fn reserved_names(&self) -> impl Iterator<Item = &str> {
        self.def().reserved.names.iter().map(String::as_str)
    }

    /// The numbers that no field may have.
    pub fn reserved_numbers(&self) -> impl Iterator<Item = RangeInclusive<u32>> {
        self.def()
            .reserved
            .numbers
            .iter()
            .map(|range| *range.start() as u32..=*range.end() as u32)
    }
}

impl Hash for MessageType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// The full name.
impl fmt::Display for MessageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.full_name())
    }
}

impl fmt::Debug for MessageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MessageType({self} of {})", self.schema)
    }
}
