//! Writes the model as Rust, in three parts that `src/typed/generated.rs` includes.
//!
//! The types stand in their packages' modules, where any name may be taken. So their impls stand
//! apart in one flat module, where `Result` and `Map` mean what they usually do.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::model::{Enum, Field, Message, Model, Oneof, Path, Shape};
use crate::Result;

#[derive(Default)]
struct Module<'a> {
    items: String,
    children: BTreeMap<&'a str, Module<'a>>,
}

impl<'a> Module<'a> {
    fn items_beside(&mut self, path: &'a Path) -> &mut String {
        let mut module = self;
        for name in &path.modules {
            module = module.children.entry(name).or_default();
        }
        &mut module.items
    }

    fn write(&self, out: &mut String) -> Result<()> {
        out.push_str(&self.items);
        for (name, child) in &self.children {
            let plain_name = name.trim_start_matches("r#");
            writeln!(out, "/// The types inside `{plain_name}`.")?;
            writeln!(out, "pub mod {name} {{")?;
            child.write(out)?;
            out.push_str("}\n");
        }
        Ok(())
    }
}

/// The public modules, with the definitions of all types.
pub fn packages(model: &Model) -> Result<String> {
    let mut root = Module::default();
    for (full_name, message) in &model.messages {
        define_message(root.items_beside(&message.path), model, full_name, message)?;
        for oneof in &message.oneofs {
            let out = root.items_beside(&oneof.path);
            define_oneof(out, model, full_name, message, oneof)?;
        }
    }
    for (full_name, enumeration) in &model.enums {
        let out = root.items_beside(&enumeration.path);
        define_enum(out, model, full_name, enumeration)?;
    }
    let mut out = String::new();
    root.write(&mut out)?;
    Ok(out)
}

fn define_message(
    out: &mut String,
    model: &Model,
    full_name: &str,
    message: &Message,
) -> Result<()> {
    let name = &message.path.name;
    let releases = model.spell(&message.releases);
    writeln!(
        out,
        "/// The message `{full_name}`, of TensorFlow {releases}."
    )?;
    writeln!(
        out,
        "pub struct {name}<M = crate::DynamicMessage>(pub(crate) M);"
    )?;
    Ok(())
}

fn define_oneof(
    out: &mut String,
    model: &Model,
    owner: &str,
    message: &Message,
    oneof: &Oneof,
) -> Result<()> {
    let name = &oneof.name;
    let releases = model.spell(&oneof.releases);
    writeln!(
        out,
        "/// The oneof `{owner}.{name}`, of TensorFlow {releases}."
    )?;
    out.push_str("#[derive(Clone, Copy, PartialEq)] #[non_exhaustive]\n");
    writeln!(out, "pub enum {}<'a> {{", oneof.path.name)?;
    for (variant, slot) in &oneof.members {
        let field = &message.fields[*slot];
        let payload = model.borrowed(&field.ty, "crate::typed::", "'a");
        writeln!(out, "/// {}", describe(model, field))?;
        writeln!(out, "{variant}({payload}),")?;
    }
    out.push_str("/// A member that only the message's own schema has.\n");
    out.push_str("Unrecognized(crate::Field<'a>),\n}\n");
    Ok(())
}

fn define_enum(out: &mut String, model: &Model, full_name: &str, enumeration: &Enum) -> Result<()> {
    let releases = model.spell(&enumeration.releases);
    writeln!(out, "/// The enum `{full_name}`, of TensorFlow {releases}.")?;
    out.push_str("#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)] #[non_exhaustive]\n");
    writeln!(out, "pub enum {} {{", enumeration.path.name)?;
    for value in &enumeration.values {
        let declaration = format!("{} = {}", value.name, value.number);
        let releases = model.spell(&value.releases);
        writeln!(out, "/// `{declaration}`, of TensorFlow {releases}.")?;
        writeln!(out, "{},", value.variant)?;
    }
    out.push_str("/// A number that has no name, or whose name no bundled release has.\n");
    out.push_str("Unrecognized(i32),\n}\n");
    Ok(())
}

/// How the documentation of an accessor or a variant ends.
fn describe(model: &Model, field: &Field) -> String {
    let releases = model.spell(&field.releases);
    format!("`{}`, of TensorFlow {releases}.", field.declaration())
}

/// The accessors, and the calls of the macros that implement traits.
pub fn impls(model: &Model) -> Result<String> {
    let mut out = String::new();
    for (id, message) in model.messages.values().enumerate() {
        writeln!(out, "message!({}, {id});", message.path)?;
        let mut accessors = Accessors::default();
        for (slot, field) in message.fields.iter().enumerate() {
            accessors.add_field(model, field, slot)?;
        }
        for (slot, oneof) in message.oneofs.iter().enumerate() {
            accessors.add_oneof(oneof, slot)?;
            implement_oneof(&mut out, message, oneof)?;
        }
        accessors.write(&mut out, &message.path)?;
    }
    for (id, enumeration) in model.enums.values().enumerate() {
        write!(out, "enumeration!({}, {id}", enumeration.path)?;
        for (place, value) in enumeration.values.iter().enumerate() {
            write!(out, ", {place} {}", value.variant)?;
        }
        out.push_str(");\n");
    }
    Ok(out)
}

