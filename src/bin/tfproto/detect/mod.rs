//! Tells the format, the type and the release of an input from its content.

mod container;

use tfproto::{Bytes, DynamicMessage, Error, ErrorKind, Limits, MessageType};

pub use container::record_format;

use crate::failure::{Failure, Result};
use crate::format::InputFormat;
use crate::input::InputArgs;
use crate::source::Source;

/// What an input is judged by: its one message, or its first records.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub messages: &'a [Bytes],
    pub format: InputFormat,
    pub name: &'a str,
}

/// A sample as one type reads it.
pub struct Reading {
    pub ty: MessageType,
    pub messages: Vec<DynamicMessage>,
    pub warnings: Vec<Error>,
}

pub enum Verdict {
    Read(Reading),
    /// Why no type is chosen, for data that can still be shown without one.
    Untyped(Failure),
}

impl Reading {
    fn new(ty: MessageType, sample: Sample<'_>) -> tfproto::Result<Self> {
        let mut reading = Self { ty, messages: Vec::new(), warnings: Vec::new() };
        for bytes in sample.messages {
            let (message, warnings) = sample.format.read(&reading.ty, bytes)?;
            reading.messages.push(message);
            reading.warnings.extend(warnings);
        }
        Ok(reading)
    }

    fn is_whole(&self) -> bool {
        self.warnings.is_empty() && !self.messages.iter().any(|message| message.as_view().has_unknown_fields())
    }
}

pub fn message(args: &InputArgs, source: &mut Source) -> Result<(InputFormat, Verdict)> {
    if args.from == Some(InputFormat::Hex) {
        source.bytes =
            crate::literal::read(&source.bytes).map_err(|fault| Failure::from(fault).in_file(&source.name))?.into();
    }
    let formats = if args.from.is_some() { args.from.as_slice() } else { InputFormat::guesses(&source.bytes) };
    let judge =
        |format| records(args, Sample { messages: std::slice::from_ref(&source.bytes), format, name: &source.name });
    match judge(formats[0]) {
        Ok(verdict) => Ok((formats[0], verdict)),
        Err(failure) => match formats.get(1).map(|&format| judge(format)) {
            // A less likely format has to explain every byte: broken text can pass for unknown binary fields.
            Some(Ok(Verdict::Read(reading))) if reading.is_whole() => Ok((formats[1], Verdict::Read(reading))),
            _ => Err(source.damaged_zlib.take().unwrap_or(failure)),
        },
    }
}

/// The reading of the newest release that knows all of the sample, or else of the newest that has the type.
pub fn records(args: &InputArgs, sample: Sample<'_>) -> Result<Verdict> {
    let Some(name) = &args.type_name else {
        return Ok(Verdict::Untyped(Failure::new("the message type is not known").with_hint("name it with --type")));
    };
    let (mut no_such_type, mut fallback) = (None, None);
    for schema in args.schema.candidates()? {
        let reading = match schema.with_limits(args.limits.limits()?).message(name) {
            Ok(ty) => Reading::new(ty, sample),
            Err(error) => {
                no_such_type.get_or_insert(error);
                continue;
            }
        };
        let may_depend_on_release =
            |error: &Error| matches!(error.kind(), ErrorKind::UnknownName | ErrorKind::InvalidValue);
        let is_final = reading.as_ref().is_err_and(|error| fallback.is_none() && !may_depend_on_release(error));
        match reading {
            Ok(reading) if reading.is_whole() => return Ok(Verdict::Read(reading)),
            _ => _ = fallback.get_or_insert(reading),
        }
        if is_final {
            break;
        }
    }
    match (fallback, no_such_type) {
        (Some(reading), _) => reading.map(Verdict::Read).map_err(|error| explain(error).in_file(sample.name)),
        (None, error) => Err(error.map_or_else(|| Failure::new("there is no schema"), Failure::from)),
    }
}

fn explain(error: Error) -> Failure {
    if error.kind() == ErrorKind::LimitExceeded && error.message().contains("levels") {
        Failure::from(error).with_hint(format!("--max-depth raises the limit, to {} at most", Limits::DEPTH_CEILING))
    } else {
        error.into()
    }
}
