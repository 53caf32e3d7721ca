//! Opens the messages that lie serialized in other ones, for the commands that see through them.

use tfproto::{DynamicMessage, Field, Match, Value};

/// What decides whether, and as what, a value is opened.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    field: Option<Field<'a>>,
    /// The key of the nearest map entry around the value.
    map_key: Option<&'a str>,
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

    /// The message in an `Any`, or in bytes where TensorFlow keeps one, or why it cannot be read.
    pub fn open(self, value: Value<'_>) -> Option<tfproto::Result<DynamicMessage>> {
        // Each embedded message is within the limit on nesting, but a chain of them need not be.
        match value {
            Value::Message(message) if self.depth < message.schema().limits().max_depth() => {
                message.unpack_any()
            }
            Value::Bytes(bytes) => {
                let ty = self.field?.embedded_type(self.map_key)?;
                (self.depth < ty.schema().limits().max_depth()).then(|| ty.decode_slice(bytes))
            }
            _ => None,
        }
    }
}
