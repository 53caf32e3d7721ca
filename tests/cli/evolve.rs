//! `check` and `migrate`: their output and their exit status.

use std::fs;
use std::process::Output;

use serde_json::{Value, json};
use tfproto::Schema;
use tfproto::records::Compression;

use crate::support::{command, failure, fixtures, record_file, run_with, success, test_data};

pub fn run(line: &str) -> Output {
    command(line).output().unwrap()
}

pub fn status_and_json(output: Output) -> (i32, Value) {
    (
        output.status.code().unwrap(),
        serde_json::from_slice(&output.stdout).unwrap(),
    )
}

pub fn text(output: Output) -> String {
    String::from_utf8(success(output)).unwrap()
}

#[test]
fn check_reports_a_verdict_and_its_findings() {
    assert_run!(
        "check_incompatible",
        command("check compat/topk_int64.pb --type GraphDef --target 2.10")
    );
    assert_run!(
        "check_json",
        command("check compat/maxpool.pb --type GraphDef --target 1.15 --json")
    );
    assert_eq!(
        text(run("check compat/add.pb --type GraphDef --target 1.15")),
        "compatible with TensorFlow 1.15.5\nnot checked: shapes and kernels\n"
    );
}

#[test]
fn without_a_target_check_gives_ranges_apart_from_custom_ops() {
    let graph = b"node { name: 'a' op: 'Mine' } versions { min_consumer: 130 }";
    let (status, report) = status_and_json(run_with(
        &mut command("check - --type GraphDef --json"),
        graph,
    ));
    // 2.0 branched off before 1.15 did.
    assert_eq!(
        (status, &report["incompatible"], &report["compatible"][0]),
        (1, &json!(["2.0.4"]), &json!("1.15.5"))
    );
    assert_eq!(
        report["custom_ops"],
        json!(["op Mine is custom: no bundled release has it"])
    );
    let words = run_with(&mut command("check - --type GraphDef"), graph).stdout;
    assert!(
        words.starts_with(b"compatible but for custom ops: 1.15, 2.1 to 2.22\nincompatible: 2.0\n")
    );
}

#[test]
fn each_record_counts_for_each_release() {
    // The older releases lack field 18 of ConfigProto, and no release has an Example with field 9.
    let config = record_file(
        &[&b"\x38\x01"[..], b"\x92\x01\x02\x20\x01"],
        Compression::None,
    );
    let examples = record_file(&[&b"\x0A\x00"[..], b"\x48\x01"], Compression::None);
    let lacking = |flags: &str, file| {
        let report = status_and_json(run_with(
            &mut command(&format!("check - --json {flags}")),
            file,
        ))
        .1;
        report["incompatible"].as_array().unwrap().len()
    };
    let has_field = |schema: &Schema| schema.message("ConfigProto").unwrap().field(18).is_ok();
    let without_field = Schema::releases()
        .flat_map(Schema::tensorflow)
        .filter(|schema| !has_field(schema))
        .count();
    assert!(without_field > 0);
    assert_eq!(lacking("--type ConfigProto", &config), without_field);
    assert_eq!(
        lacking("--type Example", &examples),
        Schema::releases().len()
    );
    assert_eq!(lacking("--type Example --limit 1", &examples), 0);
}

#[test]
fn text_with_a_field_by_number_needs_migrating() {
    let check = |text| {
        status_and_json(run_with(
            &mut command("check - --type NodeDef --target 2.10 --json"),
            text,
        ))
        .1
    };
    let numbered = b"op: 'NoOp' # The name:\n1: 'x'";
    assert_eq!(check(numbered)["verdict"], "migratable");
    assert_eq!(
        check(b"op: 'NoOp' name: '1: x' # 2: y\nattr { key: '_n' value { i: 1 } }")["verdict"],
        "compatible"
    );
    let migrated = success(run_with(
        &mut command("migrate - --type NodeDef --target 2.10"),
        numbered,
    ));
    assert_eq!(migrated, b"name: \"x\"\nop: \"NoOp\"\n");
}

#[test]
fn a_lossy_migration_says_if_its_result_will_be_refused() {
    let output = run("migrate compat/cast_float8.pb --type GraphDef --target 2.10 --lossy");
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("the result will be refused: node[1].attr[DstT]")
    );
}

