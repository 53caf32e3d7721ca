//! `inspect`: each kind of summary, for people and as JSON.

use std::fs;

use serde_json::{Value, json};

use crate::support::{failure, fixtures, run_with, success, tfproto};

/// One fixture for each summary, and one of a type that has none.
const FILES: [(&str, &str); 11] = [
    ("saved_model", "tiny_saved_model"),
    ("meta_graph", "tf1.15/control_flow_v1.meta.pb --top 3"),
    ("graph", "tf2.10/graph.pb --top 3"),
    ("while_context", "while_context_0.pb"),
    ("steps", "tf1.15/step_stats.pb tf2.10/step_stats.pb --top 5"),
    ("config", "config.pb --top 3"),
    (
        "toco_flags",
        "tf1.15/toco_flags.pb --type TocoFlags --tf 1.15 --top 3",
    ),
    (
        "converter_flags",
        "converter_flags.pb --type ConverterFlags --top 3",
    ),
    ("example", "example.pb"),
    ("events", "training.tfevents"),
    ("other", "object_graph.pb --type TrackableObjectGraph"),
];

/// The release is pinned, so that a new one changes no snapshot.
fn inspect(arguments: &str) -> std::process::Command {
    let mut command = tfproto(["inspect"]);
    command.args(arguments.split_whitespace());
    if !arguments.contains("--tf") {
        command.args(["--tf", "2.22"]);
    }
    command
}

fn report(arguments: &str, input: &str) -> Value {
    let output = run_with(inspect(arguments).arg("--json"), input.as_bytes());
    serde_json::from_slice(&success(output)).unwrap()
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records
        .into_iter()
        .map(|record| format!("{record}\n"))
        .collect()
}

#[test]
#[cfg_attr(windows, ignore = "the name of a file in a folder has a backslash")]
fn each_summary_fits_eighty_columns() {
    for (name, arguments) in FILES {
        assert_run!(format!("inspect_{name}"), inspect(arguments));
        let text = String::from_utf8(success(inspect(arguments).output().unwrap())).unwrap();
        assert!(
            text.lines().all(|line| line.chars().count() <= 80),
            "{text}"
        );
    }
}

#[test]
fn signatures_are_those_that_saved_model_cli_shows() {
    let report = report("tiny_saved_model", "");
    assert_eq!(
        [&report["type"], &report["format"]],
        ["tensorflow.SavedModel", "binary"]
    );
    assert_eq!(report["release"], "2.22.0");
    let expected = json!({
        "method_name": "tensorflow/serving/predict",
        "inputs": { "x": { "dtype": "float32", "shape": [-1, 4], "name": "serving_default_x:0" } },
        "outputs": {
            "label": { "dtype": "int64", "shape": [-1], "name": "StatefulPartitionedCall:0" },
            "probabilities": {
                "dtype": "float32", "shape": [-1, 3], "name": "StatefulPartitionedCall:1",
            },
        },
    });
    assert_eq!(report["signatures"]["serving_default"], expected);
    assert_eq!(
        report["signatures"]["__saved_model_init_op"]["outputs"]["__saved_model_init_op"]["shape"],
        Value::Null
    );
}

#[test]
fn ops_and_dangling_inputs_are_found_in_functions_too() {
    let graph = r"
        node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_HALF } } }
        node { name: 'y\033[2J' op: 'Neg' input: ['x:0', '^gone'] }
        library { function {
          signature { name: 'f' input_arg { name: 'a' } }
          node_def { name: 'n' op: 'Neg' input: 'a' }
          node_def { name: 'm' op: 'Add' input: ['n:y:0', 'x:output:0'] }
        } }";
    let report = report("- --type GraphDef", graph);
    assert_eq!(
        report["ops"],
        json!({ "Add": 1, "Neg": 2, "Placeholder": 1 })
    );
    let dangling =
        json!([{ "node": "y\x1b[2J", "input": "^gone" }, { "node": "m@f", "input": "x:output:0" }]);
    assert_eq!(report["graphs"][0]["dangling_inputs"], dangling);
    assert_run!(
        "inspect_dangling",
        inspect("- --type GraphDef --top 2").pass_stdin(graph)
    );
}

