//! `tfproto show`.

use std::io;
use std::path::PathBuf;

use tfproto::{FieldPath, Value};

use super::Outcome;
use crate::embedded::Surroundings;
use crate::failure::{Failure, Result};
use crate::input::{Input, InputArgs, Untyped};
use crate::query::{self, Found};
use crate::record_input::Selection;
use crate::render::display::{self, Screen};
use crate::tensor::Detail;
use crate::terminal::destination::{Destination, OutputFile};
use crate::terminal::report;

/// Print a file for people: embedded messages opened, tensors as values, long data elided
#[derive(clap::Args)]
pub struct Show {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    /// The part to show, such as 'node[name=conv1].attr' [default: all]
    path: Option<String>,
    /// Keep long strings, lists and tensors whole
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Show {
    pub fn run(self) -> Result<Outcome> {
        let path: FieldPath = self.path.as_deref().unwrap_or_default().parse()?;
        let destination = self.output.destination();
        let detail = if self.full {
            Detail::Full
        } else {
            Detail::Elided
        };
        match self
            .input
            .open_any(&self.file, self.selection, destination.bar())?
        {
            Input::Untyped(data, why) if path.parent().is_none() => {
                dump(data, why, destination, detail)
            }
            input => query::run(input, &path, destination, |found, out| {
                Ok(show(&found, &mut Screen::new(out, destination), detail)?)
            }),
        }
    }
}

fn show(found: &Found<'_>, screen: &mut Screen<'_>, detail: Detail) -> io::Result<()> {
    if let Some(record) = found.record {
        screen.remark(&format!("record {record}"))?;
    }
    if let [place] = found.places
        && (matches!(place.value(), Value::Message(_)) || matches!(place.embedded(), Some(Ok(_))))
    {
        return screen.document(&display::content(
            place.value(),
            Surroundings::of(place),
            detail,
        ));
    }
    let lines = found
        .places
        .iter()
        .map(|place| display::lines(place.path(), place.value(), Surroundings::of(place), detail));
    lines
        .into_iter()
        .try_for_each(|lines| screen.lines(&lines, 0))
}

/// Shows fields by their numbers.
fn dump(
    mut data: Untyped,
    why: Failure,
    destination: Destination<'_>,
    detail: Detail,
) -> Result<Outcome> {
    report::warning(&why);
    report::note("without a type, fields are shown by number");
    destination.write(|out| {
        let mut screen = Screen::new(out, destination);
        match &mut data {
            Untyped::Message(bytes) => Ok(screen.document(&display::schemaless(bytes, detail))?),
            Untyped::Records(payloads) => payloads.try_for_each(|payload| {
                let payload = payload?;
                screen.remark(&format!("record {}", payload.index))?;
                Ok(screen.document(&display::schemaless(&payload.bytes, detail))?)
            }),
        }
    })?;
    Ok(Outcome::Success)
}
