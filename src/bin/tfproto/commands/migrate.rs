//! `tfproto migrate`.

use std::path::PathBuf;

use tfproto::evolve::{MatchBy, Releases, Report, Target, Verdict};
use tfproto::{DynamicMessage, ErrorKind, Schema};

use super::Outcome;
use crate::failure::{Failure, Result};
use crate::input::{InputArgs, Opened};
use crate::output::OutputArgs;
use crate::report;
use crate::target_args::{TargetArgs, finding_lines, read_wholly};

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
        let opened = self.input.open(&self.file)?;
        let targets = self.details.for_file(&self.input, &opened)?;
        let target = targets.target(&targets.schema(&self.target)?)?.lossy(self.output.lossy);
        let target = match self.match_by {
            Some(MatchFlag::Name) => target.with_match(MatchBy::Name),
            Some(MatchFlag::Number) => target.with_match(MatchBy::Number),
            None => target,
        };
        let migration = target.migrate(&opened.message);
        if !self.input.schema.is_pinned() {
            require_one_result(&opened, &target, &migration).map_err(|failure| failure.in_file(&opened.source.name))?;
        }
        let (message, changes) = migration.map_err(|error| explain(error).in_file(&opened.source.name))?;
        self.output.write(message.as_view(), opened.format.into())?;

        for ((finding, _), line) in changes.grouped().into_iter().zip(finding_lines(&changes)) {
            let line = format!("{}: {line}", finding.kind().to_string().replace('_', " "));
            if finding.verdict() == Verdict::Incompatible {
                report::warning(&Failure::new(line))
            } else {
                report::note(line)
            }
        }
        changes.unchecked().iter().for_each(|what| report::warning(&Failure::new(format!("not checked: {what}"))));
        if changes.findings().is_empty() {
            report::note(format!("no value needs to change for {target}"));
        }
        if opened.format.has_names()
            && opened.source.bytes.split(|&byte| byte == b'\n').any(|line| line.trim_ascii().starts_with(b"#"))
        {
            report::note("comments are not carried over");
        }
        Ok(Outcome::Success)
    }
}

/// A file does not say which release wrote it, so all those that could have must agree.
fn require_one_result(opened: &Opened, target: &Target, newest: &Migration) -> Result<()> {
    let outcome =
        |migration: &Migration| migration.as_ref().map(|(message, _)| message.clone()).map_err(|error| error.kind());
    let mut groups = vec![(outcome(newest), Vec::new())];
    for schema in Schema::releases().rev().flat_map(Schema::tensorflow) {
        let Some(message) = read_wholly(opened, &schema) else { continue };
        let result = outcome(&target.migrate(&message));
        match groups.iter_mut().find(|(other, _)| *other == result) {
            Some((_, releases)) => releases.push(schema),
            None => groups.push((result, vec![schema])),
        }
    }
    let ranges = groups.iter().rev().map(|(_, releases)| Releases::matching(|schema| releases.contains(schema)));
    let ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).map(|range| range.to_string()).collect();
    if groups.len() == 1 {
        return Ok(());
    }
    let failure = Failure::new(format!("the result depends on which release wrote the file: {}", ranges.join("; or ")));
    Err(failure.with_hint("name that release with --tf"))
}

fn explain(error: tfproto::Error) -> Failure {
    let hint = match error.kind() {
        ErrorKind::InvalidValue => "choose with --match name or --match number",
        ErrorKind::DataLoss => "--lossy drops what has no place, and writes the rest",
        ErrorKind::UnknownName => "--target-type names another type to migrate to",
        _ => return error.into(),
    };
    Failure::from(error).with_hint(hint)
}
