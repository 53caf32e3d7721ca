//! Makes the `ConfigProto` bytes that `TF_SetConfig` takes in TensorFlow's C API.
//!
//! `cargo run --example session_config`

use tfproto::Schema;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::{ConfigProto, rewriter_config::Toggle};

fn main() -> tfproto::Result<()> {
    // The release of the library that will read the bytes: a field that it lacks is an error here.
    let mut config = ConfigProto::new_in(&Schema::tensorflow("2.15")?)?;
    config.set_intra_op_parallelism_threads(4)?;
    config.gpu_options_mut()?.set_allow_growth(true)?;
    let mut rewriter = config.graph_options_mut()?.into_rewrite_options_mut()?;
    rewriter.set_constant_folding(Toggle::Off)?;

    let bytes: Vec<String> = config
        .encode_to_vec()?
        .iter()
        .map(|byte| format!("{byte:#04x}"))
        .collect();
    println!("const uint8_t config[] = {{{}}};", bytes.join(", "));
    Ok(())
}
