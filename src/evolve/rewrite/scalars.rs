//! Carries strings, bytes, numbers and enum values into a field that may be of another type.

use super::payload::numbers;
use super::route::{self, Route};
use super::{Place, Rewriter};
use crate::evolve::FindingKind;
use crate::evolve::compatibility::reads_on_the_wire;
use crate::message::Trail;
use crate::wire::{Payload, WireField, Writer};
use crate::{Field, Kind};

impl Rewriter<'_> {
    pub(super) fn string(
        &mut self,
        old: Field<'_>,
        new: Field<'_>,
        content: &[u8],
        place: Place<'_>,
        out: &mut Writer,
    ) {
        let target = self.target;
        if new.checks_utf8() && str::from_utf8(content).is_err() {
            let retyped = route::retyped(old, new, target);
            let words = format!("{retyped}, and this is not UTF-8");
            return self.note(place, FindingKind::Dropped, words);
        }
        if old.kind() != new.kind() {
            // Strings and bytes are the same on the wire.
            let words = route::retyped(old, new, target);
            self.note_conversion(place, words, target.reads_names);
        }
        out.delimited(new.number(), content);
    }

    /// One number, or a packed run of them that starts at `first_index`.
    pub(super) fn numbers(
        &mut self,
        old: Field<'_>,
        new: Field<'_>,
        wire: &WireField<'_>,
        first_index: usize,
        place: Place<'_>,
        out: &mut Writer,
    ) {
        let is_unchanged = old.kind() == new.kind() && old.is_list() == new.is_list();
        if is_unchanged && old.kind() != Kind::Enum {
            return out.field(new.number(), wire.payload);
        }

        let wire_type = new.kind().wire_type();
        let indexed = (first_index..).zip(numbers(old.kind(), wire.payload));
        let converted =
            indexed.filter_map(|(index, bits)| self.number(old, new, bits, index, place));
        if matches!(wire.payload, Payload::Delimited(_)) && new.is_list() {
            let frame = out.open(new.number(), wire.span.end - wire.value_start);
            for bits in converted {
                out.number(wire_type, bits);
            }
            out.close(frame);
        } else {
            for bits in converted {
                out.tag(new.number(), wire_type);
                out.number(wire_type, bits);
            }
        }
    }

    /// The bits that `new` takes for the value of `old` at `index`, unless it is dropped.
    fn number(
        &mut self,
        old: Field<'_>,
        new: Field<'_>,
        bits: u64,
        index: usize,
        place: Place<'_>,
    ) -> Option<u64> {
        let Route { to, remark } = route::number(old, new, bits, self.target);
        let Some((kind, words)) = remark else {
            return to;
        };
        if kind == FindingKind::Converted {
            // One conversion speaks for a whole list, and does no harm where the bytes stay the same.
            if index == 0 {
                let changes_bytes = !reads_on_the_wire(old.kind(), new.kind()) || to != Some(bits);
                self.note_conversion(place, words, changes_bytes);
            }
        } else if old.is_list() {
            self.note(place.at(&Trail::Index(place.trail, index)), kind, words);
        } else {
            self.note(place, kind, words);
        }
        to
    }
}
