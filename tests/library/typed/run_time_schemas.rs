//! Newtypes over a schema that did not exist when they were compiled.

use once_cell::sync::Lazy;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::attr_value::Value as Attr;
use tfproto::typed::tensorflow::{
    AttrValue, DataType, GpuOptions, GraphDef, NodeDef, TensorProto, VersionDef,
};
use tfproto::{ErrorKind, Result, Schema};

const PROTO: &str = r#"
    syntax = "proto2";
    package tensorflow;

    message GraphDef { repeated NodeDef node = 7; optional VersionDef versions = 1; }
    message NodeDef {
        optional string op = 1 [default = "NoOp"];  // renumbered, with a default
        required string name = 2;
        optional string input = 3;                  // no longer a list
        map<string, AttrValue> attr = 4;
        optional int32 priority = 5;                // added; `device` is removed
    }
    message AttrValue {
        oneof content { string s = 1; sint32 i = 2; double f = 3; DataType type = 4; uint64 huge = 5; }
    }
    enum DataType { DT_INVALID = 0; DT_FLOAT = 7; DT_QUBIT = 1; }
    message VersionDef { optional int64 producer = 1; optional int32 min_consumer = 2; }
    message GPUOptions { optional float per_process_gpu_memory_fraction = 1; }
    message TensorProto { repeated float double_val = 1; repeated uint32 int64_val = 2; repeated sfixed32 int_val = 3; }
"#;

static FUTURE: Lazy<Schema> = Lazy::new(|| {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("future.proto"), PROTO).unwrap();
    Schema::builder()
        .add_source(folder.path().join("future.proto"))
        .unwrap()
        .build()
        .unwrap()
});

#[test]
fn renumbered_fields_and_new_defaults_are_followed() -> Result<()> {
    let mut node = NodeDef::new_in(&FUTURE)?;
    assert_eq!((node.op(), node.has_op()), ("NoOp", false));
    assert_eq!(
        node.check_required().unwrap_err().kind(),
        ErrorKind::MissingRequired
    );
    node.set_op("Add")?;
    node.set_name("a")?;
    node.check_required()?;
    assert_eq!(node.encode_to_vec()?, b"\x0a\x03Add\x12\x01a");
    Ok(())
}

#[test]
fn a_removed_field_is_named_with_its_schema() -> Result<()> {
    let mut node = NodeDef::new_in(&FUTURE)?;
    assert_eq!((node.device(), node.has_device()), ("", false));
    let error = node.set_device("/CPU:0").unwrap_err();
    assert_eq!(
        error.to_string(),
        "tensorflow.NodeDef has no field `device` in the loaded schema"
    );
    Ok(())
}

#[test]
fn an_added_field_is_reached_dynamically_and_survives_typed_edits() -> Result<()> {
    let mut node = NodeDef::decode_in(&FUTURE, vec![0x28, 9])?;
    node.set_name("a")?;
    assert_eq!(node.as_dynamic().get("priority")?.as_i64(), Some(9));
    node.as_dynamic_mut().set("priority", 10)?;
    node.set_op("b")?;
    assert_eq!(node.encode_canonical()?, b"\x0a\x01b\x12\x01a\x28\x0a");
    Ok(())
}

#[test]
fn a_narrower_field_takes_the_values_that_fit() -> Result<()> {
    let mut attr = AttrValue::new_in(&FUTURE)?;
    attr.set_s(b"text")?;
    assert_eq!(attr.s(), b"text");
    assert_eq!(attr.take_s().unwrap(), "text");
    attr.set_i(-2)?;
    assert_eq!(
        attr.set_i(1 << 31).unwrap_err().kind(),
        ErrorKind::InvalidValue
    );
    assert_eq!((attr.i(), attr.encode_to_vec()?), (-2, vec![0x10, 3]));

    let mut gpu = GpuOptions::new_in(&FUTURE)?;
    gpu.set_per_process_gpu_memory_fraction(0.25)?;
    assert_eq!(
        gpu.set_per_process_gpu_memory_fraction(0.1)
            .unwrap_err()
            .kind(),
        ErrorKind::InvalidValue
    );
    assert_eq!(gpu.per_process_gpu_memory_fraction(), 0.25);

    let mut tensor =
        TensorProto::parse_text_in(&FUTURE, "double_val: 0.5 int64_val: 4294967295 int_val: -1")?;
    tensor.double_val_mut()?.push(1.5)?;
    assert!(tensor.int64_val_mut()?.push(-1).is_err());
    assert_eq!(tensor.double_val().to_vec(), [0.5, 1.5]);
    assert_eq!(
        (tensor.int64_val().to_vec(), tensor.int_val().to_vec()),
        (vec![4294967295], vec![-1])
    );
    Ok(())
}

#[test]
fn a_retyped_field_that_is_set_stops_the_conversion_at_any_depth() -> Result<()> {
    let error =
        GraphDef::parse_text_in(&FUTURE, "node {} node { attr { key: 'x' value { f: 1 } } }")
            .unwrap_err();
    assert_eq!(
        error.to_string(),
        "tensorflow.AttrValue.f is of type double in the loaded schema, but its accessors are for float, \
         inside node[1].attr[x].f; reach this field through the dynamic message"
    );
    assert_eq!(
        NodeDef::parse_text_in(&FUTURE, "input: 'x'")
            .unwrap_err()
            .path(),
        Some("input")
    );

    let mut node = NodeDef::parse_text_in(&FUTURE, "name: 'a'")?;
    assert!(node.input().is_empty());
    assert_eq!(
        node.set_input(["x"]).unwrap_err().kind(),
        ErrorKind::InvalidValue
    );
    Ok(())
}

#[test]
fn no_typed_edit_fills_a_retyped_field() -> Result<()> {
    let mut graph = GraphDef::new_in(&FUTURE)?;
    let versions = VersionDef::parse_text("producer: 27")?;
    assert_eq!(
        graph.set_versions(versions).unwrap_err().path(),
        Some("producer")
    );
    let other = GraphDef::parse_text("versions { producer: 27 }")?;
    assert_eq!(
        graph.merge(&other).unwrap_err().path(),
        Some("versions.producer")
    );
    assert_eq!(
        graph
            .merge_from_bytes(vec![0x0a, 2, 8, 27])
            .unwrap_err()
            .path(),
        Some("versions.producer")
    );
    assert_eq!(graph.encode_to_vec()?, b"");

    graph.node_mut()?.push(NodeDef::parse_text("name: 'a'")?)?;
    assert_eq!(graph.encode_to_vec()?, b"\x3a\x03\x12\x01a");
    Ok(())
}

#[test]
fn new_members_and_values_are_unrecognized() -> Result<()> {
    let mut attr = AttrValue::parse_text_in(&FUTURE, "huge: 1")?;
    assert!(matches!(attr.value(), Some(Attr::Unrecognized(field)) if field.name() == "huge"));
    attr.clear_value();
    assert_eq!(attr.value(), None);

    assert_eq!(
        AttrValue::parse_text_in(&FUTURE, "type: DT_QUBIT")?.r#type(),
        DataType::Unrecognized(1)
    );
    attr.set_type(DataType::DtFloat)?;
    assert_eq!(
        (attr.value(), attr.encode_to_vec()?),
        (Some(Attr::Type(DataType::DtFloat)), vec![0x20, 7])
    );
    Ok(())
}
