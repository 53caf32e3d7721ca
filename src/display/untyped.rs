//! Fields without a schema: by number, with a guess at what each value is.

use std::sync::LazyLock;

use super::Token;
use super::strings::{quoted, readable};
use super::tree::{Content, Line};
use crate::message::{UnknownField, UnknownValue};
use crate::schema::{MessageType, Schema};
use crate::tensor::Detail;

/// How many levels deep bytes are taken for a message.
const GUESS_DEPTH: usize = 32;

/// Bytes of no known type: as a message if they can be one.
pub(super) fn content(bytes: &[u8], detail: Detail) -> Content {
    as_message(bytes, GUESS_DEPTH, detail).unwrap_or_else(|| as_string(bytes, detail))
}

pub(crate) fn unknown_field(field: UnknownField<'_>, detail: Detail) -> Line {
    line(field, GUESS_DEPTH, detail)
}

fn line(field: UnknownField<'_>, levels_left: usize, detail: Detail) -> Line {
    let number = |text| Content::Scalar(Token::Number, text);
    let content = match field.value() {
        // Negative numbers are far more common than ones this large.
        UnknownValue::Varint(bits) => number((bits as i64).to_string()),
        UnknownValue::Fixed32(bits) => number(format!("{bits:#010x} ({:?})", f32::from_bits(bits))),
        UnknownValue::Fixed64(bits) => number(format!("{bits:#018x} ({:?})", f64::from_bits(bits))),
        UnknownValue::Bytes(bytes) | UnknownValue::Group(bytes) => {
            guess(bytes, levels_left, detail)
        }
    };
    Line::new(field.number().to_string(), content)
}

fn guess(bytes: &[u8], levels_left: usize, detail: Detail) -> Content {
    // A message that starts with field 1 starts with a line feed.
    let is_text = readable(bytes).is_some_and(|text| !text.starts_with('\n'));
    if levels_left > 0
        && !is_text
        && let Some(message) = as_message(bytes, levels_left - 1, detail)
    {
        return message;
    }
    as_string(bytes, detail)
}

fn as_string(bytes: &[u8], detail: Detail) -> Content {
    Content::Scalar(Token::Text, quoted(bytes, detail))
}

fn as_message(bytes: &[u8], levels_left: usize, detail: Detail) -> Option<Content> {
    let message = FIELDLESS.decode_slice(bytes).ok()?;
    let fields = message.unknown_fields();
    let lines = fields.map(|field| line(field, levels_left, detail));
    Some(Content::block(lines.collect()))
}

/// To a type without fields, all are unknown.
static FIELDLESS: LazyLock<MessageType> = LazyLock::new(|| {
    /// The descriptor set of a file `e` that says `message E {}`.
    const DESCRIPTORS: &[u8] = b"\x0a\x08\x0a\x01e\x22\x03\x0a\x01E";
    let schema = Schema::from_descriptor_set(DESCRIPTORS).expect("the set is valid");
    schema.message("E").expect("the set has this type")
});
