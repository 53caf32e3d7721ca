//! `tfproto get`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use tfproto::display::{quoted, sorted_entries};
use tfproto::open::Input;
use tfproto::tensor::Detail;
use tfproto::{FieldPath, Map, Match, MessageRef, Value};

use super::Outcome;
use crate::args::format::OutputFormat;
use crate::args::input::{InputArgs, Selection};
use crate::args::output::{Output, OutputArgs};
use crate::failure::{Failure, Result};
use crate::query::{self, Gaps, Messages};
use crate::render::figures::{counted, grouped};
use crate::render::literal::{self, Syntax};
use crate::terminal::destination::Destination;
use crate::terminal::destination::folder::ValueFolder;
use crate::terminal::printable::printable;
use crate::terminal::progress::Bar;
use crate::terminal::report;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfproto get graph.pb 'node[*].op'
  tfproto get graph.pb 'node[name=conv1].attr[strides].list.i'
  tfproto get model 'meta_graphs[0].graph_def' -o graph.pb
  tfproto get data 'features.feature[image].bytes_list.value' --where 'label<0' --output-dir images")]
pub struct Get {
    /// The file, which may be compressed; a SavedModel folder; shards (a folder, a pattern or NAME@N); or `-` for standard input
    file: PathBuf,
    #[arg(
        help = "Fields with dots between them; after a list or map, [0], [-1], [*], [KEY] or a condition such as [FIELD=VALUE]"
    )]
    path: String,
    /// Write each selected bytes value or string as a file in this folder, named by the numbers of
    /// its shard, its record and itself
    #[arg(long, value_name = "DIR", conflicts_with_all = ["output", "to"])]
    output_dir: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: OutputArgs,
}

impl Get {
    pub fn run(self) -> Result<Outcome> {
        let path: FieldPath = self.path.parse()?;
        if let Some(folder) = &self.output_dir {
            return self.write_files(&path, folder);
        }
        let destination = self.output.destination();
        let output = self.output.for_values()?;
        let format = output.format;
        if format.is_binary() {
            destination.refuse_terminal()?;
        }
        let input = self
            .input
            .open_any(&self.file, &self.selection, destination.bar())?;

        let is_terminal = destination.is_terminal();
        let has_wildcard = path.to_string().contains("[*]");
        let mut total = 0;
        let messages = Messages::new(input, Input::into_records)?;
        let answer = query::run(messages, &path, destination, |found, out| {
            total += found.places.iter().map(count).sum::<usize>();
            if total > 1 && format == OutputFormat::Binary {
                let message =
                    format!("`{path}` selects more than one value, and binary output holds one");
                return Err(Failure::new(message).with_hint("choose one, or write --to tfrecord"));
            }
            // A script can rely on the layout: it is the same when a list happens to have one
            // element.
            let is_list = matches!(found.places[0].value(), Value::List(_) | Value::Map(_));
            let could_be_many = is_list || has_wildcard || found.record.is_some();
            let printer = Printer {
                output: &output,
                format,
                is_alone: total == 1 && !could_be_many,
                is_terminal,
            };
            for place in found.places {
                printer.place(place, out)?;
            }
            Ok(())
        })?;
        if let Some(gaps) = &answer.gaps {
            warn_of_gaps(&path, gaps);
        }
        Ok(answer.outcome)
    }

    fn write_files(&self, path: &FieldPath, folder: &Path) -> Result<Outcome> {
        let input = self
            .input
            .open_any(&self.file, &self.selection, Bar::Shown)?;
        let mut files = ValueFolder::new(folder, &input);
        let messages = Messages::new(input, Input::into_records)?;
        let answer = query::run(messages, path, Destination::Stdout, |found, _| {
            for (number, value) in found.places.iter().flat_map(elements).enumerate() {
                let Some(bytes) = value.as_bytes() else {
                    let message = format!(
                        "--output-dir writes bytes and strings, and `{path}` selects something else"
                    );
                    let hint = "a feature's are at 'features.feature[NAME].bytes_list.value'";
                    return Err(Failure::new(message).with_hint(hint));
                };
                files.write(found.record, number, bytes)?;
            }
            Ok(())
        });
        // Also after an error, as those files stay.
        if files.files_written > 0 {
            let written = counted(files.files_written, "file");
            report::note(format!("wrote {written} to {}", folder.display()));
        }
        Ok(answer?.outcome)
    }
}

/// Whoever pastes two outputs side by side would get the values of different records in one row.
fn warn_of_gaps(path: &FieldPath, gaps: &Gaps) {
    let count = grouped(gaps.count);
    let records = grouped(gaps.records);
    let first = &gaps.first;
    report::warning(&Failure::new(format!(
        "`{path}` has no match in {count} of {records} records (first in {first}), \
         so the output does not line up with them"
    )));
}

