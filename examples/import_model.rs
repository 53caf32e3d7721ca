//! The front half of a model importer: reads the nodes, attrs and weights of a frozen graph.
//!
//! `cargo run --example import_model tests/fixtures/tf1.15/graph.pb`

use std::error::Error;

use tfproto::MessageRef;
use tfproto::tensor::{DType, Tensor};
use tfproto::typed::tensorflow::{AttrValue, GraphDef, NodeDef};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let path = std::env::args_os()
        .nth(1)
        .ok_or("usage: import_model GRAPH")?;
    let graph = GraphDef::try_from(tfproto::open(path)?.into_message()?)?;

    for node in graph.node() {
        let name = node.name();
        match node.op() {
            "Placeholder" => {
                let shape = attr(node, "shape")?.shape();
                let sizes: Vec<i64> = shape.dim().iter().map(|dim| dim.size()).collect();
                println!(
                    "input {name:?}: {} {sizes:?}",
                    attr(node, "dtype")?.r#type()
                );
            }
            "Const" => {
                let tensor = Tensor::from_proto(attr(node, "value")?.tensor())?;
                if tensor.dtype() == DType::FLOAT32 {
                    let weights: Vec<f32> = tensor.to_vec()?;
                    let sum: f32 = weights.iter().sum();
                    println!("weights {name:?}: {:?}, sum {sum:.3}", tensor.shape());
                }
            }
            "MatMul" => {
                // A graph may leave out an attr that has its default.
                let transposed = node.attr().get("transpose_b").is_some_and(|attr| attr.b());
                println!(
                    "product {name:?} of {:?}, transposed: {transposed}",
                    node.input()
                );
            }
            _ => {}
        }
    }
    Ok(())
}

fn attr<'a>(node: NodeDef<MessageRef<'a>>, name: &str) -> Result<AttrValue<MessageRef<'a>>> {
    let missing = || format!("the node {:?} has no attr `{name}`", node.name());
    Ok(node.attr().get(name).ok_or_else(missing)?)
}
