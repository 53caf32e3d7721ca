//! `show` and `get`.

use crate::support::{failure, run_with, success, tfproto};

const META_GRAPH: [&str; 3] = ["control_flow_v1.meta.pb", "--type", "MetaGraphDef"];
const EVENTS: &str = r#"{"step": 1, "summary": {"value": [{"tag": "loss", "simpleValue": 0.5}]}}
{"graphDef": "CgMKAWE="}
{"step": 2, "summary": {"value": [{"tag": "rate", "simpleValue": 9}, {"tag": "loss", "simpleValue": 0.25}]}}
"#;

/// What a command prints of `input`, which is its standard input.
#[track_caller]
fn printed(command: &str, ty: &str, input: impl AsRef<[u8]>, more: &[&str]) -> String {
    let mut command = tfproto([command, "-", "--type", ty]);
    String::from_utf8(success(run_with(command.args(more), input.as_ref()))).unwrap()
}

#[test]
fn show_is_compact() {
    assert_run!(
        "show_config",
        tfproto(["show", "config.pb", "--type", "ConfigProto"])
    );
}

#[test]
fn show_prints_tensors_as_values() {
    assert_run!(
        "show_tensors",
        tfproto([
            "show",
            "consts.pb",
            "node[*].attr[value].tensor",
            "--type",
            "GraphDef"
        ])
    );
}

#[test]
fn show_opens_embedded_messages() {
    assert_run!(
        "show_collection",
        tfproto(["show"])
            .args(META_GRAPH)
            .arg("collection_def[variables]")
    );
    let any = "any_info { type_url: 'a/tensorflow.VersionDef' value: '\\010\\007' }";
    let shown = printed("show", "tensorflow.MetaGraphDef.MetaInfoDef", any, &[]);
    assert_eq!(
        shown,
        "any_info { [a/tensorflow.VersionDef] { producer: 7 } }\n"
    );
    assert_eq!(
        printed("show", "Event", "graph_def: '\\377'", &[]),
        "graph_def: \"\\377\" (not a valid message)\n"
    );
}

#[test]
fn show_elides_long_data_unless_told_otherwise() {
    let numbers: Vec<String> = (0..1000).map(|number| number.to_string()).collect();
    let text = format!("i: [{}] s: '{}'", numbers.join(","), "\\377".repeat(2000));
    let elided = printed("show", "tensorflow.AttrValue.ListValue", &text, &[]);
    assert!(
        elided.contains("… (2,000 bytes)") && elided.contains("… 984 more]"),
        "{elided}"
    );
    let full = printed("show", "tensorflow.AttrValue.ListValue", &text, &["--full"]);
    assert_eq!(
        printed("convert", "tensorflow.AttrValue.ListValue", full, &[])
            .lines()
            .count(),
        1001
    );
}

#[test]
fn show_keeps_letters_and_escapes_control_characters() {
    let shown = printed(
        "show",
        "NodeDef",
        r#"name: "é\n\"" op: "\033[2J" device: "\342\200\256""#,
        &[],
    );
    assert_eq!(
        shown,
        "name: \"é\\n\\\"\"\nop: \"\\033[2J\"\ndevice: \"\\u{202e}\"\n"
    );
}

#[test]
fn show_has_colour_only_where_it_is_wanted() {
    let has_colour = |settings: &[&str]| {
        let mut command = tfproto(["show", "config.pb", "--type", "ConfigProto"]);
        command
            .env_remove("NO_COLOR")
            .envs(settings.iter().map(|name| (name, "1")));
        success(command.output().unwrap()).contains(&0x1B)
    };
    assert_eq!(
        [
            &[][..],
            &["CLICOLOR_FORCE"],
            &["CLICOLOR_FORCE", "NO_COLOR"]
        ]
        .map(has_colour),
        [false, true, false]
    );
}

#[test]
fn show_dumps_a_message_of_no_known_type_by_number() {
    let message = b"\xf8\x3f\x7f\xf2\x3f\x0a\x0a\x03abc\x15\x00\x00\xc0\x3f";
    let dump = success(run_with(&mut tfproto(["show", "-"]), message));
    assert_eq!(
        String::from_utf8(dump).unwrap(),
        "1023: 127\n1022 { 1: \"abc\" 2: 0x3fc00000 (1.5) }\n"
    );
    failure(run_with(&mut tfproto(["show", "-", "name"]), message));
}

