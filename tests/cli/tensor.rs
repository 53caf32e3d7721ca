//! `tensor`, against what `tf.make_ndarray` gives.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};
use std::process::Output;

use serde_json::Value;

use crate::support::{failure, fixtures, run_with, success, tfproto};

/// A graph in the text format, from the names and tensors of its constants.
fn graph(constants: &[(&str, &str)]) -> String {
    let node = |(name, tensor): &(&str, &str)| {
        format!(
            "node {{ name: '{name}' op: 'Const' attr {{ key: 'value' value {{ tensor {{ {tensor} }} }} }} }}\n"
        )
    };
    constants.iter().map(node).collect()
}

fn tensor(constants: &[(&str, &str)], arguments: &[&str]) -> Output {
    run_with(
        tfproto(["tensor", "-", "--type", "GraphDef"]).args(arguments),
        graph(constants).as_bytes(),
    )
}

fn printed(proto: &str) -> String {
    String::from_utf8(success(tensor(&[("c", proto)], &["c"]))).unwrap()
}

/// The header and the data of an `.npy` file.
pub fn npy(file: &[u8]) -> (String, Vec<u8>) {
    assert_eq!(&file[..8], b"\x93NUMPY\x01\x00");
    let start = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    assert_eq!((start % 64, file[start - 1]), (0, b'\n'));
    (
        String::from_utf8(file[10..start].to_vec())
            .unwrap()
            .trim_end()
            .into(),
        file[start..].to_vec(),
    )
}

pub fn npz(file: Vec<u8>) -> BTreeMap<String, (String, Vec<u8>)> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).unwrap();
    let indices = 0..archive.len();
    let entry = |index| {
        let (mut entry, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (
            String::from_utf8(entry.name_raw().to_vec()).unwrap(),
            npy(&bytes),
        )
    };
    indices.map(entry).collect()
}

fn unhex(hex: &Value) -> Vec<u8> {
    let hex = hex.as_str().unwrap();
    (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
        .collect()
}

/// NumPy's code for the type of an entry of consts.expected.json, and the data that an export has to hold.
fn expected_array(entry: &Value) -> (String, Vec<u8>) {
    let values = || {
        entry["values"]
            .as_array()
            .unwrap()
            .iter()
            .map(|value| value.as_str().unwrap())
    };
    let dtype = entry["dtype"].as_str().unwrap().trim_start_matches('q');
    match dtype {
        "string" => {
            let strings: Vec<_> = entry["values_hex"]
                .as_array()
                .unwrap()
                .iter()
                .map(unhex)
                .collect();
            let width = strings.iter().map(Vec::len).max().unwrap();
            (
                format!("|S{width}"),
                strings
                    .iter()
                    .flat_map(|it| [it.clone(), vec![0; width - it.len()]].concat())
                    .collect(),
            )
        }
        "int2" | "int4" | "uint2" | "uint4" => (
            format!("|{}1", &dtype[..1]),
            values()
                .map(|value| value.parse::<i8>().unwrap() as u8)
                .collect(),
        ),
        _ if dtype == "bfloat16" || dtype.contains('_') => (
            "<f4".into(),
            values()
                .flat_map(|value| value.parse::<f32>().unwrap().to_le_bytes())
                .collect(),
        ),
        _ => {
            let size = dtype
                .trim_start_matches(char::is_alphabetic)
                .parse()
                .unwrap_or(8)
                / 8;
            (
                format!("{}{}{size}", if size == 1 { '|' } else { '<' }, &dtype[..1]),
                unhex(&entry["numpy_bytes_hex"]),
            )
        }
    }
}

#[test]
fn an_export_holds_what_make_ndarray_gives() {
    let expected: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(fixtures().join("consts.expected.json")).unwrap())
            .unwrap();
    let output = tfproto(["tensor", "consts.pb", "-o", "-"])
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("NumPy has no bfloat16, so it is widened to float32")
    );
    let arrays = npz(success(output));
    assert_eq!(arrays.len(), expected.len());
    for (name, entry) in expected {
        let (code, data) = expected_array(&entry);
        let shape: String = entry["shape"]
            .as_array()
            .unwrap()
            .iter()
            .map(|size| format!("{size},"))
            .collect();
        let header = format!("{{'descr': '{code}', 'fortran_order': False, 'shape': ({shape})}}");
        assert_eq!(arrays[&format!("{name}.npy")], (header, data), "{name}");
    }
}

