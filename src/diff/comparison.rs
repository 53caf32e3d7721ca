//! Compares what two paths name: files, models or checkpoints.

use std::fmt;
use std::path::Path;

use super::folder::FolderDiffer;
use super::inputs::{Open, open_both};
use super::records::{Numbering, RecordDifferences, numbered};
use super::{DiffOptions, Difference};
use crate::checkpoint::{Checkpoint, PathKind};
use crate::error::{Error, Result};
use crate::open::{Input, Model};
use crate::saved_model::ModelFolder;

/// The differences between two paths, one at a time; see [`paths`](super::paths). Records are read
/// only as far as needed. An error is the last item.
pub struct Comparison {
    differences: Box<dyn Iterator<Item = Result<Difference>> + Send>,
    notes: Vec<String>,
}

impl Comparison {
    /// What a person should know of the comparison, above all what it has left out.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(super) fn between<E: From<Error>>(
        options: &DiffOptions,
        old: &Path,
        new: &Path,
        open: Open<'_, E>,
    ) -> Result<Self, E> {
        if is_checkpoint(old) || is_checkpoint(new) {
            return Ok(FolderDiffer::new(options).checkpoints(old, new)?);
        }
        let (old, new) = open_both(old, new, open)?;
        Ok(Self::of_inputs(options, old, new)?)
    }

    pub(super) fn of(differences: Vec<Difference>, notes: Vec<String>) -> Self {
        let differences = Box::new(differences.into_iter().map(Ok));
        Self { differences, notes }
    }

    fn of_inputs(options: &DiffOptions, old: Input, new: Input) -> Result<Self> {
        if old.format().holds_records() {
            let numbering = if old.shards().is_some() || new.shards().is_some() {
                Numbering::Running
            } else {
                Numbering::InFile
            };
            let old = numbered(old, numbering)?;
            let new = numbered(new, numbering)?;
            return Ok(Self {
                differences: Box::new(RecordDifferences::new(options, old, new)),
                notes: Vec::new(),
            });
        }
        if let (Some(old), Some(new)) = (Model::of(&old), Model::of(&new)) {
            return FolderDiffer::new(options).models(old, new);
        }

        let mut notes = Vec::new();
        if is_of_model(&old) || is_of_model(&new) {
            let note = "only the messages are compared; two folders bring in variables and assets";
            notes.push(note.to_owned());
        }
        let differences = options.messages(old.message()?, new.message()?)?;
        Ok(Self::of(differences, notes))
    }
}

/// Whether a path stands for a checkpoint, and for no message.
fn is_checkpoint(path: &Path) -> bool {
    let kind = Checkpoint::detect(path);
    matches!(kind, Some(PathKind::Checkpoint | PathKind::TrainingFolder))
}

fn is_of_model(input: &Input) -> bool {
    input.path().and_then(ModelFolder::around).is_some()
}

impl Iterator for Comparison {
    type Item = Result<Difference>;

    fn next(&mut self) -> Option<Self::Item> {
        self.differences.next()
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comparison")
            .field("notes", &self.notes)
            .finish_non_exhaustive()
    }
}
