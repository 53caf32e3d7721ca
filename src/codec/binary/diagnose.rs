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
    Search {
        schema,
        input,
        offset,
        limits,
        missing: None,
    }
    .inside(&root)
}

struct Search<'a> {
    schema: &'a Schema,
    input: &'a [u8],
    offset: usize,
    limits: Limits,
    /// Once the input is known to be cut off: by how much. The search then goes on to its very end.
    missing: Option<u64>,
}

struct Scope<'a> {
    def: &'a MessageDef,
    span: Range<usize>,
    depth: usize,
    trail: &'a Trail<'a>,
}

impl<'a> Search<'a> {
    fn inside(&mut self, scope: &Scope<'_>) -> Error {
        let room = self.limits.max_depth() - scope.depth;
        let mut reader = Reader::within(self.input, scope.span.clone()).with_group_depth(room);
        let mut counts = vec![0; scope.def.fields.len()];
        let (start, outcome) = loop {
            let start = reader.position();
            match reader.read() {
                Ok(Some(wire)) if wire.span.end <= self.offset => {
                    if let Some(field) =
                        known_field(scope.def, wire.number, wire.payload.wire_type())
                    {
                        counts[usize::from(field.index)] += 1;
                    }
                }
                outcome => break (start, outcome),
            }
        };
        let tag = reader.tag_at(start).ok();
        let mut field =
            tag.and_then(|(number, wire_type, _)| known_field(scope.def, number, wire_type));

        // Where the fields of a message at fault lie, or else what the fault is.
        let inner = match &outcome {
            Ok(Some(wire)) => match message_set::read_item(scope.def, self.input, wire) {
                Some((extension, fields)) => {
                    field = Some(extension);
                    Ok(fields)
                }
                None => self.inside_whole(wire, field),
            },
            Err(Fault::Missing(missing)) if scope.depth == 0 || self.missing.is_some() => {
                (self.missing, self.offset) = (self.missing.or(Some(*missing)), usize::MAX);
                let value_start = |(_, wire_type, after_tag)| match wire_type {
                    WireType::Delimited => reader.length_at(after_tag).ok().map(|(_, start)| start),
                    _ => Some(after_tag),
                };
                let fields = tag
                    .and_then(value_start)
                    .filter(|_| field.is_some_and(|field| field.kind.is_message()));
                fields
                    .map(|start| start..self.input.len())
                    .ok_or_else(|| self.explain(Fault::Missing(*missing), start))
            }
            Err(fault) => Err(self.explain(*fault, start)),
            Ok(None) => Err(self.explain(Fault::Missing(1), start)),
        };

        let Some(field) = field else {
            return inner
                .err()
                .unwrap_or_else(|| self.explain(Fault::BadTag, start))
                .within(scope.trail);
        };
        let named = Trail::Field(scope.trail, field);
        let is_packed = field.kind.is_number() && matches!(tag, Some((_, WireType::Delimited, _)));
        let trail = match (field.shape, &inner) {
            _ if scope.def.is_map_entry => *scope.trail,
            (Shape::List, _) if !is_packed => {
                Trail::Index(&named, counts[usize::from(field.index)])
            }
            (Shape::Map, Ok(entry)) => self
                .key_of(field, entry)
                .map_or(named, |(kind, key)| Trail::Key(&named, kind, key)),
            _ => named,
        };
        match inner {
            Ok(_) if room == 0 => self.explain(Fault::TooDeep, start).within(trail),
            Ok(span) => {
                let def = self.schema.message_def(field.message_id());
                self.inside(&Scope {
                    def,
                    span,
                    depth: scope.depth + 1,
                    trail: &trail,
                })
            }
            Err(error) => error.within(trail),
        }
    }

    /// For a field that is whole: the span of its message, or else what is wrong with its value.
    fn inside_whole(
        &self,
        wire: &WireField<'_>,
        field: Option<&FieldDef>,
    ) -> Result<Range<usize>, Error> {
        let malformed = |message: String, offset| {
            Err(Error::new(ErrorKind::Malformed, message).at_offset(offset as u64))
        };
        let (Some(field), Payload::Delimited(value) | Payload::Group(value)) =
            (field, wire.payload)
        else {
            return malformed("the field is damaged".into(), wire.span.start);
        };
        match (field.kind, field.kind.wire_type()) {
            (Kind::Message | Kind::Group, _) => {
                Ok(wire.value_start..wire.value_start + value.len())
            }
            (Kind::String, _) => {
                let valid =
                    std::str::from_utf8(value).map_or_else(|error| error.valid_up_to(), str::len);
                malformed(
                    format!("the string in {} is not UTF-8", field.full_name),
                    wire.value_start + valid,
                )
            }
            (kind, WireType::Varint) => malformed(
                format!("a packed list of {kind} has a damaged varint"),
                wire.span.start,
            ),
            (kind, _) => {
                let length = Count(value.len() as u64);
                malformed(
                    format!(
                        "a packed list of {kind} has {length} bytes, which is no whole number of values"
                    ),
                    wire.span.start,
                )
            }
        }
    }

    fn key_of(&self, map: &FieldDef, entry: &Range<usize>) -> Option<(Kind, Item<'a>)> {
        let kind = self
            .schema
            .message_def(map.message_id())
            .key_and_value()
            .0
            .kind;
        let is_key =
            |wire: &WireField<'_>| wire.number == 1 && wire.payload.wire_type() == kind.wire_type();
        let key = match Reader::within(self.input, entry.clone())
            .filter(is_key)
            .last()?
            .payload
        {
            Payload::Varint(bits) | Payload::Fixed64(bits) => Item::Bits(bits),
            Payload::Fixed32(bits) => Item::Bits(bits.into()),
            Payload::Delimited(bytes) | Payload::Group(bytes) => Item::Bytes(bytes),
        };
        Some((kind, key))
    }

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

/// The field that a tag is for, unless the decoder takes it for an unknown one.
pub(super) fn known_field(def: &MessageDef, number: u32, wire_type: WireType) -> Option<&FieldDef> {
    def.field_by_number(number)
        .filter(|field| Entry::new(field, wire_type).field != UNKNOWN_FIELD)
}
