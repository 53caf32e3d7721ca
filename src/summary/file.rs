//! What a file is: its type, format and release.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::records::Compression;
use crate::schema::MessageType;

/// One of the files of a [`Summary`](super::Summary).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileSummary {
    /// Its path, or the name that was given with a reader.
    pub name: String,
    /// The type of its messages, from the schema that read them.
    pub message_type: MessageType,
    /// Its format, after decompression.
    pub format: String,
    /// Its compression.
    pub compression: Compression,
    /// Its size as stored. From a pipe, that is unknown for records, hex or compressed data.
    pub bytes: Option<u64>,
    /// How many records were read; `None` for a file of one message.
    pub records: Option<u64>,
}

impl FileSummary {
    /// A plain file of one message, whose size is unknown.
    pub fn new(name: &str, message_type: &MessageType, format: String) -> Self {
        Self {
            name: name.to_owned(),
            message_type: message_type.clone(),
            format,
            compression: Compression::None,
            bytes: None,
            records: None,
        }
    }
}

impl Serialize for FileSummary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let compression = match self.compression {
            Compression::None => None,
            compression => Some(compression.to_string()),
        };
        let mut object = serializer.serialize_struct("FileSummary", 7)?;
        object.serialize_field("file", &self.name)?;
        object.serialize_field("type", self.message_type.full_name())?;
        object.serialize_field("format", &self.format)?;
        object.serialize_field("compression", &compression)?;
        object.serialize_field("release", &release_of(&self.message_type))?;
        object.serialize_field("bytes", &self.bytes)?;
        object.serialize_field("records", &self.records)?;
        object.end()
    }
}

/// The version of the type's release, or else what its schema is called.
pub(super) fn release_of(ty: &MessageType) -> String {
    match ty.schema().release() {
        Some(version) => version.to_owned(),
        None => ty.schema().to_string(),
    }
}
