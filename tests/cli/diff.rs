//! `diff`.

use std::fs;

use tfproto::records::Compression;

use crate::overwriting::Folder;
use crate::support::{failure, record_file, run_with, success, tfproto};

/// The differences, having checked that the status agrees with them.
#[track_caller]
fn diff(ty: &str, old: impl AsRef<[u8]>, new: impl AsRef<[u8]>, flags: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let files = ["a", "b"].map(|name| folder.path().join(name));
    fs::write(&files[0], old)
        .and(fs::write(&files[1], new))
        .unwrap();
    let output = tfproto(["diff", "--type", ty])
        .args(files)
        .args(flags)
        .output()
        .unwrap();
    let status = i32::from(!output.stdout.is_empty());
    assert_eq!(
        output.status.code(),
        Some(status),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn nodes(names: &str) -> String {
    names
        .chars()
        .map(|name| format!("node {{ name: '{name}' }}"))
        .collect()
}

#[test]
fn graphs_of_two_releases_differ_by_node() {
    assert_run!(
        "diff_graphs",
        tfproto([
            "diff",
            "tf1.15/graph.pb",
            "tf2.10/graph.pb",
            "--type",
            "GraphDef"
        ])
    );
}

#[test]
fn format_map_order_and_encoding_make_no_difference() {
    let json = success(
        tfproto(["convert", "consts.pb", "--type", "GraphDef", "--to", "json"])
            .output()
            .unwrap(),
    );
    assert_eq!(
        diff(
            "GraphDef",
            include_bytes!("../fixtures/consts.pb"),
            json,
            &[]
        ),
        ""
    );
    let (config, text) = (
        include_bytes!("../fixtures/config.pb"),
        include_bytes!("../fixtures/config.protoc.txtpb"),
    );
    assert_eq!(diff("ConfigProto", config, text, &[]), "");
    assert_eq!(
        diff(
            "VersionDef",
            b"\x1a\x02\x01\x02\x08\x07",
            b"\x08\x87\x00\x18\x01\x18\x02",
            &[]
        ),
        ""
    );
    let tensor = |values| format!("dtype: DT_FLOAT tensor_shape {{ dim {{ size: 2 }} }} {values}");
    assert_eq!(
        diff(
            "TensorProto",
            tensor("float_val: 2"),
            tensor(r"tensor_content: '\0\0\0@\0\0\0@'"),
            &[]
        ),
        ""
    );
}

#[test]
fn a_record_that_is_skipped_does_not_shift_the_rest() {
    let event = |step: u8| vec![0x10, step];
    let whole = record_file(&[1, 2, 3, 4].map(event), Compression::None);
    let changed = record_file(&[1, 2, 3, 9].map(event), Compression::None);
    let record_size = changed.len() / 4;
    // The length of record 1, its payload, and then a payload that is no message.
    let mut damaged = vec![changed.clone(), changed];
    damaged[0][record_size] ^= 0xFF;
    damaged[1][record_size + 12] ^= 0xFF;
    let payloads = [event(1), vec![0xFF], event(3), event(9)];
    damaged.push(record_file(&payloads, Compression::None));
    for file in damaged {
        assert_eq!(
            diff("Event", &whole, &file, &["--skip-bad"]),
            "- record 1: { step: 2 }\n~ record 3: step: 4 -> 9\n"
        );
    }

    let shards = Folder::with(&[
        ("whole", &whole),
        (
            "shards/0.tfrecord",
            &record_file(&payloads[..2], Compression::None),
        ),
        (
            "shards/1.tfrecord",
            &record_file(&payloads[2..], Compression::None),
        ),
    ]);
    let output = shards.run("diff shards whole --type Event --skip-bad --skip 1");
    let expected = "+ record 1: { step: 2 }\n~ record 3: step: 9 -> 4\n";
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}

#[test]
fn the_name_of_a_tensors_dimension_counts() {
    let tensor = |name| {
        format!("dtype: DT_FLOAT tensor_shape {{ dim {{ size: 1 name: '{name}' }} }} float_val: 1")
    };
    assert!(
        diff("TensorProto", tensor("a"), tensor("b"), &[]).contains("tensor_shape.dim[name=b]")
    );
}

#[test]
fn elements_are_matched_by_name() {
    assert_eq!(
        diff("GraphDef", nodes("abc"), nodes("axbc"), &[]),
        "+ node[name=x]: { name: \"x\" }\n"
    );
    assert_eq!(
        diff("GraphDef", nodes("aab"), nodes("ab"), &[]),
        "- node[1]: { name: \"a\" }\n"
    );
    assert_eq!(
        diff("GraphDef", nodes("abc"), nodes("cab"), &[]),
        "~ node: the elements are in another order\n"
    );
    assert_eq!(
        diff("GraphDef", nodes("abc"), nodes("cab"), &["--ignore-order"]),
        ""
    );
    let library = |op| {
        format!("function {{ signature {{ name: 'f' }} node_def {{ name: 'a b' op: '{op}' }} }}")
    };
    let changed = "~ function[signature.name=f].node_def[name=\"a b\"].op: \"Abs\" -> \"Neg\"\n";
    assert_eq!(
        diff("FunctionDefLibrary", library("Abs"), library("Neg"), &[]),
        changed
    );
}

#[test]
fn elements_without_names_are_aligned() {
    let shape = |sizes: &str| {
        sizes
            .chars()
            .map(|size| format!("dim {{ size: {size} }}"))
            .collect::<String>()
    };
    let expected = "+ dim[1]: { size: 9 }\n~ dim[5].size: 5 -> 6\n";
    assert_eq!(
        diff("TensorShapeProto", shape("12345"), shape("192346"), &[]),
        expected
    );
    assert_eq!(
        diff("Int64List", "value: [1, 2]", "value: [1, 3]", &[]),
        "~ value: [1, 2] -> [1, 3]\n"
    );
}

#[test]
fn large_data_is_summarised() {
    let bytes = |end| format!("s: '{}{end}'", "\\377".repeat(5000));
    assert_eq!(
        diff("AttrValue", bytes("ab"), bytes("cb"), &[]),
        "~ s: 1 of 5,002 bytes changed, from byte 5,000 on\n"
    );
    let text = |end| format!("s: '{}{end}'", "x".repeat(400));
    let around = |end| format!("…\"{}{end}\"", "x".repeat(20));
    let expected = format!(
        "~ s: {} -> {} (401 -> 402 bytes, which differ from byte 400 on)\n",
        around("a"),
        around("bc")
    );
    assert_eq!(diff("AttrValue", text("a"), text("bc"), &[]), expected);

    let list =
        |field: &str, value: &str| format!("{field}: [{}{}0]", "1, ".repeat(89), value.repeat(10));
    let expected = "~ value: 10 of 100 elements changed, by at most 0.5\n";
    assert_eq!(
        diff(
            "tensorflow.FloatList",
            list("value", "2, "),
            list("value", "2.5, "),
            &[]
        ),
        expected
    );
    let tensor = |value| {
        format!(
            "tensor {{ dtype: DT_INT32 tensor_shape {{ dim {{ size: 100 }} }} {} }}",
            list("int_val", value)
        )
    };
    let expected = "~ tensor: int32[100], 10 of 100 elements changed, by at most 3.0\n";
    assert_eq!(
        diff("AttrValue", tensor("2, "), tensor("5, "), &[]),
        expected
    );
}

#[test]
fn embedded_messages_are_compared_by_field() {
    let file = ["control_flow_v1.meta.pb", "--type", "MetaGraphDef"];
    let edit = "collection_def[while_context].bytes_list.value[0].parallel_iterations=99";
    let edited = success(tfproto(["set"]).args(file).arg(edit).output().unwrap());
    assert_run!(
        "diff_embedded",
        insta_cmd::SpawnExt::pass_stdin(tfproto(["diff"]).args(file).arg("-"), edited)
    );

    let any = |ty, fields| format!("any_list {{ value {{ [a/tensorflow.{ty}] {{ {fields} }} }} }}");
    let old = any("VersionDef", "producer: 1");
    assert_eq!(
        diff("CollectionDef", &old, any("VersionDef", "producer: 2"), &[]),
        "~ any_list.value[0].producer: 1 -> 2\n"
    );
    let expected = "~ any_list.value[0]: { [a/tensorflow.VersionDef] { producer: 1 } } -> { [a/tensorflow.NodeDef] {} }\n";
    assert_eq!(
        diff("CollectionDef", &old, any("NodeDef", ""), &[]),
        expected
    );
}

#[test]
fn presence_and_unknown_fields_are_content() {
    assert_eq!(
        diff("AttrValue", "i: 0", "b: false", &[]),
        "- i: 0\n+ b: false\n"
    );
    assert_eq!(
        diff("GraphDef", "node {}", "node {} versions {}", &[]),
        "+ versions: {}\n"
    );
    assert_eq!(
        diff("VersionDef", "98: 1 99: 1", "99: 2 97: 'x'", &[]),
        "+ 97: \"x\"\n- 98: 1\n~ 99: 1 -> 2\n"
    );
}

#[test]
fn ignored_paths_are_left_out() {
    let (old, new) = (
        "node { name: 'a' device: 'x' }",
        "node { name: 'a' op: 'B' } versions { producer: 1 }",
    );
    let flags = [
        "--ignore",
        "node[*].device",
        "--ignore",
        "versions.producer",
    ];
    assert_eq!(
        diff("GraphDef", old, new, &flags),
        "~ node[name=a].op: \"\" -> \"B\"\n"
    );
    let mut misspelt = tfproto([
        "diff",
        "consts.pb",
        "consts.pb",
        "--type",
        "GraphDef",
        "--ignore",
        "node[*].devise",
    ]);
    assert!(failure(misspelt.output().unwrap()).contains("did you mean `device`?"));
}

#[test]
fn records_are_compared_in_turn() {
    let (old, new) = (
        "{\"step\": 1}\n{\"step\": 2}\n",
        "{\"step\": 1}\n{\"step\": 3}\n{\"step\": 4}\n",
    );
    assert_eq!(
        diff("Event", old, new, &["--from", "jsonl"]),
        "~ record 1: step: 2 -> 3\n+ record 2: { step: 4 }\n"
    );
}

#[test]
fn both_files_cannot_be_standard_input() {
    assert!(failure(run_with(&mut tfproto(["diff", "-", "-"]), b"")).contains("only one"));
}

#[test]
fn two_types_are_compared_only_if_one_succeeds_the_other() {
    assert_run!(
        "diff_renamed_type",
        tfproto(["diff", "tf2.10/toco_flags.pb", "converter_flags.pb"])
    );
    assert_run!(
        "diff_other_type",
        tfproto(["diff", "config.pb", "consts.pb"])
    );
}

#[test]
fn a_file_too_small_to_tell_is_read_as_the_type_of_the_other() {
    let small = tempfile::NamedTempFile::new().unwrap();
    fs::write(&small, [0x10, 0x08]).unwrap();
    let (small, session) = (small.path().to_str().unwrap(), "session.pbtxt");
    for files in [[small, session], [session, small]] {
        let ignored = ["--ignore", "gpu_options", "--ignore", "device_filters"];
        assert_eq!(
            success(
                tfproto(["diff"])
                    .args(files)
                    .args(ignored)
                    .output()
                    .unwrap()
            ),
            b""
        );
    }
}
