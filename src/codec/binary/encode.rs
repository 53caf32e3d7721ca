//! The encoder.

use super::message_set;
use crate::error::Result;
use crate::message::{Body, Decoded, Item, Items, Key, Map, MessageRef, count_while};
use crate::schema::{FieldDef, Kind, Limits, MessageDef, Schema, Shape};
use crate::wire::{WireType, Writer};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// Whatever was decoded and not edited is copied.
    AsRead,
    /// Written afresh as C++ would, but with maps in their own order.
    Regular,
    /// Written afresh as C++ would in its deterministic mode.
    Canonical,
}

pub(crate) fn encode(message: MessageRef<'_>, style: Style, limits: Limits) -> Result<Vec<u8>> {
    // Some room for edits, so that a small one does not make the whole output move.
    let out = Writer::with_capacity(likely_length(message.body) + 128);
    let mut encoder = Encoder { schema: message.schema, style, max_size: limits.max_size(), out, sorted: Vec::new() };
    encoder.message(message.def, message.body);
    limits.check_size(encoder.out.len())?;
    Ok(encoder.out.finish())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn likely_length(body: Body<'_>) -> usize {
    body.base().map_or(0, |base| base.arena.first_span(base.slot).len())
}

pub(super) struct Encoder<'a> {
    pub schema: &'a Schema,
    pub out: Writer,
    style: Style,
    max_size: usize,
    /// The entries of the maps that are being written, innermost last.
    sorted: Vec<(Key<'a>, Body<'a>)>,
}

