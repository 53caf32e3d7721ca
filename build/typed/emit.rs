//! Writes the model as Rust, in three parts that `src/typed/generated.rs` includes.
//!
//! The types stand in their packages' modules, where any name may be taken. So their impls stand
//! apart in one flat module, where `Result` and `Map` mean what they usually do.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::model::{Enum, Message, Model, Oneof, Path, Shape};
use crate::Result;

#[derive(Default)]
struct Module<'a> {
    items: String,
    children: BTreeMap<&'a str, Module<'a>>,
}

impl<'a> Module<'a> {
    fn items_beside(&mut self, path: &'a Path) -> &mut String {
        &mut path
            .modules
            .iter()
            .fold(self, |module, name| {
                module.children.entry(name).or_default()
            })
            .items
    }

    fn write(&self, out: &mut String) -> Result<()> {
        out.push_str(&self.items);
        for (name, child) in &self.children {
            writeln!(
                out,
                "/// The types inside `{}`.\npub mod {name} {{",
                name.trim_start_matches("r#")
            )?;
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
        let out = root.items_beside(&message.path);
        writeln!(
            out,
            "/// The message `{full_name}`, of TensorFlow {}.",
            model.spell(&message.releases)
        )?;
        writeln!(
            out,
            "pub struct {}<M = crate::DynamicMessage>(pub(crate) M);",
            message.path.name
        )?;
        for oneof in &message.oneofs {
            define_oneof(
                root.items_beside(&oneof.path),
                model,
                full_name,
                message,
                oneof,
            )?;
        }
    }
    for (full_name, enumeration) in &model.enums {
        define_enum(
            root.items_beside(&enumeration.path),
            model,
            full_name,
            enumeration,
        )?;
    }
    let mut out = String::new();
    root.write(&mut out)?;
    Ok(out)
}

fn define_oneof(
    out: &mut String,
    model: &Model,
    owner: &str,
    message: &Message,
    oneof: &Oneof,
) -> Result<()> {
    writeln!(
        out,
        "/// The oneof `{owner}.{}`, of TensorFlow {}.",
        oneof.name,
        model.spell(&oneof.releases)
    )?;
    writeln!(
        out,
        "#[derive(Clone, Copy, Debug, PartialEq)] #[non_exhaustive] pub enum {}<'a> {{",
        oneof.path.name
    )?;
    for (variant, slot) in &oneof.members {
        let field = &message.fields[*slot];
        writeln!(
            out,
            "/// `{}`, of TensorFlow {}.",
            field.declaration(),
            model.spell(&field.releases)
        )?;
        writeln!(
            out,
            "{variant}({}),",
            model.borrowed(&field.ty, "crate::typed::", "'a")
        )?;
    }
    Ok(writeln!(
        out,
        "/// A member that only the message's own schema has.\nUnrecognized(crate::Field<'a>),\n}}"
    )?)
}

fn define_enum(out: &mut String, model: &Model, full_name: &str, enumeration: &Enum) -> Result<()> {
    writeln!(
        out,
        "/// The enum `{full_name}`, of TensorFlow {}.",
        model.spell(&enumeration.releases)
    )?;
    let name = &enumeration.path.name;
    writeln!(
        out,
        "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)] #[non_exhaustive] pub enum {name} {{"
    )?;
    for value in &enumeration.values {
        let releases = model.spell(&value.releases);
        writeln!(
            out,
            "/// `{} = {}`, of TensorFlow {releases}.\n{},",
            value.name, value.number, value.variant
        )?;
    }
    Ok(writeln!(
        out,
        "/// A number that has no name, or whose name no bundled release has.\nUnrecognized(i32),\n}}"
    )?)
}

/// The accessors, and the calls of the macros that implement traits.
pub fn impls(model: &Model) -> Result<String> {
    let mut out = String::new();
    for (id, message) in model.messages.values().enumerate() {
        writeln!(out, "message!({}, {id});", message.path)?;
        let (mut readers, mut editors) = (String::new(), String::new());
        for (slot, field) in message.fields.iter().enumerate() {
            let about = format!(
                "`{}`, of TensorFlow {}.",
                field.declaration(),
                model.spell(&field.releases)
            );
            let deprecated = if field.deprecated {
                "#[deprecated] "
            } else {
                ""
            };
            for (verb, name) in &field.methods {
                let out = if verb.only_reads() {
                    &mut readers
                } else {
                    &mut editors
                };
                writeln!(out, "/// {} {about}", verb.summary())?;
                writeln!(
                    out,
                    "{deprecated}pub fn {name}{}",
                    verb.definition(model, field, slot)
                )?;
            }
        }
        for (
            slot,
            Oneof {
                name,
                path,
                getter,
                clearer,
                members,
                ..
            },
        ) in message.oneofs.iter().enumerate()
        {
            writeln!(
                readers,
                "/// The member of the oneof `{name}` that is set, if one is."
            )?;
            writeln!(
                readers,
                "pub fn {getter}(&'s self) -> Option<{path}<'o>> {{ oneof(&self.0, {slot}) }}"
            )?;
            writeln!(editors, "/// Unsets the oneof `{name}`.")?;
            writeln!(
                editors,
                "pub fn {clearer}(&mut self) {{ clear_oneof(&mut self.0, {slot}) }}"
            )?;
            let members: String = members
                .iter()
                .map(|(variant, slot)| format!(", {slot} {variant}"))
                .collect();
            writeln!(out, "oneof!({path}{members});")?;
        }
        if !readers.is_empty() {
            writeln!(
                out,
                "impl<'s, 'o, M: AsView<'s, 'o>> {}<M> {{\n{readers}}}",
                message.path
            )?;
            writeln!(
                out,
                "impl<M: AsViewMut> {}<M> {{\n{editors}}}",
                message.path
            )?;
        }
    }
    for (id, enumeration) in model.enums.values().enumerate() {
        let variants = enumeration
            .values
            .iter()
            .enumerate()
            .map(|(slot, value)| format!(", {slot} {}", value.variant));
        writeln!(
            out,
            "enumeration!({}, {id}{});",
            enumeration.path,
            variants.collect::<String>()
        )?;
    }
    Ok(out)
}

/// The tables that the runtime binds types by, sorted by name.
pub fn specs(model: &Model) -> Result<String> {
    let mut out = format!(
        "pub static MESSAGES: [MessageSpec; {}] = [\n",
        model.messages.len()
    );
    for (full_name, message) in &model.messages {
        let newest = message.releases.last().ok_or("a type of no release")?;
        writeln!(
            out,
            "MessageSpec {{ name: {full_name:?}, newest: {newest}, fields: &["
        )?;
        for field in &message.fields {
            let shape = match &field.shape {
                Shape::Single => "Single".to_owned(),
                Shape::List => "List".to_owned(),
                Shape::Map(key) => format!("Map(&{})", key.spec()),
            };
            let (name, ty, release) = (&field.name, field.ty.spec(), field.defined_by);
            writeln!(
                out,
                "FieldSpec {{ name: {name:?}, count: {shape}, ty: {ty}, release: {release} }},"
            )?;
        }
        out.push_str("], oneofs: &[");
        for oneof in &message.oneofs {
            let members: Vec<usize> = oneof.members.iter().map(|(_, slot)| *slot).collect();
            write!(
                out,
                "OneofSpec {{ name: {:?}, members: &{members:?} }},",
                oneof.name
            )?;
        }
        out.push_str("] },\n");
    }
    writeln!(
        out,
        "];\npub static ENUMS: [EnumSpec; {}] = [",
        model.enums.len()
    )?;
    for (full_name, enumeration) in &model.enums {
        let newest = enumeration.releases.last().ok_or("a type of no release")?;
        let values: Vec<_> = enumeration
            .values
            .iter()
            .map(|value| (&value.name, value.number))
            .collect();
        writeln!(
            out,
            "EnumSpec {{ name: {full_name:?}, newest: {newest}, values: &{values:?} }},"
        )?;
    }
    Ok(out + "];\n")
}