/// The elements of a list, or else the one value.
fn elements(place: &Match) -> Vec<Value<'_>> {
    match place.value() {
        Value::List(list) => list.iter().collect(),
        value => vec![value],
    }
}

/// How many values are printed for a place.
fn count(place: &Match) -> usize {
    match place.value() {
        Value::List(list) => list.len(),
        Value::Map(map) => map.len(),
        _ => 1,
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    output: &'a Output<'a>,
    format: OutputFormat,
    /// The only value of all may take more than one line.
    is_alone: bool,
    is_terminal: bool,
}

impl Printer<'_> {
    fn place(self, place: &Match, out: &mut dyn Write) -> Result<()> {
        match place.value() {
            Value::List(list) => {
                for element in list {
                    self.value(element, place, out)?;
                }
                Ok(())
            }
            Value::Map(map) => self.entries(map, out),
            value => self.value(value, place, out),
        }
    }

    /// Each entry as the message that it is on the wire.
    fn entries(self, map: Map<'_>, out: &mut dyn Write) -> Result<()> {
        let entry_type = map.field().message_type();
        let entry_type = entry_type.expect("a map is a list of entries");
        for (key, value) in sorted_entries(map) {
            let mut entry = entry_type.new_message();
            entry.set("key", key)?;
            entry.set("value", value)?;
            self.message(entry.as_view(), out)?;
        }
        Ok(())
    }

    /// The value at `place`, or one of its elements.
    fn value(self, value: Value<'_>, place: &Match, out: &mut dyn Write) -> Result<()> {
        match place.unpack(value) {
            Some(Ok(embedded)) => return self.message(embedded.as_view(), out),
            Some(Err(error)) => {
                let hint = "the embedded message is left closed";
                report::warning(&Failure::from(error).with_hint(hint));
            }
            None => {}
        }
        match value {
            Value::Message(message) => self.message(message, out),
            scalar => self.scalar(scalar, out),
        }
    }

    fn message(self, message: MessageRef<'_>, out: &mut dyn Write) -> Result<()> {
        match self.format {
            OutputFormat::Text if !self.is_alone => self.text_line(message, out),
            OutputFormat::Json if !self.is_alone => {
                self.output.encode(message, OutputFormat::Jsonl, out)
            }
            format => self.output.encode(message, format, out),
        }
    }

    fn text_line(self, message: MessageRef<'_>, out: &mut dyn Write) -> Result<()> {
        // Only unknown fields can be lost in text, and the usual way of writing it says so.
        if message.has_unknown_fields() {
            self.output
                .encode(message, OutputFormat::Text, &mut io::sink())?;
        }
        // Without its braces, each line is a document in the text format.
        let braced = Value::Message(message).to_string();
        let fields = braced[1..braced.len() - 1].trim();
        Ok(writeln!(out, "{fields}")?)
    }

    fn scalar(self, value: Value<'_>, out: &mut dyn Write) -> Result<()> {
        match (self.format, value.as_bytes()) {
            (OutputFormat::Text, None) => writeln!(out, "{value}")?,
            (OutputFormat::Text, Some(bytes)) => self.string(bytes, out)?,
            (OutputFormat::Json | OutputFormat::Jsonl, _) => writeln!(out, "{}", json(value))?,
            (OutputFormat::Binary, Some(bytes)) => out.write_all(bytes)?,
            (OutputFormat::Hex, Some(bytes)) => literal::write(bytes, Syntax::Hex, out)?,
            _ => {
                let message =
                    "this format is for messages, and the path selects another kind of value";
                let hint = "any value can go --to text or json, \
                            and strings and bytes also to binary or hex";
                return Err(Failure::new(message).with_hint(hint));
            }
        }
        Ok(())
    }

    /// Bare, unless a control character could pass for the end of the value or steer a terminal.
    fn string(self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let allows_controls = self.is_alone && !self.is_terminal;
        match str::from_utf8(bytes) {
            Ok(text) if allows_controls || printable(text) == text => writeln!(out, "{text}"),
            _ => writeln!(out, "{}", quoted(bytes, Detail::Full)),
        }
    }
}

/// As in a message's JSON, except that every integer is a number.
fn json(value: Value<'_>) -> String {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    match (value, value.as_f64()) {
        (Value::String(text), _) => string(text),
        (Value::Bytes(bytes), _) => string(&BASE64_STANDARD.encode(bytes)),
        (Value::Enum(value), _) => match value.name() {
            Some(name) => string(name),
            None => value.number().to_string(),
        },
        (_, Some(number)) if number.is_nan() => string("NaN"),
        (_, Some(f64::INFINITY)) => string("Infinity"),
        (_, Some(f64::NEG_INFINITY)) => string("-Infinity"),
        _ => value.to_string(),
    }
}
