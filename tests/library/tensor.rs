//! Tensors, against what `tf.make_ndarray` gives.

use std::fmt::Debug;

use tfproto::tensor::{DType, Detail, FromElement, IntoElement, Tensor};
use tfproto::{Bytes, ErrorKind, Limits, Schema};

use crate::support::{fixture, parse};

const PAIR: &str = "tensor_shape { dim { size: 2 } }";
const HUGE: &str = "tensor_shape { dim { size: 1000000 } dim { size: 1000000 } }";

fn tensor(text: impl AsRef<[u8]>) -> Tensor {
    Tensor::from_proto(&parse("TensorProto", text)).unwrap()
}

fn pair(rest: &str) -> Tensor {
    tensor(format!("{PAIR} {rest}"))
}

/// The constants of a graph that TensorFlow wrote, each with what `make_ndarray` made of it.
fn real_constants() -> Vec<(Tensor, serde_json::Value)> {
    let ty = Schema::latest().message("GraphDef").unwrap();
    let graph = ty.decode_slice(&fixture("consts.pb")).unwrap();
    let expected: serde_json::Map<_, _> =
        serde_json::from_slice(&fixture("consts.expected.json")).unwrap();
    let constant = |(name, entry)| {
        let path = format!("node[name={name}].attr[value].tensor");
        let found = graph.select(&path).unwrap();
        let proto = found[0].value().as_message().unwrap();
        (Tensor::from_proto(proto).unwrap(), entry)
    };
    expected.into_iter().map(constant).collect()
}

fn hex(bytes: impl IntoIterator<Item = u8>) -> String {
    let digits = bytes.into_iter().map(|byte| format!("{byte:02x}"));
    digits.collect()
}

fn hex_of<const N: usize, T: FromElement>(tensor: &Tensor, bytes: fn(T) -> [u8; N]) -> String {
    hex(tensor.to_vec().unwrap().into_iter().flat_map(bytes))
}

#[test]
fn to_vec_gives_what_make_ndarray_gives() {
    for (tensor, entry) in real_constants() {
        assert_eq!(serde_json::json!(tensor.shape()), entry["shape"]);
        let dtype = entry["dtype"].as_str().unwrap();
        assert_eq!(tensor.dtype().to_string(), dtype);
        let listed = || {
            let values = entry["values"].as_array().unwrap().iter();
            values.map(|value| value.as_str().unwrap().parse::<f32>().unwrap())
        };
        let bytes = match dtype.trim_start_matches('q') {
            "bool" => hex_of(&tensor, |value: bool| [u8::from(value)]),
            "int8" => hex_of(&tensor, i8::to_le_bytes),
            "int16" => hex_of(&tensor, i16::to_le_bytes),
            "int32" => hex_of(&tensor, i32::to_le_bytes),
            "int64" => hex_of(&tensor, i64::to_le_bytes),
            "uint8" => hex_of(&tensor, u8::to_le_bytes),
            "uint16" => hex_of(&tensor, u16::to_le_bytes),
            "uint32" => hex_of(&tensor, u32::to_le_bytes),
            "uint64" => hex_of(&tensor, u64::to_le_bytes),
            "float32" => hex_of(&tensor, f32::to_le_bytes),
            "float64" => hex_of(&tensor, f64::to_le_bytes),
            "complex64" => {
                let parts = tensor.to_vec::<[f32; 2]>().unwrap().into_flattened();
                hex(parts.into_iter().flat_map(f32::to_le_bytes))
            }
            "complex128" => {
                let parts = tensor.to_vec::<[f64; 2]>().unwrap().into_flattened();
                hex(parts.into_iter().flat_map(f64::to_le_bytes))
            }
            "string" => {
                let strings = tensor.to_vec::<Vec<u8>>().unwrap();
                let strings: Vec<_> = strings.into_iter().map(hex).collect();
                assert_eq!(serde_json::json!(strings), entry["values_hex"]);
                continue;
            }
            "int2" | "int4" => {
                let expected: Vec<_> = listed().map(|value| value as i8).collect();
                assert_eq!(tensor.to_vec::<i8>().unwrap(), expected);
                continue;
            }
            "uint2" | "uint4" => {
                let expected: Vec<_> = listed().map(|value| value as u8).collect();
                assert_eq!(tensor.to_vec::<u8>().unwrap(), expected);
                continue;
            }
            _ => {
                // As text, so that NaN equals NaN.
                let floats = tensor.to_vec::<f32>().unwrap();
                let expected: Vec<_> = listed().collect();
                assert_eq!(format!("{floats:?}"), format!("{expected:?}"), "{dtype}");
                continue;
            }
        };
        assert_eq!(bytes, entry["numpy_bytes_hex"], "{tensor}");
    }
}

