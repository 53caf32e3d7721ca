//! The parts of a field's declaration, as `.proto` source spells them.

use super::counterpart::Type;
use crate::schema::Shape;
use crate::wire::MAX_NUMBER;
use crate::{Field, Kind, Value};

/// The label and a space, or nothing where presence is implicit or goes without saying.
pub(super) fn label_of(field: Field<'_>) -> &'static str {
    match field.def.shape {
        Shape::List => "repeated ",
        Shape::Required => "required ",
        Shape::Explicit if field.oneof().is_none() && !field.kind().is_message() => "optional ",
        _ => "",
    }
}

pub(super) fn type_of(field: Field<'_>) -> String {
    match (field.map_key_and_value(), Type::of(field)) {
        (Some((key, value)), _) => format!("map<{}, {}>", type_of(key), type_of(value)),
        (None, Some(ty)) if field.kind() == Kind::Group => format!("group {}", ty.full_name()),
        (None, Some(ty)) => ty.full_name().to_owned(),
        (None, None) => field.kind().to_string(),
    }
}

/// What an unset scalar field reads as.
pub(super) fn default_of(field: Field<'_>) -> Option<String> {
    if field.def.is_repeated() || field.kind().is_message() {
        return None;
    }
    Some(field.default_value().to_string())
}

/// How a list of numbers is written if no option says otherwise.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Packing {
    Packed,
    Expanded,
}

/// The options that bear on data, where they are not what they would be anyway.
pub(super) fn options_of(field: Field<'_>, norm: Packing) -> Vec<String> {
    let mut options = Vec::new();
    if !field.def.default.is_zero()
        && let Some(default) = default_of(field)
    {
        options.push(format!("default = {default}"));
    }
    let is_packable = field.is_list() && field.kind().is_number();
    if is_packable && field.is_packed() != (norm == Packing::Packed) {
        options.push(format!("packed = {}", field.is_packed()));
    }
    if !field.is_extension() && field.json_name() != crate::schema::camel_case(field.name()) {
        options.push(format!("json_name = {}", quoted(field.json_name())));
    }
    if field.is_deprecated() {
        options.push("deprecated = true".to_owned());
    }
    options
}

/// The options in brackets after a space, or nothing if there are none.
pub(super) fn bracketed(options: &[String]) -> String {
    if options.is_empty() {
        return String::new();
    }
    format!(" [{}]", options.join(", "))
}

pub(super) fn number_range((first, last): (i64, i64)) -> String {
    if last == first {
        first.to_string()
    } else if last == i64::from(MAX_NUMBER) || last == i64::from(i32::MAX) {
        format!("{first} to max")
    } else {
        format!("{first} to {last}")
    }
}

pub(super) fn quoted(text: &str) -> String {
    Value::String(text).to_string()
}
