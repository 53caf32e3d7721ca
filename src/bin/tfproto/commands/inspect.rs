//! `tfproto inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use tfproto::logs::{LogFolder, ScalarReader};
use tfproto::open::Input;
use tfproto::summary::{Inspector, Report, Summary};
use tfproto::table::{Scan, TableFormat};

use super::Outcome;
use super::table::Inputs;
use crate::args::input::{InputArgs, Selection};
use crate::args::table::ColumnTypes;
use crate::failure::{Failure, Result};
use crate::render;
use crate::render::page::Page;
use crate::render::summary::csv::Csv;
use crate::terminal::destination::{Destination, ReportFile, inputs};
use crate::terminal::report;

const EVENT: &str = "tensorflow.Event";

#[derive(clap::Args)]
pub struct Inspect {
    /// The files, models, checkpoints or log folders, or `-` for standard input. Timed steps, profiles and examples are added up
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Export all scalars of an event file or a log folder as CSV [default: if -o ends in .csv]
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
        let is_named_csv = self.output.destination().has_extension("csv") && !self.output.is_json();
        let is_log = |file| LogFolder::find(file).is_some();
        if !self.csv && !is_named_csv {
            self.summarize(self.output.destination())?;
        } else if self.files.iter().any(is_log) {
            self.export_runs()?;
        } else {
            self.export_scalars(self.output.destination())?;
        }
        Ok(Outcome::Success)
    }

    /// A damaged file ends the report, after what could be read of it.
    fn summarize(&self, destination: Destination<'_>) -> Result<()> {
        let mut inspector = Inspector::new();
        let mut read = Ok(());
        for file in &self.files {
            read = inspector.add(self.input.open_subject(file, &self.selection)?);
            if read.is_err() {
                break;
            }
        }
        let reports = inspector
            .finish()
            .map_err(|error| read.clone().err().unwrap_or(error))?;
        if reports.iter().all(has_read_nothing) {
            read.clone()?;
        }
        for report in &reports {
            for warning in &report.warnings {
                report::warning(&warning.clone().into());
            }
            let variables = report.summary.iter().flat_map(|it| &it.checkpoint);
            for file in variables.flat_map(|it| &it.files) {
                inputs::protect(file);
            }
        }
        destination.write(|out| {
            self.print(&reports, destination, out)?;
            read?;
            let damage = reports.iter().find_map(Report::damage);
            damage.map_or(Ok(()), |damage| Err(damage.clone().into()))
        })?;
        let notes = reports.iter().flat_map(|report| &report.notes);
        notes.for_each(report::note);
        Ok(())
    }

    fn print(
        &self,
        reports: &[Report],
        destination: Destination<'_>,
        out: &mut dyn Write,
    ) -> Result<()> {
        if self.output.is_json() {
            return Ok(write_json(reports, out)?);
        }
        let mut page = Page::new(destination, self.top);
        for report in reports {
            render::summary::print(report, &mut page);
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

    /// The scalars of a folder need their run beside them, and so are those of `table`.
    fn export_runs(mut self) -> Result<()> {
        self.input.type_name.get_or_insert_with(|| EVENT.to_owned());
        let inputs = Inputs {
            files: &self.files,
            args: &self.input,
            selection: &self.selection,
            column_types: &ColumnTypes::default(),
        };
        inputs.write(Scan::builder(), TableFormat::Csv, self.output.destination())
    }
}

fn has_read_nothing(report: &Report) -> bool {
    let records = report.summary.as_ref().and_then(Summary::records);
    records == Some(0) && report.checkpoint.is_none() && report.log.is_none()
}

fn write_json(reports: &[Report], out: &mut dyn Write) -> io::Result<()> {
    for report in reports {
        // By way of a `Value`, which sorts the keys.
        writeln!(out, "{:#}", serde_json::to_value(report)?)?;
    }
    Ok(())
}

fn write_scalars(input: Input, csv: &mut Csv<'_>) -> Result<()> {
    let type_name = input.message_type()?.full_name();
    if type_name != EVENT {
        let message = format!("--csv exports the scalars of events, and this holds {type_name}");
        return Err(Failure::new(message).in_file(input.name()));
    }
    csv.begin_file(input.name())?;
    let mut reader = ScalarReader::new();
    for record in input.into_records()? {
        let record = record?;
        let known = reader.warnings().len();
        let scalars = reader.read(record.message());
        for warning in &reader.warnings()[known..] {
            report::warning(&record.blame(warning.clone()).into());
        }
        for scalar in scalars.map_err(|error| record.blame(error))? {
            csv.write_row(&scalar)?;
        }
    }
    Ok(())
}
