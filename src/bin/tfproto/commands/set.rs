//! `tfproto set`.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches};
use tfproto::records::Compression;
use tfproto::{DynamicMessage, ErrorKind, Flow, JsonOptions};

use super::Outcome;
use crate::args::edits::Edit;
use crate::args::output::OutputArgs;
use crate::failure::{Failure, InFile, Result};
use crate::format::{InputFormat, OutputFormat};
use crate::input::{Input, InputArgs, Opened};
use crate::record_input::{Records, Selection};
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
        let edits = self
            .edits
            .0
            .iter()
            .map(|(read, text)| read(text))
            .collect::<Result<Vec<_>>>()?;
        if self.in_place
            && !self.file.is_dir()
            && !self.file.is_file()
            && (self.file.exists() || self.file == Path::new("-"))
        {
            return Err(Failure::new("--in-place needs a file that can be replaced")
                .in_file(self.file.display()));
        }
        let bar = if self.in_place {
            Destination::File(&self.file)
        } else {
            self.output.destination()
        }
        .bar();
        match self.input.open_any(&self.file, Selection::default(), bar)? {
            Input::Message(opened) => self.edit_message(&opened, &edits)?,
            Input::Records(records) => self.edit_records(records, &edits)?,
            Input::Untyped(_, failure) => return Err(failure),
        }
        Ok(Outcome::Success)
    }

    fn edit_message(&self, opened: &Opened, edits: &[Edit]) -> Result<()> {
        let Opened {
            source,
            format: input_format,
            ..
        } = opened;
        let (file, format) = (
            source.path.as_deref().unwrap_or(&self.file),
            self.output.format((*input_format).into()),
        );
        if self.in_place && *input_format == InputFormat::Hex {
            let failure = Failure::new(
                "--in-place would lose the layout of this byte literal, and all around it",
            );
            return Err(failure
                .in_file(&source.name)
                .with_hint("print the new literal with --to, and paste it"));
        }
        let mut message = opened.message.clone();
        let keeps_text = *input_format == InputFormat::Text && format == OutputFormat::Text;
        let mut text = keeps_text.then(|| source.bytes.to_vec());
        for edit in edits {
            let before = message.clone();
            edit.apply(&mut message)
                .map_err(|error| edit.explain(error, before.message_type(), &self.input.schema))?;
            edit.displaced(&before, &message).inspect(report::warning);
            text = text
                .map(|text| message.patch_text(text))
                .transpose()
                .in_file(&source.name)?;
        }
        if let (Ok(()), Err(missing)) = (opened.message.check_required(), message.check_required())
        {
            report::warning(&Failure::from(missing).in_file(&source.name));
        }
        self.write(file, source.compression, format, |out| match text {
            Some(text) => Ok(out.write_all(&text)?),
            None if *input_format == InputFormat::Json && format == OutputFormat::Json => {
                let json = message
                    .as_view()
                    .to_json_with(json_style(opened).lossy(self.output.lossy))?;
                Ok(writeln!(out, "{json}")?)
            }
            None => self.output.encode(message.as_view(), format, out),
        })
    }

    /// Each edit has to match in one record at least.
    fn edit_records(&self, mut records: Records, edits: &[Edit]) -> Result<()> {
        let format = self.output.record_format(records.payloads.format.into())?;
        let name = records.payloads.name.clone();
        self.write(&self.file, records.payloads.compression, format, |out| {
            let mut outcomes: Vec<Option<tfproto::Result<()>>> =
                edits.iter().map(|_| None).collect();
            while let Some((index, mut message)) = records.next().transpose()? {
                let blame = |failure| records.decoder.blame(index, failure);
                for (edit, outcome) in edits.iter().zip(&mut outcomes) {
                    match edit.apply(&mut message) {
                        Ok(()) => *outcome = Some(Ok(())),
                        Err(error) if error.kind() == ErrorKind::NoMatch => {
                            _ = outcome.get_or_insert(Err(error))
                        }
                        Err(error) => return Err(blame(error.into())),
                    }
                }
                self.output
                    .encode_record(index, message.as_view(), format, out)
                    .map_err(blame)?;
            }
            if self.in_place && records.payloads.is_cut_off() {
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
fn json_style(opened: &Opened) -> JsonOptions {
    let json = String::from_utf8_lossy(&opened.source.bytes);
    let has_key = |name: &str| json.contains(&format!("\"{name}\""));
    let proto_names =
        first_field_with_two_names(&opened.message).is_some_and(|json_name| !has_key(&json_name));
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

/// Each edit as it was typed, with the way to read it. They apply in the order of the command
/// line, which derived arguments would lose between the two kinds.
struct EditArgs(Vec<(EditReader, String)>);

type EditReader = fn(&str) -> Result<Edit>;

impl clap::Args for EditArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        let assignments = Arg::new("edits")
            .value_name("EDIT")
            .required_unless_present("unset");
        let assignments = assignments
            .help("PATH=VALUE, or PATH+=VALUE to add to a list; a string needs no quotes");
        let removals = Arg::new("unset").long("unset").value_name("PATH");
        let removals = removals.help("Remove the fields, elements or keys at a path; repeatable");
        command.args([assignments, removals].map(|arg| arg.action(ArgAction::Append)))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for EditArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut edits = std::collections::BTreeMap::new();
        for (id, read) in [
            ("edits", Edit::assignment as EditReader),
            ("unset", Edit::removal),
        ] {
            let texts = matches
                .get_many::<String>(id)
                .into_iter()
                .flatten()
                .map(|text| (read, text.clone()));
            edits.extend(matches.indices_of(id).into_iter().flatten().zip(texts));
        }
        Ok(Self(edits.into_values().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|edits| *self = edits)
    }
}
