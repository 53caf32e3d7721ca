//! The part of checking and migrating a SavedModel that is about its variables and its assets.

mod copy;
mod damage;
mod saver;

pub use copy::ModelCopy;

use super::{Finding, Report};
use crate::Result;
use crate::open::{Input, Model};

/// What a check knows of the files beside an input's message. It is the same for every target.
pub(super) enum Folder {
    /// The input is of a type that has none.
    Unneeded,
    /// The input is a SavedModel's message alone.
    Unseen,
    Checked(Vec<Finding>),
}

impl Folder {
    pub fn check(input: &Input) -> Result<Self> {
        if let Some(model) = Model::of(input) {
            return Ok(Self::Checked(damage::findings(model)?));
        }
        let ty = input.message_type();
        if ty.is_ok_and(|ty| ty.full_name() == "tensorflow.SavedModel") {
            Ok(Self::Unseen)
        } else {
            Ok(Self::Unneeded)
        }
    }

    pub fn add_to(&self, report: &mut Report) {
        match self {
            Self::Unneeded => {}
            Self::Unseen => report.cover_model_without_folder(),
            Self::Checked(findings) => {
                for finding in findings {
                    report.add(finding.clone());
                }
            }
        }
    }
}
