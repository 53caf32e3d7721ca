//! `tfproto migrate`.

use std::path::PathBuf;

use tfproto::evolve::{FindingKind, MatchBy, Releases, Report, Target, Verdict, diff_reachable};
use tfproto::{DynamicMessage, Error, ErrorKind, Schema};

use super::Outcome;
use crate::args::output::OutputArgs;
use crate::args::target::{TargetArgs, finding_lines};
use crate::failure::{Failure, Result};
use crate::format::{InputFormat, OutputFormat};
use crate::input::InputArgs;
use crate::record_input::Selection;
use crate::specimen::{Specimen, Specimens};
use crate::terminal::report;

/// Rewrite a file for another release, and report each change
#[derive(clap::Args)]
pub struct Migrate {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    /// A release such as 1.15, or a schema source
    #[arg(long, value_name = "RELEASE")]
    target: PathBuf,
    #[command(flatten)]
    details: TargetArgs,
    /// What to follow where a name and its number point at different things in the target
    #[arg(long = "match", value_name = "BY")]
    match_by: Option<MatchFlag>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MatchFlag {
    Name,
    Number,
}

type Migration = tfproto::Result<(DynamicMessage, Report)>;

impl Migrate {
    pub fn run(self) -> Result<Outcome> {
        let file = Specimens::open(
            &self.input,
            &self.file,
            Selection::default(),
            self.output.destination().bar(),
        )?;
        let targets = self.details.for_file(&self.input, &file)?;
        let target = targets
            .target(&targets.schema(&self.target)?)?
            .lossy(self.output.lossy);
        let target = match self.match_by {
            Some(MatchFlag::Name) => target.with_match_by(MatchBy::Name),
            Some(MatchFlag::Number) => target.with_match_by(MatchBy::Number),
            None => target,
        };
        let writers = possible_writers(&file, self.input.schema.candidates()?);
        let format = match file.format.holds_records() {
            true => self.output.record_format(file.format.into())?,
            false => self.output.format(file.format.into()),
        };

        let (mut changes, mut aftermath, mut drops_comments) =
            (Report::default(), Report::default(), false);
        self.output.write_with(format, |out| {
            for specimen in file.messages {
                let specimen = specimen?;
                let migration = migrate(&specimen, &target, &writers);
                let (message, report) =
                    migration.map_err(|failure| specimen.blame(&file.name, failure))?;
                let has_comments =
                    file.format == InputFormat::Text && specimen.bytes.contains(&b'#');
                let patched = (has_comments
                    && format == OutputFormat::Text
                    && specimen.numbered_field().is_none())
                .then(|| message.patch_text(&specimen.bytes));
                drops_comments |= has_comments && !matches!(patched, Some(Ok(_)));
                match (patched, specimen.record) {
                    (Some(Ok(text)), _) => out.write_all(&text)?,
                    (_, Some(index)) => {
                        let written =
                            self.output
                                .encode_record(index, message.as_view(), format, out);
                        written.map_err(|failure| specimen.blame(&file.name, failure))?;
                    }
                    (_, None) => self.output.encode(message.as_view(), format, out)?,
                }
                if report
                    .findings()
                    .iter()
                    .any(|finding| finding.kind() == FindingKind::Dropped)
                {
                    specimen.add_report(target.check(&message)?, &mut aftermath);
                }
                specimen.add_report(report, &mut changes);
            }
            Ok(())
        })?;
        tell(&changes, &target);
        tell_of_gaps(&changes, &aftermath);
        if drops_comments {
            report::warning(&Failure::new("comments are not carried over"));
        }
        Ok(Outcome::Success)
    }
}

/// The releases to try each message with. Records are many, so only those with another form of their type.
fn possible_writers(file: &Specimens, releases: impl Iterator<Item = Schema>) -> Vec<Schema> {
    let may_differ = |release: &Schema| {
        !file.format.holds_records() || !diff_reachable(&file.ty, release).is_empty()
    };
    releases.filter(may_differ).collect()
}

/// A file does not say which release wrote it, so all the `writers` that know all of it must agree.
fn migrate(
    specimen: &Specimen,
    target: &Target,
    writers: &[Schema],
) -> Result<(DynamicMessage, Report)> {
    let outcome = |migration: &Migration| {
        migration
            .as_ref()
            .map(|(message, _)| message.clone())
            .map_err(Error::kind)
    };
    let (newest, own_schema) = (
        target.migrate(&specimen.message),
        specimen.message.message_type().schema(),
    );
    let mut groups = vec![(outcome(&newest), vec![own_schema])];
    for schema in writers.iter().filter(|schema| *schema != own_schema) {
        let Some(message) = specimen.read_wholly(schema) else {
            continue;
        };
        let result = outcome(&target.migrate(&message));
        match groups.iter_mut().find(|(other, _)| *other == result) {
            Some((_, releases)) => releases.push(schema),
            None => groups.push((result, vec![schema])),
        }
    }
    if groups.len() == 1 {
        return newest.map_err(explain);
    }
    let among = |releases: &[&Schema]| {
        Releases::matching(|it| releases.iter().any(|own| own.release() == it.release()))
    };
    let ranges = groups
        .iter()
        .rev()
        .map(|(_, releases)| among(releases).to_string());
    let ranges = ranges.collect::<Vec<_>>().join("; or ");
    let failure = Failure::new(format!(
        "the result depends on which release wrote it: {ranges}"
    ));
    Err(failure.with_hint("name that release with --tf"))
}

/// Notes each change, and warns of what the target still lacks.
fn tell(changes: &Report, target: &Target) {
    for ((finding, _), line) in changes.grouped().into_iter().zip(finding_lines(changes)) {
        let line = format!("{}: {line}", finding.kind().to_string().replace('_', " "));
        match finding.verdict() {
            Verdict::Incompatible => report::warning(&Failure::new(line)),
            _ => report::note(line),
        }
    }
    changes
        .unchecked()
        .iter()
        .for_each(|what| report::warning(&Failure::new(format!("not checked: {what}"))));
    if changes.findings().is_empty() {
        report::note(format!("no value needs to change for {target}"));
    }
}

/// Warns of what the target refuses in the result because a value has been dropped.
fn tell_of_gaps(changes: &Report, aftermath: &Report) {
    let known = changes.grouped();
    for ((finding, _), line) in aftermath
        .grouped()
        .into_iter()
        .zip(finding_lines(aftermath))
    {
        if finding.kind() == FindingKind::Unsupported
            && known
                .iter()
                .all(|(it, _)| it.message() != finding.message())
        {
            report::warning(&Failure::new(format!("the result will be refused: {line}")));
        }
    }
}

fn explain(error: Error) -> Failure {
    let hint = match error.kind() {
        ErrorKind::InvalidValue => "choose with --match name or --match number",
        ErrorKind::DataLoss => "--lossy drops what has no place, and writes the rest",
        ErrorKind::UnknownName => "--target-type names another type to migrate to",
        _ => return error.into(),
    };
    Failure::from(error).with_hint(hint)
}
