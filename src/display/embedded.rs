//! Opens the messages that lie serialized in other ones, for the code that sees through them.

use crate::error::Result;
use crate::message::{DynamicMessage, Value};
use crate::path::Match;
use crate::schema::Field;

/// What decides whether, and as what, a value is opened.
#[derive(Clone, Copy, Default)]
pub(crate) struct Surroundings<'a> {
    field: Option<Field<'a>>,
    /// The key of the nearest map entry around the value.
    map_key: Option<&'a str>,
    /// Each embedded message is within the limit on nesting, but a chain of them need not be.
    depth: usize,
}

impl<'a> Surroundings<'a> {
    pub fn of(place: &'a Match) -> Self {
        Self {
            field: place.field(),
            map_key: place.map_key(),
            depth: 0,
        }
    }

    pub fn in_field(self, field: Field<'a>) -> Self {
        Self {
            field: Some(field),
            ..self.deeper()
        }
    }

    pub fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }

    pub fn under_key(self, key: Value<'a>) -> Self {
        Self {
            map_key: key.as_str(),
            ..self
        }
    }

    /// Whether a value is a message, or stands where TensorFlow keeps a serialized one.
    pub fn is_message(self, value: Value<'_>) -> bool {
        value.as_message().is_some() || self.open(value).is_some()
    }

    /// The message in an `Any`, or in bytes where TensorFlow keeps one, or why it cannot be read.
    pub fn open(self, value: Value<'_>) -> Option<Result<DynamicMessage>> {
        match value {
            Value::Message(message) if self.depth < message.schema().limits().max_depth() => {
                message.unpack_any()
            }
            Value::Bytes(bytes) => {
                let ty = self.field?.embedded_type(self.map_key)?;
                if self.depth >= ty.schema().limits().max_depth() {
                    return None;
                }
                Some(ty.decode_slice(bytes))
            }
            _ => None,
        }
    }
}

impl Match {
    /// If `value`, which is the value at this place or an element of it, is an `Any` or bytes in
    /// which TensorFlow keeps a message: that message, or why it cannot be read.
    ///
    /// ```
    /// let ty = tfproto::Schema::latest().message("MetaGraphDef")?;
    /// let graph = ty.parse_text(
    ///     r"collection_def { key: 'variables' value { bytes_list { value: '\n\001w' } } }",
    /// )?;
    /// let place = &graph.select("collection_def[variables].bytes_list.value")?[0];
    /// for element in place.value().as_list().unwrap() {
    ///     let variable = place.unpack(element).unwrap()?;
    ///     assert_eq!(variable.get("variable_name")?.as_str(), Some("w"));
    /// }
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn unpack(&self, value: Value<'_>) -> Option<Result<DynamicMessage>> {
        Surroundings::of(self).open(value)
    }
}
