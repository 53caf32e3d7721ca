//! `tfproto migrate`.

use std::io::Write;
use std::path::PathBuf;

use tfproto::evolve::{MatchBy, Migration, ModelCopy, Verdict};
use tfproto::open::{Input, Records};
use tfproto::{Error, ErrorKind};

use super::Outcome;
use crate::args::format::OutputFormat;
use crate::args::input::{BadRecords, InputArgs};
use crate::args::output::{Output, OutputArgs, suggest_lossy};
use crate::args::target::{TargetArgs, named_target};
use crate::failure::{Failure, Result};
use crate::render::findings;
use crate::terminal::destination::new_folder::NewFolder;
use crate::terminal::report;

#[derive(clap::Args)]
#[command(after_help = "\
For a SavedModel folder, `-o NEW/` writes a whole model, with its variables and assets.")]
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
        let written = match NewFolder::of(self.output.destination()) {
            Some(folder) => self.write_folder(input, &mut migration, &folder)?,
            None => self.write_file(input, &mut migration)?,
        };

        report_changes(&migration);
        written.notes.iter().for_each(report::note);
        if written.drops_comments {
            warn("comments are not carried over".to_owned());
        }
        Ok(Outcome::Success)
    }

    fn write_file(&self, input: Input, migration: &mut Migration) -> Result<Written> {
        let output = self.output.editing(&input)?;
        let is_model_folder = input.model_folder().is_some();
        let mut records = input.into_records()?;
        let mut written = output.write_with(|out| {
            let written = write_records(&mut records, migration, &output, out)?;
            output.refuse_to_drop(records.faults_passed())?;
            Ok(written)
        })?;

        let has_changes = !migration.report().findings().is_empty();
        if let Some(file) = output.destination.path()
            && has_changes
        {
            report::stale_fingerprint(file);
        }
        if is_model_folder && !output.replaces_input {
            let note = "only the message is written; `-o FOLDER/` writes the whole model";
            written.notes.push(note.to_owned());
        }
        Ok(written)
    }

    fn write_folder(
        &self,
        input: Input,
        migration: &mut Migration,
        folder: &NewFolder<'_>,
    ) -> Result<Written> {
        folder.check(&self.file)?;
        let copy = ModelCopy::of(&input)?;
        let (output, format) = self.output.for_model(&input)?;
        let mut message = Vec::new();
        let mut records = input.into_records()?;
        let mut written = write_records(&mut records, migration, &output, &mut message)?;
        written.notes = folder.write(|path| Ok(copy.write(path, &message, format)?))?;
        Ok(written)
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

/// What there is to say about an output, beside the changes to its values.
#[derive(Default)]
struct Written {
    drops_comments: bool,
    notes: Vec<String>,
}

fn write_records(
    records: &mut Records,
    migration: &mut Migration,
    output: &Output<'_>,
    out: &mut dyn Write,
) -> Result<Written> {
    let mut written = Written::default();
    for record in records {
        let record = record?;
        let migrated = migration.migrate(&record).map_err(explain)?;
        if output.format == OutputFormat::Text
            && let Some(text) = migrated.text_with_comments()
        {
            out.write_all(&text)?;
        } else {
            written.drops_comments |= migrated.had_comments();
            let encoded = output.encode_record(&record, migrated.message().as_view(), out);
            encoded.map_err(|error| suggest_lossy(record.blame(error)))?;
        }
    }
    Ok(written)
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
