//! A short cut through `overlay` for the commonest edit: one string or message replaced where it
//! stands, however deep. Its slot says where that is, so the rest is copied without being read, and
//! only the lengths on the way to it are put right.

use std::ops::Range;

use smallvec::SmallVec;

use super::encode::Encoder;
use crate::message::{Body, Decoded, Draft, Item, Items, Slot};
use crate::schema::{FieldDef, Kind, MessageDef};

pub(super) struct Splice<'a> {
    base: Decoded<'a>,
    field: &'a FieldDef,
    old: &'a Slot,
    new: Item<'a>,
}

impl<'a> Splice<'a> {
    /// If the draft just replaces one length-delimited value, in input that hides no other value of its field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(def: &'a MessageDef, draft: &'a Draft) -> Option<Self> {
        let ([edit], None) = (draft.edits(), &draft.unknown) else {
            return None;
        };
        let (base, field) = (
            draft
                .base()
                .filter(|base| base.arena.is_regular(base.slot))?,
            def.field(edit.field),
        );
        let (old, new) = match edit.content.items(field) {
            Items::Shared(shared) => shared.replaced()?,
            Items::Stored([new]) if !field.is_repeated() => (base.slot_of(field.index)?, new),
            _ => return None,
        };
        let fits = match field.kind {
            Kind::Message => true,
            Kind::String | Kind::Bytes => old.is_plain() && !new.item().is_zero(field.kind),
            _ => false,
        };
        fits.then(|| Self {
            base,
            field,
            old,
            new: new.item(),
        })
    }

    pub fn write(mut self, encoder: &mut Encoder<'a>) {
        let (input, whole) = (
            &self.base.arena.input,
            self.base.arena.first_span(self.base.slot),
        );
        let mut around = SmallVec::<[Range<usize>; 8]>::new();
        while let Some(inner) = self.inner(encoder) {
            around.push(self.old_span());
            self = inner;
        }
        let (old, copy_start) = (self.old_span(), encoder.out.position());
        encoder.out.raw(&input[whole.start..old.start]);
        let before = encoder.out.len();
        match self.new {
            Item::Message(body) => {
                encoder.message(encoder.schema.message_def(self.field.message_id()), body)
            }
            new => encoder.out.raw(new.bytes()),
        }
        for span in [old.clone()].into_iter().chain(around.into_iter().rev()) {
            // A length that changes its width lengthens all the values around it too.
            let length = span.len() - old.len() + encoder.out.len() - before;
            encoder
                .out
                .correct_length(copy_start + (span.start - whole.start), length);
        }
        encoder.out.raw(&input[old.end..whole.end]);
    }

    /// The next splice inward, if the new value is the old one with just that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn inner(&self, encoder: &Encoder<'a>) -> Option<Self> {
        let Item::Message(Body::Draft(draft)) = self.new else {
            return None;
        };
        let inner = Self::of(encoder.schema.message_def(self.field.message_id()), draft)?;
        inner
            .base
            .is(Decoded {
                arena: self.base.arena,
                slot: self.old,
            })
            .then_some(inner)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn old_span(&self) -> Range<usize> {
        if self.field.kind == Kind::Message {
            self.base.arena.first_span(self.old)
        } else {
            self.old.range()
        }
    }
}
