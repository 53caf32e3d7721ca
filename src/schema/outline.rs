//! A file as the list of its top-level definitions, which is what layering takes apart and joins.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;
use prost::Message;
use prost_reflect::prost_types::field_descriptor_proto::Type;
use prost_reflect::prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};

use super::compile::camel_case;
use super::descriptor::{File, invalid};
use super::index::qualify;
use crate::error::{Printable, Result};
use crate::wire::{Reader, WireType, Writer};

// Field numbers of `FileDescriptorProto`.
const NAME: u32 = 1;
const IMPORT: u32 = 3;
const MESSAGE: u32 = 4;
const ENUM: u32 = 5;
const SERVICE: u32 = 6;
const EXTENSION: u32 = 7;
const SOURCE_INFO: u32 = 9;
const PUBLIC_IMPORT: u32 = 10;
const WEAK_IMPORT: u32 = 11;

pub(super) struct Outline {
    pub name: String,
    pub imports: Vec<Import>,
    pub definitions: Vec<Definition>,
    original: File,
    original_definitions: usize,
}

pub(super) struct Import {
    pub name: String,
    pub is_public: bool,
}

/// A top-level message, enum, service or extension.
pub(super) struct Definition {
    /// Its own full name, then those of the types nested in it, or of an enum's values.
    pub symbols: Vec<Box<str>>,
    /// The full names of the types that it uses.
    pub references: Vec<Box<str>>,
    /// What two compilers' output for one source has in common.
    essence: Vec<u8>,
    is_proto3: bool,
    /// Its field number in the file, and its place among the fields of that number.
    place: (u32, usize),
}

impl Definition {
    pub fn name(&self) -> &str {
        &self.symbols[0]
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name() == other.name()
            && self.is_proto3 == other.is_proto3
            && self.essence == other.essence
    }

    fn add_message(&mut self, scope: &str, message: &mut DescriptorProto) {
        let name = qualify(scope, message.name());
        self.symbols.push(name.clone());
        for nested in &message.enum_type {
            self.symbols.push(qualify(&name, nested.name()));
        }
        for field in message.field.iter_mut().chain(&mut message.extension) {
            self.add_field(field);
        }
        for nested in &mut message.nested_type {
            self.add_message(&name, nested);
        }
    }

    /// Notes the types that `field` uses, and evens out what compilers spell differently.
    fn add_field(&mut self, field: &mut FieldDescriptorProto) {
        self.refer_to([field.type_name(), field.extendee()]);
        // Go's descriptors spell out every JSON name, and Python's and C++'s only the unusual ones.
        let usual = camel_case(field.name());
        field.json_name.take_if(|name| *name == usual);
        // Compilers spell a float each in their own way.
        let value = field.default_value().parse::<f64>();
        match (field.r#type(), value) {
            (Type::Float, Ok(value)) => field.default_value = Some((value as f32).to_string()),
            (Type::Double, Ok(value)) => field.default_value = Some(value.to_string()),
            _ => {}
        }
    }

    fn refer_to(&mut self, names: [&str; 2]) {
        for name in names {
            if let Some(full_name) = name.strip_prefix('.') {
                self.references.push(full_name.into());
            }
        }
    }
}

impl Outline {
    pub fn new(file: &File) -> Result<Self> {
        let proto = FileDescriptorProto::decode(&file.bytes[..]);
        let mut proto = proto.map_err(|cause| {
            invalid(format!(
                "the descriptor of {} is damaged: {cause}",
                Printable(&file.name)
            ))
        })?;
        let definitions = definitions_of(&mut proto);
        let mut imports = Vec::new();
        for (index, name) in (0..).zip(&file.imports) {
            imports.push(Import {
                name: name.clone(),
                is_public: proto.public_dependency.contains(&index),
            });
        }
        Ok(Self {
            name: file.name.clone(),
            imports,
            original: file.clone(),
            original_definitions: definitions.len(),
            definitions,
        })
    }

