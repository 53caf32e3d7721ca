//! Weighs a type against binary data. Nearly any data parses as nearly any type, so this asks
//! instead whether a program that had the type would have written these very bytes.

use super::fields::Fields;
use super::fit::{Fit, Place, Tally};
use crate::tensor::Tensor;
use crate::wire::Payload;
use crate::{Bytes, Field, Kind, MessageType};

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

/// What a value says of its field beyond having its number, in bits.
enum Weight {
    For(i32),
    Against(i32),
}

use Weight::{Against, For};

pub fn fit(ty: &MessageType, messages: &[Bytes]) -> Fit {
    let mut probe = Probe::default();
    for bytes in messages {
        probe.message(ty, bytes, Place::default(), Holder::File);
    }
    // A tensor has too few fields to be detected by them, but its data has to fill its shape.
    if ty.full_name() == "tensorflow.TensorProto"
        && probe.tally.fit.is_clean()
        && messages.iter().any(|bytes| fills_its_shape(ty, bytes))
    {
        probe.tally.explain(Place::default(), UNHEARD_OF);
    }
    probe.tally.fit
}

fn fills_its_shape(ty: &MessageType, bytes: &Bytes) -> bool {
    let tensor = ty
        .decode(bytes.clone())
        .and_then(|it| Tensor::from_proto(&it));
    tensor.is_ok_and(|tensor| tensor.fills_its_shape())
}

#[derive(Default)]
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
        let is_first_here = self.tally.enter(place, ty);
        let may_be_cut_off = matches!(holder, Holder::File | Holder::CutOff);
        let mut fields = Fields::new(bytes);
        let mut singular: Vec<Field<'_>> = Vec::new();
        let mut previous_number = 0;
        let mut repeats = 0;
        let mut fields_left = MOST_PASSED_OVER;
        while fields_left > 0 {
            fields_left -= 1;
            if self.weighed > MOST_WEIGHED || self.tally.is_hopeless() {
                return;
            }
            let next = fields.next();
            if fields.is_cut_off && !may_be_cut_off {
                return self.tally.doubt(place, IMPOSSIBLE);
            }
            let Some((number, payload)) = next else {
                let is_missing =
                    |field: Field<'_>| field.is_required() && !singular.contains(&field);
                if fields.is_cut_off {
                    // One cut counts once, however many messages it runs through.
                    self.tally.doubt(Place::default(), UNKNOWN);
                } else if !fields.is_at_end() {
                    self.tally.doubt(place, IMPOSSIBLE);
                } else if is_first_here && ty.fields().any(is_missing) {
                    self.tally.doubt(place, UNKNOWN);
                }
                return;
            };

            repeats = if number == previous_number {
                repeats + 1
            } else {
                0
            };
            previous_number = number;
            if repeats >= ELEMENTS[place.depth.min(ELEMENTS.len() - 1)] {
                fields_left -= fields.pass_over(number, fields_left);
                continue;
            }
            self.weighed += 1;

            let inner = place.child(&number.to_le_bytes());
            // One type can hold another and so share all that lies deeper: only the top differs.
            let gravity = if place.depth == 0 { 2 } else { 1 };
            let Some(field) = ty.fields().find(|field| field.number() == number) else {
                let doubt = match payload {
                    Payload::Delimited(most) if most.len() > bytes.len() / 2 => UNHEARD_OF,
                    _ => UNKNOWN,
                };
                self.tally.doubt(inner, gravity * doubt);
                continue;
            };
            if !field.is_list() && !field.is_map() {
                if singular.iter().any(|&earlier| displaces(field, earlier)) {
                    self.tally.doubt(inner, gravity * UNHEARD_OF);
                } else {
                    singular.push(field);
                }
                if holder != Holder::Map && !field.has_presence() && is_zero(payload) {
                    self.tally.doubt(inner, UNUSUAL);
                }
            }
            // Most types have the low numbers, so that having one says little.
            let rarity = number.ilog2().clamp(1, 5) as i32;
            match self.value(field, payload, inner, fields.is_cut_off) {
                For(bits) => self.tally.explain(inner, rarity + bits),
                Against(bits) => self.tally.doubt(inner, gravity * bits),
            }
        }
    }

    fn value(
        &mut self,
        field: Field<'_>,
        payload: Payload<'_>,
        place: Place,
        is_cut_off: bool,
    ) -> Weight {
        let may_go_deeper = place.depth < Place::DEEPEST;
        match (field.kind(), payload) {
            (Kind::Message, Payload::Delimited(bytes)) | (Kind::Group, Payload::Group(bytes)) => {
                let holder = if is_cut_off {
                    Holder::CutOff
                } else if field.is_map() {
                    Holder::Map
                } else {
                    Holder::Field
                };
                if may_go_deeper && let Some(ty) = field.message_type() {
                    self.message(&ty, bytes, place, holder);
                }
                For(if bytes.is_empty() { 0 } else { 2 })
            }
            (Kind::String, Payload::Delimited(bytes)) => string(field, bytes, place),
            (Kind::Bytes, Payload::Delimited(bytes)) => {
                if may_go_deeper
                    && !is_cut_off
                    && let Some(ty) = field.embedded_type(None)
                {
                    self.message(&ty, bytes, place, Holder::Field);
                }
                For(0)
            }
            (Kind::Message | Kind::Group | Kind::String | Kind::Bytes, _) => Against(IMPOSSIBLE),
            (_, Payload::Delimited(_)) if field.is_list() && is_cut_off => For(0),
            (_, Payload::Delimited(bytes)) if field.is_list() => packed(field, bytes, place),
            (kind, Payload::Fixed32(_)) if width_of(kind) == Some(4) => unpacked(field, 3),
            (kind, Payload::Fixed64(_)) if width_of(kind) == Some(8) => unpacked(field, 3),
            (kind, Payload::Varint(value)) if width_of(kind).is_none() => varint(field, value),
            _ => Against(IMPOSSIBLE),
        }
    }
}

