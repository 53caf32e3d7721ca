//! Finds the values that a TensorProto stores, and checks them against its type and shape.

use tfproto::{List, MessageRef, Value};

use super::dtype::Encoding;
use super::element::Element;
use crate::render::figures::grouped;

/// The values as they are stored, which may be fewer than the shape has elements.
pub enum Values<'a> {
    /// Little-endian numbers, one after the other.
    Packed(&'a [u8]),
    Numbers(List<'a>),
    Strings(Vec<&'a [u8]>),
}

impl<'a> Values<'a> {
    /// The values of a tensor of `elements` elements, or the end of a sentence about what is wrong with them.
    pub fn of(proto: MessageRef<'a>, encoding: Encoding, elements: u64) -> Result<Self, String> {
        match proto
            .get("tensor_content")
            .ok()
            .and_then(Value::as_bytes)
            .unwrap_or_default()
        {
            [] => Self::listed(proto, encoding, elements),
            content if encoding == Encoding::String => split_strings(content, elements)
                .map(Self::Strings)
                .ok_or_else(|| {
                    format!(
                        "has a tensor_content that is not {} strings",
                        grouped(elements)
                    )
                }),
            content => {
                let needed = u128::from(elements) * (encoding.width() * encoding.parts()) as u128;
                if needed == content.len() as u128 {
                    return Ok(Self::Packed(content));
                }
                Err(format!(
                    "needs {needed} bytes, but its tensor_content has {}",
                    content.len()
                ))
            }
        }
    }

    fn listed(proto: MessageRef<'a>, encoding: Encoding, elements: u64) -> Result<Self, String> {
        let name = encoding.list_field();
        let values = match proto.get(name) {
            Ok(Value::List(list)) if encoding == Encoding::String => {
                Self::Strings(list.iter().filter_map(Value::as_bytes).collect())
            }
            Ok(Value::List(list)) => {
                check_numbers(list, encoding)?;
                Self::Numbers(list)
            }
            Ok(Value::Bytes(bytes)) => Self::Packed(bytes),
            _ => {
                return Err(format!(
                    "keeps its values in {name}, which {} lacks",
                    proto.schema()
                ));
            }
        };
        let stored = values.len(encoding);
        // One value fills any shape, even an empty one: `tf.zeros([0])` is written so.
        if stored as u64 > elements.max(1) {
            return Err(format!(
                "has room for {}, but its {name} holds {stored} values",
                grouped(elements)
            ));
        }
        // Reading such a tensor as zeros would hide its data.
        let mut lists = proto
            .fields()
            .map(|(field, _)| field.name())
            .filter(|name| name.ends_with("_val"));
        match lists.next().filter(|_| stored == 0) {
            Some(other) => Err(format!(
                "has its values in {other}, where {name} should hold them"
            )),
            None => Ok(values),
        }
    }

    pub fn len(&self, encoding: Encoding) -> usize {
        match self {
            Self::Packed(bytes) => bytes.len() / encoding.width() / encoding.parts(),
            Self::Numbers(list) => list.len() / encoding.parts(),
            Self::Strings(strings) => strings.len(),
        }
    }

    /// The stored element at `index`, or zero past the end.
    pub fn get(&self, encoding: Encoding, index: usize) -> Element<'a> {
        match self {
            Self::Strings(strings) => {
                Element::String(strings.get(index).copied().unwrap_or_default())
            }
            _ if encoding.parts() == 2 => Element::from_bits(
                encoding,
                [2 * index, 2 * index + 1].map(|index| self.bits(encoding, index)),
            ),
            _ => Element::from_bits(encoding, [self.bits(encoding, index), 0]),
        }
    }

    /// The bits of the stored number at `index`, or zero past the end.
    pub fn bits(&self, encoding: Encoding, index: usize) -> u64 {
        match self {
            Self::Packed(bytes) => {
                let number = bytes
                    .get(index * encoding.width()..(index + 1) * encoding.width())
                    .unwrap_or_default();
                number
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
            Self::Numbers(list) => match list.get(index) {
                Some(Value::Bool(value)) => value.into(),
                Some(Value::F32(value)) => value.to_bits().into(),
                Some(Value::F64(value)) => value.to_bits(),
                Some(Value::U64(value)) => value,
                other => other.and_then(Value::as_i64).unwrap_or(0) as u64,
            },
            Self::Strings(_) => 0,
        }
    }
}

fn check_numbers(list: List<'_>, encoding: Encoding) -> Result<(), String> {
    let name = encoding.list_field();
    let range = match encoding {
        _ if !list.len().is_multiple_of(encoding.parts()) => {
            return Err(format!(
                "has an odd count of numbers in {name}, which holds pairs"
            ));
        }
        Encoding::Signed { bits: bits @ ..32 } => -(1 << (bits - 1))..1 << (bits - 1),
        Encoding::Unsigned { bits: bits @ ..32 } => 0..1 << bits,
        // Java's shorts are signed, so bits written from there may be too.
        Encoding::Mini(_) => i16::MIN.into()..1 << 16,
        _ => return Ok(()),
    };
    match list
        .iter()
        .filter_map(Value::as_i64)
        .find(|value| !range.contains(value))
    {
        Some(value) => Err(format!("has {value} in {name}, which is out of its range")),
        None => Ok(()),
    }
}

/// C++ packs strings as all their lengths, which are varints, and then all their bytes.
fn split_strings(mut content: &[u8], count: u64) -> Option<Vec<&[u8]>> {
    let lengths: Vec<u64> = (0..count)
        .map(|_| prost::encoding::decode_varint(&mut content).ok())
        .collect::<Option<_>>()?;
    let strings = lengths
        .into_iter()
        .map(|length| content.split_off(..usize::try_from(length).ok()?));
    strings
        .collect::<Option<_>>()
        .filter(|_| content.is_empty())
}
