//! Reading a map: which of its entries count, and in what order.

use super::keys::{KeyIndex, Keyed};
use super::slot::SMALL_SLOTS;
use super::{Body, Content, Decoded, Item, Items, Key};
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

    /// The map's index, if it is long enough to have one.
    #[inline]
    fn index(self, keyed: Keyed<'a>) -> Option<&'a KeyIndex> {
        if let Body::Draft(draft) = self.owner {
            match draft.content(self.field) {
                Some(Content::Map(entries)) => return entries.index(),
                // The keys are still those that were decoded.
                Some(Content::Shared(_)) | None => {}
                Some(_) => return None,
            }
        }
        if keyed.entries.len() < SMALL_SLOTS {
            return None;
        }
        let base = self.owner.base()?;
        let indexes = base.arena.key_indexes(base.slot)?;
        let indexes = indexes.get_or_init(|| self.index_all_maps(base));
        let (_, index) = indexes
            .iter()
            .find(|(field, _)| *field == self.field.index)?;
        Some(index)
    }

    /// A decoded message has one cell for the indexes of all its long maps, so they are built
    /// together when the first is needed.
    fn index_all_maps(self, owner: Decoded<'a>) -> Box<[(u16, KeyIndex)]> {
        let fields = &self.schema.message_def(self.field.owner).fields;
        let mut indexes = Vec::new();
        for field in fields.iter().filter(|field| field.shape == Shape::Map) {
            let map = RawMap::new(self.schema, field, Body::Decoded(owner));
            if let Some(index) = KeyIndex::of(map.keyed()) {
                indexes.push((field.index, index));
            }
        }
        indexes.into()
    }

    /// The entry messages that count: of those with one key, the last.
    #[inline]
    pub fn entries(self) -> LiveEntries<'a> {
        let keyed = self.keyed();
        let index = self.index(keyed);
        let count = keyed.entries.len();
        let remaining = match (index, keyed.entries) {
            (Some(index), _) => index.len(),
            // Only entries from the input can repeat a key.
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
        // The usual case has a loop of its own, which need not ask where each entry lies.
        Items::Slots(arena, slots) => {
            let decoded = |slot| Body::Decoded(Decoded { arena, slot });
            sorted.extend(slots.iter().map(decoded).map(keyed));
        }
        _ => sorted.extend(entries.iter(Kind::Message).map(|entry| keyed(entry.body()))),
    }

    // Keys that rise strictly are sorted, and none comes twice.
    let is_rising = |entries: &[(Key<'_>, Body<'_>)]| entries.is_sorted_by(|(a, _), (b, _)| a < b);
    if is_rising(&sorted[start..]) {
        return;
    }
    sorted[start..].sort_by_key(|(key, _)| *key);
    if is_rising(&sorted[start..]) {
        return;
    }

    // Some key repeats. The sort is stable, so the last of equal keys is the one that counts.
    let mut kept = start;
    for at in start..sorted.len() {
        let (key, _) = sorted[at];
        let is_last_with_key = sorted.get(at + 1).is_none_or(|(next, _)| *next != key);
        if is_last_with_key {
            sorted[kept] = sorted[at];
            kept += 1;
        }
    }
    sorted.truncate(kept);
}

/// How many keys a short map has. Keys are only compared where their fingerprints meet.
fn count_distinct(keyed: Keyed<'_>) -> usize {
    // For each fingerprint, how many entries there are up to the latest one that had it. A map
    // without an index has fewer than `SMALL_SLOTS` entries, so that fits a byte.
    let mut seen_within = [0_u8; 256];
    let mut distinct = 0;
    for position in 0..keyed.entries.len() {
        let key = keyed.key(position);
        let seen = &mut seen_within[usize::from(key.fingerprint())];
        let is_repeat = (0..usize::from(*seen)).any(|earlier| keyed.key(earlier) == key);
        *seen = position as u8 + 1;
        distinct += usize::from(!is_repeat);
    }
    distinct
}

/// The entry messages of a map, without those that a later one with the same key hides.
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

    /// Moves on to an entry that counts, of which there must be one left.
    #[cold]
    fn skip_hidden(&mut self) {
        loop {
            let key = self.keyed.entry(self.position).key(self.keyed.key_field);
            if self.keyed.find(self.index, key) == Some(self.position) {
                return;
            }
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
