//! The ProtoJSON mapping, which is written against serde.
//!
//! JSON itself has two short cuts that give the same results sooner: `print` writes it, and `quick`
//! reads the plain parts of valid input. serde_json drives the mapping for all else.

mod buffered;
mod de;
mod de_scalar;
mod de_well_known;
mod diagnose;
mod layout;
mod long_number;
mod numeral;
mod print;
mod quick;
mod ser;
mod ser_well_known;
mod time;

use std::io::Write;

use serde::de::DeserializeSeed;
use serde::{Deserializer, Serialize, Serializer};

use super::source::as_utf8;
use crate::error::Result;
use crate::message::{DynamicMessage, MessageRef};
use crate::schema::{FieldDef, MessageType};

/// The choices that the ProtoJSON mapping leaves open. All are off by default.
///
/// ```
/// use tfproto::{JsonOptions, Schema};
///
/// let options = JsonOptions::new().proto_names(true).write_defaults(true).ignore_unknown(true);
/// let ty = Schema::latest().message("VersionDef")?;
/// let version = ty.parse_json_with(r#"{"minConsumer": 12, "x": 1}"#, options)?;
/// let json = version.to_json_with(options)?;
/// assert_eq!(json, r#"{"producer":0,"min_consumer":12,"bad_consumers":[]}"#);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct JsonOptions {
    proto_names: bool,
    defaults: bool,
    enums_as_numbers: bool,
    pretty: bool,
    lossy: bool,
    ignore_unknown: bool,
}

impl JsonOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes `allow_growth` rather than `allowGrowth`. Both are always read.
    pub fn proto_names(self, proto_names: bool) -> Self {
        Self {
            proto_names,
            ..self
        }
    }

    /// Also writes empty lists and maps, and the zeros of fields without presence.
    pub fn write_defaults(self, defaults: bool) -> Self {
        Self { defaults, ..self }
    }

    /// Writes enums as numbers rather than names. Both are always read.
    pub fn enums_as_numbers(self, enums_as_numbers: bool) -> Self {
        Self {
            enums_as_numbers,
            ..self
        }
    }

    /// Writes JSON with line breaks and indentation.
    pub fn pretty(self, pretty: bool) -> Self {
        Self { pretty, ..self }
    }

    /// Leaves out what JSON cannot hold, rather than failing: unknown fields, an `Any` whose
    /// message cannot be read, and the bytes of a proto2 string that are not UTF-8.
    pub fn lossy(self, lossy: bool) -> Self {
        Self { lossy, ..self }
    }

    /// Skips unknown keys and unknown enum names in the input, rather than failing.
    pub fn ignore_unknown(self, ignore_unknown: bool) -> Self {
        Self {
            ignore_unknown,
            ..self
        }
    }

    /// `message` for any self-describing serde format, with these options.
    pub fn serializable<'a>(self, message: impl Into<MessageRef<'a>>) -> impl Serialize + 'a {
        WithOptions(message.into(), self)
    }

    /// A seed that reads a message of type `ty` from any self-describing serde format, with these
    /// options.
    pub fn seed(
        self,
        ty: &MessageType,
    ) -> impl for<'de> DeserializeSeed<'de, Value = DynamicMessage> {
        WithOptions(ty, self)
    }

    /// The key that a field is written under.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name_of(self, field: &FieldDef) -> &str {
        if self.proto_names && !field.is_extension {
            &field.name
        } else {
            &field.json_name
        }
    }
}

struct WithOptions<T>(T, JsonOptions);

impl Serialize for WithOptions<MessageRef<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ser::serialize(self.0, self.1, 0, serializer).map_err(|failure| match failure {
            ser::Failure::Message(error) => serde::ser::Error::custom(error),
            ser::Failure::Format(error) => error,
        })
    }
}

impl<'de> DeserializeSeed<'de> for WithOptions<&MessageType> {
    type Value = DynamicMessage;

    fn deserialize<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<DynamicMessage, D::Error> {
        let mut reader = de::Reader::new(self.0, self.1, 0);
        let Err(format_error) = reader.message(deserializer) else {
            return reader.out.finish().map_err(serde::de::Error::custom);
        };
        match reader.fault {
            Some(fault) => Err(serde::de::Error::custom(reader.out.locate(fault.error))),
            None => Err(format_error),
        }
    }
}

