//! What became of a field or an enum value in another version of its type. Diffs and migrations
//! both ask here, so they cannot disagree.

use std::ops::RangeInclusive;

use super::compatibility::reads_on_the_wire;
use crate::{EnumType, Field, MessageType, Schema};

/// A field or an enum value.
pub(super) trait Member: Copy {
    fn name(&self) -> &str;
    fn number(&self) -> i64;

    /// Whether data that was written for `self` makes sense as `other`.
    fn could_become(&self, other: &Self) -> bool;
}

impl Member for Field<'_> {
    fn name(&self) -> &str {
        if self.is_extension() {
            self.text_name()
        } else {
            Field::name(*self)
        }
    }

    fn number(&self) -> i64 {
        Field::number(*self).into()
    }

    fn could_become(&self, other: &Self) -> bool {
        if self.is_list() != other.is_list() || !reads_on_the_wire(self.kind(), other.kind()) {
            return false;
        }
        match (self.map_key_and_value(), other.map_key_and_value()) {
            (Some((old_key, old_value)), Some((new_key, new_value))) => {
                old_key.could_become(&new_key) && old_value.could_become(&new_value)
            }
            (None, None) => match (Type::of(*self), Type::of(*other)) {
                (Some(old), Some(new)) => {
                    old.short_name() == new.short_name() || old.survives_in(&new) >= RESEMBLANCE
                }
                _ => true,
            },
            _ => false,
        }
    }
}

/// An enum value's name and number.
impl Member for (&str, i32) {
    fn name(&self) -> &str {
        self.0
    }

    fn number(&self) -> i64 {
        self.1.into()
    }

