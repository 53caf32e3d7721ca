//! Every type and extension of a schema by name, with its descriptor, ready to be compiled.

use std::mem::take;

use bytes::Bytes;
use hashbrown::HashMap;

use super::descriptor::{EnumProto, FieldProto, File, FileProto, MessageProto};
use super::features::Features;
use super::{EnumId, MessageId};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Index {
    pub files: Vec<File>,
    pub messages: Vec<Declared<MessageProto>>,
    pub enums: Vec<Declared<EnumProto>>,
    pub extensions: Vec<Declared<FieldProto>>,
    symbols: HashMap<Box<str>, Symbol>,
}

/// A descriptor, with what it gets from its surroundings.
pub(super) struct Declared<T> {
    pub full_name: Box<str>,
    pub file: usize,
    /// For a type, its own features; for an extension, those of its scope.
    pub features: Features,
    pub proto: T,
}

impl Declared<MessageProto> {
    pub fn is_map_entry(&self) -> bool {
        self.proto.options.map_entry
    }
}

#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Message(MessageId),
    Enum(EnumId),
}

impl Index {
    pub fn new(files: impl IntoIterator<Item = Bytes>) -> Result<Self> {
        let mut index = Self::default();
        for bytes in files {
            let file = FileProto::read(&bytes)?;
            let features = Features::of_file(&file)?;
            index.add_scope(
                &file.package,
                features,
                file.message_type,
                file.enum_type,
                file.extension,
            );
            index.files.push(File {
                name: file.name,
                imports: file.dependency,
                bytes,
            });
        }
        index
            .symbols
            .reserve(index.messages.len() + index.enums.len());
        for (id, message) in (0..).zip(&index.messages) {
            let symbol = Symbol::Message(MessageId(id));
            index.symbols.insert(message.full_name.clone(), symbol);
        }
        for (id, enumeration) in (0..).zip(&index.enums) {
            let symbol = Symbol::Enum(EnumId(id));
            index.symbols.insert(enumeration.full_name.clone(), symbol);
        }
        Ok(index)
    }

    pub fn symbol(&self, full_name: &str) -> Option<Symbol> {
        self.symbols.get(full_name).copied()
    }

    fn add_scope(
        &mut self,
        scope: &str,
        features: Features,
        messages: Vec<MessageProto>,
        enums: Vec<EnumProto>,
        extensions: Vec<FieldProto>,
    ) {
        // The file itself is pushed after its types.
        let file = self.files.len();
        for mut proto in messages {
            let full_name = qualify(scope, &proto.name);
            let features = features.with(&proto.options.features);
            let messages = take(&mut proto.nested_type);
            let enums = take(&mut proto.enum_type);
            let extensions = take(&mut proto.extension);
            self.messages.push(Declared {
                full_name: full_name.clone(),
                file,
                features,
                proto,
            });
            self.add_scope(&full_name, features, messages, enums, extensions);
        }
        for proto in enums {
            let features = features.with(&proto.options.features);
            self.enums.push(Declared {
                full_name: qualify(scope, &proto.name),
                file,
                features,
                proto,
            });
        }
        for proto in extensions {
            self.extensions.push(Declared {
                full_name: qualify(scope, &proto.name),
                file,
                features,
                proto,
            });
        }
    }
}

pub(super) fn qualify(scope: &str, name: &str) -> Box<str> {
    if scope.is_empty() {
        name.into()
    } else {
        [scope, ".", name].concat().into()
    }
}
