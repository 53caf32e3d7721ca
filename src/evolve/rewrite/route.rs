//! Where each field and each scalar value of a message goes in the target's version of its type.

use crate::evolve::counterpart::{Counterpart, Member};
use crate::evolve::{FindingKind, MatchBy, Target};
use crate::message::Item;
use crate::wire::Writer;
use crate::{EnumType, EnumValue, Field, Kind, MessageType, Value};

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

    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Route<U> {
        Route {
            to: self.to.map(convert),
            remark: self.remark,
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
        let old_fields: Vec<_> = old.fields().collect();
        let new_fields: Vec<_> = new.fields().collect();
        let mut routes = Vec::new();
        let mut changed_defaults = Vec::new();
        for &old in &old_fields {
            let fate = Counterpart::find(old, &old_fields, &new_fields);
            let route = field(old, fate, target);
            if let Some(new) = route.to
                && let Some(default) = changed_default(old, new, target)
            {
                changed_defaults.push(default);
            }
            routes.push(route.map(|new| new.def.index));
        }
        let required = new_fields.iter().filter(|field| field.is_required());
        Self {
            routes,
            changed_defaults,
            required: required.map(|field| field.def.index).collect(),
        }
    }
}

/// Whether an unset field stands for a value. A member of a oneof has none to speak of, and writing
/// one would choose it.
fn has_default(field: Field<'_>) -> bool {
    !field.def.is_repeated() && !field.kind().is_message() && field.def.oneof.is_none()
}

fn changed_default(old: Field<'_>, new: Field<'_>, target: &Target) -> Option<ChangedDefault> {
    if !has_default(old) || !has_default(new) {
        return None;
    }
    let old_default = Item::default_of(old.def);
    let new_default = Item::default_of(new.def);
    let mut encoded = Writer::default();
    let mut remarks = Vec::new();
    let is_same = if old.kind().is_number() {
        let route = number(old, new, old_default.bits(), target);
        let bits = route.to?;
        if let Some(remark @ (FindingKind::Ambiguous, _)) = route.remark {
            remarks.push(remark);
        }
        encoded.tag(new.number(), new.kind().wire_type());
        encoded.number(new.kind().wire_type(), bits);
        bits == new_default.bits()
    } else {
        encoded.delimited(new.number(), old_default.bytes());
        old_default.bytes() == new_default.bytes()
    };
    if is_same && !new.is_required() {
        return None;
    }

    let there = if new.is_required() {
        "is an error".to_owned()
    } else {
        new.default_value().to_string()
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
        encoded: encoded.finish(),
        remarks,
    })
}

fn field<'a>(old: Field<'a>, fate: Counterpart<Field<'a>>, target: &Target) -> Route<Field<'a>> {
    let subject = format!("field {}", old.full_name());
    let route = member(old, fate, &subject, target);
    match route.to {
        Some(new) if !is_one_family(old.kind(), new.kind()) => {
            Route::lost(retyped(old, new, target))
        }
        _ => route,
    }
}

/// Values can be carried between the kinds of one family: messages, numbers, or strings and bytes.
fn is_one_family(old: Kind, new: Kind) -> bool {
    old.is_message() == new.is_message() && old.is_number() == new.is_number()
}

/// Says that a field has another type in the target.
pub(super) fn retyped(old: Field<'_>, new: Field<'_>, target: &Target) -> String {
    let name = old.full_name();
    format!("field {name} is of type {} in {target}", new.kind())
}

fn member<M: Member>(old: M, fate: Counterpart<M>, subject: &str, target: &Target) -> Route<M> {
    let number = old.number();
    match fate {
        Counterpart::Same(new) => Route::direct(new),
        Counterpart::Renamed(new) => {
            let words = format!("{subject} is called {} in {target}", new.name());
            Route::via(new, FindingKind::Renamed, words)
        }
        Counterpart::Renumbered { moved, heir } => {
            let new_number = moved.number();
            let words = format!("{subject} is number {number} here, but {new_number} in {target}");
            match heir {
                Some(heir) if old.could_become(&heir) => {
                    let words = format!("{words}, where {number} is {}", heir.name());
                    by_preference(moved, heir, words, target)
                }
                _ => Route::via(moved, FindingKind::Renumbered, words),
            }
        }
        Counterpart::Reused(heir) => Route::lost(format!(
            "{subject} is not in {target}, where number {number} is {}",
            heir.name()
        )),
        Counterpart::Gone => Route::lost(format!("{subject} is not in {target}")),
    }
}

