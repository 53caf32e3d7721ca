//! If any crate in a build turns on serde_json's `arbitrary_precision`, it is on for all, and
//! numbers then arrive as objects with one private key. This separates those from real objects.

use std::borrow::Cow;

use serde::de::{DeserializeSeed, IntoDeserializer, MapAccess};

use super::buffered::Key;
use super::de::{Reader, Want};
use super::de_scalar::Scalar;

/// With that feature a `Number` holds a `String`.
pub(super) const NUMBERS_ARE_OBJECTS: bool = std::mem::needs_drop::<serde_json::Number>();

const NUMBER_KEY: &str = "$serde_json::private::Number";

impl<'a> Reader<'a> {
    pub fn read_object_or_number<'de, A: MapAccess<'de>>(
        &mut self,
        want: Want<'a, '_>,
        mut object: A,
    ) -> Result<(), A::Error> {
        let first_key = object.next_key_seed(Key)?;
        if first_key.as_deref() != Some(NUMBER_KEY) {
            let first_key = Some(first_key);
            return self.read_object(want, Rewound { first_key, object });
        }
        let digits = object.next_value_seed(Key)?;
        let number = match digits.parse::<f64>() {
            Ok(number) if number.is_finite() => number,
            _ => return Err(serde::de::Error::custom("number out of range")),
        };
        let read = self.read_scalar(want, Scalar::Float(number));
        self.check(read)
    }
}

/// An object with its first key, or its end, put back.
struct Rewound<'de, A> {
    first_key: Option<Option<Cow<'de, str>>>,
    object: A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Rewound<'de, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        match self.first_key.take() {
            Some(Some(key)) => seed.deserialize(key.into_deserializer()).map(Some),
            Some(None) => Ok(None),
            None => self.object.next_key_seed(seed),
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.object.next_value_seed(seed)
    }
}
