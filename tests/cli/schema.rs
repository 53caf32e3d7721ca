//! `schema`: its output, its exit status, and the flags that load schemas.

use std::fs;

use serde_json::json;
use tfproto::Schema;

use crate::evolve::{run, status_and_json, text};
use crate::support::{command, failure, fixtures, run_with, success};

#[test]
fn each_listed_release_exports_its_descriptors() {
    let list = text(run("schema list"));
    assert!(
        list.lines()
            .map(|line| line.split(' ').next().unwrap())
            .eq(Schema::releases())
    );
    let imported = fs::read(fixtures().join("../../descriptors/2.10.1/schema.binpb")).unwrap();
    assert!(success(run("schema export --tf 2.10")) == imported);
    assert!(success(run("schema import ../../descriptors/2.10.1/schema.binpb")) == imported);
}

#[test]
fn show_prints_searches_and_suggests() {
    assert_run!(
        "schema_show_dropped_type",
        command("schema show toco.ModelFlags.ModelCheck")
    );
    assert_eq!(
        text(run("schema show whilecontext")),
        "tensorflow.WhileContextDef\n"
    );
    assert!(failure(run("schema show GrapDef")).contains("did you mean `tensorflow.GraphDef`?"));
    assert!(failure(run("schema show Toggle")).contains("tensorflow.RewriterConfig.Toggle"));
}

#[test]
fn sources_come_from_the_flag_or_the_environment() {
    let folder = tempfile::tempdir().unwrap();
    let [job, step, include] =
        ["job.proto", "step.proto", "include"].map(|name| folder.path().join(name));
    fs::create_dir(&include).unwrap();
    fs::write(
        include.join("unit.proto"),
        "message Unit { optional int32 size = 1; }",
    )
    .unwrap();
    fs::write(
        &job,
        "import 'unit.proto'; message Job { optional Unit unit = 1; }",
    )
    .unwrap();
    fs::write(&step, "message Step {}").unwrap();

    let convert = || command("convert - --type Job --to binary");
    let list = std::env::join_paths([&step, &job]).unwrap();
    let by_variable = run_with(
        convert()
            .env("TFPROTO_SCHEMA", list)
            .arg("-I")
            .arg(&include),
        b"unit { size: 7 }",
    );
    assert_eq!(success(by_variable), b"\x0a\x02\x08\x07");
    assert!(failure(run_with(convert().arg("--schema").arg(&job), b"")).contains("unit.proto"));
}

#[test]
fn a_whole_release_as_a_source_is_not_mixed_with_the_latest() {
    let loaded = "--schema ../../descriptors/2.10.1/schema.binpb";
    assert_eq!(
        text(run(&format!("schema show {loaded}"))),
        text(run("schema show --tf 2.10"))
    );
    assert!(
        text(run(&format!("schema show {loaded} --tf 2.22"))).contains("tflite.ConverterFlags")
    );
}

#[test]
fn diff_exits_with_one_only_for_a_breaking_change() {
    let (status, report) = status_and_json(run("schema diff 2.13 2.14 --type TocoFlags --json"));
    let change = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|change| change["kind"] == "default_changed")
        .unwrap();
    assert_eq!(
        (status, &change["symbol"], &change["breaks"]),
        (
            1,
            &json!("toco.TocoFlags.unfold_batchmatmul"),
            &json!(["meaning"])
        )
    );
    assert_run!(
        "schema_diff_safe",
        command("schema diff 2.11 2.12 --type TensorProto")
    );
    assert!(failure(run("schema diff 2.12 2.99")).contains("not bundled"));
}

#[test]
fn a_part_of_a_release_is_compared_as_an_edit_of_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("edit.proto");
    fs::write(
        &path,
        "syntax = 'proto3'; package tensorflow; message VersionDef { int32 producer = 1; int32 min_consumer = 2; }",
    )
    .unwrap();
    let (status, report) = status_and_json(
        command("schema diff --json 2.10")
            .arg(path)
            .output()
            .unwrap(),
    );
    assert_eq!(
        (status, report["changes"].as_array().unwrap().len()),
        (1, 1)
    );
    assert_eq!(
        report["changes"][0]["symbol"],
        "tensorflow.VersionDef.bad_consumers"
    );
}

#[test]
fn a_snapshot_is_checked_against_a_saved_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.snap");
    let saved = text(run("schema snapshot --tf 2.10"));
    let check = |content: &str| {
        fs::write(&path, content).unwrap();
        command("schema snapshot --tf 2.10 --check")
            .arg(&path)
            .output()
            .unwrap()
    };
    assert_eq!(success(check(&saved.replace('\n', "\r\n"))), b"");
    assert!(failure(check(&saved.replace("format 1", "format 0"))).contains("another format"));

    let differing = check(&saved.replace("VersionDef.producer", "VersionDef.maker"));
    assert_eq!(differing.status.code(), Some(1));
    let diff = String::from_utf8(differing.stdout).unwrap();
    assert!(
        diff.contains("\n-  int32 tensorflow.VersionDef.maker = 1\n+  int32 tensorflow.VersionDef.producer = 1\n"),
        "{diff}"
    );
}
