//! Conversions to and from prost and prost-reflect.

use prost::Message;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet,
};
use prost_reflect::{DescriptorPool, ReflectMessage};
use tfproto::interop::prost_0_14::*;
use tfproto::{ErrorKind, Result, Schema};

#[derive(Message, PartialEq)]
struct Graph {
    #[prost(message, repeated, tag = "1")]
    node: Vec<Node>,
}

#[derive(Message, PartialEq)]
struct Node {
    #[prost(string, tag = "1")]
    name: String,
}

fn field(name: &str, number: i32, label: Label, ty: Type) -> FieldDescriptorProto {
    let name = Some(name.into());
    let number = Some(number);
    FieldDescriptorProto {
        name,
        number,
        label: Some(label.into()),
        r#type: Some(ty.into()),
        ..Default::default()
    }
}

fn file_with(message: &str, field: Vec<FieldDescriptorProto>) -> FileDescriptorProto {
    FileDescriptorProto {
        name: Some("test.proto".into()),
        package: Some("tensorflow".into()),
        message_type: vec![DescriptorProto {
            name: Some(message.into()),
            field,
            ..Default::default()
        }],
        ..Default::default()
    }
}

#[test]
fn prost_messages_go_both_ways() -> Result<()> {
    let ty = Schema::latest().message("GraphDef")?;
    let graph = Graph {
        node: vec![Node { name: "a".into() }],
    };
    let dynamic = from_prost(&ty, &graph)?;
    assert_eq!(dynamic, ty.parse_text("node { name: 'a' }")?);
    assert_eq!(to_prost::<Graph>(&dynamic)?, graph);
    Ok(())
}

#[test]
fn what_prost_would_drop_or_refuse_is_an_error() -> Result<()> {
    let graph = Schema::latest()
        .message("GraphDef")?
        .parse_text("node { name: 'a' } node { op: 'Add' }")?;
    let error = to_prost::<Graph>(&graph).unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (ErrorKind::DataLoss, Some("node[1].op"))
    );

    let unknown = graph.message_type().decode_slice(&[0x78, 1])?;
    assert_eq!(
        to_prost::<Graph>(&unknown).unwrap_err().kind(),
        ErrorKind::DataLoss
    );
    let versions = Schema::latest()
        .message("VersionDef")?
        .parse_text("producer: 1")?;
    assert_eq!(
        to_prost::<Graph>(&versions).unwrap_err().kind(),
        ErrorKind::InvalidValue
    );
    Ok(())
}

#[test]
fn reflected_messages_go_both_ways() -> Result<()> {
    let ty = Schema::latest().message("ConfigProto")?;
    let config = ty.decode_slice(include_bytes!("../fixtures/config.pb"))?;
    let reflected = to_reflect(&config)?;
    assert_eq!(reflected.descriptor(), message_descriptor(&ty)?);
    assert_eq!(
        reflected
            .get_field_by_name("allow_soft_placement")
            .unwrap()
            .as_bool(),
        Some(true)
    );
    assert_eq!(from_reflect(&ty, &reflected)?, config);

    let error = from_reflect(&Schema::latest().message("GraphDef")?, &reflected).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a tensorflow.ConfigProto is not a tensorflow.GraphDef"
    );
    Ok(())
}

#[test]
fn a_negative_zero_that_prost_reflect_would_drop_is_an_error() -> Result<()> {
    let options = Schema::latest()
        .message("GPUOptions")?
        .parse_text("per_process_gpu_memory_fraction: -0.0")?;
    assert_eq!(
        to_reflect(&options).unwrap_err().path(),
        Some("per_process_gpu_memory_fraction")
    );
    Ok(())
}

#[test]
fn a_message_of_another_pool_goes_by_names() -> Result<()> {
    let file = file_with(
        "VersionDef",
        vec![field("producer", 2, Label::Optional, Type::Int32)],
    );
    let pool =
        DescriptorPool::from_file_descriptor_set(FileDescriptorSet { file: vec![file] }).unwrap();
    let descriptor = pool.get_message_by_name("tensorflow.VersionDef").unwrap();
    let reflected = prost_reflect::DynamicMessage::decode(descriptor, &[0x10, 27][..]).unwrap();

    assert_eq!(
        from_reflect(&Schema::latest().message("VersionDef")?, &reflected)?.encode_to_vec()?,
        [8, 27]
    );
    assert_eq!(
        from_reflect(&schema_from_pool(&pool)?.message("VersionDef")?, &reflected)?.to_text(),
        "producer: 27\n"
    );
    Ok(())
}

#[test]
fn every_type_field_and_enum_has_its_descriptor() -> Result<()> {
    for schema in [Schema::tensorflow("1.15")?, Schema::latest()] {
        for ty in schema.messages() {
            for field in ty.fields() {
                let descriptor = field_descriptor(field)?;
                assert_eq!(
                    (descriptor.full_name(), descriptor.is_packed()),
                    (field.full_name(), field.is_packed())
                );
                assert_eq!(
                    extension_descriptor(field).unwrap_err().kind(),
                    ErrorKind::UnknownName
                );
            }
        }
        for ty in schema.enums() {
            assert_eq!(enum_descriptor(ty)?.full_name(), ty.full_name());
        }
        assert_eq!(
            schema_from_pool(&descriptor_pool(&schema)?)?
                .messages()
                .count(),
            schema.messages().count()
        );
    }
    Ok(())
}

#[test]
fn prost_reflect_writes_an_edition_as_the_edition_says() -> Result<()> {
    let child = |name, number| FieldDescriptorProto {
        type_name: Some(".tensorflow.Tree".into()),
        ..field(name, number, Label::Optional, Type::Message)
    };
    let mut file = file_with(
        "Tree",
        vec![
            field("sizes", 1, Label::Repeated, Type::Int32),
            child("child", 2),
        ],
    );
    file.syntax = Some("editions".into());
    file.message_type[0]
        .extension_range
        .push(Default::default());
    (
        file.message_type[0].extension_range[0].start,
        file.message_type[0].extension_range[0].end,
    ) = (Some(3), Some(4));
    file.extension.push(FieldDescriptorProto {
        extendee: Some("Tree".into()),
        ..child("twin", 3)
    });
    // prost-types lacks `edition: EDITION_2023` and `options { features { message_encoding: DELIMITED } }`.
    let file = [
        &file.encode_to_vec()[..],
        b"\x70\xe8\x07",
        b"\x42\x05\x92\x03\x02\x28\x02",
    ]
    .concat();
    let mut set = Vec::new();
    prost::encoding::bytes::encode(1, &file, &mut set);

    let ty = Schema::from_descriptor_set(set)?.message("Tree")?;
    assert!(field_descriptor(ty.field("sizes")?)?.is_packed());
    assert!(field_descriptor(ty.field("child")?)?.is_group());
    assert!(extension_descriptor(ty.field(3)?)?.is_group());
    let bytes = [0x0a, 2, 1, 2, 0x13, 0x14, 0x1b, 0x1c];
    assert_eq!(
        to_reflect(&ty.decode_slice(&bytes)?)?.encode_to_vec(),
        bytes
    );
    Ok(())
}
