//! Reads a field that was added after this program was compiled.
//!
//! `cargo run --example later_field examples/later_field.proto`
//!
//! The schema could as well come from the wheel of a later TensorFlow.

use tfproto::Schema;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::GraphDef;

/// `versions { producer: 9000 built_by: "nightly" }`, as the later release wrote it.
const GRAPH: &[u8] = b"\x22\x0c\x08\xa8\x46\x22\x07nightly";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = std::env::args_os()
        .nth(1)
        .ok_or("usage: later_field SCHEMA_SOURCE")?;
    let schema = Schema::builder()
        .base(&Schema::latest())
        .add_source(source)?
        .build()?;

    // Known fields have their accessors under any schema, and edits keep the others.
    let mut graph = GraphDef::decode_in(&schema, GRAPH)?;
    graph.versions_mut()?.set_min_consumer(12)?;

    let versions = graph.versions();
    println!(
        "producer {}, built by {}",
        versions.producer(),
        versions.as_dynamic().get("built_by")?
    );
    Ok(())
}
