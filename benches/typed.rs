//! Sets typed getters beside dynamic access by a field that is resolved already.
//!
//! Each pair reads one field from every node of a trace or a graph. The two take turns in short
//! rounds and the quickest round of each counts, so that a busy machine slows neither more.

use std::hint::black_box;
use std::time::Instant;

use tfproto::prelude::*;
use tfproto::typed::tensorflow::{GraphDef, NodeDef, NodeExecStats, StepStats};
use tfproto::{MessageRef, Result};

const ROUNDS: usize = 2000;
const PASSES: usize = 20;

fn nanoseconds_per_read<M: Copy, T>(messages: &[M], read: impl Fn(M) -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..PASSES {
        for &message in black_box(messages) {
            black_box(read(message));
        }
    }
    start.elapsed().as_secs_f64() * 1e9 / (PASSES * messages.len()) as f64
}

fn compare<M: Copy, T: PartialEq>(
    name: &str,
    messages: &[M],
    typed: impl Fn(M) -> T,
    dynamic: impl Fn(M) -> T,
) {
    assert!(
        messages
            .iter()
            .all(|&message| typed(message) == dynamic(message)),
        "the two read different {name}s"
    );
    let mut typed_time = f64::MAX;
    let mut dynamic_time = f64::MAX;
    for _ in 0..ROUNDS {
        typed_time = typed_time.min(nanoseconds_per_read(messages, &typed));
        dynamic_time = dynamic_time.min(nanoseconds_per_read(messages, &dynamic));
    }
    println!(
        "{name:<12}{typed_time:>8.1}{dynamic_time:>10.1}{:>8.2}",
        typed_time / dynamic_time
    );
}

fn main() -> Result<()> {
    let trace = StepStats::decode_slice(include_bytes!("../tests/fixtures/tf1.15/step_stats.pb"))?;
    let stats: Vec<NodeExecStats<MessageRef<'_>>> = trace
        .dev_stats()
        .iter()
        .flat_map(|d| d.node_stats())
        .collect();
    let field = |name| NodeExecStats::descriptor().field(name);
    let micros = field("all_start_micros")?;
    let name = field("node_name")?;
    let memory = field("memory_stats")?;
    let outputs = field("output")?;

    println!(
        "{:<12}{:>8}{:>10}{:>8}   (ns for each read)",
        "", "typed", "dynamic", "ratio"
    );
    compare(
        "integer",
        &stats,
        |s| s.all_start_micros(),
        |s| s.into_dynamic().get(micros).unwrap().as_i64().unwrap(),
    );
    compare(
        "string",
        &stats,
        |s| s.node_name(),
        |s| s.into_dynamic().get(name).unwrap().as_str().unwrap(),
    );
    compare(
        "message",
        &stats,
        |s| s.memory_stats().into_dynamic(),
        |s| s.into_dynamic().get(memory).unwrap().as_message().unwrap(),
    );
    compare(
        "list",
        &stats,
        |s| s.output().len(),
        |s| {
            s.into_dynamic()
                .get(outputs)
                .unwrap()
                .as_list()
                .unwrap()
                .len()
        },
    );
    compare(
        "has",
        &stats,
        |s| s.has_memory_stats(),
        |s| s.into_dynamic().has(memory).unwrap(),
    );

    let graph = GraphDef::decode_slice(include_bytes!("../tests/fixtures/tf1.15/graph.pb"))?;
    let attr = NodeDef::descriptor().field("attr")?;
    compare(
        "map",
        &graph.node().to_vec(),
        |node| node.attr().get("T").map(|value| value.into_dynamic()),
        |node| {
            node.into_dynamic()
                .get(attr)
                .unwrap()
                .as_map()
                .unwrap()
                .get("T")
                .and_then(|value| value.as_message())
        },
    );

    let types: Vec<_> = graph
        .node()
        .iter()
        .filter_map(|node| node.attr().get("T"))
        .collect();
    let ty = tfproto::typed::tensorflow::AttrValue::descriptor().field("type")?;
    compare(
        "enum's name",
        &types,
        |value| value.r#type().name(),
        |value| {
            value
                .into_dynamic()
                .get(ty)
                .unwrap()
                .as_enum()
                .unwrap()
                .name()
        },
    );
    Ok(())
}
