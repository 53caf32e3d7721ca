//! Prints a type as `.proto` source, with the bundled releases that have each of its members.

use std::collections::HashSet;

use super::counterpart::Type;
use super::releases::{Releases, bundled};
use super::spelling::{Packing, bracketed, label_of, number_range, options_of, quoted, type_of};
use crate::error::Printable;
use crate::{Field, Kind, MessageType, Result, Schema};

/// The message or enum `name` as `.proto` source, nested types included. Comments say which bundled
/// releases have the type, and each of its fields or values.
///
/// ```
/// let source = tfproto::evolve::proto_source(&tfproto::Schema::tensorflow("2.15")?, "VersionDef")?;
/// assert!(source.contains("  repeated int32 bad_consumers = 3;"));
/// # Ok::<(), tfproto::Error>(())
/// ```
pub fn proto_source(schema: &Schema, name: &str) -> Result<String> {
    let ty = find_type(schema, name)?;
    let mut printer = Printer {
        all: Type::all(schema),
        lines: Vec::new(),
    };
    printer.definition(&ty, "");

    let file = Printable(ty.file_name());
    let heading = format!("// {} in {file}, from {schema}\n", ty.full_name());
    Ok(heading + &printer.finish())
}

fn find_type<'a>(schema: &'a Schema, name: &str) -> Result<Type<'a>> {
    let message = schema.message(name).map(Type::Message);
    let enumeration = schema.enum_type(name).map(Type::Enum);
    match (message, enumeration) {
        // Either search may settle for a type in some other scope, and the nearer one is meant.
        (Ok(message), Ok(enumeration))
            if enumeration.full_name().len() < message.full_name().len() =>
        {
            Ok(enumeration)
        }
        (Ok(ty), _) | (_, Ok(ty)) => Ok(ty),
        (Err(no_message), Err(no_enum)) => {
            if no_message.hint().is_none() && no_enum.hint().is_some() {
                Err(no_enum)
            } else {
                Err(no_message)
            }
        }
    }
}

/// The type of `field`, if proto2's `group` declares both at once.
fn declared_group(field: Field<'_>) -> Option<MessageType> {
    let is_proto2 = !field.containing_type().def().supports_json;
    if field.kind() != Kind::Group || field.is_extension() || !is_proto2 {
        return None;
    }
    // Such a field goes by its type's name in text.
    field
        .message_type()
        .filter(|group| group.name() == field.text_name())
}

/// Whether `nested` is printed as a part of one of `owner`'s fields.
fn is_group_of(owner: &Type<'_>, nested: &Type<'_>) -> bool {
    let Type::Message(owner) = owner else {
        return false;
    };
    let mut groups = owner.fields().filter_map(declared_group);
    groups.any(|group| group.full_name() == nested.full_name())
}

/// A longer line does not push the comments of all others to the right.
const WIDEST_ALIGNED: usize = 88;

struct Printer<'a> {
    all: Vec<Type<'a>>,
    lines: Vec<Line>,
}

struct Line {
    code: String,
    /// For its comment.
    releases: Option<Releases>,
}

