//! What became of a field or an enum value in another version of its type. Diffs and migrations
//! both ask here, so they cannot disagree.

use super::compatibility::reads_on_the_wire;
use crate::{EnumType, Field, MessageType};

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
            (Some(old), Some(new)) => old.0.could_become(&new.0) && old.1.could_become(&new.1),
            (None, None) => Type::of(*self)
                .zip(Type::of(*other))
                .is_none_or(|(old, new)| {
                    old.short_name() == new.short_name() || old.survives_in(&new) >= RESEMBLANCE
                }),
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
        let mut heirs = new
            .iter()
            .copied()
            .filter(|heir| heir.number() == member.number());
        let first_heir = heirs.clone().next();
        match new
            .iter()
            .copied()
            .find(|other| other.name() == member.name())
        {
            Some(same) if same.number() == member.number() => Self::Same(same),
            Some(moved) => Self::Renumbered {
                moved,
                heir: first_heir,
            },
            None => {
                let moved_here = |heir: &M| {
                    old.iter()
                        .any(|it| it.name() == heir.name() && it.number() != heir.number())
                };
                let renamed = heirs.find(|heir| !moved_here(heir) && member.could_become(heir));
                renamed
                    .map(Self::Renamed)
                    .or(first_heir.map(Self::Reused))
                    .unwrap_or(Self::Gone)
            }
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
    pub fn all(schema: &'a crate::Schema) -> Vec<Self> {
        let mut types: Vec<_> = schema
            .messages()
            .map(Self::Message)
            .chain(schema.enums().map(Self::Enum))
            .collect();
        types.sort_by(|a, b| a.full_name().cmp(b.full_name()));
        types
    }

    /// The type of a field's values, or of a map's, unless they are scalars.
    pub fn of(field: Field<'_>) -> Option<Type<'_>> {
        let field = field.map_key_and_value().map_or(field, |(_, value)| value);
        field
            .message_type()
            .map(Type::Message)
            .or_else(|| field.enum_type().map(Type::Enum))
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

    /// Whether the type comes with the compiler, for custom options to extend. Each compiler has its own edition.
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
        let (mine, theirs) = (self.members(), other.members());
        if self.keyword() != other.keyword() {
            0.0
        } else if mine.is_empty() {
            theirs.is_empty().into()
        } else {
            mine.iter().filter(|member| theirs.contains(member)).count() as f64 / mine.len() as f64
        }
    }

    pub fn reserved_names(&self) -> Vec<&str> {
        match self {
            Self::Message(ty) => ty.reserved_names().collect(),
            Self::Enum(ty) => ty.reserved_names().collect(),
        }
    }

    /// The reserved numbers as sorted ranges that neither touch nor overlap, each with its last number.
    pub fn reserved_numbers(&self) -> Vec<(i64, i64)> {
        let mut ranges: Vec<(i64, i64)> = match self {
            Self::Message(ty) => ty
                .reserved_numbers()
                .map(|it| ((*it.start()).into(), (*it.end()).into()))
                .collect(),
            Self::Enum(ty) => ty
                .reserved_numbers()
                .map(|it| ((*it.start()).into(), (*it.end()).into()))
                .collect(),
        };
        ranges.sort_unstable();
        ranges.dedup_by(|next, range| {
            let joins = next.0 <= range.1 + 1;
            if joins {
                range.1 = range.1.max(next.1);
            }
            joins
        });
        ranges
    }

    pub fn reserves(&self, (first, last): (i64, i64)) -> bool {
        self.reserved_numbers()
            .iter()
            .any(|range| range.0 <= first && last <= range.1)
    }
}
