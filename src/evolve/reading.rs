//! Reads TensorFlow's graph messages by field name. A schema of the user's own may lack any of the
//! fields, so what is missing reads as empty.

use crate::{MessageRef, Value};

pub(super) fn text<'a>(message: MessageRef<'a>, field: &str) -> &'a str {
    message
        .get(field)
        .ok()
        .and_then(Value::as_str)
        .unwrap_or_default()
}

pub(super) fn integer(message: MessageRef<'_>, field: &str) -> i64 {
    message
        .get(field)
        .ok()
        .and_then(Value::as_i64)
        .unwrap_or_default()
}

/// The message in a field, if it is set.
pub(super) fn message<'a>(message: MessageRef<'a>, field: &str) -> Option<MessageRef<'a>> {
    message
        .has(field)
        .ok()?
        .then(|| message.get(field).ok()?.as_message())?
}

pub(super) fn values<'a>(
    message: MessageRef<'a>,
    field: &str,
) -> impl Iterator<Item = Value<'a>> + use<'a> {
    message
        .get(field)
        .ok()
        .and_then(Value::as_list)
        .into_iter()
        .flatten()
}

pub(super) fn messages<'a>(
    message: MessageRef<'a>,
    field: &str,
) -> impl Iterator<Item = MessageRef<'a>> + use<'a> {
    values(message, field).filter_map(Value::as_message)
}