impl Printer<'_> {
    fn finish(self) -> String {
        let commented = self.lines.iter().filter(|line| line.releases.is_some());
        let widths = commented.map(|line| line.code.len());
        let width = widths.filter(|&width| width <= WIDEST_ALIGNED).max();
        let width = width.unwrap_or_default();

        let mut source = String::new();
        for Line { code, releases } in &self.lines {
            source += &match releases {
                Some(releases) => format!("{code:width$}  // {releases}\n"),
                None => format!("{code}\n"),
            };
        }
        source
    }

    fn definition(&mut self, ty: &Type<'_>, indent: &str) {
        let opening = format!("{indent}{} {} {{", ty.keyword(), ty.short_name());
        self.line_about(ty, None, opening);
        self.body(ty, indent);
    }

    /// All that follows a type's opening brace.
    fn body(&mut self, ty: &Type<'_>, indent: &str) {
        let inner = format!("{indent}  ");
        match ty {
            Type::Enum(_) => self.enum_values(ty, &inner),
            Type::Message(message) => {
                self.fields(ty, message, &inner);
                self.extension_ranges(message, &inner);
            }
        }
        let numbers = ty.reserved_numbers().into_iter().map(number_range);
        self.reserved(numbers.collect(), &inner);
        let names = ty.reserved_names().into_iter().map(quoted);
        self.reserved(names.collect(), &inner);

        let is_nested = |other: &&Type<'_>| {
            let (scope, _) = other.full_name().rsplit_once('.').unwrap_or_default();
            scope == ty.full_name() && !is_group_of(ty, other)
        };
        let nested_types: Vec<_> = self.all.iter().filter(is_nested).cloned().collect();
        for nested in nested_types {
            self.line(String::new());
            self.definition(&nested, &inner);
        }
        self.line(format!("{indent}}}"));
    }

    fn enum_values(&mut self, ty: &Type<'_>, indent: &str) {
        let values = ty.members();
        let numbers: HashSet<_> = values.iter().map(|(_, number)| number).collect();
        if numbers.len() < values.len() {
            self.line(format!("{indent}option allow_alias = true;"));
        }
        for (name, number) in &values {
            self.line_about(ty, Some(name), format!("{indent}{name} = {number};"));
        }
    }

    fn fields(&mut self, owner: &Type<'_>, message: &MessageType, indent: &str) {
        for field in message.fields() {
            let Some(oneof) = field.oneof() else {
                self.field(owner, field, indent);
                continue;
            };
            // A oneof stands where its first member does.
            if oneof.fields().next() == Some(field) {
                self.line(format!("{indent}oneof {} {{", oneof.name()));
                for member in oneof.fields() {
                    self.field(owner, member, &format!("{indent}  "));
                }
                self.line(format!("{indent}}}"));
            }
        }
    }

    fn field(&mut self, owner: &Type<'_>, field: Field<'_>, indent: &str) {
        // Only proto2 does not promise to work in JSON.
        let is_proto2 = !field.containing_type().def().supports_json;
        let packing = if is_proto2 {
            Packing::Expanded
        } else {
            Packing::Packed
        };
        let mut options = options_of(field, packing);
        // Editions have no groups, but a feature for their encoding.
        let is_delimited = field.kind() == Kind::Group && !is_proto2;
        if is_delimited {
            options.push("features.message_encoding = DELIMITED".into());
        }
        let options = bracketed(&options);
        let is_lone_message =
            field.kind().is_message() && field.has_presence() && field.oneof().is_none();
        let label = match label_of(field) {
            "" if is_proto2 && is_lone_message => "optional ",
            label => label,
        };
        let number = field.number();
        if let Some(group) = declared_group(field) {
            let opening = format!(
                "{indent}{label}group {} = {number}{options} {{",
                group.name()
            );
            self.line_about(owner, Some(field.name()), opening);
            return self.body(&Type::Message(group), indent);
        }
        let type_name = match field.message_type() {
            Some(message) if is_delimited => message.full_name().to_owned(),
            _ => type_of(field),
        };
        let mut code = format!("{label}{type_name} {} = {number}{options};", field.name());
        if field.is_extension() {
            code = format!("// extended by {}: {code}", field.full_name());
        }
        self.line_about(owner, Some(field.name()), format!("{indent}{code}"));
    }

    fn extension_ranges(&mut self, message: &MessageType, indent: &str) {
        let def = message.def();
        // Only with this option may the numbers go past those of fields.
        if def.is_message_set {
            self.line(format!("{indent}option message_set_wire_format = true;"));
        }
        let mut ranges = Vec::new();
        for range in &def.extension_numbers {
            let first = *range.start();
            // In a message set, `max` is this number.
            let is_open_ended = *range.end() == i32::MAX - 1;
            let last = if is_open_ended {
                i32::MAX
            } else {
                *range.end()
            };
            ranges.push(number_range((first.into(), last.into())));
        }
        if !ranges.is_empty() {
            self.line(format!("{indent}extensions {};", ranges.join(", ")));
        }
    }

    fn reserved(&mut self, items: Vec<String>, indent: &str) {
        if !items.is_empty() {
            self.line(format!("{indent}reserved {};", items.join(", ")));
        }
    }

    fn line(&mut self, code: String) {
        self.lines.push(Line {
            code,
            releases: None,
        });
    }

    /// A line about `ty` or one of its members. A type that no release has gets no comments.
    fn line_about(&mut self, ty: &Type<'_>, member: Option<&str>, code: String) {
        if !bundled().any(|release| ty.in_schema(&release).is_some()) {
            return self.line(code);
        }
        let has_member = |theirs: Type<'_>| match member {
            Some(member) => theirs.members().iter().any(|(name, _)| *name == member),
            None => true,
        };
        let releases = Releases::matching(|release| ty.in_schema(release).is_some_and(has_member));
        self.lines.push(Line {
            code,
            releases: Some(releases),
        });
    }
}
