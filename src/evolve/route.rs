//! Where each field and each scalar value of a message goes in the target's version of its type.

use super::counterpart::{Counterpart, Member};
use super::{FindingKind, MatchBy, Target};
use crate::message::Item;
use crate::wire::Writer;
use crate::{Field, Kind, MessageType, Value};

/// Something to report, and its words.
pub(super) type Remark = (FindingKind, String);

/// Where something goes, if anywhere, and what there is to say about that.
#[derive(Clone)]
pub(super) struct Route<T> {
    pub to: Option<T>,
    pub remark: Option<Remark>,
}

impl<T> Route<T> {
    fn direct(to: T) -> Self {
        Self {
            to: Some(to),
            remark: None,
        }
    }

    fn via(to: T, kind: FindingKind, words: String) -> Self {
        Self {
            to: Some(to),
            remark: Some((kind, words)),
        }
    }

    fn lost(words: String) -> Self {
        Self {
            to: None,
            remark: Some((FindingKind::Dropped, words)),
        }
    }
}

/// How the messages of one type become those of another. Fields go by their index in their type.
pub(super) struct Plan {
    /// For each old field.
    pub routes: Vec<Route<u16>>,
    pub changed_defaults: Vec<ChangedDefault>,
    /// The new fields that must be set.
    pub required: Vec<u16>,
}

/// A field that says something else in the target when it is unset.
pub(super) struct ChangedDefault {
    pub old: u16,
    pub new: u16,
    /// The new field, set to the old default.
    pub encoded: Vec<u8>,
    pub remarks: Vec<Remark>,
}

impl Plan {
    pub fn new(old: &MessageType, new: &MessageType, target: &Target) -> Self {
        let routes = fields(old, new, target);
        let pairs = old
            .fields()
            .zip(&routes)
            .filter_map(|(old, route)| Some((old, new.fields().nth(route.to?.into())?)));
        let changed_defaults = pairs
            .filter_map(|(old, new)| changed_default(old, new, target))
            .collect();
        let required = new
            .fields()
            .filter(|field| field.is_required())
            .map(|field| field.def.index)
            .collect();
        Self {
            routes,
            changed_defaults,
            required,
        }
    }
}

fn changed_default(old: Field<'_>, new: Field<'_>, target: &Target) -> Option<ChangedDefault> {
    // An unset member of a oneof has no value to speak of, and writing one would choose it.
    if [old, new]
        .iter()
        .any(|it| it.def.is_repeated() || it.kind().is_message() || it.def.oneof.is_some())
    {
        return None;
    }
    let (old_default, new_default) = (Item::default_of(old.def), Item::default_of(new.def));
    let (mut out, mut remarks) = (Writer::default(), Vec::new());
    let is_same = if old.kind().is_number() {
        let Route { to, remark } = number(old, new, old_default.bits(), target);
        remarks.extend(remark.filter(|(kind, _)| *kind == FindingKind::Ambiguous));
        out.tag(new.number(), new.kind().wire_type());
        out.number(new.kind().wire_type(), to?);
        to? == new_default.bits()
    } else {
        out.delimited(new.number(), old_default.bytes());
        old_default.bytes() == new_default.bytes()
    };
    let there = match new.is_required() {
        true => "is an error".to_owned(),
        false if is_same => return None,
        false => new.default_value().to_string(),
    };
    let words = format!(
        "field {} is unset, which means {} here, but {there} in {target}",
        old.full_name(),
        old.default_value()
    );
    remarks.push((FindingKind::DefaultWritten, words));
    Some(ChangedDefault {
        old: old.def.index,
        new: new.def.index,
        encoded: out.finish(),
        remarks,
    })
}

fn fields(old: &MessageType, new: &MessageType, target: &Target) -> Vec<Route<u16>> {
    let (old, new): (Vec<_>, Vec<_>) = (old.fields().collect(), new.fields().collect());
    let route = |&field: &Field<'_>| {
        let subject = format!("field {}", field.full_name());
        let Route { to, remark } = member(
            field,
            Counterpart::find(field, &old, &new),
            &subject,
            target,
        );
        match to {
            Some(to) if family(field.kind()) != family(to.kind()) => {
                Route::lost(format!("{subject} is of type {} in {target}", to.kind()))
            }
            _ => Route {
                to: to.map(|to| to.def.index),
                remark,
            },
        }
    };
    old.iter().map(route).collect()
}

