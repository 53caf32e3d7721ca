//! The one way that commands open an input: its bytes, then its format, type and release.
//!
//! [`InputArgs::open`] is for commands that need one message, and [`InputArgs::open_any`] for those
//! that also work record by record.

use std::path::Path;

use tfproto::{Bytes, DynamicMessage, MessageType};

use crate::args::schema::{LimitArgs, SchemaArgs};
use crate::detect::{self, Detected, Sample, Verdict};
use crate::failure::{Failure, Result};
use crate::format::InputFormat;
use crate::record_input::{Payloads, Records, Selection};
use crate::source::{Source, Stream};
pub use crate::terminal::progress::Bar;
use crate::terminal::progress::Progress;
use crate::terminal::report;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// The message type, by its full name or a short one [default: detected]
    #[arg(long = "type", value_name = "NAME")]
    pub type_name: Option<String>,
    /// The format of the input [default: detected]
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<InputFormat>,
    #[command(flatten)]
    pub schema: SchemaArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

/// What a file turns out to hold. The release is the schema of the message's or the records' type.
pub enum Input {
    Message(Opened),
    /// An iterator over the selected records.
    Records(Records),
    /// Binary data whose type cannot be told. A command that needs one fails with the reason.
    Untyped(Untyped, Failure),
}

/// A message, and where it came from.
pub struct Opened {
    pub message: DynamicMessage,
    pub format: InputFormat,
    pub source: Source,
}

pub enum Untyped {
    /// Well-formed fields.
    Message(Bytes),
    /// Whole records, which may hold anything.
    Records(Payloads),
}

impl InputArgs {
    /// Reads the one message in a file, and reports what there is to note or to warn of.
    pub fn open(&self, file: &Path) -> Result<Opened> {
        let mut stream = Stream::open(file)?;
        if self.record_format(&mut stream).is_some() {
            let failure =
                Failure::new("this is a file of records, and the command takes one message");
            let hint = "`tfproto convert FILE --skip N --limit 1 --to binary` takes out record N";
            return Err(failure.in_file(stream.name).with_hint(hint));
        }
        self.open_message(stream)?.map_err(|(_, failure)| failure)
    }

    /// As [`open`](Self::open), for a file that may also hold records, or data of no known type.
    pub fn open_any(&self, file: &Path, selection: Selection, bar: Bar) -> Result<Input> {
        let mut stream = Stream::open(file)?;
        if let Some(format) = self.record_format(&mut stream) {
            let progress = if bar == Bar::Shown {
                Progress::start(stream.size)
            } else {
                Progress::default()
            };
            let max_size = self.limits.limits()?.max_size();
            return self.open_records(Payloads::new(
                stream, format, selection, max_size, progress,
            )?);
        }
        if selection.skip.or(selection.limit).is_some() {
            return Err(Failure::new(
                "--skip and --limit select records, and this is no record file",
            )
            .in_file(stream.name));
        }
        let untyped = |(bytes, failure)| Input::Untyped(Untyped::Message(bytes), failure);
        Ok(self
            .open_message(stream)?
            .map_or_else(untyped, Input::Message))
    }

    fn record_format(&self, stream: &mut Stream) -> Option<InputFormat> {
        self.from
            .or_else(|| detect::record_format(stream))
            .filter(|format| format.holds_records())
    }

    fn open_message(&self, stream: Stream) -> Result<Result<Opened, (Bytes, Failure)>> {
        let mut source = stream.read(self.limits.limits()?.max_size())?;
        let Detected {
            message,
            format,
            warnings,
        } = match detect::message(self, &mut source)? {
            Verdict::Typed(detected) => detected,
            Verdict::Untyped(failure) => return Ok(Err((source.bytes, failure))),
        };
        self.note_release(message.message_type(), &source.name);
        for warning in warnings.into_iter().chain(message.check_required().err()) {
            report::warning(&Failure::from(warning).in_file(&source.name));
        }
        Ok(Ok(Opened {
            message,
            format,
            source,
        }))
    }

    fn open_records(&self, mut payloads: Payloads) -> Result<Input> {
        let messages = payloads.sample();
        let sample = Sample {
            messages: &messages,
            format: payloads.format,
            name: &payloads.name,
        };
        Ok(match detect::records(self, sample)? {
            Verdict::Typed(ty) => {
                self.note_release(&ty, &payloads.name);
                Input::Records(Records::new(payloads, ty))
            }
            Verdict::Untyped(failure) => {
                // If the first record is damaged, that is the better reason.
                if messages.is_empty() {
                    payloads.next().transpose()?;
                }
                Input::Untyped(Untyped::Records(payloads), failure)
            }
        })
    }

    fn note_release(&self, ty: &MessageType, file: &str) {
        if self
            .schema
            .load()
            .is_ok_and(|newest| *ty.schema() != newest)
        {
            report::note(format!(
                "reading {file} with {}, the newest release that knows all of it",
                ty.schema()
            ));
        }
    }
}
