//! `tfproto inspect`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tfproto::checkpoint::PathKind;
use tfproto::logs::ScalarReader;
use tfproto::open::{Input, Shards};
use tfproto::summary::{CheckpointSummary, Summarizer, Summary};

use super::Outcome;
use crate::args::checkpoint;
use crate::args::input::{InputArgs, Selection};
use crate::failure::{Failure, InFile, Result};
use crate::render;
use crate::render::page::Page;
use crate::render::summary::csv::Csv;
use crate::terminal::destination::{Destination, ReportFile, inputs};
use crate::terminal::progress::Bar;
use crate::terminal::report;

/// Say what a file is, with a summary that suits its type
#[derive(clap::Args)]
pub struct Inspect {
    /// The files, models or checkpoints, or `-` for standard input. Timed steps are added up, and so are examples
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
        let Inputs { checkpoints, files } = self.sort_inputs()?;
        let mut summarizer = Summarizer::new();
        let mut read = Ok(());
        for file in &files {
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
        if has_read_nothing && checkpoints.is_empty() {
            read.clone()?;
        }
        for summary in &summaries {
            for warning in &summary.warnings {
                report::warning(&warning.clone().into());
            }
            for file in summary.checkpoint.iter().flat_map(|it| &it.files) {
                inputs::protect(file);
            }
        }
        let damage = checkpoints.iter().flat_map(|it| &it.damaged).next();
        destination.write(|out| {
            self.print(&checkpoints, &summaries, destination, out)?;
            read?;
            damage.map_or(Ok(()), |damage| Err(damage.error().clone().into()))
        })
    }

    fn sort_inputs(&self) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        for path in &self.files {
            match self.input.detect_checkpoint(path) {
                Some(PathKind::Checkpoint) => inputs.add_checkpoint(path)?,
                Some(PathKind::TrainingFolder) => {
                    inputs.add_checkpoint(path)?;
                    inputs.add_event_files(path).in_file(path.display())?;
                    if matches!(Shards::find(path), Ok(Some(_))) {
                        inputs.files.push(path.clone());
                    }
                }
                _ => inputs.files.push(path.clone()),
            }
        }
        Ok(inputs)
    }

    fn print(
        &self,
        checkpoints: &[CheckpointSummary],
        summaries: &[Summary],
        destination: Destination<'_>,
        out: &mut dyn Write,
    ) -> Result<()> {
        if self.output.is_json() {
            return Ok(write_json(checkpoints, summaries, out)?);
        }
        let mut page = Page::new(destination, self.top);
        for checkpoint in checkpoints {
            render::summary::checkpoint::print(checkpoint, &mut page);
        }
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

/// The arguments, of which checkpoints are no messages and are summed up apart.
#[derive(Default)]
struct Inputs {
    checkpoints: Vec<CheckpointSummary>,
    files: Vec<PathBuf>,
}

impl Inputs {
    fn add_checkpoint(&mut self, path: &Path) -> Result<()> {
        let checkpoint = checkpoint::open(path)?;
        // A shell's `ckpt-10.*` names one checkpoint several times.
        let is_known = |known: &CheckpointSummary| known.files == checkpoint.files();
        if !self.checkpoints.iter().any(is_known) {
            self.checkpoints.push(CheckpointSummary::of(&checkpoint));
        }
        Ok(())
    }

    /// Adds the log that training has written beside its checkpoints.
    fn add_event_files(&mut self, folder: &Path) -> io::Result<()> {
        let mut event_files = Vec::new();
        for entry in folder.read_dir()? {
            let entry = entry?;
            let path = entry.path();
            if entry.file_name().to_string_lossy().contains("tfevents") && path.is_file() {
                inputs::protect(&path);
                event_files.push(path);
            }
        }
        event_files.sort();
        self.files.extend(event_files);
        Ok(())
    }
}

fn write_json(
    checkpoints: &[CheckpointSummary],
    summaries: &[Summary],
    out: &mut dyn Write,
) -> io::Result<()> {
    for checkpoint in checkpoints {
        let document = serde_json::json!({ "format": "checkpoint", "checkpoint": checkpoint });
        writeln!(out, "{document:#}")?;
    }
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