/// Values can be carried between the kinds of one family: messages, numbers, or strings and bytes.
fn family(kind: Kind) -> (bool, bool) {
    (kind.is_message(), kind.is_number())
}

fn member<M: Member>(old: M, fate: Counterpart<M>, subject: &str, target: &Target) -> Route<M> {
    let number = old.number();
    match fate {
        Counterpart::Same(new) => Route::direct(new),
        Counterpart::Renamed(new) => Route::via(
            new,
            FindingKind::Renamed,
            format!("{subject} is called {} in {target}", new.name()),
        ),
        Counterpart::Renumbered { moved, heir } => {
            let words = format!(
                "{subject} is number {number} here, but {} in {target}",
                moved.number()
            );
            let Some(heir) = heir.filter(|heir| old.could_become(heir)) else {
                return Route::via(moved, FindingKind::Renumbered, words);
            };
            let words = format!("{words}, where {number} is {}", heir.name());
            match target.preference {
                Some(MatchBy::Name) => Route::via(
                    moved,
                    FindingKind::Renumbered,
                    format!("{words}; the name is followed"),
                ),
                Some(MatchBy::Number) => Route::via(
                    heir,
                    FindingKind::Renamed,
                    format!("{words}; the number is followed"),
                ),
                None => Route::via(moved, FindingKind::Ambiguous, words),
            }
        }
        Counterpart::Reused(heir) => Route::lost(format!(
            "{subject} is not in {target}, where number {number} is {}",
            heir.name()
        )),
        Counterpart::Gone => Route::lost(format!("{subject} is not in {target}")),
    }
}

/// The bits that `new` writes for the number, bool or enum value that `old` reads from `bits`.
pub(super) fn number(old: Field<'_>, new: Field<'_>, bits: u64, target: &Target) -> Route<u64> {
    let value = Value::new(old.schema, old.def, Item::Bits(bits));
    if let (Value::Enum(value), Some(new_type)) = (value, new.enum_type()) {
        let (old_type, number) = (value.enum_type(), value.number());
        let known_to_target = new_type.value_by_number(number).name();
        let Some(name) = value.name() else {
            let words = format!(
                "{} has no value {number}, here or in {target}",
                old_type.full_name()
            );
            return if known_to_target.is_some() {
                Route::direct(bits)
            } else {
                Route::via(bits, FindingKind::Unrecognized, words)
            };
        };
        if known_to_target == Some(name) {
            return Route::direct(bits);
        }
        let (old_values, new_values): (Vec<_>, Vec<_>) =
            (old_type.values().collect(), new_type.values().collect());
        let fate = Counterpart::find((name, number), &old_values, &new_values);
        let Route { to, remark } = member(
            (name, number),
            fate,
            &format!("value {}.{name}", old_type.full_name()),
            target,
        );
        return Route {
            to: to.map(|(_, number)| number as u64),
            remark,
        };
    }
    if old.kind() == new.kind() {
        return Route::direct(bits);
    }
    let words = format!(
        "field {} is of type {} in {target}",
        old.full_name(),
        new.kind()
    );
    match exactly_as(new, value) {
        Some(bits) => Route::via(bits, FindingKind::Converted, words),
        None => Route::lost(format!("{words}, which cannot hold {value}")),
    }
}

/// The bits of `value` in a field of another kind, if it loses nothing by that.
fn exactly_as(field: Field<'_>, value: Value<'_>) -> Option<u64> {
    let whole = match value {
        Value::Bool(flag) => Some(flag.into()),
        Value::Enum(value) => Some(value.number().into()),
        _ => value.integer().or_else(|| {
            value
                .as_f64()
                .filter(|real| real.fract() == 0.0)
                .map(|real| real as i128)
        }),
    };
    let real = || {
        value.as_f64().or_else(|| {
            whole
                .filter(|&whole| whole as f64 as i128 == whole)
                .map(|whole| whole as f64)
        })
    };
    match field.kind() {
        Kind::Double => real().map(f64::to_bits),
        Kind::Float => real()
            .filter(|&real| real.is_nan() || f64::from(real as f32) == real)
            .map(|real| (real as f32).to_bits().into()),
        Kind::Bool => whole
            .filter(|whole| (0..=1).contains(whole))
            .map(|whole| whole as u64),
        kind => kind.integer_bits(whole?).filter(|&bits| {
            field
                .enum_type()
                .is_none_or(|ty| ty.def().admits(bits as i32))
        }),
    }
}
