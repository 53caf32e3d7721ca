//! A decoded list or map of which at most one element has changed. Editing one node of a large
//! graph then touches none of the others.

use std::ops::Range;
use std::sync::Arc;

use super::arena::{Arena, Decoded, Slot, count_while};
use super::draft::Stored;
use super::items::{Item, Items};
use crate::schema::{FieldDef, Kind};

#[derive(Clone)]
pub(crate) struct Shared {
    arena: Arc<Arena>,
    slots: Range<usize>,
    changed: Option<(usize, Stored)>,
}

impl Shared {
    /// The elements of `field` in `base`, if there are any and they are no numbers.
    pub fn of(base: Decoded<'_>, field: &FieldDef) -> Option<Self> {
        let slots = base.slots();
        let before = count_while(slots, |slot| slot.field() < field.index);
        let count = count_while(&slots[before..], |slot| slot.field() == field.index);
        let start = base.arena.block(base.slot).start + before;
        let shared = || Self {
            arena: Arc::clone(base.arena),
            slots: start..start + count,
            changed: None,
        };
        (count > 0 && !field.kind.is_number()).then(shared)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn get(&self, kind: Kind, index: usize) -> Option<Item<'_>> {
        self.changed_at(index)
            .map(Stored::item)
            .or_else(|| self.original().get(kind, index))
    }

    pub fn changed_at(&self, index: usize) -> Option<&Stored> {
        self.changed
            .as_ref()
            .filter(|(changed, _)| *changed == index)
            .map(|(_, element)| element)
    }

    /// The slot of the element that has changed, and what it is now.
    pub fn replaced(&self) -> Option<(&Slot, &Stored)> {
        self.changed
            .as_ref()
            .map(|(index, element)| (&self.arena.slots[self.slots.start + index], element))
    }

    pub fn original(&self) -> Items<'_> {
        Items::Slots(&self.arena, &self.arena.slots[self.slots.clone()])
    }

    /// Whether the element at `index` can be the one that changes.
    pub fn can_change(&self, index: usize) -> bool {
        self.changed
            .as_ref()
            .is_none_or(|(changed, _)| *changed == index)
    }

    /// The element at `index`, which must be able to change. `first` gives it if it has not yet.
    pub fn change(&mut self, index: usize, first: impl FnOnce(Items<'_>) -> Stored) -> &mut Stored {
        let changed = self
            .changed
            .take()
            .unwrap_or_else(|| (index, first(self.original())));
        &mut self.changed.insert(changed).1
    }
}
