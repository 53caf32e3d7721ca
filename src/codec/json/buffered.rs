//! Holds values that arrive before they can be understood: the members of an `Any` before its type.
//!
//! `serde_json::Value` will not do, as it drops repeated keys and has no limit on nesting.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};

pub(super) enum Buffered {
    Null,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Array(Vec<Buffered>),
    Object(Vec<(String, Buffered)>),
}

/// Reads a [`Buffered`] that has at most `room` levels of arrays and objects.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub room: usize,
}

/// The message of serde's error for a value that has more levels than that.
pub(super) const TOO_DEEP: &str = "the value nests deeper than the limit";

impl Buffer {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        match self.room.checked_sub(1) {
            Some(room) => Ok(Self { room }),
            None => Err(E::custom(TOO_DEEP)),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Buffer {
    type Value = Buffered;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Buffered, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! buffer_scalars {
    ($($method:ident($type:ty) => $variant:ident;)*) => {$(
        fn $method<E>(self, value: $type) -> Result<Buffered, E> {
            Ok(Buffered::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for Buffer {
    type Value = Buffered;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a member of an Any")
    }

    buffer_scalars! {
        visit_bool(bool) => Bool;
        visit_i64(i64) => Signed;
        visit_u64(u64) => Unsigned;
        visit_f64(f64) => Float;
        visit_str(&str) => Text;
        visit_bytes(&[u8]) => Bytes;
    }

    fn visit_unit<E>(self) -> Result<Buffered, E> {
        Ok(Buffered::Null)
    }

    fn visit_none<E>(self) -> Result<Buffered, E> {
        Ok(Buffered::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Buffered, A::Error> {
        let inner = self.inner()?;
        let mut elements = Vec::new();
        while let Some(element) = array.next_element_seed(inner)? {
            elements.push(element);
        }
        Ok(Buffered::Array(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Buffered, A::Error> {
        let inner = self.inner()?;
        let mut members = Vec::new();
        while let Some((key, value)) = object.next_entry_seed(Key, inner)? {
            members.push((key.into_owned(), value));
        }
        Ok(Buffered::Object(members))
    }
}

/// Plays a [`Buffered`] back, with the error type of the format that it came from.
pub(super) struct Replay<E>(Buffered, PhantomData<E>);

impl<E: de::Error> IntoDeserializer<'_, E> for Buffered {
    type Deserializer = Replay<E>;

    fn into_deserializer(self) -> Replay<E> {
        Replay(self, PhantomData)
    }
}

impl<'de, E: de::Error> Deserializer<'de> for Replay<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        match self.0 {
            Buffered::Null => visitor.visit_unit(),
            Buffered::Bool(value) => visitor.visit_bool(value),
            Buffered::Signed(value) => visitor.visit_i64(value),
            Buffered::Unsigned(value) => visitor.visit_u64(value),
            Buffered::Float(value) => visitor.visit_f64(value),
            Buffered::Text(value) => visitor.visit_string(value),
            Buffered::Bytes(value) => visitor.visit_byte_buf(value),
            Buffered::Array(elements) => {
                visitor.visit_seq(SeqDeserializer::new(elements.into_iter()))
            }
            Buffered::Object(members) => {
                visitor.visit_map(MapDeserializer::new(members.into_iter()))
            }
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier
        ignored_any
    }
}

/// Reads a key, borrowed from the input where that can be. A format such as YAML may give a map's
/// key as a number or a bool.
#[derive(Clone, Copy)]
pub(super) struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! spell_keys {
    ($($method:ident($type:ty);)*) => {$(
        fn $method<E>(self, key: $type) -> Result<Self::Value, E> {
            Ok(key.to_string().into())
        }
    )*};
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    #[inline]
    fn visit_borrowed_str<E>(self, key: &'de str) -> Result<Self::Value, E> {
        Ok(key.into())
    }

    spell_keys! {
        visit_str(&str);
        visit_bool(bool);
        visit_i64(i64);
        visit_u64(u64);
    }
}