#[test]
fn every_dtype_survives_a_proto() {
    for (tensor, _) in real_constants() {
        let proto = tensor.to_proto(&Schema::latest()).unwrap();
        assert_eq!(Tensor::from_proto(&proto).unwrap(), tensor);
    }
}

#[test]
fn slices_of_every_type_come_back() {
    fn check<T: FromElement + IntoElement + PartialEq + Debug>(dtype: DType, values: [T; 2]) {
        // A scalar goes into a list, and a vector into `tensor_content`.
        for (shape, values) in [(&[][..], &values[..1]), (&[2], &values), (&[0, 3], &[])] {
            let made = Tensor::from_slice(shape, values).unwrap();
            let read = Tensor::from_proto(&made.to_proto(&Schema::latest()).unwrap()).unwrap();
            assert_eq!(read.dtype(), dtype);
            assert_eq!(read.shape(), shape);
            assert_eq!(read.to_vec::<T>().unwrap(), values);
        }
    }
    check(DType::BOOL, [true, false]);
    check(DType::INT8, [i8::MIN, i8::MAX]);
    check(DType::INT16, [i16::MIN, i16::MAX]);
    check(DType::INT32, [i32::MIN, i32::MAX]);
    check(DType::INT64, [i64::MIN, i64::MAX]);
    check(DType::UINT8, [u8::MAX, 1]);
    check(DType::UINT16, [u16::MAX, 1]);
    check(DType::UINT32, [u32::MAX, 1]);
    check(DType::UINT64, [u64::MAX, 1]);
    check(DType::FLOAT32, [0.1_f32, f32::INFINITY]);
    check(DType::FLOAT64, [0.1_f64, f64::MIN]);
    check(DType::COMPLEX64, [[1.0_f32, -2.0], [3.0, 4.0]]);
    check(DType::COMPLEX128, [[1.0_f64, -2.0], [3.0, 4.0]]);
    check(DType::STRING, ["é".to_owned(), String::new()]);
    check(DType::STRING, [vec![0xFF_u8], vec![0]]);
    check(DType::STRING, [Bytes::from("a"), Bytes::from("b")]);
}

#[test]
fn a_proto_is_laid_out_as_make_tensor_proto_does() {
    let proto = |tensor: Tensor| tensor.to_proto(&Schema::latest()).unwrap();
    assert_eq!(
        proto(Tensor::from_slice(&[], &[7_i32]).unwrap()),
        parse("TensorProto", "dtype: DT_INT32 tensor_shape {} int_val: 7")
    );
    let content = format!(r"dtype: DT_INT16 {PAIR} tensor_content: '\001\000\377\377'");
    assert_eq!(
        proto(Tensor::from_slice(&[2], &[1_i16, -1]).unwrap()),
        parse("TensorProto", content)
    );
    let filled = format!("dtype: DT_HALF {HUGE} half_val: 15360");
    assert_eq!(proto(tensor(&filled)), parse("TensorProto", filled));
}

#[test]
fn a_release_has_to_know_the_dtype() {
    let old = Schema::tensorflow("2.10").unwrap();
    let error = tensor("dtype: DT_INT4 int_val: 1")
        .to_proto(&old)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownName);
}

#[cfg(feature = "typed")]
#[test]
#[expect(
    clippy::needless_borrows_for_generic_args,
    reason = "a reference must do too"
)]
fn a_typed_message_is_read_as_it_is() {
    use tfproto::typed::tensorflow::AttrValue;

    let text = format!("tensor {{ dtype: DT_FLOAT {PAIR} float_val: 3 }}");
    let attr = AttrValue::try_from(parse("AttrValue", text)).unwrap();
    let stored = attr.tensor();
    let tensor = Tensor::from_proto(&stored).unwrap();
    assert_eq!(tensor.to_vec::<f32>().unwrap(), [3.0, 3.0]);
    assert_eq!(DType::from(stored.dtype()), DType::FLOAT32);
}