#[test]
fn the_sizes_of_the_fields_add_up_to_the_file() {
    let mut bytes = fs::read(fixtures().join("config.pb")).unwrap();
    bytes.extend([0xF8, 0x07, 0x01]);
    let output = run_with(&mut inspect("- --type ConfigProto --json"), &bytes);
    let report: Value = serde_json::from_slice(&success(output)).unwrap();
    let fields = report["size_by_field"].as_array().unwrap();
    let sizes = fields.iter().map(|field| field["bytes"].as_u64().unwrap());
    assert_eq!(sizes.sum::<u64>(), bytes.len() as u64);
    assert_eq!(report["unknown_bytes"], 3);
}

#[test]
fn a_default_is_that_of_the_release() {
    for (release, default) in [("2.10", true), ("2.14", false)] {
        let report = report(
            &format!("- --type TocoFlags --tf {release}"),
            "unfold_batchmatmul: true",
        );
        let expected = json!([{
            "path": "unfold_batchmatmul", "value": true, "default": default, "deprecated": false,
        }]);
        assert_eq!(report["settings"], expected);
    }
}

#[test]
fn a_kernel_counts_once_and_memory_peaks_while_allocations_overlap() {
    let kernel = "node_stats { node_name: 'm:MatMul' all_start_micros: 12 all_end_rel_micros: 30 }";
    let step = format!(
        "dev_stats {{ device: '/device:GPU:0/stream:7' {kernel} }}
         dev_stats {{ device: '/device:GPU:0/stream:all' {kernel} }}
         dev_stats {{ device: '/job:a/device:GPU:0' node_stats {{
           node_name: 'm' timeline_label: 'm = MatMul(a, b)'
           all_start_micros: 10 all_end_rel_micros: 2
           memory {{ allocator_name: 'gpu' peak_bytes: 5 allocation_records [
             {{ alloc_micros: 1 alloc_bytes: 5 }}, {{ alloc_micros: 3 alloc_bytes: -5 }} ] }}
           memory {{ allocator_name: 'gpu' peak_bytes: 4 allocation_records [
             {{ alloc_micros: 2 alloc_bytes: 4 }}, {{ alloc_micros: 4 alloc_bytes: 3 }} ] }}
         }} }}"
    );
    let report = report("- --type StepStats", &step);
    let op_types = json!([
        { "name": "MatMul (kernel)", "runs": 1, "micros": 30 },
        { "name": "MatMul", "runs": 1, "micros": 2 },
    ]);
    assert_eq!(report["op_types"], op_types);
    assert_eq!(report["wall_micros"], 32);
    assert_eq!(
        report["allocators"]["gpu"],
        json!({ "peak_bytes": 9, "peak_node_bytes": 5, "peak_output_bytes": 0 })
    );
}

#[test]
fn steps_add_up_over_files() {
    let one = report("tf2.10/step_stats.pb", "");
    let two = report("tf2.10/step_stats.pb tf2.10/step_stats.pb", "");
    assert_eq!(
        two["devices"][0]["micros"],
        2 * one["devices"][0]["micros"].as_u64().unwrap()
    );
    assert_eq!(two["steps"], 2);
    assert_eq!(two["allocators"], one["allocators"]);
}

#[test]
fn features_have_ranges_shares_and_conflicts() {
    let records = lines([
        json!({ "context": { "feature": {
            "age": { "int64List": { "value": [3, -1] } },
            "name": { "bytesList": { "value": ["YWJj"] } } } } }),
        json!({ "context": { "feature": {
            "age": { "floatList": { "value": [0.5, "NaN"] } },
            "name": {} } } }),
        json!({ "featureLists": { "featureList": { "ids": { "feature": [
            { "int64List": { "value": [7] } }, { "int64List": { "value": [8, 9] } } ] } } } }),
    ]);
    let arguments = "- --from jsonl --type SequenceExample";
    let report = report(arguments, &records);
    assert_eq!(report["records"], 3);
    assert_eq!(report["conflicts"], json!(["age"]));
    let ids = json!({
        "records": 1,
        "steps": [2, 2],
        "kinds": { "int64": { "records": 1, "length": [1, 2], "range": [7, 9] } },
    });
    assert_eq!(report["feature_lists"]["ids"], ids);
    assert_run!("inspect_features", inspect(arguments).pass_stdin(records));
}

