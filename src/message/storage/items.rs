//! The values of one field, wherever they lie.

use triomphe::Arc;

use super::shared::Shared;
use super::{Arena, Draft, Item, OwnedBody, SharedArena, Slot, Stored};
use crate::schema::{FieldDef, Kind, Shape};
use crate::wire::read_varint;

/// All values of one field: none, one, a list's elements, or a map's entries, repeated keys too.
#[derive(Clone, Copy)]
pub(crate) enum Items<'a> {
    /// Decoded values with a slot each.
    Slots(&'a Arc<Arena>, &'a [Slot]),
    /// Values that a draft owns.
    Stored(&'a [Stored]),
    /// The entries of a map that a draft owns.
    Entries(&'a [Draft]),
    /// Decoded values, of which a few may have been edited.
    Shared(&'a Shared),
    /// Little-endian numbers of four bytes: a packed run in the input, or a draft's list.
    Fixed32(&'a [[u8; 4]]),
    /// Likewise of eight bytes. A draft keeps varints in this form too.
    Fixed64(&'a [[u8; 8]]),
    /// A packed run of varints in the input.
    Varints(&'a Arena, &'a Slot),
}

impl<'a> Items<'a> {
    pub const NONE: Self = Self::Stored(&[]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn len(self) -> usize {
        match self {
            Self::Slots(_, slots) => slots.len(),
            Self::Stored(stored) => stored.len(),
            Self::Entries(entries) => entries.len(),
            Self::Shared(shared) => shared.len(),
            Self::Fixed32(numbers) => numbers.len(),
            Self::Fixed64(numbers) => numbers.len(),
            Self::Varints(arena, run) => arena.run(run).1,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(self, kind: Kind, index: usize) -> Option<Item<'a>> {
        Some(match self {
            Self::Slots(arena, slots) => arena.item(kind, slots.get(index)?),
            Self::Stored(stored) => stored.get(index)?.item(),
            Self::Entries(entries) => Item::Message(entries.get(index)?.body()),
            Self::Shared(shared) => shared.get(kind, index)?,
            Self::Fixed32(numbers) => Item::Bits(u32::from_le_bytes(*numbers.get(index)?).into()),
            Self::Fixed64(numbers) => Item::Bits(u64::from_le_bytes(*numbers.get(index)?)),
            Self::Varints(arena, run) => Item::Bits(arena.varint(run, index)?),
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn iter(self, kind: Kind) -> ItemIter<'a> {
        let varint_at = match self {
            Self::Varints(arena, run) => arena.run(run).0.start,
            _ => 0,
        };
        ItemIter {
            items: self,
            kind,
            front: 0,
            back: self.len(),
            varint_at,
        }
    }

    /// Whether `field` is set if it holds these. With implicit presence, a zero does not count.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn count_as_set(self, field: &FieldDef) -> bool {
        if field.shape == Shape::Implicit {
            let value = self.get(field.kind, 0);
            value.is_some_and(|item| !item.is_zero(field.kind))
        } else {
            self.len() > 0
        }
    }

    /// The values in a form that a draft can own. Bytes and messages are shared, not copied.
    pub fn to_stored(self, kind: Kind) -> impl Iterator<Item = Stored> {
        self.iter(kind)
            .enumerate()
            .map(move |(index, item)| self.own(index, item))
    }

    /// As [`to_stored`](Self::to_stored) for the value at `index`; an empty message if it has none.
    #[inline]
    pub fn stored_at(self, kind: Kind, index: usize) -> Stored {
        match self.get(kind, index) {
            Some(item) => self.own(index, item),
            None => Stored::Message(OwnedBody::Empty),
        }
    }

    /// `item`, which is the value at `index`, sharing what it can with the place where it lies.
    #[inline]
    fn own(self, index: usize, item: Item<'_>) -> Stored {
        match (self, item) {
            (Self::Stored(stored), _) => stored[index].clone(),
            (Self::Shared(shared), _) => match shared.changed_at(index) {
                Some(changed) => changed.clone(),
                None => shared.original().own(index, item),
            },
            (Self::Slots(arena, _), Item::Bytes(bytes)) => Stored::part_of(&arena.input, bytes),
            _ => Stored::from(item),
        }
    }
}

#[derive(Clone)]
pub(crate) struct ItemIter<'a> {
    items: Items<'a>,
    kind: Kind,
    /// The values in `front..back` are still to come.
    front: usize,
    back: usize,
    /// Where in the input the next of some packed varints starts.
    varint_at: usize,
}

impl<'a> Iterator for ItemIter<'a> {
    type Item = Item<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Item<'a>> {
        if self.front == self.back {
            return None;
        }
        self.front += 1;
        match self.items {
            // Reading on from the last varint is quicker than finding each by its index.
            Items::Varints(arena, _) => {
                let (bits, next) = read_varint(&arena.input, self.varint_at)?;
                self.varint_at = next;
                Some(Item::Bits(bits))
            }
            items => items.get(self.kind, self.front - 1),
        }
    }

    fn nth(&mut self, skipped: usize) -> Option<Item<'a>> {
        if let Items::Varints(..) = self.items {
            // `varint_at` has to pass each of them.
            for _ in 0..skipped {
                self.next()?;
            }
        } else {
            self.front += skipped.min(self.len());
        }
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let remaining = self.back - self.front;
        (remaining, Some(remaining))
    }
}

impl DoubleEndedIterator for ItemIter<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.front == self.back {
            return None;
        }
        self.back -= 1;
        self.items.get(self.kind, self.back)
    }
}

impl ExactSizeIterator for ItemIter<'_> {}
