//! Differences as values. The command's tests have their wording.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tfproto::diff::{self, DiffOptions, Difference, DifferenceKind};
use tfproto::tensor::Detail;
use tfproto::{ErrorKind, Value, assert_message_eq};

use crate::support::parse;

/// The one difference between two messages, which it outlives.
#[track_caller]
fn only(ty: &str, old: &str, new: &str) -> Difference {
    let mut differences = diff::messages(&parse(ty, old), &parse(ty, new)).unwrap();
    assert_eq!(differences.len(), 1, "{differences:?}");
    differences.remove(0)
}

fn panic_of(test: impl FnOnce()) -> String {
    let payload = catch_unwind(AssertUnwindSafe(test)).unwrap_err();
    *payload.downcast().unwrap()
}

#[test]
fn a_change_has_both_values() {
    let op = only("NodeDef", "op: 'Abs'", "op: 'Neg'");
    assert_eq!(op.kind(), DifferenceKind::Changed);
    assert_eq!(op.old_value(), Some(Value::String("Abs")));
    assert_eq!(op.new_value(), Some(Value::String("Neg")));
    assert_eq!(op.record(), None);

    let dtype = only("AttrValue", "type: DT_HALF", "type: DT_BOOL");
    let old = dtype.old_value().unwrap().as_enum().unwrap();
    assert_eq!(old.name(), Some("DT_HALF"));

    let list = only("Int64List", "value: [1, 2]", "value: [1, 3]");
    let new = list.new_value().unwrap().as_list().unwrap();
    assert_eq!(new.get(1), Some(Value::I64(3)));
}

#[test]
fn an_addition_or_a_removal_has_one_value() {
    let one = "node { name: 'a' }";
    let two = "node { name: 'a' } node { name: 'b' }";
    let node = parse("NodeDef", "name: 'b'");

    let added = only("GraphDef", one, two);
    assert_eq!(added.kind(), DifferenceKind::Added);
    assert_eq!(added.old_value(), None);
    assert_eq!(added.new_value(), Some(Value::from(&node)));

    let removed = only("GraphDef", two, one);
    assert_eq!(removed.kind(), DifferenceKind::Removed);
    assert_eq!(removed.old_value(), Some(Value::from(&node)));
    assert_eq!(removed.to_string(), r#"removed { name: "b" }"#);
}

#[test]
fn a_path_selects_the_value() {
    let graph = |i| format!("node {{ name: 'a]' attr {{ key: 'k' value {{ i: {i} }} }} }}");
    let difference = only("GraphDef", &graph(1), &graph(2));
    let found = parse("GraphDef", graph(2))
        .select(difference.path())
        .unwrap();
    assert_eq!(Some(found[0].value()), difference.new_value());

    let scalar = |value| format!("dtype: DT_INT32 int_val: {value}");
    assert_eq!(only("TensorProto", &scalar(1), &scalar(2)).path(), ".");
}

#[test]
fn another_order_is_a_kind_of_its_own() {
    let old = "node { name: 'a' } node { name: 'b' }";
    let new = "node { name: 'b' } node { name: 'a' }";
    assert_eq!(only("GraphDef", old, new).kind(), DifferenceKind::Reordered);
}

#[test]
fn full_detail_lists_each_changed_number() {
    let list = |values: Vec<i32>| parse("Int64List", format!("value: {values:?}"));
    let old = list((0..100).collect());
    let new = list((100..200).collect());
    assert_eq!(diff::messages(&old, &new).unwrap().len(), 1);
    let full = DiffOptions::new().with_detail(Detail::Full);
    assert_eq!(full.messages(&old, &new).unwrap().len(), 100);
}

#[test]
fn unrelated_types_and_misspelt_paths_are_errors() {
    let node = parse("NodeDef", "");
    let error = diff::messages(&node, &parse("GraphDef", "")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidValue);

    let options = DiffOptions::new().with_ignored("devise".parse().unwrap());
    let error = options.messages(&node, &node).unwrap_err();
    assert_eq!(error.suggestion(), Some("device"));
}

#[test]
fn an_error_ends_the_differences_of_records() {
    let ty = tfproto::Schema::latest().message("Event").unwrap();
    let old = ["step: 1", "step: 2", "step: 3"].map(|text| ty.parse_text(text));
    let new = ["step: 9", "step: x", "step: 9"].map(|text| ty.parse_text(text));
    let mut differences = DiffOptions::new().records(old, new);
    let first = differences.next().unwrap().unwrap();
    assert_eq!(format!("{first:?}"), "record 0: step: 1 -> 9");
    assert!(differences.next().unwrap().is_err());
    assert!(differences.next().is_none());
}

#[test]
fn a_failed_assertion_lists_the_differences() {
    let left = parse("NodeDef", "name: 'a' op: 'Abs'");
    let right = parse("NodeDef", "name: 'a' op: 'Neg'");
    let step = 7;
    assert_eq!(
        panic_of(|| assert_message_eq!(left, &right, "at step {step}")),
        "assertion `left == right` failed: at step 7\n\
         from left to right:\n  op: \"Abs\" -> \"Neg\""
    );
    let other_type = panic_of(|| assert_message_eq!(left, parse("GraphDef", "")));
    assert!(other_type.contains("cannot be compared"), "{other_type}");
}

#[test]
fn a_failed_assertion_is_short() {
    let long = "x".repeat(5000);
    let node = |index| format!("node {{ name: '{index}{long}' }}");
    let large = parse("GraphDef", String::from_iter((0..100).map(node)));
    let message = panic_of(|| assert_message_eq!(parse("GraphDef", ""), large));
    assert!(message.len() < 15_000, "{}", message.len());
    assert!(message.ends_with("and 80 more"), "{message}");
}

#[cfg(feature = "typed")]
#[test]
fn an_assertion_borrows_any_form_of_message() {
    use tfproto::typed::tensorflow::GraphDef;

    let dynamic = parse("GraphDef", "node { name: 'a' }");
    let graph = GraphDef::try_from(dynamic.clone()).unwrap();
    assert_message_eq!(graph, graph);
    assert_message_eq!(graph, dynamic,);
    assert_message_eq!(graph.node().get(0).unwrap(), parse("NodeDef", "name: 'a'"));
    assert!(diff::messages(&graph, &dynamic).unwrap().is_empty());
}

#[test]
fn an_integer_that_wraps_differs_from_what_it_wraps_to() {
    let old = "dtype: DT_INT8 int_val: 200";
    let new = "dtype: DT_INT8 int_val: -56";
    assert_eq!(only("TensorProto", old, new).to_string(), "[200] -> [-56]");
}
