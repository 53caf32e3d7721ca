//! Map fields whose key and value types are known.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::element::{Element, IntoValue, Key, read};
use super::form::Newtype;
use crate::error::Result;
use crate::message::{self, DynamicMessage, LiveEntries, MessageMut, Value};
use crate::schema::Field;

/// The entries of a map field, in the order of the input, then of insertion.
///
/// ```
/// use tfproto::prelude::*;
/// use tfproto::typed::tensorflow::NodeDef;
///
/// let node = NodeDef::parse_text("attr { key: 'N' value { i: 2 } }")?;
/// assert_eq!(node.attr().get("N").map(|attr| attr.i()), Some(2));
/// assert_eq!(node.attr().keys().collect::<Vec<_>>(), ["N"]);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct Map<'a, K: ?Sized, V: ?Sized> {
    map: message::Map<'a>,
    types: PhantomData<fn(&K, &V)>,
}

#[inline]
fn key_and_value(map: Field<'_>) -> (Field<'_>, Field<'_>) {
    let (key, value) = map.schema.message_def(map.def.message_id()).key_and_value();
    (Field::new(map.schema, key), Field::new(map.schema, value))
}

impl<'a, K: Key + ?Sized, V: Element + ?Sized> Map<'a, K, V> {
    #[inline]
    pub(super) fn new(map: message::Map<'a>) -> Self {
        Self {
            map,
            types: PhantomData,
        }
    }

    /// How many keys there are.
    pub fn len(self) -> usize {
        self.map.len()
    }

    /// Whether there is no key.
    pub fn is_empty(self) -> bool {
        self.map.is_empty()
    }

    /// The value under `key`, which is a `&str`, an integer or a `bool`.
    #[inline]
    pub fn get(self, key: K::Given<'_>) -> Option<V::Ref<'a>> {
        let entry = self.map.entry(key.into())?;
        let (_, field) = key_and_value(self.map.field());
        Some(read(field, entry.item(field.def)))
    }

    /// Whether there is a value under `key`.
    pub fn contains_key(self, key: K::Given<'_>) -> bool {
        self.map.contains_key(key)
    }

    /// The keys with their values.
    #[inline]
    pub fn iter(self) -> MapIter<'a, K, V> {
        MapIter {
            fields: key_and_value(self.map.field()),
            entries: self.map.entries(),
            types: PhantomData,
        }
    }

    /// The keys.
    pub fn keys(self) -> impl ExactSizeIterator<Item = K::Ref<'a>> {
        self.iter().map(|(key, _)| key)
    }

    /// The values.
    pub fn values(self) -> impl ExactSizeIterator<Item = V::Ref<'a>> {
        self.iter().map(|(_, value)| value)
    }
}

impl<K: ?Sized, V: ?Sized> Clone for Map<'_, K, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: ?Sized, V: ?Sized> Copy for Map<'_, K, V> {}

impl<K: ?Sized, V: ?Sized> PartialEq for Map<'_, K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.map == other.map
    }
}

impl<'a, K, V> fmt::Debug for Map<'a, K, V>
where
    K: Key<Ref<'a>: fmt::Debug> + ?Sized,
    V: Element<Ref<'a>: fmt::Debug> + ?Sized,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.map.fmt(f)
    }
}

impl<'a, K: Key + ?Sized, V: Element + ?Sized> IntoIterator for Map<'a, K, V> {
    type Item = (K::Ref<'a>, V::Ref<'a>);
    type IntoIter = MapIter<'a, K, V>;

    #[inline]
    fn into_iter(self) -> MapIter<'a, K, V> {
        self.iter()
    }
}

/// The keys and values of a [`Map`].
pub struct MapIter<'a, K: ?Sized, V: ?Sized> {
    fields: (Field<'a>, Field<'a>),
    entries: LiveEntries<'a>,
    types: PhantomData<fn(&K, &V)>,
}

impl<'a, K: Key + ?Sized, V: Element + ?Sized> Iterator for MapIter<'a, K, V> {
    type Item = (K::Ref<'a>, V::Ref<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.entries.next()?;
        let (key_field, value_field) = self.fields;
        let key = read(key_field, entry.item(key_field.def));
        let value = read(value_field, entry.item(value_field.def));
        Some((key, value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.entries.size_hint()
    }
}

impl<K: Key + ?Sized, V: Element + ?Sized> ExactSizeIterator for MapIter<'_, K, V> {}

impl<K: Key + ?Sized, V: Element + ?Sized> FusedIterator for MapIter<'_, K, V> {}

impl<K: ?Sized, V: ?Sized> Clone for MapIter<'_, K, V> {
    fn clone(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            ..*self
        }
    }
}

impl<K: ?Sized, V: ?Sized> fmt::Debug for MapIter<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapIter")
            .field("remaining", &self.entries.len())
            .finish()
    }
}

