//! `tfproto check`.

use std::path::{Path, PathBuf};

use tfproto::Schema;
use tfproto::evolve::{Checker, FindingKind, Survey, Verdict};
use tfproto::open::Input;

use super::Outcome;
use crate::args::input::{InputArgs, Selection};
use crate::args::target::{TargetArgs, named_target};
use crate::failure::Result;
use crate::render::findings;
use crate::terminal::destination::ReportFile;
use crate::terminal::progress::Bar;
use crate::terminal::report;

#[derive(clap::Args)]
pub struct Check {
    /// The file, which may be compressed; a SavedModel folder; shards (a folder, a pattern or NAME@N); or `-` for standard input
    file: PathBuf,
    /// A release such as 1.15, or a schema source [default: list the releases that can]
    #[arg(long, value_name = "RELEASE")]
    target: Option<PathBuf>,
    #[command(flatten)]
    details: TargetArgs,
    #[command(flatten)]
    output: ReportFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Check {
    pub fn run(self) -> Result<Outcome> {
        let input = self
            .input
            .open_any(&self.file, &self.selection, Bar::Shown)?;
        let checker = self.details.checker(&self.input)?;
        let is_compatible = match &self.target {
            Some(name) => self.check_target(&checker, input, name)?,
            None => self.check_releases(&checker, input)?,
        };
        if is_compatible {
            Ok(Outcome::Success)
        } else {
            Ok(Outcome::Finding)
        }
    }

    fn check_target(&self, checker: &Checker, input: Input, name: &Path) -> Result<bool> {
        let target = named_target(name, checker, &input, &self.input)?;
        let reader = input.message_type()?.schema().clone();
        let report = checker.check(input, &target)?;
        self.output.destination().write(|out| {
            if self.output.is_json() {
                Ok(findings::write_report_json(&report, &target, out)?)
            } else {
                Ok(findings::write_report(&report, &target, out)?)
            }
        })?;
        note_doubts(report.depends_on_writer(), report.out_of_scope(), &reader);
        if !report.unchecked().is_empty() && !self.details.has_ops() {
            report::note("--ops takes the target's op definitions, as an OpList");
        }
        Ok(report.verdict() == Verdict::Compatible)
    }

    fn check_releases(&self, checker: &Checker, input: Input) -> Result<bool> {
        let reader = input.message_type()?.schema().clone();
        let survey = checker.survey(input)?;
        self.output.destination().write(|out| {
            if self.output.is_json() {
                Ok(findings::write_survey_json(&survey, out)?)
            } else {
                Ok(findings::write_survey(&survey, out)?)
            }
        })?;
        note_doubts(survey.depends_on_writer(), survey.out_of_scope(), &reader);
        if self.input.schema.imports.names_release() {
            note_if_meant_as_target(&survey, &reader);
        }
        let needs_library = !survey.messages(FindingKind::CustomOp).is_empty();
        Ok(!survey.releases(Verdict::Compatible).is_empty() && !needs_library)
    }
}

/// Says what would make the verdicts more certain. `reader` has read the file.
fn note_doubts(depends_on_writer: bool, out_of_scope: &[&str], reader: &Schema) {
    if depends_on_writer {
        report::note(format!(
            "the verdict may be worse if {reader} wrote the file; --tf says which release did"
        ));
    }
    if out_of_scope.contains(&"variables") {
        report::note("name the model's folder to have its variables and assets checked");
    }
}

/// A release that cannot use the file is unlikely to be its writer.
fn note_if_meant_as_target(survey: &Survey, named: &Schema) {
    let Some(release) = named.release() else {
        return;
    };
    let compatible = survey.releases(Verdict::Compatible);
    if !compatible.versions().any(|it| it == release) {
        report::note(format!(
            "--tf names the release that wrote the file; to check it for {named}, give --target {release}"
        ));
    }
}
