//! Weighs a type against binary data. Nearly any data parses as nearly any type, so this asks
//! instead whether a program that had the type would have written these very bytes.

use tfproto::{Bytes, Field, Kind, MessageType};

use super::fit::{Fit, Place, Tally};
use super::wire::{Fields, Wire};
use crate::tensor::Tensor;

/// How many elements of a list are looked at, by depth. These bounds keep the time from growing
/// with the file, and do not depend on the type, so that all types are judged by the same fields.
const ELEMENTS: [usize; 4] = [16, 8, 4, 3];
const MOST_PASSED_OVER: usize = 10_000;
const MOST_WEIGHED: usize = 4_000;

/// What no version of a type could have written.
const IMPOSSIBLE: i32 = 16;
/// What a parser takes, but no serializer writes.
const UNHEARD_OF: i32 = 10;
/// What another version of the type, or a damaged file, would explain.
const UNKNOWN: i32 = 5;
/// What some serializers write.
const UNUSUAL: i32 = 2;

pub fn fit(ty: &MessageType, messages: &[Bytes]) -> Fit {
    let mut probe = Probe {
        tally: Tally::default(),
        weighed: 0,
    };
    for bytes in messages {
        probe.message(ty, bytes, Place::default(), Holder::File);
    }
    let is_whole_tensor = |bytes: &Bytes| {
        ty.decode(bytes.clone())
            .is_ok_and(|proto| Tensor::new(proto.as_view()).is_ok_and(|it| it.fills_its_shape()))
    };
    // A tensor has too few fields to be told by them.
    if ty.full_name() == "tensorflow.TensorProto"
        && probe.tally.fit.is_clean()
        && messages.iter().any(is_whole_tensor)
    {
        probe.tally.explain(Place::default(), UNHEARD_OF);
    }
    probe.tally.fit
}

struct Probe {
    tally: Tally,
    weighed: usize,
}

/// What a message stands in.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    File,
    /// A field that the file ends in.
    CutOff,
    Field,
    /// A map, which writes its keys and values even if they are zero.
    Map,
}

impl Probe {
    fn message(&mut self, ty: &MessageType, bytes: &[u8], place: Place, holder: Holder) {
        let is_first = self.tally.enter(place, ty);
        let may_be_cut_off = matches!(holder, Holder::File | Holder::CutOff);
        let (mut fields, mut singular) = (Fields::new(bytes), Vec::<Field<'_>>::new());
        let (mut previous, mut run) = (0, 0);
        for _ in 0..MOST_PASSED_OVER {
            if self.weighed > MOST_WEIGHED || self.tally.is_hopeless() {
                return;
            }
            let Some((number, wire)) = fields
                .next()
                .filter(|_| may_be_cut_off || !fields.is_cut_off)
            else {
                if fields.is_cut_off && may_be_cut_off {
                    self.tally.doubt(Place::default(), UNKNOWN);
                } else if fields.is_cut_off || !fields.is_at_end() {
                    self.tally.doubt(place, IMPOSSIBLE);
                } else if is_first
                    && ty
                        .fields()
                        .any(|field| field.is_required() && !singular.contains(&field))
                {
                    self.tally.doubt(place, UNKNOWN);
                }
                return;
            };
            (previous, run) = (number, if number == previous { run + 1 } else { 0 });
            if run >= ELEMENTS[place.depth.min(ELEMENTS.len() - 1)] {
                continue;
            }
            self.weighed += 1;
            let inner = place.child(&number.to_le_bytes());
            // One type can hold another and so share all that lies deeper: only the top tells them apart.
            let gravity = if place.depth == 0 { 2 } else { 1 };
            let Some(field) = ty.fields().find(|field| field.number() == number) else {
                let is_most =
                    matches!(wire, Wire::Delimited(unknown) if unknown.len() > bytes.len() / 2);
                self.tally
                    .doubt(inner, gravity * if is_most { UNHEARD_OF } else { UNKNOWN });
                continue;
            };
            if !field.is_list() && !field.is_map() {
                let oneof = field.oneof().map(|oneof| oneof.name());
                let is_rival = |other: &Field<'_>| {
                    oneof.is_some() && other.oneof().map(|oneof| oneof.name()) == oneof
                };
                if singular
                    .iter()
                    .any(|other| *other == field || is_rival(other))
                {
                    self.tally.doubt(inner, gravity * UNHEARD_OF);
                } else {
                    singular.push(field);
                }
                if holder != Holder::Map && !field.has_presence() && is_zero(wire) {
                    self.tally.doubt(inner, UNUSUAL);
                }
            }
            // Most types have the low numbers, so that having one says little.
            let rarity = number.ilog2().clamp(1, 5) as i32;
            match self.value(field, wire, inner, fields.is_cut_off) {
                Ok(bits) => self.tally.explain(inner, rarity + bits),
                Err(doubt) => self.tally.doubt(inner, gravity * doubt),
            }
        }
    }

