//! Reads TensorFlow's graph messages by field name. A schema of the user's own may lack any of the
//! fields, so what is missing reads as empty.

use crate::{MessageRef, Value};

pub(crate) fn text<'a>(message: MessageRef<'a>, field: &str) -> &'a str {
    let value = message.get(field).ok();
    value.and_then(Value::as_str).unwrap_or_default()
}

pub(crate) fn integer(message: MessageRef<'_>, field: &str) -> i64 {
    let value = message.get(field).ok();
    value.and_then(Value::as_i64).unwrap_or_default()
}

/// Whether a field is set. For a bool without presence, that is whether it is true.
pub(crate) fn is_set(message: MessageRef<'_>, field: &str) -> bool {
    message.has(field).unwrap_or_default()
}

/// The message in a field, if it is set.
pub(crate) fn message<'a>(message: MessageRef<'a>, field: &str) -> Option<MessageRef<'a>> {
    if !is_set(message, field) {
        return None;
    }
    message.get(field).ok()?.as_message()
}

/// The elements of a list.
pub(crate) fn values<'a>(
    message: MessageRef<'a>,
    field: &str,
) -> impl Iterator<Item = Value<'a>> + use<'a> {
    let list = message.get(field).ok().and_then(Value::as_list);
    list.into_iter().flatten()
}

/// The elements of a list of strings.
pub(crate) fn texts<'a>(
    message: MessageRef<'a>,
    field: &str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    values(message, field).filter_map(Value::as_str)
}

/// The elements of a list of messages.
pub(crate) fn messages<'a>(
    message: MessageRef<'a>,
    field: &str,
) -> impl Iterator<Item = MessageRef<'a>> + use<'a> {
    values(message, field).filter_map(Value::as_message)
}

/// The entries of a map whose keys are strings.
pub(crate) fn entries<'a>(
    message: MessageRef<'a>,
    field: &str,
) -> impl Iterator<Item = (&'a str, Value<'a>)> + use<'a> {
    let map = message.get(field).ok().and_then(Value::as_map);
    let entries = map.into_iter().flat_map(|map| map.iter());
    entries.filter_map(|(key, value)| Some((key.as_str()?, value)))
}

/// The node or the argument that an input names: `x` for `x:1`, `x:output:0` and `^x`.
pub(crate) fn node_name(input: &str) -> &str {
    let input = input.strip_prefix('^').unwrap_or(input);
    input.split_once(':').map_or(input, |(name, _)| name)
}
