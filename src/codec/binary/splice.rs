//! A short cut through `overlay` for the commonest edit: strings and messages replaced where they
//! stand. Their slots say where that is, so the rest of the message is copied without being read.

use std::ops::Range;

use super::encode::Encoder;
use crate::message::{Decoded, Draft, Edit, Item, Items};
use crate::schema::{Kind, MessageDef};

/// Whether every edit replaces one length-delimited value, in input whose fields are in order.
pub(super) fn can_splice(def: &MessageDef, draft: &Draft, base: Decoded<'_>) -> bool {
    !base.arena.irregular
        && draft.unknown.is_none()
        && draft.edits().iter().all(|edit| replacement(def, edit, base).is_some())
}

/// Where the old value lies, and the new one.
#[inline]
fn replacement<'a>(def: &MessageDef, edit: &'a Edit, base: Decoded<'a>) -> Option<(Range<usize>, Item<'a>)> {
    let field = def.field(edit.field);
    let (old, new) = match edit.content.items(field) {
        Items::Shared(shared) => shared.replaced().map(|(old, new)| (old, new.item()))?,
        items if !field.is_repeated() && items.count_as_set(field) => {
            (base.slot_of(field.index)?, items.get(field.kind, 0)?)
        }
        _ => return None,
    };
    match field.kind {
        Kind::Message => Some((base.arena.first_span(old), new)),
        Kind::String | Kind::Bytes if old.is_plain() => Some((old.range(), new)),
        _ => None,
    }
}

impl<'a> Encoder<'a> {
    pub(super) fn splice(&mut self, def: &'a MessageDef, draft: &'a Draft, base: Decoded<'a>) {
        let (input, mut rest) = (&base.arena.input, base.arena.first_span(base.slot));
        for edit in draft.edits() {
            let Some((old, new)) = replacement(def, edit, base) else { continue };
            // Of a length's bytes only the last has no high bit, and neither has the tag's last.
            let length_width = 1 + input[..old.start - 1].iter().rev().take_while(|&&byte| byte >= 0x80).count();
            self.out.raw(&input[rest.start..old.start - length_width]);
            let frame = self.out.open_value(old.len());
            match new {
                Item::Message(body) => self.message(self.schema.message_def(def.field(edit.field).message_id()), body),
                _ => self.out.raw(new.bytes()),
            }
            self.out.close(frame);
            rest.start = old.end;
        }
        self.out.raw(&input[rest]);
    }
}
