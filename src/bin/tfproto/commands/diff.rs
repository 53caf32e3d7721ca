//! `tfproto diff`.

use std::path::{Path, PathBuf};

use tfproto::{DynamicMessage, ErrorKind, Field, FieldPath, MessageType};

use super::Outcome;
use crate::differ::Differ;
use crate::failure::{Failure, Result};
use crate::input::{Bar, Input, InputArgs};
use crate::record_input::Selection;
use crate::render::display::Screen;
use crate::tensor::Detail;
use crate::terminal::destination::OutputFile;
use crate::terminal::report;

/// List the differences in content between two files, by path
#[derive(clap::Args)]
#[command(after_help = "\
Each line is one difference: `-` for what only A has, `+` for what only B has, `~` for a change.
Exit status: 0 if the files hold the same, 1 if they differ, 2 for an error.")]
pub struct Diff {
    /// The old file, which may be compressed; a SavedModel folder; or `-` for standard input
    a: PathBuf,
    /// The new file, in any format and of any release
    b: PathBuf,
    /// Leave out what a path selects, such as 'node[*].device'; repeatable
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// Let elements that are matched by name, such as a graph's nodes, stand in any order
    #[arg(long)]
    ignore_order: bool,
    /// Print values whole, in place of a summary
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Diff {
    pub fn run(mut self) -> Result<Outcome> {
        let ignored = self
            .ignore
            .iter()
            .map(|path| path.parse())
            .collect::<tfproto::Result<Vec<FieldPath>>>()?;
        let [mut old, mut new] = self.open_both()?;
        if [&self.a, &self.b]
            .iter()
            .any(|folder| folder.join("variables").is_dir())
        {
            report::note("the weights in a model's variables folder are not compared");
        }
        let destination = self.output.destination();
        let detail = if self.full {
            Detail::Full
        } else {
            Detail::Elided
        };
        let differs = destination.write(|out| {
            let mut differ = Differ::new(Screen::new(out, destination), detail, self.ignore_order);
            let mut compare = |prefix, mut pair: [Option<DynamicMessage>; 2]| {
                ignored
                    .iter()
                    .try_for_each(|path| leave_out(path, &mut pair))?;
                differ.prefix = prefix;
                let [old, new] = pair
                    .each_ref()
                    .map(|message| message.as_ref().map(DynamicMessage::as_view));
                Ok::<_, Failure>(differ.compare(old, new)?)
            };
            match (&mut old, &mut new) {
                (Input::Message(old), Input::Message(new)) => {
                    compare(
                        String::new(),
                        [old, new].map(|opened| Some(opened.message.clone())),
                    )?;
                }
                (Input::Records(old), Input::Records(new)) => loop {
                    let pair = [old.next().transpose()?, new.next().transpose()?];
                    let Some((index, _)) = pair.iter().flatten().next() else {
                        break;
                    };
                    compare(
                        format!("record {index}"),
                        pair.map(|record| Some(record?.1)),
                    )?;
                },
                _ => {
                    return Err(Failure::new(
                        "one file holds records, and the other a single message",
                    ));
                }
            }
            Ok(differ.has_found)
        });
        match differs {
            // Something was being written, so there is a difference.
            Err(failure) if failure.is_closed_pipe() => Ok(Outcome::Finding),
            differs => Ok(if differs? {
                Outcome::Finding
            } else {
                Outcome::Success
            }),
        }
    }

    /// A file whose own type cannot be told, as is usual for a small one, is read as the other's type.
    fn open_both(&mut self) -> Result<[Input; 2]> {
        let files = [self.a.clone(), self.b.clone()];
        if files.iter().all(|file| file == Path::new("-")) {
            return Err(Failure::new("only one of the files can be standard input"));
        }
        // What comes through a pipe can be read only once, so it waits for the other's type.
        let is_stored = files.each_ref().map(|file| file.is_file() || file.is_dir());
        let lead = usize::from(!is_stored[0] && is_stored[1]);
        let (first, second) = (&files[lead], &files[1 - lead]);
        let is_named = self.input.type_name.is_some();
        let leader = self.open(first, None);
        let mut inputs = match (leader, is_stored[1 - lead]) {
            (Ok(leader), false) => [self.open(second, Some(&leader))?, leader],
            (Ok(leader), true) => match self.open(second, None) {
                Err(_) if !is_named => [self.open(second, Some(&leader))?, leader],
                other => [other?, leader],
            },
            (Err(failure), _) if is_named || !is_stored[lead] => return Err(failure),
            (Err(failure), _) => {
                let other = self.open(second, None).map_err(|_| failure)?;
                let leader = self.open(first, Some(&other))?;
                [other, leader]
            }
        };
        inputs.swap(0, 1 - lead);
        match inputs.each_ref().map(type_of) {
            [old, new] if !are_kin(old, new) => {
                let (a, b) = (self.a.display(), self.b.display());
                let failure = Failure::new(format!("{a} is of type {old}, and {b} of type {new}"));
                Err(failure.with_hint("--type reads both as one type"))
            }
            _ => Ok(inputs),
        }
    }

    /// Never gives `Input::Untyped`.
    fn open(&mut self, file: &Path, typed_like: Option<&Input>) -> Result<Input> {
        if let Some(other) = typed_like {
            self.input
                .type_name
                .get_or_insert_with(|| type_of(other).full_name().into());
        }
        match self.input.open_any(file, self.selection, Bar::Hidden)? {
            Input::Untyped(_, failure) => Err(failure),
            input => Ok(input),
        }
    }
}

fn type_of(input: &Input) -> &MessageType {
    match input {
        Input::Message(opened) => opened.message.message_type(),
        Input::Records(records) => &records.decoder.message_type,
        Input::Untyped(..) => unreachable!("it has been refused"),
    }
}

/// Whether two types are one, which a release may have moved or renamed: `toco.TocoFlags` lives on as
/// `tflite.ConverterFlags`, with most of its fields.
fn are_kin(old: &MessageType, new: &MessageType) -> bool {
    let is_kept = |field: &Field<'_>| {
        new.field(field.number())
            .is_ok_and(|theirs| theirs.name() == field.name())
    };
    old.name() == new.name()
        || old.fields().filter(is_kept).count() * 2 > old.fields().len().max(new.fields().len())
}

/// Removes what `path` selects from both messages. Its names need only suit one, as releases differ.
fn leave_out(path: &FieldPath, pair: &mut [Option<DynamicMessage>; 2]) -> Result<()> {
    let mut outcomes = Vec::new();
    for message in pair.iter_mut().flatten() {
        outcomes.push(match message.remove_path(&path.to_string()) {
            Err(error) if error.kind() == ErrorKind::NoMatch => Ok(()),
            outcome => outcome,
        });
        // A message that held nothing else is no difference either.
        for start in std::iter::successors(path.parent(), FieldPath::parent)
            .filter(|start| start.parent().is_some())
        {
            for place in start.select(message).unwrap_or_default() {
                let is_hollow = place.is_set()
                    && place
                        .value()
                        .as_message()
                        .is_some_and(|message| message.is_empty());
                if is_hollow
                    && !place.path().ends_with(']')
                    && place.field().is_some_and(|field| field.oneof().is_none())
                {
                    message.remove_path(place.path())?;
                }
            }
        }
    }
    Ok(outcomes.into_iter().reduce(Result::or).unwrap_or(Ok(()))?)
}