#[test]
fn the_edges_of_each_float8_are_those_of_ml_dtypes() {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    for (dtype, expected) in [
        ("E5M2", [1.0 / 65536.0, infinity, nan, nan, -0.0]),
        ("E4M3FN", [1.0 / 512.0, 384.0, 448.0, nan, -0.0]),
        ("E4M3FNUZ", [1.0 / 1024.0, 192.0, 224.0, 240.0, nan]),
        ("E4M3B11FNUZ", [1.0 / 8192.0, 24.0, 28.0, 30.0, nan]),
        ("E5M2FNUZ", [1.0 / 131072.0, 32768.0, 49152.0, 57344.0, nan]),
    ] {
        let proto = format!(
            r"dtype: DT_FLOAT8_{dtype} tensor_shape {{ dim {{ size: 5 }} }} float8_val: '\x01\x7c\x7e\x7f\x80'"
        );
        let (_, data) = npy(&success(tensor(&[("c", &proto)], &["-o", "-"])));
        let values: Vec<_> = data
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect();
        assert_eq!(format!("{values:?}"), format!("{expected:?}"), "{dtype}");
    }
}

#[test]
fn constants_are_listed_with_those_of_functions() {
    assert_run!("tensor_list", tfproto(["tensor", "tiny_saved_model"]));
}

#[test]
fn a_large_tensor_is_elided_unless_all_is_asked_for() {
    let values: Vec<_> = (0..1200).collect();
    let proto = format!(
        "dtype: DT_INT32 tensor_shape {{ dim {{ size: 2 }} dim {{ size: 20 }} dim {{ size: 30 }} }} int_val: {values:?}"
    );
    let output = tensor(&[("c", &proto)], &["c:0"]);
    assert_eq!(output.stderr, b"note: --full prints all 1,200 elements\n");
    let elided = String::from_utf8(success(output)).unwrap();
    assert!(
        elided.starts_with("c: int32[2, 20, 30]\n[[[   0,    1,    2, …,   27,   28,   29],\n"),
        "{elided}"
    );
    assert!(
        elided.ends_with("  [1170, 1171, 1172, …, 1197, 1198, 1199]]]\n"),
        "{elided}"
    );

    let full = String::from_utf8(success(tensor(&[("c", &proto)], &["c", "--full"]))).unwrap();
    let numbers = full
        .split_once('\n')
        .unwrap()
        .1
        .split(|c: char| !c.is_ascii_digit())
        .flat_map(str::parse::<i32>);
    assert_eq!(numbers.collect::<Vec<_>>(), values);
    assert!(full.lines().all(|line| line.len() <= 80));
}

