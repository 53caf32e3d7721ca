//! `tfproto check`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use tfproto::evolve::{Finding, FindingKind, Releases, Report, Target, Verdict, diff_reachable};
use tfproto::{MessageType, Schema};

use super::Outcome;
use crate::args::target::{TargetArgs, finding_lines};
use crate::failure::{Failure, Result};
use crate::input::{Bar, InputArgs};
use crate::reachable::reachable;
use crate::record_input::Selection;
use crate::specimen::{Specimen, Specimens};
use crate::terminal::destination::ReportFile;
use crate::terminal::report;

/// Tell whether a release can use a file: its fields, enum values, ops and attrs
#[derive(clap::Args)]
pub struct Check {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    /// A release such as 1.15, or a schema source [default: tell which releases can]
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

/// One target, and what has been found against it so far.
struct Trial {
    schema: Schema,
    target: Target,
    report: Report,
    /// Whether the target has the file's very type, and nothing but that type can matter.
    is_alike: bool,
}

impl Check {
    pub fn run(self) -> Result<Outcome> {
        let file = Specimens::open(&self.input, &self.file, self.selection, Bar::Shown)?;
        let targets = self.details.for_file(&self.input, &file)?;
        let is_self_contained =
            file.format.holds_records() && targets.keep_type() && !may_hold_graph(&file.ty);
        let trial = |schema: Result<Schema>| {
            let schema = schema?;
            let is_alike = is_self_contained && diff_reachable(&file.ty, &schema).is_empty();
            Ok::<_, Failure>(Trial {
                target: targets.target(&schema)?,
                schema,
                report: Report::default(),
                is_alike,
            })
        };
        let mut trials = match &self.target {
            Some(name) => vec![trial(targets.schema(name))?],
            // A release that lacks the target type, or what the user's own types import, cannot use the file.
            None => Schema::releases()
                .flat_map(Schema::tensorflow)
                .flat_map(|it| trial(targets.with_own_types(&it)))
                .collect(),
        };
        let mut depends_on_writer = false;
        for specimen in file.messages {
            let specimen = specimen?;
            let (numbered, mut suits_alike) = (specimen.numbered_field(), false);
            for trial in &mut trials {
                if trial.is_alike && suits_alike {
                    continue;
                }
                let report = self.examine(&specimen, trial, &mut depends_on_writer);
                let mut report = report.map_err(|error| specimen.blame(&file.name, error))?;
                if let Some(number) = numbered.filter(|_| report.verdict() == Verdict::Compatible) {
                    report.add_unreadable(
                        "",
                        &format!(
                            "field {number} is given by its number, and TensorFlow reads only names"
                        ),
                    );
                }
                suits_alike |= trial.is_alike && report.findings().is_empty();
                specimen.add_report(report, &mut trial.report);
            }
        }
        let is_compatible = self.output.destination().write(|out| match self.target {
            Some(_) => self.write_verdict(&trials[0], out),
            None => self.write_ranges(&trials, out),
        })?;
        if depends_on_writer {
            report::note(format!(
                "the verdict may be worse if {} wrote the file; --tf says which release did",
                file.ty.schema()
            ));
        }
        if trials
            .iter()
            .any(|trial| !trial.report.unchecked().is_empty())
            && !self.details.has_ops()
        {
            report::note("--ops takes the target's op definitions, as an OpList");
        }
        Ok(if is_compatible {
            Outcome::Success
        } else {
            Outcome::Finding
        })
    }

    fn examine(
        &self,
        specimen: &Specimen,
        trial: &Trial,
        depends_on_writer: &mut bool,
    ) -> Result<Report> {
        let mut report = trial.target.check(&specimen.message)?;
        // Unless the flags say who wrote the file, a target that knows all of it may have.
        if report
            .findings()
            .iter()
            .any(|finding| finding.node().is_none())
            && !self.input.schema.is_pinned()?
            && let Some(as_its_own) = specimen.read_wholly(&trial.schema)
        {
            let as_newest = std::mem::replace(&mut report, trial.target.check(&as_its_own)?);
            *depends_on_writer |= as_newest.verdict() > report.verdict();
        }
        // Text can name a field without giving it a value to speak of, as in `new_flag: false`.
        if report.verdict() == Verdict::Compatible
            && specimen.format.has_names()
            && let Some(Err(error)) = specimen.read_with(&trial.schema)
        {
            report.add_unreadable(error.path().unwrap_or_default(), error.message());
        }
        Ok(report)
    }