/// A map field borrowed for editing. New keys go to the end, and old ones keep their place.
///
/// ```
/// use tfproto::prelude::*;
/// use tfproto::typed::tensorflow::{DataType, NodeDef};
///
/// let mut node = NodeDef::new();
/// node.attr_mut()?.message_mut("T")?.set_type(DataType::DtFloat)?;
/// assert!(node.attr().contains_key("T"));
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct MapMut<'a, K: ?Sized, V: ?Sized> {
    map: message::MapMut<'a>,
    field: Field<'a>,
    types: PhantomData<fn(&K, &V)>,
}

impl<'a, K: Key + ?Sized, V: Element + ?Sized> MapMut<'a, K, V> {
    #[inline]
    pub(super) fn new(map: message::MapMut<'a>, field: Field<'a>) -> Self {
        Self {
            map,
            field,
            types: PhantomData,
        }
    }

    /// The map, for reading.
    pub fn as_view(&self) -> Map<'_, K, V> {
        Map::new(self.map.as_view())
    }

    /// How many keys there are.
    pub fn len(&self) -> usize {
        self.as_view().len()
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> bool {
        self.as_view().is_empty()
    }

    /// Sets the value under `key`.
    pub fn insert(&mut self, key: K::Given<'_>, value: impl IntoValue<V>) -> Result<()> {
        let key: Value<'_> = key.into();
        let (_, value_field) = key_and_value(self.field);
        self.map.insert(key, value.prepare(value_field)?)
    }

    /// Sets the value under each key: all of them, or none if one does not fit.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::ConfigProto;
    ///
    /// let mut config = ConfigProto::new();
    /// config.device_count_mut()?.extend([("CPU", 4), ("GPU", 0)])?;
    /// assert_eq!(config.device_count().get("CPU"), Some(4));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn extend(
        &mut self,
        entries: impl IntoIterator<Item = (impl IntoValue<K>, impl IntoValue<V>)>,
    ) -> Result<()> {
        let (key_field, value_field) = key_and_value(self.field);
        let mut prepared = Vec::new();
        for (key, value) in entries {
            prepared.push((key.prepare(key_field)?, value.prepare(value_field)?));
        }
        self.map.extend(prepared)
    }

    /// Drops `key`, and says whether it was there. To keep the order, this takes time linear in
    /// the size of the map; [`retain`](Self::retain) drops many keys at that cost.
    pub fn remove(&mut self, key: K::Given<'_>) -> bool {
        self.map.remove(key)
    }

    /// Drops the entries that fail a test of their key and value, in one pass.
    pub fn retain(&mut self, mut keep: impl FnMut(K::Ref<'_>, V::Ref<'_>) -> bool) {
        let verdicts: Vec<bool> = self
            .as_view()
            .iter()
            .map(|(key, value)| keep(key, value))
            .collect();
        let mut verdicts = verdicts.into_iter();
        self.map.retain(|_, _| verdicts.next() == Some(true));
    }

    /// Drops all entries.
    pub fn clear(&mut self) {
        self.map.clear();
    }
}

impl<'a, K: Key + ?Sized, V: Newtype<Form = DynamicMessage>> MapMut<'a, K, V> {
    /// The message under `key`, for editing, if there is one. Unlike
    /// [`message_mut`](Self::message_mut), this adds no key.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::{DataType, NodeDef};
    ///
    /// let mut node = NodeDef::parse_text("attr { key: 'T' value { type: DT_FLOAT } }")?;
    /// for name in ["T", "dtype"] {
    ///     if let Some(mut attr) = node.attr_mut()?.get_mut(name)? {
    ///         attr.set_type(DataType::DtHalf)?;
    ///     }
    /// }
    /// assert_eq!(node, NodeDef::parse_text("attr { key: 'T' value { type: DT_HALF } }")?);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn get_mut(&mut self, key: K::Given<'_>) -> Result<Option<V::With<MessageMut<'_>>>> {
        Ok(self.map.get_mut(key)?.map(Newtype::wrap))
    }

    /// The message under `key`, for editing. A key that is new gets an empty one.
    #[inline]
    pub fn message_mut(&mut self, key: K::Given<'_>) -> Result<V::With<MessageMut<'_>>> {
        let key: Value<'_> = key.into();
        self.map.message_mut(key).map(Newtype::wrap)
    }

    /// As [`message_mut`](Self::message_mut), for as long as this map was borrowed.
    pub fn into_message_mut(self, key: K::Given<'_>) -> Result<V::With<MessageMut<'a>>> {
        let key: Value<'_> = key.into();
        self.map.into_message_mut(key).map(Newtype::wrap)
    }
}

impl<K: ?Sized, V: ?Sized> fmt::Debug for MapMut<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.map.fmt(f)
    }
}