#[test]
fn a_wrong_type_or_count_is_an_error() {
    let error = pair("dtype: DT_INT64").to_vec::<i32>().unwrap_err();
    assert_eq!(
        error.to_string(),
        "a tensor of int64[2] cannot be read as `i32`; read it as `i64`"
    );
    let not_text = pair(r"dtype: DT_STRING string_val: ['a', '\377']");
    let error = not_text.to_vec::<String>().unwrap_err();
    assert!(error.message().ends_with("not UTF-8 at index 1"), "{error}");

    let error = Tensor::from_slice(&[2, 2], &[1.0_f32]).unwrap_err();
    assert_eq!(
        error.message(),
        "a tensor of float32[2, 2] needs 4 values, but has 1"
    );
    assert!(Tensor::from_slice::<f32>(&[u64::MAX, 0], &[]).is_err());

    let error = Tensor::from_proto(&parse("NodeDef", "")).unwrap_err();
    assert_eq!(error.message(), "a tensorflow.NodeDef is not a TensorProto");
}

#[test]
fn filling_out_a_shape_has_a_limit() {
    let error = tensor(format!("dtype: DT_FLOAT {HUGE}")).to_vec::<f32>();
    assert_eq!(error.unwrap_err().kind(), ErrorKind::LimitExceeded);

    // A repeated string counts with its bytes.
    let schema = Schema::latest().with_limits(Limits::new().with_max_size(4000).unwrap());
    let long = "x".repeat(100);
    let text =
        format!("dtype: DT_STRING tensor_shape {{ dim {{ size: 50 }} }} string_val: '{long}'");
    let proto = schema.message("TensorProto").unwrap().parse_text(text);
    let strings = Tensor::from_proto(&proto.unwrap()).unwrap();
    let error = strings.to_vec::<String>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    assert_eq!(strings.to_vec::<Bytes>().unwrap().len(), 50);
}

#[test]
fn a_huge_shape_is_never_expanded() {
    let ones = tensor(format!("dtype: DT_FLOAT {HUGE} float_val: [0, 1]"));
    let zeros = tensor(format!("dtype: DT_FLOAT {HUGE}"));
    assert_eq!(
        format!("{ones:?}"),
        "Tensor(float32[1000000, 1000000] [0.0, 1.0 × 999,999,999,999])"
    );
    assert_eq!(ones.byte_size(), 4_000_000_000_000);
    assert_eq!(ones.statistics().unwrap().mean(), Some(0.999_999_999_999));
    assert_eq!(
        ones.compare(&zeros).unwrap().to_string(),
        "999,999,999,999 of 1,000,000,000,000 elements changed, by at most 1.0"
    );
}

#[test]
fn statistics_are_those_of_the_finite_numbers() {
    let values = [f64::MAX, f64::NAN, f64::MAX, f64::NEG_INFINITY];
    let statistics = Tensor::from_slice(&[4], &values).unwrap().statistics();
    let statistics = statistics.unwrap();
    assert_eq!(statistics.min(), Some(f64::MAX));
    assert_eq!(statistics.max(), Some(f64::MAX));
    assert_eq!(statistics.mean(), Some(f64::MAX));
    assert_eq!(statistics.nans(), 1);
    assert_eq!(statistics.infinities(), 1);

    let empty = Tensor::from_slice::<f32>(&[0], &[]).unwrap();
    assert_eq!(empty.statistics().unwrap().mean(), None);
    assert_eq!(pair("dtype: DT_STRING").statistics(), None);
}

