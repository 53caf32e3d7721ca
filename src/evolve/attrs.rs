//! Whether an `AttrValue` suits an op's `AttrDef`, by the rules of TensorFlow's `ValidateAttrValue`.

use crate::graph::reading::{integer, is_set, message, messages, text, values};
use crate::{MessageRef, Value};

/// Each attr type, and the field that holds it, in an `AttrValue` and in its list alike.
const FIELDS: [(&str, &str); 8] = [
    ("string", "s"),
    ("int", "i"),
    ("float", "f"),
    ("bool", "b"),
    ("type", "type"),
    ("shape", "shape"),
    ("tensor", "tensor"),
    ("func", "func"),
];

/// The `AttrDef` of that name in an `OpDef`.
pub(super) fn definition<'a>(op: MessageRef<'a>, name: &str) -> Option<MessageRef<'a>> {
    messages(op, "attr").find(|attr| text(*attr, "name") == name)
}

/// Why `definition` refuses `value`, as words to follow the attr's name.
pub(super) fn objection(definition: MessageRef<'_>, value: MessageRef<'_>) -> Option<String> {
    // In a function's body, a placeholder stands for whatever the caller passes.
    if is_set(value, "placeholder") {
        return None;
    }
    let ty = text(definition, "type");
    let element_type = ty
        .strip_prefix("list(")
        .and_then(|rest| rest.strip_suffix(')'));
    let (_, field) = FIELDS
        .into_iter()
        .find(|(name, _)| *name == element_type.unwrap_or(ty))?;

    // Old graphs leave an empty list unset.
    let holder = if element_type.is_some() {
        message(value, "list").unwrap_or(value)
    } else {
        value
    };
    let is_in_place = |(set, held): (crate::Field<'_>, _)| {
        set.name() == field && matches!(held, Value::List(_)) == element_type.is_some()
    };
    if !holder.fields().all(is_in_place)
        || (element_type.is_none() && holder.fields().next().is_none())
    {
        return Some(format!("must be of type {ty}"));
    }
    let elements: Vec<_> = if element_type.is_some() {
        values(holder, field).collect()
    } else {
        holder.get(field).into_iter().collect()
    };

    if is_set(definition, "has_minimum") {
        let minimum = integer(definition, "minimum");
        match element_type {
            Some(_) if (elements.len() as i64) < minimum => {
                return Some(format!("must have {minimum} or more elements"));
            }
            None if integer(holder, field) < minimum => {
                return Some(format!("must be {minimum} or more"));
            }
            _ => {}
        }
    }
    let allowed = message(message(definition, "allowed_values")?, "list")?;
    let refused = elements
        .into_iter()
        .find(|element| !values(allowed, field).any(|it| it == *element))?;
    Some(format!("does not allow {}", brief(refused)))
}

/// A value on one short line.
pub(super) fn brief(value: Value<'_>) -> String {
    const LONGEST: usize = 60;
    let mut line = value.to_string();
    if let Some((end, _)) = line.char_indices().nth(LONGEST) {
        line.replace_range(end.., "…");
    }
    line
}
