//! Gives irregular input the meaning that protobuf defines for it: fields are sorted, the last
//! singular value or oneof member wins, singular messages merge, and packed runs join.
//!
//! It works from the outermost message inward, so all occurrences of a message meet once, and no
//! slot is copied twice however deep the merging goes. Regular parts of the input are passed over.

use crate::message::{Arena, OwnedBody, Slot};
use crate::schema::{Entry, FieldDef, MessageDef, Order, Schema, Shape, UNKNOWN_FIELD};
use crate::wire::WireType;

/// The outermost message, with all blocks in order.
#[cold]
pub(super) fn normalise(
    schema: &Schema,
    mut arena: Arena,
    def: &MessageDef,
    root: Slot,
) -> OwnedBody {
    let root_at = arena.slots.len();
    arena.slots.push(root);
    let mut waiting = vec![(def, root_at)];
    while let Some((def, at)) = waiting.pop() {
        let message = arena.slots[at];
        if !is_in_order(schema, &arena, def, &arena.slots[arena.block(&message)]) {
            let slots = arena.slots[arena.block(&message)].to_vec();
            let slots = rearrange(schema, &mut arena, def, slots);
            arena.slots[at] = new_block(&mut arena, &[message], slots);
        }
        for at in arena.block(&arena.slots[at]) {
            if let Some(field) = def.fields.get(usize::from(arena.slots[at].field()))
                && field.kind.is_message()
                && !arena.is_regular(&arena.slots[at])
            {
                waiting.push((schema.message_def(field.message_id()), at));
            }
        }
    }
    let root = arena.slots[root_at];
    OwnedBody::Decoded(arena.into(), root)
}

fn is_in_order(schema: &Schema, arena: &Arena, def: &MessageDef, slots: &[Slot]) -> bool {
    let mut order = Order::default();
    slots.iter().all(|slot| {
        let Some(field) = def.fields.get(usize::from(slot.field())) else {
            return !order.is_broken_by(&Entry::UNKNOWN);
        };
        let wire_type = if field.kind.is_number() && !slot.is_plain() {
            WireType::Delimited
        } else {
            field.kind.wire_type()
        };
        !order.is_broken_by(&Entry::new(field, wire_type))
            && !has_refused_value(schema, arena, field, slot)
    })
}

/// Whether `slot` is a map's entry whose closed enum refuses its value. C++ then keeps the whole
/// entry as an unknown field.
fn has_refused_value(schema: &Schema, arena: &Arena, field: &FieldDef, slot: &Slot) -> bool {
    if field.shape != Shape::Map
        || !schema
            .message_def(field.message_id())
            .key_and_value()
            .1
            .closed_enum
    {
        return false;
    }
    let is_refused = |part: &&Slot| part.field() == UNKNOWN_FIELD && part.refused_by().is_some();
    let last_value = arena.slots[arena.block(slot)]
        .iter()
        .rfind(|part| part.field() == 1 || is_refused(part));
    last_value.is_some_and(|value| is_refused(&value))
}

/// Turns a message's slots from the order of the wire into a regular block.
fn rearrange(
    schema: &Schema,
    arena: &mut Arena,
    def: &MessageDef,
    mut slots: Vec<Slot>,
) -> Vec<Slot> {
    let field_of = |slot: &Slot| def.fields.get(usize::from(slot.field()));
    for slot in &mut slots {
        if field_of(slot).is_some_and(|field| has_refused_value(schema, arena, field, slot)) {
            *slot = Slot::span(slot.field(), arena.first_span(slot)).refused();
        }
    }
    if def.is_map_entry
        && let Some(value) = slots.iter().rposition(|slot| slot.field() == 1)
    {
        // A refused value that a later one replaced would, as an unknown field, come last and win.
        slots = (0..)
            .zip(slots)
            .filter(|(at, slot)| {
                *at > value || field_of(slot).is_some() || slot.refused_by().is_none()
            })
            .map(|(_, slot)| slot)
            .collect();
    }
    drop_replaced_oneof_members(def, &mut slots);
    slots.sort_by_key(|slot| slot.field());

    let mut block = Vec::with_capacity(slots.len());
    for run in slots.chunk_by(|a, b| a.field() == b.field()) {
        match field_of(&run[0]).filter(|_| run.len() > 1) {
            Some(field) if field.shape == Shape::List && field.kind.is_number() => {
                run.iter()
                    .for_each(|slot| unpack(arena, field, slot, &mut block));
            }
            Some(field) if !field.is_repeated() && field.kind.is_message() => {
                let merged = run
                    .iter()
                    .flat_map(|occurrence| &arena.slots[arena.block(occurrence)])
                    .copied()
                    .collect();
                block.push(new_block(arena, run, merged));
            }
            Some(field) if !field.is_repeated() => block.extend(run.last()),
            _ => block.extend(run),
        }
    }
    block
}

/// Keeps, of each oneof, only the last unbroken run of one member.
fn drop_replaced_oneof_members(def: &MessageDef, slots: &mut Vec<Slot>) {
    // Per oneof, going backwards: nothing seen yet, the member that wins, or `UNKNOWN_FIELD` once
    // another member has been passed.
    let mut winners = vec![None; def.oneofs.len()];
    slots.reverse();
    slots.retain(|slot| {
        let Some(oneof) = def
            .fields
            .get(usize::from(slot.field()))
            .and_then(|field| field.oneof)
        else {
            return true;
        };
        let winner = winners[usize::from(oneof)].get_or_insert(slot.field());
        if *winner != slot.field() {
            *winner = UNKNOWN_FIELD;
        }
        *winner == slot.field()
    });
    slots.reverse();
}

/// Appends one slot for each number in `slot`.
fn unpack(arena: &Arena, field: &FieldDef, slot: &Slot, block: &mut Vec<Slot>) {
    let number = |bits| Slot::number(field.index, bits);
    match field.kind.wire_type() {
        _ if slot.is_plain() => block.push(*slot),
        WireType::Fixed32 => block.extend(
            arena
                .bytes(slot)
                .as_chunks()
                .0
                .iter()
                .map(|bytes| number(u32::from_le_bytes(*bytes).into())),
        ),
        WireType::Fixed64 => block.extend(
            arena
                .bytes(slot)
                .as_chunks()
                .0
                .iter()
                .map(|bytes| number(u64::from_le_bytes(*bytes))),
        ),
        _ => block.extend(arena.varints(slot).map(number)),
    }
}

/// The slot of one message that holds `slots`, and was read from the bytes of all `occurrences`.
fn new_block(arena: &mut Arena, occurrences: &[Slot], slots: Vec<Slot>) -> Slot {
    let spans: Vec<_> = occurrences
        .iter()
        .flat_map(|occurrence| arena.spans(occurrence))
        .collect();
    let (field, first) = (occurrences[0].field(), arena.slots.len());
    arena.slots.extend(slots);
    match &spans[1..] {
        [] => arena.message_slot(field, first, spans[0].clone()),
        later => arena.merged_message_slot(field, first, spans[0].clone(), later),
    }
}