    /// The file: its original bytes, unless it was renamed, gained imports or lost definitions.
    pub fn into_file(self) -> File {
        let Self {
            name,
            imports,
            definitions,
            original,
            original_definitions,
        } = self;
        if name == original.name
            && imports.len() == original.imports.len()
            && definitions.len() == original_definitions
        {
            return original;
        }
        let kept: HashSet<_> = definitions
            .iter()
            .map(|definition| definition.place)
            .collect();
        let mut writer = header(&name, &imports);
        // How many definitions of each kind have gone by.
        let mut counts: HashMap<u32, usize> = HashMap::new();
        for field in Reader::new(&original.bytes) {
            let is_kept = match field.number {
                MESSAGE | ENUM | SERVICE | EXTENSION => {
                    let count = counts.entry(field.number).or_default();
                    let place = (field.number, *count);
                    *count += 1;
                    kept.contains(&place)
                }
                // The header has these anew, and source information refers to places that have
                // moved.
                NAME | IMPORT | PUBLIC_IMPORT | WEAK_IMPORT | SOURCE_INFO => false,
                _ => true,
            };
            if is_kept {
                writer.raw(&original.bytes[field.span]);
            }
        }
        finish(name, imports, writer)
    }
}

fn definitions_of(file: &mut FileDescriptorProto) -> Vec<Definition> {
    let package = file.package().to_owned();
    let is_proto3 = file.syntax() == "proto3";
    let blank = |number, index| Definition {
        symbols: Vec::new(),
        references: Vec::new(),
        essence: Vec::new(),
        is_proto3,
        place: (number, index),
    };
    let mut definitions = Vec::new();
    for (index, message) in file.message_type.iter_mut().enumerate() {
        let mut definition = blank(MESSAGE, index);
        definition.add_message(&package, message);
        definition.essence = message.encode_to_vec();
        definitions.push(definition);
    }
    for (index, enumeration) in file.enum_type.iter().enumerate() {
        let mut definition = blank(ENUM, index);
        definition
            .symbols
            .push(qualify(&package, enumeration.name()));
        // As in C++, the values are names in the scope around their enum.
        for value in &enumeration.value {
            definition.symbols.push(qualify(&package, value.name()));
        }
        definition.essence = enumeration.encode_to_vec();
        definitions.push(definition);
    }
    for (index, service) in file.service.iter().enumerate() {
        let mut definition = blank(SERVICE, index);
        definition.symbols.push(qualify(&package, service.name()));
        for method in &service.method {
            definition.refer_to([method.input_type(), method.output_type()]);
        }
        definition.essence = service.encode_to_vec();
        definitions.push(definition);
    }
    for (index, extension) in file.extension.iter_mut().enumerate() {
        let mut definition = blank(EXTENSION, index);
        definition.symbols.push(qualify(&package, extension.name()));
        definition.add_field(extension);
        definition.essence = extension.encode_to_vec();
        definitions.push(definition);
    }
    definitions
}

/// A file that only passes on what `targets` define.
pub(super) fn forwarding_file(name: &str, targets: impl IntoIterator<Item = String>) -> File {
    let imports: Vec<_> = targets
        .into_iter()
        .map(|name| Import {
            name,
            is_public: true,
        })
        .collect();
    let writer = header(name, &imports);
    finish(name.to_owned(), imports, writer)
}

fn header(name: &str, imports: &[Import]) -> Writer {
    let mut writer = Writer::default();
    writer.delimited(NAME, name.as_bytes());
    for (index, import) in (0..).zip(imports) {
        writer.delimited(IMPORT, import.name.as_bytes());
        if import.is_public {
            writer.tag(PUBLIC_IMPORT, WireType::Varint);
            writer.varint(index);
        }
    }
    writer
}

fn finish(name: String, imports: Vec<Import>, writer: Writer) -> File {
    let imports = imports.into_iter().map(|import| import.name).collect();
    File {
        name,
        imports,
        bytes: Bytes::from(writer.finish()),
    }
}
