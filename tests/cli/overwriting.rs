//! An output never destroys an input, and a file's name never promises what it does not hold.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;
use tfproto::records::Compression;

use crate::support::{command, failure, fixture, gzip, success};

/// A folder to run commands in.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, content) in files {
            let file = folder.path(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, content).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = command(line);
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// The standard error of a run that has to succeed.
    #[track_caller]
    pub fn remarks(&self, line: &str) -> String {
        let output = self.run(line);
        let remarks = String::from_utf8(output.stderr.clone()).unwrap();
        success(output);
        remarks
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }
}

#[test]
fn no_report_replaces_an_input() {
    let graph = fixture("consts.pb");
    let log = fixture("training.tfevents");
    let steps = fixture("tf2.10/step_stats.pb");
    let schema = fixture("sample/sample.binpb");
    let files = [
        ("g.pb", &graph[..]),
        ("other.pb", &graph),
        (
            "model/saved_model.pb",
            &fixture("tiny_saved_model/saved_model.pb"),
        ),
        ("model/variables/variables.index", b"index"),
        ("log", &log),
        ("steps.pb", &steps),
        ("schema.binpb", &schema),
    ];
    let folder = Folder::with(&files);
    for line in [
        "inspect g.pb -o g.pb",
        "inspect other.pb g.pb -o ./model/../g.pb",
        "show g.pb -o g.pb",
        "get g.pb node[0] -o g.pb",
        "diff other.pb g.pb -o g.pb",
        "check g.pb --target 2.15 -o g.pb",
        "graph g.pb --to binary -o g.pb",
        "audit g.pb -o g.pb",
        "audit model/saved_model.pb -o model/variables/variables.index",
        "trace steps.pb -o steps.pb",
        "records verify log -o log",
        "records count log -o log",
        "inspect log --csv -o log",
        "inspect model -o model/saved_model.pb",
        "convert model -o model/variables/variables.index",
        "convert g.pb --schema schema.binpb -o schema.binpb",
        "schema import schema.binpb -o schema.binpb",
    ] {
        let stderr = failure(folder.run(line));
        assert!(stderr.contains("also the output"), "{line}: {stderr}");
    }
    for (name, content) in files {
        assert!(folder.read(name) == content, "{name}");
    }
    for _ in 0..2 {
        success(folder.run("show model -o model/report.txt"));
    }
}

#[cfg(unix)]
#[test]
fn links_and_redirections_are_seen_through() {
    let log = fixture("training.tfevents");
    let folder = Folder::with(&[("log", &log), ("other", &log)]);
    std::os::unix::fs::symlink("log", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("log"), folder.path("hard")).unwrap();
    let appending = || {
        File::options()
            .append(true)
            .open(folder.path("log"))
            .unwrap()
    };
    let reading = || File::open(folder.path("log")).unwrap();
    let refuses = |command: &mut Command| {
        let stderr = failure(command.output().unwrap());
        assert!(stderr.contains("also the output"), "{command:?}: {stderr}");
    };
    refuses(&mut folder.command("show log -o soft"));
    refuses(&mut folder.command("show soft -o hard"));
    refuses(folder.command("show - -o log").stdin(reading()));
    refuses(
        folder
            .command("records salvage other log")
            .stdout(appending()),
    );
    refuses(
        folder
            .command("convert hard --to tfrecord")
            .stdout(appending()),
    );
    refuses(
        folder
            .command("set log step=1 -o /dev/stdout")
            .stdout(appending()),
    );
    refuses(
        folder
            .command("convert -")
            .stdin(reading())
            .stdout(appending()),
    );
    assert!(folder.read("log") == log);

    let remarks = folder.remarks("set log step=1 --in-place");
    assert!(remarks.contains("hard links"), "{remarks}");
    assert!(folder.read("hard") == log);
}

#[test]
fn rewriting_has_the_guards_of_in_place_but_for_salvage() {
    let log = fixture("training.tfevents");
    let cut = &log[..log.len() - 3];
    let literal = b"uint8_t config[] = {0x32, 0x02, 0x20, 0x01}; // Mine.\n";
    let folder = Folder::with(&[("cut.tfevents", cut), ("config.h", literal)]);
    for line in [
        "set cut.tfevents step=1 -i",
        "set cut.tfevents step=1 -o cut.tfevents",
        "convert cut.tfevents -o cut.tfevents",
        "migrate cut.tfevents --target 2.15 -o cut.tfevents",
    ] {
        assert!(failure(folder.run(line)).contains("would drop"), "{line}");
    }
    assert!(folder.read("cut.tfevents") == cut);
    let stderr = failure(folder.run("set config.h use_per_session_threads=true -o config.h"));
    assert!(stderr.contains("layout"), "{stderr}");

    success(folder.run("records salvage cut.tfevents -o cut.tfevents"));
    success(folder.run("set cut.tfevents step=1 -o cut.tfevents"));
    success(folder.run("migrate cut.tfevents --target 2.15 -o cut.tfevents"));
}

