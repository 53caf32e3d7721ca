//! The view of a map field.

use super::new_value::Target;
use super::storage::{Body, LiveEntries, RawMap};
use super::value::Value;
use crate::schema::{Field, FieldDef, MessageDef, Schema};

/// The entries of a map field, in the order of the input, then of insertion.
///
/// ```
/// let node = tfproto::Schema::latest().message("NodeDef")?.parse_text("attr { key: 'N' value { i: 2 } }")?;
/// let attrs = node.get("attr")?.as_map().unwrap();
/// assert_eq!(attrs.get("N").unwrap().as_message().unwrap().get("i")?.as_i64(), Some(2));
/// assert!(attrs.get("T").is_none());
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Map<'a> {
    schema: &'a Schema,
    field: &'a FieldDef,
    owner: Body<'a>,
}

impl<'a> Map<'a> {
    #[inline]
    pub(crate) fn new(schema: &'a Schema, field: &'a FieldDef, owner: Body<'a>) -> Self {
        Self {
            schema,
            field,
            owner,
        }
    }

    /// The field that the map is the value of.
    pub fn field(self) -> Field<'a> {
        Field::new(self.schema, self.field)
    }

    /// How many keys there are.
    pub fn len(self) -> usize {
        self.entries().len()
    }

    /// Whether there is no key.
    pub fn is_empty(self) -> bool {
        self.raw().keyed().entries.len() == 0
    }

    /// The value under `key`. A key of the wrong type has none.
    pub fn get<'k>(self, key: impl Into<Value<'k>>) -> Option<Value<'a>> {
        let (_, value_field) = self.key_and_value();
        let item = self.entry(key.into())?.item(value_field);
        Some(Value::new(self.schema, value_field, item))
    }

    /// The entry message with this key.
    pub(crate) fn entry(self, key: Value<'_>) -> Option<Body<'a>> {
        Some(self.raw().keyed().entry(self.position(key)?))
    }

    /// Whether there is a value under `key`.
    pub fn contains_key<'k>(self, key: impl Into<Value<'k>>) -> bool {
        self.position(key.into()).is_some()
    }

    /// The keys with their values.
    #[inline]
    pub fn iter(self) -> MapIter<'a> {
        MapIter {
            schema: self.schema,
            fields: self.key_and_value(),
            entries: self.entries(),
        }
    }

    #[inline]
    pub(crate) fn entry_def(self) -> &'a MessageDef {
        self.schema.message_def(self.field.message_id())
    }

    #[inline]
    pub(crate) fn key_and_value(self) -> (&'a FieldDef, &'a FieldDef) {
        self.entry_def().key_and_value()
    }

    /// Where among the field's items the entry for `key` stands.
    pub(crate) fn position(self, key: Value<'_>) -> Option<usize> {
        let key_field = self.key_and_value().0;
        let key = Target::new(self.schema, key_field, 0).key(key)?;
        self.raw().position(key)
    }

    /// The entry messages that count: of those with one key, the last.
    #[inline]
    pub(crate) fn entries(self) -> LiveEntries<'a> {
        self.raw().entries()
    }

    #[inline]
    fn raw(self) -> RawMap<'a> {
        RawMap::new(self.schema, self.field, self.owner)
    }
}

/// The keys and values of a [`Map`].
#[derive(Clone)]
pub struct MapIter<'a> {
    schema: &'a Schema,
    fields: (&'a FieldDef, &'a FieldDef),
    entries: LiveEntries<'a>,
}

impl<'a> Iterator for MapIter<'a> {
    type Item = (Value<'a>, Value<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let (key_field, value_field) = self.fields;
        let (key, value) = self.entries.next()?.key_and_value(key_field, value_field);
        Some((
            Value::new(self.schema, key_field, key),
            Value::new(self.schema, value_field, value),
        ))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.entries.size_hint()
    }
}

impl ExactSizeIterator for MapIter<'_> {}

impl<'a> IntoIterator for Map<'a> {
    type Item = (Value<'a>, Value<'a>);
    type IntoIter = MapIter<'a>;

    #[inline]
    fn into_iter(self) -> MapIter<'a> {
        self.iter()
    }
}