fn implement_oneof(out: &mut String, message: &Message, oneof: &Oneof) -> Result<()> {
    write!(out, "oneof!({}", oneof.path)?;
    for (variant, slot) in &oneof.members {
        // The function that `Debug` puts the member through. A message elides its own data.
        let is_string = message.fields[*slot].ty.is_string();
        let shown = if is_string { "brief" } else { "identity" };
        write!(out, ", {slot} {variant} {shown}")?;
    }
    out.push_str(");\n");
    Ok(())
}

/// The accessors of one message, by the forms that have them.
#[derive(Default)]
struct Accessors {
    reading: String,
    editing: String,
    consuming: String,
}

impl Accessors {
    fn add_field(&mut self, model: &Model, field: &Field, slot: usize) -> Result<()> {
        let about = describe(model, field);
        let deprecated = if field.deprecated {
            "#[deprecated] "
        } else {
            ""
        };
        for (verb, name) in &field.methods {
            let out = if verb.only_reads() {
                &mut self.reading
            } else {
                &mut self.editing
            };
            let definition = verb.definition(model, field, slot);
            writeln!(out, "/// {} {about}", verb.summary())?;
            writeln!(out, "{deprecated}pub fn {name}{definition}")?;
        }
        if let Some(name) = &field.consuming_method {
            let out = &mut self.consuming;
            let definition = field.consuming_definition(model, slot);
            writeln!(
                out,
                "/// Edits `{}`, for as long as this message was borrowed.",
                field.name
            )?;
            // It is not generic, so only `inline` spares it machine code where it is not used.
            writeln!(out, "#[inline] {deprecated}pub fn {name}{definition}")?;
        }
        Ok(())
    }

    fn add_oneof(&mut self, oneof: &Oneof, slot: usize) -> Result<()> {
        let Oneof {
            name,
            path,
            getter,
            clearer,
            ..
        } = oneof;
        writeln!(
            self.reading,
            "/// The member of the oneof `{name}` that is set, if one is.\n\
             pub fn {getter}(&'s self) -> Option<{path}<'o>> {{ oneof(&self.0, {slot}) }}"
        )?;
        writeln!(
            self.editing,
            "/// Unsets the oneof `{name}`.\n\
             pub fn {clearer}(&mut self) {{ clear_oneof(&mut self.0, {slot}) }}"
        )?;
        Ok(())
    }

    fn write(&self, out: &mut String, path: &Path) -> Result<()> {
        let blocks = [
            (
                format!("impl<'s, 'o, M: AsView<'s, 'o>> {path}<M>"),
                &self.reading,
            ),
            (format!("impl<M: AsViewMut> {path}<M>"), &self.editing),
            (format!("impl<'a> {path}<MessageMut<'a>>"), &self.consuming),
        ];
        for (header, methods) in blocks {
            if !methods.is_empty() {
                writeln!(out, "{header} {{\n{methods}}}")?;
            }
        }
        Ok(())
    }
}

/// The tables that the runtime binds types by, sorted by name.
pub fn specs(model: &Model) -> Result<String> {
    let mut out = String::new();
    let count = model.messages.len();
    writeln!(out, "pub static MESSAGES: [MessageSpec; {count}] = [")?;
    for (full_name, message) in &model.messages {
        message_spec(&mut out, full_name, message)?;
    }
    out.push_str("];\n");

    let count = model.enums.len();
    writeln!(out, "pub static ENUMS: [EnumSpec; {count}] = [")?;
    for (full_name, enumeration) in &model.enums {
        enum_spec(&mut out, full_name, enumeration)?;
    }
    out.push_str("];\n");
    Ok(out)
}

fn message_spec(out: &mut String, full_name: &str, message: &Message) -> Result<()> {
    let newest = message.releases.last().ok_or("a type of no release")?;
    writeln!(
        out,
        "MessageSpec {{ name: {full_name:?}, newest: {newest}, fields: &["
    )?;
    for field in &message.fields {
        let name = &field.name;
        let count = match &field.shape {
            Shape::Single => "Single".to_owned(),
            Shape::List => "List".to_owned(),
            Shape::Map(key) => format!("Map(&{})", key.spec()),
        };
        let ty = field.ty.spec();
        let release = field.defined_by;
        writeln!(
            out,
            "FieldSpec {{ name: {name:?}, count: {count}, ty: {ty}, release: {release} }},"
        )?;
    }
    out.push_str("], oneofs: &[");
    for oneof in &message.oneofs {
        let name = &oneof.name;
        let members: Vec<usize> = oneof.members.iter().map(|(_, slot)| *slot).collect();
        write!(
            out,
            "OneofSpec {{ name: {name:?}, members: &{members:?} }},"
        )?;
    }
    out.push_str("] },\n");
    Ok(())
}

fn enum_spec(out: &mut String, full_name: &str, enumeration: &Enum) -> Result<()> {
    let newest = enumeration.releases.last().ok_or("a type of no release")?;
    write!(
        out,
        "EnumSpec {{ name: {full_name:?}, newest: {newest}, values: &["
    )?;
    for value in &enumeration.values {
        write!(out, "({:?}, {}), ", value.name, value.number)?;
    }
    out.push_str("] },\n");
    Ok(())
}
