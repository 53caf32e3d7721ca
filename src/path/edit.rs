//! Edits by path. All that can go wrong is found by reading first, and only then is anything changed.

use super::operand::Operand;
use super::select::{Hop, Match, Presence};
use super::syntax::FieldPath;
use crate::error::{Error, ErrorKind, Result};
use crate::message::{DynamicMessage, MessageMut, NewValue, Value};
use crate::schema::Field;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation<'v> {
    Set(&'v str),
    Append(&'v str),
    Remove,
}

/// One place to change, and its new value unless it is to be removed.
struct Job {
    route: Vec<Hop>,
    operand: Option<Operand>,
}

pub(super) fn edit(
    message: &mut DynamicMessage,
    path: &FieldPath,
    operation: Operation<'_>,
) -> Result<()> {
    let mut jobs: Vec<Job> = Vec::new();
    for place in path.follow(message)? {
        let Some(field) = place.field() else {
            return Err(Error::new(
                ErrorKind::Syntax,
                "an edit needs a path with a field in it",
            ));
        };
        let previous = jobs.last().and_then(|job| job.operand.as_ref());
        let operand = operand(&place, field, operation, previous)
            .map_err(|error| error.within(place.path()))?;
        if if operation == Operation::Remove {
            place.is_set()
        } else {
            place.presence != Presence::Nowhere
        } {
            jobs.push(Job {
                route: place.route,
                operand,
            });
        }
    }
    if jobs.is_empty() {
        let error = path.no_match(message);
        let is_unset = operation == Operation::Remove && !path.select(message)?.is_empty();
        return Err(if is_unset {
            error.with_hint("it is not set, or holds a zero that means the same")
        } else {
            error
        });
    }
    apply(message.as_mut(), &jobs, 0, operation)
}

fn operand(
    place: &Match,
    field: Field<'_>,
    operation: Operation<'_>,
    previous: Option<&Operand>,
) -> Result<Option<Operand>> {
    let text = match operation {
        Operation::Remove => return Ok(None),
        Operation::Append(_) if !field.def.is_repeated() || place.is_element() => {
            let message = format!(
                "this is a single {}, and only a list or a map can be added to",
                field.kind()
            );
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        Operation::Set(text) | Operation::Append(text) => text,
    };
    let fields = text
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'));
    let operand = match (
        fields.and_then(|fields| Some((fields, place.embedded_type()?))),
        previous,
    ) {
        (Some((fields, id)), _) => {
            let embedded = field
                .schema
                .message_type(id?)
                .parse_text(fields)?
                .encode_to_vec()?;
            Operand::of_strings(field.schema, field.def, [&embedded[..]])?
        }
        (None, _)
            if place.embedded_type().is_some() && !text.contains(['"', '\'']) && text != "[]" =>
        {
            let error = Error::new(
                ErrorKind::InvalidValue,
                format!("{} holds a serialized message", field.full_name()),
            );
            return Err(error.with_hint("write one message as `{ … }`, or its bytes in quotes"));
        }
        (None, Some(previous)) if previous.is_for(field.def) => previous.clone(),
        (None, _) => Operand::parse(field.schema, field.def, text)?,
    };
    if place.is_element() {
        operand.element()?;
    }
    let levels = operand
        .holder()
        .as_view()
        .body
        .base()
        .map_or(0, |base| base.arena.depth);
    let limits = field.schema.limits();
    if place.depth + levels > limits.max_depth() {
        Err(limits.too_deep())
    } else {
        Ok(Some(operand))
    }
}

/// Does the jobs, whose routes all lead to `message` in `at` hops. Those that share their way on
/// stand together, so an embedded message is opened and encoded once.
fn apply(
    mut message: MessageMut<'_>,
    jobs: &[Job],
    at: usize,
    operation: Operation<'_>,
) -> Result<()> {
    let same_hop = |at: usize| move |a: &Job, b: &Job| a.route.get(at) == b.route.get(at);
    for jobs in jobs.chunk_by(same_hop(at)) {
        let Hop::Field(index) = jobs[0].route[at] else {
            unreachable!("a message is left through a field")
        };
        let field = Field::new(message.schema, message.def.field(index));
        match (&jobs[0].route[at + 1..], &jobs[0].operand) {
            ([], None) => message.clear_field(field)?,
            ([], Some(operand)) if matches!(operation, Operation::Append(_)) => {
                message.merge(operand.holder())?
            }
            ([], Some(operand)) => message.set(field, operand.value())?,
            ([Hop::Index(_) | Hop::Key(_)], None) => remove_elements(
                &mut message,
                field,
                jobs.iter().map(|job| &job.route[at + 1]),
            )?,
            ([Hop::Index(_) | Hop::Key(_), ..], _) => {
                for jobs in jobs.chunk_by(same_hop(at + 1)) {
                    let slot = Place {
                        message: message.as_mut(),
                        field,
                        element: Some(&jobs[0].route[at + 1]),
                    };
                    slot.apply(jobs, at + 2, operation)?;
                }
            }
            _ => Place {
                message: message.as_mut(),
                field,
                element: None,
            }
            .apply(jobs, at + 1, operation)?,
        }
    }
    Ok(())
}

fn remove_elements<'h>(
    message: &mut MessageMut<'_>,
    field: Field<'h>,
    hops: impl Iterator<Item = &'h Hop>,
) -> Result<()> {
    if field.is_map() {
        message
            .map_mut(field)?
            .remove_all(hops.filter_map(|hop| key(field, hop)));
    } else {
        let indexes: Vec<usize> = hops
            .filter_map(|hop| {
                if let Hop::Index(index) = hop {
                    Some(*index)
                } else {
                    None
                }
            })
            .collect();
        message.list_mut(field)?.remove_all(&indexes);
    }
    Ok(())
}

fn key<'h>(map: Field<'h>, hop: &'h Hop) -> Option<Value<'h>> {
    let Hop::Key(key) = hop else { return None };
    Some(Value::new(
        map.schema,
        map.map_key_and_value()?.0.def,
        key.item(),
    ))
}

/// A singular field, a list's element, or a map's value.
struct Place<'a> {
    message: MessageMut<'a>,
    field: Field<'a>,
    element: Option<&'a Hop>,
}

