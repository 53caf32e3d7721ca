//! The encoder.
//!
//! A message is written in one of three ways:
//!
//! - copied, if it was decoded and the [`Style`] keeps its bytes;
//! - copied around its edits, by `splice` or `overlay`, if it has been edited since;
//! - afresh, field by field, if it was built from nothing or the style asks for that.

use triomphe::Arc;

use super::group::{close_group, open_group};
use super::splice::Splice;
use crate::error::Result;
use crate::message::{
    Arena, Body, Content, Decoded, Draft, Item, Items, Key, Map, MessageRef, SharedArena, Slot,
    count_while, sort_entries,
};
use crate::schema::{FieldDef, Kind, Limits, MessageDef, MessageDefs, Schema, Shape, Way};
use crate::wire::{Pieces, WireType, Writer};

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
    // Not by way of `encode_into`: a small message would feel the writer's moves.
    let out = Writer::with_capacity(room_for(message));
    let mut encoder = Encoder::new(message.schema, style, limits, out);
    encoder.message(message.def, message.body);
    limits.check_size(encoder.out.len())?;
    Ok(encoder.out.finish())
}

/// Appends to `buffer`, which an error leaves as it was.
pub(super) fn encode_into(
    message: MessageRef<'_>,
    style: Style,
    limits: Limits,
    buffer: &mut Vec<u8>,
) -> Result<()> {
    append_to(buffer, room_for(message), limits, |out| {
        with_encoder(out, message.schema, style, limits, |encoder| {
            encoder.message(message.def, message.body)
        });
        Ok(())
    })
}

/// With some room for edits, so that a small one does not make the whole output move.
#[inline]
fn room_for(message: MessageRef<'_>) -> usize {
    likely_length(message.body) + 128
}

/// Has `write` append one message of about `room` bytes to `buffer`, which an error leaves as it was.
#[inline]
pub(super) fn append_to(
    buffer: &mut Vec<u8>,
    room: usize,
    limits: Limits,
    write: impl FnOnce(&mut Writer) -> Result<()>,
) -> Result<()> {
    let start = buffer.len();
    let mut out = Writer::appending(std::mem::take(buffer), room);
    let outcome = write(&mut out).and_then(|()| limits.check_size(out.len() - start));
    if outcome.is_err() {
        out.rewind(start);
    }
    *buffer = out.finish();
    outcome
}

/// Lends `write` an encoder that goes on after what `out` has.
#[inline]
pub(super) fn with_encoder<'a>(
    out: &mut Writer,
    schema: &'a Schema,
    style: Style,
    limits: Limits,
    write: impl FnOnce(&mut Encoder<'a>),
) {
    // The encoder holds the writer itself, which spares each write a step through a pointer.
    let mut encoder = Encoder::new(schema, style, limits, std::mem::take(out));
    write(&mut encoder);
    *out = encoder.out;
}

/// As [`encode`], without a copy of the long parts of a large message's input.
pub(super) fn encode_in_pieces(message: MessageRef<'_>, style: Style) -> Result<Pieces> {
    const LARGE: usize = 1 << 16;
    let length = likely_length(message.body);
    let mut out = match message.body.base() {
        Some(base) if length >= LARGE => Writer::borrowing_from(&base.arena.input),
        _ => Writer::with_capacity(length),
    };
    let limits = message.schema.limits();
    with_encoder(&mut out, message.schema, style, limits, |encoder| {
        encoder.message(message.def, message.body)
    });
    limits.check_size(out.len())?;
    Ok(out.finish_in_pieces())
}

/// The length that a message had when it was decoded, as a guess at the one it will have.
#[cfg_attr(not(debug_assertions), inline(always))]
fn likely_length(body: Body<'_>) -> usize {
    body.base()
        .map_or(0, |base| base.arena.first_span(base.slot).len())
}

pub(super) struct Encoder<'a> {
    pub schema: &'a Schema,
    defs: MessageDefs<'a>,
    pub out: Writer,
    style: Style,
    max_size: usize,
    /// The entries of the maps that are being written, innermost last.
    sorted: Vec<(Key<'a>, Body<'a>)>,
}

