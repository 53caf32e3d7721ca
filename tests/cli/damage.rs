//! Damaged and unusual files: what is there is shown, and what is wrong is said.

use std::fs;
use std::process::Output;

use tempfile::TempDir;
use tfproto::Schema;
use tfproto::records::Compression;

use crate::support::{command, failure, fixture, gzip, record_file, run_with, success};

fn binary(ty: &str, text: &str) -> Vec<u8> {
    let ty = Schema::latest().message(ty).unwrap();
    ty.parse_text(text).unwrap().encode_to_vec().unwrap()
}

fn examples(count: usize) -> Vec<Vec<u8>> {
    let example = |id| {
        let value = format!("value {{ int64_list {{ value: {id} }} }}");
        binary(
            "Example",
            &format!("features {{ feature {{ key: 'id' {value} }} }}"),
        )
    };
    (0..count).map(example).collect()
}

/// The status, standard output and standard error of `line` on `input`.
fn run(line: &str, input: &[u8]) -> (i32, String, String) {
    let Output {
        status,
        stdout,
        stderr,
    } = run_with(&mut command(line), input);
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (status.code().unwrap(), text(&stdout), text(&stderr))
}

#[test]
fn verify_warns_of_streams_that_tensorflow_does_not_read_to_their_end() {
    let zlib = record_file(&examples(5), Compression::Zlib);
    let gzip = record_file(&examples(5), Compression::Gzip);
    for (file, words) in [
        (zlib.repeat(3), "only the first: 5 of its 15 records"),
        ([&gzip[..], &[0; 100]].concat(), "zeros follow"),
    ] {
        let (status, _, stderr) = run("records verify -", &file);
        assert!(status == 0 && stderr.contains(words), "{stderr}");
        assert_eq!(run("records verify --strict -", &file).0, 1);
    }
    let (status, _, stderr) = run("records verify --strict -", &gzip.repeat(2));
    assert_eq!((status, stderr.as_str()), (0, ""));
}

#[test]
fn tensorflows_snappy_is_read_and_hadoops_is_named() {
    // One literal, in a block after its size.
    let plain = record_file(&examples(1), Compression::None);
    let size = plain.len() as u8;
    let block = [&[0, 0, 0, size + 2, size, (size - 1) << 2], &plain[..]].concat();
    assert_eq!(run("records count -", &block.repeat(3)).1, "3\n");
    assert_eq!(
        success(run_with(&mut command("convert - --to tfrecord"), &block)),
        plain
    );
    let (status, stdout, stderr) = run("records count -", &block.repeat(2)[..block.len() + 9]);
    assert_eq!((status, stdout.as_str()), (0, "1\n"));
    assert!(stderr.contains("the snappy stream ends early"), "{stderr}");

    let hadoop = [&[0, 0, 0, size], &block[..]].concat();
    for line in ["inspect -", "records verify -", "convert - --from tfrecord"] {
        let stderr = failure(run_with(&mut command(line), &hadoop));
        assert!(
            stderr.contains("Hadoop") && !stderr.contains("damaged"),
            "{stderr}"
        );
    }
}

/// Of 3,000 records, 1 is no message, 2 is an event, and 2,999 has a damaged payload.
fn with_bad_records() -> Vec<u8> {
    let mut payloads = examples(3000);
    payloads[1] = b"not a proto at all".into();
    payloads[2] = binary("Event", "wall_time: 1.5 step: 3");
    let mut file = record_file(&payloads, Compression::None);
    *file.last_mut().unwrap() ^= 1;
    file
}

#[test]
fn verify_with_a_type_finds_records_of_another() {
    let (status, stdout, _) = run("records verify - --type Example", &with_bad_records());
    assert_eq!(status, 1);
    for words in [
        "record 1 is no tensorflow.Example",
        "record 2 is no tensorflow.Example",
        "record 2999 has a damaged payload",
        "2,997 records, 3 faults",
    ] {
        assert!(stdout.contains(words), "{stdout}");
    }
}

#[test]
fn bad_records_are_skipped_and_reported_in_order() {
    let file = with_bad_records();
    let ids = "get - features.feature[id].int64_list.value";
    for line in ["convert - --to jsonl", ids] {
        assert_eq!(run(line, &file).0, 2);
        let (status, stdout, stderr) = run(&format!("{line} --skip-bad --type Example"), &file);
        assert_eq!((status, stdout.lines().count()), (0, 2997), "{stderr}");
        let reports = [
            "record 1 of",
            "record 2 of",
            "record 2999",
            "skipped 3 bad records",
        ];
        assert!(
            reports
                .map(|it| stderr.find(it).expect(&stderr))
                .is_sorted()
        );
    }
    let (status, stdout, stderr) = run("inspect - --skip-bad --json", &file);
    let report: serde_json::Value = serde_json::from_str(&stdout).expect(&stderr);
    assert_eq!((status, report["records"].as_u64()), (0, Some(2997)));

    let lines = b"{\"step\":1}\n{\"step\":\nnonsense\n{\"step\":4}\n";
    let (status, stdout, _) = run("get - step --from jsonl --type Event --skip-bad", lines);
    assert_eq!((status, stdout.as_str()), (0, "1\n4\n"));
}

