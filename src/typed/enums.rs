//! Generated enums. A variant stands for a name, and each schema has its own number for that name.

use std::fmt;

use serde::{Deserialize, Deserializer, Serializer};

use super::element::Raw;
use super::generated::specs::ENUMS;
use super::spec::EnumSpec;
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::message::NewValue;
use crate::schema::{EnumDef, EnumType, Field, Schema, UNBOUND};

/// A variant of any generated enum, so that the code below is compiled once for all of them.
#[derive(Clone, Copy)]
pub(super) enum Variant {
    /// By its place in the spec's values.
    Named(usize),
    Unrecognized(i32),
}

/// For each of the schema's values, the place of the variant with its name.
#[inline(always)]
fn binding(def: &EnumDef) -> &[u16] {
    def.binding.get_or_init(|| {
        let variants = EnumSpec::of(def).values;
        let place = |name: &str| {
            variants
                .iter()
                .position(|(known, _)| *known == name)
                .map(|place| place as u16)
        };
        def.values
            .iter()
            .map(|(name, _)| place(name).unwrap_or(UNBOUND))
            .collect()
    })
}

impl Variant {
    #[inline]
    pub fn among<E: Copy>(self, named: &[E], unrecognized: fn(i32) -> E) -> E {
        match self {
            Self::Named(place) => named[place],
            Self::Unrecognized(number) => unrecognized(number),
        }
    }

    #[inline(always)]
    pub fn read(Raw { field, item }: Raw<'_>) -> Self {
        let def = field.schema.enum_def(field.def.enum_id());
        let number = item.bits() as i32;
        let position = def.position_of(number);
        match position.map(|position| binding(def)[position]) {
            None | Some(UNBOUND) => Self::Unrecognized(number),
            Some(place) => Self::Named(place.into()),
        }
    }

    pub fn prepare<'v>(self, field: Field<'_>) -> Result<NewValue<'v>> {
        let def = field.schema.enum_def(field.def.enum_id());
        let place = match self {
            Self::Named(place) => place,
            Self::Unrecognized(number) => return Ok(number.into()),
        };
        let mut places = binding(def).iter();
        let Some(position) = places.position(|&bound| usize::from(bound) == place) else {
            let (name, _) = EnumSpec::of(def).values[place];
            let message = format!(
                "{} has no value `{name}` in {}",
                def.full_name, field.schema
            );
            return Err(Error::new(ErrorKind::UnknownName, message));
        };
        Ok(def.values[position].1.into())
    }
}

impl EnumSpec {
    #[inline]
    pub(super) fn with_id(id: usize) -> &'static Self {
        &ENUMS[id]
    }

    #[inline]
    pub(super) fn name_of(&self, variant: Variant) -> Option<&'static str> {
        if let Variant::Named(place) = variant {
            Some(self.values[place].0)
        } else {
            None
        }
    }

    pub(super) fn number_of(&self, variant: Variant) -> i32 {
        match variant {
            Variant::Named(place) => self.values[place].1,
            Variant::Unrecognized(number) => number,
        }
    }

    pub(super) fn by_number(&self, number: i32) -> Variant {
        self.values
            .iter()
            .position(|value| value.1 == number)
            .map_or(Variant::Unrecognized(number), Variant::Named)
    }

    /// Takes a name, or a number as [`show`](Self::show) prints one.
    pub(super) fn parse(&self, text: &str) -> Result<Variant> {
        let names = || self.values.iter().map(|(name, _)| *name);
        if let Some(place) = names().position(|name| name == text) {
            return Ok(Variant::Named(place));
        }
        if let Ok(number) = text.parse() {
            return Ok(self.by_number(number));
        }
        let message = format!(
            "{} has no value `{}` in any bundled release",
            self.name,
            Printable(text)
        );
        Err(Error::new(ErrorKind::UnknownName, message).suggesting(text, names()))
    }

    pub(super) fn show(&self, variant: Variant, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name_of(variant) {
            Some(name) => f.pad(name),
            None => fmt::Display::fmt(&self.number_of(variant), f),
        }
    }

    pub(super) fn descriptor(&self) -> EnumType<'static> {
        Schema::bundled(self.newest.into())
            .enum_type(self.name)
            .expect("the enum was generated from this release")
    }

    pub(super) fn serialize<S: Serializer>(
        &self,
        variant: Variant,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match self.name_of(variant) {
            Some(name) => serializer.serialize_str(name),
            None => serializer.serialize_i32(self.number_of(variant)),
        }
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        &self,
        deserializer: D,
    ) -> Result<Variant, D::Error> {
        #[derive(Deserialize)]
        #[serde(
            untagged,
            expecting = "expected the name or the number of an enum value"
        )]
        enum Spelling {
            Name(String),
            Number(i32),
        }
        match Spelling::deserialize(deserializer)? {
            Spelling::Name(name) => self.parse(&name).map_err(serde::de::Error::custom),
            Spelling::Number(number) => Ok(self.by_number(number)),
        }
    }
}
