//! Weighs a type against the names in text or JSON.

use tfproto::{Field, Kind, MessageType};

use super::fit::{Fit, Place, Tally};
use super::outline::{Entry, Outline, Value};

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
                // The longer a name, the less likely two types share it by chance.
                Some(field) if self.suits(field, value, inner) => {
                    self.tally.explain(inner, 2 + name.len().min(18) as i32)
                }
                None if name.iter().all(u8::is_ascii_digit)
                    || ty.reserved_names().any(|old| old.as_bytes() == *name) =>
                {
                    self.tally.doubt(inner, UNNAMED);
                }
                _ => self.tally.doubt(inner, MISFIT),
            }
        }
    }

    fn suits(&mut self, field: Field<'_>, value: &Value<'_>, place: Place) -> bool {
        if let (true, Some((_, map_value)), Value::Block(entries)) =
            (self.is_json, field.map_key_and_value(), value)
        {
            return entries
                .iter()
                .all(|entry| self.suits(map_value, &entry.value, place));
        }
        match (field.message_type(), value) {
            (_, Value::Unseen) => true,
            (Some(ty), Value::Block(entries)) => {
                self.message(&ty, entries, place);
                true
            }
            (Some(ty), _) => self.is_json && self.has_form_of_its_own(&ty),
            (None, Value::Block(_)) => false,
            (None, Value::Word(word) | Value::Quoted(word)) => {
                if let Some(names) = field
                    .enum_type()
                    .filter(|_| word.first().is_some_and(u8::is_ascii_alphabetic))
                {
                    match names.values().any(|(name, _)| name.as_bytes() == *word) {
                        true => self.tally.explain(place.child(b""), 4),
                        false => self.tally.doubt(place, UNNAMED),
                    }
                }
                let needs_quotes = matches!(field.kind(), Kind::String | Kind::Bytes);
                match value {
                    Value::Quoted(_) => needs_quotes || self.is_json,
                    _ => !needs_quotes,
                }
            }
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