#[test]
fn skipping_every_record_is_an_error() {
    let file = record_file(&["no", "nor this"], Compression::None);
    for line in ["convert -", "show -", "inspect -"] {
        let line = format!("{line} --skip-bad --type Example");
        let stderr = failure(run_with(&mut command(&line), &file));
        assert!(stderr.contains("no record could be used"), "{stderr}");
    }
}

#[test]
fn an_empty_shard_among_others_has_no_records() {
    let folder = TempDir::new().unwrap();
    let names = ["a-00000-of-00003", "a-00001-of-00003", "a-00002-of-00003"];
    let contents = [
        Vec::new(),
        record_file(&examples(4), Compression::None),
        gzip(b""),
    ];
    for (name, content) in names.iter().zip(contents) {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let inspect = |names: &[&str]| {
        let mut command = command("inspect --json");
        command
            .current_dir(folder.path())
            .args(names)
            .output()
            .unwrap()
    };
    let report: serde_json::Value = serde_json::from_slice(&success(inspect(&names))).unwrap();
    assert_eq!(report["records"], 4);
    assert_eq!(report["files"].as_array().unwrap().len(), 3);
    assert!(failure(inspect(&names[..1])).contains("no whole record"));
}

#[test]
fn the_whole_nodes_before_a_cut_are_shown_and_then_the_error() {
    let nodes: String = ["first", "second", "third"]
        .map(|name| format!("node {{ name: '{name}' op: 'NoOp' input: '^the_end_of_it' }}\n"))
        .concat();
    let model = format!("saved_model_schema_version: 1 meta_graphs {{ graph_def {{ {nodes} }} }}");
    let json = Schema::latest()
        .message("SavedModel")
        .unwrap()
        .parse_text(&model)
        .unwrap();
    let mut garbled = binary("GraphDef", &nodes);
    *garbled.iter_mut().rfind(|byte| **byte == b'^').unwrap() = 0xFF;
    let cut = |bytes: &[u8]| {
        let end = bytes.windows(6).rposition(|it| it == b"_of_it").unwrap();
        bytes[..end].to_vec()
    };
    for (ty, content) in [
        ("GraphDef", cut(&binary("GraphDef", &nodes))),
        ("GraphDef", cut(nodes.as_bytes())),
        ("GraphDef", garbled),
        ("SavedModel", cut(&binary("SavedModel", &model))),
        ("SavedModel", cut(model.as_bytes())),
        ("SavedModel", cut(json.to_json().unwrap().as_bytes())),
    ] {
        let (status, stdout, stderr) = run(&format!("show - --type {ty}"), &content);
        assert!(status == 2 && stderr.starts_with("error: "), "{stderr}");
        assert!(
            stdout.contains("second") && !stdout.contains("third"),
            "{stdout}{stderr}"
        );

        let (status, stdout, _) = run(&format!("inspect - --json --type {ty}"), &content);
        let report: serde_json::Value = serde_json::from_str(&stdout).unwrap();
        let nodes = report["graphs"][0]["nodes"].as_u64();
        assert_eq!((status, nodes), (2, Some(2)), "{stdout}");
        failure(run_with(
            &mut command(&format!("convert - --type {ty}")),
            &content,
        ));
    }
}

#[test]
fn a_cut_gzip_file_shows_what_it_inflates_to() {
    let file = gzip(&fixture("tf2.10/graph.pb"));
    let (status, stdout, stderr) = run("show -", &file[..file.len() / 2]);
    assert!(status == 2 && stdout.starts_with("node"), "{stdout}");
    assert!(stderr.contains("the gzip stream ends early"), "{stderr}");
}

#[test]
fn the_records_before_a_fault_are_summed_up_and_then_the_error() {
    let file = [record_file(&examples(3), Compression::None), vec![0; 64]].concat();
    let (status, stdout, stderr) = run("inspect -", &file);
    assert!(status == 2 && stdout.contains("records     3"), "{stdout}");
    assert!(stderr.contains("record 3 has a damaged length"), "{stderr}");
}

#[test]
fn a_short_text_is_the_one_type_that_has_its_names() {
    let twice = "op { graph_op_name: 'A'\ndescription: <<END\nIt's {\nEND\n}";
    for text in ["op { graph_op_name: 'A' }", twice] {
        let (_, stdout, stderr) = run("inspect - --json", text.as_bytes());
        assert!(stdout.contains("tensorflow.ApiDefs"), "{stderr}");
    }
}

#[test]
fn a_tensor_without_dtype_and_shape_is_never_detected() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("tensor.pb");
    fs::write(
        &file,
        binary("TensorProto", "tensor_content: '\\001abcdefg'"),
    )
    .unwrap();
    let stderr = failure(command("convert").arg(file).output().unwrap());
    assert!(!stderr.contains("TensorProto"), "{stderr}");
}

#[test]
fn a_control_character_that_spoils_a_text_is_named() {
    for (stray, words) in [
        ("\x1b[32m", "line 2 has an ESC"),
        ("\0", "line 2 has a NUL"),
    ] {
        let text = format!("# Pasted from a terminal.\n{stray}allow_soft_placement: true\n");
        let (status, _, stderr) = run("convert -", text.as_bytes());
        assert!(status == 2 && stderr.contains(words), "{stderr}");
    }
}