    /// What a value says for its field beyond having its number, or else how much it says against it.
    fn value(
        &mut self,
        field: Field<'_>,
        wire: Wire<'_>,
        place: Place,
        is_cut_off: bool,
    ) -> Result<i32, i32> {
        match (field.kind(), wire) {
            (Kind::Message, Wire::Delimited(bytes)) | (Kind::Group, Wire::Group(bytes)) => {
                let holder = match field.is_map() {
                    _ if is_cut_off => Holder::CutOff,
                    true => Holder::Map,
                    false => Holder::Field,
                };
                if let Some(ty) = field
                    .message_type()
                    .filter(|_| place.depth < Place::DEEPEST)
                {
                    self.message(&ty, bytes, place, holder);
                }
                Ok(if bytes.is_empty() { 0 } else { 2 })
            }
            // An `Any` explains nothing of its payload, and would lose to any type with a string before a message.
            (Kind::String, Wire::Delimited(url))
                if place.depth == 1 && url.starts_with(b"type.googleapis.com/") =>
            {
                if field.name().ends_with("url") {
                    Ok(IMPOSSIBLE)
                } else {
                    Err(UNHEARD_OF)
                }
            }
            (Kind::String, Wire::Delimited(bytes)) => text(bytes, field.checks_utf8()),
            (Kind::Bytes, Wire::Delimited(bytes)) => {
                if let Some(ty) = field
                    .embedded_type(None)
                    .filter(|_| !is_cut_off && place.depth < Place::DEEPEST)
                {
                    self.message(&ty, bytes, place, Holder::Field);
                }
                Ok(0)
            }
            (Kind::Message | Kind::Group | Kind::String | Kind::Bytes, _) => Err(IMPOSSIBLE),
            (kind, Wire::Delimited(bytes)) if field.is_list() => match width_of(kind) {
                _ if is_cut_off => Ok(0),
                Some(width) if !bytes.len().is_multiple_of(width) => Err(IMPOSSIBLE),
                None if bytes.last().is_some_and(|&byte| byte >= 0x80) => Err(IMPOSSIBLE),
                // Nearly all bytes pass for varints, but few varints pass for a message.
                None if place.depth <= 2 && bytes.len() > 16 && starts_with_whole_fields(bytes) => {
                    Err(UNUSUAL)
                }
                _ if !field.is_packed() => Err(UNUSUAL),
                _ => Ok(0),
            },
            (kind, Wire::Fixed { width, .. }) if width_of(kind) == Some(width) => {
                unpacked(field, 3)
            }
            (kind, Wire::Varint(value)) if width_of(kind).is_none() => {
                match (kind, field.enum_type()) {
                    (Kind::Bool, _) if value > 1 => Err(UNHEARD_OF),
                    (Kind::Uint32 | Kind::Sint32, _) if u32::try_from(value).is_err() => {
                        Err(UNHEARD_OF)
                    }
                    (Kind::Int32 | Kind::Enum, _) if i32::try_from(value as i64).is_err() => {
                        Err(UNHEARD_OF)
                    }
                    (_, Some(names)) if names.value_by_number(value as i32).name().is_none() => {
                        Err(UNKNOWN)
                    }
                    _ => unpacked(field, 0),
                }
            }
            _ => Err(IMPOSSIBLE),
        }
    }
}

fn unpacked(field: Field<'_>, bits: i32) -> Result<i32, i32> {
    if field.is_packed() {
        Err(UNUSUAL)
    } else {
        Ok(bits)
    }
}

/// A message can be valid UTF-8, but gives itself away by its first tags and lengths.
fn text(bytes: &[u8], must_be_utf8: bool) -> Result<i32, i32> {
    let start = &bytes[..bytes.len().min(128)];
    if str::from_utf8(start).is_err_and(|error| error.error_len().is_some()) {
        Err(if must_be_utf8 { IMPOSSIBLE } else { UNKNOWN })
    } else if start
        .iter()
        .any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
    {
        Err(UNHEARD_OF)
    } else {
        Ok(i32::from(!bytes.is_empty()))
    }
}

fn starts_with_whole_fields(bytes: &[u8]) -> bool {
    let mut fields = Fields::new(bytes);
    let delimited = fields
        .by_ref()
        .take(16)
        .filter(|(_, wire)| matches!(wire, Wire::Delimited(_)))
        .count();
    delimited > 0 && (delimited == 16 || fields.is_at_end()) && !fields.is_cut_off
}

fn is_zero(wire: Wire<'_>) -> bool {
    matches!(
        wire,
        Wire::Varint(0) | Wire::Fixed { is_zero: true, .. } | Wire::Delimited([])
    )
}

/// The size of a number that is no varint.
fn width_of(kind: Kind) -> Option<usize> {
    match kind {
        Kind::Float | Kind::Fixed32 | Kind::Sfixed32 => Some(4),
        Kind::Double | Kind::Fixed64 | Kind::Sfixed64 => Some(8),
        _ => None,
    }
}
