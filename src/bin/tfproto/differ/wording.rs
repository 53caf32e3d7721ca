//! What a line of a diff says about its values, so that the change is not lost in what is elided.

use tfproto::Value;

use super::Side;
use crate::render::display::{self, Content, excerpt};
use crate::render::figures::grouped;
use crate::tensor::{Changes, Detail, Tensor};

/// How many characters of a message are shown.
const ROOM: usize = 60;
/// How many bytes are shown of long text around its first difference.
const CONTEXT: usize = 20;

pub(super) fn flat(content: &Content, detail: Detail) -> String {
    content.flat(
        if detail == Detail::Elided && matches!(content, Content::Block(..)) {
            ROOM
        } else {
            usize::MAX
        },
    )
}

pub(super) fn value(side: Side<'_>, detail: Detail) -> String {
    let lines = display::lines("", side.value, side.around, detail);
    let spelt: Vec<String> = lines
        .iter()
        .map(|line| flat(&line.content, detail))
        .collect();
    if let [one] = &spelt[..] {
        one.clone()
    } else {
        format!("[{}]", spelt.join(", "))
    }
}

pub(super) fn change(old: Side<'_>, new: Side<'_>, detail: Detail) -> String {
    match old.value.as_bytes().zip(new.value.as_bytes()) {
        Some((old, new)) if display::is_elided(old, detail) || display::is_elided(new, detail) => {
            long_bytes(old, new)
        }
        _ => format!("{} -> {}", value(old, detail), value(new, detail)),
    }
}

fn long_bytes(old: &[u8], new: &[u8]) -> String {
    let first = old
        .iter()
        .zip(new)
        .take_while(|(mine, theirs)| mine == theirs)
        .count();
    let [old_size, new_size, at] = [old.len(), new.len(), first].map(|count| grouped(count as u64));
    let summary = if old.len() == new.len() {
        let changed = old
            .iter()
            .zip(new)
            .filter(|(mine, theirs)| mine != theirs)
            .count();
        format!(
            "{} of {old_size} bytes changed, from byte {at} on",
            grouped(changed as u64)
        )
    } else {
        format!("{old_size} -> {new_size} bytes, which differ from byte {at} on")
    };
    if display::readable(old).and(display::readable(new)).is_none() {
        return summary;
    }
    let [mine, theirs] =
        [old, new].map(|text| excerpt(text, first.saturating_sub(CONTEXT), 2 * CONTEXT));
    format!("{mine} -> {theirs} ({summary})")
}

/// `None` if they hold the same, however each is stored.
pub(super) fn tensors(old: &Tensor<'_>, new: &Tensor<'_>, detail: Detail) -> Option<String> {
    const SPELT_OUT: u64 = 4;
    match old.compare(new) {
        Some(changes) if changes.changed == 0 => None,
        Some(changes) if detail == Detail::Elided && changes.elements > SPELT_OUT => {
            Some(format!("{}, {changes}", old.ty))
        }
        Some(changes) => Some(format!(
            "{} -> {} ({changes})",
            old.line(detail),
            new.values_line(detail)
        )),
        None => Some(format!("{} -> {}", old.line(detail), new.line(detail))),
    }
}

/// Sums up the changed pairs of a list with `elements` numbers.
pub(super) fn numbers<'a>(
    changed: impl Iterator<Item = (Value<'a>, Value<'a>)>,
    elements: usize,
) -> String {
    let number = |value: Value<'_>| {
        value
            .as_f64()
            .or(value.as_i64().map(|integer| integer as f64))
    };
    let mut changes = Changes {
        changed: 0,
        elements: elements as u64,
        largest: None,
    };
    for (old, new) in changed {
        let distance = number(old)
            .zip(number(new))
            .map(|(old, new)| (old - new).abs());
        changes.changed += 1;
        changes.largest = changes
            .largest
            .into_iter()
            .chain(distance)
            .max_by(f64::total_cmp);
    }
    changes.to_string()
}
