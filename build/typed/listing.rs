//! Lists the generated API for the stability test: a line for each type, and under it one for each
//! of its parts. A line says only what must never change, so a new release can only add lines.

use std::fmt::Write;

use heck::ToSnakeCase;

use super::accessors::Verb;
use super::model::{Field, Model, Shape};
use crate::Result;

pub fn of(model: &Model) -> Result<String> {
    let mut out = String::new();
    for (full_name, message) in &model.messages {
        writeln!(out, "struct {} = {full_name}", message.path)?;
        for field in &message.fields {
            let ty = rust_type(model, field);
            writeln!(out, "  {}: {ty} ({})", field.name, methods(field))?;
            if let Some(name) = &field.consuming_method {
                writeln!(out, "  {name}")?;
            }
        }
        for oneof in &message.oneofs {
            let methods = format!("{} {}", oneof.getter, oneof.clearer);
            writeln!(out, "  oneof {}: {} ({methods})", oneof.name, oneof.path)?;
            for (variant, slot) in &oneof.members {
                let member = &message.fields[*slot].name;
                writeln!(out, "  {}::{variant} = {member}", oneof.path.name)?;
            }
        }
    }
    for (full_name, enumeration) in &model.enums {
        writeln!(out, "enum {} = {full_name}", enumeration.path)?;
        for value in &enumeration.values {
            writeln!(out, "  {} = {} {}", value.variant, value.name, value.number)?;
        }
    }
    Ok(out)
}

fn rust_type(model: &Model, field: &Field) -> String {
    let element = model.element(&field.ty);
    match &field.shape {
        Shape::Single => element,
        Shape::List => format!("List<{element}>"),
        Shape::Map(key) => format!("Map<{}, {element}>", model.element(key)),
    }
}

/// A letter for each accessor with the usual name, and any other name in full.
fn methods(field: &Field) -> String {
    let mut spelt = String::new();
    for (verb, name) in &field.methods {
        spelt.push(match verb {
            Verb::Get => 'g',
            Verb::Has => 'h',
            Verb::Set => 's',
            Verb::Clear => 'c',
            Verb::Mutate => 'm',
            Verb::Take => 't',
        });
        if *name != verb.method(&field.name.to_snake_case()) {
            spelt += &format!("={name} ");
        }
    }
    spelt.trim_end().to_owned()
}
