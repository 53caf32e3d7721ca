//! Map keys: their order, and finding an entry by one.
//!
//! A map is stored as the list of entry messages that it is on the wire, which keeps the input's
//! order and costs the decoder nothing. A short one is searched; a long one gets a hash index.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::arena::{Decoded, SMALL_SLOTS};
use super::draft::Stored;
use super::items::{Body, Item, Items};
use super::map::RawMap;
use crate::schema::{FieldDef, Kind};

/// A key in the order that C++ sorts them: numbers by value, strings by their bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key<'a> {
    /// A number, or the first eight bytes of a string, which settle most comparisons.
    head: u64,
    tail: &'a [u8],
    /// Tells a string that ends in NUL from a shorter one.
    length: usize,
}

impl<'a> Key<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(kind: Kind, key: Item<'a>) -> Self {
        let bytes = key.bytes();
        let (head, tail) = match (kind, bytes.split_first_chunk()) {
            (Kind::String, Some((head, tail))) => (u64::from_be_bytes(*head), tail),
            (Kind::String, None) => (short_head(bytes), &[][..]),
            (Kind::Bool | Kind::Uint32 | Kind::Uint64 | Kind::Fixed32 | Kind::Fixed64, _) => {
                (kind.canonical(key.bits()), bytes)
            }
            _ => (kind.signed(key.bits()) as u64 ^ 1 << 63, bytes),
        };
        Self {
            head,
            tail,
            length: bytes.len(),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of_entry(key_field: &'a FieldDef, entry: Body<'a>) -> Self {
        Self::new(key_field.kind, entry.key(key_field))
    }

    /// Eight bits that differ for most keys that differ, for a filter that spares comparisons.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn fingerprint(self) -> u8 {
        let mixed =
            self.head ^ (self.length as u64) << 8 ^ self.tail.last().copied().map_or(0, u64::from);
        ((mixed ^ mixed >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8
    }
}

/// Up to eight bytes as a big-endian number, with zeros after them.
#[cfg_attr(not(debug_assertions), inline(always))]
fn short_head(bytes: &[u8]) -> u64 {
    let padding = 64 - 8 * bytes.len() as u32;
    match bytes.first_chunk().zip(bytes.last_chunk()) {
        // The halves overlap, which spares a loop.
        Some((first, last)) => {
            u64::from(u32::from_be_bytes(*first)) << 32
                | u64::from(u32::from_be_bytes(*last)) << padding
        }
        None => bytes
            .iter()
            .fold(0, |head, &byte| head << 8 | u64::from(byte))
            .unbounded_shl(padding),
    }
}

/// The entries of a map beside the field that holds their keys.
#[derive(Clone, Copy)]
pub(crate) struct Keyed<'a> {
    pub key_field: &'a FieldDef,
    pub entries: Items<'a>,
}

impl<'a> Keyed<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn entry(self, position: usize) -> Body<'a> {
        match self.entries.get(Kind::Message, position) {
            Some(Item::Message(entry)) => entry,
            _ => Body::empty(),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn key(self, position: usize) -> Key<'a> {
        Key::of_entry(self.key_field, self.entry(position))
    }