#[cfg(unix)]
#[test]
fn a_proto_file_can_come_through_a_pipe() {
    let source = b"syntax = 'proto3';\nmessage Piped { int32 label = 2; }";
    let snapshot = text(run_with(
        &mut command("schema snapshot --schema /dev/stdin"),
        source,
    ));
    assert!(
        snapshot.ends_with("message Piped\n  int32 Piped.label = 2\n"),
        "{snapshot}"
    );
}

#[test]
fn a_schema_that_only_adds_types_leaves_the_release_open() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str, source: &str| {
        fs::write(
            folder.path().join("own.proto"),
            format!("syntax = 'proto3'; {source}"),
        )
        .unwrap();
        let mut command = command(line);
        command.env("TFPROTO_SCHEMA", folder.path().join("own.proto"));
        // The field is gone since 2.8.
        run_with(
            &mut command,
            b"experimental { coordination_service: 'standalone' }",
        )
    };
    let output = run("convert -", "message Mine {}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("over TensorFlow 2.7"));
    assert!(text(output).contains("standalone"));
    assert!(failure(run("migrate - --target 2.22", "message Mine {}")).contains("--lossy"));
    let redefining = "package tensorflow; message VersionDef {}";
    assert!(
        failure(run("convert - --type ConfigProto", redefining)).contains("coordination_service")
    );
}

#[test]
fn a_target_that_is_not_bundled_needs_its_ops() {
    let check = "check compat/matmul.pb --type GraphDef --json --target ../../descriptors/1.15.5/schema.binpb";
    let (_, without) = status_and_json(run(check));
    assert!(
        without["unchecked"][0]
            .as_str()
            .unwrap()
            .starts_with("ops and attrs")
    );
    let (_, with) = status_and_json(run(&format!(
        "{check} --ops ../../descriptors/1.15.5/ops.binpb"
    )));
    assert_eq!(
        (&with["verdict"], &with["unchecked"]),
        (&json!("migratable"), &json!([]))
    );
    assert!(failure(run(&format!("{check} --ops config.pb"))).contains("not an OpList"));
}

#[test]
fn text_that_names_a_newer_field_is_not_compatible_even_at_zero() {
    let output = run_with(
        &mut command("check - --type ConfigProto --target 1.15 --json"),
        b"experimental { use_tfrt: false }",
    );
    assert_eq!(status_and_json(output).1["verdict"], "migratable");
}

#[test]
fn the_graphs_in_a_record_file_are_checked_and_migrated() {
    let mut event = Schema::latest()
        .message("Event")
        .unwrap()
        .parse_text("step: 1")
        .unwrap();
    let mut writer = tfproto::records::Writer::new(Vec::new());
    writer.write(event.encode_to_vec().unwrap()).unwrap();
    event
        .set(
            "graph_def",
            fs::read(fixtures().join("compat/maxpool.pb")).unwrap(),
        )
        .unwrap();
    writer.write(event.encode_to_vec().unwrap()).unwrap();
    let events = writer.finish().unwrap();

    let check = |events| {
        status_and_json(run_with(
            &mut command("check - --type Event --target 1.15 --json"),
            events,
        ))
        .1
    };
    let finding = &check(&events)["findings"][0];
    assert_eq!(
        [&finding["record"], &finding["path"]],
        [
            &json!(1),
            &json!("graph_def.node[1].attr[explicit_paddings]")
        ]
    );
    let migrated = success(run_with(
        &mut command("migrate - --type Event --target 1.15"),
        &events,
    ));
    assert_eq!(check(&migrated)["verdict"], "compatible");
    assert_eq!(
        tfproto::records::Reader::new(&migrated[..])
            .unwrap()
            .count(),
        2
    );

    // One after another in these formats, records would read as one message.
    let migrate = |to| {
        run_with(
            &mut command(&format!("migrate - --type Event --target 1.15 --to {to}")),
            &events,
        )
    };
    assert!(success(migrate("text")).starts_with(b"# record 0\nstep: 1\n# record 1\n"));
    assert!(success(migrate("json")).starts_with(b"{\"step\":\"1\"}\n{"));
    assert!(failure(migrate("binary")).contains("records are written as tfrecord, jsonl or text"));
}

#[test]
fn migrate_asks_for_what_it_cannot_know() {
    let migrate = |flags| {
        run_with(
            &mut command(&format!("migrate - --type TocoFlags --target 2.5 {flags}")),
            b"inference_type: INT8",
        )
    };
    assert!(failure(migrate("")).contains("--tf"));
    assert!(failure(migrate("--tf 2.4")).contains("--match"));
    assert_eq!(
        text(migrate("--tf 2.4 --match number")),
        "inference_type: QUANTIZED_INT8\n"
    );
    assert!(
        failure(run(
            "migrate converter_flags.pb --type ConverterFlags --target 2.10"
        ))
        .contains("toco.TocoFlags")
    );
}