#[test]
fn a_huge_shape_is_printed_but_not_exported() {
    let huge =
        "dtype: DT_FLOAT tensor_shape { dim { size: 1000000 } dim { size: 1000000 } } float_val: 2";
    assert_eq!(
        printed(huge),
        "c: float32[1000000, 1000000]\n[2.0 × 1,000,000,000,000]\n"
    );
    let folder = tempfile::tempdir().unwrap();
    let error = failure(tensor(
        &[("c", huge)],
        &["-o", folder.path().join("c.npy").to_str().unwrap()],
    ));
    assert!(error.contains("would add 4.0 TB"), "{error}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn one_value_fills_an_empty_shape_and_none_means_zeros() {
    assert_eq!(
        printed("dtype: DT_FLOAT tensor_shape { dim { size: 0 } } float_val: 0"),
        "c: float32[0]\n[]\n"
    );
    assert_eq!(
        printed("dtype: DT_BOOL tensor_shape { dim { size: 2 } }"),
        "c: bool[2]\n[false, false]\n"
    );
}

#[test]
fn data_that_disagrees_with_its_type_or_shape_is_an_error() {
    for (dtype, size, data, reason) in [
        (
            "FLOAT",
            2,
            "tensor_content: 'abcd'",
            "needs 8 bytes, but its tensor_content has 4",
        ),
        (
            "FLOAT",
            2,
            "float_val: [1, 2, 3]",
            "has room for 2, but its float_val holds 3 values",
        ),
        ("FLOAT", 2, "int_val: 1", "has its values in int_val"),
        (
            "FLOAT",
            -1,
            "float_val: 1",
            "has a dimension of unknown size",
        ),
        ("COMPLEX64", 2, "scomplex_val: [1, 2, 3]", "odd count"),
        (
            "STRING",
            i64::MAX,
            r"tensor_content: '\001a'",
            "has a tensor_content that is not",
        ),
        ("VARIANT", 1, "", "has no values that can be decoded"),
    ] {
        let proto = format!("dtype: DT_{dtype} tensor_shape {{ dim {{ size: {size} }} }} {data}");
        let error = failure(tensor(&[("c", &proto)], &["c"]));
        assert!(
            error.contains("the tensor `c`") && error.contains(reason),
            "{error}"
        );
    }
}

#[test]
fn an_export_loses_data_only_when_allowed_to() {
    let constants = [
        ("handle", "dtype: DT_RESOURCE"),
        ("text", r"dtype: DT_STRING string_val: 'a\000'"),
    ];
    assert_run!(
        "tensor_lossy",
        tfproto(["tensor", "-", "--type", "GraphDef", "-o", "-"]).pass_stdin(graph(&constants))
    );
    assert_eq!(
        Vec::from_iter(npz(success(tensor(&constants, &["-o", "-", "--lossy"]))).into_keys()),
        ["text.npy"]
    );
}

#[test]
fn names_in_an_archive_differ_and_stay_inside_it() {
    let constants =
        ["../up", "/root", r"C:\\x", "a/b", "a/b", "a/b.npy"].map(|name| (name, "dtype: DT_BOOL"));
    let names = Vec::from_iter(npz(success(tensor(&constants, &["-o", "-"]))).into_keys());
    assert_eq!(
        names,
        [
            "%2Froot.npy",
            "..%2Fup.npy",
            "C%3A%5Cx.npy",
            "a%2Fb%2Enpy.npy",
            "a/b#2.npy",
            "a/b.npy"
        ]
    );
}

#[test]
fn a_wrong_name_or_output_is_explained() {
    assert_run!(
        "tensor_misspelt",
        tfproto(["tensor", "consts.pb", "splat_shrot"])
    );
    assert_run!(
        "tensor_many_in_npy",
        tfproto(["tensor", "consts.pb", "-o", "all.npy"])
    );
}

/// As Java's `ZipInputStream` does, this goes by the local headers alone.
#[test]
fn an_archive_can_be_read_as_a_stream() {
    let constants = [
        ("stored", "dtype: DT_UINT8 int_val: 7"),
        (
            "deflated",
            "dtype: DT_UINT8 tensor_shape { dim { size: 100000 } } int_val: 9",
        ),
    ];
    let archive = success(tensor(&constants, &["-o", "-"]));
    let mut stream = archive.as_slice();
    let mut arrays = Vec::new();
    while let Some(mut entry) = zip::read::read_zipfile_from_stream(&mut stream).unwrap() {
        let mut file = Vec::new();
        entry.read_to_end(&mut file).unwrap();
        assert_eq!(entry.size(), file.len() as u64);
        let (_, data) = npy(&file);
        arrays.push(data);
    }
    assert_eq!(arrays, [vec![7], vec![9; 100_000]]);
}

#[test]
fn an_integer_out_of_range_wraps_with_a_warning() {
    let proto = "dtype: DT_INT8 tensor_shape { dim { size: 2 } } int_val: [200, 1]";
    let warned = |arguments: &[&str]| {
        let output = tensor(&[("c", proto)], arguments);
        let warning = String::from_utf8_lossy(&output.stderr);
        assert!(
            warning.contains("`c` of int8[2] has 200 in int_val"),
            "{warning}"
        );
        success(output)
    };
    assert_eq!(warned(&["c"]), b"c: int8[2]\n[-56,   1]\n");
    assert!(warned(&["-o", "-"]).ends_with(&[200, 1]));
    assert!(warned(&[]).starts_with(b"1 constant, 2 B"));
}
