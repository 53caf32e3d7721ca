//! What a difference says about its values, so that the change is not lost in what is elided.

use super::differ::Side;
use crate::display::{self, Content};
use crate::error::Count;
use crate::message::{UnknownField, Value};
use crate::tensor::{Changes, Detail, Tensor};

/// How many characters of a message are shown.
const ROOM: usize = 60;
/// How many bytes of long text are shown on each side of its first difference.
const CONTEXT: usize = 20;
/// Tensors of up to this many elements are spelt out.
const SMALL_TENSOR: u64 = 4;

fn flat(content: &Content, detail: Detail) -> String {
    match content {
        Content::Block { .. } if detail == Detail::Elided => content.flat(ROOM),
        // A scalar has been elided already.
        _ => content.flat(usize::MAX),
    }
}

pub(super) fn value(side: Side<'_>, detail: Detail) -> String {
    let lines = display::lines("", side.value, side.around, detail);
    let contents = lines.iter().map(|line| flat(&line.content, detail));
    let joined = Vec::from_iter(contents).join(", ");
    if lines.len() == 1 {
        joined
    } else {
        format!("[{joined}]")
    }
}

pub(super) fn unknown_fields(fields: &[UnknownField<'_>], detail: Detail) -> String {
    let spell = |&field| flat(&display::unknown_field(field, detail).content, detail);
    Vec::from_iter(fields.iter().map(spell)).join(", ")
}

pub(super) fn change(old: Side<'_>, new: Side<'_>, detail: Detail) -> String {
    if let (Some(old), Some(new)) = (old.value.as_bytes(), new.value.as_bytes())
        && (display::is_elided(old, detail) || display::is_elided(new, detail))
    {
        return long_bytes(old, new);
    }
    format!("{} -> {}", value(old, detail), value(new, detail))
}

fn long_bytes(old: &[u8], new: &[u8]) -> String {
    let pairs = || old.iter().zip(new);
    let shared = pairs().take_while(|(old, new)| old == new).count();

    let first = Count(shared as u64);
    let old_size = Count(old.len() as u64);
    let new_size = Count(new.len() as u64);
    let summary = if old.len() == new.len() {
        let changed = Count(pairs().filter(|(old, new)| old != new).count() as u64);
        format!("{changed} of {old_size} bytes changed, from byte {first} on")
    } else {
        format!("{old_size} -> {new_size} bytes, which differ from byte {first} on")
    };
    if display::readable(old).is_none() || display::readable(new).is_none() {
        return summary;
    }
    let excerpt = |text| display::excerpt(text, shared.saturating_sub(CONTEXT), 2 * CONTEXT);
    format!("{} -> {} ({summary})", excerpt(old), excerpt(new))
}

/// `None` if they hold the same, however each is stored.
pub(super) fn tensors(old: &Tensor, new: &Tensor, detail: Detail) -> Option<String> {
    let line = |tensor: &Tensor| format!("{} {}", tensor.tensor_type(), tensor.values_text(detail));
    let Some(changes) = old.compare(new) else {
        return Some(format!("{} -> {}", line(old), line(new)));
    };
    if changes.changed() == 0 {
        return None;
    }
    if detail == Detail::Elided && old.elements() > SMALL_TENSOR {
        return Some(format!("{}, {changes}", old.tensor_type()));
    }
    let new_values = new.values_text(detail);
    Some(format!("{} -> {new_values} ({changes})", line(old)))
}

/// Sums up the changed pairs of a list with so many `elements`.
pub(super) fn numbers<'a, 'b>(
    changed: impl Iterator<Item = (Value<'a>, Value<'b>)>,
    elements: usize,
) -> Changes {
    let mut changes = Changes::among(elements as u64);
    for (old, new) in changed {
        changes.add(1, distance(old, new));
    }
    changes
}

fn distance(old: Value<'_>, new: Value<'_>) -> Option<f64> {
    let number = |value: Value<'_>| match value.as_i64() {
        Some(integer) => Some(integer as f64),
        None => value.as_f64(),
    };
    Some((number(old)? - number(new)?).abs())
}

/// `1 byte`, `2 bytes`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", Count(count))
}
