//! `tfproto set`.

use std::io::Write;
use std::path::{Path, PathBuf};

use tfproto::open::{Format, Input, Record};
use tfproto::records::Compression;
use tfproto::{DynamicMessage, ErrorKind, Flow, JsonOptions};

use super::Outcome;
use crate::args::edits::{Edit, EditArgs};
use crate::args::format::OutputFormat;
use crate::args::input::{InputArgs, Selection, is_stdin};
use crate::args::output::{OutputArgs, suggest_lossy};
use crate::failure::{Failure, InFile, Result};
use crate::terminal::destination::Destination;
use crate::terminal::report;

/// Edit a file, changing only what has to change
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfproto set pipeline.config train_config.batch_size=8 --in-place
  tfproto set graph.pb --unset 'node[*].device' -o portable.pb
  tfproto set config.pb device_filters+=/job:ps --to text")]
pub struct Set {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    edits: EditArgs,
    /// Replace the file, keeping its format, compression and permissions
    #[arg(short, long, conflicts_with_all = ["output", "to"])]
    in_place: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Set {
    pub fn run(self) -> Result<Outcome> {
        let edits = self.edits.parse()?;
        let is_special = self.file.exists() && !self.file.is_dir() && !self.file.is_file();
        if self.in_place && (is_special || is_stdin(&self.file)) {
            let failure = Failure::new("--in-place needs a file that can be replaced");
            return Err(failure.in_file(self.file.display()));
        }
        let destination = if self.in_place {
            Destination::File(&self.file)
        } else {
            self.output.destination()
        };
        let selection = Selection::default();
        let input = self
            .input
            .open_any(&self.file, selection, destination.bar())?;
        if input.format().holds_records() {
            self.edit_records(input, &edits)?;
        } else {
            self.edit_message(input, &edits)?;
        }
        Ok(Outcome::Success)
    }

    fn edit_message(&self, input: Input, edits: &[Edit]) -> Result<()> {
        let file = input.path().unwrap_or(&self.file).to_owned();
        let compression = input.compression();
        let format = self.output.format(input.format().into());
        let original = input.into_record()?;
        if self.in_place && original.format() == Format::Hex {
            let message =
                "--in-place would lose the layout of this byte literal, and all around it";
            return Err(Failure::new(message)
                .in_file(file.display())
                .with_hint("print the new literal with --to, and paste it"));
        }
        let mut message = original.message().clone();
        let keeps_text = original.format() == Format::Text && format == OutputFormat::Text;
        let mut text = keeps_text.then(|| original.bytes().to_vec());
        for edit in edits {
            edit.apply_and_warn(&mut message, self.input.schema.schemas()?)?;
            if let Some(text) = &mut text {
                *text = message.patch_text(&text).map_err(|it| original.blame(it))?;
            }
        }
        if original.message().check_required().is_ok()
            && let Err(missing) = message.check_required()
        {
            report::warning(&original.blame(missing).into());
        }
        self.write(&file, compression, format, |out| match text {
            Some(text) => Ok(out.write_all(&text)?),
            None if original.format() == Format::Json && format == OutputFormat::Json => {
                let style = json_style(&original).lossy(self.output.lossy);
                Ok(writeln!(out, "{}", message.to_json_with(style)?)?)
            }
            None => self.output.encode(message.as_view(), format, out),
        })
    }

    /// Each edit has to match in one record at least.
    fn edit_records(&self, input: Input, edits: &[Edit]) -> Result<()> {
        let format = self.output.record_format(input.format().into())?;
        let name = input.name().to_owned();
        let compression = input.compression();
        input.message_type()?;
        let mut records = input.into_records()?;
        self.write(&self.file, compression, format, |out| {
            let mut outcomes: Vec<Option<tfproto::Result<()>>> = vec![None; edits.len()];
            for record in &mut records {
                let record = record?;
                let mut message = record.message().clone();
                for (edit, outcome) in edits.iter().zip(&mut outcomes) {
                    match edit.apply(&mut message) {
                        Ok(()) => *outcome = Some(Ok(())),
                        Err(error) if error.kind() == ErrorKind::NoMatch => {
                            _ = outcome.get_or_insert(Err(error))
                        }
                        Err(error) => return Err(record.blame(error).into()),
                    }
                }
                self.output
                    .encode_at(record.index(), message.as_view(), format, out)
                    .map_err(|error| suggest_lossy(record.blame(error)))?;
            }
            if self.in_place && records.faults_passed() > 0 {
                return Err(
                    Failure::new("--in-place would drop the cut-off last record").in_file(&name),
                );
            }
            outcomes.into_iter().try_for_each(|outcome| match outcome {
                Some(outcome) => outcome.in_file(&name),
                None => Err(Failure::new("there is no record to edit").in_file(&name)),
            })
        })
    }

    /// `file` and `compression` are the input's.
    fn write(
        &self,
        file: &Path,
        compression: Compression,
        format: OutputFormat,
        produce: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        if !self.in_place {
            if format.is_binary() {
                let hint = "or see the result with --to text, or keep it with --in-place";
                self.output
                    .destination()
                    .refuse_terminal()
                    .map_err(|failure| failure.with_hint(hint))?;
            }
            return self.output.write_with(format, produce);
        }
        Destination::File(file).write_compressed(compression, produce)
    }
}

/// Whether the input's JSON has many lines, and which of their two names its fields go by.
fn json_style(original: &Record) -> JsonOptions {
    let json = String::from_utf8_lossy(original.bytes());
    let has_key = |name: &str| json.contains(&format!("\"{name}\""));
    let proto_names = first_field_with_two_names(original.message())
        .is_some_and(|json_name| !has_key(&json_name));
    JsonOptions::new()
        .pretty(json.trim().contains('\n'))
        .proto_names(proto_names)
}

fn first_field_with_two_names(message: &DynamicMessage) -> Option<String> {
    let mut json_name = None;
    message.walk(|visit| {
        json_name = visit
            .field()
            .filter(|field| field.name() != field.json_name())
            .map(|field| field.json_name().into());
        if json_name.is_some() {
            Flow::Stop
        } else {
            Flow::Enter
        }
    });
    json_name
}
