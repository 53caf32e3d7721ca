//! The one way that commands open a checkpoint.

use std::path::Path;

use tfproto::checkpoint::Checkpoint;

use crate::failure::Result;
use crate::terminal::destination::inputs;
use crate::terminal::report;

/// Opens a checkpoint, keeps outputs off its files, and reports its warnings.
pub fn open(path: &Path) -> Result<Checkpoint> {
    let checkpoint = Checkpoint::open(path)?;
    for file in checkpoint.files() {
        inputs::protect(file);
    }
    // The record of which checkpoint in a training folder is the latest.
    let state_file = path.join("checkpoint");
    if state_file.is_file() {
        inputs::protect(&state_file);
    }
    for warning in checkpoint.warnings() {
        report::warning(&warning.clone().into());
    }
    Ok(checkpoint)
}