impl<'a> Place<'a> {
    fn apply(self, jobs: &[Job], at: usize, operation: Operation<'_>) -> Result<()> {
        match (jobs[0].route.get(at), &jobs[0].operand) {
            (None, Some(operand)) => self.set(operand.element()?.into()),
            (Some(Hop::Open(id)), _) => {
                let mut embedded = self
                    .message
                    .as_view()
                    .open(*id, self.bytes().unwrap_or_default())?;
                apply(embedded.as_mut(), jobs, at + 1, operation)?;
                self.set(embedded.encode_to_vec()?.into())
            }
            _ => apply(self.into_message()?, jobs, at, operation),
        }
    }

    fn bytes(&self) -> Option<&[u8]> {
        let value = self.message.as_view().value_of(self.field.def);
        match self.element {
            Some(Hop::Index(index)) => value.as_list()?.get(*index)?.as_bytes(),
            Some(hop) => value.as_map()?.get(key(self.field, hop)?)?.as_bytes(),
            None => value.as_bytes(),
        }
    }

    fn set(mut self, value: NewValue<'_>) -> Result<()> {
        match (
            self.element,
            self.element.and_then(|hop| key(self.field, hop)),
        ) {
            (Some(Hop::Index(index)), _) => self.message.list_mut(self.field)?.set(*index, value),
            (_, Some(key)) => self.message.map_mut(self.field)?.insert(key, value),
            _ => self.message.set(self.field, value),
        }
    }

    fn into_message(self) -> Result<MessageMut<'a>> {
        match (
            self.element,
            self.element.and_then(|hop| key(self.field, hop)),
        ) {
            (Some(Hop::Index(index)), _) => self
                .message
                .into_list_mut(self.field)?
                .into_message_mut(*index),
            (_, Some(key)) => self.message.into_map_mut(self.field)?.into_message_mut(key),
            _ => self.message.into_message_mut(self.field),
        }
    }
}

impl PartialEq for Hop {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Field(mine), Self::Field(theirs)) => mine == theirs,
            (Self::Index(mine), Self::Index(theirs)) => mine == theirs,
            (Self::Key(mine), Self::Key(theirs)) => {
                (mine.item().bits(), mine.item().bytes())
                    == (theirs.item().bits(), theirs.item().bytes())
            }
            (Self::Open(mine), Self::Open(theirs)) => mine == theirs,
            _ => false,
        }
    }
}
