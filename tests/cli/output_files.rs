//! What `-o` does, alike in every command.

use std::fs;
use std::io::Read;

use flate2::read::GzDecoder;
use tempfile::TempDir;

use crate::support::{command, failure, fixture, success};

#[test]
fn a_file_gets_what_would_be_printed_and_is_compressed_if_its_name_says_so() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("out.gz");
    for line in [
        "convert config.pb",
        "show config.pb",
        "get config.pb gpu_options",
        "set config.pb allow_soft_placement=true",
        "new ConfigProto allow_soft_placement=true",
        "diff tf1.15/graph.pb tf2.10/graph.pb",
        "inspect config.pb",
        "trace tf2.10/step_stats.pb",
        "check config.pb --target 2.15",
        "migrate compat/maxpool.pb --target 1.15",
        "records count records/damaged.tfrecord",
        "records verify records/damaged.tfrecord",
        "records salvage records/damaged.tfrecord",
        "schema show VersionDef",
        "schema diff 2.14 2.15",
        "schema export",
        "schema snapshot",
    ] {
        let printed = command(line).output().unwrap();
        let written = command(line).arg("-o").arg(&file).output().unwrap();
        assert_eq!(
            (written.status.code(), written.stdout.len()),
            (printed.status.code(), 0),
            "{line}"
        );
        let mut inflated = Vec::new();
        GzDecoder::new(&fs::read(&file).unwrap()[..])
            .read_to_end(&mut inflated)
            .expect(line);
        assert!(!inflated.is_empty() && inflated == printed.stdout, "{line}");
    }
    success(
        command("schema snapshot --check")
            .arg(&file)
            .output()
            .unwrap(),
    );
}

#[test]
fn the_name_of_a_file_chooses_its_format() {
    let folder = TempDir::new().unwrap();
    let run = |line, name| {
        command(line)
            .arg("-o")
            .arg(folder.path().join(name))
            .output()
            .unwrap()
    };
    let written = |line, name| {
        success(run(line, name));
        fs::read(folder.path().join(name)).unwrap()
    };
    for name in [
        "events.out.tfevents.17.host",
        "train.tfrecord-00000-of-00128",
        "coco.record-00001-of-00010",
        "a.tfrecords",
    ] {
        assert!(
            written("convert training.tfevents", name) == fixture("training.tfevents"),
            "{name}"
        );
    }
    assert!(
        written("convert training.tfevents", "training.tfevents.txt").starts_with(b"# record 0\n")
    );
    for line in [
        "inspect config.pb",
        "check config.pb",
        "schema diff 2.15 2.15",
    ] {
        assert_eq!(
            written(line, "report.json"),
            success(command(line).arg("--json").output().unwrap())
        );
    }
    let scalars = success(command("inspect training.tfevents --csv").output().unwrap());
    assert_eq!(written("inspect training.tfevents", "scalars.csv"), scalars);
    assert!(
        failure(run("get consts.pb node[0].attr[value].tensor", "w.npy"))
            .contains("tfproto tensor")
    );
}

#[cfg(unix)]
#[test]
fn a_file_that_the_shell_holds_open_is_not_replaced() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("log");
    fs::write(&path, "before\n").unwrap();
    let log = || fs::File::options().append(true).open(&path).unwrap();
    success(
        command("new VersionDef producer=1 -o /dev/stdout")
            .stdout(log())
            .output()
            .unwrap(),
    );
    success(
        command("new VersionDef producer=2 -o /dev/stderr")
            .stderr(log())
            .output()
            .unwrap(),
    );
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        "before\nproducer: 1\nproducer: 2\n"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_that_is_killed_leaves_no_file_behind() {
    use std::io::Write;

    let folder = TempDir::new().unwrap();
    let mut command = command("convert - --type Event -o");
    let mut child = command
        .arg(folder.path().join("out.jsonl"))
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    // More than the pipe holds and detection reads, so the output has been started once it is all taken.
    let events = fixture("training.tfevents");
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&events.repeat((2 << 20) / events.len()))
        .unwrap();
    child.kill().and(child.wait()).unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
