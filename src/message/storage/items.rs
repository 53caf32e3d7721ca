//! One way to read a message, whether it lies in an arena or has been edited.
//!
//! Everything here is raw: a number is its bits on the wire, and means something only beside its
//! field's kind. The codecs work at this level; `Value` is made from it.

use std::sync::Arc;

use super::arena::{Arena, Decoded, Slot, count_while};
use super::draft::{Draft, Edit, OwnedBody, Stored};
use super::shared::Shared;
use crate::schema::{DefaultValue, FieldDef, Kind, MessageDef, Shape, UNKNOWN_FIELD};
use crate::wire::read_varint;

/// A message without its type.
#[derive(Clone, Copy)]
pub(crate) enum Body<'a> {
    Decoded(Decoded<'a>),
    Draft(&'a Draft),
}

/// One value.
#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Bits(u64),
    Text(&'a str),
    Lossy(&'a LossyText),
    Bytes(&'a [u8]),
    Message(Body<'a>),
}

/// All values of one field: none, one, a list's elements, or a map's entries, repeated keys too.
#[derive(Clone, Copy)]
pub(crate) enum Items<'a> {
    Slots(&'a Arc<Arena>, &'a [Slot]),
    Stored(&'a [Stored]),
    Shared(&'a Shared),
    Fixed32(&'a [[u8; 4]]),
    Fixed64(&'a [[u8; 8]]),
    Varints(&'a Arena, &'a Slot),
}

/// A proto2 string that is not UTF-8: the bytes to encode, and the text to show.
#[derive(Clone)]
pub(crate) struct LossyText {
    pub bytes: Box<[u8]>,
    pub text: Box<str>,
}

impl LossyText {
    pub fn new(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.into(),
            text: String::from_utf8_lossy(bytes).into(),
        }
    }
}

impl<'a> Body<'a> {
    pub fn empty() -> Self {
        static EMPTY: Draft = Draft::EMPTY;
        Self::Draft(&EMPTY)
    }

    /// The decoded message that this one is, or was before its edits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn base(self) -> Option<Decoded<'a>> {
        match self {
            Self::Decoded(decoded) => Some(decoded),
            Self::Draft(draft) => draft.base(),
        }
    }

    /// What is stored for `field`, which may be a zero that does not count as set.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn items(self, field: &FieldDef) -> Items<'a> {
        if let Self::Draft(draft) = self
            && let Some(content) = draft.content(field)
        {
            return content.items(field);
        }
        match self.base() {
            Some(base) => base.arena.items(field, base.slots_of(field.index)),
            None => Items::NONE,
        }
    }

    /// The value of a singular field, or its default.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn item(self, field: &'a FieldDef) -> Item<'a> {
        if let Self::Decoded(decoded) = self
            && let Some(slot) = decoded.slot_of(field.index)
        {
            return decoded.arena.item(field.kind, slot);
        }
        self.edited_or_default(field)
    }

    #[inline]
    fn edited_or_default(self, field: &'a FieldDef) -> Item<'a> {
        let edited = if let Self::Draft(_) = self {
            self.items(field).get(field.kind, 0)
        } else {
            None
        };
        edited.unwrap_or_else(|| Item::default_of(field))
    }

    /// The key of a map's entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn key(self, key: &'a FieldDef) -> Item<'a> {
        if let Self::Decoded(entry) = self
            && let Some([first, _]) = entry.key_and_value()
        {
            return entry.arena.item(key.kind, first);
        }
        self.looked_up(key)
    }

    /// The key and the value of a map's entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn key_and_value(self, key: &'a FieldDef, value: &'a FieldDef) -> (Item<'a>, Item<'a>) {
        if let Self::Decoded(entry) = self
            && let Some([first, second]) = entry.key_and_value()
        {
            return (
                entry.arena.item(key.kind, first),
                entry.arena.item(value.kind, second),
            );
        }
        (self.looked_up(key), self.looked_up(value))
    }

    #[inline(never)]
    fn looked_up(self, field: &'a FieldDef) -> Item<'a> {
        self.item(field)
    }

    pub fn has(self, field: &FieldDef) -> bool {
        match self {
            Self::Decoded(decoded) if !field.is_repeated() => {
                decoded.slot_of(field.index).is_some_and(|slot| {
                    field.shape != Shape::Implicit
                        || !decoded.arena.item(field.kind, slot).is_zero(field.kind)
                })
            }
            _ => self.items(field).count_as_set(field),
        }
    }

    /// The fields that are set, in order of number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn populated(self, def: &'a MessageDef) -> impl Iterator<Item = (&'a FieldDef, Items<'a>)> {
        self.stored(def)
            .filter(|(field, items)| items.count_as_set(field))
    }

    /// As [`populated`](Self::populated), but with zeros that do not count as set, and cleared fields.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn stored(self, def: &'a MessageDef) -> StoredFields<'a> {
        let base = self.base();
        let edits = if let Self::Draft(draft) = self {
            draft.edits()
        } else {
            &[]
        };
        StoredFields {
            def,
            arena: base.map(|base| base.arena),
            slots: base.map_or(&[], Decoded::slots),
            edits,
        }
    }

    pub fn to_owned_body(self) -> OwnedBody {
        match self {
            Self::Decoded(decoded) => OwnedBody::Decoded(Arc::clone(decoded.arena), *decoded.slot),
            Self::Draft(draft) => OwnedBody::Draft(Arc::new(draft.clone())),
        }
    }
}

/// Merges a message's slots with its edits; both are sorted by field.
pub(crate) struct StoredFields<'a> {
    def: &'a MessageDef,
    arena: Option<&'a Arc<Arena>>,
    slots: &'a [Slot],
    edits: &'a [Edit],
}

