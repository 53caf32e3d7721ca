//! Holds each message of a file against one target or several, in one pass over the file.

use super::names;
use super::specimen::Specimen;
use crate::evolve::folder::Folder;
use crate::evolve::{Report, Target, Verdict, diff_reachable};
use crate::graph::wiring::may_hold_graph;
use crate::open::{Input, Schemas};
use crate::{Error, ErrorKind, Result};

/// One target, and what has been found against it so far.
pub(super) struct Trial {
    pub target: Target,
    pub report: Report,
    /// Whether the target has the file's very type, and nothing but that type can matter. What
    /// suits one such target suits all, which saves most of the work on a file of records.
    is_alike: bool,
}

impl Trial {
    pub fn new(target: Target, input: &Input) -> Result<Self> {
        let ty = input.message_type()?;
        let is_alike = input.format().holds_records()
            && target.keeps_type()
            && !may_hold_graph(ty)
            && diff_reachable(ty, &target.schema).is_empty();
        Ok(Self {
            target,
            report: Report::default(),
            is_alike,
        })
    }

    fn examine(&self, specimen: &Specimen, writers: &Schemas) -> Result<Report> {
        let Target { schema, .. } = &self.target;
        let mut report = self.target.check(&specimen.message)?;

        // Unless the writer is known, a target that knows all of the message may be that.
        let differs_in_schema = report.findings().iter().any(|it| it.node().is_none());
        if (differs_in_schema || !specimen.unknown_names.is_empty())
            && !writers.is_pinned()
            && let Some(as_its_own) = specimen.read_entirely(schema)
        {
            let as_newest = report.verdict();
            report = self.target.check(&as_its_own)?;
            report.depends_on_writer = as_newest > report.verdict();
        }

        names::check(specimen, schema, &mut report)?;
        if report.verdict() == Verdict::Compatible
            && let Some(number) = specimen.numbered_field
        {
            let words =
                format!("field {number} is given by its number, and TensorFlow reads only names");
            report.add_unreadable("", &words);
        }
        Ok(report)
    }
}

/// Adds the findings on all of `input` to each trial.
pub(super) fn run(trials: &mut [Trial], input: Input, writers: &Schemas) -> Result<()> {
    let folder = Folder::check(&input)?;
    try_messages(trials, input, writers)?;
    for trial in trials {
        folder.add_to(&mut trial.report);
    }
    Ok(())
}

fn try_messages(trials: &mut [Trial], input: Input, writers: &Schemas) -> Result<()> {
    let name = input.name().to_owned();
    if let Some(error) = input.deferred_error().cloned() {
        let specimen = Specimen::of_partial_text(input).ok_or(error)?;
        return try_specimen(trials, &specimen, writers).map_err(|error| error.in_file(name));
    }

    let mut records = input.into_records()?.peekable();
    // Without a record there would be no finding, which would read as a verdict.
    if records.peek().is_none() {
        return Err(Error::new(ErrorKind::NoMatch, "there is no record to check").in_file(name));
    }
    for record in records {
        let record = record?;
        let tried = try_specimen(trials, &Specimen::of(&record), writers);
        tried.map_err(|error| record.blame(error))?;
    }
    Ok(())
}

fn try_specimen(trials: &mut [Trial], specimen: &Specimen, writers: &Schemas) -> Result<()> {
    let mut suits_alike = false;
    for trial in trials {
        if trial.is_alike && suits_alike {
            continue;
        }
        let report = trial.examine(specimen, writers)?;
        suits_alike |= trial.is_alike && report.findings().is_empty();
        specimen.add_report(report, &mut trial.report);
    }
    Ok(())
}
