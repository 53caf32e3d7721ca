//! What a draft holds for one field.

use super::shared::Shared;
use super::{Draft, Entries, Items, Stored};
use crate::schema::{FieldDef, Kind};
use crate::wire::WireType;

/// All that one edited field holds. It is read as [`Items`].
#[derive(Clone)]
pub(crate) enum Content {
    /// Nothing, whatever the decoded message under the draft has.
    Cleared,
    /// The value of a singular field.
    One(Stored),
    /// A list of numbers, little-endian, each as wide as [`number_width`] says.
    Numbers(Vec<u8>),
    /// A list of anything else.
    Many(Vec<Stored>),
    Map(Box<Entries>),
    /// A list or map that is still in its arena. Before its length or a second element changes, it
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

impl Content {
    pub fn empty_list(field: &FieldDef) -> Self {
        if field.kind.is_number() {
            Self::Numbers(Vec::new())
        } else {
            Self::Many(Vec::new())
        }
    }

    #[inline]
    pub fn items(&self, field: &FieldDef) -> Items<'_> {
        match self {
            Self::Cleared => Items::NONE,
            Self::One(stored) => Items::Stored(std::slice::from_ref(stored)),
            Self::Numbers(bytes) if number_width(field) == 4 => Items::Fixed32(bytes.as_chunks().0),
            Self::Numbers(bytes) => Items::Fixed64(bytes.as_chunks().0),
            Self::Many(stored) => Items::Stored(stored),
            Self::Map(entries) => Items::Stored(entries.as_slice()),
            Self::Shared(shared) => Items::Shared(shared),
        }
    }

    /// A list that owns all of its elements, and so can change its length.
    #[inline]
    pub fn unshared(&mut self, field: &FieldDef) -> &mut Self {
        if let Self::Shared(shared) = self {
            *self = Self::Many(Items::Shared(shared).to_stored(field.kind).collect());
        }
        self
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
        match (self.unshared(field), element) {
            (Self::Numbers(bytes), Stored::Bits(bits)) if number_width(field) == 4 => {
                bytes.extend((bits as u32).to_le_bytes());
            }
            (Self::Numbers(bytes), Stored::Bits(bits)) => bytes.extend(bits.to_le_bytes()),
            (Self::Many(elements), element) => elements.push(element),
            _ => unreachable!("an element is checked against its list's kind"),
        }
    }

    /// Adds the elements of another list of the same field.
    pub fn append(&mut self, field: &FieldDef, items: Items<'_>) {
        match (self, items) {
            (Self::Numbers(bytes), Items::Fixed32(numbers)) => {
                bytes.extend_from_slice(numbers.as_flattened())
            }
            (Self::Numbers(bytes), Items::Fixed64(numbers)) => {
                bytes.extend_from_slice(numbers.as_flattened())
            }
            (Self::Many(elements), _) => elements.extend(items.to_stored(field.kind)),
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
            Self::Map(entries) => entries.get_mut(index),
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
