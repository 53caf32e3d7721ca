//! `tfproto check`.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;
use tfproto::Schema;
use tfproto::evolve::{FindingKind, Releases, Report, Verdict};

use super::Outcome;
use crate::failure::Result;
use crate::input::{InputArgs, Opened};
use crate::output::Destination;
use crate::report;
use crate::target_args::{TargetArgs, Targets, finding_lines, read_wholly};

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
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Check {
    pub fn run(self) -> Result<Outcome> {
        let opened = self.input.open(&self.file)?;
        let targets = self.details.for_file(&self.input, &opened)?;
        let is_compatible = Destination::Stdout.write(|out| match &self.target {
            Some(name) => self.one_target(name, &opened, &targets, out),
            None => self.all_releases(&opened, &targets, out),
        })?;
        Ok(if is_compatible { Outcome::Success } else { Outcome::Finding })
    }

    /// Unless the flags say who wrote the file, a target that knows all of it may have.
    fn report(&self, opened: &Opened, targets: &Targets<'_>, schema: &Schema) -> Result<Report> {
        let as_its_own = if self.input.schema.is_pinned() { None } else { read_wholly(opened, schema) };
        let mut report = targets.target(schema)?.check(as_its_own.as_ref().unwrap_or(&opened.message))?;
        // Text can name a field without giving it a value to speak of, as in `new_flag: false`.
        if report.verdict() == Verdict::Compatible
            && opened.format.has_names()
            && let Some(Err(error)) = opened.read_with(schema)
        {
            report.add_unreadable(&error);
        }
        Ok(report)
    }

    fn one_target(&self, name: &Path, opened: &Opened, targets: &Targets<'_>, out: &mut dyn Write) -> Result<bool> {
        let schema = targets.schema(name)?;
        let report = self.report(opened, targets, &schema)?;
        if self.json {
            let mut json = json!(report);
            json["target"] = schema.to_string().into();
            writeln!(out, "{json:#}")?;
        } else {
            let preposition = if report.verdict() == Verdict::Migratable { "to" } else { "with" };
            writeln!(out, "{} {preposition} {schema}", report.verdict())?;
            finding_lines(&report).iter().try_for_each(|line| writeln!(out, "  {line}"))?;
            report.unchecked().iter().try_for_each(|what| writeln!(out, "not checked: {what}"))?;
        }
        if !report.unchecked().is_empty() && !self.details.has_ops() {
            report::note("--ops takes the target's op definitions, as an OpList");
        }
        let is_compatible = report.verdict() == Verdict::Compatible;
        if is_compatible && targets.target(&schema)?.check(&opened.message)?.verdict() != Verdict::Compatible {
            let writer = opened.message.message_type().schema();
            report::note(format!("the file means something else if {writer} wrote it; --tf says which release did"));
        }
        Ok(is_compatible)
    }

    fn all_releases(&self, opened: &Opened, targets: &Targets<'_>, out: &mut dyn Write) -> Result<bool> {
        let (mut verdicts, mut custom_ops, mut obstacles) = (HashMap::new(), BTreeSet::new(), None);
        for version in Schema::releases() {
            // A release that lacks the target type, or what the user's own types import, cannot use the file.
            let schema = targets.with_own_types(&Schema::tensorflow(version)?);
            let Some(schema) = schema.ok().filter(|schema| targets.target(schema).is_ok()) else { continue };
            let report = self.report(opened, targets, &schema)?;
            // Custom ops would rule out every release alike, so they are listed apart.
            let (custom, rest): (Vec<_>, Vec<_>) =
                report.findings().iter().partition(|it| it.kind() == FindingKind::CustomOp);
            custom_ops.extend(custom.iter().map(|finding| finding.message().to_owned()));
            let verdict = rest.iter().map(|finding| finding.verdict()).max().unwrap_or_default();
            verdicts.insert(version, verdict);
            if verdict != Verdict::Compatible {
                obstacles = Some((schema, report));
            }
        }
        let groups = [Verdict::Compatible, Verdict::Migratable, Verdict::Incompatible].map(|verdict| {
            let verdict_of = |schema: &Schema| schema.release().and_then(|version| verdicts.get(version).copied());
            (verdict, Releases::matching(|schema| verdict_of(schema).unwrap_or(Verdict::Incompatible) == verdict))
        });
        if self.json {
            let mut json = json!({ "custom_ops": custom_ops });
            groups.iter().for_each(|(verdict, releases)| json[verdict.to_string()] = releases.versions().collect());
            writeln!(out, "{json:#}")?;
        } else {
            for (verdict, releases) in
                groups.iter().filter(|(verdict, it)| *verdict == Verdict::Compatible || !it.is_empty())
            {
                writeln!(out, "{verdict}: {releases}")?;
            }
            custom_ops.iter().try_for_each(|words| writeln!(out, "needs a library: {words}"))?;
            if let Some((schema, report)) = obstacles {
                writeln!(out, "\nWhy not {schema}:")?;
                finding_lines(&report).iter().try_for_each(|line| writeln!(out, "  {line}"))?;
            }
        }
        Ok(!groups[0].1.is_empty() && custom_ops.is_empty())
    }
}
