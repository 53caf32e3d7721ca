//! `tfproto inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use tfproto::logs::ScalarReader;
use tfproto::open::Input;
use tfproto::summary::{Summarizer, Summary};

use super::Outcome;
use crate::args::input::{InputArgs, Selection};
use crate::failure::{Failure, Result};
use crate::render;
use crate::render::page::Page;
use crate::render::summary::csv::Csv;
use crate::terminal::destination::{Destination, ReportFile};
use crate::terminal::progress::Bar;
use crate::terminal::report;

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
        let is_named_csv = destination.has_extension("csv") && !self.output.is_json();
        if self.csv || is_named_csv {
            self.export_scalars(destination)?;
        } else {
            self.summarize(destination)?;
        }
        Ok(Outcome::Success)
    }

    /// A damaged file ends the report, after what could be read of it.
    fn summarize(&self, destination: Destination<'_>) -> Result<()> {
        let mut summarizer = Summarizer::new();
        let mut read = Ok(());
        for file in &self.files {
            let input = self.input.open_any(file, &self.selection, Bar::Shown)?;
            read = summarizer.add(input);
            if read.is_err() {
                break;
            }
        }
        let summaries = summarizer
            .finish()
            .map_err(|error| read.clone().err().unwrap_or(error))?;
        let has_read_nothing = summaries.iter().all(|it| it.records() == Some(0));
        if has_read_nothing {
            read.clone()?;
        }
        for warning in summaries.iter().flat_map(|summary| &summary.warnings) {
            report::warning(&warning.clone().into());
        }
        destination.write(|out| {
            self.print(&summaries, destination, out)?;
            Ok(read?)
        })
    }

    fn print(
        &self,
        summaries: &[Summary],
        destination: Destination<'_>,
        out: &mut dyn Write,
    ) -> Result<()> {
        if self.output.is_json() {
            return Ok(write_json(summaries, out)?);
        }
        let mut page = Page::new(destination, self.top);
        for summary in summaries {
            render::summary::print(summary, &mut page);
        }
        page.write(out)
    }

    fn export_scalars(&self, destination: Destination<'_>) -> Result<()> {
        destination.write(|out| {
            let mut csv = Csv::new(out, destination, self.files.len());
            for file in &self.files {
                let input = self
                    .input
                    .open_any(file, &self.selection, destination.bar())?;
                write_scalars(input, &mut csv)?;
            }
            Ok(())
        })
    }
}

fn write_json(summaries: &[Summary], out: &mut dyn Write) -> io::Result<()> {
    for summary in summaries {
        // By way of a `Value`, which sorts the keys.
        writeln!(out, "{:#}", serde_json::to_value(summary)?)?;
    }
    Ok(())
}

fn write_scalars(input: Input, csv: &mut Csv<'_>) -> Result<()> {
    let type_name = input.message_type()?.full_name();
    if type_name != "tensorflow.Event" {
        let message = format!("--csv exports the scalars of events, and this holds {type_name}");
        return Err(Failure::new(message).in_file(input.name()));
    }
    csv.begin_file(input.name())?;
    let mut reader = ScalarReader::new();
    for record in input.into_records()? {
        let record = record?;
        let scalars = reader.read(record.message());
        for scalar in scalars.map_err(|error| record.blame(error))? {
            csv.write_row(&scalar)?;
        }
    }
    Ok(())
}
