//! Builds a `tf.train.Example`, and prints it as JSON. `encode_to_vec` gives the bytes for a record.
//!
//! `cargo run --example train_example`

use tfproto::prelude::*;
use tfproto::typed::tensorflow::Example;

fn main() -> tfproto::Result<()> {
    let mut example = Example::new();
    let mut features = example.features_mut()?;
    let mut by_name = features.feature_mut()?;
    by_name
        .message_mut("city")?
        .bytes_list_mut()?
        .set_value(["Oslo"])?;
    by_name
        .message_mut("embedding")?
        .float_list_mut()?
        .set_value([0.5, -1.25])?;
    by_name
        .message_mut("label")?
        .int64_list_mut()?
        .set_value([3])?;

    println!(
        "{}",
        serde_json::to_string(&example).map_err(std::io::Error::other)?
    );
    Ok(())
}
