//! Messages as people want to read them: embedded messages opened, tensors as values, long data
//! elided. This builds the tree of what to say, and `layout` puts it on lines.

mod layout;
mod strings;
mod untyped;

use tfproto::{Map, Match, MessageRef, Value};

pub use layout::{Screen, Tone};
pub use strings::{excerpt, is_elided, quoted, readable};
pub use untyped::{schemaless, unknown};

use crate::embedded::Surroundings;
use crate::render::figures::grouped;
use crate::tensor::{Detail, Tensor};
use crate::terminal::printable::printable;

/// A list of scalars is elided if it is longer than this, to half of it.
const LONG_LIST: usize = 32;

/// A field's name, or a path, and what stands there.
pub struct Line {
    pub label: String,
    pub content: Content,
}

pub enum Content {
    /// Safe for a terminal. A line feed marks a space at which the text may be wrapped.
    Scalar(Tone, String),
    /// A message's fields, and a remark on it.
    Block(Vec<Line>, Option<String>),
}

impl Line {
    pub fn new(label: impl Into<String>, content: Content) -> Self {
        Self {
            label: label.into(),
            content,
        }
    }
}

/// The lines for all that a field holds. A map, or a list of messages, has one for each element.
pub fn lines(label: &str, value: Value<'_>, around: Surroundings<'_>, detail: Detail) -> Vec<Line> {
    let line = |content| Line::new(label, content);
    match value {
        Value::Map(map) => {
            let entry = |(key, value)| {
                let parts = [
                    ("key", key, Surroundings::default()),
                    ("value", value, around.under_key(key)),
                ];
                let parts = parts
                    .map(|(name, part, around)| Line::new(name, content(part, around, detail)));
                line(Content::Block(parts.into(), None))
            };
            sorted(map).into_iter().map(entry).collect()
        }
        Value::List(list)
            if list.get(0).is_some_and(|first| {
                first.as_message().is_some() || around.open(first).is_some()
            }) =>
        {
            list.iter()
                .map(|element| line(content(element, around, detail)))
                .collect()
        }
        _ => vec![line(content(value, around, detail))],
    }
}

/// One value, or a list of scalars.
pub fn content(value: Value<'_>, around: Surroundings<'_>, detail: Detail) -> Content {
    match (value, around.open(value)) {
        (Value::Message(any), Some(Ok(payload))) if any.unknown_fields().next().is_none() => {
            let url = any
                .get("type_url")
                .ok()
                .and_then(Value::as_str)
                .unwrap_or_default();
            let payload = Line::new(
                format!("[{}]", printable(url)),
                content(Value::from(&payload), around.deeper(), detail),
            );
            Content::Block(vec![payload], None)
        }
        (Value::Message(message), _) => tensor(message, detail)
            .unwrap_or_else(|| Content::Block(fields(message, around, detail), None)),
        (_, Some(Ok(message))) => Content::Block(
            fields(message.as_view(), around, detail),
            Some(message.message_type().to_string()),
        ),
        (Value::List(list), _) => {
            let shown = if detail == Detail::Elided && list.len() > LONG_LIST {
                LONG_LIST / 2
            } else {
                list.len()
            };
            let mut text = String::from("[");
            for (index, element) in list.iter().take(shown).enumerate() {
                text.extend([
                    if index == 0 { "" } else { ",\n" },
                    &scalar(element, detail),
                ]);
            }
            if shown < list.len() {
                text += &format!(",\n… {} more", grouped((list.len() - shown) as u64));
            }
            Content::Scalar(list.get(0).map_or(Tone::Number, Tone::of), text + "]")
        }
        (_, Some(Err(_))) => Content::Scalar(
            Tone::of(value),
            scalar(value, detail) + "\n(not a valid message)",
        ),
        (_, None) => Content::Scalar(Tone::of(value), scalar(value, detail)),
    }
}

fn fields(message: MessageRef<'_>, around: Surroundings<'_>, detail: Detail) -> Vec<Line> {
    let known = message
        .fields()
        .flat_map(|(field, value)| lines(field.text_name(), value, around.in_field(field), detail));
    known
        .chain(message.unknown_fields().map(|field| unknown(field, detail)))
        .collect()
}

fn scalar(value: Value<'_>, detail: Detail) -> String {
    value
        .as_bytes()
        .map_or_else(|| value.to_string(), |bytes| quoted(bytes, detail))
}

/// The array that a TensorProto stands for, unless the message says more than that.
pub fn as_tensor(message: MessageRef<'_>) -> Option<Tensor<'_>> {
    let is_data = |name: &str| !matches!(name, "dtype" | "tensor_shape");
    let is_plain = message.type_name() == "tensorflow.TensorProto"
        && !message.has_unknown_fields()
        && !message.has("version_number").unwrap_or(false)
        && message
            .select("tensor_shape.dim[*].name")
            .is_ok_and(|names| !names.iter().any(Match::is_set))
        && message
            .fields()
            .filter(|(field, _)| is_data(field.name()))
            .count()
            <= 1;
    is_plain.then(|| Tensor::new(message).ok())?
}

fn tensor(message: MessageRef<'_>, detail: Detail) -> Option<Content> {
    let tensor = as_tensor(message)?;
    let values = tensor.values_line(detail).to_string();
    Some(match values.contains('"') {
        true => Content::Scalar(Tone::Text, format!("{}\n{values}", tensor.ty)),
        false => Content::Scalar(
            Tone::Number,
            format!("{}\n{}", tensor.ty, values.replace(", ", ",\n")),
        ),
    })
}

/// A map's entries by key, as the order in a file means nothing.
pub fn sorted(map: Map<'_>) -> Vec<(Value<'_>, Value<'_>)> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_by_key(|(key, _)| (key.as_bytes(), key.as_u64(), key.as_i64(), key.as_bool()));
    entries
}
