//! Builds a `tf.train.Example`, and prints it as JSON. `encode_to_vec` gives the bytes for a record.
//!
//! `cargo run --example train_example`

use tfproto::prelude::*;
use tfproto::typed::tensorflow::{Example, Feature};

fn main() -> tfproto::Result<()> {
    let mut example = Example::new();
    let mut features = example.features_mut()?.into_feature_mut()?;
    features.insert("city", Feature::from_bytes(["Oslo"]))?;
    features.insert("embedding", Feature::from_floats([0.5, -1.25]))?;
    features.insert("label", Feature::from_integers([3]))?;

    let json = serde_json::to_string(&example).map_err(std::io::Error::other)?;
    println!("{json}");
    Ok(())
}
