//! Compares two schemas symbol by symbol, so that it does not matter which file holds what.

use std::collections::{HashMap, HashSet};

use super::compatibility::{kind_breaks, shape_breaks};
use super::counterpart::{Counterpart, Member, Type};
use super::renames::Pairing;
use super::spelling::{default_of, label_of, number_range, quoted, type_of};
use super::{Break, Change, ChangeKind};
use crate::{EnumType, Field, Kind, MessageType, Schema};

/// The changes from `old` to `new`, sorted by symbol.
///
/// ```
/// use tfproto::Schema;
/// use tfproto::evolve::{self, Break};
///
/// let changes = evolve::diff(&Schema::tensorflow("2.4")?, &Schema::tensorflow("2.5")?);
/// let int8 = changes.iter().find(|change| change.symbol() == "toco.IODataType.INT8").unwrap();
/// assert_eq!(int8.breaks(), [Break::Wire]);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub fn diff(old: &Schema, new: &Schema) -> Vec<Change> {
    compare(
        &Pairing::new(Type::all(old), Type::all(new)),
        |_| true,
        |_| true,
    )
}

/// The changes from `old`'s schema to `new` that bear on messages of type `old`: those in the types
/// that it can hold, at any depth.
pub fn diff_reachable(old: &MessageType, new: &Schema) -> Vec<Change> {
    let pairing = Pairing::new(Type::all(old.schema()), Type::all(new));
    let successor = pairing
        .pairs
        .iter()
        .find(|(ty, _)| ty.full_name() == old.full_name());
    let in_new = match successor {
        Some((_, Type::Message(successor))) => reachable_from(successor),
        _ => HashSet::new(),
    };
    let in_old = reachable_from(old);
    compare(
        &pairing,
        |ty| in_old.contains(ty.full_name()),
        |ty| in_new.contains(ty.full_name()),
    )
}

fn reachable_from(root: &MessageType) -> HashSet<String> {
    let mut reached = HashSet::from([root.full_name().to_owned()]);
    let mut pending = vec![root.clone()];
    while let Some(ty) = pending.pop() {
        for field in ty.fields() {
            let embedded = field
                .schema
                .all_embedded_in(field.def)
                .map(|id| Type::Message(field.schema.message_type(id)));
            for held in Type::of(field).into_iter().chain(embedded) {
                if let (true, Type::Message(message)) =
                    (reached.insert(held.full_name().to_owned()), held)
                {
                    pending.push(message);
                }
            }
        }
    }
    reached
}

fn compare(
    pairing: &Pairing<'_>,
    wants_old: impl Fn(&Type<'_>) -> bool,
    wants_new: impl Fn(&Type<'_>) -> bool,
) -> Vec<Change> {
    use ChangeKind::*;
    let successors = pairing
        .pairs
        .iter()
        .map(|(old, new)| (old.full_name(), new.full_name()))
        .collect();
    let mut diff = Diff {
        successors,
        changes: Vec::new(),
    };
    let by_type = |ty: &Type<'_>, message, enumeration| {
        if let Type::Message(_) = ty {
            message
        } else {
            enumeration
        }
    };
    for ty in pairing.removed.iter().filter(|ty| wants_old(ty)) {
        let kind = by_type(ty, MessageRemoved, EnumRemoved);
        diff.note(
            ty.full_name(),
            kind,
            Break::ENCODINGS,
            format!("{} removed", ty.keyword()),
        );
    }
    for ty in &pairing.added {
        if wants_new(ty) {
            diff.note(
                ty.full_name(),
                by_type(ty, MessageAdded, EnumAdded),
                [],
                format!("{} added", ty.keyword()),
            );
        }
        if let Some(original) = pairing
            .forked_from(ty)
            .filter(|original| wants_old(original))
        {
            diff.note(
                original.full_name(),
                MessageForked,
                [],
                format!("copied to {}", ty.full_name()),
            );
        }
    }
    for (old, new) in pairing.pairs.iter().filter(|(old, _)| wants_old(old)) {
        diff.types(old, new);
    }
    let types = pairing
        .pairs
        .iter()
        .flat_map(|(old, new)| [old, new])
        .chain(&pairing.removed)
        .chain(&pairing.added);
    let compilers: HashSet<_> = types
        .filter(|ty| ty.is_the_compilers())
        .map(Type::full_name)
        .collect();
    // A custom option has a symbol of its own, and so stays.
    diff.changes.retain(|change| {
        let parent = change
            .symbol
            .rsplit_once('.')
            .map_or("", |(parent, _)| parent);
        !compilers.contains(&*change.symbol) && !compilers.contains(parent)
    });
    diff.changes.sort_by(|a, b| a.symbol.cmp(&b.symbol));
    diff.changes
}

struct Diff<'a> {
    /// The new name of each old type that lives on.
    successors: HashMap<&'a str, &'a str>,
    changes: Vec<Change>,
}

