//! Includes what `build/typed` generates, and holds the macros that give each type its traits.
//!
//! Every function here is generic or inline, so no machine code is made for a type that is not used.

#[allow(non_camel_case_types, clippy::all)]
pub(super) mod packages {
    include!(concat!(env!("OUT_DIR"), "/typed_packages.rs"));
}

pub(super) mod specs {
    use crate::typed::spec::{Count::*, EnumSpec, FieldSpec, MessageSpec, OneofSpec, Type::*};

    include!(concat!(env!("OUT_DIR"), "/typed_specs.rs"));
}

use std::convert::identity;
use std::fmt::{self, Debug, Display, Formatter};

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::access::*;
use super::element::{Element, IntoValue, Raw, Read, Sealed, Store};
use super::enums::Variant;
use super::form::{AsView, AsViewMut, Form, Newtype};
use super::message::{OwnedMessage, TypedMessage, deserialize};
use super::spec::EnumSpec;
use super::{List, ListMut, Map, MapMut};
use crate::message::brief;
use crate::{
    AsMessage, DynamicMessage, EnumType, Error, Field, MessageMut, MessageRef, NewValue, Result,
};

macro_rules! message {
    ($($name:ident)::+, $id:literal) => {
        impl<M: Form> Newtype for $($name)::+<M> {
            type Form = M;
            type With<N: Form> = $($name)::+<N>;
            const ID: usize = $id;

            fn wrap(form: M) -> Self {
                Self(form)
            }

            fn unwrap(self) -> M {
                self.0
            }

            fn form_mut(&mut self) -> &mut M {
                &mut self.0
            }
        }

        impl<M: Form> AsMessage for $($name)::+<M> {
            fn as_message(&self) -> MessageRef<'_> {
                M::as_message(&self.0)
            }

            fn to_dynamic(&self) -> DynamicMessage {
                M::to_dynamic(&self.0)
            }
        }

        impl<M: Clone> Clone for $($name)::+<M> {
            fn clone(&self) -> Self {
                Self(M::clone(&self.0))
            }
        }

        impl<M: Copy> Copy for $($name)::+<M> {}

        impl<M: Form, N: Form> PartialEq<$($name)::+<N>> for $($name)::+<M> {
            fn eq(&self, other: &$($name)::+<N>) -> bool {
                equal(&self.0, &other.0)
            }
        }

        impl<M: Debug> Debug for $($name)::+<M> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                M::fmt(&self.0, f)
            }
        }

        impl<M: Form> Display for $($name)::+<M> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                display(&self.0, f)
            }
        }

        impl<M: Form> Serialize for $($name)::+<M> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serialize(&self.0, serializer)
            }
        }

        impl<'de> Deserialize<'de> for $($name)::+ {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserialize(deserializer)
            }
        }

        impl Default for $($name)::+ {
            #[inline]
            fn default() -> Self {
                OwnedMessage::new()
            }
        }

        impl TryFrom<DynamicMessage> for $($name)::+ {
            type Error = Error;

            #[inline]
            fn try_from(message: DynamicMessage) -> Result<Self> {
                TypedMessage::from_dynamic(message)
            }
        }

        impl<'a> TryFrom<MessageRef<'a>> for $($name)::+<MessageRef<'a>> {
            type Error = Error;

            #[inline]
            fn try_from(message: MessageRef<'a>) -> Result<Self> {
                TypedMessage::from_dynamic(message)
            }
        }

        // Blanket impls of these two would overlap those for references. They are hidden, or each
        // would be listed for every type on the page of the dynamic one.
        #[doc(hidden)]
        impl<'a> From<$($name)::+<MessageRef<'a>>> for MessageRef<'a> {
            #[inline]
            fn from(message: $($name)::+<MessageRef<'a>>) -> Self {
                message.0
            }
        }

        #[doc(hidden)]
        impl<M: Form> From<$($name)::+<M>> for NewValue<'_> {
            fn from(message: $($name)::+<M>) -> Self {
                new_value(message.0)
            }
        }
    };
}

fn new_value(form: impl Form) -> NewValue<'static> {
    form.into_message().into()
}

fn equal(mine: &impl Form, theirs: &impl Form) -> bool {
    mine.as_message() == theirs.as_message()
}

fn display(form: &impl Form, f: &mut Formatter<'_>) -> fmt::Result {
    Display::fmt(&form.as_message(), f)
}

