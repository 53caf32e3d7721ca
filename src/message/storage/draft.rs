//! Where edits live: a copy-on-write tree over the arena.
//!
//! A draft holds only the fields that were touched, and reads the rest from the decoded message
//! under it. So an edit costs what its path costs, and the encoder can copy all else as it was.

use std::sync::Arc;

use bytes::Bytes;
use smallvec::SmallVec;

use super::arena::{Arena, Decoded, Slot};
use super::items::{Body, Item, Items, LossyText};
use super::keys::Entries;
use super::map::RawMap;
use super::shared::Shared;
use crate::schema::{FieldDef, Kind, MessageDef, Schema, Shape, UNKNOWN_FIELD};
use crate::wire::WireType;

/// An owned message without its type. Clones share everything until one is edited.
#[derive(Clone)]
pub(crate) enum OwnedBody {
    Empty,
    Decoded(Arc<Arena>, Slot),
    Draft(Arc<Draft>),
}

#[derive(Clone)]
pub(crate) struct Draft {
    base: Option<(Arc<Arena>, Slot)>,
    /// Sorted by field. A step of an edit's path has one, and a map's entry two.
    edits: SmallVec<[Edit; 2]>,
    /// The serialized unknown fields, if they are no longer those of the base.
    pub unknown: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct Edit {
    pub field: u16,
    pub content: Content,
}

/// All that one field holds.
#[derive(Clone)]
pub(crate) enum Content {
    Cleared,
    One(Stored),
    /// A list of numbers, little-endian, each as wide as [`number_width`] says.
    Numbers(Vec<u8>),
    /// A list of anything else.
    Many(Vec<Stored>),
    Map(Box<Entries>),
    /// A list or map that is still in its arena. It turns into one of the above to change its shape.
    Shared(Box<Shared>),
}

/// An owned [`Item`].
#[derive(Clone)]
pub(crate) enum Stored {
    Bits(u64),
    Text(Box<str>),
    Lossy(Box<LossyText>),
    Bytes(Bytes),
    Message(OwnedBody),
}

impl OwnedBody {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn body(&self) -> Body<'_> {
        match self {
            Self::Empty => Body::empty(),
            Self::Decoded(arena, slot) => Body::Decoded(Decoded { arena, slot }),
            Self::Draft(draft) => Body::Draft(draft),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn draft_over(base: Option<(Arc<Arena>, Slot)>) -> Self {
        // Not from `Draft::EMPTY`, which would copy the room for edits too.
        Self::Draft(Arc::new(Draft {
            base,
            edits: SmallVec::new(),
            unknown: None,
        }))
    }

    #[inline]
    pub fn draft_mut(&mut self) -> &mut Draft {
        match self {
            Self::Empty => *self = Self::draft_over(None),
            Self::Decoded(..) => {
                if let Self::Decoded(arena, slot) = std::mem::replace(self, Self::Empty) {
                    *self = Self::draft_over(Some((arena, slot)));
                }
            }
            Self::Draft(_) => {}
        }
        match self {
            Self::Draft(draft) => Arc::make_mut(draft),
            _ => unreachable!("it has just become a draft"),
        }
    }
}

impl Draft {
    pub const EMPTY: Self = Self {
        base: None,
        edits: SmallVec::new_const(),
        unknown: None,
    };

    /// A map's entry.
    pub fn entry(key: Stored, value: Stored) -> Self {
        let edit = |field, stored| Edit {
            field,
            content: Content::One(stored),
        };
        Self {
            edits: SmallVec::from_buf([edit(0, key), edit(1, value)]),
            ..Self::EMPTY
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn base(&self) -> Option<Decoded<'_>> {
        self.base
            .as_ref()
            .map(|(arena, slot)| Decoded { arena, slot })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// What `field` holds, if it has been touched.
    #[inline]
    pub fn content(&self, field: &FieldDef) -> Option<&Content> {
        self.position(field.index)
            .ok()
            .map(|at| &self.edits[at].content)
    }

    #[inline]
    fn position(&self, field: u16) -> Result<usize, usize> {
        match self.edits.last() {
            // Messages are mostly built in order.
            Some(last) if last.field >= field => {
                self.edits.binary_search_by_key(&field, |edit| edit.field)
            }
            _ => Err(self.edits.len()),
        }
    }

    /// Replaces what a field holds, and with that clears the rest of its oneof.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn replace(&mut self, schema: &Schema, field: &FieldDef, content: Content) -> &mut Content {
        if let Some(oneof) = field.oneof {
            self.clear_oneof(
                &schema.message_def(field.owner).oneofs[usize::from(oneof)].members,
                field.index,
            );
        }
        self.put(field.index, content)
    }

    fn clear_oneof(&mut self, members: &[u16], chosen: u16) {
        self.edits.retain(|edit| !members.contains(&edit.field));
        let Some(base) = self.base() else { return };
        // Irregular input may hold an earlier member that the last one hid.
        let is_regular = base.arena.is_regular(base.slot);
        if is_regular && base.slot_of(chosen).is_some() {
            return;
        }
        for &member in members.iter().filter(|&&member| member != chosen) {
            if !is_regular
                || self
                    .base()
                    .is_some_and(|base| base.slot_of(member).is_some())
            {
                self.put(member, Content::Cleared);
            }
        }
    }

    /// The content is written straight to its place: a processor stalls on copying what it has just put together.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put(&mut self, field: u16, content: Content) -> &mut Content {
        let place = self.place_for(field);
        *place = content;
        place
    }

