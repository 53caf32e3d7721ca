//! `set` and `new`.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::process::Output;

use flate2::read::{GzDecoder, ZlibDecoder};
use flate2::write::{GzEncoder, ZlibEncoder};

use crate::support::{failure, fixture, fixtures, run_with, success, test_data, tfproto};

const SESSION: &str = include_str!("../fixtures/session.pbtxt");

fn set_in_place(file: &Path, ty: &str, edits: &[&str]) -> Output {
    tfproto(["set", "--in-place", "--type", ty])
        .arg(file)
        .args(edits)
        .output()
        .unwrap()
}

/// What a file with `content` holds after it is edited in place.
#[track_caller]
fn edited(content: impl AsRef<[u8]>, ty: &str, edits: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file");
    fs::write(&file, content).unwrap();
    assert_eq!(success(set_in_place(&file, ty, edits)), b"");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    fs::read(file).unwrap()
}

#[test]
fn a_text_keeps_its_comments_and_layout() {
    let edits = [
        "intra_op_parallelism_threads=4",
        "gpu_options.experimental.use_unified_memory=true",
        "--unset=gpu_options.per_process_gpu_memory_fraction",
        "device_filters+=/job:worker",
    ];
    assert_run!(
        "set_text",
        tfproto(["set", "session.pbtxt", "--type", "ConfigProto"]).args(edits)
    );
    let windows = SESSION.replace('\n', "\r\n");
    assert_eq!(
        edited(&windows, "ConfigProto", &edits[..1]),
        windows.replace(": 8", ": 4").as_bytes()
    );
}

#[test]
fn a_binary_file_keeps_its_other_bytes() {
    // Out of order, with an unknown field and a varint that is longer than it need be.
    let before = b"\x38\x81\x00\xf8\x3f\x01\x10\x04";
    assert_eq!(
        edited(before, "ConfigProto", &["intra_op_parallelism_threads=5"]),
        b"\x38\x81\x00\xf8\x3f\x01\x10\x05"
    );
}

#[test]
fn json_keeps_its_style() {
    for json in [
        "{\"minConsumer\":1}\n",
        "{\"min_consumer\":1}\n",
        "{\n  \"min_consumer\": 1\n}\n",
    ] {
        assert_eq!(
            edited(json, "VersionDef", &["min_consumer=2"]),
            json.replace('1', "2").as_bytes()
        );
    }
}

#[test]
fn edits_apply_in_the_order_given() {
    let edits = ["input+=b", "--unset", "input[0]", "input[0] = c"];
    assert_eq!(edited("input: 'a'\n", "NodeDef", &edits), b"input: \"c\"\n");
}

#[test]
fn compression_stays() {
    let edit = ["gpu_options.allow_growth=false"];
    let expected = SESSION.replace("true", "false");
    let mut gzip = GzEncoder::new(vec![], <_>::default());
    let mut zlib = ZlibEncoder::new(vec![], <_>::default());
    gzip.write_all(SESSION.as_bytes())
        .and(zlib.write_all(SESSION.as_bytes()))
        .unwrap();
    let gzip = edited(gzip.finish().unwrap(), "ConfigProto", &edit);
    let zlib = edited(zlib.finish().unwrap(), "ConfigProto", &edit);
    let mut inflated = String::new();
    GzDecoder::new(&gzip[..])
        .chain(ZlibDecoder::new(&zlib[..]))
        .read_to_string(&mut inflated)
        .unwrap();
    assert_eq!(inflated, expected.repeat(2));
}

#[cfg(unix)]
#[test]
fn permissions_and_symbolic_links_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file");
    let link = folder.path().join("link");
    fs::write(&file, "producer: 1\n").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("file", &link).unwrap();
    success(set_in_place(&link, "VersionDef", &["producer=2"]));
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&file).unwrap(), "producer: 2\n");
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn a_saved_model_is_edited_through_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let original = fixtures().join("tiny_saved_model/saved_model.pb");
    let file = folder.path().join("saved_model.pb");
    let mut expected = fs::read(original).unwrap();
    fs::write(&file, &expected).unwrap();
    success(set_in_place(
        folder.path(),
        "SavedModel",
        &["saved_model_schema_version=2"],
    ));
    expected[1] = 2;
    assert_eq!(fs::read(file).unwrap(), expected);
}

#[test]
fn a_failed_edit_leaves_the_file_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, SESSION).unwrap();
    for (edit, complaint) in [
        (
            "gpu_options.alow_growth=true",
            "did you mean `allow_growth`?",
        ),
        (
            "graph_options.rewrite_options.remapping=OF",
            "did you mean `OFF`?",
        ),
        ("device_filters[3]=x", "`device_filters` has 1 element"),
        ("--unset=graph_options", "matches nothing"),
        ("gpu_options.allow_growth", "is no edit"),
    ] {
        let stderr = failure(set_in_place(
            file.path(),
            "ConfigProto",
            &["allow_soft_placement=true", edit],
        ));
        assert!(stderr.contains(complaint), "{stderr}");
        assert_eq!(fs::read_to_string(&file).unwrap(), SESSION);
    }
    assert!(
        failure(set_in_place(Path::new("-"), "VersionDef", &["producer=1"]))
            .contains("--in-place needs a file")
    );
}

