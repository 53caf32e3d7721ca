//! The encoder.

use super::message_set;
use super::splice::Splice;
use crate::error::Result;
use crate::message::{Body, Decoded, Item, Items, Key, Map, MessageRef, count_while, sort_entries};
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
    let mut encoder = Encoder {
        schema: message.schema,
        style,
        max_size: limits.max_size(),
        out,
        sorted: Vec::new(),
    };
    encoder.message(message.def, message.body);
    limits.check_size(encoder.out.len())?;
    Ok(encoder.out.finish())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn likely_length(body: Body<'_>) -> usize {
    body.base()
        .map_or(0, |base| base.arena.first_span(base.slot).len())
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
    pub(super) fn message(&mut self, def: &'a MessageDef, body: Body<'a>) {
        match body {
            Body::Decoded(decoded) if self.style != Style::AsRead && !def.is_message_set => {
                self.decoded(def, decoded)
            }
            _ => self.any_message(def, body),
        }
    }

    fn any_message(&mut self, def: &'a MessageDef, body: Body<'a>) {
        match (body, body.base().filter(|_| self.style == Style::AsRead)) {
            (Body::Decoded(_), Some(base)) => base
                .arena
                .spans(base.slot)
                .for_each(|span| self.out.raw(&base.arena.input[span])),
            (Body::Draft(draft), Some(base)) => match Splice::of(def, draft) {
                Some(splice) => splice.write(self),
                None => self.overlay(def, draft, base),
            },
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
        while let [slot, rest @ ..] = slots {
            let Some(field) = def.fields.get(usize::from(slot.field())) else {
                return self.all_unknown(def, Body::Decoded(message));
            };
            if field.packed || field.shape == Shape::Map {
                let own;
                (own, slots) =
                    slots.split_at(1 + count_while(rest, |next| next.field() == slot.field()));
                match field.packed {
                    true => self.packed(field, arena.items(field, own)),
                    false => self.map(field, Body::Decoded(message), Items::Slots(arena, own)),
                }
            } else {
                self.slot(
                    def,
                    field,
                    Decoded { arena, slot },
                    field.shape == Shape::Implicit,
                );
                slots = rest;
            }
        }
    }

    /// The value in one slot, which `value` stands for even if it is no message.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn slot(
        &mut self,
        def: &'a MessageDef,
        field: &'a FieldDef,
        value: Decoded<'a>,
        skips_zero: bool,
    ) {
        let (Decoded { arena, slot }, kind) = (value, field.kind);
        match kind {
            Kind::Message => {
                let frame = self.out.open(field.number, arena.first_span(slot).len());
                self.message(
                    self.schema.message_def(field.message_id()),
                    Body::Decoded(value),
                );
                self.out.close(frame);
            }
            Kind::String | Kind::Bytes if slot.is_plain() => {
                if !(skips_zero && slot.range().is_empty()) {
                    self.out
                        .delimited_span(field.number, &arena.input, slot.range());
                }
            }
            _ if kind.is_number() && slot.is_plain() => {
                let bits = kind.canonical(slot.bits());
                if !(skips_zero && bits == 0) {
                    self.number(field, bits);
                }
            }
            _ => self.field(
                def,
                field,
                Body::empty(),
                arena.items(field, std::slice::from_ref(slot)),
            ),
        }
    }

    fn field(
        &mut self,
        def: &'a MessageDef,
        field: &'a FieldDef,
        owner: Body<'a>,
        items: Items<'a>,
    ) {
        match field.shape {
            Shape::Map => self.map(field, owner, items),
            _ if field.packed => self.packed(field, items),
            _ => items
                .iter(field.kind)
                .for_each(|item| self.element(def, field, item)),
        }
    }

    fn map(&mut self, field: &'a FieldDef, owner: Body<'a>, entries: Items<'a>) {
        let def = self.schema.message_def(field.message_id());
        if self.style != Style::Canonical {
            return Map::new(self.schema, field, owner)
                .entries()
                .for_each(|entry| self.entry(def, field, entry));
        }
        let first = self.sorted.len();
        sort_entries(def.key_and_value().0, entries, &mut self.sorted);
        for at in first..self.sorted.len() {
            self.entry(def, field, self.sorted[at].1);
        }
        self.sorted.truncate(first);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry(&mut self, def: &'a MessageDef, map: &FieldDef, entry: Body<'a>) {
        let frame = self.out.open(map.number, likely_length(entry));
        if self.style == Style::AsRead {
            self.any_message(def, entry);
        } else if let Body::Decoded(decoded @ Decoded { arena, .. }) = entry
            && let Some([key_slot, value_slot]) = decoded.key_and_value()
        {
            let (key, value) = def.key_and_value();
            self.slot(
                def,
                key,
                Decoded {
                    arena,
                    slot: key_slot,
                },
                false,
            );
            self.slot(
                def,
                value,
                Decoded {
                    arena,
                    slot: value_slot,
                },
                false,
            );
        } else {
            self.entry_fields(def, entry);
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
            Item::Message(body) if field.kind == Kind::Group || def.is_message_set => {
                self.group(field, body)
            }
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
        let number = if field.kind == Kind::Group {
            field.number
        } else {
            message_set::ITEM
        };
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
        match field.kind.wire_type() {
            WireType::Varint => self
                .out
                .tag_and_varint(field.number, WireType::Varint, bits),
            fixed => {
                self.out.tag(field.number, fixed);
                self.out.number(fixed, bits);
            }
        }
    }

    /// A list of numbers, which must not be empty, as one run.
    pub(super) fn packed(&mut self, field: &FieldDef, items: Items<'a>) {
        let likely_length = match (items, field.kind.wire_type()) {
            _ if self.out.len() > self.max_size => return,
            (Items::Fixed32(numbers), _) => {
                return self.out.delimited(field.number, numbers.as_flattened());
            }
            (Items::Fixed64(numbers), WireType::Fixed64) => {
                return self.out.delimited(field.number, numbers.as_flattened());
            }
            (Items::Varints(arena, run), _) => match arena.run(run) {
                // Varints of one byte can only be written one way, but a bool has to be 0 or 1.
                (run, count) if run.len() == count && field.kind != Kind::Bool => {
                    return self.out.delimited_span(field.number, &arena.input, run);
                }
                (run, _) => run.len(),
            },
            _ => items.len(),
        };
        let (frame, kind) = (self.out.open(field.number, likely_length), field.kind);
        match items {
            Items::Varints(arena, run) => {
                arena
                    .varints(run)
                    .for_each(|bits| self.out.varint(kind.canonical(bits)));
            }
            _ => items.iter(kind).for_each(|item| {
                self.out
                    .number(kind.wire_type(), kind.canonical(item.bits()))
            }),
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
        body.unknown(def)
            .for_each(|(number, payload)| self.out.field(number, payload));
    }
}
