//! The decoder's view of a message type: for each tag, one small record that says what to do.

use super::{FieldDef, Kind, MessageId, Shape};
use crate::wire::WireType;

/// Ranks are twice a field's index, and have to fit 16 bits.
pub(super) const MAX_FIELDS: usize = 32_000;

/// Stands where a field's index would, for data that belongs to no field.
pub(crate) const UNKNOWN_FIELD: u16 = u16::MAX;

/// Tags of field numbers up to this one index the table directly; higher ones are searched for.
const HIGHEST_DIRECT_NUMBER: u32 = 127;

pub(crate) struct Table {
    by_tag: Box<[Entry]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub action: Action,
    pub field: u16,
    /// In regular input ranks never fall, and they rise after a field that may not come again.
    rank: u16,
    next_rank: u16,
    /// One bit for the field's oneof. Oneofs that share a bit merely look irregular.
    oneof: u32,
    /// The type that [`Action::Message`] and [`Action::Group`] enter.
    pub child: MessageId,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Message,
    String,
    Varint,
    Bytes,
    Fixed32,
    Fixed64,
    PackedVarints,
    PackedFixed32,
    PackedFixed64,
    ClosedEnum,
    /// The rest are rare, and leave the decoder's main loop.
    PackedClosedEnums,
    Group,
    Unknown,
}

/// Watches the fields of one message go by, and notices when they are irregular: out of order,
/// repeated though singular, or two of one oneof.
#[derive(Clone, Copy, Default)]
pub(crate) struct Order {
    lowest_rank: u16,
    oneofs: u32,
}

impl Order {
    /// Notes the field, and says whether it is out of place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_broken_by(&mut self, entry: &Entry) -> bool {
        let broken = (entry.rank < self.lowest_rank) | (entry.oneof & self.oneofs != 0);
        self.lowest_rank = entry.next_rank;
        self.oneofs |= entry.oneof;
        broken
    }
}

impl Table {
    pub(super) fn new(fields: &[FieldDef]) -> Self {
        let direct = || fields.iter().filter(|field| (1..=HIGHEST_DIRECT_NUMBER).contains(&field.number));
        let mut by_tag = vec![Entry::UNKNOWN; direct().map(|field| (field.number as usize + 1) * 8).max().unwrap_or(0)];
        for field in direct() {
            for wire_type in [field.kind.wire_type(), WireType::Delimited] {
                by_tag[wire_type.tag(field.number) as usize] = Entry::new(field, wire_type);
            }
        }
        Self { by_tag: by_tag.into() }
    }

    /// The entry for a tag, if its number is low enough to have one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self, tag: usize) -> Option<&Entry> {
        self.by_tag.get(tag)
    }
}

impl Entry {
    /// Unknown fields belong after all others.
    pub const UNKNOWN: Self = Self {
        action: Action::Unknown,
        field: UNKNOWN_FIELD,
        rank: u16::MAX,
        next_rank: u16::MAX,
        oneof: 0,
        child: MessageId(0),
    };

    /// What to do when `field` arrives with `wire_type`.
    pub fn new(field: &FieldDef, wire_type: WireType) -> Self {
        let natural = field.kind.wire_type();
        let packed = wire_type == WireType::Delimited && field.shape == Shape::List && field.kind.is_number();
        let action = match (field.kind, natural) {
            _ if packed && field.closed_enum => Action::PackedClosedEnums,
            (_, WireType::Fixed32) if packed => Action::PackedFixed32,
            (_, WireType::Fixed64) if packed => Action::PackedFixed64,
            _ if packed => Action::PackedVarints,
            _ if wire_type != natural => return Self::UNKNOWN,
            _ if field.closed_enum => Action::ClosedEnum,
            (Kind::Message, _) => Action::Message,
            (Kind::Group, _) => Action::Group,
            (Kind::String, _) => Action::String,
            (Kind::Bytes, _) => Action::Bytes,
            (_, WireType::Fixed32) => Action::Fixed32,
            (_, WireType::Fixed64) => Action::Fixed64,
            _ => Action::Varint,
        };
        // A list is regular as one packed run or as single elements, but not as a mixture.
        let first = field.index * 2;
        let (rank, next_rank) =
            if field.is_repeated() && !packed { (first + 1, first + 1) } else { (first, first + 2) };
        let oneof = field.oneof.map_or(0, |index| 1 << (index % 32));
        Self { action, field: field.index, rank, next_rank, oneof, child: MessageId(field.target) }
    }
}
