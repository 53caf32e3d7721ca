//! Explains a fault that the decoder only located, by walking down to it once more, slowly.

use std::ops::Range;

use super::message_set;
use crate::error::{Count, Error, ErrorKind};
use crate::message::{Item, Trail};
use crate::schema::{Entry, FieldDef, Kind, Limits, MessageDef, Schema, Shape, UNKNOWN_FIELD};
use crate::wire::{Fault, Payload, Reader, WireField, WireType};

/// The error for the faulty field that starts at `offset`.
#[cold]
pub(super) fn diagnose(
    schema: &Schema,
    def: &MessageDef,
    input: &[u8],
    offset: usize,
    limits: Limits,
) -> Error {
    let root = Scope {
        def,
        span: 0..input.len(),
        depth: 0,
        trail: &Trail::Root,
    };
    let mut search = Search {
        schema,
        input,
        offset,
        limits,
        missing: None,
    };
    search.inside(&root)
}

struct Search<'a> {
    schema: &'a Schema,
    input: &'a [u8],
    /// Where the faulty field starts. Fields that end by here are valid.
    offset: usize,
    limits: Limits,
    /// By how much the input is cut off, once that is known.
    missing: Option<u64>,
}

/// A message on the way down to the fault.
struct Scope<'a> {
    def: &'a MessageDef,
    span: Range<usize>,
    depth: usize,
    trail: &'a Trail<'a>,
}

/// The field of a message that is at fault, or has the fault inside it.
struct Suspect<'s> {
    start: usize,
    /// `None` if the field is unknown, or its tag cannot be read.
    field: Option<&'s FieldDef>,
    is_delimited: bool,
    /// Where the fields of its message lie, or else what the fault is.
    inside: Result<Range<usize>, Error>,
}

impl<'a> Search<'a> {
    /// The error for the fault in `scope`, with the path to it.
    fn inside(&mut self, scope: &Scope<'_>) -> Error {
        let mut counts = vec![0; scope.def.fields.len()];
        let suspect = self.suspect(scope, &mut counts);
        let Some(field) = suspect.field else {
            let error = match suspect.inside {
                Err(error) => error,
                Ok(_) => self.explain(Fault::BadTag, suspect.start),
            };
            return error.within(scope.trail);
        };

        let named = Trail::Field(scope.trail, field);
        let is_packed = field.kind.is_number() && suspect.is_delimited;
        let trail = match (field.shape, &suspect.inside) {
            // A path does not spell an entry's `key` and `value`.
            _ if scope.def.is_map_entry => *scope.trail,
            (Shape::List, _) if !is_packed => {
                Trail::Index(&named, counts[usize::from(field.index)])
            }
            (Shape::Map, Ok(entry)) => match self.key_of(field, entry) {
                Some((kind, key)) => Trail::Key(&named, kind, key),
                None => named,
            },
            _ => named,
        };

        match suspect.inside {
            Err(error) => error.within(trail),
            Ok(_) if scope.depth == self.limits.max_depth() => {
                self.explain(Fault::TooDeep, suspect.start).within(trail)
            }
            Ok(span) => self.inside(&Scope {
                def: self.schema.message_def(field.message_id()),
                span,
                depth: scope.depth + 1,
                trail: &trail,
            }),
        }
    }