/// In the ProtoJSON mapping, for any self-describing serde format.
impl Serialize for MessageRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        WithOptions(*self, JsonOptions::new()).serialize(serializer)
    }
}

/// In the ProtoJSON mapping, for any self-describing serde format.
impl Serialize for DynamicMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_view().serialize(serializer)
    }
}

/// Reads a message of this type in the ProtoJSON mapping, from any self-describing serde format.
impl<'de> DeserializeSeed<'de> for &MessageType {
    type Value = DynamicMessage;

    fn deserialize<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<DynamicMessage, D::Error> {
        WithOptions(self, JsonOptions::new()).deserialize(deserializer)
    }
}

/// The same as for `&MessageType`.
impl<'de> DeserializeSeed<'de> for MessageType {
    type Value = DynamicMessage;

    fn deserialize<D: Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<DynamicMessage, D::Error> {
        (&self).deserialize(deserializer)
    }
}

impl MessageType {
    /// Reads a message in the ProtoJSON mapping. It may be UTF-8 or UTF-16, with or without a byte
    /// order mark.
    pub fn parse_json(&self, json: impl AsRef<[u8]>) -> Result<DynamicMessage> {
        self.parse_json_with(json, JsonOptions::new())
    }

    /// As [`parse_json`](Self::parse_json), with options.
    pub fn parse_json_with(
        &self,
        json: impl AsRef<[u8]>,
        options: JsonOptions,
    ) -> Result<DynamicMessage> {
        parse(self, &as_utf8(json.as_ref())?, options)
    }
}

fn parse(ty: &MessageType, source: &[u8], options: JsonOptions) -> Result<DynamicMessage> {
    let text = simdutf8::compat::from_utf8(source)
        .map_err(|error| diagnose::not_utf8(source, error.valid_up_to()))?;
    // A guess at the binary size, with a cap so that no input reserves much before it is read.
    let likely_length = (source.len() / 2).min(1 << 24);
    let mut reader = de::Reader::new(ty, options, likely_length);
    if quick::read(&mut reader, text).is_some() {
        return reader.out.finish();
    }
    // There is a fault, and a second reading finds out where and why.
    reader = de::Reader::new(ty, options, likely_length);
    match reader.read_json(de::Want::Message, text) {
        Ok(()) => reader.out.finish(),
        Err(error) => Err(diagnose::explain(reader, &error, text)),
    }
}

impl MessageRef<'_> {
    /// The message in the ProtoJSON mapping, on one line, with map keys sorted.
    ///
    /// JSON cannot hold unknown fields, an `Any` whose type the schema lacks, or a string that is
    /// not UTF-8. The error then lists their paths; [`JsonOptions::lossy`] leaves them out instead.
    pub fn to_json(self) -> Result<String> {
        self.to_json_with(JsonOptions::new())
    }

    /// As [`to_json`](Self::to_json), with options.
    pub fn to_json_with(self, options: JsonOptions) -> Result<String> {
        let json = print::to_vec(self, options)?;
        Ok(String::from_utf8(json).expect("only strings and ASCII are printed"))
    }

    /// Writes [`to_json_with`](Self::to_json_with) piece by piece. If the message has no form in
    /// JSON, nothing is written.
    ///
    /// ```
    /// let version = tfproto::Schema::latest().message("VersionDef")?.parse_text("producer: 27")?;
    /// let mut json = Vec::new();
    /// version.as_view().write_json(&mut json, tfproto::JsonOptions::new())?;
    /// assert_eq!(json, br#"{"producer":27}"#);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn write_json(self, mut writer: impl Write, options: JsonOptions) -> Result<()> {
        print::stream(self, options, &mut writer)
    }
}

impl DynamicMessage {
    /// The message in the ProtoJSON mapping; see [`MessageRef::to_json`].
    pub fn to_json(&self) -> Result<String> {
        self.as_view().to_json()
    }

    /// As [`to_json`](Self::to_json), with options.
    pub fn to_json_with(&self, options: JsonOptions) -> Result<String> {
        self.as_view().to_json_with(options)
    }

    /// Writes the JSON form piece by piece; see [`MessageRef::write_json`].
    pub fn write_json(&self, writer: impl Write, options: JsonOptions) -> Result<()> {
        self.as_view().write_json(writer, options)
    }
}
