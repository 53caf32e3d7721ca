//! Weighs a type against the names in text or JSON.

use super::fit::{Fit, Place, Tally};
use super::outline::{Entry, Outline, Value};
use crate::{Field, Kind, MessageType};

/// A name that the type lacks, or a value of the wrong shape.
const MISFIT: i32 = 8;
/// A name that the type once had, or a field that goes by its number.
const UNNAMED: i32 = 2;

pub fn fit(ty: &MessageType, outlines: &[Outline<'_>], is_json: bool) -> Fit {
    let mut probe = Probe {
        tally: Tally::default(),
        is_json,
    };
    for outline in outlines {
        probe.message(ty, &outline.entries, Place::default());
    }
    probe.tally.fit
}

struct Probe {
    tally: Tally,
    is_json: bool,
}

impl Probe {
    fn message(&mut self, ty: &MessageType, entries: &[Entry<'_>], place: Place) {
        if self.has_form_of_its_own(ty) {
            return;
        }
        self.tally.enter(place, ty);
        for Entry { name, value } in entries {
            if self.tally.is_hopeless() {
                return;
            }
            let inner = place.child(name);
            let is_named = |field: &Field<'_>| {
                field.text_name().as_bytes() == *name
                    || self.is_json && field.json_name().as_bytes() == *name
            };
            match ty.fields().find(is_named) {
                Some(field) if self.suits(field, value, inner) => {
                    // The longer a name, the less likely two types share it by chance.
                    let bits = 2 + name.len().min(18) as i32;
                    self.tally.explain(inner, bits);
                }
                None if is_number_or_reserved(ty, name) => self.tally.doubt(inner, UNNAMED),
                _ => self.tally.doubt(inner, MISFIT),
            }
        }
    }

    /// Whether `value` has the shape that `field` asks for. What is inside it is weighed too.
    fn suits(&mut self, field: Field<'_>, value: &Value<'_>, place: Place) -> bool {
        // In JSON a map is an object, whose keys are no fields.
        if self.is_json
            && let Some((_, map_value)) = field.map_key_and_value()
            && let Value::Block(entries) = value
        {
            return entries
                .iter()
                .all(|entry| self.suits(map_value, &entry.value, place));
        }
        let needs_quotes = matches!(field.kind(), Kind::String | Kind::Bytes);
        match (field.message_type(), value) {
            (_, Value::Unseen) => true,
            (Some(ty), Value::Block(entries)) => {
                self.message(&ty, entries, place);
                true
            }
            (Some(ty), _) => self.is_json && self.has_form_of_its_own(&ty),
            (None, Value::Block(_)) => false,
            (None, Value::Word(word)) => {
                self.enum_name(field, word, place);
                !needs_quotes
            }
            (None, Value::Quoted(word)) => {
                self.enum_name(field, word, place);
                needs_quotes || self.is_json
            }
        }
    }

    /// Weighs `word` as the name of a value, if `field` is an enum.
    fn enum_name(&mut self, field: Field<'_>, word: &[u8], place: Place) {
        let Some(names) = field.enum_type() else {
            return;
        };
        if names.values().any(|(name, _)| name.as_bytes() == word) {
            self.tally.explain(place.child(b""), 4);
        } else if word.first().is_some_and(u8::is_ascii_alphabetic) {
            self.tally.doubt(place, UNNAMED);
        }
    }

    /// Whether the type is spelt otherwise than by its fields, and so can hold any names.
    fn has_form_of_its_own(&self, ty: &MessageType) -> bool {
        let Some(file) = ty.file_name().strip_prefix("google/protobuf/") else {
            return false;
        };
        let special_in_json = [
            "struct.proto",
            "wrappers.proto",
            "duration.proto",
            "timestamp.proto",
            "field_mask.proto",
        ];
        file == "any.proto" || self.is_json && special_in_json.contains(&file)
    }
}

fn is_number_or_reserved(ty: &MessageType, name: &[u8]) -> bool {
    name.iter().all(u8::is_ascii_digit) || ty.reserved_names().any(|old| old.as_bytes() == name)
}
