//! The entries of a map that is being edited.

use super::keys::{KeyIndex, Keyed};
use super::slot::SMALL_SLOTS;
use super::{Draft, Item, Items, RawMap};
use crate::schema::FieldDef;

/// Entry messages in the map's order, with an index if they are many. No key comes twice.
#[derive(Clone, Default)]
pub(crate) struct Entries {
    /// In place rather than shared, which spares each entry an allocation.
    list: Vec<Draft>,
    /// Boxed, as most maps have none.
    index: Option<Box<KeyIndex>>,
}

impl Entries {
    pub fn copy_of(map: RawMap<'_>) -> Self {
        let list: Vec<_> = map.entries().map(Draft::of).collect();
        let index = KeyIndex::of(Keyed {
            key_field: map.key_field(),
            entries: Items::Entries(&list),
        });
        let index = index.map(Box::new);
        Self { list, index }
    }

    #[inline]
    pub fn as_slice(&self) -> &[Draft] {
        &self.list
    }

    /// An entry, of which only the value may be changed.
    #[inline]
    pub fn entry_mut(&mut self, position: usize) -> &mut Draft {
        &mut self.list[position]
    }

    pub(super) fn index(&self) -> Option<&KeyIndex> {
        self.index.as_deref()
    }

    #[inline]
    pub fn find(&self, key_field: &FieldDef, key: Item<'_>) -> Option<usize> {
        let keyed = Keyed {
            key_field,
            entries: Items::Entries(&self.list),
        };
        keyed.find(self.index(), key)
    }

    /// Adds an entry whose key is new, and gives its position.
    #[inline]
    pub fn push(&mut self, key_field: &FieldDef, entry: Draft) -> usize {
        let position = self.list.len();
        // Entries are large and most maps are short, so those get less spare room than a vector's.
        if position == self.list.capacity() && position < 16 {
            self.list.reserve_exact(if position < 8 { 4 } else { 1 });
        }
        self.list.push(entry);
        let keyed = Keyed {
            key_field,
            entries: Items::Entries(&self.list),
        };
        match &mut self.index {
            Some(index) => index.note(keyed, position),
            None if position + 1 >= SMALL_SLOTS => self.index = KeyIndex::of(keyed).map(Box::new),
            None => {}
        }
        position
    }

    /// Adds an entry, in the place of the one with the same key if there is one.
    pub fn insert(&mut self, key_field: &FieldDef, entry: Draft) {
        let key = entry.body().key(key_field);
        if let Some(position) = self.find(key_field, key) {
            self.list[position] = entry;
        } else {
            self.push(key_field, entry);
        }
    }

    /// Drops the entries at `positions`, which are sorted, in one pass.
    pub fn remove(&mut self, positions: &[usize]) {
        remove_positions(&mut self.list, 1, positions);
        if let Some(index) = &mut self.index {
            index.remove(positions);
        }
    }
}

/// Drops the elements at sorted `positions` of a list whose elements are `width` items each.
pub(crate) fn remove_positions<T>(list: &mut Vec<T>, width: usize, positions: &[usize]) {
    if let &[only] = positions {
        list.drain(only * width..(only + 1) * width);
        return;
    }
    let mut at = 0;
    list.retain(|_| {
        let position = at / width;
        at += 1;
        positions.binary_search(&position).is_err()
    });
}
