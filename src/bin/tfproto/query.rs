//! Follows a path through a file's one message, or through each of its records, for `get` and `show`.

use std::io::Write;

use tfproto::{DynamicMessage, FieldPath, Match, Value};

use crate::commands::Outcome;
use crate::failure::{Failure, InFile, Result};
use crate::input::Input;
use crate::terminal::destination::Destination;
use crate::terminal::report;

/// What a path selects in one message.
pub struct Found<'a> {
    /// The message's number, if it is a record.
    pub record: Option<u64>,
    pub places: &'a [Match],
}

/// Has `print` write what `path` selects in each message. To select nothing anywhere is a finding,
/// which leaves the destination as it was.
pub fn run(
    mut input: Input,
    path: &FieldPath,
    destination: Destination<'_>,
    mut print: impl FnMut(Found<'_>, &mut dyn Write) -> Result<()>,
) -> Result<Outcome> {
    if let Input::Untyped(_, failure) = input {
        return Err(failure);
    }
    let mut is_miss = false;
    let produce = |out: &mut dyn Write| {
        let miss = match &mut input {
            Input::Message(opened) => match select(path, &opened.message)? {
                places if places.is_empty() => {
                    explain(path, &opened.message).in_file(&opened.source.name)
                }
                places => {
                    note_default(&places);
                    return print(
                        Found {
                            record: None,
                            places: &places,
                        },
                        out,
                    );
                }
            },
            Input::Records(records) => {
                let (mut first, mut has_matched) = (None, path.parent().is_none());
                while let Some((index, message)) = records.next().transpose()? {
                    let places = select(path, &message)
                        .map_err(|failure| records.decoder.blame(index, failure))?;
                    if !places.is_empty() {
                        has_matched = true;
                        print(
                            Found {
                                record: Some(index),
                                places: &places,
                            },
                            out,
                        )?;
                    }
                    first.get_or_insert(message);
                }
                if has_matched {
                    return Ok(());
                }
                // Without any record, this still finds a misspelt name.
                let first = first.unwrap_or_else(|| records.decoder.message_type.new_message());
                path.select(&first).in_file(&records.payloads.name)?;
                let miss = Failure::new(format!("`{path}` matches nothing in any record"));
                let error = path.select_nonempty(&first).err();
                let suggestion = error
                    .as_ref()
                    .filter(|error| error.suggestion().is_some())
                    .and_then(|error| error.hint());
                suggestion
                    .into_iter()
                    .fold(miss, Failure::with_hint)
                    .in_file(&records.payloads.name)
            }
            Input::Untyped(..) => unreachable!("it has been refused"),
        };
        is_miss = true;
        Err(miss)
    };
    match destination.write(produce) {
        Err(miss) if is_miss => {
            report::warning(&miss);
            Ok(Outcome::Finding)
        }
        written => written.map(|()| Outcome::Success),
    }
}

/// An unset scalar has a value, its default. An unset message, list or map is not there.
fn select(path: &FieldPath, message: &DynamicMessage) -> Result<Vec<Match>> {
    let mut places = path.select(message)?;
    places.retain(|place| {
        place.is_set()
            || !matches!(
                place.value(),
                Value::Message(_) | Value::List(_) | Value::Map(_)
            )
    });
    Ok(places)
}

fn explain(path: &FieldPath, message: &DynamicMessage) -> Failure {
    match path.select_nonempty(message) {
        Err(error) => error.into(),
        Ok(_) => Failure::new(format!("`{path}` is not set")),
    }
}

fn note_default(places: &[Match]) {
    if let [place] = places
        && !place.is_set()
        && place.field().is_some_and(|field| field.has_presence())
    {
        report::note(format!(
            "`{}` is not set, and this is its default",
            place.path()
        ));
    }
}
