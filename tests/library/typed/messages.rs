//! What every message and every singular field can do.

use tfproto::prelude::*;
use tfproto::typed::tensorflow::attr_value::Value as Attr;
use tfproto::typed::tensorflow::trackable_object_graph::TrackableObject;
use tfproto::typed::tensorflow::{
    AttrValue, DataType, GraphDef, NodeDef, TensorProto, VersionDef, op_def::AttrDef,
};
use tfproto::typed::toco::InputArrayShape;
use tfproto::{ErrorKind, MessageMut, MessageRef, Result, UnknownValue};

#[test]
fn a_new_message_is_empty_and_clones_are_independent() -> Result<()> {
    let mut node = NodeDef::new();
    assert_eq!(node, NodeDef::default());
    assert_eq!(node.encoded_len()?, 0);
    node.set_op("Add")?;
    let copy = node.clone();
    node.clear();
    assert_eq!((node.op(), copy.op()), ("", "Add"));
    assert_ne!(node, copy);
    Ok(())
}

#[test]
fn each_format_reads_what_it_writes() -> Result<()> {
    let versions = VersionDef::decode_slice(&[8, 27, 16, 12])?;
    assert_eq!(versions.encoded_len()?, 4);
    let mut written = Vec::new();
    versions.encode(&mut written)?;
    assert_eq!(written, [8, 27, 16, 12]);

    assert_eq!(versions.to_text(), "producer: 27\nmin_consumer: 12\n");
    assert_eq!(versions.to_string(), versions.to_text());
    assert_eq!(VersionDef::parse_text(versions.to_text())?, versions);
    assert_eq!(
        format!("{versions:?}"),
        format!("{:?}", versions.as_dynamic())
    );

    let json = serde_json::to_string(&versions).unwrap();
    assert_eq!(json, r#"{"producer":27,"minConsumer":12}"#);
    assert_eq!(serde_json::from_str::<VersionDef>(&json).unwrap(), versions);
    assert_eq!(VersionDef::parse_json(versions.to_json()?)?, versions);
    assert!(
        serde_json::from_str::<VersionDef>(r#"{"produce":1}"#)
            .unwrap_err()
            .to_string()
            .contains("produce")
    );
    Ok(())
}

#[test]
fn merging_replaces_values_and_appends_lists() -> Result<()> {
    let mut node = NodeDef::parse_text("name: 'a' op: 'Add' input: 'x'")?;
    let graph = GraphDef::parse_text("node { name: 'b' input: 'y' }")?;
    node.merge(&graph.node().get(0).unwrap())?;
    node.merge_from_bytes(&b"\x1a\x01z"[..])?;
    assert_eq!(
        node,
        NodeDef::parse_text("name: 'b' op: 'Add' input: ['x', 'y', 'z']")?
    );
    assert_eq!(
        node.merge_from_bytes(&b"\x1a\x05z"[..]).unwrap_err().kind(),
        ErrorKind::Truncated
    );
    Ok(())
}

#[test]
fn unknown_fields_survive_edits_until_they_are_cleared() -> Result<()> {
    let mut versions = VersionDef::decode_slice(&[0x78, 7])?;
    versions.set_producer(1)?;
    let unknown: Vec<_> = versions
        .unknown_fields()
        .map(|field| (field.number(), field.value()))
        .collect();
    assert_eq!(unknown, [(15, UnknownValue::Varint(7))]);
    assert_eq!(versions.encode_canonical()?, [8, 1, 0x78, 7]);
    versions.clear_unknown_fields();
    assert_eq!(versions.encode_to_vec()?, [8, 1]);
    Ok(())
}

#[test]
fn the_descriptor_gives_field_numbers_and_the_file() -> Result<()> {
    let ty = NodeDef::descriptor();
    assert_eq!(
        (ty.full_name(), ty.field("attr")?.number()),
        ("tensorflow.NodeDef", 5)
    );
    assert!(
        ty.file_descriptor()
            .starts_with(b"\x0a\x28tensorflow/core/framework/node_def.proto")
    );
    assert_eq!(NodeDef::new().message_type(), *ty);
    assert_eq!(
        InputArrayShape::descriptor().full_name(),
        "toco.InputArrayShape"
    );
    Ok(())
}

#[test]
fn a_cast_checks_the_name_of_the_type_in_every_form() -> Result<()> {
    let mut node = NodeDef::descriptor().parse_text("op: 'Add'")?;
    assert_eq!(NodeDef::try_from(node.as_view())?.op(), "Add");
    NodeDef::<MessageMut<'_>>::from_dynamic(node.as_mut())?.set_op("Mul")?;
    assert_eq!(NodeDef::try_from(node.clone())?.op(), "Mul");

    let expected = "a tensorflow.NodeDef is not a tensorflow.GraphDef";
    assert_eq!(
        GraphDef::try_from(node.as_view()).unwrap_err().to_string(),
        expected
    );
    assert_eq!(GraphDef::try_from(node).unwrap_err().to_string(), expected);
    Ok(())
}

#[test]
fn what_a_view_gives_outlives_the_view() -> Result<()> {
    fn first_op(graph: GraphDef<MessageRef<'_>>) -> Option<&str> {
        Some(graph.node().first()?.op())
    }
    fn is_shareable(_: impl Send + Sync + 'static) {}

    let mut graph = GraphDef::parse_text("node { op: 'Add' }")?;
    assert_eq!(first_op(graph.as_view()), Some("Add"));
    assert_eq!(first_op(graph.as_mut().as_view()), Some("Add"));
    is_shareable(graph.node().get(0).unwrap().detach());
    Ok(())
}

#[test]
fn an_unset_message_reads_as_empty_and_editing_sets_it() -> Result<()> {
    let mut graph = GraphDef::new();
    assert_eq!(
        (graph.has_versions(), graph.versions().producer()),
        (false, 0)
    );
    assert_eq!(graph.take_versions(), None);

    graph.versions_mut()?.set_producer(27)?;
    let versions = graph.take_versions().unwrap();
    assert_eq!((graph.has_versions(), versions.producer()), (false, 27));

    graph.set_versions(versions.as_view())?;
    assert_eq!(graph.versions(), versions);
    graph.clear_versions();
    assert_eq!(graph.encode_to_vec()?, b"");
    Ok(())
}

#[test]
fn strings_and_bytes_can_be_taken_and_bytes_are_not_copied() -> Result<()> {
    let mut node = NodeDef::parse_text("name: 'a'")?;
    assert_eq!(
        (node.take_name(), node.take_name()),
        (Some("a".into()), None)
    );

    let mut tensor = TensorProto::new();
    let weights = vec![1, 2, 3, 4];
    let address = weights.as_ptr();
    tensor.set_tensor_content(weights)?;
    assert_eq!(tensor.tensor_content(), [1, 2, 3, 4]);
    assert_eq!(tensor.take_tensor_content().unwrap().as_ptr(), address);
    assert!(!tensor.has_tensor_content());
    Ok(())
}

#[test]
fn a_oneof_has_the_member_that_was_set_last() -> Result<()> {
    let mut attr = AttrValue::new();
    assert_eq!(attr.value(), None);
    attr.set_s(b"\xff")?;
    assert_eq!(attr.value(), Some(Attr::S(b"\xff")));
    attr.set_i(0)?;
    assert_eq!(
        (attr.value(), attr.has_s(), attr.has_i()),
        (Some(Attr::I(0)), false, true)
    );
    attr.clear_s();
    assert_eq!((attr.take_tensor(), attr.value()), (None, Some(Attr::I(0))));
    attr.shape_mut()?.set_unknown_rank(true)?;
    assert!(matches!(attr.value(), Some(Attr::Shape(shape)) if shape.unknown_rank()));
    attr.clear_value();
    assert_eq!((attr.value(), attr.encode_to_vec()?), (None, vec![]));

    let mut twice = AttrValue::decode_slice(&[0x30, 1, 0x18, 5])?;
    assert_eq!(twice.value(), Some(Attr::I(5)));
    twice.clear_value();
    assert_eq!(twice.encode_to_vec()?, b"");
    Ok(())
}

#[test]
fn clashing_names_follow_the_rule() -> Result<()> {
    assert_eq!(
        AttrValue::parse_text("type: DT_HALF")?.r#type(),
        DataType::DtHalf
    );

    // The field `has_minimum` keeps its name, so the test for the field `minimum` gives way.
    let attr = AttrDef::parse_text("has_minimum: true")?;
    assert_eq!(
        (
            attr.has_minimum(),
            attr.has_minimum_(),
            attr.has_has_minimum()
        ),
        (true, false, true)
    );

    let object = TrackableObject::parse_text("has_checkpoint_values { value: true }")?;
    assert!(object.has_has_checkpoint_values() && object.has_checkpoint_values().value());
    Ok(())
}

#[test]
fn a_reference_goes_wherever_a_borrowed_message_does() {
    let graph = tfproto::typed::tensorflow::GraphDef::parse_text("node { op: 'Xlog1py' }").unwrap();
    let report = tfproto::evolve::Target::new(&crate::support::release("1.15"))
        .check(&graph)
        .unwrap();
    assert_eq!(report.findings()[0].path(), "node[0].op");
}