    /// Passes over the valid fields of `scope`, counting each one's values, and examines the next.
    fn suspect<'s>(&mut self, scope: &Scope<'s>, counts: &mut [usize]) -> Suspect<'s> {
        let room = self.limits.max_depth() - scope.depth;
        let mut reader = Reader::within(self.input, scope.span.clone()).with_group_depth(room);
        let mut start = reader.position();
        let mut outcome = reader.read();
        while let Ok(Some(wire)) = &outcome
            && wire.span.end <= self.offset
        {
            if let Some(field) = known_field(scope.def, wire.number, wire.payload.wire_type()) {
                counts[usize::from(field.index)] += 1;
            }
            start = reader.position();
            outcome = reader.read();
        }

        let tag = reader.tag_at(start).ok();
        let mut field =
            tag.and_then(|(number, wire_type, _)| known_field(scope.def, number, wire_type));
        let inside = match outcome {
            Ok(Some(wire)) => match message_set::read_item(scope.def, self.input, &wire) {
                Some((extension, span)) => {
                    field = Some(extension);
                    Ok(span)
                }
                None => self.inside_complete(&wire, field),
            },
            // A field that outruns the outermost message means that the input is cut off. The
            // search then goes on to the very end, to say in which field that lies.
            Err(Fault::Missing(missing)) if scope.depth == 0 || self.missing.is_some() => {
                self.missing.get_or_insert(missing);
                self.offset = usize::MAX;
                let is_message = field.is_some_and(|field| field.kind.is_message());
                match value_start(&reader, start) {
                    Some(value_start) if is_message => Ok(value_start..self.input.len()),
                    _ => Err(self.explain(Fault::Missing(missing), start)),
                }
            }
            Err(fault) => Err(self.explain(fault, start)),
            // The input was cut off between two fields of this message.
            Ok(None) => Err(self.explain(Fault::Missing(1), start)),
        };
        Suspect {
            start,
            field,
            is_delimited: matches!(tag, Some((_, WireType::Delimited, _))),
            inside,
        }
    }

    /// For a field that is all there: the span of its message, or else what is wrong with it.
    fn inside_complete(
        &self,
        wire: &WireField<'_>,
        field: Option<&FieldDef>,
    ) -> Result<Range<usize>, Error> {
        let malformed = |message: String, offset| {
            Err(Error::new(ErrorKind::Malformed, message).at_offset(offset as u64))
        };
        let damaged = || malformed("the field is damaged".into(), wire.span.start);
        let Some(field) = field else {
            return damaged();
        };
        let (Payload::Delimited(value) | Payload::Group(value)) = wire.payload else {
            return damaged();
        };
        match field.kind {
            Kind::Message | Kind::Group => Ok(wire.value_span()),
            Kind::String => {
                let valid_length = match std::str::from_utf8(value) {
                    Ok(text) => text.len(),
                    Err(error) => error.valid_up_to(),
                };
                let message = format!("the string in {} is not UTF-8", field.full_name);
                malformed(message, wire.value_start + valid_length)
            }
            kind if kind.wire_type() == WireType::Varint => {
                let message = format!("a packed list of {kind} has a damaged varint");
                malformed(message, wire.span.start)
            }
            kind => {
                let length = Count(value.len() as u64);
                let message = format!(
                    "a packed list of {kind} has {length} bytes, which is no whole number of values"
                );
                malformed(message, wire.span.start)
            }
        }
    }

    /// The key of a map's entry, if one comes before any damage to the entry's own fields.
    fn key_of(&self, map: &FieldDef, entry: &Range<usize>) -> Option<(Kind, Item<'a>)> {
        let (key_field, _) = self.schema.message_def(map.message_id()).key_and_value();
        let kind = key_field.kind;
        let is_key =
            |wire: &WireField<'_>| wire.number == 1 && wire.payload.wire_type() == kind.wire_type();
        let keys = Reader::within(self.input, entry.clone()).filter(is_key);
        let key = match keys.last()?.payload {
            Payload::Varint(bits) | Payload::Fixed64(bits) => Item::Bits(bits),
            Payload::Fixed32(bits) => Item::Bits(bits.into()),
            Payload::Delimited(bytes) | Payload::Group(bytes) => Item::Bytes(bytes),
        };
        Some((kind, key))
    }

    /// The error for a fault in the field at `start`. In input that is cut off, that is the fault.
    fn explain(&self, fault: Fault, start: usize) -> Error {
        let bytes =
            |count: u64| format!("{} byte{}", Count(count), if count == 1 { "" } else { "s" });
        if let Some(missing) = self.missing {
            let error = Error::of_input(
                ErrorKind::Truncated,
                format_args!("ends {} early", bytes(missing)),
            );
            return error.at_offset(self.input.len() as u64);
        }
        let message = match fault {
            Fault::TooDeep => return self.limits.too_deep().at_offset(start as u64),
            Fault::Missing(excess) => {
                format!("a field runs {} past the end of its message", bytes(excess))
            }
            Fault::BadTag => "a tag is too long, or has the field number 0".into(),
            Fault::BadWireType => "a tag has a wire type that does not exist".into(),
            Fault::BadVarint => "a varint is longer than ten bytes".into(),
            Fault::BadLength => "a length is 2 GiB or more, or longer than five bytes".into(),
            Fault::StrayEndGroup => "an end-group tag matches no open group".into(),
        };
        Error::new(ErrorKind::Malformed, message).at_offset(start as u64)
    }
}

/// Where the value of the field at `start` begins, if its tag and any length can be read.
fn value_start(reader: &Reader<'_>, start: usize) -> Option<usize> {
    let (_, wire_type, after_tag) = reader.tag_at(start).ok()?;
    if wire_type != WireType::Delimited {
        return Some(after_tag);
    }
    let (_, after_length) = reader.length_at(after_tag).ok()?;
    Some(after_length)
}

/// The field that a tag is for, unless the decoder takes it for an unknown one.
pub(super) fn known_field(def: &MessageDef, number: u32, wire_type: WireType) -> Option<&FieldDef> {
    def.field_by_number(number)
        .filter(|field| Entry::new(field, wire_type).field != UNKNOWN_FIELD)
}
