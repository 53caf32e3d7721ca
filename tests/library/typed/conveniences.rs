//! Constructors, consuming accessors, and typed messages in the place of dynamic ones.

use std::sync::{Arc, Mutex};

use tfproto::prelude::*;
use tfproto::tensor::Tensor;
use tfproto::typed::tensorflow::{
    AttrValue, ConfigProto, DataType, Feature, GraphDef, NodeDef, TensorProto, TensorShapeProto,
};
use tfproto::{ErrorKind, FieldPath, MessageMut, Result, Schema, evolve::Target};

use super::release;

#[test]
fn attrs_are_made_from_values() -> Result<()> {
    let shape = TensorShapeProto::from_dims([-1, 3]);
    let cases = [
        (AttrValue::from(0), "i: 0"),
        (AttrValue::from(1_i64 << 40), "i: 1099511627776"),
        (AttrValue::from(0.5), "f: 0.5"),
        (AttrValue::from(false), "b: false"),
        (AttrValue::from("SAME"), "s: 'SAME'"),
        (AttrValue::from(vec![0xff]), r"s: '\xff'"),
        (AttrValue::from(DataType::DtHalf), "type: DT_HALF"),
        (
            AttrValue::try_from(&shape)?,
            "shape { dim { size: -1 } dim { size: 3 } }",
        ),
    ];
    for (attr, text) in cases {
        assert_eq!(attr, AttrValue::parse_text(text)?);
    }
    for &dtype in DataType::VALUES {
        assert_eq!(AttrValue::from(dtype).r#type(), dtype);
    }
    Ok(())
}

#[test]
fn a_tensor_attr_goes_into_a_node_of_any_release() -> Result<()> {
    let tensor = Tensor::from_slice(&[2], &[1.0_f32, 2.0])?;
    let proto = TensorProto::try_from(tensor.to_proto(&release("2.4"))?)?;
    let mut node = NodeDef::new_in(&release("1.15"))?;
    node.attr_mut()?.extend([
        ("a", AttrValue::try_from(&tensor)?),
        ("b", AttrValue::try_from(proto)?),
    ])?;
    for name in ["a", "b"] {
        let stored = node.attr().get(name).unwrap().tensor();
        assert_eq!(Tensor::from_proto(stored)?, tensor);
    }
    Ok(())
}

#[test]
fn features_keep_their_kind_even_if_empty() -> Result<()> {
    let no_floats: &[f32] = &[];
    let names = [String::from("a")];
    let cases = [
        (Feature::from_floats([0.5]), "float_list { value: 0.5 }"),
        (Feature::from_floats(no_floats), "float_list {}"),
        (
            Feature::from_integers(-1..1),
            "int64_list { value: [-1, 0] }",
        ),
        (Feature::from_bytes([b"a"]), "bytes_list { value: 'a' }"),
        (Feature::from_bytes(&names), "bytes_list { value: 'a' }"),
    ];
    for (feature, text) in cases {
        assert_eq!(feature, Feature::parse_text(text)?);
    }
    Ok(())
}

#[test]
fn a_mutable_view_can_be_kept_and_returned() -> Result<()> {
    fn dtype(graph: &mut GraphDef) -> Result<AttrValue<MessageMut<'_>>> {
        let node = graph.node_mut()?.into_message_mut(0)?;
        node.into_attr_mut()?.into_message_mut("T")
    }
    let mut graph = GraphDef::new();
    let mut inputs = graph.node_mut()?.into_push_message()?.into_input_mut()?;
    inputs.push("x")?;
    dtype(&mut graph)?.set_type(DataType::DtBool)?;
    let expected = "node { input: 'x' attr { key: 'T' value { type: DT_BOOL } } }";
    assert_eq!(graph, GraphDef::parse_text(expected)?);

    let mut config = ConfigProto::new();
    let mut rewriter = config.graph_options_mut()?.into_rewrite_options_mut()?;
    rewriter.set_path("constant_folding", "OFF")?;
    assert_eq!(config.encode_to_vec()?, [0x52, 4, 0x52, 2, 0x18, 2]);
    Ok(())
}

#[test]
fn a_field_called_path_keeps_its_setter() -> Result<()> {
    let mut file = tfproto::typed::stablehlo::quantization::TfRecordFile::new();
    file.set_path("a.tfrecord")?;
    assert_eq!(file.path(), "a.tfrecord");
    file.as_dynamic_mut().set_path("path", "b.tfrecord")?;
    assert_eq!(file.path(), "b.tfrecord");
    Ok(())
}

