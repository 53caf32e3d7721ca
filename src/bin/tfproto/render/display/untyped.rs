//! Fields without a schema: by number, with a guess at what each value is.

use std::sync::LazyLock;

use tfproto::{DynamicMessage, MessageType, Schema, UnknownField, UnknownValue};

use super::strings::{quoted, readable};
use super::{Content, Line, Tone};
use crate::tensor::Detail;

/// How many levels deep bytes are taken for a message.
const GUESS_DEPTH: usize = 32;

/// Bytes of no known type: as a message if they can be one.
pub fn schemaless(bytes: &[u8], detail: Detail) -> Content {
    let as_message = message(bytes).map(|message| block(&message, GUESS_DEPTH, detail));
    as_message.unwrap_or_else(|| Content::Scalar(Tone::Text, quoted(bytes, detail)))
}

pub fn unknown(field: UnknownField<'_>, detail: Detail) -> Line {
    line(field, GUESS_DEPTH, detail)
}

fn line(field: UnknownField<'_>, room: usize, detail: Detail) -> Line {
    let number = |text| Content::Scalar(Tone::Number, text);
    let content = match field.value() {
        // Negative numbers are far more common than ones this large.
        UnknownValue::Varint(bits) => number((bits as i64).to_string()),
        UnknownValue::Fixed32(bits) => number(format!("{bits:#010x} ({:?})", f32::from_bits(bits))),
        UnknownValue::Fixed64(bits) => number(format!("{bits:#018x} ({:?})", f64::from_bits(bits))),
        UnknownValue::Bytes(bytes) | UnknownValue::Group(bytes) => {
            // A message that starts with field 1 starts with a line feed.
            let is_text = readable(bytes).is_some_and(|text| !text.starts_with('\n'));
            match (room > 0 && !is_text).then(|| message(bytes)).flatten() {
                Some(message) => block(&message, room - 1, detail),
                None => Content::Scalar(Tone::Text, quoted(bytes, detail)),
            }
        }
        other => number(format!("{other:?}")),
    };
    Line::new(field.number().to_string(), content)
}

fn block(message: &DynamicMessage, room: usize, detail: Detail) -> Content {
    Content::Block(
        message
            .unknown_fields()
            .map(|field| line(field, room, detail))
            .collect(),
        None,
    )
}

/// To a type without fields, all are unknown.
fn message(bytes: &[u8]) -> Option<DynamicMessage> {
    /// The descriptor set of a file `e` that says `message E {}`.
    const DESCRIPTORS: &[u8] = b"\x0a\x08\x0a\x01e\x22\x03\x0a\x01E";
    static EMPTY: LazyLock<MessageType> = LazyLock::new(|| {
        Schema::from_descriptor_set(DESCRIPTORS)
            .and_then(|schema| schema.message("E"))
            .expect("the set is valid")
    });
    EMPTY.decode_slice(bytes).ok()
}
