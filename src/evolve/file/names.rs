//! The names in a text or in JSON that a target cannot parse.
//!
//! A message does not show them all: text can name a field without giving it a value to speak of,
//! as in `new_flag: false`, and can name one that no release has.

use std::collections::HashSet;

use super::specimen::Specimen;
use crate::codec::UnknownName;
use crate::error::Count;
use crate::evolve::{Finding, FindingKind, Report, Verdict};
use crate::open::Format;
use crate::{Error, MessageType, Result, Schema, TextOptions};

/// Adds the names of the specimen's source that `target` lacks, and that `report`, which is on its
/// message, does not have yet.
pub(super) fn check(specimen: &Specimen, target: &Schema, report: &mut Report) -> Result<()> {
    if specimen.format == Format::Text {
        let reading = specimen.type_in(target).map(|ty| {
            let text = ty.parse_text_skipping_unknown(&specimen.bytes)?;
            Ok::<_, Error>((ty, text.unknown_names))
        });
        if let Some(Ok((ty, lacking))) = reading {
            return add_lacking(specimen, &ty, &lacking, report);
        }
        for name in &specimen.unknown_names {
            report.add(unrecognized(name));
        }
    }
    // The parser of JSON stops at the first such name, as both do at a value that does not suit.
    if report.verdict() == Verdict::Compatible
        && specimen.format.has_names()
        && let Some(Err(error)) = specimen.read_with(target)
    {
        report.add_unreadable(error.path().unwrap_or_default(), error.message());
    }
    Ok(())
}

/// `lacking` are the names of the text that the target's type `ty` does not know.
fn add_lacking(
    specimen: &Specimen,
    ty: &MessageType,
    lacking: &[UnknownName],
    report: &mut Report,
) -> Result<()> {
    if lacking.is_empty() {
        return Ok(());
    }
    // The message's own text has just the names that say something, and those have been reported.
    let mut printed = Vec::new();
    let options = TextOptions::new().lossy(true);
    specimen
        .message
        .as_view()
        .write_text(&mut printed, options)?;
    let reported = ty.parse_text_skipping_unknown(&printed);
    let reported = reported.map_or(Vec::new(), |text| text.unknown_names);
    let reported: HashSet<_> = reported.iter().map(|it| it.error.message()).collect();

    for name in lacking {
        let UnknownName { error, .. } = name;
        let mut unknown_to_reader = specimen.unknown_names.iter();
        if unknown_to_reader.any(|other| is_same_name(error, &other.error)) {
            report.add(unrecognized(name));
        } else if !reported.contains(error.message()) {
            report.add_unreadable(error.path().unwrap_or_default(), error.message());
        }
    }
    Ok(())
}

/// Whether the errors of two schemas are about one name of a text.
fn is_same_name(one: &Error, other: &Error) -> bool {
    let place = |error: &Error| (error.line(), error.column());
    place(one) == place(other) || one.message() == other.message()
}

/// A name that neither the target nor the release that read the text knows.
fn unrecognized(name: &UnknownName) -> Finding {
    let UnknownName { error, count } = name;
    let mut words = error.message().to_owned();
    if let Some(line) = error.line() {
        words += &format!(", at line {line}");
    }
    if *count > 1 {
        words += &format!(" and {} more", Count(*count as u64 - 1));
    }
    if let Some(hint) = error.suggestion().and(error.hint()) {
        words += &format!("; {hint}");
    }
    let path = error.path().unwrap_or_default().to_owned();
    Finding::new(
        path,
        words,
        FindingKind::Unrecognized,
        Verdict::Incompatible,
    )
}
