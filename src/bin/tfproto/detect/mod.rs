//! Tells the format, the type and the release of an input from its content.
//!
//! A bounded sample is held against each type ([`by_number`], [`by_name`]) until one wins the
//! [`contest`]. Only then is the input really read, with the [`release`] that suits it.

mod by_name;
mod by_number;
mod container;
mod contest;
mod fit;
mod foreign;
mod hints;
mod outline;
mod release;
mod unsure;
mod wire;

use std::path::Path;

use tfproto::{Bytes, DynamicMessage, Error, ErrorKind, Limits, MessageType};

pub use container::record_format;
use contest::{BEYOND_DOUBT, Contest, MARGIN};
use outline::Outline;
pub use outline::first_numbered_field;
use release::Reading;

use crate::failure::{Failure, InFile, Result};
use crate::format::{InputFormat, OutputFormat, narrowed};
use crate::input::InputArgs;
use crate::literal;
use crate::source::Source;
use crate::terminal::report;

/// What an input is judged by: its one message, or its first records.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub messages: &'a [Bytes],
    pub format: InputFormat,
    pub name: &'a str,
}

pub enum Verdict<T> {
    Typed(T),
    /// Why no type is chosen, for binary data that can still be shown without one.
    Untyped(Failure),
}

pub struct Detected {
    pub message: DynamicMessage,
    pub format: InputFormat,
    pub warnings: Vec<Error>,
}

struct Judgement {
    /// Or why there is none.
    reading: Result<Reading>,
    /// A type that fits much better than the one that `--type` names.
    better: Option<MessageType>,
}

/// Reads the message in `source`. If that is in hex, its bytes become those that the digits stand for.
pub fn message(args: &InputArgs, source: &mut Source) -> Result<Verdict<Detected>> {
    if let Some(failure) = container::printed_records(&source.bytes).filter(|_| args.from.is_none())
    {
        return Err(failure.in_file(&source.name));
    }
    let formats = args.from.map_or_else(
        || container::formats(&source.bytes, &source.name),
        |format| vec![format],
    );
    let attempt = |format| -> Result<(InputFormat, Bytes, Judgement)> {
        let bytes = match format {
            InputFormat::Hex => literal::read(&narrowed(&source.bytes))
                .in_file(&source.name)?
                .into(),
            _ => source.bytes.clone(),
        };
        let judgement = judge(
            args,
            Sample {
                messages: std::slice::from_ref(&bytes),
                format,
                name: &source.name,
            },
        )?;
        Ok((format, bytes, judgement))
    };
    let mut chosen = attempt(formats[0]);
    let is_read = |reading: &Result<Reading>| {
        reading
            .as_ref()
            .is_ok_and(|reading| reading.messages.is_ok())
    };
    // A short binary message can be all white space, or start as a comment does, and so pass for empty text.
    let is_named_text = OutputFormat::of_path(Path::new(&source.name)) == Some(OutputFormat::Text);
    let is_blank =
        |reading: &Result<Reading>| !is_named_text && reading.as_ref().is_ok_and(Reading::is_empty);
    let is_settled = |(format, _, judgement): &(InputFormat, Bytes, Judgement)| {
        is_read(&judgement.reading)
            && !(*format == InputFormat::Text && is_blank(&judgement.reading))
    };
    if !chosen.as_ref().is_ok_and(is_settled) {
        // A less likely format has to explain every byte: broken text can pass for unknown binary fields.
        let mut others = formats[1..].iter().flat_map(|&format| attempt(format));
        let convincing = others.find(|(.., judgement)| {
            judgement
                .reading
                .as_ref()
                .is_ok_and(Reading::knows_all_fields)
        });
        chosen = convincing.map_or(chosen, Ok);
    }
    let (format, bytes, Judgement { reading, better }) = chosen?;
    source.bytes = bytes;

    if !is_read(&reading) {
        // A type that was told from the content outweighs a likeness to something else.
        let is_recognised = reading.is_ok() && args.type_name.is_none() || better.is_some();
        let foreign = || foreign::identify(&source.bytes, &source.name).filter(|_| !is_recognised);
        let misshapen = || container::misshapen_records(&source.bytes);
        if let Some(failure) = source
            .damaged_zlib
            .take()
            .or_else(foreign)
            .or_else(misshapen)
        {
            return Err(failure.in_file(&source.name));
        }
    }
    match reading {
        Ok(Reading { ty, messages }) => {
            note_better(better, &ty, &source.name);
            let (mut messages, warnings) = messages
                .map_err(|error| explain(error, &ty, args))
                .in_file(&source.name)?;
            Ok(Verdict::Typed(Detected {
                message: messages.swap_remove(0),
                format,
                warnings,
            }))
        }
        Err(failure) if format.has_names() || wire::first_fault(&source.bytes).is_some() => {
            Err(failure)
        }
        Err(failure) => Ok(Verdict::Untyped(failure)),
    }
}