    fn could_become(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
pub(super) enum Counterpart<M> {
    Same(M),
    /// The number has a name that the old type did not use for anything else.
    Renamed(M),
    /// The name has another number. The old number may have an heir.
    Renumbered {
        moved: M,
        heir: Option<M>,
    },
    /// The name is gone, and the number means something else.
    Reused(M),
    Gone,
}

impl<M: Member> Counterpart<M> {
    /// What became of `member`, one of `old`, among `new`.
    pub fn find(member: M, old: &[M], new: &[M]) -> Self {
        let has_its_number = |other: &M| other.number() == member.number();
        // There are several only if they are aliases.
        let mut heirs = new.iter().copied().filter(has_its_number);
        let first_heir = heirs.clone().next();
        if let Some(&namesake) = new.iter().find(|other| other.name() == member.name()) {
            if has_its_number(&namesake) {
                return Self::Same(namesake);
            }
            return Self::Renumbered {
                moved: namesake,
                heir: first_heir,
            };
        }

        let moved_here = |heir: &M| {
            let mut old = old.iter();
            old.any(|it| it.name() == heir.name() && it.number() != heir.number())
        };
        if let Some(renamed) = heirs.find(|heir| !moved_here(heir) && member.could_become(heir)) {
            return Self::Renamed(renamed);
        }
        first_heir.map_or(Self::Gone, Self::Reused)
    }

    /// The member that has the old one's number, and means something else by it.
    pub fn heir(self) -> Option<M> {
        match self {
            Self::Renumbered { heir, .. } => heir,
            Self::Reused(heir) => Some(heir),
            Self::Same(_) | Self::Renamed(_) | Self::Gone => None,
        }
    }

    /// The member that carries the old one on.
    pub fn successor(self) -> Option<M> {
        match self {
            Self::Same(new) | Self::Renamed(new) | Self::Renumbered { moved: new, .. } => Some(new),
            Self::Reused(_) | Self::Gone => None,
        }
    }
}

/// The share of a type's members that must survive in another for the two to be taken as related.
pub(super) const RESEMBLANCE: f64 = 0.5;

/// A message or an enum.
#[derive(Clone)]
pub(super) enum Type<'a> {
    Message(MessageType),
    Enum(EnumType<'a>),
}

impl<'a> Type<'a> {
    /// All types of `schema`, sorted by name.
    pub fn all(schema: &'a Schema) -> Vec<Self> {
        let messages = schema.messages().map(Self::Message);
        let enums = schema.enums().map(Self::Enum);
        let mut types: Vec<_> = messages.chain(enums).collect();
        types.sort_by(|a, b| a.full_name().cmp(b.full_name()));
        types
    }

    /// The type of a field's values, or of a map's, unless they are scalars.
    pub fn of(field: Field<'_>) -> Option<Type<'_>> {
        let field = field.map_key_and_value().map_or(field, |(_, value)| value);
        match field.message_type() {
            Some(message) => Some(Type::Message(message)),
            None => field.enum_type().map(Type::Enum),
        }
    }

    /// The type of this name and sort in another schema.
    pub fn in_schema<'s>(&self, schema: &'s Schema) -> Option<Type<'s>> {
        match self {
            Self::Message(ty) => {
                let id = schema.message_id(ty.full_name())?;
                Some(Type::Message(schema.message_type(id)))
            }
            Self::Enum(ty) => {
                let id = schema.enum_id(ty.full_name())?;
                Some(Type::Enum(EnumType::new(schema, id)))
            }
        }
    }

    pub fn full_name(&self) -> &str {
        match self {
            Self::Message(ty) => ty.full_name(),
            Self::Enum(ty) => ty.full_name(),
        }
    }

    pub fn file_name(&self) -> &str {
        match self {
            Self::Message(ty) => ty.file_name(),
            Self::Enum(ty) => ty.file_name(),
        }
    }

    pub fn supports_json(&self) -> bool {
        match self {
            Self::Message(ty) => ty.def().supports_json,
            Self::Enum(ty) => ty.def().supports_json,
        }
    }

    /// Whether the type comes with the compiler, for custom options to extend. Each compiler has
    /// its own edition.
    pub fn is_the_compilers(&self) -> bool {
        self.file_name() == "google/protobuf/descriptor.proto"
    }

    pub fn short_name(&self) -> &str {
        self.full_name().rsplit('.').next().unwrap_or_default()
    }

    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Message(_) => "message",
            Self::Enum(_) => "enum",
        }
    }

    /// The names and numbers of the fields or values.
    pub fn members(&self) -> Vec<(&str, i32)> {
        match self {
            Self::Message(ty) => ty
                .fields()
                .map(|field| (field.name(), field.number() as i32))
                .collect(),
            Self::Enum(ty) => ty.values().collect(),
        }
    }

    /// The share of the members that `other` has too, with the same name and number.
    pub fn survives_in(&self, other: &Type<'_>) -> f64 {
        if self.keyword() != other.keyword() {
            return 0.0;
        }
        let mine = self.members();
        let theirs = other.members();
        if mine.is_empty() {
            return if theirs.is_empty() { 1.0 } else { 0.0 };
        }
        let survivors = mine.iter().filter(|member| theirs.contains(member));
        survivors.count() as f64 / mine.len() as f64
    }

    pub fn reserved_names(&self) -> Vec<&str> {
        match self {
            Self::Message(ty) => ty.reserved_names().collect(),
            Self::Enum(ty) => ty.reserved_names().collect(),
        }
    }

    /// The first and last number of each reserved range. The ranges are sorted, and neither touch
    /// nor overlap.
    pub fn reserved_numbers(&self) -> Vec<(i64, i64)> {
        let mut declared: Vec<_> = match self {
            Self::Message(ty) => ty.reserved_numbers().map(ends).collect(),
            Self::Enum(ty) => ty.reserved_numbers().map(ends).collect(),
        };
        declared.sort_unstable();
        let mut ranges: Vec<(i64, i64)> = Vec::new();
        for (first, last) in declared {
            match ranges.last_mut() {
                Some((_, end)) if first <= *end + 1 => *end = last.max(*end),
                _ => ranges.push((first, last)),
            }
        }
        ranges
    }

    pub fn reserves(&self, (first, last): (i64, i64)) -> bool {
        let mut ranges = self.reserved_numbers().into_iter();
        ranges.any(|(start, end)| start <= first && last <= end)
    }
}

fn ends(range: RangeInclusive<impl Into<i64>>) -> (i64, i64) {
    let (first, last) = range.into_inner();
    (first.into(), last.into())
}