/// Chooses between the member that has the old one's name and the one that has its number.
fn by_preference<M>(by_name: M, by_number: M, words: String, target: &Target) -> Route<M> {
    match target.preference {
        Some(MatchBy::Name) => {
            let words = format!("{words}; the name is followed");
            Route::via(by_name, FindingKind::Renumbered, words)
        }
        Some(MatchBy::Number) => {
            let words = format!("{words}; the number is followed");
            Route::via(by_number, FindingKind::Renamed, words)
        }
        None => Route::via(by_name, FindingKind::Ambiguous, words),
    }
}

/// The bits that `new` writes for the number, bool or enum value that `old` reads from `bits`.
pub(super) fn number(old: Field<'_>, new: Field<'_>, bits: u64, target: &Target) -> Route<u64> {
    let value = Value::new(old.schema, old.def, Item::Bits(bits));
    if let (Value::Enum(value), Some(new_type)) = (value, new.enum_type()) {
        return enum_value(value, bits, new_type, target);
    }
    if old.kind() == new.kind() {
        return Route::direct(bits);
    }
    let words = retyped(old, new, target);
    match exactly_as(new, value) {
        Some(bits) => Route::via(bits, FindingKind::Converted, words),
        None => Route::lost(format!("{words}, which cannot hold {value}")),
    }
}

fn enum_value(
    value: EnumValue<'_>,
    bits: u64,
    new_type: EnumType<'_>,
    target: &Target,
) -> Route<u64> {
    let old_type = value.enum_type();
    let number = value.number();
    let new_name = new_type.value_by_number(number).name();
    let Some(name) = value.name() else {
        if new_name.is_some() {
            return Route::direct(bits);
        }
        let type_name = old_type.full_name();
        let words = format!("{type_name} has no value {number}, here or in {target}");
        return Route::via(bits, FindingKind::Unrecognized, words);
    };
    if new_name == Some(name) {
        return Route::direct(bits);
    }

    let old_values: Vec<_> = old_type.values().collect();
    let new_values: Vec<_> = new_type.values().collect();
    let fate = Counterpart::find((name, number), &old_values, &new_values);
    let subject = format!("value {}.{name}", old_type.full_name());
    member((name, number), fate, &subject, target).map(|(_, number)| number as u64)
}

/// The bits of `value` in a field of another kind, if it loses nothing by that.
fn exactly_as(field: Field<'_>, value: Value<'_>) -> Option<u64> {
    match field.kind() {
        Kind::Double => Some(as_real(value)?.to_bits()),
        Kind::Float => {
            let real = as_real(value)?;
            let narrow = real as f32;
            if f64::from(narrow) != real && !real.is_nan() {
                return None;
            }
            Some(narrow.to_bits().into())
        }
        Kind::Bool => match as_integer(value)? {
            0 => Some(0),
            1 => Some(1),
            _ => None,
        },
        kind => {
            let bits = kind.integer_bits(as_integer(value)?)?;
            match field.enum_type() {
                Some(ty) if !ty.def().admits(bits as i32) => None,
                _ => Some(bits),
            }
        }
    }
}

/// The value as an integer, if it is exactly one.
fn as_integer(value: Value<'_>) -> Option<i128> {
    match value {
        Value::Bool(flag) => Some(flag.into()),
        Value::Enum(value) => Some(value.number().into()),
        _ => value.integer().or_else(|| {
            let whole = value.as_f64().filter(|real| real.fract() == 0.0)?;
            Some(whole as i128)
        }),
    }
}

/// The value as a double, if one holds it exactly.
fn as_real(value: Value<'_>) -> Option<f64> {
    value.as_f64().or_else(|| {
        let integer = as_integer(value)?;
        Some(integer as f64).filter(|&real| real as i128 == integer)
    })
}
