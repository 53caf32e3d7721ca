//! The parts of `descriptor.proto` that the engine reads.
//!
//! prost-types lacks `edition` and `features`, hence these. Fields and enum values stay serialized
//! until their type is compiled, which keeps indexing a whole release cheap.

use bytes::Bytes;
use prost::Message;

use crate::error::{Error, ErrorKind, Result};
use crate::wire::{Payload, Reader};

/// A serialized `FileDescriptorProto`, and what is needed to put it in order.
#[derive(Clone)]
pub(crate) struct File {
    pub name: String,
    pub imports: Vec<String>,
    pub bytes: Bytes,
}

impl File {
    pub fn new(bytes: Bytes) -> Result<Self> {
        let FileProto {
            name,
            dependency: imports,
            ..
        } = FileProto::read(&bytes)?;
        if name.is_empty() {
            return Err(invalid("a file descriptor has no name"));
        }
        Ok(Self {
            name,
            imports,
            bytes,
        })
    }

    /// Whether the file is one of those that come with protobuf itself.
    pub fn is_well_known(&self) -> bool {
        self.name.starts_with("google/protobuf/")
    }
}

/// The serialized files of a `FileDescriptorSet`.
pub(crate) fn split_descriptor_set(set: &Bytes) -> Result<Vec<Bytes>> {
    let mut reader = Reader::new(set);
    let mut files = Vec::new();
    loop {
        let offset = reader.position() as u64;
        let damaged = || invalid("not a FileDescriptorSet, or a damaged one").at_offset(offset);
        let Some(field) = reader.read().map_err(|_| damaged())? else {
            return Ok(files);
        };
        match (field.number, field.payload) {
            (1, Payload::Delimited(file)) => files.push(set.slice_ref(file)),
            // The range that `descriptor.proto` leaves to tools' own extensions.
            (536_000_000.., _) => {}
            _ => return Err(damaged()),
        }
    }
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidSchema, message)
}

#[derive(Message)]
pub(super) struct FileProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub package: String,
    #[prost(string, repeated, tag = "3")]
    pub dependency: Vec<String>,
    #[prost(message, repeated, tag = "4")]
    pub message_type: Vec<MessageProto>,
    #[prost(message, repeated, tag = "5")]
    pub enum_type: Vec<EnumProto>,
    #[prost(message, repeated, tag = "7")]
    pub extension: Vec<FieldProto>,
    #[prost(message, required, tag = "8")]
    pub options: FileOptions,
    #[prost(string, optional, tag = "12")]
    pub syntax: Option<String>,
    #[prost(int32, tag = "14")]
    pub edition: i32,
}

impl FileProto {
    pub fn read(bytes: &Bytes) -> Result<Self> {
        Self::decode(bytes.clone()).map_err(|cause| {
            let name = Reader::new(bytes).find_map(|field| match (field.number, field.payload) {
                (1, Payload::Delimited(name)) => Some(String::from_utf8_lossy(name)),
                _ => None,
            });
            let name = name.unwrap_or("a file".into());
            invalid(format!(
                "the descriptor of {} is damaged: {cause}",
                crate::error::Printable(&name)
            ))
        })
    }
}

#[derive(Message)]
pub(super) struct MessageProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub field: Vec<Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub nested_type: Vec<MessageProto>,
    #[prost(message, repeated, tag = "4")]
    pub enum_type: Vec<EnumProto>,
    #[prost(message, repeated, tag = "5")]
    pub extension_range: Vec<RangeProto>,
    #[prost(message, repeated, tag = "6")]
    pub extension: Vec<FieldProto>,
    #[prost(message, required, tag = "7")]
    pub options: MessageOptions,
    #[prost(message, repeated, tag = "8")]
    pub oneof_decl: Vec<OneofProto>,
    #[prost(message, repeated, tag = "9")]
    pub reserved_range: Vec<RangeProto>,
    #[prost(string, repeated, tag = "10")]
    pub reserved_name: Vec<String>,
}

#[derive(Message)]
pub(super) struct FieldProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub extendee: String,
    #[prost(int32, tag = "3")]
    pub number: i32,
    #[prost(int32, tag = "4")]
    pub label: i32,
    #[prost(int32, tag = "5")]
    pub r#type: i32,
    #[prost(string, tag = "6")]
    pub type_name: String,
    #[prost(string, optional, tag = "7")]
    pub default_value: Option<String>,
    #[prost(message, required, tag = "8")]
    pub options: FieldOptions,
    #[prost(int32, optional, tag = "9")]
    pub oneof_index: Option<i32>,
    #[prost(string, optional, tag = "10")]
    pub json_name: Option<String>,
    #[prost(bool, tag = "17")]
    pub proto3_optional: bool,
}

impl FieldProto {
    pub const REQUIRED: i32 = 2;
    pub const REPEATED: i32 = 3;
}

#[derive(Message)]
pub(super) struct OneofProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub options: OneofOptions,
}

#[derive(Message)]
pub(super) struct EnumProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub value: Vec<Bytes>,
    #[prost(message, required, tag = "3")]
    pub options: EnumOptions,
    #[prost(message, repeated, tag = "4")]
    pub reserved_range: Vec<RangeProto>,
    #[prost(string, repeated, tag = "5")]
    pub reserved_name: Vec<String>,
}

#[derive(Message)]
pub(super) struct EnumValueProto {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int32, tag = "2")]
    pub number: i32,
}

/// Ends after its last number in a message, and on it in an enum.
#[derive(Message)]
pub(super) struct RangeProto {
    #[prost(int32, tag = "1")]
    pub start: i32,
    #[prost(int32, tag = "2")]
    pub end: i32,
}

#[derive(Message)]
pub(super) struct FileOptions {
    #[prost(message, required, tag = "50")]
    pub features: FeatureSet,
}

#[derive(Message)]
pub(super) struct MessageOptions {
    #[prost(bool, tag = "1")]
    pub message_set_wire_format: bool,
    #[prost(bool, tag = "7")]
    pub map_entry: bool,
    #[prost(message, required, tag = "12")]
    pub features: FeatureSet,
}

#[derive(Message)]
pub(super) struct FieldOptions {
    #[prost(bool, optional, tag = "2")]
    pub packed: Option<bool>,
    #[prost(bool, tag = "3")]
    pub deprecated: bool,
    #[prost(message, required, tag = "21")]
    pub features: FeatureSet,
}

#[derive(Message)]
pub(super) struct OneofOptions {
    #[prost(message, required, tag = "1")]
    pub features: FeatureSet,
}

#[derive(Message)]
pub(super) struct EnumOptions {
    #[prost(message, required, tag = "7")]
    pub features: FeatureSet,
}

/// Zero stands for a feature that is inherited.
#[derive(Message)]
pub(super) struct FeatureSet {
    #[prost(int32, tag = "1")]
    pub field_presence: i32,
    #[prost(int32, tag = "2")]
    pub enum_type: i32,
    #[prost(int32, tag = "3")]
    pub repeated_field_encoding: i32,
    #[prost(int32, tag = "4")]
    pub utf8_validation: i32,
    #[prost(int32, tag = "5")]
    pub message_encoding: i32,
    #[prost(int32, tag = "6")]
    pub json_format: i32,
}
