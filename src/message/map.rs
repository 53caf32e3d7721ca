//! The view of a map field.

use std::fmt;

use super::arena::Decoded;
use super::draft::Content;
use super::items::{Body, Items};
use super::keys::{Key, KeyIndex, Keyed};
use super::store::Target;
use super::value::Value;
use crate::schema::{Field, FieldDef, Kind, MessageDef, Schema, Shape};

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
        self.keyed().entries.len() == 0
    }

    /// The value under `key`. A key of the wrong type has none.
    pub fn get<'k>(self, key: impl Into<Value<'k>>) -> Option<Value<'a>> {
        let value_field = self.key_and_value().1;
        Some(Value::new(
            self.schema,
            value_field,
            self.entry(key.into())?.item(value_field),
        ))
    }

    /// The entry message with this key.
    pub(crate) fn entry(self, key: Value<'_>) -> Option<Body<'a>> {
        Some(self.keyed().entry(self.position(key)?))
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
        let keyed = self.keyed();
        let key = Target::new(self.schema, keyed.key_field, 0).key(key)?;
        keyed.find(self.index(keyed), key)
    }

    #[inline]
    fn keyed(self) -> Keyed<'a> {
        Keyed {
            key_field: self.key_and_value().0,
            entries: self.owner.items(self.field),
        }
    }

    /// The index of a long map. A decoded message builds those of all its maps on first need.
    #[inline]
    fn index(self, keyed: Keyed<'a>) -> Option<&'a KeyIndex> {
        if let Body::Draft(draft) = self.owner
            && let Some(content) = draft
                .content(self.field)
                .filter(|content| !matches!(content, Content::Shared(_)))
        {
            return if let Content::Map(entries) = content {
                entries.index()
            } else {
                None
            };
        }
        let base = self
            .owner
            .base()
            .filter(|_| keyed.entries.len() >= super::arena::SMALL_SLOTS)?;
        let indexes = base.key_indexes()?.get_or_init(|| {
            let maps = self
                .schema
                .message_def(self.field.owner)
                .fields
                .iter()
                .filter(|field| field.shape == Shape::Map);
            let index_of =
                |field| KeyIndex::of(Map::new(self.schema, field, Body::Decoded(base)).keyed());
            maps.filter_map(|field| Some((field.index, index_of(field)?)))
                .collect()
        });
        indexes
            .iter()
            .find(|(field, _)| *field == self.field.index)
            .map(|(_, index)| index)
    }

    /// The entry messages that count: of those with one key, the last.
    #[inline]
    pub(crate) fn entries(self) -> LiveEntries<'a> {
        let keyed = self.keyed();
        let (index, count) = (self.index(keyed), keyed.entries.len());
        let remaining = match (index, keyed.entries) {
            (Some(index), _) => index.len(),
            (None, Items::Slots(..) | Items::Shared(_)) if count > 1 => count_distinct(keyed),
            (None, _) => count,
        };
        LiveEntries {
            keyed,
            index,
            has_repeats: remaining < count,
            position: 0,
            remaining,
        }
    }

    /// Appends the entries that count to `sorted`, in the order that C++ prints them.
    #[inline]
    pub(crate) fn sort_into(
        key_field: &'a FieldDef,
        entries: Items<'a>,
        sorted: &mut Vec<(Key<'a>, Body<'a>)>,
    ) {
        let start = sorted.len();
        let keyed = |entry| (Key::of_entry(key_field, entry), entry);
        match entries {
            Items::Slots(arena, slots) => {
                sorted.extend(
                    slots
                        .iter()
                        .map(|slot| keyed(Body::Decoded(Decoded { arena, slot }))),
                );
            }
            _ => sorted.extend(entries.iter(Kind::Message).map(|entry| keyed(entry.body()))),
        }
        let is_rising =
            |entries: &[(Key<'_>, Body<'_>)]| entries.is_sorted_by(|(a, _), (b, _)| a < b);
        if is_rising(&sorted[start..]) {
            return;
        }
        sorted[start..].sort_by_key(|(key, _)| *key);
        if is_rising(&sorted[start..]) {
            return;
        }
        let mut kept = start;
        for at in start..sorted.len() {
            if sorted.get(at + 1).is_none_or(|next| next.0 != sorted[at].0) {
                sorted[kept] = sorted[at];
                kept += 1;
            }
        }
        sorted.truncate(kept);
    }
}

/// How many keys a short map has. Keys are only compared where their fingerprints meet.
fn count_distinct(keyed: Keyed<'_>) -> usize {
    let mut last_with = [0_u8; 256];
    let is_new = |&position: &usize| {
        let key = keyed.key(position);
        let suspects = std::mem::replace(
            &mut last_with[usize::from(key.fingerprint())],
            position as u8 + 1,
        );
        !(0..usize::from(suspects)).any(|earlier| keyed.key(earlier) == key)
    };
    (0..keyed.entries.len()).filter(is_new).count()
}

#[derive(Clone)]
pub(crate) struct LiveEntries<'a> {
    keyed: Keyed<'a>,
    index: Option<&'a KeyIndex>,
    has_repeats: bool,
    position: usize,
    remaining: usize,
}

impl LiveEntries<'_> {
    /// Where among the field's items the entries stand.
    pub fn positions(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || self.next().map(|_| self.position - 1))
    }

    #[cold]
    fn skip_hidden(&mut self) {
        while self.keyed.find(
            self.index,
            self.keyed.entry(self.position).key(self.keyed.key_field),
        ) != Some(self.position)
        {
            self.position += 1;
        }
    }
}

impl<'a> Iterator for LiveEntries<'a> {
    type Item = Body<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Body<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        if self.has_repeats {
            self.skip_hidden();
        }
        self.position += 1;
        Some(self.keyed.entry(self.position - 1))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for LiveEntries<'_> {}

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

impl fmt::Debug for Map<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl fmt::Debug for MapIter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}
