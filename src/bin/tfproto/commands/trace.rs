//! `tfproto trace`.

use std::path::PathBuf;

use tfproto::DynamicMessage;
use tfproto::open::ProfileFolder;
use tfproto::profile::{Timeline, TraceOptions};

use super::Outcome;
use crate::args::input::InputArgs;
use crate::args::profile;
use crate::failure::{Failure, InFile, Result};
use crate::terminal::destination::OutputFile;
use crate::terminal::report;

#[derive(clap::Args)]
pub struct TraceCommand {
    /// The files or the profiler's folders, which share one time axis; `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Add a counter of the bytes that each allocator holds
    #[arg(long)]
    memory: bool,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    input: InputArgs,
}

impl TraceCommand {
    pub fn run(self) -> Result<Outcome> {
        let mut messages = Vec::new();
        let files_of = |path: &PathBuf| profile::files_of(path, |it| ProfileFolder::find(it));
        for file in self.files.iter().flat_map(files_of) {
            let input = self.input.open(&file)?;
            messages.push((input.name().to_owned(), input.into_message()?));
        }
        let mut timelines = Vec::new();
        for (name, message) in &messages {
            timelines.push(timeline_of(message, name)?);
        }
        let options = TraceOptions::new().memory(self.memory);
        let destination = self.output.destination();
        destination.write(|out| Ok(options.write(&timelines, out)?))?;
        Ok(Outcome::Success)
    }
}

fn timeline_of<'a>(message: &'a DynamicMessage, file: &str) -> Result<Timeline<'a>> {
    let timeline = Timeline::from_message(message).in_file(file)?;
    for warning in timeline.warnings() {
        report::warning(&Failure::from(warning.clone()).in_file(file));
    }
    Ok(timeline)
}
