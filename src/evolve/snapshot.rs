//! A schema as lines of text that change only when the schema's meaning does.

use super::counterpart::Type;
use super::spelling::{Packing, bracketed, label_of, number_range, options_of, quoted, type_of};
use crate::{EnumType, Field, Kind, MessageType, Schema};

/// Snapshots are compared as text, so the number goes up whenever the form changes.
const HEADER: &str = "# tfproto schema snapshot, format 1";

/// A stable text form of `schema`, for snapshot tests.
///
/// The first line gives the version of the form. Types follow in order of name, and their members in
/// order of number, each on a line that names it in full. Files, their order and their options do not
/// appear, so it does not matter where the schema came from.
///
/// ```
/// let snapshot = tfproto::evolve::snapshot(&tfproto::Schema::tensorflow("2.15")?);
/// assert!(snapshot.contains("\n  repeated tensorflow.NodeDef tensorflow.GraphDef.node = 1\n"));
/// // In a test: insta::assert_snapshot!(snapshot);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub fn snapshot(schema: &Schema) -> String {
    let mut lines = vec![HEADER.to_owned()];
    for ty in Type::all(schema) {
        if ty.is_the_compilers() {
            lines.extend(custom_options(&ty));
            continue;
        }
        match &ty {
            Type::Message(message) => lines.extend(message_lines(message)),
            Type::Enum(enumeration) => lines.extend(enum_lines(*enumeration)),
        }
        lines.extend(reservations(&ty));
    }
    lines.join("\n") + "\n"
}

/// The extensions of one of the compiler's own types, which is all of it that is the schema's.
fn custom_options(ty: &Type<'_>) -> Vec<String> {
    let Type::Message(message) = ty else {
        return Vec::new();
    };
    let extensions = message.fields().filter(|field| field.is_extension());
    let mut lines: Vec<_> = extensions.map(field_line).collect();
    if !lines.is_empty() {
        lines.insert(0, format!("extend {}", ty.full_name()));
    }
    lines
}

fn message_lines(message: &MessageType) -> Vec<String> {
    let mut heading = format!("message {}", message.full_name());
    if message.def().is_message_set {
        heading += " [message set]";
    }
    let mut lines = vec![heading];
    lines.extend(message.fields().map(field_line));
    lines
}

fn enum_lines(enumeration: EnumType<'_>) -> Vec<String> {
    let name = enumeration.full_name();
    let mut heading = format!("enum {name}");
    if enumeration.is_closed() {
        heading += " [closed]";
    }
    // A stable sort, as the first of two aliases is the one that gets printed.
    let mut values: Vec<_> = enumeration.values().collect();
    values.sort_by_key(|(_, number)| *number);

    let mut lines = vec![heading];
    for (value, number) in values {
        lines.push(format!("  {name}.{value} = {number}"));
    }
    lines
}

fn reservations(ty: &Type<'_>) -> Vec<String> {
    let mut names = ty.reserved_names();
    names.sort_unstable();
    let numbers = ty.reserved_numbers().into_iter().map(number_range);
    let reserved = numbers.chain(names.into_iter().map(quoted));
    let line = |what| format!("  {} reserves {what}", ty.full_name());
    reserved.map(line).collect()
}

/// Spells out all that a syntax or an edition implies, so that proto2, proto3 and editions compare.
fn field_line(field: Field<'_>) -> String {
    let mut traits = options_of(field, Packing::Expanded);
    if let Some(oneof) = field.oneof() {
        traits.push(format!("oneof = {}", oneof.name()));
    }
    if field.is_extension() {
        traits.push(format!("extends = {}", field.containing_type()));
    }
    let is_unchecked = |part: Field<'_>| part.kind() == Kind::String && !part.checks_utf8();
    let has_unchecked_strings = match field.map_key_and_value() {
        Some((key, value)) => is_unchecked(key) || is_unchecked(value),
        None => is_unchecked(field),
    };
    if has_unchecked_strings {
        traits.push("utf8 = unchecked".to_owned());
    }
    format!(
        "  {}{} {} = {}{}",
        label_of(field),
        type_of(field),
        field.full_name(),
        field.number(),
        bracketed(&traits)
    )
}