#[test]
fn records_are_edited_where_the_edit_matches() {
    let lines = "{\"node\":[{\"name\":\"a\"}]}\n{\"node\":[{\"name\":\"b\"}]}\n";
    let set = |edit| {
        run_with(
            &mut tfproto(["set", "-", edit, "--type", "GraphDef", "--from", "jsonl"]),
            lines.as_bytes(),
        )
    };
    assert_eq!(
        success(set("node[name=b].name=c")),
        lines.replace('b', "c").as_bytes()
    );
    assert_eq!(set("node[name=z].name=c").status.code(), Some(2));

    let whole = success(run_with(
        &mut tfproto(["new", "VersionDef", "producer=1", "--to", "tfrecord"]),
        b"",
    ))
    .repeat(2);
    let file = tempfile::NamedTempFile::new().unwrap();
    let cut_off = &whole[..whole.len() - 1];
    fs::write(&file, cut_off).unwrap();
    assert!(
        failure(set_in_place(file.path(), "VersionDef", &["producer=2"]))
            .contains("would drop records that are cut off")
    );
    assert_eq!(fs::read(&file).unwrap(), cut_off);
}

#[test]
fn new_makes_a_message_from_nothing() {
    let edits = [
        "gpu_options.allow_growth=true",
        "device_count[GPU]=0",
        "device_filters=[/job:ps, /job:chief]",
    ];
    assert_run!("new_config", tfproto(["new", "ConfigProto"]).args(edits));
    let bytes = success(
        tfproto(["new", "ConfigProto", edits[0], "--to", "binary"])
            .output()
            .unwrap(),
    );
    assert_eq!(bytes, [0x32, 0x02, 0x20, 0x01]);
    assert_run!(
        "new_of_an_old_type",
        tfproto(["new", "RemoteFusedGraphExecuteInfo", "executor_name=dsp"])
    );
    assert_run!("new_misspelt_type", tfproto(["new", "ConfigPorto"]));
}

#[test]
fn a_field_of_another_release_gets_a_hint() {
    let error = |edit| failure(tfproto(["new", "ConfigProto", edit]).output().unwrap());
    assert!(error("experimental.coordination_service=x").contains("choose that with --tf 2.7"));
    assert!(!error("experimental.no_such_field=x").contains("--tf"));
}

#[test]
fn an_edit_that_displaces_a_message_says_so() {
    assert_run!(
        "new_displacing",
        tfproto([
            "new",
            "NodeDef",
            "attr[a].list.i=[1, 2]",
            "attr[a].shape.unknown_rank=true"
        ])
    );
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn a_batch_size_changes_one_line_of_each_pipeline_config() {
    let schema = format!(
        "--schema={}",
        test_data("schemas/object_detection.binpb").display()
    );
    let files = fs::read_dir(test_data("public"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let configs: Vec<_> = files
        .filter(|file| {
            file.extension()
                .is_some_and(|extension| extension == "config")
        })
        .collect();
    assert!(!configs.is_empty());
    for config in configs {
        let before = fs::read_to_string(&config).unwrap();
        let after = edited(
            &before,
            "TrainEvalPipelineConfig",
            &["train_config.batch_size=77", &schema],
        );
        let after = String::from_utf8(after).unwrap();
        let (before, after): (Vec<_>, Vec<_>) =
            (before.split('\n').collect(), after.split('\n').collect());
        let changed: Vec<_> = before
            .iter()
            .zip(&after)
            .filter(|(old, new)| old != new)
            .map(|(_, new)| new.trim())
            .collect();
        assert_eq!(
            (before.len(), changed),
            (after.len(), vec!["batch_size: 77"]),
            "{}",
            config.display()
        );
    }
}

#[test]
fn a_float_that_overflows_in_an_edit_gets_a_warning() {
    let remarks = |args: &[&str], input: &[u8]| {
        let output = run_with(tfproto(["set", "-", "--to", "text"]).args(args), input);
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    let tensor = |edit| remarks(&["--type", "TensorProto", edit], b"dtype: DT_FLOAT");
    assert!(tensor("float_val+=[1, 1e39]").contains("1e39"));
    assert_eq!(tensor("float_val+=inf"), "");
    assert_eq!(tensor("double_val+=1e39"), "");

    // Once, however many records there are.
    let edit = "summary.value[*].simple_value=-4e38";
    let warnings = remarks(&[edit], &fixture("training.tfevents"));
    assert_eq!(warnings.matches("-4e38` ").count(), 1, "{warnings}");
}
