//! What no command shows as plainly as a direct call.

use tfproto::{DynamicMessage, Schema};

use super::{Detail, Tensor};

const HUGE: &str = "tensor_shape { dim { size: 1000000 } dim { size: 1000000 } }";

fn proto(text: &str) -> DynamicMessage {
    Schema::latest()
        .message("TensorProto")
        .unwrap()
        .parse_text(text)
        .unwrap()
}

fn line(text: &str, detail: Detail) -> String {
    Tensor::new(proto(text).as_view())
        .unwrap()
        .line(detail)
        .to_string()
}

fn changes(old: &str, new: &str) -> Option<String> {
    let (old, new) = (proto(old), proto(new));
    Some(
        Tensor::new(old.as_view())
            .unwrap()
            .compare(&Tensor::new(new.as_view()).unwrap())?
            .to_string(),
    )
}

#[test]
fn a_line_elides_the_middle_unless_it_is_full() {
    let ten =
        "dtype: DT_INT32 tensor_shape { dim { size: 10 } } int_val: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    assert_eq!(line(ten, Detail::Elided), "int32[10] [0, 1, 2, …, 7, 8, 9]");
    assert_eq!(
        line(ten, Detail::Full),
        "int32[10] [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
    );
}

#[test]
fn a_huge_shape_is_never_expanded() {
    let (ones, zeros) = (
        format!("dtype: DT_FLOAT {HUGE} float_val: [0, 1]"),
        format!("dtype: DT_FLOAT {HUGE}"),
    );
    assert_eq!(
        line(&ones, Detail::Full),
        "float32[1000000, 1000000] [0.0, 1.0 × 999,999,999,999]"
    );
    assert_eq!(
        changes(&ones, &zeros).unwrap(),
        "999,999,999,999 of 1,000,000,000,000 elements changed, by at most 1.0"
    );
}

#[test]
fn a_comparison_ignores_storage_but_not_type() {
    let pair = |rest: &str| format!("tensor_shape {{ dim {{ size: 2 }} }} {rest}");
    let listed = pair("dtype: DT_INT8 int_val: -1");
    assert_eq!(
        changes(&listed, &pair(r"dtype: DT_INT8 tensor_content: '\xff\xff'")).unwrap(),
        "0 of 2 elements changed"
    );
    assert_eq!(changes(&listed, &pair("dtype: DT_INT16 int_val: -1")), None);
    let (nan, finite) = (
        pair("dtype: DT_FLOAT float_val: [nan, 1]"),
        pair("dtype: DT_FLOAT float_val: [0, 3]"),
    );
    assert_eq!(
        changes(&nan, &finite).unwrap(),
        "2 of 2 elements changed, to or from nan"
    );
}

#[test]
fn strings_are_read_from_tensor_content_and_escaped() {
    let packed =
        r"dtype: DT_STRING tensor_shape { dim { size: 2 } } tensor_content: '\001\003a\033\377b'";
    assert_eq!(
        line(packed, Detail::Full),
        r#"string[2] ["a", "\x1b\xffb"]"#
    );
}
