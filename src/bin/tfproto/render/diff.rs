//! A line for each difference.

use std::io;

use clap::builder::styling::AnsiColor;
use tfproto::diff::{Difference, DifferenceKind};

use super::display::Screen;

/// Writes `~ record 3: step: 1 -> 2`. The first records that were compared are `first_record` of
/// their files.
pub fn write(
    difference: &Difference,
    first_record: u64,
    screen: &mut Screen<'_>,
) -> io::Result<()> {
    let (sign, colour) = match difference.kind() {
        DifferenceKind::Added => ('+', AnsiColor::Green),
        DifferenceKind::Removed => ('-', AnsiColor::Red),
        _ => ('~', AnsiColor::Yellow),
    };
    let record = difference.record().map(|position| first_record + position);
    let place = match (record, difference.path()) {
        (Some(record), ".") => format!("record {record}"),
        (Some(record), path) => format!("record {record}: {path}"),
        (None, path) => path.to_owned(),
    };
    screen.paint(colour.on_default(), &format!("{sign} {place}"))?;
    screen.plain(&format!(": {}\n", difference.description()))
}
