//! Lists the signatures of a SavedModel.
//!
//! `cargo run --example signatures tests/fixtures/tiny_saved_model`

use std::collections::BTreeMap;

use tfproto::typed::Map;
use tfproto::typed::tensorflow::{SavedModel, TensorInfo};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os()
        .nth(1)
        .ok_or("usage: signatures SAVED_MODEL_FOLDER")?;
    let model = SavedModel::try_from(tfproto::open(folder)?.into_message()?)?;
    for graph in model.meta_graphs() {
        println!("tags {:?}", graph.meta_info_def().tags());
        let signatures = graph
            .signature_def()
            .iter()
            .filter(|(name, _)| !name.starts_with("__"));
        for (name, signature) in BTreeMap::from_iter(signatures) {
            println!("  {name:?}");
            print_tensors("in ", signature.inputs());
            print_tensors("out", signature.outputs());
        }
    }
    Ok(())
}

fn print_tensors(direction: &str, tensors: Map<'_, str, TensorInfo>) {
    for (name, tensor) in BTreeMap::from_iter(tensors) {
        let shape = tensor.tensor_shape();
        let sizes: Vec<i64> = shape.dim().iter().map(|dim| dim.size()).collect();
        let sizes = if shape.unknown_rank() {
            "of unknown rank".to_owned()
        } else {
            format!("{sizes:?}")
        };
        println!("    {direction} {name:?}: {} {sizes}", tensor.dtype());
    }
}
