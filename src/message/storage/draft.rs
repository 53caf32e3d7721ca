//! Where edits live: a copy-on-write tree over the arena.
//!
//! A draft holds only the fields that were touched, and reads the rest from the decoded message
//! under it. So an edit costs what its path costs, and the encoder can copy all else as it was.

use std::sync::Arc;

use smallvec::SmallVec;

use super::shared::Shared;
use super::{Arena, Body, Content, Decoded, Entries, OwnedBody, RawMap, Slot, Stored};
use crate::schema::{FieldDef, MessageDef, Schema, Shape, UNKNOWN_FIELD};

/// A message that has been edited, or built from nothing.
#[derive(Clone)]
pub(crate) struct Draft {
    /// The decoded message that the edits lie over.
    base: Option<(Arc<Arena>, Slot)>,
    /// Sorted by field. Two fit inline: a step of an edit's path has one, and a map's entry two.
    edits: SmallVec<[Edit; 2]>,
    /// The serialized unknown fields, if they are no longer those of the base.
    pub unknown: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct Edit {
    /// The field's index.
    pub field: u16,
    pub content: Content,
}

impl Draft {
    pub const EMPTY: Self = Self {
        base: None,
        edits: SmallVec::new_const(),
        unknown: None,
    };

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn over(base: Option<(Arc<Arena>, Slot)>) -> Self {
        // Not from `EMPTY`, which would copy the room for edits too.
        Self {
            base,
            edits: SmallVec::new(),
            unknown: None,
        }
    }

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
        let at = self.position(field.index).ok()?;
        Some(&self.edits[at].content)
    }

    /// Where the edit of `field` is, or else where it would go.
    #[inline]
    fn position(&self, field: u16) -> Result<usize, usize> {
        // Messages are mostly built in order, so a new field goes last without a search.
        if self.edits.last().is_none_or(|last| last.field < field) {
            return Err(self.edits.len());
        }
        self.edits.binary_search_by_key(&field, |edit| edit.field)
    }

    /// Replaces what a field holds, and with that clears the rest of its oneof.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn replace(&mut self, schema: &Schema, field: &FieldDef, content: Content) -> &mut Content {
        if let Some(oneof) = field.oneof {
            let oneof = &schema.message_def(field.owner).oneofs[usize::from(oneof)];
            self.clear_oneof(&oneof.members, field.index);
        }
        self.put(field.index, content)
    }

    /// Unsets the members of a oneof before `chosen` gets a value.
    fn clear_oneof(&mut self, members: &[u16], chosen: u16) {
        self.edits.retain(|edit| !members.contains(&edit.field));
        let Some(base) = self.base() else { return };

        // Regular input holds one member at most. Irregular input may hold an earlier member that
        // the last one hid: it has no slot, but its bytes would be copied unless it is cleared.
        let is_regular = base.arena.is_regular(base.slot);
        if is_regular && base.slot_of(chosen).is_some() {
            return;
        }
        for &member in members.iter().filter(|&&member| member != chosen) {
            let has_slot = self
                .base()
                .is_some_and(|base| base.slot_of(member).is_some());
            if has_slot || !is_regular {
                self.put(member, Content::Cleared);
            }
        }
    }

    /// Sets what a field holds. The place is made first and the content written straight to it,
    /// because a processor stalls on copying what it has just put together.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put(&mut self, field: u16, content: Content) -> &mut Content {
        let place = self.place_for(field);
        *place = content;
        place
    }

    #[inline]
    fn place_for(&mut self, field: u16) -> &mut Content {
        let blank = || Edit {
            field,
            content: Content::Cleared,
        };
        let at = match self.position(field) {
            Ok(at) => at,
            Err(at) if at == self.edits.len() => {
                self.edits.push(blank());
                at
            }
            Err(at) => {
                self.edits.insert(at, blank());
                at
            }
        };
        &mut self.edits[at].content
    }

    /// Replaces the unknown fields with serialized ones.
    pub fn replace_unknown(&mut self, schema: &Schema, def: &MessageDef, unknown: Vec<u8>) {
        if self.unknown.is_none() {
            self.touch_refusing_fields(schema, def);
        }
        self.unknown = Some(unknown);
    }

    /// A value that a closed enum refused is an unknown field, but stands on the wire among its
    /// field's values. To be rid of it, the field gets an edit that has it written afresh.
    fn touch_refusing_fields(&mut self, schema: &Schema, def: &MessageDef) {
        // A clone, so that the base can be read while `self` changes.
        let Some((arena, slot)) = &self.base.clone() else {
            return;
        };
        let base = Decoded { arena, slot };
        let unknown_slots = base.slots_of(UNKNOWN_FIELD);
        for index in unknown_slots.iter().filter_map(|slot| slot.refused_by()) {
            let field = def.field(index);
            if field.is_repeated() {
                self.thaw(schema, field);
            } else if self.content(field).is_none() {
                let items = Body::Decoded(base).items(field);
                let value = items.to_stored(field.kind).next();
                self.put(field.index, value.map_or(Content::Cleared, Content::One));
            }
        }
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
            let entries = Entries::copy_of(RawMap::new(schema, field, body));
            Content::Map(Box::new(entries))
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
        let inner_base = match self.position(field.index) {
            Ok(at) if matches!(self.edits[at].content, Content::One(_)) => {
                return self.edits[at].content.draft_at(0);
            }
            // The field has been cleared, so its decoded message must not come back.
            Ok(_) => None,
            Err(_) => self.base().and_then(|base| {
                let slot = base.slot_of(field.index)?;
                Some((Arc::clone(base.arena), *slot))
            }),
        };
        let message = Stored::Message(OwnedBody::draft_over(inner_base));
        self.replace(schema, field, Content::One(message))
            .draft_at(0)
    }
}