#[test]
fn every_form_goes_where_a_dynamic_message_does() -> Result<()> {
    let mut node = NodeDef::parse_text("name: 'a' op: 'NoOp'")?;
    let path: FieldPath = "name".parse()?;
    let dynamic = node.clone().into_dynamic();
    let locked = Mutex::new(dynamic.clone());
    let found = [
        path.select(&node)?,
        path.select(&node.as_view())?,
        path.select(&node.as_mut())?,
        path.select_nonempty(&&dynamic)?,
        path.select(&Arc::new(dynamic.clone()))?,
        path.select(&locked.lock().unwrap())?,
        node.select("name")?,
    ];
    for matches in found {
        assert_eq!(matches[0].value().as_str(), Some("a"));
    }

    let mut graph = GraphDef::new().into_dynamic();
    let mut nodes = graph.list_mut("node")?;
    nodes.push(&node)?;
    nodes.push(node.as_view())?;
    nodes.push(node.clone())?;
    assert_eq!(
        GraphDef::try_from(graph)?.node().to_vec(),
        [node.as_view(); 3]
    );

    let (migrated, _) = Target::new(&Schema::latest()).migrate(node.as_view())?;
    assert_eq!(migrated, dynamic);
    Ok(())
}

#[test]
fn enums_convert_to_and_from_numbers() {
    assert_eq!(DataType::from(19), DataType::DtHalf);
    assert_eq!(DataType::from(-5), DataType::Unrecognized(-5));
    assert_eq!(i32::from(DataType::DtHalf), 19);
}

#[test]
fn typed_lists_sort_swap_and_pop() -> Result<()> {
    let mut node = NodeDef::parse_text("input: ['b', 'c', 'a']")?;
    let mut inputs = node.input_mut()?;
    inputs.sort();
    inputs.swap(0, 1)?;
    assert_eq!(inputs.pop(), Some("c".to_owned()));
    assert!(inputs.contains("a") && !inputs.contains("c"));
    assert_eq!(node.input().to_vec(), ["b", "a"]);

    let mut graph =
        GraphDef::parse_text("node { name: 'long' } node { name: 'b' } node { name: 'a' }")?;
    let mut nodes = graph.node_mut()?;
    nodes.sort_by_key(|node| node.name().len());
    assert_eq!(nodes.pop(), Some(NodeDef::parse_text("name: 'long'")?));
    for mut node in nodes.iter_mut()? {
        node.set_op("NoOp")?;
    }
    let expected = "node { name: 'b' op: 'NoOp' } node { name: 'a' op: 'NoOp' }";
    assert_eq!(
        graph.encode_to_vec()?,
        GraphDef::parse_text(expected)?.encode_to_vec()?
    );
    Ok(())
}

#[test]
fn a_typed_map_is_left_alone_if_one_new_entry_does_not_fit() -> Result<()> {
    let mut node = NodeDef::new_in(&release("1.15"))?;
    let entries = [("a", AttrValue::from(1)), ("b", DataType::DtInt4.into())];
    let error = node.attr_mut()?.extend(entries).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownName);
    assert_eq!(
        error.message(),
        "tensorflow.DataType has no value `DT_INT4` in TensorFlow 1.15.5"
    );
    assert!(node.attr_mut()?.get_mut("a")?.is_none());
    assert!(node.attr().is_empty());
    Ok(())
}

#[test]
fn debug_is_short_for_typed_forms() -> Result<()> {
    let attr = AttrValue::from(vec![b'x'; 1 << 20]);
    let shown = format!("Some(S(b\"{}\".. (1,048,576 bytes)))", "x".repeat(100));
    assert_eq!(format!("{:?}", attr.value()), shown);

    let mut node = NodeDef::new();
    node.attr_mut()?.insert("value", attr)?;
    let mut graph = GraphDef::new();
    graph.set_node(vec![node; 1000])?;
    for shown in [format!("{graph:#?}"), format!("{:?}", graph.node())] {
        assert!(
            shown.len() < 10_000 && shown.contains(".. 984 more"),
            "{shown}"
        );
    }

    let types = AttrValue::parse_text("list { type: DT_HALF }")?;
    assert_eq!(format!("{:?}", types.list().r#type()), "[DtHalf]");
    Ok(())
}
