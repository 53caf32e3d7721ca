//! A SavedModel that was opened by its folder.

use super::Input;
use crate::checkpoint::Checkpoint;
use crate::saved_model::{Asset, ModelFolder};
use crate::{DynamicMessage, Result};

/// A model's message, with the folder that has the rest of it.
#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    pub folder: &'a ModelFolder,
    pub message: &'a DynamicMessage,
}

impl<'a> Model<'a> {
    /// `None` unless the input is a folder whose message could be read as a `SavedModel`.
    pub fn of(input: &'a Input) -> Option<Self> {
        let folder = input.model_folder()?;
        let message = input.message().ok()?;
        let is_model = message.message_type().full_name() == "tensorflow.SavedModel";
        is_model.then_some(Self { folder, message })
    }

    /// `None` if the folder has no file of a checkpoint.
    pub fn variables(self) -> Option<Result<Checkpoint>> {
        Checkpoint::detect(self.folder.path())?;
        Some(Checkpoint::open(self.folder.path()))
    }

    pub fn assets(self) -> Result<Vec<Asset>> {
        self.folder.assets(self.message)
    }
}
