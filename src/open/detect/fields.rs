//! The fields of binary data that may be cut off. Unlike the decoder this gives what there is of
//! the last field, so that a damaged file still shows its type.

use crate::wire::{Fault, Payload, Reader, WireType};

/// A group has no length to skip it by, so one that is longer counts as cut off. Each type would
/// otherwise read through it again.
const LONGEST_GROUP: usize = 4 << 10;
/// Far more than any limit allows, and little memory to keep track of.
const DEEPEST_GROUP: usize = 10_000;

pub(super) struct Fields<'a> {
    bytes: &'a [u8],
    position: usize,
    /// Set once the data has ended inside a field.
    pub is_cut_off: bool,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            position: 0,
            is_cut_off: false,
        }
    }

    /// Whether the fields so far have used up the data. If they have not and there are no more,
    /// the rest is malformed.
    pub fn is_at_end(&self) -> bool {
        self.position == self.bytes.len()
    }

    /// Steps over up to `most` whole, length-delimited fields that have this number, and says over
    /// how many. For a long list that is quicker than reading each.
    pub fn pass_over(&mut self, number: u32, most: usize) -> usize {
        let reader = Reader::new(self.bytes);
        let mut count = 0;
        while count < most
            && let Ok((found, WireType::Delimited, after_tag)) = reader.tag_at(self.position)
            && found == number
            && let Ok((length, start)) = reader.length_at(after_tag)
            && length <= self.bytes.len() - start
        {
            self.position = start + length;
            count += 1;
        }
        count
    }

    /// What there is of the field that `reader` stands at, which the data ends in.
    fn cut_field(&mut self, reader: &Reader<'a>, end: usize) -> Option<(u32, Payload<'a>)> {
        let (number, wire_type, after_tag) = reader.tag_at(self.position).ok()?;
        let payload = match wire_type {
            WireType::Delimited => {
                let (_, start) = reader.length_at(after_tag).ok()?;
                Payload::Delimited(&self.bytes[start..end])
            }
            WireType::StartGroup => Payload::Group(&self.bytes[after_tag..end]),
            // Part of a number says nothing.
            _ => return None,
        };
        self.position = self.bytes.len();
        Some((number, payload))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (u32, Payload<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let mut end = self.bytes.len();
        if let Ok((_, WireType::StartGroup, _)) = Reader::new(self.bytes).tag_at(self.position) {
            end = end.min(self.position + LONGEST_GROUP);
        }
        let mut reader = Reader::within(self.bytes, self.position..end);
        match reader.read() {
            Ok(field) => {
                self.position = reader.position();
                field.map(|field| (field.number, field.payload))
            }
            Err(Fault::Missing(_)) => {
                self.is_cut_off = true;
                self.cut_field(&reader, end)
            }
            Err(_) => None,
        }
    }
}

/// Where the first field starts that is malformed or cut off.
pub(super) fn first_fault(bytes: &[u8]) -> Option<usize> {
    let mut reader = Reader::new(bytes).with_group_depth(DEEPEST_GROUP);
    reader.by_ref().for_each(drop);
    (reader.position() < bytes.len()).then_some(reader.position())
}
