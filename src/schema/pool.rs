//! Has prost-reflect validate and resolve a schema's files.
//!
//! The pool gets a plainer copy of each file than the schema keeps. It panics on editions and on
//! odd options, follows chains of public imports only one step and cycles of them forever, and
//! refuses the clashing JSON names that proto2 allows. So editions become proto2, which can express
//! all of their fields; only the standard options stay; public imports are spelt out; and a
//! clashing JSON name is changed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::panic::catch_unwind;

use prost::Message;
use prost_reflect::DescriptorPool;
use prost_reflect::prost_types::field_descriptor_proto::Type;
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
};

use super::compile::camel_case;
use super::descriptor::{File, invalid};
use crate::error::{Printable, Result};
use crate::escape::{escape, unescape};

/// For each file so far, all files that it makes visible by public imports, directly or not.
type Reexports<'a> = HashMap<&'a str, BTreeSet<String>>;

/// The pool of `files`, each of which stands after those that it imports.
pub(super) fn build(files: &[File]) -> Result<DescriptorPool> {
    let mut pool = DescriptorPool::new();
    let mut reexports = Reexports::new();
    for file in files {
        let fault =
            |cause: String| invalid(Printable(&cause).to_string()).about(Printable(&file.name));
        let mut proto = FileDescriptorProto::decode(&file.bytes[..])
            .map_err(|cause| fault(cause.to_string()))?;

        let mut visible = BTreeSet::new();
        for import in &file.imports {
            visible.extend(with_reexports(import, &reexports));
        }
        let mut public = BTreeSet::new();
        for &index in &proto.public_dependency {
            let Some(import) = file.imports.get(index as usize) else {
                return Err(fault("a public import is out of range".into()));
            };
            public.extend(with_reexports(import, &reexports));
        }
        proto.dependency = visible.into_iter().collect();
        reexports.insert(&file.name, public);

        simplify_file(&mut proto);
        // No panic is known to remain. This is for those that are not known.
        let added = catch_unwind(std::panic::AssertUnwindSafe(|| {
            pool.add_file_descriptor_proto(proto)
        }));
        added
            .map_err(|_| fault("the descriptor cannot be validated".into()))?
            .map_err(|cause| fault(cause.to_string()))?;
    }
    Ok(pool)
}

fn with_reexports(import: &str, reexports: &Reexports<'_>) -> BTreeSet<String> {
    let mut files = reexports.get(import).cloned().unwrap_or_default();
    files.insert(import.to_owned());
    files
}

/// Drops the options that a compiler left uninterpreted. Decoding has dropped the custom ones.
macro_rules! drop_uninterpreted {
    ($proto:expr) => {
        if let Some(options) = &mut $proto.options {
            options.uninterpreted_option.clear();
        }
    };
}

pub(super) fn simplify_file(file: &mut FileDescriptorProto) {
    file.syntax.take_if(|syntax| syntax != "proto3");
    file.source_code_info = None;
    file.public_dependency.clear();
    file.weak_dependency.clear();
    drop_uninterpreted!(file);
    for service in &mut file.service {
        drop_uninterpreted!(service);
        for method in &mut service.method {
            drop_uninterpreted!(method);
        }
    }
    let is_proto3 = file.syntax.is_some();
    simplify_scope(
        &mut file.message_type,
        &mut file.enum_type,
        &mut file.extension,
        is_proto3,
    );
}

fn simplify_scope(
    messages: &mut [DescriptorProto],
    enums: &mut [EnumDescriptorProto],
    extensions: &mut [FieldDescriptorProto],
    is_proto3: bool,
) {
    for message in messages {
        drop_uninterpreted!(message);
        for oneof in &mut message.oneof_decl {
            drop_uninterpreted!(oneof);
        }
        for range in &mut message.extension_range {
            range.options = None;
        }
        let mut json_names = HashSet::new();
        for field in &mut message.field {
            simplify_field(field);
            let json_name = field
                .json_name
                .clone()
                .unwrap_or_else(|| camel_case(field.name()));
            if !json_names.insert(json_name) && !is_proto3 {
                field.json_name = Some(format!("{}#{}", field.name(), field.number()));
            }
        }
        simplify_scope(
            &mut message.nested_type,
            &mut message.enum_type,
            &mut message.extension,
            is_proto3,
        );
    }
    for enumeration in enums {
        drop_uninterpreted!(enumeration);
        for value in &mut enumeration.value {
            drop_uninterpreted!(value);
        }
    }
    extensions.iter_mut().for_each(simplify_field);
}

fn simplify_field(field: &mut FieldDescriptorProto) {
    drop_uninterpreted!(field);
    // The pool's arithmetic overflows on an escape such as `\615`, which C++ takes, so it gets the
    // plainest spelling. Compiling the field reports an escape that means nothing.
    if field.r#type() == Type::Bytes {
        field.default_value = field.default_value.take().and_then(|default| {
            let mut bytes = Vec::new();
            unescape(default.as_bytes(), &mut bytes).ok()?;
            let mut spelling = Vec::new();
            escape(&bytes, &mut spelling);
            String::from_utf8(spelling).ok()
        });
    }
}
