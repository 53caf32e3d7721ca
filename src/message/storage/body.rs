//! A message without its type, borrowed or owned: one way to read it, edited or not.

use triomphe::Arc;

use super::draft::Edit;
use super::{Arena, Decoded, Draft, Item, Items, SharedArena, Slot, count_while};
use crate::schema::{FieldDef, MessageDef, Shape, UNKNOWN_FIELD};

/// A borrowed message without its type.
#[derive(Clone, Copy)]
pub(crate) enum Body<'a> {
    Decoded(Decoded<'a>),
    Draft(&'a Draft),
}

/// An owned [`Body`]. Clones share everything until one is edited.
#[derive(Clone)]
pub(crate) enum OwnedBody {
    /// No field is set. This spares a new message an allocation.
    Empty,
    Decoded(Arc<Arena>, Slot),
    Draft(Arc<Draft>),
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
        if let Self::Draft(_) = self
            && let Some(item) = self.items(field).get(field.kind, 0)
        {
            return item;
        }
        Item::default_of(field)
    }

    /// The key of a map's entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn key(self, key: &'a FieldDef) -> Item<'a> {
        if let Self::Decoded(entry) = self
            && let Some([key_slot, _]) = entry.key_and_value()
        {
            return entry.arena.item(key.kind, key_slot);
        }
        self.looked_up(key)
    }

    /// The key and the value of a map's entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn key_and_value(self, key: &'a FieldDef, value: &'a FieldDef) -> (Item<'a>, Item<'a>) {
        if let Self::Decoded(entry) = self
            && let Some([key_slot, value_slot]) = entry.key_and_value()
        {
            return (
                entry.arena.item(key.kind, key_slot),
                entry.arena.item(value.kind, value_slot),
            );
        }
        (self.looked_up(key), self.looked_up(value))
    }

    /// [`item`](Self::item) out of line, so that loops over ordinary map entries stay small.
    #[inline(never)]
    fn looked_up(self, field: &'a FieldDef) -> Item<'a> {
        self.item(field)
    }

    /// Whether `field` counts as set.
    pub fn has(self, field: &FieldDef) -> bool {
        if let Self::Decoded(decoded) = self
            && !field.is_repeated()
        {
            let Some(slot) = decoded.slot_of(field.index) else {
                return false;
            };
            return field.shape != Shape::Implicit
                || !decoded.arena.item(field.kind, slot).is_zero(field.kind);
        }
        self.items(field).count_as_set(field)
    }

    /// The fields that are set, in order of number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn populated(self, def: &'a MessageDef) -> impl Iterator<Item = (&'a FieldDef, Items<'a>)> {
        PopulatedFields(self.stored(def))
    }

    /// As [`populated`](Self::populated), but also with cleared fields, and with zeros that do not
    /// count as set.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn stored(self, def: &'a MessageDef) -> StoredFields<'a> {
        let base = self.base();
        let edits = match self {
            Self::Draft(draft) => draft.edits(),
            Self::Decoded(_) => &[],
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

impl OwnedBody {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn body(&self) -> Body<'_> {
        match self {
            Self::Empty => Body::empty(),
            Self::Decoded(arena, slot) => Body::Decoded(Decoded { arena, slot }),
            Self::Draft(draft) => Body::Draft(draft),
        }
    }

    /// A draft without edits over `base`, or over nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn draft_over(base: Option<(Arc<Arena>, Slot)>) -> Self {
        Self::Draft(Arc::new(Draft::over(base)))
    }

    /// The message as a draft that no clone shares. Its first edit makes it one.
    #[inline]
    pub fn draft_mut(&mut self) -> &mut Draft {
        match self {
            Self::Empty => *self = Self::draft_over(None),
            Self::Decoded(..) => {
                // The arena is moved out, which spares two changes to its atomic count.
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

/// Merges a message's slots with its edits; both are sorted by field.
pub(crate) struct StoredFields<'a> {
    def: &'a MessageDef,
    arena: Option<&'a Arc<Arena>>,
    slots: &'a [Slot],
    edits: &'a [Edit],
}

impl<'a> StoredFields<'a> {
    /// Takes the next field if it is the usual case: a single value in the arena, with no edit to
    /// come. That needs no [`Items`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn next_if_single(&mut self) -> Option<(&'a FieldDef, Item<'a>)> {
        let (slot, rest) = self.slots.split_first()?;
        if !self.edits.is_empty() {
            return None;
        }
        let arena = self.arena?;
        let field = self.def.fields.get(usize::from(slot.field()))?;
        if field.is_repeated() {
            return None;
        }
        self.slots = rest;
        Some((field, arena.item(field.kind, slot)))
    }
}

impl<'a> Iterator for StoredFields<'a> {
    type Item = (&'a FieldDef, Items<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        if self.slots.is_empty() && self.edits.is_empty() {
            return None;
        }
        // `UNKNOWN_FIELD` is above every index, so it also serves for a side that has run out.
        // It names no field, which ends the iteration.
        let next_decoded = self
            .slots
            .first()
            .map_or(UNKNOWN_FIELD, |slot| slot.field());
        let next_edited = self.edits.first().map_or(UNKNOWN_FIELD, |edit| edit.field);
        let index = next_decoded.min(next_edited);
        let field = self.def.fields.get(usize::from(index))?;

        // The field's slots are consumed even if an edit hides them.
        let slot_count = if field.is_repeated() {
            count_while(self.slots, |slot| slot.field() == index)
        } else {
            usize::from(next_decoded == index)
        };
        let slots = self.slots.split_off(..slot_count)?;
        let items = if next_edited == index {
            self.edits.split_off_first()?.content.items(field)
        } else {
            self.arena?.items(field, slots)
        };
        Some((field, items))
    }
}

/// The stored fields that count as set. `filter` would do, but its test is not inlined, and costs
/// the printers a call for every field.
struct PopulatedFields<'a>(StoredFields<'a>);

impl<'a> Iterator for PopulatedFields<'a> {
    type Item = (&'a FieldDef, Items<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (field, items) = self.0.next()?;
            if items.count_as_set(field) {
                return Some((field, items));
            }
        }
    }
}