#[test]
fn get_prints_one_value_on_each_line() {
    let graph = r#"node { name: "a b" input: ["x", "two\nlines"] attr { key: "T" value { type: DT_HALF } } }
        node { name: "é" attr { key: "f" value { f: inf } } attr { key: "b" value { s: "\377" } } }"#;
    for (arguments, expected) in [
        (&["node[*].name"][..], "a b\né\n"),
        (&["node[0].input"], "x\n\"two\\nlines\"\n"),
        (&["node[0].input[1]"], "two\nlines\n"),
        (&["node[*].attr[*].type"], "DT_HALF\n"),
        (&["node[0].attr[T]"], "type: DT_HALF\n"),
        (&["node[1].attr[*]"], "f: inf\ns: \"\\377\"\n"),
        (&["node[0].attr"], "key: \"T\" value { type: DT_HALF }\n"),
        (&["versions.producer"], "0\n"),
        (
            &["node[1].attr[*]", "--to", "json"],
            "{\"f\":\"Infinity\"}\n{\"s\":\"/w==\"}\n",
        ),
        (&["node[1].attr[f].f", "--to", "json"], "\"Infinity\"\n"),
        (
            &["node[0].input", "--to", "json"],
            "\"x\"\n\"two\\nlines\"\n",
        ),
        (&["node[0].name", "--to", "binary"], "a b"),
    ] {
        assert_eq!(
            printed("get", "GraphDef", graph, arguments),
            expected,
            "{arguments:?}"
        );
    }
}

#[test]
fn get_takes_out_an_embedded_message_as_tensorflow_wrote_it() {
    let path = "collection_def[while_context].bytes_list.value[0]";
    let taken = success(
        tfproto(["get"])
            .args(META_GRAPH)
            .args([path, "--to", "binary"])
            .output()
            .unwrap(),
    );
    assert_eq!(taken, include_bytes!("../fixtures/while_context_0.pb"));
}

#[test]
fn a_misspelt_name_is_an_error_and_no_match_a_finding() {
    let get = |path| tfproto(["get", "tf1.15/graph.pb", path, "--type", "GraphDef"]);
    assert_run!("get_misspelt", get("node[*].devise"));
    assert_run!("get_no_match", get("node[name=loop/cond/matmull].op"));
    assert_eq!(
        get("node[0].input").output().unwrap().status.code(),
        Some(1)
    );
    assert!(
        failure(get("node[*]").args(["--to", "binary"]).output().unwrap())
            .contains("more than one value")
    );

    let kept = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&kept, "kept").unwrap();
    assert_eq!(
        get("node[999]")
            .arg("-o")
            .arg(kept.path())
            .output()
            .unwrap()
            .status
            .code(),
        Some(1)
    );
    assert_eq!(std::fs::read(&kept).unwrap(), b"kept");
}

#[test]
fn get_and_show_go_record_by_record() {
    let of_events = |command, more: &[&str]| {
        printed(
            command,
            "Event",
            EVENTS,
            &[&["--from", "jsonl"], more].concat(),
        )
    };
    assert_eq!(
        of_events("get", &["summary.value[tag=loss].simple_value"]),
        "0.5\n0.25\n"
    );
    assert_eq!(of_events("get", &["graph_def.node[*].name"]), "a\n");
    assert_eq!(of_events("get", &["step", "--skip", "2"]), "2\n");
    let shown = of_events("show", &["--skip", "1", "--limit", "1"]);
    assert_eq!(
        shown,
        "# record 1\ngraph_def {  # tensorflow.GraphDef\n  node { name: \"a\" }\n}\n"
    );

    let mut get = tfproto([
        "get",
        "-",
        "summary.value[tag=lost]",
        "--type",
        "Event",
        "--from",
        "jsonl",
    ]);
    let missed = run_with(&mut get, EVENTS.as_bytes());
    assert_eq!(missed.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&missed.stderr).contains("did you mean `summary.value[tag=loss]`?")
    );
}

#[test]
fn get_warns_of_records_without_a_match() {
    let run = |command, path| {
        let arguments = [command, "-", path, "--type", "Event", "--from", "jsonl"];
        run_with(&mut tfproto(arguments), EVENTS.as_bytes())
    };
    let loss = "summary.value[tag=loss].simple_value";
    let output = run("get", loss);
    let warning = String::from_utf8_lossy(&output.stderr);
    assert!(
        warning.contains("no match in 1 of 3 records (first in record 1)"),
        "{warning}"
    );
    assert_eq!(success(output), b"0.5\n0.25\n");

    // Each record has a step, if only the default; and `show` numbers its records.
    assert_eq!(run("get", "step").stderr, b"");
    assert_eq!(run("show", loss).stderr, b"");
}
