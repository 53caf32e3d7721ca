//! What a draft holds for one field.

use super::shared::Shared;
use super::{Draft, Entries, Items, Stored};
use crate::schema::{FieldDef, Kind};
use crate::wire::WireType;

/// All that one edited field holds. It is read as [`Items`].
///
/// A list of no element or one, which most lists are, needs no allocation. Longer ones are boxed,
/// so that they do not make every edit larger.
#[derive(Clone)]
#[allow(clippy::box_collection)]
pub(crate) enum Content {
    /// Nothing, whatever the decoded message under the draft has.
    Cleared,
    /// The value of a singular field, or a list's only element.
    One(Stored),
    /// A list of numbers, little-endian, each as wide as [`number_width`] says.
    Numbers(Box<Vec<u8>>),
    /// A list of anything else.
    Many(Box<Vec<Stored>>),
    Map(Box<Entries>),
    /// A list or map that is still in its arena. Before its length or many elements change, it
    /// turns into one of the above.
    Shared(Box<Shared>),
}

/// Four bytes for what is that wide on the wire, so that floats cost no more than they must.
#[inline]
pub(crate) fn number_width(field: &FieldDef) -> usize {
    if field.kind.wire_type() == WireType::Fixed32 {
        4
    } else {
        8
    }
}

/// Adds to the bytes of [`Content::Numbers`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn push_number(bytes: &mut Vec<u8>, field: &FieldDef, bits: u64) {
    if number_width(field) == 4 {
        bytes.extend_from_slice(&(bits as u32).to_le_bytes());
    } else {
        bytes.extend_from_slice(&bits.to_le_bytes());
    }
}

impl Content {
    #[inline]
    pub fn items(&self, field: &FieldDef) -> Items<'_> {
        match self {
            Self::Cleared => Items::NONE,
            Self::One(stored) => Items::Stored(std::slice::from_ref(stored)),
            Self::Numbers(bytes) if number_width(field) == 4 => Items::Fixed32(bytes.as_chunks().0),
            Self::Numbers(bytes) => Items::Fixed64(bytes.as_chunks().0),
            Self::Many(stored) => Items::Stored(stored),
            Self::Map(entries) => Items::Entries(entries.as_slice()),
            Self::Shared(shared) => Items::Shared(shared),
        }
    }

    /// A list as [`Numbers`](Self::Numbers) or [`Many`](Self::Many), in which form it can be
    /// changed in any way, with room for `additional` elements.
    #[inline]
    pub fn with_room(&mut self, field: &FieldDef, additional: usize) -> &mut Self {
        match self {
            Self::Numbers(bytes) => bytes.reserve(additional * number_width(field)),
            Self::Many(elements) => elements.reserve(additional),
            _ => self.spread(field, additional),
        }
        self
    }

    /// As [`with_room`](Self::with_room), for a change that adds nothing.
    #[inline]
    pub fn unshared(&mut self, field: &FieldDef) -> &mut Self {
        self.with_room(field, 0)
    }

    /// Moves the elements of a list from any other form to a vector.
    fn spread(&mut self, field: &FieldDef, additional: usize) {
        let capacity = self.items(field).len() + additional;
        let vector = if field.kind.is_number() {
            Self::Numbers(Box::new(Vec::with_capacity(capacity * number_width(field))))
        } else {
            Self::Many(Box::new(Vec::with_capacity(capacity)))
        };
        match std::mem::replace(self, vector) {
            Self::Cleared => {}
            Self::One(only) => self.push(field, only),
            shared => self.append(field, shared.items(field)),
        }
    }

    /// Whether the element at `index` can be changed as things are.
    #[inline]
    pub fn can_change(&self, index: usize) -> bool {
        match self {
            Self::Shared(shared) => shared.can_change(index),
            _ => true,
        }
    }

    /// Adds to the end of a list.
    #[inline]
    pub fn push(&mut self, field: &FieldDef, element: Stored) {
        match (&mut *self, element) {
            (Self::Cleared, element) => *self = Self::One(element),
            (Self::Numbers(bytes), Stored::Bits(bits)) => push_number(bytes, field, bits),
            (Self::Many(elements), element) => elements.push(element),
            (Self::One(_) | Self::Shared(_), element) => self.spread_and_push(field, element),
            _ => unreachable!("an element is checked against its list's kind"),
        }
    }

    #[inline(never)]
    fn spread_and_push(&mut self, field: &FieldDef, element: Stored) {
        // A list that gets a second element is likely to get more.
        self.spread(field, 3);
        self.push(field, element);
    }

    /// Adds the elements of another list of the same field.
    pub fn append(&mut self, field: &FieldDef, items: Items<'_>) {
        match (self.with_room(field, items.len()), items) {
            (Self::Numbers(bytes), Items::Fixed32(numbers)) => {
                bytes.extend_from_slice(numbers.as_flattened())
            }
            (Self::Numbers(bytes), Items::Fixed64(numbers)) => {
                bytes.extend_from_slice(numbers.as_flattened())
            }
            (list, _) => {
                for element in items.to_stored(field.kind) {
                    list.push(field, element);
                }
            }
        }
    }

    /// The message at `index` of a singular field, a list, or a map's entries. It must be one that
    /// [can change](Self::can_change).
    #[inline]
    pub fn draft_at(&mut self, index: usize) -> &mut Draft {
        let stored = match self {
            Self::One(stored) => Some(stored),
            Self::Many(elements) => elements.get_mut(index),
            Self::Map(entries) => return entries.entry_mut(index),
            Self::Shared(shared) => {
                Some(shared.change(index, |items| items.stored_at(Kind::Message, index)))
            }
            Self::Cleared | Self::Numbers(_) => None,
        };
        match stored {
            Some(Stored::Message(body)) => body.draft_mut(),
            _ => unreachable!("the field's kind and the index have been checked"),
        }
    }
}
