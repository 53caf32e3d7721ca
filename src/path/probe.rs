//! What a path leads to, going by a type alone.

use super::place::{Match, Spot};
use super::syntax::{FieldPath, Step};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::MessageType;

impl FieldPath {
    /// A place like those that this path selects in messages of `ty`, with a default value.
    pub(crate) fn probe(&self, ty: &MessageType) -> Result<Match> {
        let places = self.follow(ty.new_message(), 0)?;
        places.into_iter().next().ok_or_else(|| {
            let message = format!("the type of `{self}` depends on the data");
            Error::new(ErrorKind::InvalidValue, message)
        })
    }

    /// Whether it has a `*` or a condition.
    pub(crate) fn may_select_several(&self) -> bool {
        let selects_one = |step: &Step| matches!(step, Step::Field(_) | Step::Key(_));
        !self.steps.iter().all(selects_one)
    }

    pub(crate) fn is_root(&self) -> bool {
        self.steps.is_empty()
    }

    /// The path with `[*]` after it.
    pub(crate) fn each(&self) -> Self {
        self.then(Step::All)
    }
}

impl Match {
    /// Whether the value is all of its field, and not one element of a list.
    pub(crate) fn is_whole_field(&self) -> bool {
        matches!(self.spot, Spot::Field(_))
    }
}
