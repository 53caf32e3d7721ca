//! The pool that users of prost-reflect get.
//!
//! The pool that validates a schema sees an edition's file as plain proto2, which is enough to
//! resolve its names but not to read or write its messages. Once the types are compiled, the
//! features that bear on the wire are known, and are spelt here the way proto2 spells them.

use prost_reflect::DescriptorPool;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{DescriptorProto, FieldDescriptorProto};

use super::descriptor::invalid;
use super::index::qualify;
use super::{Kind, Schema, Shape};
use crate::error::{Printable, Result};

pub(super) fn build(schema: &Schema) -> Result<DescriptorPool> {
    let pool = schema.pool()?;
    let mut files: Vec<_> = pool.file_descriptor_protos().cloned().collect();
    for file in files.iter_mut().filter(|file| file.syntax() != "proto3") {
        let package = file.package().to_owned();
        spell_scope(
            schema,
            &package,
            &mut file.message_type,
            &mut file.extension,
        );
    }
    if files.iter().eq(pool.file_descriptor_protos()) {
        return Ok(pool.clone());
    }
    let mut exported = DescriptorPool::new();
    exported
        .add_file_descriptor_protos(files)
        .map_err(|cause| invalid(Printable(&cause.to_string()).to_string()))?;
    Ok(exported)
}

fn spell_scope(
    schema: &Schema,
    scope: &str,
    messages: &mut [DescriptorProto],
    extensions: &mut [FieldDescriptorProto],
) {
    for message in messages {
        let full_name = qualify(scope, message.name());
        for field in &mut message.field {
            spell_field(schema, &full_name, field);
        }
        spell_scope(
            schema,
            &full_name,
            &mut message.nested_type,
            &mut message.extension,
        );
    }
    for extension in extensions {
        // The pool has made the name absolute.
        let extendee = extension.extendee().trim_start_matches('.').to_owned();
        spell_field(schema, &extendee, extension);
    }
}

fn spell_field(schema: &Schema, owner: &str, proto: &mut FieldDescriptorProto) {
    let owner = schema.message_id(owner).map(|id| schema.message_def(id));
    let Some(field) = owner.and_then(|owner| owner.field_by_number(proto.number() as u32)) else {
        return;
    };
    if field.packed {
        proto.options.get_or_insert_default().packed = Some(true);
    }
    if field.kind == Kind::Group {
        proto.set_type(Type::Group);
    }
    if field.shape == Shape::Required {
        proto.set_label(Label::Required);
    }
}
