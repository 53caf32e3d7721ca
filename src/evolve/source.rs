//! Prints a type as `.proto` source, with the bundled releases that have each of its members.

use super::Releases;
use super::counterpart::Type;
use super::spelling::{label_of, number_range, options_of, quoted, type_of};
use crate::{Field, Result, Schema};

/// The message or enum `name` as `.proto` source, nested types included. Comments say which bundled
/// releases have the type, and each of its fields or values.
///
/// ```
/// let source = tfproto::evolve::proto_source(&tfproto::Schema::tensorflow("2.15")?, "VersionDef")?;
/// assert!(source.contains("  repeated int32 bad_consumers = 3;"));
/// # Ok::<(), tfproto::Error>(())
/// ```
pub fn proto_source(schema: &Schema, name: &str) -> Result<String> {
    let message = schema.message(name).map(Type::Message);
    let enumeration = schema.enum_type(name).map(Type::Enum);
    // Either search may settle for a type in some other scope, and the nearer of the two is meant.
    let ty = match (message, enumeration) {
        (Ok(message), Ok(enumeration))
            if enumeration.full_name().len() < message.full_name().len() =>
        {
            enumeration
        }
        (Ok(ty), _) | (_, Ok(ty)) => ty,
        (Err(no_message), Err(no_enum)) => {
            return Err(if no_message.hint().is_none() && no_enum.hint().is_some() {
                no_enum
            } else {
                no_message
            });
        }
    };
    let file = ty.file_name();
    let mut printer = Printer {
        all: Type::all(schema),
        lines: Vec::new(),
    };
    printer.definition(&ty, "");

    let widest = printer
        .lines
        .iter()
        .filter(|line| line.1.is_some())
        .map(|line| line.0.len())
        .filter(|&width| width <= 88)
        .max();
    let mut source = format!(
        "// {} in {}, from {schema}\n",
        ty.full_name(),
        crate::error::Printable(file)
    );
    for (code, releases) in &printer.lines {
        source += &match releases {
            Some(releases) => format!(
                "{code:width$}  // {releases}\n",
                width = widest.unwrap_or_default()
            ),
            None => format!("{code}\n"),
        };
    }
    Ok(source)
}

struct Printer<'a> {
    all: Vec<Type<'a>>,
    /// Each line's code, and the releases for its comment.
    lines: Vec<(String, Option<Releases>)>,
}

impl Printer<'_> {
    fn definition(&mut self, ty: &Type<'_>, indent: &str) {
        let inner = format!("{indent}  ");
        self.line_about(
            ty,
            None,
            format!("{indent}{} {} {{", ty.keyword(), ty.short_name()),
        );
        match ty {
            Type::Enum(_) => {
                let values = ty.members();
                if values.iter().any(|one| {
                    values
                        .iter()
                        .any(|other| one.1 == other.1 && one.0 != other.0)
                }) {
                    self.line(format!("{inner}option allow_alias = true;"));
                }
                for (name, number) in values {
                    self.line_about(ty, Some(name), format!("{inner}{name} = {number};"));
                }
            }
            Type::Message(message) => {
                for field in message.fields() {
                    match field.oneof() {
                        None => self.field(ty, field, &inner),
                        Some(oneof) if oneof.fields().next() == Some(field) => {
                            self.line(format!("{inner}oneof {} {{", oneof.name()));
                            oneof
                                .fields()
                                .for_each(|member| self.field(ty, member, &format!("{inner}  ")));
                            self.line(format!("{inner}}}"));
                        }
                        Some(_) => {}
                    }
                }
            }
        }
        let numbers = ty
            .reserved_numbers()
            .into_iter()
            .map(number_range)
            .collect::<Vec<_>>();
        for reserved in [
            numbers,
            ty.reserved_names().into_iter().map(quoted).collect(),
        ] {
            if !reserved.is_empty() {
                self.line(format!("{inner}reserved {};", reserved.join(", ")));
            }
        }
        let is_nested = |other: &&Type<'_>| {
            other
                .full_name()
                .rsplit_once('.')
                .is_some_and(|(scope, _)| scope == ty.full_name())
        };
        for nested in self
            .all
            .iter()
            .filter(is_nested)
            .cloned()
            .collect::<Vec<_>>()
        {
            self.line(String::new());
            self.definition(&nested, &inner);
        }
        self.line(format!("{indent}}}"));
    }

    fn field(&mut self, owner: &Type<'_>, field: Field<'_>, indent: &str) {
        // Packing is the norm wherever enums are open and strings checked, which is to say outside proto2.
        let options = options_of(field, field.containing_type().def().supports_json);
        let options = if options.is_empty() {
            String::new()
        } else {
            format!(" [{}]", options.join(", "))
        };
        let is_proto2_message = field.kind().is_message()
            && field.has_presence()
            && !field.containing_type().def().supports_json;
        let label = match label_of(field) {
            "" if is_proto2_message && field.oneof().is_none() => "optional ",
            label => label,
        };
        let mut code = format!(
            "{label}{} {} = {}{options};",
            type_of(field),
            field.name(),
            field.number()
        );
        if field.is_extension() {
            code = format!("// extended by {}: {code}", field.full_name());
        }
        self.line_about(owner, Some(field.name()), format!("{indent}{code}"));
    }

    fn line(&mut self, code: String) {
        self.lines.push((code, None));
    }

    /// A line about `ty` or one of its members. A type that no release has gets no comments.
    fn line_about(&mut self, ty: &Type<'_>, member: Option<&str>, code: String) {
        let mut is_tensorflows = false;
        let releases = Releases::matching(|release| {
            let theirs = match ty {
                Type::Message(_) => release
                    .message_id(ty.full_name())
                    .map(|id| Type::Message(release.message_type(id))),
                Type::Enum(_) => release
                    .enum_id(ty.full_name())
                    .map(|id| Type::Enum(crate::EnumType::new(release, id))),
            };
            is_tensorflows |= theirs.is_some();
            theirs.is_some_and(|theirs| {
                member.is_none_or(|name| theirs.members().iter().any(|it| it.0 == name))
            })
        });
        self.lines.push((code, is_tensorflows.then_some(releases)));
    }
}
