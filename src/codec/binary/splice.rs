//! A short cut through `overlay` for each step of the commonest edit: one string or message replaced
//! where it stands. Its slot says where that is, so the rest is copied without being read.

use std::ops::Range;

use super::encode::Encoder;
use crate::message::{Decoded, Draft, Item, Items};
use crate::schema::{FieldDef, Kind, MessageDef};

pub(super) struct Splice<'a> {
    base: Decoded<'a>,
    field: &'a FieldDef,
    old: Range<usize>,
    new: Item<'a>,
}

impl<'a> Splice<'a> {
    /// If the draft just replaces one length-delimited value, in input that hides no other value of its field.
    #[inline]
    pub fn of(def: &'a MessageDef, draft: &'a Draft) -> Option<Self> {
        let ([edit], None) = (draft.edits(), &draft.unknown) else { return None };
        let (base, field) = (draft.base().filter(|base| !base.arena.irregular)?, def.field(edit.field));
        let (old, new) = match edit.content.items(field) {
            Items::Shared(shared) => shared.replaced()?,
            Items::Stored([new]) if !field.is_repeated() => (base.slot_of(field.index)?, new),
            _ => return None,
        };
        let old = match field.kind {
            Kind::Message => base.arena.first_span(old),
            Kind::String | Kind::Bytes if old.is_plain() && !new.item().is_zero(field.kind) => old.range(),
            _ => return None,
        };
        Some(Self { base, field, old, new: new.item() })
    }

    #[inline]
    pub fn write(self, encoder: &mut Encoder<'a>) {
        let (input, whole) = (&self.base.arena.input, self.base.arena.first_span(self.base.slot));
        // Of a length's bytes only the last has no high bit, and neither has the tag's last.
        let length_width = 1 + input[..self.old.start - 1].iter().rev().take_while(|&&byte| byte >= 0x80).count();
        encoder.out.raw(&input[whole.start..self.old.start - length_width]);
        let frame = encoder.out.open_value(self.old.len());
        match self.new {
            Item::Message(body) => encoder.message(encoder.schema.message_def(self.field.message_id()), body),
            new => encoder.out.raw(new.bytes()),
        }
        encoder.out.close(frame);
        encoder.out.raw(&input[self.old.end..whole.end]);
    }
}
