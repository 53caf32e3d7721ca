//! Reading the unknown fields of a message.

use super::arena::Slot;
use super::items::Body;
use crate::schema::{Kind, MessageDef, UNKNOWN_FIELD};
use crate::wire::{Payload, Reader};

impl<'a> Body<'a> {
    /// A quick test for the usual case; `false` promises nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn lacks_unknown(self) -> bool {
        match self {
            Self::Draft(draft) if draft.unknown.is_some() => false,
            _ => self
                .base()
                .and_then(|base| base.slots().last())
                .is_none_or(|slot| slot.field() != UNKNOWN_FIELD),
        }
    }

    /// The number and payload of each unknown field.
    pub(crate) fn unknown(self, def: &'a MessageDef) -> impl Iterator<Item = (u32, Payload<'a>)> {
        let replaced = if let Self::Draft(draft) = self {
            draft.unknown.as_deref()
        } else {
            None
        };
        let decoded = self
            .base()
            .filter(|_| replaced.is_none())
            .into_iter()
            .flat_map(move |base| {
                let read =
                    move |slot: &'a Slot| match slot.refused_by().map(|index| def.field(index)) {
                        None => Reader::new(base.arena.bytes(slot))
                            .next()
                            .map(|field| (field.number, field.payload)),
                        Some(field) if field.kind == Kind::Enum => Some((
                            field.number,
                            Payload::Varint(field.kind.canonical(slot.bits())),
                        )),
                        Some(map) => Some((map.number, Payload::Delimited(base.arena.bytes(slot)))),
                    };
                base.slots_of(UNKNOWN_FIELD).iter().filter_map(read)
            });
        decoded.chain(
            Reader::new(replaced.unwrap_or_default()).map(|field| (field.number, field.payload)),
        )
    }
}
