//! Steps through the fields of one message without knowing what they mean.

use std::ops::Range;

use super::{WireType, read_varint};

/// One field as it stands in the input.
#[derive(Clone, Debug)]
pub(crate) struct WireField<'a> {
    pub number: u32,
    pub payload: Payload<'a>,
    /// The whole field, from its tag on.
    pub span: Range<usize>,
    /// Where the value starts, after the tag and any length.
    pub value_start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payload<'a> {
    Varint(u64),
    Fixed64(u64),
    Delimited(&'a [u8]),
    /// The fields between the start and end tags.
    Group(&'a [u8]),
    Fixed32(u32),
}

impl Payload<'_> {
    pub fn wire_type(self) -> WireType {
        match self {
            Self::Varint(_) => WireType::Varint,
            Self::Fixed64(_) => WireType::Fixed64,
            Self::Delimited(_) => WireType::Delimited,
            Self::Group(_) => WireType::StartGroup,
            Self::Fixed32(_) => WireType::Fixed32,
        }
    }
}

/// Why the next field cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The input ends at least this many bytes before the field does.
    Missing(u64),
    /// The field's number is zero, or its tag too long.
    BadTag,
    BadWireType,
    BadVarint,
    BadLength,
    /// An end-group tag closes no group, or another one.
    StrayEndGroup,
    TooDeep,
}

/// A cursor over fields. After a fault it still stands at the start of the faulty field.
#[derive(Clone)]
pub(crate) struct Reader<'a> {
    input: &'a [u8],
    position: usize,
    group_depth: usize,
    lenient: bool,
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self::within(input, 0..input.len())
    }

    /// Reads `input[span]`, and reports positions in all of `input`.
    pub fn within(input: &'a [u8], span: Range<usize>) -> Self {
        Self {
            input: &input[..span.end],
            position: span.start,
            group_depth: usize::MAX,
            lenient: false,
        }
    }

    /// Refuses groups that nest deeper than `depth`.
    pub fn with_group_depth(self, depth: usize) -> Self {
        Self {
            group_depth: depth,
            ..self
        }
    }

    /// Takes tags and lengths of up to ten bytes and drops their high bits, as C++ does when it
    /// guesses whether unknown bytes are a message.
    pub fn lenient(self) -> Self {
        Self {
            lenient: true,
            ..self
        }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// The next field, or `None` at the end.
    #[inline]
    pub fn read(&mut self) -> Result<Option<WireField<'a>>, Fault> {
        let start = self.position;
        if start == self.input.len() {
            return Ok(None);
        }
        let (number, wire_type, after_tag) = self.tag_at(start)?;
        let (payload, value_start, end) = match wire_type {
            WireType::StartGroup => {
                let (content_end, end) = self.group_end(number, after_tag)?;
                (
                    Payload::Group(&self.input[after_tag..content_end]),
                    after_tag,
                    end,
                )
            }
            _ => self.value_at(wire_type, after_tag)?,
        };
        self.position = end;
        Ok(Some(WireField {
            number,
            payload,
            span: start..end,
            value_start,
        }))
    }

    /// The number and wire type of the tag at `at`, and the position after it.
    #[inline]
    pub fn tag_at(&self, at: usize) -> Result<(u32, WireType, usize), Fault> {
        let (tag, next) = self.varint_at(at, 5, Fault::BadTag)?;
        let tag = u32::try_from(tag)
            .ok()
            .filter(|tag| tag >> 3 != 0)
            .ok_or(Fault::BadTag)?;
        Ok((tag >> 3, WireType::of(tag).ok_or(Fault::BadWireType)?, next))
    }

    /// The length that stands at `at`, and the position after it.
    #[inline]
    pub fn length_at(&self, at: usize) -> Result<(usize, usize), Fault> {
        let (length, next) = self.varint_at(at, 5, Fault::BadLength)?;
        Ok((
            i32::try_from(length).map_err(|_| Fault::BadLength)? as usize,
            next,
        ))
    }

    #[inline]
    fn varint_at(&self, at: usize, longest: usize, too_long: Fault) -> Result<(u64, usize), Fault> {
        match read_varint(self.input, at) {
            Some((value, next)) if self.lenient && longest < 10 => Ok((value & 0xFFFF_FFFF, next)),
            Some((value, next)) if next - at <= longest => Ok((value, next)),
            None if self.input.len() - at < longest => Err(Fault::Missing(1)),
            _ => Err(too_long),
        }
    }

    #[inline]
    fn value_at(
        &self,
        wire_type: WireType,
        at: usize,
    ) -> Result<(Payload<'a>, usize, usize), Fault> {
        let rest = &self.input[at..];
        let missing = |end: usize| Fault::Missing((end - self.input.len()) as u64);
        Ok(match wire_type {
            WireType::Varint => {
                let (value, end) = self.varint_at(at, 10, Fault::BadVarint)?;
                (Payload::Varint(value), at, end)
            }
            WireType::Fixed64 => {
                let bytes = rest.first_chunk().ok_or_else(|| missing(at + 8))?;
                (Payload::Fixed64(u64::from_le_bytes(*bytes)), at, at + 8)
            }
            WireType::Fixed32 => {
                let bytes = rest.first_chunk().ok_or_else(|| missing(at + 4))?;
                (Payload::Fixed32(u32::from_le_bytes(*bytes)), at, at + 4)
            }
            WireType::Delimited => {
                let (length, start) = self.length_at(at)?;
                let end = start + length;
                (
                    Payload::Delimited(self.input.get(start..end).ok_or_else(|| missing(end))?),
                    start,
                    end,
                )
            }
            WireType::StartGroup | WireType::EndGroup => return Err(Fault::StrayEndGroup),
        })
    }

    /// Where the end tag of the group `number` starts and ends.
    fn group_end(&self, number: u32, mut at: usize) -> Result<(usize, usize), Fault> {
        let mut open = vec![number];
        loop {
            if open.len() > self.group_depth {
                return Err(Fault::TooDeep);
            }
            let (number, wire_type, after_tag) = self.tag_at(at)?;
            at = match wire_type {
                WireType::StartGroup => {
                    open.push(number);
                    after_tag
                }
                WireType::EndGroup if open.pop() != Some(number) => {
                    return Err(Fault::StrayEndGroup);
                }
                WireType::EndGroup if open.is_empty() => return Ok((at, after_tag)),
                WireType::EndGroup => after_tag,
                _ => self.value_at(wire_type, after_tag)?.2,
            };
        }
    }
}

/// For input that is known to be whole: a fault just ends the fields.
impl<'a> Iterator for Reader<'a> {
    type Item = WireField<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.read().ok().flatten()
    }
}