/// The type of a file's records. One that cannot be read is reported when its turn comes.
pub fn records(args: &InputArgs, sample: Sample<'_>) -> Result<Verdict<MessageType>> {
    let is_sound = |bytes: &&Bytes| sample.format.has_names() || wire::first_fault(bytes).is_none();
    let sound: Vec<Bytes> = sample.messages.iter().filter(is_sound).cloned().collect();
    let messages = if 2 * sound.len() >= sample.messages.len() {
        &sound
    } else {
        sample.messages
    };
    let Judgement { reading, better } = judge(args, Sample { messages, ..sample })?;
    match reading {
        Ok(Reading { ty, .. }) => {
            note_better(better, &ty, sample.name);
            Ok(Verdict::Typed(ty))
        }
        Err(failure) if sample.format.has_names() && !messages.is_empty() => Err(failure),
        Err(failure) => Ok(Verdict::Untyped(failure)),
    }
}

fn judge(args: &InputArgs, sample: Sample<'_>) -> Result<Judgement> {
    let (schema, limits) = (args.schema.load()?, args.limits.limits()?);
    let read_as = |name: &str| {
        Ok::<_, Failure>(release::best_reading(
            name,
            sample,
            args.schema.candidates()?,
            limits,
        )?)
    };
    let texts = sample.messages.iter().filter(|_| sample.format.has_names());
    let texts: Vec<_> = texts.map(|bytes| outline::start_of(bytes)).collect();
    let outlines: Vec<_> = texts
        .iter()
        .map(|text| Outline::new(text, sample.format != InputFormat::Text))
        .collect();
    let mut contest = Contest::new(sample, &outlines);

    if let Some(name) = &args.type_name {
        let reading = read_as(name)?;
        let (fit, is_known) = (contest.fit(&reading.ty), reading.knows_all_fields());
        let is_suspect = !(is_known && fit.score() >= BEYOND_DOUBT && fit.is_clean());
        if is_suspect && !contest.try_likely_types(&schema) && !is_known {
            contest.try_all_types(&schema, std::iter::empty());
        }
        let is_better = |(ty, other): &(&MessageType, fit::Fit)| {
            ty.full_name() != reading.ty.full_name() && other.score() >= fit.score() + MARGIN
        };
        return Ok(Judgement {
            better: contest.winner().filter(is_better).map(|(ty, _)| ty.clone()),
            reading: Ok(reading),
        });
    }

    let declared = texts
        .first()
        .and_then(|text| read_as(hints::declared_type(text)?).ok());
    let declared = match declared {
        Some(reading) if reading.messages.is_ok() => {
            return Ok(Judgement {
                reading: Ok(reading),
                better: None,
            });
        }
        unreadable => unreadable,
    };
    if !contest.try_likely_types(&schema) {
        contest.try_all_types(&schema, args.schema.candidates()?.skip(1));
    }
    let reading = match contest.winner() {
        Some((winner, _)) => {
            let reading = read_as(winner.full_name())?;
            // What tells an Example from a SequenceExample can lie beyond the sample.
            let rivals = contest
                .candidates()
                .into_iter()
                .filter(|rival| *rival != winner && reading.messages.is_err());
            let rival = rivals
                .flat_map(|rival| read_as(rival.full_name()))
                .find(Reading::knows_all_fields);
            Ok(rival.unwrap_or(reading))
        }
        None => declared.ok_or_else(|| {
            unsure::explain(sample, &outlines, &contest.candidates()).in_file(sample.name)
        }),
    };
    Ok(Judgement {
        reading,
        better: None,
    })
}

fn note_better(better: Option<MessageType>, named: &MessageType, file: &str) {
    if let Some(better) = better {
        report::note(format!("{file} fits {named} badly; it looks like {better}"));
    }
}

fn explain(error: Error, ty: &MessageType, args: &InputArgs) -> Failure {
    if error.kind() == ErrorKind::LimitExceeded && error.message().contains("levels") {
        Failure::from(error).with_hint(format!(
            "--max-depth raises the limit, to {} at most",
            Limits::DEPTH_CEILING
        ))
    } else if args.type_name.is_none() {
        Failure::from(error).with_hint(format!("it was read as {ty}; --type names another type"))
    } else {
        error.into()
    }
}
