//! `tfproto set`.

use std::io::Write;
use std::path::PathBuf;

use tfproto::evolve::{Report, new_wiring_faults};
use tfproto::open::{Format, Input, Record};
use tfproto::{Condition, DynamicMessage, Error, ErrorKind, JsonOptions, TextEditor};

use super::Outcome;
use crate::args::edits::{Edit, EditArgs};
use crate::args::format::OutputFormat;
use crate::args::input::{BadRecords, InputArgs, is_stdin, parse_conditions};
use crate::args::output::{Output, OutputArgs, suggest_lossy};
use crate::failure::{Failure, Result};
use crate::render::findings;
use crate::terminal::progress::Bar;
use crate::terminal::report;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfproto set pipeline.config train_config.batch_size=8 --in-place
  tfproto set graph.pb --unset 'node[*].device' -o portable.pb
  tfproto set config.pb device_filters+=/job:ps --to text")]
pub struct Set {
    /// The file, which may be compressed; a SavedModel folder; shards (a folder, a pattern or NAME@N); or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    edits: EditArgs,
    /// Replace the file, keeping its format, compression and permissions
    #[arg(short, long, conflicts_with_all = ["output", "to"])]
    in_place: bool,
    /// Let an edit match nothing
    #[arg(long)]
    allow_no_match: bool,
    /// Edit only the records that meet PATH OP VALUE, such as 'label<0', and keep the others as they
    /// are; repeatable
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    bad: BadRecords,
    #[command(flatten)]
    output: OutputArgs,
}

impl Set {
    pub fn run(self) -> Result<Outcome> {
        let edits = self.edits.parse()?;
        let conditions = parse_conditions(&self.conditions)?;
        let is_special = self.file.exists() && !self.file.is_dir() && !self.file.is_file();
        if self.in_place && (is_special || is_stdin(&self.file)) {
            let failure = Failure::new("--in-place needs a file that can be replaced");
            return Err(failure.in_file(self.file.display()));
        }
        let bar = if self.in_place {
            Bar::Shown
        } else {
            self.output.destination().bar()
        };
        let input = self.input.open_any(&self.file, &self.bad.into(), bar)?;

        // For a folder, this is the file inside it.
        let file = input.path().unwrap_or(&self.file).to_owned();
        let output = if self.in_place {
            self.output.in_place(&input, &file)?
        } else {
            self.output.editing(&input)?
        };
        if input.format().holds_records() {
            self.edit_records(input, &conditions, &edits, &output)?;
        } else if !conditions.is_empty() {
            let message = "--where selects records, and this is no record file";
            return Err(Failure::new(message).in_file(input.name()));
        } else {
            let original = input.into_record()?;
            let edited = self.edit_message(&original, &edits, &output)?;
            if edited != *original.message() {
                warn_of_wiring(&new_wiring_faults(original.message(), &edited));
                report::stale_fingerprint(&file);
            }
        }
        Ok(Outcome::Success)
    }

    fn edit_message(
        &self,
        original: &Record,
        edits: &[Edit],
        output: &Output<'_>,
    ) -> Result<DynamicMessage> {
        let schemas = self.input.schema.schemas()?;
        let mut message = original.message().clone();
        let keeps_text = original.format() == Format::Text && output.format == OutputFormat::Text;
        let blame = |error| original.blame(error);
        let editor = keeps_text.then(|| TextEditor::new(original.bytes()));
        let mut editor = editor.transpose().map_err(blame)?;
        for edit in edits {
            match edit.apply_and_warn(&mut message, schemas) {
                Err(miss) if self.allow_no_match && miss.kind() == Some(ErrorKind::NoMatch) => {}
                applied => applied?,
            }
            // After each edit, as only then is it certain which element a comment belongs to.
            if let Some(editor) = &mut editor {
                editor.update(&message).map_err(blame)?;
            }
        }
        let text = editor.map(TextEditor::finish).transpose().map_err(blame)?;
        if original.message().check_required().is_ok()
            && let Err(missing) = message.check_required()
        {
            report::warning(&original.blame(missing).into());
        }

        refuse_terminal(output)?;
        output.write_with(|out| match text {
            Some(text) => Ok(out.write_all(&text)?),
            None => self
                .write(original, &message, output, out)
                .map_err(suggest_lossy),
        })?;
        Ok(message)
    }

