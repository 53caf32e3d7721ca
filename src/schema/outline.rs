//! A file as the list of its top-level definitions, which is what layering takes apart and joins.

use std::collections::HashSet;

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
const DEFINITIONS: [u32; 4] = [4, 5, 6, 7];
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
    essence: (bool, Vec<u8>),
    /// Its field number in the file, and its place among the fields of that number.
    place: (u32, usize),
}

impl Definition {
    pub fn name(&self) -> &str {
        &self.symbols[0]
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name() == other.name() && self.essence == other.essence
    }

    fn add_message(&mut self, scope: &str, message: &mut DescriptorProto) {
        let name = qualify(scope, message.name());
        self.symbols.push(name.clone());
        self.symbols.extend(
            message
                .enum_type
                .iter()
                .map(|nested| qualify(&name, nested.name())),
        );
        message
            .field
            .iter_mut()
            .chain(&mut message.extension)
            .for_each(|field| self.add_field(field));
        message
            .nested_type
            .iter_mut()
            .for_each(|nested| self.add_message(&name, nested));
    }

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
        self.references.extend(
            names
                .iter()
                .filter_map(|name| name.strip_prefix('.'))
                .map(Box::from),
        );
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
        let (package, is_proto3) = (proto.package().to_owned(), proto.syntax() == "proto3");
        let [messages, enums, services, extensions] = DEFINITIONS;
        let mut definitions = Vec::new();
        let mut define = |place, describe: &mut dyn FnMut(&mut Definition) -> Vec<u8>| {
            let mut definition = Definition {
                symbols: vec![],
                references: vec![],
                essence: (is_proto3, vec![]),
                place,
            };
            definition.essence.1 = describe(&mut definition);
            definitions.push(definition);
        };
        for (index, message) in proto.message_type.iter_mut().enumerate() {
            define((messages, index), &mut |definition| {
                definition.add_message(&package, message);
                message.encode_to_vec()
            });
        }
        for (index, enumeration) in proto.enum_type.iter().enumerate() {
            define((enums, index), &mut |definition| {
                let names = [enumeration.name()]
                    .into_iter()
                    .chain(enumeration.value.iter().map(|value| value.name()));
                definition
                    .symbols
                    .extend(names.map(|name| qualify(&package, name)));
                enumeration.encode_to_vec()
            });
        }
        for (index, service) in proto.service.iter().enumerate() {
            define((services, index), &mut |definition| {
                definition.symbols.push(qualify(&package, service.name()));
                service
                    .method
                    .iter()
                    .for_each(|call| definition.refer_to([call.input_type(), call.output_type()]));
                service.encode_to_vec()
            });
        }
        for (index, extension) in proto.extension.iter_mut().enumerate() {
            define((extensions, index), &mut |definition| {
                definition.symbols.push(qualify(&package, extension.name()));
                definition.add_field(extension);
                extension.encode_to_vec()
            });
        }
        let import = |(index, name)| Import {
            name,
            is_public: proto.public_dependency.contains(&index),
        };
        Ok(Self {
            name: file.name.clone(),
            imports: (0..)
                .zip(file.imports.iter().cloned())
                .map(import)
                .collect(),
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
        let mut seen = DEFINITIONS.map(|_| 0..);
        for field in Reader::new(&original.bytes) {
            let is_kept = match DEFINITIONS
                .iter()
                .position(|&number| number == field.number)
            {
                Some(kind) => seen[kind]
                    .next()
                    .is_some_and(|index| kept.contains(&(field.number, index))),
                None => {
                    ![NAME, IMPORT, PUBLIC_IMPORT, WEAK_IMPORT, SOURCE_INFO].contains(&field.number)
                }
            };
            if is_kept {
                writer.raw(&original.bytes[field.span]);
            }
        }
        finish(name, imports, writer)
    }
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
