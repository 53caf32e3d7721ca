//! A decoded list or map of which few elements have changed. Editing some nodes of a large
//! graph then touches none of the others.

use std::ops::Range;

use smallvec::SmallVec;
use triomphe::Arc;

use super::{Arena, Decoded, Item, Items, Slot, Stored, count_while};
use crate::schema::{FieldDef, Kind};

/// The changed elements are searched on each read, which stays cheap for so many.
const MOST_CHANGED: usize = 128;

#[derive(Clone)]
pub(crate) struct Shared {
    arena: Arc<Arena>,
    /// Where in the arena the elements' slots are.
    slots: Range<usize>,
    /// The index of each element that has changed, in order, and what it is now.
    changed: SmallVec<[(usize, Stored); 1]>,
}

impl Shared {
    /// The elements of `field` in `base`, if there are any and they are no numbers.
    pub fn of(base: Decoded<'_>, field: &FieldDef) -> Option<Self> {
        let slots = base.slots();
        let before = count_while(slots, |slot| slot.field() < field.index);
        let count = count_while(&slots[before..], |slot| slot.field() == field.index);
        if count == 0 || field.kind.is_number() {
            return None;
        }
        let start = base.arena.block(base.slot).start + before;
        Some(Self {
            arena: Arc::clone(base.arena),
            slots: start..start + count,
            changed: SmallVec::new(),
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn get(&self, kind: Kind, index: usize) -> Option<Item<'_>> {
        match self.changed_at(index) {
            Some(changed) => Some(changed.item()),
            None => self.original().get(kind, index),
        }
    }

    /// The element at `index`, if it has changed.
    pub fn changed_at(&self, index: usize) -> Option<&Stored> {
        let (_, element) = &self.changed[self.search(index).ok()?];
        Some(element)
    }

    /// Where in `changed` the element at `index` is, or would be.
    #[inline]
    fn search(&self, index: usize) -> Result<usize, usize> {
        self.changed.binary_search_by_key(&index, |(at, _)| *at)
    }

    /// If just one element has changed: its slot, and what it is now.
    pub fn replaced(&self) -> Option<(&Slot, &Stored)> {
        let [(index, element)] = &self.changed[..] else {
            return None;
        };
        Some((&self.arena.slots[self.slots.start + index], element))
    }

    /// If both come from one decoded list: the only indexes at which they can differ, in order.
    pub fn changed_in_either(&self, other: &Self) -> Option<Vec<usize>> {
        if !Arc::ptr_eq(&self.arena, &other.arena) || self.slots != other.slots {
            return None;
        }
        let changed = self.changed.iter().chain(&other.changed);
        let mut indexes: Vec<usize> = changed.map(|(index, _)| *index).collect();
        indexes.sort_unstable();
        indexes.dedup();
        Some(indexes)
    }

    /// The elements as they were decoded.
    pub fn original(&self) -> Items<'_> {
        Items::Slots(&self.arena, &self.arena.slots[self.slots.clone()])
    }

    /// Whether the element at `index` can be among those that change.
    #[inline]
    pub fn can_change(&self, index: usize) -> bool {
        self.changed.len() < MOST_CHANGED || self.search(index).is_ok()
    }

    /// The element at `index`, which must be one that [can change](Self::can_change). On its first
    /// change, `initial` makes it from the original elements.
    #[inline]
    pub fn change(
        &mut self,
        index: usize,
        initial: impl FnOnce(Items<'_>) -> Stored,
    ) -> &mut Stored {
        let place = self.search(index).unwrap_or_else(|place| {
            let element = initial(self.original());
            self.changed.insert(place, (index, element));
            place
        });
        let (_, element) = &mut self.changed[place];
        element
    }
}
