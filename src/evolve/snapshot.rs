//! A schema as lines of text that change only when the schema's meaning does.

use super::counterpart::Type;
use super::spelling::{label_of, number_range, options_of, quoted, type_of};
use crate::{Field, Schema};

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
        let name = ty.full_name();
        if ty.is_the_compilers() {
            if let Type::Message(message) = &ty {
                let options: Vec<_> = message
                    .fields()
                    .filter(|field| field.is_extension())
                    .map(field_line)
                    .collect();
                lines.extend(
                    (!options.is_empty())
                        .then(|| format!("extend {name}"))
                        .into_iter()
                        .chain(options),
                );
            }
            continue;
        }
        match &ty {
            Type::Message(message) => {
                lines.push(format!(
                    "message {name}{}",
                    if message.def().is_message_set {
                        " [message set]"
                    } else {
                        ""
                    }
                ));
                lines.extend(message.fields().map(field_line));
            }
            Type::Enum(enumeration) => {
                lines.push(format!(
                    "enum {name}{}",
                    if enumeration.is_closed() {
                        " [closed]"
                    } else {
                        ""
                    }
                ));
                // A stable sort, as the first of two aliases is the one that gets printed.
                let mut values = ty.members();
                values.sort_by_key(|(_, number)| *number);
                lines.extend(
                    values
                        .iter()
                        .map(|(value, number)| format!("  {name}.{value} = {number}")),
                );
            }
        }
        let mut names = ty.reserved_names();
        names.sort_unstable();
        let reserved = ty
            .reserved_numbers()
            .into_iter()
            .map(number_range)
            .chain(names.into_iter().map(quoted));
        lines.extend(reserved.map(|what| format!("  {name} reserves {what}")));
    }
    lines.join("\n") + "\n"
}

/// Spells out all that a syntax or an edition implies, so that proto2, proto3 and editions compare.
fn field_line(field: Field<'_>) -> String {
    let mut traits = options_of(field, false);
    traits.extend(
        field
            .oneof()
            .map(|oneof| format!("oneof = {}", oneof.name())),
    );
    if field.is_extension() {
        traits.push(format!("extends = {}", field.containing_type()));
    }
    let strings = field.map_key_and_value().map_or([field; 2], Into::into);
    if strings
        .iter()
        .any(|part| part.kind() == crate::Kind::String && !part.checks_utf8())
    {
        traits.push("utf8 = unchecked".to_owned());
    }
    let traits = if traits.is_empty() {
        String::new()
    } else {
        format!(" [{}]", traits.join(", "))
    };
    format!(
        "  {}{} {} = {}{traits}",
        label_of(field),
        type_of(field),
        field.full_name(),
        field.number()
    )
}
