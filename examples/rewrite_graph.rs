//! Rewrites a frozen graph: clears every device, and has nodes read past `Identity` nodes.
//!
//! `cargo run --example rewrite_graph tests/fixtures/tf1.15/graph.pb rewritten.pb`
//!
//! The `Identity` nodes stay, because they may be fetched or waited for by name.

use std::collections::HashMap;

use tfproto::prelude::*;
use tfproto::typed::tensorflow::GraphDef;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [input, output] = &paths[..] else {
        return Err("usage: rewrite_graph GRAPH OUTPUT".into());
    };
    let original = GraphDef::try_from(tfproto::open(input)?.into_message()?)?;

    // What each `Identity` passes on. One with a second input also waits for something.
    let mut sources = HashMap::new();
    for node in original.node() {
        if let ("Identity", [source]) = (node.op(), &node.input().to_vec()[..]) {
            sources.insert(node.name(), *source);
        }
    }

    // A clone shares the storage, so the original can be read while this one is edited.
    let mut graph = original.clone();
    for mut node in graph.node_mut()?.iter_mut()? {
        node.clear_device();
        node.input_mut()?
            .replace_each(|input| bypass(input, &sources))?;
    }
    std::fs::write(output, graph.encode_to_vec()?)?;

    for difference in tfproto::diff::messages(&original, &graph)? {
        println!("{}: {difference}", difference.path());
    }
    Ok(())
}

/// Follows `input` to the start of a chain of `Identity` nodes.
fn bypass<'a>(mut input: &'a str, sources: &HashMap<&str, &'a str>) -> String {
    // No chain is longer than this, unless the graph is invalid and has a cycle.
    for _ in 0..sources.len() {
        let node = input.strip_suffix(":0").unwrap_or(input);
        let Some(source) = sources.get(node) else {
            break;
        };
        input = source;
    }
    input.to_owned()
}
