//! Generates the typed layer: a newtype for each message and an enum for each enum of any release.

mod accessors;
mod emit;
mod listing;
mod model;
mod names;

use std::fs;
use std::path::Path;

use crate::Result;
use crate::releases::Release;

pub fn write(releases: &[Release], out_dir: &Path) -> Result<()> {
    let model = model::Model::union_of(releases)?;
    fs::write(out_dir.join("typed_packages.rs"), emit::packages(&model)?)?;
    fs::write(out_dir.join("typed_impls.rs"), emit::impls(&model)?)?;
    fs::write(out_dir.join("typed_specs.rs"), emit::specs(&model)?)?;
    fs::write(out_dir.join("typed_api.txt"), listing::of(&model)?)?;
    Ok(())
}
