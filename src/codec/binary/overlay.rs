//! Encodes an edited message so that only the edited fields differ from the bytes it was read from.
//!
//! An edited field is written where it stood, and a new one before the first field with a higher
//! number. All else is copied, however oddly it was encoded.

use std::ops::Range;

use smallvec::SmallVec;

use super::diagnose::known_field;
use super::encode::Encoder;
use super::message_set;
use crate::message::{Body, Decoded, Draft, Item, Items};
use crate::schema::{FieldDef, MessageDef, Shape, UNKNOWN_FIELD};
use crate::wire::{Payload, Reader, WireField};

enum Piece<'a> {
    Kept(Range<usize>),
    /// An old value of the field that has the edit with this index.
    Replaced(usize, WireField<'a>),
    /// Where the edit with this index goes if its field is nowhere in the input.
    Gap(usize),
}

/// How far one edited field has been written.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// How many of the field's old values are still to come, and how many there were.
    occurrences_left: usize,
    occurrences: usize,
    written: usize,
}

impl<'a> Encoder<'a> {
    pub(super) fn overlay(&mut self, def: &'a MessageDef, draft: &'a Draft, base: Decoded<'a>) {
        let mut progress =
            SmallVec::<[Progress; 4]>::from_elem(Progress::default(), draft.edits().len());
        for piece in cut(def, draft, base, &mut progress) {
            let (index, old) = match piece {
                Piece::Kept(span) => {
                    self.out.raw(&base.arena.input[span]);
                    continue;
                }
                Piece::Gap(index) if progress[index].occurrences > 0 => continue,
                Piece::Gap(index) => (index, None),
                Piece::Replaced(index, old) => (index, Some(old)),
            };
            let (edit, progress) = (&draft.edits()[index], &mut progress[index]);
            let field = def.field(edit.field);
            if progress.occurrences_left == progress.occurrences && draft.unknown.is_none() {
                self.refused_values(def, field, base);
            }
            progress.occurrences_left = progress.occurrences_left.saturating_sub(1);
            self.edited(
                def,
                field,
                edit.content.items(field),
                old.map(|old| (old, base)),
                progress,
            );
        }
        if let Some(unknown) = &draft.unknown {
            self.out.raw(unknown);
        }
    }

    /// Writes the part of an edited field that belongs in the place of its `old` value.
    fn edited(
        &mut self,
        def: &'a MessageDef,
        field: &'a FieldDef,
        items: Items<'a>,
        old: Option<(WireField<'a>, Decoded<'a>)>,
        progress: &mut Progress,
    ) {
        if field.is_repeated() && !field.kind.is_number() {
            return self.some_elements(def, field, items, old, progress);
        }
        let is_written = items.count_as_set(field) || def.is_map_entry;
        if progress.occurrences_left > 0 || !is_written {
            return;
        }
        // A list of numbers stays packed, or unpacked, as it was.
        match old.map_or(field.packed, |(old, _)| {
            field.shape == Shape::List && matches!(old.payload, Payload::Delimited(_))
        }) {
            true => self.packed(field, items),
            false => items
                .iter(field.kind)
                .for_each(|item| self.element(def, field, item)),
        }
    }

    /// Lines a list's elements up with its old values, so that those which stayed are copied.
    fn some_elements(
        &mut self,
        def: &'a MessageDef,
        field: &'a FieldDef,
        items: Items<'a>,
        mut old: Option<(WireField<'a>, Decoded<'a>)>,
        progress: &mut Progress,
    ) {
        let is_last = progress.occurrences_left == 0;
        while let Some(item) = items.get(field.kind, progress.written) {
            let surplus = (items.len() - progress.written).cmp(&(progress.occurrences_left + 1));
            let stayed = old.take_if(|(old, _)| is_same(item, old.payload));
            match &stayed {
                Some((old, base)) => self.out.raw(&base.arena.input[old.span.clone()]),
                None if surplus.is_lt() => return,
                None => self.element(def, field, item),
            }
            progress.written += 1;
            if !is_last && (stayed.is_some() || surplus.is_eq()) {
                return;
            }
        }
    }

    /// Values that the field's closed enum refused are unknown fields, and outlive an edit. They go
    /// first, so that the edit also wins for a reader who knows them.
    fn refused_values(&mut self, def: &'a MessageDef, field: &FieldDef, base: Decoded<'a>) {
        if base.arena.has_unknown {
            let unknown = base
                .slots_of(UNKNOWN_FIELD)
                .iter()
                .zip(Body::Decoded(base).unknown(def));
            for (_, (number, payload)) in
                unknown.filter(|(slot, _)| slot.refused_by() == Some(field.index))
            {
                self.out.field(number, payload);
            }
        }
    }
}

fn is_same(item: Item<'_>, old: Payload<'_>) -> bool {
    let (Payload::Delimited(old) | Payload::Group(old)) = old else {
        return false;
    };
    match item {
        Item::Message(Body::Decoded(decoded)) => decoded
            .source()
            .is_some_and(|source| std::ptr::eq(source, old)),
        Item::Message(Body::Draft(_)) => false,
        _ => std::ptr::eq(item.bytes(), old) || item.bytes() == old,
    }
}

/// Splits the message's old bytes into what stays and what the edits replace.
fn cut<'a>(
    def: &MessageDef,
    draft: &Draft,
    base: Decoded<'a>,
    progress: &mut [Progress],
) -> Vec<Piece<'a>> {
    let (input, edits) = (&base.arena.input, draft.edits());
    let mut pieces = Vec::with_capacity(2 * edits.len() + 2);
    let mut gaps = (0..edits.len()).peekable();
    for wire in base
        .arena
        .spans(base.slot)
        .flat_map(|span| Reader::within(input, span))
    {
        while let Some(index) =
            gaps.next_if(|&index| def.field(edits[index].field).number < wire.number)
        {
            pieces.push(Piece::Gap(index));
        }
        let field = known_field(def, wire.number, wire.payload.wire_type());
        let field =
            field.or_else(|| message_set::read_item(def, input, &wire).map(|(field, _)| field));
        let edit = field.and_then(|field| {
            edits
                .binary_search_by_key(&field.index, |edit| edit.field)
                .ok()
        });
        match (edit, pieces.last_mut()) {
            (Some(index), _) => {
                progress[index].occurrences += 1;
                progress[index].occurrences_left += 1;
                pieces.push(Piece::Replaced(index, wire));
            }
            (None, _) if field.is_none() && draft.unknown.is_some() => {}
            (None, Some(Piece::Kept(span))) if span.end == wire.span.start => {
                span.end = wire.span.end
            }
            (None, _) => pieces.push(Piece::Kept(wire.span)),
        }
    }
    pieces.extend(gaps.map(Piece::Gap));
    pieces
}