#[test]
fn a_loss_writes_nothing_unless_it_is_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.pb");
    let migrate = |flag| {
        command(&format!(
            "migrate compat/topk_int64.pb --type GraphDef --target 2.10 {flag} -o"
        ))
        .arg(&path)
        .output()
        .unwrap()
    };
    assert!(failure(migrate("")).contains("attr[index_type]") && !path.exists());
    let lossy = migrate("--lossy");
    assert!(
        String::from_utf8_lossy(&lossy.stderr)
            .contains("warning: dropped: node[2].attr[index_type]")
    );
    success(lossy);
    success(
        command("check --type GraphDef --target 2.10")
            .arg(&path)
            .output()
            .unwrap(),
    );
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn verdicts_and_their_causes_are_the_reference_ones() {
    let folder = test_data("compat");
    for row in fs::read_to_string(folder.join("verdicts.tsv"))
        .unwrap()
        .lines()
        .skip(1)
    {
        let [file, target, verdict, causes, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let mut check = command(&format!("check --type GraphDef --json --target {target}"));
        let (status, report) = status_and_json(check.arg(folder.join(file)).output().unwrap());
        assert_eq!(
            (status == 0, &report["verdict"]),
            (verdict == "compatible", &json!(verdict)),
            "{row}"
        );
        let findings = report["findings"].to_string();
        assert!(
            causes
                .split(',')
                .all(|cause| cause == "-" || findings.contains(cause)),
            "{row}: {findings}"
        );
    }
}

#[test]
fn migrate_keeps_the_comments_of_a_text() {
    let graph = |attr: &str| {
        format!(
            "node {{  # keep\n  name: 'm'\n  op: 'MatMul'\n  attr {{ key: 'T' value {{ type: DT_FLOAT }} }}\n{attr}}}\n"
        )
    };
    let mut command = crate::support::tfproto([
        "migrate", "-", "--type", "GraphDef", "--tf", "2.22", "--target", "2.10",
    ]);
    let output = crate::support::run_with(
        &mut command,
        graph("  attr { key: 'grad_a' value { b: false } }\n").as_bytes(),
    );
    assert_eq!(String::from_utf8(output.stdout).unwrap(), graph(""));
}

#[test]
fn wiring_fails_a_check_and_not_a_migration() {
    let graph = b"node { name: 'y' op: 'NoOp' input: '^x' }";
    let check = run_with(
        &mut command("check - --type GraphDef --target 2.22 --json"),
        graph,
    );
    let (status, report) = status_and_json(check);
    assert_eq!(status, 1);
    assert_eq!(report["findings"][0]["kind"], "wiring");
    assert_eq!(report["findings"][0]["rule"], "input_node");
    assert_eq!(report["out_of_scope"], json!(["shapes", "kernels"]));

    let migration = run_with(
        &mut command("migrate - --type GraphDef --target 2.10"),
        graph,
    );
    let warnings = String::from_utf8_lossy(&migration.stderr).into_owned();
    assert!(warnings.contains("warning: wiring: node[0].input[0]: an input names ^x"));
    assert!(text(migration).contains("^x"));
}

#[test]
fn a_release_may_be_named_by_its_tag_or_as_the_latest() {
    let target = |flags: &str| {
        let (_, report) = status_and_json(run(&format!("check config.pb --json {flags}")));
        report["target"].as_str().unwrap().to_owned()
    };
    assert_eq!(target("--target v2.10 --tf latest"), "TensorFlow 2.10.1");
    assert_eq!(
        target("--target latest --tf v2.10.0"),
        Schema::latest().to_string()
    );
    assert!(failure(run("check config.pb --target v2.99")).contains("`v2.99` is not bundled"));
}

#[test]
fn no_selected_record_is_an_error_and_not_a_verdict() {
    let examples = record_file(&[&b"\x0A\x00"[..]], Compression::None);
    for flags in ["--skip 1", "--limit 0 --target 2.10"] {
        let check = run_with(
            &mut command(&format!("check - --type Example {flags}")),
            &examples,
        );
        assert!(failure(check).contains("no record to check"), "{flags}");
    }
}

#[test]
fn check_lists_every_unknown_name_of_a_text() {
    let text = b"future_one: 1
        gpu_options { allow_grwth: true }
        experimental { use_tfrt: false  enable_mlir_bridge: false  disable_output_partition_graphs: true }
        future_two { inner: 2 }";
    let findings = |target: &str| {
        let mut check = command(&format!(
            "check - --type ConfigProto --json --target {target}"
        ));
        let (status, report) = status_and_json(run_with(&mut check, text));
        assert_eq!(status, 1);
        let describe = |it: &Value| format!("{} {}", it["kind"].as_str().unwrap(), it["message"]);
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(describe))
    };
    let expected = [
        ("dropped", "disable_output_partition_graphs"),
        ("unrecognized", "`future_one`, at line 1"),
        ("unrecognized", "did you mean `allow_growth`?"),
        ("stripped", "use_tfrt"),
        ("stripped", "enable_mlir_bridge"),
        ("unrecognized", "`future_two`, at line 4"),
    ];
    let found = findings("1.15");
    assert_eq!(found.len(), expected.len(), "{found:?}");
    for (finding, (kind, words)) in found.iter().zip(expected) {
        assert!(
            finding.starts_with(kind) && finding.contains(words),
            "{finding}"
        );
    }
    assert_eq!(findings("latest").len(), 3);

    let broken = run_with(&mut command("check - --type ConfigProto"), b"future: 1 }");
    assert!(failure(broken).contains("future"));
}