    fn write_verdict(
        &self,
        Trial { schema, report, .. }: &Trial,
        out: &mut dyn Write,
    ) -> Result<bool> {
        if self.output.is_json() {
            let mut json = json!(report);
            json["target"] = schema.to_string().into();
            writeln!(out, "{json:#}")?;
        } else {
            let preposition = if report.verdict() == Verdict::Migratable {
                "to"
            } else {
                "with"
            };
            writeln!(out, "{} {preposition} {schema}", report.verdict())?;
            finding_lines(report)
                .iter()
                .try_for_each(|line| writeln!(out, "  {line}"))?;
            report
                .unchecked()
                .iter()
                .try_for_each(|what| writeln!(out, "not checked: {what}"))?;
        }
        Ok(report.verdict() == Verdict::Compatible)
    }

    fn write_ranges(&self, trials: &[Trial], out: &mut dyn Write) -> Result<bool> {
        // Custom ops would rule out every release alike, so they are listed apart.
        let is_custom = |finding: &&Finding| finding.kind() == FindingKind::CustomOp;
        let findings = trials.iter().flat_map(|trial| trial.report.findings());
        let custom_ops: BTreeSet<_> = findings.filter(is_custom).map(Finding::message).collect();
        let verdict_of = |trial: &Trial| {
            trial
                .report
                .findings()
                .iter()
                .filter(|it| !is_custom(it))
                .map(Finding::verdict)
                .max()
                .unwrap_or_default()
        };
        let ranges = [
            Verdict::Compatible,
            Verdict::Migratable,
            Verdict::Incompatible,
        ]
        .map(|verdict| {
            let trial_of = |release: &Schema| {
                trials
                    .iter()
                    .find(|trial| trial.schema.release() == release.release())
            };
            (
                verdict,
                Releases::matching(|it| {
                    trial_of(it).map_or(Verdict::Incompatible, verdict_of) == verdict
                }),
            )
        });
        if self.output.is_json() {
            let mut json = json!({ "custom_ops": custom_ops });
            ranges.iter().for_each(|(verdict, releases)| {
                json[verdict.to_string()] = releases.versions().collect()
            });
            writeln!(out, "{json:#}")?;
        } else {
            let mut shown = ranges
                .iter()
                .filter(|(verdict, it)| *verdict == Verdict::Compatible || !it.is_empty());
            let proviso = if custom_ops.is_empty() {
                ""
            } else {
                " but for custom ops"
            };
            shown.try_for_each(|(verdict, releases)| match verdict {
                Verdict::Incompatible => writeln!(out, "{verdict}: {releases}"),
                _ => writeln!(out, "{verdict}{proviso}: {releases}"),
            })?;
            custom_ops
                .iter()
                .try_for_each(|words| writeln!(out, "needs a library: {words}"))?;
            if let Some(newest) = trials
                .iter()
                .rfind(|trial| verdict_of(trial) != Verdict::Compatible)
            {
                writeln!(out, "\nWhy not {}:", newest.schema)?;
                finding_lines(&newest.report)
                    .iter()
                    .try_for_each(|line| writeln!(out, "  {line}"))?;
            }
        }
        Ok(!ranges[0].1.is_empty() && custom_ops.is_empty())
    }
}

/// Whether a message of this type can hold nodes, or a message of a type that only its data tells.
fn may_hold_graph(root: &MessageType) -> bool {
    reachable(root).iter().any(|ty| {
        [
            "tensorflow.NodeDef",
            "tensorflow.CollectionDef",
            "google.protobuf.Any",
        ]
        .contains(&ty.full_name())
            || ty.fields().any(|field| field.embedded_type(None).is_some())
    })
}