#[test]
fn a_long_series_keeps_its_course_and_a_constant_one_is_flat() {
    let event = |step: u32| {
        let values = json!([
            { "tag": "flat", "simpleValue": 0.1 },
            { "tag": "jump", "simpleValue": step / 512 },
        ]);
        json!({ "step": step, "summary": { "value": values } })
    };
    let output = run_with(
        &mut inspect("- --from jsonl --type Event"),
        lines((0..1024).map(event)).as_bytes(),
    );
    let text = String::from_utf8(success(output)).unwrap();
    assert!(
        text.contains(&"▄".repeat(20)) && text.contains(&("▁".repeat(10) + &"█".repeat(10))),
        "{text}"
    );
}

#[test]
fn csv_has_every_scalar_and_keeps_tags_as_text() {
    let tensor = |tag: &str, plugin: &str| {
        let tensor = json!({ "dtype": "DT_DOUBLE", "doubleVal": [0.25] });
        let metadata = json!({ "pluginData": { "pluginName": plugin } });
        json!({ "tag": tag, "tensor": tensor, "metadata": metadata })
    };
    let simple =
        ["=1+1", "a,\"b\"\n", "007", "-x"].map(|tag| json!({ "tag": tag, "simpleValue": -0.1 }));
    let with_plugins = [tensor("t", "scalars"), tensor("h", "hparams")];
    let without_plugins = [tensor("t", ""), tensor("h", "")];
    let events = lines([
        json!({ "wallTime": 1.5, "step": 1, "summary": { "value": with_plugins } }),
        json!({ "wallTime": 2.5, "step": 2, "summary": { "value": without_plugins } }),
        json!({ "wallTime": 3.5, "step": 3, "summary": { "value": simple } }),
    ]);
    let csv = success(run_with(
        &mut inspect("- --from jsonl --type Event --csv"),
        events.as_bytes(),
    ));
    let expected = "tag,step,wall_time,value\nt,1,1.5,0.25\nt,2,2.5,0.25\n\
                    '=1+1,3,3.5,-0.1\n\"a,\"\"b\"\"\n\",3,3.5,-0.1\n\
                    '007,3,3.5,-0.1\n'-x,3,3.5,-0.1\n";
    assert_eq!(String::from_utf8(csv).unwrap(), expected);
    assert!(
        failure(inspect("config.pb --csv").output().unwrap())
            .contains("this holds tensorflow.ConfigProto")
    );
}

#[test]
fn a_log_that_is_still_being_written_is_summarised_with_a_warning() {
    let log = fs::read(fixtures().join("training.tfevents")).unwrap();
    let output = run_with(&mut inspect("- --json"), &log[..log.len() - 5]);
    assert!(output.stderr.starts_with(b"warning"));
    assert_eq!(
        serde_json::from_slice::<Value>(&success(output)).unwrap()["tags"]["loss"]["last_step"],
        2800
    );
}

#[test]
fn a_ragged_input_is_called_that() {
    let ragged = "composite_tensor { type_spec { type_spec_class: RAGGED_TENSOR_SPEC }
                                     components { name: 'values:0' } }";
    let meta_graph = format!(
        "signature_def {{ key: 's' value {{ inputs {{ key: 'x' value {{ {ragged} }} }} }} }}"
    );
    let input = &report("- --type MetaGraphDef", &meta_graph)["signatures"]["s"]["inputs"]["x"];
    assert_eq!(
        [&input["type_spec"], &input["components"]],
        [&json!("RAGGED_TENSOR_SPEC"), &json!(["values:0"])]
    );
    let words = success(run_with(
        &mut inspect("- --type MetaGraphDef"),
        meta_graph.as_bytes(),
    ));
    assert!(String::from_utf8(words).unwrap().contains("ragged_tensor"));
}
