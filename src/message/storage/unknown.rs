//! Reading the unknown fields of a message.

use super::{Arena, Body, Slot};
use crate::schema::{Kind, MessageDef, UNKNOWN_FIELD};
use crate::wire::{Payload, Reader};

impl<'a> Body<'a> {
    /// A quick test for the usual case; `false` promises nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn lacks_unknown(self) -> bool {
        if self.replaced_unknown().is_some() {
            return false;
        }
        let Some(base) = self.base().filter(|base| base.arena.has_unknown) else {
            return true;
        };
        // Unknown fields come last in a block.
        let last_slot = base.slots().last();
        last_slot.is_none_or(|slot| slot.field() != UNKNOWN_FIELD)
    }

    /// The number and payload of each unknown field.
    pub fn unknown(self, def: &'a MessageDef) -> impl Iterator<Item = (u32, Payload<'a>)> {
        // The fields are either a draft's or the decoded ones. The other source is left empty.
        let (base, serialized) = match self.replaced_unknown() {
            Some(serialized) => (None, serialized),
            None => (self.base(), &[][..]),
        };
        let decoded = base.into_iter().flat_map(move |base| {
            let slots = base.slots_of(UNKNOWN_FIELD).iter();
            slots.filter_map(move |slot| read_unknown(def, base.arena, slot))
        });
        let replaced = Reader::new(serialized).map(|field| (field.number, field.payload));
        decoded.chain(replaced)
    }

    /// The serialized unknown fields that an edit has put in the place of the decoded ones.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn replaced_unknown(self) -> Option<&'a [u8]> {
        match self {
            Self::Draft(draft) => draft.unknown(),
            Self::Decoded(_) => None,
        }
    }
}

/// The number and payload of the unknown field in `slot`.
fn read_unknown<'a>(def: &MessageDef, arena: &'a Arena, slot: &Slot) -> Option<(u32, Payload<'a>)> {
    let Some(index) = slot.refused_by() else {
        let field = Reader::new(arena.bytes(slot)).next()?;
        return Some((field.number, field.payload));
    };
    // A closed enum refused a number, or else the value of a map's entry, which is kept entirely.
    let field = def.field(index);
    let payload = if field.kind == Kind::Enum {
        Payload::Varint(field.kind.canonical(slot.bits()))
    } else {
        Payload::Delimited(arena.bytes(slot))
    };
    Some((field.number, payload))
}