impl<'a> Encoder<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(schema: &'a Schema, style: Style, limits: Limits, out: Writer) -> Self {
        Self {
            schema,
            defs: schema.message_defs(),
            style,
            max_size: out.len().saturating_add(limits.max_size()),
            out,
            sorted: Vec::new(),
        }
    }

    /// The fields of a message, without a tag or a length around them.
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
        if self.style == Style::AsRead
            && let Some(base) = body.base()
        {
            match body {
                Body::Decoded(_) => {
                    for span in base.arena.spans(base.slot) {
                        self.out.raw(&base.arena.input[span]);
                    }
                }
                Body::Draft(draft) => match Splice::of(def, draft) {
                    Some(splice) => splice.write(self),
                    None => self.overlay(def, draft, base),
                },
            }
        } else if let Body::Draft(draft) = body
            && draft.base().is_none()
            && !def.is_map_entry
        {
            self.built(def, draft);
        } else if def.is_map_entry {
            self.entry_fields(def, body);
        } else {
            for (field, items) in body.populated(def) {
                self.field(def, field, body, items);
            }
            self.unknown(def, body);
        }
    }

    /// Writes a decoded message afresh as [`any_message`](Self::any_message) would, but straight
    /// from its slots, which is quicker.
    fn decoded(&mut self, def: &'a MessageDef, message: Decoded<'a>) {
        let arena = message.arena;
        let mut slots = message.slots();
        while let [slot, rest @ ..] = slots {
            // Unknown fields come last in a block.
            let Some(field) = def.fields.get(usize::from(slot.field())) else {
                return self.all_unknown(def, Body::Decoded(message));
            };
            slots = if self.usual_slot(field, arena, slot) {
                rest
            } else {
                self.other_slots(def, field, message, slots)
            };
        }
    }

    /// Writes the value in one slot with its tag, if it is of a usual kind. Says whether it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn usual_slot(&mut self, field: &'a FieldDef, arena: &'a Arc<Arena>, slot: &'a Slot) -> bool {
        let emit = &field.emit;
        if emit.keeps_varint(slot.bits()) && slot.is_plain() {
            self.out
                .tag_and_varint(field.number, WireType::Varint, slot.bits());
            return true;
        }
        if emit.is_nested {
            self.nested(field, Body::Decoded(Decoded { arena, slot }));
            return true;
        }
        match emit.way {
            Way::Span if slot.is_plain() && !slot.range().is_empty() => {
                self.out
                    .delimited_span(field.number, &arena.input, slot.range());
            }
            Way::Fixed if slot.is_plain() && slot.bits() != 0 => self.number(field, slot.bits()),
            // A run is all of its list.
            Way::Packed if !slot.is_plain() => {
                self.packed(field, arena.items(field, std::slice::from_ref(slot)));
            }
            _ => return false,
        }
        true
    }

    /// Writes the first of `slots`, which belongs to `field` of `owner`, and gives those that are
    /// left. Out of line, so that the loop over the usual ones keeps its state in registers.
    #[inline(never)]
    fn other_slots(
        &mut self,
        def: &'a MessageDef,
        field: &'a FieldDef,
        owner: Decoded<'a>,
        slots: &'a [Slot],
    ) -> &'a [Slot] {
        // A packed list and a map need all their slots at once. Anything else goes one by one.
        let mut count = 1;
        if field.packed || field.shape == Shape::Map {
            count += count_while(&slots[1..], |next| next.field() == field.index);
        }
        let (own, later) = slots.split_at(count);
        let items = owner.arena.items(field, own);
        if items.count_as_set(field) {
            self.field(def, field, Body::Decoded(owner), items);
        }
        later
    }

    /// The same for a message that was built from nothing, straight from its edits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn built(&mut self, def: &'a MessageDef, draft: &'a Draft) {
        for edit in draft.edits() {
            let field = def.field(edit.field);
            match &edit.content {
                Content::One(value) if !field.packed => {
                    let item = value.wire_item();
                    if field.shape != Shape::Implicit || !item.is_zero(field.kind) {
                        self.element(def, field, item);
                    }
                }
                content => {
                    let items = content.items(field);
                    if items.len() > 0 {
                        self.field(def, field, Body::Draft(draft), items);
                    }
                }
            }
        }
        self.unknown(def, Body::Draft(draft));
    }

    /// All `items` of one field of `owner`.
    fn field(
        &mut self,
        def: &'a MessageDef,
        field: &'a FieldDef,
        owner: Body<'a>,
        items: Items<'a>,
    ) {
        if field.shape == Shape::Map {
            self.map(field, owner, items);
        } else if field.packed {
            self.packed(field, items);
        } else {
            for item in items.iter(field.kind) {
                self.element(def, field, item);
            }
        }
    }

    fn map(&mut self, field: &'a FieldDef, owner: Body<'a>, entries: Items<'a>) {
        let def = self.defs.get(field.message_id());
        if self.style != Style::Canonical {
            for entry in Map::new(self.schema, field, owner).entries() {
                self.entry(def, field, entry);
            }
            return;
        }
        // Maps inside the entries push onto `sorted` too, so it is indexed and not borrowed.
        let start = self.sorted.len();
        let (key_field, _) = def.key_and_value();
        sort_entries(key_field, entries, &mut self.sorted);
        for at in start..self.sorted.len() {
            let (_, entry) = self.sorted[at];
            self.entry(def, field, entry);
        }
        self.sorted.truncate(start);
    }

    /// One entry of `map`, whose entries are of type `def`, with its tag.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry(&mut self, def: &'a MessageDef, map: &FieldDef, entry: Body<'a>) {
        let frame = self.out.open(map.number, likely_length(entry));
        if let Body::Draft(draft) = entry
            && let Some([key, value]) = draft.key_and_value()
        {
            let (key_field, value_field) = def.key_and_value();
            self.element(def, key_field, key.wire_item());
            self.element(def, value_field, value.wire_item());
        } else if self.style == Style::AsRead {
            self.any_message(def, entry);
        } else if let Body::Decoded(decoded) = entry
            && let Some([key_slot, value_slot]) = decoded.key_and_value()
        {
            let (key, value) = def.key_and_value();
            self.entry_slot(def, key, decoded.arena, key_slot);
            self.entry_slot(def, value, decoded.arena, value_slot);
        } else {
            self.entry_fields(def, entry);
        }
        self.out.close(frame);
    }

    /// The key or the value of a decoded entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry_slot(
        &mut self,
        def: &'a MessageDef,
        field: &'a FieldDef,
        arena: &'a Arc<Arena>,
        slot: &'a Slot,
    ) {
        if !self.usual_slot(field, arena, slot) {
            let items = Items::Slots(arena, std::slice::from_ref(slot));
            self.field(def, field, Body::empty(), items);
        }
    }

    /// An entry's key and value are both written, zero or not.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry_fields(&mut self, def: &'a MessageDef, entry: Body<'a>) {
        let (key, value) = def.key_and_value();
        self.element(def, key, entry.item(key));
        self.element(def, value, entry.item(value));
        self.unknown(def, entry);
    }

    /// Whether the output will be refused anyway. Edits can share one large value many times over,
    /// so writing on could exhaust the memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_too_large(&self) -> bool {
        self.out.len() > self.max_size
    }

    /// One value with its tag, as a field of `def`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn element(&mut self, def: &MessageDef, field: &'a FieldDef, item: Item<'a>) {
        if self.is_too_large() {
            return;
        }
        match item {
            Item::Bits(bits) => self.number(field, field.kind.canonical(bits)),
            Item::Message(body) if field.kind == Kind::Group || def.is_message_set => {
                self.group(field, body)
            }
            Item::Message(body) => self.nested(field, body),
            _ => self.out.delimited(field.number, item.bytes()),
        }
    }

    /// A length-delimited message in `field`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn nested(&mut self, field: &FieldDef, body: Body<'a>) {
        let frame = self.out.open(field.number, likely_length(body));
        self.message(self.defs.get(field.message_id()), body);
        self.out.close(frame);
    }

    /// A group, or an item of a message set.
    #[cold]
    fn group(&mut self, field: &FieldDef, body: Body<'a>) {
        let group = open_group(&mut self.out, field);
        self.message(self.defs.get(field.message_id()), body);
        close_group(&mut self.out, group);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self, field: &FieldDef, bits: u64) {
        self.out
            .tagged_number(field.number, field.kind.wire_type(), bits);
    }

    /// A list of numbers, which must not be empty, as one run.
    pub(super) fn packed(&mut self, field: &FieldDef, items: Items<'a>) {
        if self.is_too_large() {
            return;
        }
        let kind = field.kind;
        match items {
            // Numbers of fixed width are stored as they go on the wire.
            Items::Fixed32(numbers) => self.out.delimited(field.number, numbers.as_flattened()),
            Items::Fixed64(numbers) if kind.wire_type() == WireType::Fixed64 => {
                self.out.delimited(field.number, numbers.as_flattened());
            }
            Items::Varints(arena, run) => {
                // Varints of one byte can only be written one way, but a bool has to be 0 or 1.
                let (span, count) = arena.run(run);
                if span.len() == count && kind != Kind::Bool {
                    return self.out.delimited_span(field.number, &arena.input, span);
                }
                let frame = self.out.open(field.number, span.len());
                for bits in arena.varints(run) {
                    self.out.varint(kind.canonical(bits));
                }
                self.out.close(frame);
            }
            _ => {
                let frame = self.out.open(field.number, items.len());
                for item in items.iter(kind) {
                    self.out
                        .number(kind.wire_type(), kind.canonical(item.bits()));
                }
                self.out.close(frame);
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn unknown(&mut self, def: &'a MessageDef, body: Body<'a>) {
        if !body.lacks_unknown() {
            self.all_unknown(def, body);
        }
    }

    #[cold]
    fn all_unknown(&mut self, def: &'a MessageDef, body: Body<'a>) {
        for (number, payload) in body.unknown(def) {
            self.out.field(number, payload);
        }
    }
}