/// What the same change is called for a field and for an enum value.
struct MemberChanges {
    removed: ChangeKind,
    renamed: ChangeKind,
    renumbered: ChangeKind,
}

impl Diff<'_> {
    fn note(
        &mut self,
        symbol: &str,
        kind: ChangeKind,
        breaks: impl Into<Vec<Break>>,
        description: impl Into<String>,
    ) {
        let (symbol, breaks, description) = (symbol.to_owned(), breaks.into(), description.into());
        self.changes.push(Change {
            symbol,
            kind,
            breaks,
            description,
        });
    }

    fn types(&mut self, old: &Type<'_>, new: &Type<'_>) {
        use ChangeKind::*;
        let symbol = old.full_name();
        if symbol != new.full_name() {
            // A message's name is in the data wherever an `Any` holds it. An enum's never is.
            let (kind, breaks) = if let Type::Message(_) = old {
                (MessageRenamed, Break::NAMES)
            } else {
                (EnumRenamed, &[][..])
            };
            self.note(
                symbol,
                kind,
                breaks,
                format!("renamed to {}", new.full_name()),
            );
        }
        let supports_json = |ty: &Type<'_>| match ty {
            Type::Message(ty) => ty.def().supports_json,
            Type::Enum(ty) => ty.def().supports_json,
        };
        if supports_json(old) && !supports_json(new) {
            self.note(
                symbol,
                JsonSupportDropped,
                [Break::Json],
                "JSON support went from full to best effort",
            );
        }
        for range in old
            .reserved_numbers()
            .into_iter()
            .filter(|&range| !new.reserves(range))
        {
            self.note(
                symbol,
                ReservationRemoved,
                [Break::Wire],
                format!("no longer reserves {}", number_range(range)),
            );
        }
        for name in old
            .reserved_names()
            .into_iter()
            .filter(|name| !new.reserved_names().contains(name))
        {
            self.note(
                symbol,
                ReservationRemoved,
                Break::NAMES,
                format!("no longer reserves {}", quoted(name)),
            );
        }
        match (old, new) {
            (Type::Message(old), Type::Message(new)) => self.messages(old, new),
            (Type::Enum(old), Type::Enum(new)) => self.enums(*old, *new),
            _ => unreachable!("types are paired with their own sort"),
        }
    }

    fn messages(&mut self, old: &MessageType, new: &MessageType) {
        use ChangeKind::*;
        if old.def().is_message_set != new.def().is_message_set {
            self.note(
                old.full_name(),
                MessageSetChanged,
                [Break::Wire],
                "message_set_wire_format changed",
            );
        }
        let (old_fields, new_fields): (Vec<_>, Vec<_>) =
            (old.fields().collect(), new.fields().collect());
        let mut added = new_fields.clone();
        for &field in &old_fields {
            let fate = Counterpart::find(field, &old_fields, &new_fields);
            let owner = Type::Message(new.clone());
            // Parsers of text skip a reserved name, but none forgives a missing required field.
            let breaks = if field.is_required() {
                Break::ENCODINGS.to_vec()
            } else {
                removal_breaks(field, &owner)
            };
            let kinds = MemberChanges {
                removed: FieldRemoved,
                renamed: FieldRenamed,
                renumbered: FieldRenumbered,
            };
            self.member(field.full_name(), field, fate, kinds, breaks);
            if let Some(successor) = fate.successor() {
                added.retain(|other| *other != successor);
                self.fields(field, successor);
            }
        }
        for field in added {
            let breaks = if field.is_required() {
                Break::ENCODINGS
            } else {
                &[]
            };
            let description = format!(
                "field {} added, {}{}",
                field.number(),
                label_of(field),
                type_of(field)
            );
            self.note(field.full_name(), FieldAdded, breaks, description);
        }
    }

    fn enums(&mut self, old: EnumType<'_>, new: EnumType<'_>) {
        use ChangeKind::*;
        if old.is_closed() != new.is_closed() {
            let description = if new.is_closed() {
                "went from open to closed"
            } else {
                "went from closed to open"
            };
            self.note(
                old.full_name(),
                EnumClosednessChanged,
                [Break::Meaning],
                description,
            );
        }
        let (old_values, new_values): (Vec<_>, Vec<_>) =
            (old.values().collect(), new.values().collect());
        let mut added = new_values.clone();
        for &value in &old_values {
            let fate = Counterpart::find(value, &old_values, &new_values);
            let mut breaks = removal_breaks(value, &Type::Enum(new));
            // Reserving a value's name does not make text that has it parse.
            if let Err(place) = breaks.binary_search(&Break::Text) {
                breaks.insert(place, Break::Text);
            }
            let kinds = MemberChanges {
                removed: EnumValueRemoved,
                renamed: EnumValueRenamed,
                renumbered: EnumValueRenumbered,
            };
            self.member(
                &format!("{}.{}", old.full_name(), value.0),
                value,
                fate,
                kinds,
                breaks,
            );
            added.retain(|other| Some(*other) != fate.successor());
        }
        for (name, number) in added {
            self.note(
                &format!("{}.{name}", new.full_name()),
                EnumValueAdded,
                [],
                format!("value {number} added"),
            );
        }
    }

    /// Notes what happened to a member's name and number.
    fn member<M: Member>(
        &mut self,
        symbol: &str,
        old: M,
        fate: Counterpart<M>,
        kinds: MemberChanges,
        removal: Vec<Break>,
    ) {
        let number = old.number();
        let heir = match fate {
            Counterpart::Same(_) => return,
            Counterpart::Renamed(new) => {
                return self.note(
                    symbol,
                    kinds.renamed,
                    Break::NAMES,
                    format!("renamed to {}", new.name()),
                );
            }
            Counterpart::Renumbered { moved, heir } => {
                self.note(
                    symbol,
                    kinds.renumbered,
                    [Break::Wire],
                    format!("renumbered from {number} to {}", moved.number()),
                );
                heir
            }
            Counterpart::Gone | Counterpart::Reused(_) => {
                let reserved = if removal.contains(&Break::Wire) {
                    "not reserved"
                } else {
                    "reserved"
                };
                self.note(
                    symbol,
                    kinds.removed,
                    removal,
                    format!("removed, number {number} {reserved}"),
                );
                if let Counterpart::Reused(heir) = fate {
                    Some(heir)
                } else {
                    None
                }
            }
        };
        if let Some(heir) = heir {
            self.note(
                symbol,
                ChangeKind::NumberReused,
                [Break::Wire],
                format!("number {number} now means {}", heir.name()),
            );
        }
    }

    fn fields(&mut self, old: Field<'_>, new: Field<'_>) {
        use ChangeKind::*;
        let type_breaks = self.type_breaks(old, new);
        let mut compare =
            |kind, breaks: &[Break], what: &str, aspect: &dyn Fn(Field<'_>) -> String| {
                let (before, after) = (aspect(old), aspect(new));
                if before != after {
                    self.note(
                        old.full_name(),
                        kind,
                        breaks,
                        format!("{what} changed from {before} to {after}"),
                    );
                }
            };
        let is_singular = |field: Field<'_>| !field.def.is_repeated();
        let is_optional = |field: Field<'_>| is_singular(field) && !field.is_required();
        let meaning = &[Break::Meaning];

        compare(FieldTypeChanged, &type_breaks, "type", &type_of);
        let oneof = |field: Field<'_>| {
            field
                .oneof()
                .map_or("none", |oneof| oneof.name())
                .to_owned()
        };
        compare(OneofChanged, meaning, "oneof", &oneof);
        let (kind, what) = if is_optional(old) && is_optional(new) {
            (PresenceChanged, "presence")
        } else {
            (FieldLabelChanged, "label")
        };
        compare(
            kind,
            shape_breaks(old.def.shape, new.def.shape),
            what,
            &|field| format!("{:?}", field.def.shape).to_lowercase(),
        );
        if old.name() == new.name() {
            compare(JsonNameChanged, &[Break::Json], "JSON name", &|field| {
                quoted(field.json_name())
            });
        }
        if is_singular(old) && is_singular(new) && !keeps_default(old, new) {
            compare(DefaultChanged, meaning, "default", &|field| {
                default_of(field).unwrap_or_default()
            });
        }
        if old.kind() == Kind::String && new.kind() == Kind::String {
            compare(Utf8CheckChanged, meaning, "UTF-8 checking", &|field| {
                field.checks_utf8().to_string()
            });
        }
        if old.is_list() && new.is_list() && old.kind() == new.kind() {
            compare(PackingChanged, &[], "packed", &|field| {
                field.is_packed().to_string()
            });
        }
        compare(DeprecationChanged, &[], "deprecated", &|field| {
            field.is_deprecated().to_string()
        });
    }

    fn type_breaks(&self, old: Field<'_>, new: Field<'_>) -> Vec<Break> {
        if old.is_map() || new.is_map() {
            // A map is a list of entries, and stays readable as one of messages with the same two fields.
            let Some((old, new)) = old.message_type().zip(new.message_type()) else {
                return Break::ENCODINGS.into();
            };
            let part = |old: Field<'_>| match new.field(old.number()) {
                Ok(new) if !old.is_map() && !new.is_map() => self.type_breaks(old, new),
                _ => Break::ENCODINGS.into(),
            };
            let mut breaks: Vec<_> = old.fields().flat_map(part).collect();
            breaks.sort();
            breaks.dedup();
            return breaks;
        }
        match Type::of(old).zip(Type::of(new)) {
            // The changes inside a renamed type are reported under that type.
            Some((before, after))
                if self.successors.get(before.full_name()) != Some(&after.full_name()) =>
            {
                let is_superset =
                    before.short_name() == after.short_name() && before.survives_in(&after) == 1.0;
                if is_superset && old.kind() == Kind::Enum {
                    Vec::new()
                } else {
                    Break::ENCODINGS.into()
                }
            }
            _ => kind_breaks(old.kind(), new.kind()),
        }
    }
}

fn removal_breaks(member: impl Member, owner: &Type<'_>) -> Vec<Break> {
    let frees_name = !owner.reserved_names().contains(&member.name());
    let frees_number = !owner.reserves((member.number(), member.number()));
    Break::those([
        (Break::Wire, frees_number),
        (Break::Text, frees_name),
        (Break::Json, frees_name),
    ])
}

/// Whether two defaults mean the same however they are spelt: both zero, or one renamed enum value.
fn keeps_default(old: Field<'_>, new: Field<'_>) -> bool {
    let Some((before, after)) = old.enum_type().zip(new.enum_type()) else {
        return old.def.default.is_zero() && new.def.default.is_zero();
    };
    let (before, after): (Vec<_>, Vec<_>) = (before.values().collect(), after.values().collect());
    let default = |field, values: &[(&str, i32)]| {
        values
            .iter()
            .position(|value| Some(value.0) == default_of(field).as_deref())
    };
    let successor = default(old, &before)
        .and_then(|index| Counterpart::find(before[index], &before, &after).successor());
    successor.map(|value| value.1) == default(new, &after).map(|index| after[index].1)
}