impl<'a> StoredFields<'a> {
    /// Takes the next field if it is the usual case, a single value in the arena, which needs no [`Items`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_if_single(&mut self) -> Option<(&'a FieldDef, Item<'a>)> {
        let ([slot, rest @ ..], [], Some(arena)) = (self.slots, self.edits, self.arena) else {
            return None;
        };
        let field = self
            .def
            .fields
            .get(usize::from(slot.field()))
            .filter(|field| !field.is_repeated())?;
        self.slots = rest;
        Some((field, arena.item(field.kind, slot)))
    }
}

impl<'a> Iterator for StoredFields<'a> {
    type Item = (&'a FieldDef, Items<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let decoded = self
            .slots
            .first()
            .map_or(UNKNOWN_FIELD, |slot| slot.field());
        let edited = self.edits.first().map_or(UNKNOWN_FIELD, |edit| edit.field);
        let index = decoded.min(edited);
        let field = self.def.fields.get(usize::from(index))?;
        let count = match field.is_repeated() {
            true => count_while(self.slots, |slot| slot.field() == index),
            false => usize::from(decoded == index),
        };
        let slots = self.slots.split_off(..count)?;
        let items = match edited == index {
            true => self.edits.split_off_first()?.content.items(field),
            false => self.arena?.items(field, slots),
        };
        Some((field, items))
    }
}

impl<'a> Item<'a> {
    #[inline]
    pub fn default_of(field: &'a FieldDef) -> Self {
        match &field.default {
            _ if field.kind.is_message() => Self::Message(Body::empty()),
            DefaultValue::Bits(bits) => Self::Bits(*bits),
            DefaultValue::Text(text) => Self::Text(text),
            DefaultValue::Bytes(bytes) => Self::Bytes(bytes),
        }
    }

