//! Which encodings survive a change of a field's scalar type or of its cardinality.

use super::Break;
use crate::Kind::{self, *};
use crate::schema::Shape;

/// Kinds that read each other's bytes.
const SAME_ON_THE_WIRE: &[&[Kind]] = &[
    &[Int32, Uint32, Int64, Uint64, Bool],
    &[Sint32, Sint64],
    &[Fixed32, Sfixed32],
    &[Fixed64, Sfixed64],
];

/// Kinds that JSON spells alike. It has 64-bit integers as strings, and bytes as base64.
const SAME_IN_JSON: &[&[Kind]] = &[
    &[Int32, Uint32],
    &[Int64, Uint64],
    &[Fixed32, Sfixed32],
    &[Fixed64, Sfixed64],
];

/// Kinds, and the kinds that can hold each of their values.
const WIDENINGS: &[(&[Kind], &[&[Kind]])] = &[
    (SIGNED_32, &[SIGNED_32, SIGNED_64, &[Double]]),
    (
        UNSIGNED_32,
        &[UNSIGNED_32, UNSIGNED_64, SIGNED_64, &[Double]],
    ),
    (SIGNED_64, &[SIGNED_64]),
    (UNSIGNED_64, &[UNSIGNED_64]),
    (&[Float], &[&[Double]]),
    (&[String], &[&[Bytes]]),
    (&[Message, Group], &[&[Message, Group]]),
];
const SIGNED_32: &[Kind] = &[Int32, Sint32, Sfixed32];
const SIGNED_64: &[Kind] = &[Int64, Sint64, Sfixed64];
const UNSIGNED_32: &[Kind] = &[Uint32, Fixed32];
const UNSIGNED_64: &[Kind] = &[Uint64, Fixed64];

fn in_one_group(groups: &[&[Kind]], old: Kind, new: Kind) -> bool {
    old == new
        || groups
            .iter()
            .any(|group| group.contains(&old) && group.contains(&new))
}

pub(super) fn reads_on_the_wire(old: Kind, new: Kind) -> bool {
    in_one_group(SAME_ON_THE_WIRE, old, new) || (old, new) == (String, Bytes)
}

pub(super) fn kind_breaks(old: Kind, new: Kind) -> Vec<Break> {
    let widens = WIDENINGS
        .iter()
        .any(|(from, to)| from.contains(&old) && to.iter().any(|to| to.contains(&new)));
    let holds_all = old == new || widens;
    let on_the_wire = reads_on_the_wire(old, new);
    Break::those([
        (Break::Wire, !on_the_wire),
        (Break::Text, !holds_all),
        (Break::Json, !in_one_group(SAME_IN_JSON, old, new)),
        // The bytes still parse, but some of them as another value.
        (Break::Meaning, on_the_wire && !holds_all && old != Bool),
    ])
}

pub(super) fn shape_breaks(old: Shape, new: Shape) -> &'static [Break] {
    use Shape::*;
    match (old, new) {
        (Implicit | Explicit, Implicit | Explicit) => &[Break::Meaning],
        (List, Map) | (Map, List) => &[Break::Json, Break::Meaning],
        // Text spells one value as it does a list of one.
        (Implicit | Explicit, List) => &[Break::Wire, Break::Json],
        _ => Break::ENCODINGS,
    }
}
