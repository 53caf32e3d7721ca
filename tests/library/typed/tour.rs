//! The short tour of the API, which has to go on compiling as it is written.

use tfproto::prelude::*;
use tfproto::typed::tensorflow::{ConfigProto, GraphDef, rewriter_config::Toggle};
use tfproto::{DynamicMessage, Schema};

#[test]
fn the_tour_compiles_and_does_what_it_says() -> tfproto::Result<()> {
    let bytes: &[u8] = b"\x0a\x0f\x0a\x05conv1\x12\x06Conv2D";

    let schema = Schema::tensorflow("2.15")?;
    let ty = schema.message("tensorflow.GraphDef")?;
    let mut graph: DynamicMessage = ty.decode(bytes)?;
    for (field, value) in graph.fields() {
        println!("{}: {value:?}", field.name());
    }
    graph.set_path("node[name=conv1].device", "/CPU:0")?;
    let edited: Vec<u8> = graph.encode_to_vec()?;

    let graph = GraphDef::try_from(graph)?;
    let ops: Vec<&str> = graph.node().iter().map(|node| node.op()).collect();

    let mut config = ConfigProto::new();
    config
        .graph_options_mut()?
        .rewrite_options_mut()?
        .set_constant_folding(Toggle::Off)?;
    let for_c_api = config.encode_to_vec()?;

    assert_eq!(edited, b"\x0a\x17\x0a\x05conv1\x12\x06Conv2D\x22\x06/CPU:0");
    assert_eq!(ops, ["Conv2D"]);
    assert_eq!(for_c_api, [0x52, 4, 0x52, 2, 0x18, 2]);
    assert_eq!(
        GraphDef::decode(edited)?
            .into_dynamic()
            .get("node")?
            .as_list()
            .map(|nodes| nodes.len()),
        Some(1)
    );
    Ok(())
}