    /// The position of the last entry with `key`, which is the one that counts.
    #[inline]
    pub fn find(self, index: Option<&KeyIndex>, key: Item<'_>) -> Option<usize> {
        let kind = self.key_field.kind;
        match (index, self.entries) {
            (Some(index), _) => {
                let key = Key::new(kind, key);
                let found = index.positions.find(index.hasher.hash_one(key), |&at| {
                    self.key(at as usize) == key
                });
                found.map(|&at| at as usize)
            }
            (None, Items::Slots(arena, slots)) if kind == Kind::String => {
                let wanted = key.bytes();
                slots
                    .iter()
                    .rposition(|slot| match (Decoded { arena, slot }).key_and_value() {
                        Some([other, _]) if other.is_plain() => {
                            other.range().len() == wanted.len() && arena.bytes(other) == wanted
                        }
                        _ => {
                            Body::Decoded(Decoded { arena, slot })
                                .key(self.key_field)
                                .bytes()
                                == wanted
                        }
                    })
            }
            (None, _) => (0..self.entries.len()).rfind(|&position| {
                let other = self.entry(position).key(self.key_field);
                other.bytes() == key.bytes()
                    && kind.canonical(other.bits()) == kind.canonical(key.bits())
            }),
        }
    }
}

/// The position of each key's last entry.
#[derive(Clone)]
pub(crate) struct KeyIndex {
    positions: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl KeyIndex {
    /// An index, if there are enough entries to need one.
    pub(super) fn of(keyed: Keyed<'_>) -> Option<Self> {
        let count = keyed.entries.len();
        (count >= SMALL_SLOTS).then(|| {
            let mut index = Self {
                positions: HashTable::with_capacity(count),
                hasher: DefaultHashBuilder::default(),
            };
            (0..count).for_each(|position| index.note(keyed, position));
            index
        })
    }

    pub(super) fn len(&self) -> usize {
        self.positions.len()
    }

    fn note(&mut self, keyed: Keyed<'_>, position: usize) {
        let key = keyed.key(position);
        let rehash = |&at: &u32| self.hasher.hash_one(keyed.key(at as usize));
        let entry = self.positions.entry(
            self.hasher.hash_one(key),
            |&at| keyed.key(at as usize) == key,
            rehash,
        );
        entry.insert(position as u32);
    }
}

/// The entries of a map that is being edited. No key comes twice.
#[derive(Clone, Default)]
pub(crate) struct Entries {
    list: Vec<Stored>,
    index: Option<KeyIndex>,
}

impl Entries {
    pub fn copy_of(map: RawMap<'_>) -> Self {
        let list: Vec<_> = map
            .entries()
            .map(|entry| Stored::Message(entry.to_owned_body()))
            .collect();
        let index = KeyIndex::of(Keyed {
            key_field: map.key_field(),
            entries: Items::Stored(&list),
        });
        Self { list, index }
    }

    #[inline]
    pub fn as_slice(&self) -> &[Stored] {
        &self.list
    }

    /// An entry, of which only the value may be changed.
    pub fn get_mut(&mut self, position: usize) -> Option<&mut Stored> {
        self.list.get_mut(position)
    }

    pub(super) fn index(&self) -> Option<&KeyIndex> {
        self.index.as_ref()
    }

    #[inline]
    pub fn find(&self, key_field: &FieldDef, key: Item<'_>) -> Option<usize> {
        Keyed {
            key_field,
            entries: Items::Stored(&self.list),
        }
        .find(self.index(), key)
    }

    /// Adds an entry whose key is new, and gives its position.
    #[inline]
    pub fn push(&mut self, key_field: &FieldDef, entry: Stored) -> usize {
        let position = self.list.len();
        self.list.push(entry);
        let keyed = Keyed {
            key_field,
            entries: Items::Stored(&self.list),
        };
        match &mut self.index {
            Some(index) => index.note(keyed, position),
            None => self.index = KeyIndex::of(keyed),
        }
        position
    }

    /// Adds an entry, in the place of the one with the same key if there is one.
    pub fn insert(&mut self, key_field: &FieldDef, entry: Stored) {
        match self.find(key_field, entry.item().body().key(key_field)) {
            Some(position) => self.list[position] = entry,
            None => _ = self.push(key_field, entry),
        }
    }

    /// Drops the entries at `positions`, which are sorted, in one pass.
    pub fn remove(&mut self, positions: &[usize]) {
        remove_positions(&mut self.list, 1, positions);
        if let Some(index) = &mut self.index {
            index
                .positions
                .retain(|at| match positions.binary_search(&(*at as usize)) {
                    Ok(_) => false,
                    Err(removed_before) => {
                        *at -= removed_before as u32;
                        true
                    }
                });
        }
    }
}

/// Drops the elements at sorted `positions` of a list whose elements are `width` items each.
pub(crate) fn remove_positions<T>(list: &mut Vec<T>, width: usize, positions: &[usize]) {
    if let &[only] = positions {
        list.drain(only * width..(only + 1) * width);
    } else {
        let mut owners = (0..).map(|at| at / width);
        list.retain(|_| {
            owners
                .next()
                .is_some_and(|position| positions.binary_search(&position).is_err())
        });
    }
}