    fn edit_records(
        &self,
        input: Input,
        conditions: &[Condition],
        edits: &[Edit],
        output: &Output<'_>,
    ) -> Result<()> {
        let name = input.name().to_owned();
        let mut records = input.into_records()?;
        let mut matches = vec![Matches::NoRecord; edits.len()];
        let mut wiring = Report::default();
        refuse_terminal(output)?;
        output.write_with(|out| {
            for record in &mut records {
                let record = record?;
                let mut message = record.message().clone();
                let is_chosen = record.meets_all(conditions)?;
                let edits = if is_chosen { edits } else { &[] };
                let mut is_edited = false;
                for (edit, matches) in edits.iter().zip(&mut matches) {
                    let applied = edit.apply(&mut message);
                    is_edited |= applied.is_ok();
                    if applied.is_ok() && !matches!(matches, Matches::Something) {
                        edit.warn_of_value(&message);
                    }
                    matches.add(applied).map_err(|it| record.blame(it))?;
                }
                if is_edited {
                    let faults = new_wiring_faults(record.message(), &message);
                    wiring.add_record(record.index().unwrap_or_default(), faults);
                }
                let written = self.write(&record, &message, output, out);
                written.map_err(|error| suggest_lossy(record.blame(error)))?;
            }
            output.refuse_to_drop(records.faults_passed())?;
            warn_of_wiring(&wiring);
            if self.allow_no_match {
                return Ok(());
            }
            if !conditions.is_empty() && matches!(matches[..], [Matches::NoRecord, ..]) {
                return Err(Failure::new("no record meets the conditions of --where").in_file(name));
            }
            let required = matches.into_iter().try_for_each(Matches::require_one);
            required.map_err(|failure| failure.in_file(name))
        })
    }

    /// JSON that stays JSON keeps its manner.
    fn write(
        &self,
        original: &Record,
        edited: &DynamicMessage,
        output: &Output<'_>,
        out: &mut dyn Write,
    ) -> tfproto::Result<()> {
        let is_json = matches!(original.format(), Format::Json | Format::JsonLines);
        if !is_json || output.format != original.format().into() {
            return output.encode_record(original, edited.as_view(), out);
        }
        let options = JsonOptions::new().lossy(self.output.lossy);
        Ok(out.write_all(&original.patch_json(edited, options)?)?)
    }
}

/// What one edit has matched in the records so far.
#[derive(Clone)]
enum Matches {
    NoRecord,
    /// With the reason why it missed the first.
    Nothing(Error),
    Something,
}

impl Matches {
    /// Takes in how the edit went on one record, and hands back any error but a miss.
    fn add(&mut self, applied: tfproto::Result<()>) -> tfproto::Result<()> {
        match applied {
            Ok(()) => *self = Self::Something,
            Err(error) if error.kind() != ErrorKind::NoMatch => return Err(error),
            Err(miss) if matches!(self, Self::NoRecord) => *self = Self::Nothing(miss),
            Err(_) => {}
        }
        Ok(())
    }

    fn require_one(self) -> Result<()> {
        match self {
            Self::NoRecord => Err(Failure::new("there is no record to edit")),
            Self::Nothing(miss) => Err(miss.into()),
            Self::Something => Ok(()),
        }
    }
}

fn refuse_terminal(output: &Output<'_>) -> Result<()> {
    if !output.format.is_binary() {
        return Ok(());
    }
    let hint = "or see the result with --to text, or keep it with --in-place";
    let refused = output.destination.refuse_terminal();
    refused.map_err(|failure| failure.with_hint(hint))
}

fn warn_of_wiring(new_faults: &Report) {
    // One edit can cut off thousands of nodes, each in words of its own.
    const MOST_SHOWN: usize = 10;
    let mut lines = findings::lines(new_faults);
    for (_, line) in lines.by_ref().take(MOST_SHOWN) {
        report::warning(&Failure::new(format!(
            "the edit breaks the graph's wiring: {line}"
        )));
    }
    if lines.next().is_some() {
        report::note("there are more such faults; `tfproto check` on the result lists them all");
    }
}
