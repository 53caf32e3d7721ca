//! `tfproto inspect`.

use std::path::{Path, PathBuf};

use tfproto::MessageRef;

use super::Outcome;
use crate::failure::{Failure, InFile, Result};
use crate::input::{Bar, Input, InputArgs, Opened};
use crate::record_input::{Records, Selection};
use crate::render::page::Page;
use crate::summary::scalars::Csv;
use crate::summary::{Identity, Reports};
use crate::terminal::destination::{Destination, ReportFile};

/// Say what a file is, with a summary that suits its type
#[derive(clap::Args)]
pub struct Inspect {
    /// The files, or `-` for standard input. Timed steps are added up, and so are examples
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Export all scalars of an event file as CSV [default: if -o ends in .csv]
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// How many rows a ranking shows
    #[arg(long, value_name = "N", default_value_t = 10, conflicts_with_all = ["json", "csv"])]
    top: usize,
    #[command(flatten)]
    output: ReportFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Inspect {
    pub fn run(self) -> Result<Outcome> {
        let destination = self.output.destination();
        let is_csv = self.csv || destination.has_extension("csv") && !self.output.is_json();
        if is_csv {
            self.export_scalars(destination)
        } else {
            self.summarise(destination)
        }?;
        Ok(Outcome::Success)
    }

    fn open(&self, file: &Path, bar: Bar) -> Result<(Identity, Input)> {
        let input = self.input.open_any(file, self.selection, bar)?;
        match input {
            Input::Message(ref opened) => Ok((Identity::of_message(opened), input)),
            Input::Records(ref records) => Ok((Identity::of_records(records), input)),
            Input::Untyped(_, failure) => Err(failure),
        }
    }

    fn summarise(&self, destination: Destination<'_>) -> Result<()> {
        let mut reports = Reports::default();
        for file in &self.files {
            let (identity, input) = self.open(file, Bar::Shown)?;
            let report = reports.begin(identity);
            for_each_message(input, |message, binary| report.add(message, binary))?;
        }
        destination.write(|out| {
            if self.output.is_json() {
                return reports
                    .iter()
                    .try_for_each(|report| Ok(writeln!(out, "{:#}", report.json())?));
            }
            let mut page = Page::new(destination, self.top);
            reports.iter().for_each(|report| report.print(&mut page));
            page.write(out)
        })
    }

    fn export_scalars(&self, destination: Destination<'_>) -> Result<()> {
        let is_terminal = destination.is_terminal();
        destination.write(|out| {
            let mut csv = Csv::new(out, self.files.len() > 1, is_terminal);
            for file in &self.files {
                let (
                    Identity {
                        file, type_name, ..
                    },
                    input,
                ) = self.open(file, destination.bar())?;
                if type_name != "tensorflow.Event" {
                    let failure = Failure::new(format!(
                        "--csv exports the scalars of events, and this holds {type_name}"
                    ));
                    return Err(failure.in_file(file));
                }
                csv.begin(&file)?;
                for_each_message(input, |message, _| csv.add(message))?;
            }
            Ok(())
        })
    }
}

/// Visits the one message or each record, with its binary form if it came in that.
fn for_each_message(
    input: Input,
    mut visit: impl FnMut(MessageRef<'_>, Option<&[u8]>) -> Result<()>,
) -> Result<()> {
    match input {
        Input::Message(Opened {
            message,
            format,
            source,
        }) => visit(
            message.as_view(),
            (!format.has_names()).then_some(&source.bytes),
        )
        .in_file(&source.name),
        Input::Records(Records {
            mut payloads,
            decoder,
        }) => {
            let is_binary = !payloads.format.has_names();
            payloads.try_for_each(|payload| {
                let payload = payload?;
                let visited = visit(
                    decoder.decode(&payload)?.as_view(),
                    is_binary.then_some(&payload.bytes),
                );
                visited.map_err(|failure| decoder.blame(payload.index, failure))
            })
        }
        Input::Untyped(_, failure) => Err(failure),
    }
}
