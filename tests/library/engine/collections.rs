//! Reordering lists, editing through views, and what `Debug` shows.

use tfproto::{ErrorKind, Limits, Result, Schema};

use crate::support::parse;

#[test]
fn lists_of_every_width_sort_and_swap() -> Result<()> {
    let cases = [
        ("int_val", "[3, -1, 2]", "[3, 2, -1]"),
        ("float_val", "[0.5, -inf, 0]", "[0.5, 0, -inf]"),
        (
            "uint64_val",
            "[1, 18446744073709551615, 2]",
            "[18446744073709551615, 2, 1]",
        ),
        ("string_val", "['b', 'a', 'c']", "['c', 'b', 'a']"),
    ];
    for (field, before, after) in cases {
        let mut tensor = parse("TensorProto", format!("{field}: {before}"));
        let mut list = tensor.list_mut(field)?;
        list.sort()?;
        list.swap(0, 2)?;
        assert_eq!(list.swap(0, 3).unwrap_err().kind(), ErrorKind::NoMatch);
        let expected = parse("TensorProto", format!("{field}: {after}"));
        assert_eq!(tensor.encode_to_vec()?, expected.encode_to_vec()?);
    }
    Ok(())
}

#[test]
fn an_edit_that_does_not_suit_a_list_changes_nothing() -> Result<()> {
    let original = parse("TensorProto", "int_val: [1, 4] variant_val {}");
    let mut tensor = original.clone();
    let mut numbers = tensor.list_mut("int_val")?;
    assert!(numbers.contains(4_u64) && !numbers.contains("4"));
    assert!(
        numbers
            .replace_each(|number| number.as_i64().unwrap() << 30)
            .is_err()
    );
    assert!(numbers.iter_mut().is_err());
    assert!(tensor.list_mut("variant_val")?.sort().is_err());
    assert!(tensor.list_mut("float_val")?.pop().is_none());
    assert_eq!(tensor, original);
    Ok(())
}

#[test]
fn a_path_edit_on_a_view_counts_the_levels_above_it() -> Result<()> {
    let schema = Schema::latest().with_limits(Limits::new().with_max_depth(2)?);
    let mut config = schema.message("ConfigProto")?.new_message();
    let mut options = config.message_mut("graph_options")?;
    options.append_path("rewrite_options.optimizers", "[a, b]")?;
    options.remove_path("rewrite_options.optimizers[0]")?;
    let error = options
        .set_path("rewrite_options.auto_parallel", "{}")
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    let expected = "graph_options { rewrite_options { optimizers: 'b' } }";
    assert_eq!(config, parse("ConfigProto", expected));
    Ok(())
}

#[test]
fn the_size_limit_is_for_the_message_and_not_for_the_buffer() -> Result<()> {
    let schema = Schema::latest().with_limits(Limits::new().with_max_size(300)?);
    let mut graph = schema.message("GraphDef")?.new_message();
    graph
        .list_mut("node")?
        .push_message()?
        .set("name", "x".repeat(200))?;
    let mut buffer = vec![7; 1000];
    graph.encode_into(&mut buffer)?;
    let expected = [vec![7; 1000], graph.encode_to_vec()?].concat();
    assert_eq!(buffer, expected);

    graph
        .list_mut("node")?
        .push_message()?
        .set("name", "x".repeat(200))?;
    assert_eq!(
        graph.encode_into(&mut buffer).unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
    assert_eq!(buffer, expected);
    Ok(())
}

#[test]
fn debug_shows_a_small_message_entirely() {
    let node = parse("NodeDef", "input: 'é' attr { key: 'N' value { i: 2 } }");
    let shown =
        r#"tensorflow.NodeDef { input: ["é"], attr: {"N": tensorflow.AttrValue { i: 2 }} }"#;
    assert_eq!(format!("{node:?}"), shown);
}

#[test]
fn debug_is_bounded_for_a_wide_and_deep_message() -> Result<()> {
    let mut tree = parse("FullTypeDef", format!("s: '{}'", "€".repeat(1000)));
    for _ in 0..4 {
        let child = tree.clone();
        tree.list_mut("args")?.extend(vec![child; 12])?;
    }
    assert!(format!("{tree:?}").len() < 20_000);
    assert!(format!("{tree:#?}").len() < 40_000);
    Ok(())
}

#[test]
fn a_missing_enum_value_names_the_release() -> Result<()> {
    let schema = Schema::tensorflow("1.15")?;
    let ty = schema.message("AttrValue")?;
    let errors = [
        ty.parse_text("type: DT_INT4").unwrap_err(),
        ty.parse_json(r#"{"type": "DT_INT4"}"#).unwrap_err(),
        ty.new_message().set("type", "DT_INT4").unwrap_err(),
        schema
            .enum_type("tensorflow.DataType")?
            .value("DT_INT4")
            .unwrap_err(),
    ];
    for error in errors {
        assert_eq!(
            error.message(),
            "tensorflow.DataType has no value `DT_INT4` in TensorFlow 1.15.5"
        );
    }
    Ok(())
}