    /// Whether a field with implicit presence takes this for unset. `-0.0` is no zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_zero(self, kind: Kind) -> bool {
        match self {
            Self::Bits(bits) => kind.canonical(bits) == 0,
            Self::Message(_) => false,
            _ => self.bytes().is_empty(),
        }
    }

    /// The bits of a number; zero for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bits(self) -> u64 {
        if let Self::Bits(bits) = self { bits } else { 0 }
    }

    /// The bytes of a string or bytes value; none for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Lossy(lossy) => &lossy.bytes,
            Self::Bytes(bytes) => bytes,
            Self::Bits(_) | Self::Message(_) => &[],
        }
    }

    /// A string, with U+FFFD for what is not UTF-8; empty for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn text(self) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Lossy(lossy) => &lossy.text,
            _ => "",
        }
    }

    /// A message; an empty one for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn body(self) -> Body<'a> {
        if let Self::Message(body) = self {
            body
        } else {
            Body::empty()
        }
    }
}

impl<'a> Items<'a> {
    pub const NONE: Self = Self::Stored(&[]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn len(self) -> usize {
        match self {
            Self::Slots(_, slots) => slots.len(),
            Self::Stored(stored) => stored.len(),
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
            Self::Shared(shared) => shared.get(kind, index)?,
            Self::Fixed32(numbers) => Item::Bits(u32::from_le_bytes(*numbers.get(index)?).into()),
            Self::Fixed64(numbers) => Item::Bits(u64::from_le_bytes(*numbers.get(index)?)),
            Self::Varints(arena, run) => Item::Bits(arena.varint(run, index)?),
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn iter(self, kind: Kind) -> ItemIter<'a> {
        let varint_at = if let Self::Varints(arena, run) = self {
            arena.run(run).0.start
        } else {
            0
        };
        ItemIter {
            items: self,
            kind,
            front: 0,
            back: self.len(),
            varint_at,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn count_as_set(self, field: &FieldDef) -> bool {
        match field.shape {
            Shape::Implicit => self
                .get(field.kind, 0)
                .is_some_and(|item| !item.is_zero(field.kind)),
            _ => self.len() > 0,
        }
    }

    /// The values in a form that a draft can own. Bytes and messages are shared, not copied.
    pub fn to_stored(self, kind: Kind) -> impl Iterator<Item = Stored> {
        self.iter(kind)
            .enumerate()
            .map(move |(index, item)| self.own(index, item))
    }

    /// As [`to_stored`](Self::to_stored) for one value, or an empty message if there is none at `index`.
    #[inline]
    pub fn stored_at(self, kind: Kind, index: usize) -> Stored {
        self.get(kind, index)
            .map_or(Stored::Message(OwnedBody::Empty), |item| {
                self.own(index, item)
            })
    }

    #[inline]
    fn own(self, index: usize, item: Item<'_>) -> Stored {
        match (self, item) {
            (Self::Stored(stored), _) => stored[index].clone(),
            (Self::Shared(shared), _) => shared
                .changed_at(index)
                .cloned()
                .unwrap_or_else(|| shared.original().own(index, item)),
            (Self::Slots(arena, _), Item::Bytes(bytes)) => {
                Stored::Bytes(arena.input.slice_ref(bytes))
            }
            _ => Stored::from(item),
        }
    }
}

#[derive(Clone)]
pub(crate) struct ItemIter<'a> {
    items: Items<'a>,
    kind: Kind,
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
            Items::Varints(arena, _) => {
                let bits;
                (bits, self.varint_at) = read_varint(&arena.input, self.varint_at)?;
                Some(Item::Bits(bits))
            }
            items => items.get(self.kind, self.front - 1),
        }
    }

    fn nth(&mut self, skipped: usize) -> Option<Item<'a>> {
        match self.items {
            Items::Varints(..) => (0..skipped).try_for_each(|_| self.next().map(drop))?,
            _ => self.front += skipped.min(self.len()),
        }
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.back - self.front, Some(self.back - self.front))
    }
}

impl DoubleEndedIterator for ItemIter<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.back = self
            .back
            .checked_sub(1)
            .filter(|&last| last >= self.front)?;
        self.items.get(self.kind, self.back)
    }
}

impl ExactSizeIterator for ItemIter<'_> {}