/// Whether a parser would drop `earlier` for `field`.
fn displaces(field: Field<'_>, earlier: Field<'_>) -> bool {
    match (field.oneof(), earlier.oneof()) {
        (Some(own), Some(other)) => own.name() == other.name(),
        _ => field == earlier,
    }
}

fn string(field: Field<'_>, bytes: &[u8], place: Place) -> Weight {
    // An `Any` explains nothing of its payload, and would lose to any type with a string before a
    // message.
    if place.depth == 1 && bytes.starts_with(b"type.googleapis.com/") {
        return if field.name().ends_with("url") {
            For(IMPOSSIBLE)
        } else {
            Against(UNHEARD_OF)
        };
    }
    let start = &bytes[..bytes.len().min(128)];
    let is_invalid = str::from_utf8(start).is_err_and(|error| error.error_len().is_some());
    // A message can be valid UTF-8, but gives itself away by its first tags and lengths.
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    if is_invalid && field.checks_utf8() {
        Against(IMPOSSIBLE)
    } else if is_invalid {
        Against(UNKNOWN)
    } else if start.iter().any(is_control) {
        Against(UNHEARD_OF)
    } else {
        For(i32::from(!bytes.is_empty()))
    }
}

fn packed(field: Field<'_>, bytes: &[u8], place: Place) -> Weight {
    match width_of(field.kind()) {
        Some(width) if !bytes.len().is_multiple_of(width) => Against(IMPOSSIBLE),
        None if bytes.last().is_some_and(|&byte| byte >= 0x80) => Against(IMPOSSIBLE),
        // Nearly all bytes pass for varints, but few varints pass for a message.
        None if place.depth <= 2 && bytes.len() > 16 && starts_with_whole_fields(bytes) => {
            Against(UNUSUAL)
        }
        _ if !field.is_packed() => Against(UNUSUAL),
        _ => For(0),
    }
}

fn varint(field: Field<'_>, value: u64) -> Weight {
    let is_in_range = match field.kind() {
        Kind::Bool => value <= 1,
        Kind::Uint32 | Kind::Sint32 => u32::try_from(value).is_ok(),
        Kind::Int32 | Kind::Enum => i32::try_from(value as i64).is_ok(),
        _ => true,
    };
    if !is_in_range {
        return Against(UNHEARD_OF);
    }
    if let Some(names) = field.enum_type()
        && names.value_by_number(value as i32).name().is_none()
    {
        return Against(UNKNOWN);
    }
    unpacked(field, 0)
}

fn unpacked(field: Field<'_>, bits: i32) -> Weight {
    if field.is_packed() {
        Against(UNUSUAL)
    } else {
        For(bits)
    }
}

fn starts_with_whole_fields(bytes: &[u8]) -> bool {
    const ENOUGH: usize = 16;
    let mut fields = Fields::new(bytes);
    let first = fields.by_ref().take(ENOUGH);
    let delimited = first
        .filter(|(_, payload)| matches!(payload, Payload::Delimited(_)))
        .count();
    delimited > 0 && (delimited == ENOUGH || fields.is_at_end()) && !fields.is_cut_off
}

fn is_zero(payload: Payload<'_>) -> bool {
    use Payload::{Delimited, Fixed32, Fixed64, Varint};
    matches!(payload, Varint(0) | Fixed32(0) | Fixed64(0) | Delimited([]))
}

/// The size of a number that is no varint.
fn width_of(kind: Kind) -> Option<usize> {
    match kind {
        Kind::Float | Kind::Fixed32 | Kind::Sfixed32 => Some(4),
        Kind::Double | Kind::Fixed64 | Kind::Sfixed64 => Some(8),
        _ => None,
    }
}