#[test]
fn an_unusual_number_is_noticed_wherever_it_stands() {
    const LENGTH: usize = 4200;
    let count = LENGTH as f64;
    for position in (0..20).chain([2047, 2048, 3001]).chain(LENGTH - 10..LENGTH) {
        let with = |unusual: f64| {
            let mut values = vec![2.0; LENGTH];
            values[position] = unusual;
            let wide = Tensor::from_slice(&[LENGTH as u64], &values).unwrap();
            let values = Vec::from_iter(values.iter().map(|&value| value as f32));
            let narrow = Tensor::from_slice(&[LENGTH as u64], &values).unwrap();
            [wide, narrow].map(|tensor| tensor.statistics().unwrap())
        };
        for statistics in with(f64::NAN) {
            assert_eq!((statistics.nans(), statistics.mean()), (1, Some(2.0)));
        }
        for statistics in with(f64::NEG_INFINITY) {
            assert_eq!((statistics.infinities(), statistics.min()), (1, Some(2.0)));
        }
        for statistics in with(2.0 - count) {
            assert_eq!(statistics.min(), Some(2.0 - count));
            assert_eq!(statistics.max(), Some(2.0));
            assert_eq!(statistics.mean(), Some(1.0));
        }
    }
    let huge = Tensor::from_slice(&[100], &[f64::MAX; 100]).unwrap();
    let mean = huge.statistics().unwrap().mean().unwrap();
    assert!((mean / f64::MAX - 1.0).abs() < 1e-12, "{mean}");
}

#[test]
fn a_line_elides_the_middle_unless_it_is_full() {
    let ten = Tensor::from_slice(&[10], &Vec::from_iter(0..10)).unwrap();
    assert_eq!(ten.to_string(), "int32[10] [0, 1, 2, …, 7, 8, 9]");
    assert_eq!(
        ten.values_text(Detail::Full),
        "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
    );
}

#[test]
fn a_comparison_ignores_storage_but_not_type() {
    let listed = pair("dtype: DT_INT8 int_val: -1");
    assert_eq!(listed, pair(r"dtype: DT_INT8 tensor_content: '\xff\xff'"));
    assert_eq!(listed.compare(&pair("dtype: DT_INT16 int_val: -1")), None);

    let nan = pair("dtype: DT_FLOAT float_val: [nan, 1]");
    let finite = pair("dtype: DT_FLOAT float_val: [0, 3]");
    assert_eq!(
        nan.compare(&finite).unwrap().to_string(),
        "2 of 2 elements changed, to or from nan"
    );
}

#[test]
fn strings_are_read_from_tensor_content_and_escaped() {
    let packed = pair(r"dtype: DT_STRING tensor_content: '\001\003a\033\377b'");
    assert_eq!(packed.to_string(), r#"string[2] ["a", "\x1b\xffb"]"#);
}

#[cfg(feature = "export")]
#[test]
fn an_export_refuses_what_it_cannot_write() {
    use tfproto::tensor::{Export, ExportFormat};

    let empty = Export::new(ExportFormat::Npy);
    assert!(empty.write(Vec::new()).is_err());
    let mut without_strings = Export::new(ExportFormat::Safetensors);
    assert!(without_strings.add("a", pair("dtype: DT_STRING")).is_err());

    let mut export = Export::new(ExportFormat::Npz);
    export.add("a", pair("dtype: DT_BOOL")).unwrap();
    assert!(export.add("a", pair("dtype: DT_BOOL")).is_err());
    export.add("b", pair("dtype: DT_BOOL")).unwrap();

    let too_small = export.write(&mut [0; 100][..]).unwrap_err();
    assert_eq!(too_small.kind(), ErrorKind::Io);

    export.leave_out("handle", DType::from_number(20));
    let loss = export.write(Vec::new()).unwrap_err();
    assert_eq!(loss.kind(), ErrorKind::DataLoss);
}

/// The values are those of a cast in C++.
#[test]
fn an_integer_out_of_range_wraps_with_a_warning() {
    for (rest, wrapped) in [
        ("DT_INT8 int_val: [200, -129]", "[-56, 127]"),
        ("DT_QUINT8 int_val: [-1, 256]", "[255, 0]"),
        ("DT_INT16 int_val: [32768, 1]", "[-32768, 1]"),
        ("DT_UINT16 int_val: [65537, -2]", "[1, 65534]"),
        ("DT_INT4 int_val: [8, 17]", "[-8, 1]"),
        ("DT_HALF half_val: [80896, 0]", "[1.0, 0.0]"),
    ] {
        let tensor = pair(&format!("dtype: {rest}"));
        assert_eq!(tensor.values_text(Detail::Full), wrapped);
        assert_eq!(tensor.warnings().len(), 1, "{rest}");
    }
    assert!(
        pair("dtype: DT_INT8 int_val: [-128, 127]")
            .warnings()
            .is_empty()
    );
}