    #[inline]
    fn place_for(&mut self, field: u16) -> &mut Content {
        let at = self.position(field).unwrap_or_else(|at| {
            match at == self.edits.len() {
                true => self.edits.push(Edit {
                    field,
                    content: Content::Cleared,
                }),
                false => self.edits.insert(
                    at,
                    Edit {
                        field,
                        content: Content::Cleared,
                    },
                ),
            }
            at
        });
        &mut self.edits[at].content
    }

    /// Replaces the unknown fields with serialized ones.
    pub fn replace_unknown(&mut self, schema: &Schema, def: &MessageDef, unknown: Vec<u8>) {
        // A value that a closed enum refused stands on the wire among its field's values, so that
        // field has to be written afresh.
        if let Some((arena, slot)) = self.base.clone().filter(|_| self.unknown.is_none()) {
            let base = Decoded {
                arena: &arena,
                slot: &slot,
            };
            for field in base
                .slots_of(UNKNOWN_FIELD)
                .iter()
                .filter_map(|slot| slot.refused_by())
                .map(|index| def.field(index))
            {
                if field.is_repeated() {
                    self.thaw(schema, field);
                } else if self.content(field).is_none() {
                    let value = Body::Decoded(base)
                        .items(field)
                        .to_stored(field.kind)
                        .next();
                    self.put(field.index, value.map_or(Content::Cleared, Content::One));
                }
            }
        }
        self.unknown = Some(unknown);
    }

    /// As [`thaw`](Self::thaw) for a list or a map, but it may stay [`Content::Shared`].
    #[inline]
    pub fn share(&mut self, schema: &Schema, field: &FieldDef) -> &mut Content {
        match self.position(field.index) {
            Ok(at) if matches!(self.edits[at].content, Content::Shared(_)) => {
                &mut self.edits[at].content
            }
            Ok(_) => self.thaw(schema, field),
            Err(_) => match self.base().and_then(|base| Shared::of(base, field)) {
                Some(shared) => self.put(field.index, Content::Shared(Box::new(shared))),
                None => self.thaw(schema, field),
            },
        }
    }

    /// What a list or a map holds, in a form that can be edited in place.
    #[inline]
    pub fn thaw(&mut self, schema: &Schema, field: &FieldDef) -> &mut Content {
        if let Ok(at) = self.position(field.index)
            && !matches!(
                self.edits[at].content,
                Content::Cleared | Content::Shared(_)
            )
        {
            return &mut self.edits[at].content;
        }
        let body = Body::Draft(self);
        let content = if field.shape == Shape::Map {
            Content::Map(Box::new(Entries::copy_of(RawMap::new(schema, field, body))))
        } else {
            let mut content = Content::empty_list(field);
            content.append(field, body.items(field));
            content
        };
        self.put(field.index, content)
    }

    /// The message in a singular field, which is set to an empty one if it was unset.
    #[inline]
    pub fn message_mut(&mut self, schema: &Schema, field: &FieldDef) -> &mut Draft {
        let base = match self.position(field.index) {
            Ok(at) if matches!(self.edits[at].content, Content::One(_)) => {
                return self.edits[at].content.draft_at(0);
            }
            Ok(_) => None,
            Err(_) => self.base().and_then(|base| {
                base.slot_of(field.index)
                    .map(|slot| (Arc::clone(base.arena), *slot))
            }),
        };
        self.replace(
            schema,
            field,
            Content::One(Stored::Message(OwnedBody::draft_over(base))),
        )
        .draft_at(0)
    }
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
        !matches!(self, Self::Shared(shared) if !shared.can_change(index))
    }

    /// Adds to the end of a list.
    #[inline]
    pub fn push(&mut self, field: &FieldDef, element: Stored) {
        match (self.unshared(field), element) {
            (Self::Numbers(bytes), Stored::Bits(bits)) if number_width(field) == 4 => {
                bytes.extend((bits as u32).to_le_bytes())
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
            (list, _) => items
                .to_stored(field.kind)
                .for_each(|element| list.push(field, element)),
        }
    }

    /// The message at `index` of a singular field, a list, or a map's entries, which [can change](Self::can_change).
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

impl Stored {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn item(&self) -> Item<'_> {
        match self {
            Self::Bits(bits) => Item::Bits(*bits),
            Self::Text(text) => Item::Text(text),
            Self::Lossy(lossy) => Item::Lossy(lossy),
            Self::Bytes(bytes) => Item::Bytes(bytes),
            Self::Message(body) => Item::Message(body.body()),
        }
    }
}

impl From<Item<'_>> for Stored {
    #[inline]
    fn from(item: Item<'_>) -> Self {
        match item {
            Item::Bits(bits) => Self::Bits(bits),
            Item::Text(text) => Self::Text(text.into()),
            Item::Lossy(lossy) => Self::Lossy(Box::new(lossy.clone())),
            Item::Bytes(bytes) => Self::Bytes(Bytes::copy_from_slice(bytes)),
            Item::Message(body) => Self::Message(body.to_owned_body()),
        }
    }
}