fn serialize<S: Serializer>(form: &impl Form, serializer: S) -> Result<S::Ok, S::Error> {
    form.as_message().serialize(serializer)
}

macro_rules! oneof {
    ($($name:ident)::+ $(, $slot:literal $variant:ident $shown:ident)*) => {
        impl<'a> Members<'a> for $($name)::+<'a> {
            #[inline]
            fn member(slot: u16, raw: Raw<'a>) -> Self {
                match slot {
                    $($slot => Self::$variant(Read::read(raw)),)*
                    _ => Self::Unrecognized(raw.field),
                }
            }
        }

        impl Debug for $($name)::+<'_> {
            #[inline]
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$variant(value) => debug_member(f, stringify!($variant), &$shown(value)),)*
                    Self::Unrecognized(field) => debug_member(f, "Unrecognized", &field),
                }
            }
        }
    };
}

fn debug_member(f: &mut Formatter<'_>, variant: &str, value: &dyn Debug) -> fmt::Result {
    f.debug_tuple(variant).field(value).finish()
}

macro_rules! enumeration {
    ($name:ty, $id:literal $(, $place:literal $variant:ident)*) => {
        impl $name {
            /// Every variant that has a name.
            pub const VALUES: &'static [Self] = &[$(Self::$variant),*];

            /// The name in the `.proto` file. Only `Unrecognized` has none.
            #[inline]
            pub fn name(self) -> Option<&'static str> {
                EnumSpec::with_id($id).name_of(self.variant())
            }

            /// The number that the variant's documentation gives. A message stores the number that
            /// its own schema has for the name, which in a few releases is another.
            #[inline]
            pub fn number(self) -> i32 {
                EnumSpec::with_id($id).number_of(self.variant())
            }

            /// The first variant with this [`number`](Self::number), or else `Unrecognized`.
            #[inline]
            pub fn from_number(number: i32) -> Self {
                Self::from_variant(EnumSpec::with_id($id).by_number(number))
            }

            /// Whether a variant with a name has this [`number`](Self::number).
            #[inline]
            pub fn is_valid(number: i32) -> bool {
                matches!(EnumSpec::with_id($id).by_number(number), Variant::Named(_))
            }

            /// The type in the newest bundled release that has it.
            #[inline]
            pub fn descriptor() -> EnumType<'static> {
                EnumSpec::with_id($id).descriptor()
            }

            #[inline]
            fn variant(self) -> Variant {
                Variant::Named(match self {
                    $(Self::$variant => $place,)*
                    Self::Unrecognized(number) => return Variant::Unrecognized(number),
                })
            }

            #[inline]
            fn from_variant(variant: Variant) -> Self {
                variant.among(Self::VALUES, Self::Unrecognized)
            }
        }

        /// The first variant.
        impl Default for $name {
            #[inline]
            fn default() -> Self {
                Self::from_variant(Variant::Named(0))
            }
        }

        /// As [`from_number`](Self::from_number).
        impl From<i32> for $name {
            #[inline]
            fn from(number: i32) -> Self {
                Self::from_number(number)
            }
        }

        /// The variant's `number`.
        impl From<$name> for i32 {
            #[inline]
            fn from(value: $name) -> Self {
                value.number()
            }
        }

        /// The name, or else the number.
        impl Display for $name {
            #[inline]
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                EnumSpec::with_id($id).show(self.variant(), f)
            }
        }

        /// From a name as the `.proto` file spells it, or from a number.
        impl std::str::FromStr for $name {
            type Err = Error;

            #[inline]
            fn from_str(text: &str) -> Result<Self> {
                EnumSpec::with_id($id).parse(text).map(Self::from_variant)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                EnumSpec::with_id($id).serialize(self.variant(), serializer)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                EnumSpec::with_id($id).deserialize(deserializer).map(Self::from_variant)
            }
        }

        impl Sealed for $name {}

        impl Element for $name {
            type Ref<'a> = Self;
            type Owned = Self;
        }

        impl Read<'_> for $name {
            #[inline]
            fn read(raw: Raw<'_>) -> Self {
                Self::from_variant(Variant::read(raw))
            }
        }

        impl Store<Self> for $name {
            #[inline]
            fn prepare<'v>(self, field: Field<'_>) -> Result<NewValue<'v>> {
                self.variant().prepare(field)
            }
        }
    };
}

#[allow(non_snake_case, clippy::all)]
mod impls {
    use super::packages::*;
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/typed_impls.rs"));
}
