//! Messages from the Arrow types that other programs hand over.

use std::sync::Arc;

use tfproto::table::arrow_60::arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use tfproto::table::arrow_60::arrow_array::types::{Float64Type, Int8Type, Int16Type, Int64Type};
use tfproto::table::arrow_60::arrow_array::{
    Array, ArrayRef, BinaryArray, BinaryViewArray, BooleanArray, Date32Array, Decimal128Array,
    DictionaryArray, FixedSizeListArray, Float64Array, Int8Array, Int64Array, LargeListArray,
    LargeStringArray, ListArray, NullArray, RecordBatch, RecordBatchIterator, StringArray,
    StringViewArray, UInt64Array,
};
use tfproto::table::{Table, arrow_60};
use tfproto::{Error, ErrorKind};

use super::{example, messages, ty};
use crate::support::parse;

fn table(columns: Vec<(&str, ArrayRef)>) -> Table {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    arrow_60::table(RecordBatchIterator::new(
        [Ok(batch.clone())],
        batch.schema(),
    ))
}

fn one_column(name: &str, array: impl Array + 'static) -> Table {
    table(vec![(name, Arc::new(array))])
}

#[track_caller]
fn assert_feature(array: impl Array + 'static, feature: &str) {
    let found = messages(one_column("x", array), &ty("Example")).unwrap();
    assert_eq!(found, [parse("Example", example(&[("x", feature)]))]);
}

#[track_caller]
fn refusal(type_name: &str, table: Table) -> Error {
    messages(table, &ty(type_name)).unwrap_err()
}

#[test]
fn every_width_and_layout_makes_a_feature() {
    assert_feature(Int8Array::from(vec![-3]), "int64_list { value: -3 }");
    assert_feature(UInt64Array::from(vec![7]), "int64_list { value: 7 }");
    assert_feature(BooleanArray::from(vec![true]), "int64_list { value: 1 }");
    assert_feature(
        LargeStringArray::from(vec!["é"]),
        "bytes_list { value: 'é' }",
    );
    assert_feature(
        StringViewArray::from(vec!["more than twelve bytes"]),
        "bytes_list { value: 'more than twelve bytes' }",
    );
    assert_feature(
        BinaryViewArray::from(vec![&b"\xFF"[..]]),
        r"bytes_list { value: '\377' }",
    );
    assert_feature(
        DictionaryArray::<Int8Type>::from_iter(["a", "b"]).slice(1, 1),
        "bytes_list { value: 'b' }",
    );
    let decimal = Decimal128Array::from(vec![15]).with_precision_and_scale(2, 1);
    assert_feature(decimal.unwrap(), "float_list { value: 1.5 }");

    let lists = [Some([Some(1), Some(2)]), Some([Some(3), Some(4)])];
    let large = LargeListArray::from_iter_primitive::<Int16Type, _, _>(lists);
    assert_feature(large.slice(1, 1), "int64_list { value: [3, 4] }");
    let fixed = FixedSizeListArray::from_iter_primitive::<Int16Type, _, _>(lists, 2);
    assert_feature(fixed.slice(1, 1), "int64_list { value: [3, 4] }");
    let empty = ListArray::from_iter_primitive::<Float64Type, _, _>([Some([None; 0])]);
    assert_feature(empty, "float_list {}");
}

#[test]
fn nulls_and_the_row_labels_of_pandas_are_left_out() {
    let table = table(vec![
        ("a", Arc::new(NullArray::new(1))),
        ("b", Arc::new(Int64Array::from(vec![None]))),
        ("__index_level_0__", Arc::new(Int64Array::from(vec![5]))),
    ]);
    assert_eq!(
        messages(table, &ty("Example")).unwrap(),
        [parse("Example", "features {}")]
    );
}

#[test]
fn doubles_round_to_the_floats_of_an_example_with_a_note() {
    for (value, notes) in [(0.5, 0), (0.1, 1)] {
        let table = one_column("x", Float64Array::from(vec![value]));
        let mut messages = table.into_messages(&ty("Example")).unwrap();
        let found = ty("Example")
            .decode(messages.next().unwrap().unwrap())
            .unwrap();
        assert_eq!(
            found,
            parse(
                "Example",
                example(&[("x", &format!("float_list {{ value: {value} }}"))])
            )
        );
        assert_eq!(messages.notes().len(), notes);
    }
}

#[test]
fn a_given_type_turns_whole_doubles_into_integers() {
    let table = one_column("x", Float64Array::from(vec![2.0]))
        .with_column_type("x", "int64".parse().unwrap());
    let expected = parse("Example", example(&[("x", "int64_list { value: 2 }")]));
    assert_eq!(messages(table, &ty("Example")).unwrap(), [expected]);
}

#[test]
fn a_value_that_a_feature_cannot_hold_names_its_row_and_column() {
    let with_null =
        ListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(1)]), Some([None])]);
    let tables = [
        one_column("x", UInt64Array::from(vec![1, u64::MAX])),
        one_column("x", Float64Array::from(vec![1.0, 1e300])),
        one_column("x", with_null),
    ];
    for table in tables {
        let error = refusal("Example", table);
        assert!(error.message().starts_with("row 1: "), "{error}");
        assert_eq!(error.path(), Some("x"));
    }
    assert_eq!(
        refusal("Example", one_column("day", Date32Array::from(vec![1]))).path(),
        Some("day")
    );
}

#[test]
fn a_value_that_a_field_cannot_hold_is_refused() {
    let mut twice = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for count in [1, 2] {
        twice.keys().append_value("GPU");
        twice.values().append_value(count);
    }
    twice.append(true).unwrap();
    let rivals = table(vec![
        ("i", Arc::new(Int8Array::from(vec![1]))),
        ("b", Arc::new(BooleanArray::from(vec![true]))),
    ]);
    let cases = [
        (
            "VersionDef",
            one_column("producer", Int64Array::from(vec![1 << 40])),
            "out of the range of int32",
        ),
        (
            "VersionDef",
            one_column("producer", Float64Array::from(vec![1.5])),
            "expected an integer",
        ),
        (
            "VersionDef",
            one_column("produser", Int8Array::from(vec![1])),
            "did you mean `producer`",
        ),
        (
            "AttrValue",
            one_column("f", Float64Array::from(vec![0.1])),
            "cannot hold 0.1 exactly",
        ),
        (
            "AttrValue",
            one_column("type", StringArray::from(vec!["DT_FLAOT"])),
            "did you mean `DT_FLOAT`",
        ),
        (
            "AttrValue",
            one_column("placeholder", BinaryArray::from(vec![&b"\xFF"[..]])),
            "UTF-8",
        ),
        (
            "AttrValue",
            one_column("shape", BinaryArray::from(vec![&b"\x12\x05"[..]])),
            "row 0",
        ),
        ("AttrValue", rivals, "only one of i and b"),
        (
            "ConfigProto",
            one_column("device_count", twice.finish()),
            "a key twice",
        ),
    ];
    for (type_name, table, reason) in cases {
        let error = refusal(type_name, table);
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_lossy_table_rounds_and_drops_what_has_no_field() {
    let table = || {
        table(vec![
            ("f", Arc::new(Float64Array::from(vec![0.1]))),
            ("extra", Arc::new(Int8Array::from(vec![1]))),
        ])
    };
    assert_eq!(refusal("AttrValue", table()).kind(), ErrorKind::UnknownName);
    assert_eq!(
        messages(table().lossy(true), &ty("AttrValue")).unwrap(),
        [parse("AttrValue", "f: 0.1")]
    );
}
