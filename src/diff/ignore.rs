//! Takes what is to be ignored out of the messages, before they are compared.

use std::iter::successors;

use crate::error::{ErrorKind, Result};
use crate::message::DynamicMessage;
use crate::path::{FieldPath, Match};

/// Removes what `path` selects from each message. Its names need only suit one of them.
pub(super) fn leave_out<'a>(
    path: &FieldPath,
    messages: impl Iterator<Item = &'a mut DynamicMessage>,
) -> Result<()> {
    let mut suits_any = false;
    let mut misfit = None;
    for message in messages {
        match message.remove_path(&path.to_string()) {
            Err(error) if error.kind() != ErrorKind::NoMatch => misfit = Some(error),
            _ => suits_any = true,
        }
        remove_emptied_parents(path, message)?;
    }
    match misfit {
        Some(error) if !suits_any => Err(error),
        _ => Ok(()),
    }
}

/// A message that held nothing but what is ignored is no difference either.
fn remove_emptied_parents(path: &FieldPath, message: &mut DynamicMessage) -> Result<()> {
    let parents = successors(path.parent(), FieldPath::parent);
    let inside_root = parents.filter(|parent| parent.parent().is_some());
    for parent in inside_root {
        for place in parent.select(message).unwrap_or_default() {
            if is_empty_grouping(&place) {
                message.remove_path(place.path())?;
            }
        }
    }
    Ok(())
}

/// An element, or the member of a oneof, means something even if it is empty.
fn is_empty_grouping(place: &Match) -> bool {
    let message = place.value().as_message();
    let is_empty = place.is_set() && message.is_some_and(|message| message.is_empty());
    let is_element = place.path().ends_with(']');
    let is_plain_field = place.field().is_some_and(|field| field.oneof().is_none());
    is_empty && !is_element && is_plain_field
}
