//! Reading a map: which of its entries count, and in what order.

use super::arena::{Decoded, SMALL_SLOTS};
use super::draft::Content;
use super::items::{Body, Item, Items};
use super::keys::{Key, KeyIndex, Keyed};
use crate::schema::{FieldDef, Kind, Schema, Shape};

/// A map field of the message `owner`, read as entry messages.
#[derive(Clone, Copy)]
pub(crate) struct RawMap<'a> {
    schema: &'a Schema,
    field: &'a FieldDef,
    owner: Body<'a>,
}

impl<'a> RawMap<'a> {
    #[inline]
    pub fn new(schema: &'a Schema, field: &'a FieldDef, owner: Body<'a>) -> Self {
        Self {
            schema,
            field,
            owner,
        }
    }

    #[inline]
    pub fn key_field(self) -> &'a FieldDef {
        let entry = self.schema.message_def(self.field.message_id());
        entry.key_and_value().0
    }

    /// Where among the field's items the entry for `key` stands.
    #[inline]
    pub fn position(self, key: Item<'_>) -> Option<usize> {
        let keyed = self.keyed();
        keyed.find(self.index(keyed), key)
    }

    #[inline]
    pub fn keyed(self) -> Keyed<'a> {
        Keyed {
            key_field: self.key_field(),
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
            .filter(|_| keyed.entries.len() >= SMALL_SLOTS)?;
        let indexes = base.key_indexes()?.get_or_init(|| {
            let maps = self
                .schema
                .message_def(self.field.owner)
                .fields
                .iter()
                .filter(|field| field.shape == Shape::Map);
            let index_of =
                |field| KeyIndex::of(RawMap::new(self.schema, field, Body::Decoded(base)).keyed());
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
    pub fn entries(self) -> LiveEntries<'a> {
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
}

/// Appends the entries that count to `sorted`, in the order that C++ prints them.
#[inline]
pub(crate) fn sort_entries<'a>(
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
    let is_rising = |entries: &[(Key<'_>, Body<'_>)]| entries.is_sorted_by(|(a, _), (b, _)| a < b);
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
