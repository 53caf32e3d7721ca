//! Which of a field's decoded values the encoder and the text printer can write with no further
//! question.

use super::{Kind, Shape};
use crate::wire::WireType;

#[derive(Clone, Copy)]
pub(crate) struct Emit {
    /// How many numbers, from `least_varint` on, are written just as they were read.
    varints: u64,
    least_varint: u8,
    /// Whether it holds length-delimited messages that are no map's entries. They are so common that
    /// a test of their own is quicker than a place among the ways.
    pub is_nested: bool,
    pub way: Way,
}

/// How the other values are written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    /// A string or bytes.
    Span,
    /// A number of fixed width.
    Fixed,
    Packed,
    Other,
}

impl Emit {
    pub(super) fn new(kind: Kind, shape: Shape, is_packed: bool) -> Self {
        // A zero without presence is left out, and a greater number may have bits to drop or extend.
        let least_varint = u8::from(shape == Shape::Implicit);
        let end: u64 = match kind {
            _ if is_packed => 0,
            Kind::Bool => 2,
            Kind::Int32 | Kind::Enum => 1 << 31,
            Kind::Uint32 | Kind::Sint32 => 1 << 32,
            Kind::Int64 | Kind::Uint64 | Kind::Sint64 => u64::MAX,
            _ => 0,
        };
        let way = match kind {
            Kind::String | Kind::Bytes => Way::Span,
            _ if is_packed => Way::Packed,
            _ if matches!(kind.wire_type(), WireType::Fixed32 | WireType::Fixed64) => Way::Fixed,
            _ => Way::Other,
        };
        Self {
            varints: end.saturating_sub(least_varint.into()),
            least_varint,
            is_nested: kind == Kind::Message && shape != Shape::Map,
            way,
        }
    }

    /// Whether the field holds varints, and writes one with these bits as it is. That is one test,
    /// where asking for the field's kind and shape is several.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn keeps_varint(&self, bits: u64) -> bool {
        bits.wrapping_sub(self.least_varint.into()) < self.varints
    }
}