#[test]
fn records_stay_records_under_their_own_name_or_a_shards() {
    let log = fixture("training.tfevents");
    let folder = Folder::with(&[("log", &log), ("packed", &gzip(&log))]);
    for name in [
        "log",
        "train-00000-of-01024",
        "part-00000",
        "a.records",
        "a.tfr",
    ] {
        assert_eq!(folder.remarks(&format!("convert log -o {name}")), "");
        assert!(folder.read(name) == log, "{name}");
    }
    success(folder.run("convert packed --limit 2 -o packed"));
    assert_eq!(
        Compression::detect(&folder.read("packed")),
        Compression::Gzip
    );
    assert_eq!(success(folder.run("records count packed")), b"2\n");

    for line in ["-o part-00000 --to text", "-o part-00000.txt"] {
        assert_eq!(folder.remarks(&format!("convert log {line}")), "");
    }
    assert!(folder.remarks("convert log -o notes").contains("gets text"));
    for name in ["part-00000", "part-00000.txt", "notes"] {
        assert!(folder.read(name).starts_with(b"# record 0\n"), "{name}");
    }
}

#[test]
fn the_extension_of_another_format_is_refused() {
    let config = fixture("config.pb");
    let folder = Folder::with(&[("config.pb", &config), ("in.onnx", &config)]);
    for line in [
        "convert config.pb -o out.onnx",
        "convert config.pb -o out.YAML.gz",
        "set config.pb allow_soft_placement=true -o out.tflite",
        "new ConfigProto -o out.svg",
        "get config.pb gpu_options -o out.npz",
    ] {
        assert!(
            failure(folder.run(line)).contains("does not write"),
            "{line}"
        );
    }
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
    success(folder.run("convert config.pb -o out.yaml --to json"));
    success(folder.run("get config.pb allow_soft_placement -o out.csv"));
    success(folder.run("convert in.onnx -o out.onnx"));
    assert_eq!(folder.read("out.onnx"), config);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = Folder::with(&[("v.pbtxt", b"producer: 1\n")]);
    let mut permissions = folder.path("v.pbtxt").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("v.pbtxt"), permissions).unwrap();
    for line in [
        "set v.pbtxt producer=2 -i --type VersionDef",
        "new VersionDef -o v.pbtxt",
    ] {
        assert!(failure(folder.run(line)).contains("read-only"), "{line}");
    }
    assert_eq!(folder.read("v.pbtxt"), b"producer: 1\n");
}

#[cfg(unix)]
#[test]
fn of_edits_at_the_same_time_each_is_kept_or_fails() {
    let folder = Folder::with(&[("v.pbtxt", b"producer: 1\n")]);
    let start = |number| {
        let line = format!("set v.pbtxt bad_consumers+={number} -i --type VersionDef");
        let mut command = folder.command(&line);
        command.stderr(Stdio::piped()).spawn().unwrap()
    };
    let children: Vec<_> = (0..20).map(start).collect();
    let outputs = children
        .into_iter()
        .map(|it| it.wait_with_output().unwrap());
    let outputs: Vec<Output> = outputs.collect();

    let text = String::from_utf8(folder.read("v.pbtxt")).unwrap();
    assert!(text.contains("bad_consumers"));
    for (number, output) in outputs.into_iter().enumerate() {
        let is_kept = text.contains(&format!("bad_consumers: {number}\n"));
        assert_eq!(is_kept, output.status.success(), "{number} in {text}");
        assert!(is_kept || failure(output).contains("has changed"));
    }
}

#[test]
fn json_lines_keep_their_bytes_their_naming_and_their_ends() {
    let lines = |tag: &str| {
        let untouched = "\u{FEFF}\r\n{\"wall_time\": 1.50,  \"step\": 1}\r\n \r\n";
        let value = format!("\"summary\":{{\"value\":[{{\"tag\":\"{tag}\"}}]}}");
        let by_proto_name = format!("{{\"wall_time\":2,{value}}}\r\n");
        let by_json_name = format!("{{\"wallTime\":3,{value}}}\n");
        let as_wanted = "{\"summary\": {\"value\": [{\"tag\": \"new\"}]}}\n\n";
        [untouched, &by_proto_name, &by_json_name, as_wanted].concat()
    };
    let folder = Folder::with(&[("log.jsonl", lines("old").as_bytes())]);
    success(folder.run("set log.jsonl summary.value[*].tag=new -i --type Event"));
    assert_eq!(
        String::from_utf8(folder.read("log.jsonl")).unwrap(),
        lines("new")
    );
}

#[test]
fn an_edit_may_be_allowed_to_match_nothing() {
    let graph = fixture("compat/add.pb");
    let log = fixture("training.tfevents");
    let folder = Folder::with(&[("g.pb", &graph), ("log", &log)]);
    for (line, unchanged) in [
        ("set g.pb --unset node[op=None].device", graph),
        ("set log summary.value[tag=none].tag=x", log),
    ] {
        assert_eq!(folder.run(line).status.code(), Some(2));
        assert!(success(folder.run(&format!("{line} --allow-no-match"))) == unchanged);
    }
    failure(folder.run("set g.pb --unset node[*].devise --allow-no-match"));
}

#[test]
fn an_edited_models_fingerprint_is_said_to_be_stale() {
    let model = fixture("tiny_saved_model/saved_model.pb");
    let folder = Folder::with(&[("m/saved_model.pb", &model), ("m/fingerprint.pb", b"")]);
    let line = "set m meta_graphs[0].meta_info_def.tags+=gpu -i";
    assert!(folder.remarks(line).contains("fingerprint.pb is stale"));
    assert_eq!(folder.remarks("set m saved_model_schema_version=1 -i"), "");
}
