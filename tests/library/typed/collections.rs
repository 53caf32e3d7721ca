//! Lists and maps.

use tfproto::prelude::*;
use tfproto::typed::tensorflow::{
    AttrValue, ConfigProto, DataType, Example, GraphDef, JobDef, NodeDef, TensorProto,
};
use tfproto::{ErrorKind, Result};

#[test]
fn a_list_can_be_indexed_walked_and_edited() -> Result<()> {
    let mut node = NodeDef::parse_text("input: ['a', 'b']")?;
    let inputs = node.input();
    assert_eq!(
        (inputs.len(), inputs.get(1), inputs.get(2), inputs.last()),
        (2, Some("b"), None, Some("b"))
    );
    assert_eq!(inputs.iter().rev().collect::<Vec<_>>(), ["b", "a"]);
    assert_eq!(format!("{inputs:?}"), r#"["a", "b"]"#);

    let mut inputs = node.input_mut()?;
    inputs.push(String::from("^c"))?;
    inputs.insert(0, "d")?;
    inputs.set(1, "e")?;
    inputs.remove(2)?;
    assert_eq!(inputs.as_view().to_vec(), ["d", "e", "^c"]);
    inputs.retain(|input| !input.starts_with('^'));
    assert_eq!(inputs.remove(2).unwrap_err().kind(), ErrorKind::NoMatch);
    assert_eq!(node.input().to_vec(), ["d", "e"]);

    node.clear_input();
    assert_eq!((node.input().is_empty(), node.input().last()), (true, None));
    Ok(())
}

#[test]
fn messages_in_a_list_are_edited_in_place() -> Result<()> {
    let mut graph = GraphDef::parse_text("node { name: 'a' }")?;
    let original = graph.clone();
    let mut nodes = graph.node_mut()?;
    nodes.message_mut(0)?.set_op("Add")?;
    nodes.push_message()?.set_name("b")?;
    nodes.extend(original.node())?;
    assert_eq!(
        graph,
        GraphDef::parse_text("node { name: 'a' op: 'Add' } node { name: 'b' } node { name: 'a' }")?
    );
    Ok(())
}

#[test]
fn numbers_go_in_and_out_in_bulk() -> Result<()> {
    let mut tensor = TensorProto::new();
    let floats = vec![0.5, -2.0];
    tensor.set_float_val(&floats)?;
    tensor.set_double_val([0.1])?;
    tensor.int_val_mut()?.extend(-1..2)?;
    tensor.set_uint32_val([u32::MAX])?;
    tensor.set_uint64_val([u64::MAX])?;
    for tensor in [TensorProto::decode(tensor.encode_to_vec()?)?, tensor] {
        assert_eq!(tensor.float_val().to_vec(), floats);
        assert_eq!(tensor.double_val().to_vec(), [0.1]);
        assert_eq!(tensor.int_val().to_vec(), [-1, 0, 1]);
        assert_eq!(
            (tensor.uint32_val().to_vec(), tensor.uint64_val().to_vec()),
            (vec![u32::MAX], vec![u64::MAX])
        );
    }
    Ok(())
}

#[test]
fn a_list_is_left_alone_if_one_new_element_does_not_fit() -> Result<()> {
    let mut attr = AttrValue::parse_text_in(&super::release("1.15"), "list { type: DT_BOOL }")?;
    let mut list = attr.list_mut()?;
    let with_a_later_type = [DataType::DtFloat, DataType::DtInt4];
    assert_eq!(
        list.set_type(with_a_later_type).unwrap_err().kind(),
        ErrorKind::UnknownName
    );
    assert_eq!(
        list.type_mut()?
            .extend(with_a_later_type)
            .unwrap_err()
            .kind(),
        ErrorKind::UnknownName
    );
    assert_eq!(list.r#type().to_vec(), [DataType::DtBool]);
    Ok(())
}

#[test]
fn a_map_keeps_the_order_of_insertion() -> Result<()> {
    let mut config = ConfigProto::parse_text("device_count { key: 'GPU' value: 1 }")?;
    let mut counts = config.device_count_mut()?;
    counts.insert("CPU", 4)?;
    counts.insert("TPU", 8)?;
    counts.insert("GPU", 0)?;
    assert_eq!(
        (counts.remove("TPU"), counts.remove("TPU"), counts.len()),
        (true, false, 2)
    );

    let counts = config.device_count();
    assert_eq!(counts.iter().collect::<Vec<_>>(), [("GPU", 0), ("CPU", 4)]);
    assert_eq!(
        (
            counts.get("CPU"),
            counts.get("TPU"),
            counts.contains_key("GPU")
        ),
        (Some(4), None, true)
    );
    assert_eq!(format!("{counts:?}"), r#"{"GPU": 0, "CPU": 4}"#);

    config.device_count_mut()?.retain(|_, count| count > 0);
    assert_eq!(config.device_count().keys().collect::<Vec<_>>(), ["CPU"]);
    config.device_count_mut()?.clear();
    assert!(config.device_count().is_empty());
    Ok(())
}

#[test]
fn maps_take_integer_keys_and_message_values() -> Result<()> {
    let mut job = JobDef::new();
    job.tasks_mut()?.insert(-1, "host:1")?;
    assert_eq!(job.tasks().get(-1), Some("host:1"));

    let mut example = Example::new();
    example
        .features_mut()?
        .feature_mut()?
        .message_mut("id")?
        .int64_list_mut()?
        .set_value([7])?;
    let id = example.features().feature().get("id").unwrap().to_message();
    example.features_mut()?.feature_mut()?.insert("copy", id)?;
    let values = example
        .features()
        .feature()
        .values()
        .map(|feature| feature.int64_list().value().to_vec());
    assert_eq!(values.collect::<Vec<_>>(), [[7], [7]]);
    Ok(())
}
