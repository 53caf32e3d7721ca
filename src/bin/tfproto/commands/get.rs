//! `tfproto get`.

use std::io::{self, Write};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use tfproto::{FieldPath, Match, MessageRef, Value};

use super::Outcome;
use crate::args::output::OutputArgs;
use crate::embedded::Surroundings;
use crate::failure::{Failure, Result};
use crate::format::OutputFormat;
use crate::input::InputArgs;
use crate::literal::{self, Syntax};
use crate::query;
use crate::record_input::Selection;
use crate::render::display::{quoted, sorted};
use crate::tensor::Detail;
use crate::terminal::printable::printable;
use crate::terminal::report;

/// Print the values at a path, one per line
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfproto get graph.pb 'node[*].op'
  tfproto get graph.pb 'node[name=conv1].attr[strides].list.i'
  tfproto get model 'meta_graphs[0].graph_def' -o graph.pb")]
pub struct Get {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    #[arg(
        help = "Fields with dots between them; after a list or map, [0], [-1], [*], [KEY] or [FIELD=VALUE]"
    )]
    path: String,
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
        let (destination, format) = (
            self.output.destination(),
            self.output.format(OutputFormat::Text),
        );
        if format.is_binary() {
            destination.refuse_terminal()?;
        }
        if self.output.to.is_none()
            && ["npy", "npz"]
                .iter()
                .any(|extension| destination.has_extension(extension))
        {
            let failure = Failure::new("`get` does not write NumPy's formats");
            return Err(
                failure.with_hint("`tfproto tensor FILE NAME -o OUT.npy` exports a constant")
            );
        }
        let input = self
            .input
            .open_any(&self.file, self.selection, destination.bar())?;
        let is_terminal = destination.is_terminal();
        let (mut total, has_wildcard) = (0, path.to_string().contains("[*]"));
        query::run(input, &path, destination, |found, out| {
            total += found.places.iter().map(count).sum::<usize>();
            if total > 1 && format == OutputFormat::Binary {
                let failure = Failure::new(format!(
                    "`{path}` selects more than one value, and binary output holds one"
                ));
                return Err(failure.with_hint("choose one, or write --to tfrecord"));
            }
            // A script can rely on the layout: it does not change when a list happens to have one element.
            let is_list = matches!(found.places[0].value(), Value::List(_) | Value::Map(_));
            let is_alone = total == 1 && found.record.is_none() && !is_list && !has_wildcard;
            let printer = Printer {
                output: &self.output,
                format,
                is_alone,
                is_terminal,
            };
            found
                .places
                .iter()
                .try_for_each(|place| printer.print(place.value(), Surroundings::of(place), out))
        })
    }
}

fn count(place: &Match) -> usize {
    match place.value() {
        Value::List(list) => list.len(),
        Value::Map(map) => map.len(),
        _ => 1,
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    output: &'a OutputArgs,
    format: OutputFormat,
    /// The only value of all may take more than one line.
    is_alone: bool,
    is_terminal: bool,
}

impl Printer<'_> {
    fn print(self, value: Value<'_>, around: Surroundings<'_>, out: &mut dyn Write) -> Result<()> {
        match (value, around.open(value)) {
            (Value::List(list), _) => list
                .iter()
                .try_for_each(|element| self.print(element, around, out)),
            (Value::Map(map), _) => sorted(map).into_iter().try_for_each(|(key, value)| {
                let mut entry = map
                    .field()
                    .message_type()
                    .expect("a map is a list of entries")
                    .new_message();
                entry.set("key", key)?;
                entry.set("value", value)?;
                self.message(entry.as_view(), out)
            }),
            (_, Some(Ok(embedded))) => self.message(embedded.as_view(), out),
            (_, unreadable) => {
                if let Some(Err(error)) = unreadable {
                    report::warning(
                        &Failure::from(error).with_hint("the embedded message is left closed"),
                    );
                }
                if let Value::Message(message) = value {
                    self.message(message, out)
                } else {
                    self.scalar(value, out)
                }
            }
        }
    }

    fn message(self, message: MessageRef<'_>, out: &mut dyn Write) -> Result<()> {
        match self.format {
            OutputFormat::Text if !self.is_alone => {
                // Only unknown fields can be lost in text, and the usual way of writing it says so.
                if message.has_unknown_fields() {
                    self.output
                        .encode(message, OutputFormat::Text, &mut io::sink())?;
                }
                // Without its braces, each line is a document in the text format.
                let braced = Value::Message(message).to_string();
                Ok(writeln!(out, "{}", braced[1..braced.len() - 1].trim())?)
            }
            OutputFormat::Json if !self.is_alone => {
                self.output.encode(message, OutputFormat::Jsonl, out)
            }
            format => self.output.encode(message, format, out),
        }
    }

    fn scalar(self, value: Value<'_>, out: &mut dyn Write) -> Result<()> {
        let written = match (self.format, value.as_bytes()) {
            (OutputFormat::Text, None) => writeln!(out, "{value}"),
            (OutputFormat::Text, Some(bytes)) => match str::from_utf8(bytes) {
                Ok(text) if self.is_alone && !self.is_terminal || printable(text) == text => {
                    writeln!(out, "{text}")
                }
                _ => writeln!(out, "{}", quoted(bytes, Detail::Full)),
            },
            (OutputFormat::Json | OutputFormat::Jsonl, _) => writeln!(out, "{}", json(value)),
            (OutputFormat::Binary, Some(bytes)) => out.write_all(bytes),
            (OutputFormat::Hex, Some(bytes)) => literal::write(bytes, Syntax::Hex, out),
            _ => {
                let failure = Failure::new(
                    "this format is for messages, and the path selects another kind of value",
                );
                return Err(failure
                    .with_hint("any value can go --to text or json, and strings and bytes also to binary or hex"));
            }
        };
        Ok(written?)
    }
}

/// As in a message's JSON, except that every integer is a number.
fn json(value: Value<'_>) -> String {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    match (value, value.as_f64()) {
        (Value::String(text), _) => string(text),
        (Value::Bytes(bytes), _) => string(&BASE64_STANDARD.encode(bytes)),
        (Value::Enum(value), _) => value
            .name()
            .map_or_else(|| value.number().to_string(), string),
        (_, Some(number)) if number.is_nan() => string("NaN"),
        (_, Some(number)) if number.is_infinite() => string(if number > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        }),
        _ => value.to_string(),
    }
}
