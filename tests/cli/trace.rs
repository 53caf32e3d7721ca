//! `trace`, against TensorFlow's own timelines.

use std::fs::File;
use std::path::Path;

use serde_json::Value;

use crate::support::{failure, fixtures, success, test_data, tfproto};

fn events(json: Value) -> Vec<Value> {
    json["traceEvents"].as_array().unwrap().clone()
}

fn trace(arguments: &[&str]) -> Vec<Value> {
    let output = tfproto(["trace"]).args(arguments).output().unwrap();
    events(serde_json::from_slice(&success(output)).unwrap())
}

/// These keys of the events of one phase, in no particular order.
fn select(events: &[Value], phase: &str, keys: &[&str]) -> Vec<String> {
    // TensorFlow also has a counter without a name, for the outputs that no allocator holds.
    let events = events
        .iter()
        .filter(|event| event["ph"] == phase && event["name"] != "");
    let mut rows: Vec<_> = events
        .map(|event| Value::from_iter(keys.iter().map(|&key| event[key].clone())).to_string())
        .collect();
    rows.sort();
    rows
}

/// Compares ops and counters, and gives both traces.
fn compare(step_stats: &Path, timeline: &Path) -> [Vec<Value>; 2] {
    let ours = trace(&[step_stats.to_str().unwrap(), "--memory"]);
    let theirs = events(
        serde_json::from_reader(flate2::read::GzDecoder::new(File::open(timeline).unwrap()))
            .unwrap(),
    );
    for (phase, keys) in [
        ("X", &["name", "ts", "dur", "pid", "args"][..]),
        ("C", &["name", "ts", "args"]),
    ] {
        assert!(!select(&theirs, phase, keys).is_empty());
        assert_eq!(
            select(&ours, phase, keys),
            select(&theirs, phase, keys),
            "{}",
            step_stats.display()
        );
    }
    [ours, theirs]
}

#[test]
fn ops_and_counters_are_those_of_tensorflow() {
    for folder in ["tf1.15", "tf2.10"].map(|release| fixtures().join(release)) {
        compare(
            &folder.join("step_stats.pb"),
            &folder.join("step_stats.chrome.json.gz"),
        );
    }
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn without_loops_the_arrows_are_those_of_tensorflow_too() {
    let corpus = test_data("corpus");
    for stem in ["step_stats", "tf1.15/convnet_step_stats"] {
        let [ours, theirs] = compare(
            &corpus.join(format!("{stem}.pb")),
            &corpus.join(format!("{stem}.chrome_memory.json.gz")),
        );
        for phase in ["s", "t"] {
            let keys = ["name", "ts", "pid", "tid"];
            assert_eq!(select(&ours, phase, &keys), select(&theirs, phase, &keys));
        }
    }
}

#[test]
fn lanes_named_threads_kernels_and_arrows() {
    let step = r#"
        dev_stats {
          device: "/job:a/device:CPU:0"
          node_stats {
            node_name: "x" timeline_label: "[cpu 8B] x = Const()" all_start_micros: 10 all_end_rel_micros: 5
            output { tensor_description { allocation_description { allocator_name: "cpu" requested_bytes: 8 } } }
          }
          node_stats { node_name: "a" timeline_label: "a = Neg(x)" all_start_micros: 20 all_end_rel_micros: 10 }
          node_stats { node_name: "b\"" timeline_label: "b = Mul(x/_3, y)" all_start_micros: 25 all_end_rel_micros: 10 }
        }
        dev_stats {
          device: "/device:GPU:0/stream:all"
          thread_names { key: 7 value: "Stream #7" }
          node_stats { node_name: "gemm" timeline_label: "k@@c:MatMul#id=1#" all_start_micros: 12 thread_id: 7 }
        }"#;
    assert_run!(
        "trace_small",
        tfproto(["trace", "-", "--type", "StepStats", "--memory"]).pass_stdin(step)
    );
}

#[test]
fn several_steps_share_their_devices_but_not_their_arrows() {
    let one = trace(&["tf2.10/step_stats.pb"]);
    let both = trace(&["tf2.10/step_stats.pb"; 2]);
    assert_eq!(
        select(&both, "X", &["ts"]).len(),
        2 * select(&one, "X", &["ts"]).len()
    );
    assert_eq!(
        both.iter()
            .filter(|event| event["name"] == "process_name")
            .count(),
        1
    );
    assert!(select(&both, "s", &["id"]).is_sorted_by(|a, b| a < b));
    assert!(!both.iter().any(|event| event["ph"] == "C"));
}

#[test]
fn a_file_without_timings_is_refused() {
    assert!(
        failure(tfproto(["trace", "consts.pb"]).output().unwrap())
            .contains("tensorflow.GraphDef is no step")
    );
}
