//! Whether an `AttrValue` suits an op's `AttrDef`, by the rules of TensorFlow's `ValidateAttrValue`.

use super::reading::{integer, is_set, message, messages, text, values};
use crate::message::Quoted;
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
pub(crate) fn definition<'a>(op: MessageRef<'a>, name: &str) -> Option<MessageRef<'a>> {
    messages(op, "attr").find(|attr| text(*attr, "name") == name)
}

/// The path of an attr inside its node.
pub(crate) fn path_of(attr: &str) -> String {
    format!("attr[{}]", Quoted(attr.as_bytes()))
}

/// The `DataType` of a reference is so much more than that of its value.
pub(super) const REFERENCE_OFFSET: i32 = 100;

/// Whether an attr can have this `DataType`: it is neither `DT_INVALID` nor that of a reference.
pub(super) fn is_valid_type(number: i32) -> bool {
    (1..=REFERENCE_OFFSET).contains(&number)
}

/// The first `DataType` in an `AttrValue` that no attr can have.
pub(crate) fn invalid_type_in(value: MessageRef<'_>) -> Option<i32> {
    let types = match message(value, "list") {
        Some(list) => values(list, "type").collect(),
        None => Vec::from_iter(scalar_in(value, "type")),
    };
    let mut numbers = types
        .into_iter()
        .filter_map(|it| Some(it.as_enum()?.number()));
    numbers.find(|&number| !is_valid_type(number))
}

/// Why `definition` refuses `value`, as words to follow the attr's name.
pub(crate) fn objection(definition: MessageRef<'_>, value: MessageRef<'_>) -> Option<String> {
    // In a function's body, a placeholder stands for whatever the caller passes.
    if is_set(value, "placeholder") {
        return None;
    }
    let ty = text(definition, "type");
    let element_type = ty.strip_prefix("list(").and_then(|it| it.strip_suffix(')'));
    let field = field_for(element_type.unwrap_or(ty))?;
    let elements = match element_type {
        Some(_) => list_in(value, field),
        None => scalar_in(value, field).map(|scalar| vec![scalar]),
    };
    let Some(elements) = elements else {
        return Some(format!("must be of type {ty}"));
    };

    if is_set(definition, "has_minimum") {
        let minimum = integer(definition, "minimum");
        if element_type.is_some() && (elements.len() as i64) < minimum {
            return Some(format!("must have {minimum} or more elements"));
        }
        if element_type.is_none() && integer(value, field) < minimum {
            return Some(format!("must be {minimum} or more"));
        }
    }
    let allowed = message(message(definition, "allowed_values")?, "list")?;
    let is_allowed = |element: &Value<'_>| values(allowed, field).any(|it| it == *element);
    let refused = elements.into_iter().find(|element| !is_allowed(element))?;
    Some(format!("does not allow {}", brief(refused)))
}

fn field_for(attr_type: &str) -> Option<&'static str> {
    let (_, field) = FIELDS.into_iter().find(|(name, _)| *name == attr_type)?;
    Some(field)
}

/// What an `AttrValue` holds in `field`, unless it holds something else or nothing.
fn scalar_in<'a>(value: MessageRef<'a>, field: &str) -> Option<Value<'a>> {
    let (_, scalar) = value.fields().find(|(set, _)| set.name() == field)?;
    Some(scalar)
}

/// What an `AttrValue`'s list holds in `field`, unless the value holds something else.
fn list_in<'a>(value: MessageRef<'a>, field: &str) -> Option<Vec<Value<'a>>> {
    let Some(list) = message(value, "list") else {
        // Old graphs leave an empty list unset.
        return match value.fields().next() {
            Some(_) => None,
            None => Some(Vec::new()),
        };
    };
    if list.fields().any(|(set, _)| set.name() != field) {
        return None;
    }
    Some(values(list, field).collect())
}

/// A value on one short line.
pub(crate) fn brief(value: Value<'_>) -> String {
    const LONGEST: usize = 60;
    let mut line = value.to_string();
    if let Some((end, _)) = line.char_indices().nth(LONGEST) {
        line.replace_range(end.., "…");
    }
    line
}