#[test]
fn check_gives_the_warnings_of_a_text_once_whatever_its_names() {
    for field in ["producer", "future"] {
        let text = format!("{field}: 1 # a comment\rmin_consumer: 2\n");
        let check = run_with(&mut command("check - --type VersionDef"), text.as_bytes());
        let warnings = String::from_utf8(check.stderr).unwrap();
        let count = warnings.matches("a carriage return ends").count();
        assert_eq!(count, 1, "{warnings}");
    }
}

#[test]
fn set_warns_only_of_the_wiring_that_its_edit_breaks() {
    let graph =
        "node { name: 'a' op: 'NoOp' } node { name: 'b' op: 'NoOp' input: ['^a', '^gone'] }";
    let warnings = |ty: &str, edit: &str, input: &[u8]| {
        let set = run_with(&mut command(&format!("set - --type {ty} {edit}")), input);
        assert!(set.status.success());
        String::from_utf8(set.stderr).unwrap()
    };
    assert_eq!(
        warnings("GraphDef", "node[0].device=/CPU:0", graph.as_bytes()),
        ""
    );
    assert_eq!(
        warnings("GraphDef", "node[0].name=c", graph.as_bytes()),
        "warning: the edit breaks the graph's wiring: \
         node[1].input[0]: an input names ^a, which is no node (node b)\n"
    );

    let ty = Schema::latest().message("GraphDef").unwrap();
    let encoded = ty.parse_text(graph).unwrap().encode_to_vec().unwrap();
    let records = record_file(&[&encoded, &encoded], Compression::None);
    assert_eq!(
        warnings("GraphDef", "node[0].name=c", &records),
        "warning: the edit breaks the graph's wiring: \
         record 0: node[1].input[0]: an input names ^a, which is no node (node b and 1 more)\n"
    );
}

#[test]
fn an_op_of_the_gpu_build_is_compatible_and_says_what_it_needs() {
    let graph = b"node { name: 'handle' op: 'CreateTRTResourceHandle'
                         attr { key: 'resource_name' value { s: 'engine' } } }";
    let check = |flags: &str| {
        let mut check = command(&format!("check - --type GraphDef {flags}"));
        run_with(&mut check, graph)
    };
    let needs = "op CreateTRTResourceHandle needs a GPU build";
    let (status, report) = status_and_json(check("--target 2.13 --json"));
    assert_eq!(status, 0);
    assert_eq!(report["findings"][0]["kind"], "gpu_op");
    assert_eq!(report["findings"][0]["message"], needs);

    // TensorRT left the wheels in 2.18.
    let (status, report) = status_and_json(check("--target 2.18 --json"));
    assert_eq!(status, 1);
    assert_eq!(report["findings"][0]["kind"], "unsupported");

    let (status, survey) = status_and_json(check("--json"));
    assert_eq!(status, 0);
    assert_eq!(survey["custom_ops"], json!([]));
    assert_eq!(survey["gpu_ops"], json!([needs]));
    assert!(text(check("")).contains(needs));
}