impl<'a> Encoder<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn message(&mut self, def: &'a MessageDef, body: Body<'a>) {
        match body {
            Body::Decoded(decoded) if self.style != Style::AsRead && !def.is_message_set => self.decoded(def, decoded),
            _ => self.any_message(def, body),
        }
    }

    fn any_message(&mut self, def: &'a MessageDef, body: Body<'a>) {
        match (body, body.base().filter(|_| self.style == Style::AsRead)) {
            (Body::Decoded(_), Some(base)) => {
                base.arena.spans(base.slot).for_each(|span| self.out.raw(&base.arena.input[span]))
            }
            (Body::Draft(draft), Some(base)) => self.overlay(def, draft, base),
            (_, None) if def.is_map_entry => self.entry_fields(def, body),
            (_, None) => {
                for (field, items) in body.populated(def) {
                    self.field(def, field, body, items);
                }
                self.unknown(def, body);
            }
        }
    }

    /// The same as [`any_message`](Self::any_message) for the usual case, straight from the slots.
    fn decoded(&mut self, def: &'a MessageDef, message: Decoded<'a>) {
        let (arena, mut slots) = (message.arena, message.slots());
        while let [slot, ..] = slots {
            let Some(field) = def.fields.get(usize::from(slot.field)) else {
                return self.unknown(def, Body::Decoded(message));
            };
            let mut taken = 1;
            match field.kind {
                Kind::Message if field.shape != Shape::Map => {
                    let frame = self.out.open(field.number, arena.first_span(slot).len());
                    self.message(self.schema.message_def(field.message_id()), Body::Decoded(Decoded { arena, slot }));
                    self.out.close(frame);
                }
                Kind::String | Kind::Bytes => {
                    let bytes = arena.item(field.kind, slot).bytes();
                    if !bytes.is_empty() || field.shape != Shape::Implicit {
                        self.out.delimited(field.number, bytes);
                    }
                }
                kind if field.is_repeated() || kind == Kind::Group => {
                    taken = count_while(slots, |next| next.field == slot.field);
                    self.field(def, field, Body::Decoded(message), arena.items(field, &slots[..taken]));
                }
                kind => {
                    let bits = kind.canonical(slot.bits());
                    if bits != 0 || field.shape != Shape::Implicit {
                        self.number(field, bits);
                    }
                }
            }
            slots = &slots[taken..];
        }
    }

    fn field(&mut self, def: &'a MessageDef, field: &'a FieldDef, owner: Body<'a>, items: Items<'a>) {
        match field.shape {
            Shape::Map => self.map(field, owner, items),
            _ if field.packed => self.packed(field, items),
            _ => items.iter(field.kind).for_each(|item| self.element(def, field, item)),
        }
    }

    fn map(&mut self, field: &'a FieldDef, owner: Body<'a>, entries: Items<'a>) {
        let def = self.schema.message_def(field.message_id());
        if self.style != Style::Canonical {
            return Map::new(self.schema, field, owner).entries().for_each(|entry| self.entry(def, field, entry));
        }
        if entries.len() == 1 {
            return entries.iter(Kind::Message).for_each(|entry| self.entry(def, field, entry.body()));
        }
        let first = self.sorted.len();
        Map::sort_into(def.key_and_value().0, entries, &mut self.sorted);
        for at in first..self.sorted.len() {
            self.entry(def, field, self.sorted[at].1);
        }
        self.sorted.truncate(first);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry(&mut self, def: &'a MessageDef, map: &FieldDef, entry: Body<'a>) {
        let frame = self.out.open(map.number, likely_length(entry));
        match self.style {
            Style::AsRead => self.any_message(def, entry),
            _ => self.entry_fields(def, entry),
        }
        self.out.close(frame);
    }

    /// An entry's key and value are both written, zero or not.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry_fields(&mut self, def: &'a MessageDef, entry: Body<'a>) {
        let (key, value) = def.key_and_value();
        self.element(def, key, entry.item(key));
        self.element(def, value, entry.item(value));
        self.unknown(def, entry);
    }

    /// One value with its tag, as a field of `def`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn element(&mut self, def: &MessageDef, field: &'a FieldDef, item: Item<'a>) {
        // Edits can share one large value many times over, so stop once the output is refused anyway.
        if self.out.len() > self.max_size {
            return;
        }
        match item {
            Item::Bits(bits) => self.number(field, field.kind.canonical(bits)),
            Item::Message(body) if field.kind == Kind::Group || def.is_message_set => self.group(field, body),
            Item::Message(body) => self.nested(field.number, field, body),
            _ => self.out.delimited(field.number, item.bytes()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn nested(&mut self, number: u32, field: &FieldDef, body: Body<'a>) {
        let frame = self.out.open(number, likely_length(body));
        self.message(self.schema.message_def(field.message_id()), body);
        self.out.close(frame);
    }

    /// A group, or an item of a message set.
    #[cold]
    fn group(&mut self, field: &FieldDef, body: Body<'a>) {
        let number = if field.kind == Kind::Group { field.number } else { message_set::ITEM };
        self.out.tag(number, WireType::StartGroup);
        if field.kind == Kind::Group {
            self.message(self.schema.message_def(field.message_id()), body);
        } else {
            self.out.tag(message_set::TYPE_ID, WireType::Varint);
            self.out.varint(field.number.into());
            self.nested(message_set::MESSAGE, field, body);
        }
        self.out.tag(number, WireType::EndGroup);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self, field: &FieldDef, bits: u64) {
        let wire_type = field.kind.wire_type();
        self.out.tag(field.number, wire_type);
        self.out.number(wire_type, bits);
    }

    /// A list of numbers, which must not be empty, as one run.
    pub(super) fn packed(&mut self, field: &FieldDef, items: Items<'a>) {
        let likely_length = match (items, field.kind.wire_type()) {
            _ if self.out.len() > self.max_size => return,
            (Items::Fixed32(numbers), _) => return self.out.delimited(field.number, numbers.as_flattened()),
            (Items::Fixed64(numbers), WireType::Fixed64) => {
                return self.out.delimited(field.number, numbers.as_flattened());
            }
            (Items::Varints(arena, run), _) => match arena.varints(run) {
                // Varints of one byte can only be written one way, but a bool has to be 0 or 1.
                (run, count) if run.len() == count && field.kind != Kind::Bool => {
                    return self.out.delimited(field.number, run);
                }
                (run, _) => run.len(),
            },
            _ => items.len(),
        };
        let frame = self.out.open(field.number, likely_length);
        for item in items.iter(field.kind) {
            self.out.number(field.kind.wire_type(), field.kind.canonical(item.bits()));
        }
        self.out.close(frame);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn unknown(&mut self, def: &'a MessageDef, body: Body<'a>) {
        if !body.lacks_unknown() {
            self.all_unknown(def, body);
        }
    }

    #[cold]
    fn all_unknown(&mut self, def: &'a MessageDef, body: Body<'a>) {
        body.unknown(def).for_each(|(number, payload)| self.out.field(number, payload));
    }
}
