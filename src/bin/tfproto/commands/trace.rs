//! `tfproto trace`.

use std::path::PathBuf;

use super::Outcome;
use crate::failure::{Failure, InFile, Result};
use crate::input::{InputArgs, Opened};
use crate::terminal::destination::OutputFile;
use crate::terminal::report;
use crate::trace::Step;
use crate::trace::chrome::Trace;

/// Turn StepStats or RunMetadata into a Chrome trace, for Perfetto
#[derive(clap::Args)]
pub struct TraceCommand {
    /// The steps, which share one time axis; `-` for standard input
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
        let opened: Vec<_> = self
            .files
            .iter()
            .map(|file| self.input.open(file))
            .collect::<Result<_>>()?;
        let steps: Vec<_> = opened.iter().map(step_in).collect::<Result<_>>()?;
        self.output
            .destination()
            .write(|out| Ok(Trace::write(&steps, self.memory, out)?))?;
        Ok(Outcome::Success)
    }
}

fn step_in(opened: &Opened) -> Result<Step<'_>> {
    let (message, file) = (opened.message.as_view(), &opened.source.name);
    let step = Step::of(message).in_file(file)?.ok_or_else(|| {
        let failure = Failure::new(format!(
            "a {} is no step that `trace` can read",
            message.type_name()
        ));
        failure
            .in_file(file)
            .with_hint("`trace` reads a StepStats or a RunMetadata")
    })?;
    if step.executions().next().is_none() {
        let failure = Failure::new("no node was timed").in_file(file);
        report::warning(&failure.with_hint("run the step with RunOptions(trace_level=FULL_TRACE)"));
    }
    Ok(step)
}
