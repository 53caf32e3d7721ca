//! `tfproto migrate`.

use std::path::PathBuf;

use tfproto::evolve::{MatchBy, Migration, Verdict};
use tfproto::open::Input;
use tfproto::{Error, ErrorKind};

use super::Outcome;
use crate::args::format::OutputFormat;
use crate::args::input::{BadRecords, InputArgs};
use crate::args::output::{OutputArgs, suggest_lossy};
use crate::args::target::{TargetArgs, named_target};
use crate::failure::{Failure, Result};
use crate::render::findings;
use crate::terminal::report;

/// Rewrite a file for another release, and report each change
#[derive(clap::Args)]
pub struct Migrate {
    /// The file, which may be compressed; a SavedModel folder; shards (a folder, a pattern or NAME@N); or `-` for standard input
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
    bad: BadRecords,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MatchFlag {
    Name,
    Number,
}

impl From<MatchFlag> for MatchBy {
    fn from(flag: MatchFlag) -> Self {
        match flag {
            MatchFlag::Name => Self::Name,
            MatchFlag::Number => Self::Number,
        }
    }
}

impl Migrate {
    pub fn run(self) -> Result<Outcome> {
        let bar = self.output.destination().bar();
        let input = self.input.open_any(&self.file, &self.bad.into(), bar)?;
        let mut migration = self.migration(&input)?;
        let output = self.output.editing(&input)?;

        let mut records = input.into_records()?;
        let mut drops_comments = false;
        output.write_with(|out| {
            for record in &mut records {
                let record = record?;
                let migrated = migration.migrate(&record).map_err(explain)?;
                if output.format == OutputFormat::Text
                    && let Some(text) = migrated.text_with_comments()
                {
                    out.write_all(&text)?;
                } else {
                    drops_comments |= migrated.had_comments();
                    let message = migrated.message().as_view();
                    let written = output.encode_record(&record, message, out);
                    written.map_err(|error| suggest_lossy(record.blame(error)))?;
                }
            }
            output.refuse_to_drop(records.faults_passed())
        })?;

        report_changes(&migration);
        if drops_comments {
            warn("comments are not carried over".to_owned());
        }
        Ok(Outcome::Success)
    }

    fn migration(&self, input: &Input) -> Result<Migration> {
        let checker = self.details.checker(&self.input)?;
        let mut target = named_target(&self.target, &checker, input, &self.input)?;
        target = target.lossy(self.output.lossy);
        if let Some(flag) = self.match_by {
            target = target.with_match_by(flag.into());
        }
        Ok(checker.migration(input, target)?)
    }
}

/// Notes each change, and warns of what the target still lacks.
fn report_changes(migration: &Migration) {
    let changes = migration.report();
    for (finding, line) in findings::lines(changes) {
        let kind = finding.kind().to_string().replace('_', " ");
        match finding.verdict() {
            Verdict::Incompatible => warn(format!("{kind}: {line}")),
            _ => report::note(format!("{kind}: {line}")),
        }
    }
    for what in changes.unchecked() {
        warn(format!("not checked: {what}"));
    }
    if changes.findings().is_empty() {
        let target = migration.target();
        report::note(format!("no value needs to change for {target}"));
    }
    for (_, line) in findings::lines(&migration.refusals()) {
        warn(format!("the result will be refused: {line}"));
    }
}

fn warn(message: String) {
    report::warning(&Failure::new(message));
}

/// Points to the flag that gets a migration past an error.
fn explain(error: Error) -> Failure {
    let hint = match error.kind() {
        // With candidates, the choice is among writers, and the error has its hint.
        ErrorKind::InvalidValue if error.candidates().is_empty() => {
            "choose with --match name or --match number"
        }
        ErrorKind::DataLoss => "--lossy drops what has no place, and writes the rest",
        ErrorKind::UnknownName => "--target-type names another type to migrate to",
        _ => return error.into(),
    };
    Failure::from(error).with_hint(hint)
}
