//! Writes fields front to back, in time linear in the output however deep they nest.
//!
//! A length comes before its contents, so room for it is guessed. Where the guess turns out too
//! wide or too narrow, the length is noted, and one last pass moves every byte at most once.
//! A message that was decoded knows its old length, so its guess is nearly always right.

use std::ops::Range;

use super::varint::{varint_bytes, varint_len};
use super::{Payload, Reader, WireType};

const WINDOW: usize = 64;

#[derive(Default)]
pub(crate) struct Writer {
    out: Vec<u8>,
    misfits: Vec<Misfit>,
    /// By how much the misfits so far will lengthen the output.
    growth: isize,
}

/// A length-delimited value that is still being written.
#[must_use]
pub(crate) struct Frame {
    start: usize,
    guess: usize,
    growth: isize,
}

/// A length that does not fill exactly the room left for it.
struct Misfit {
    at: usize,
    room: usize,
    length: usize,
}

impl Writer {
    pub fn with_capacity(capacity: usize) -> Self {
        // Short values are written as a whole window and then cut, which needs some slack.
        Self {
            out: Vec::with_capacity(capacity + WINDOW),
            ..Self::default()
        }
    }

    /// The length that the output would have if it were finished now.
    pub fn len(&self) -> usize {
        self.out.len().wrapping_add_signed(self.growth)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn varint(&mut self, value: u64) {
        if value < 0x80 {
            self.out.push(value as u8);
        } else if value < 0x4000 {
            self.out
                .extend_from_slice(&[value as u8 | 0x80, (value >> 7) as u8]);
        } else {
            self.long_varint(value);
        }
    }

    #[inline]
    fn long_varint(&mut self, value: u64) {
        let end = self.out.len() + varint_len(value);
        self.out.extend_from_slice(&varint_bytes(value));
        self.out.truncate(end);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn tag(&mut self, number: u32, wire_type: WireType) {
        self.varint(wire_type.tag(number).into());
    }

    /// A number without its tag; `wire_type` is one of the three for numbers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn number(&mut self, wire_type: WireType, bits: u64) {
        match wire_type {
            WireType::Fixed32 => self.raw(&(bits as u32).to_le_bytes()),
            WireType::Fixed64 => self.raw(&bits.to_le_bytes()),
            _ => self.varint(bits),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(bytes);
    }

    /// A tag and a varint, which is a value or a length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn tag_and_varint(&mut self, number: u32, wire_type: WireType, value: u64) {
        let tag = wire_type.tag(number).into();
        if tag | value < 0x80 {
            self.out.extend_from_slice(&[tag as u8, value as u8]);
        } else {
            self.varint(tag);
            self.varint(value);
        }
    }

    /// A whole length-delimited field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn delimited(&mut self, number: u32, bytes: &[u8]) {
        self.delimited_span(number, bytes, 0..bytes.len());
    }

    /// The same for a part of `source`. If that is short and more follows it, it is copied as a
    /// window of fixed size, which needs neither a call nor a branch on the length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn delimited_span(&mut self, number: u32, source: &[u8], span: Range<usize>) {
        let length = span.end - span.start;
        self.tag_and_varint(number, WireType::Delimited, length as u64);
        match source[span.start..].first_chunk::<WINDOW>() {
            Some(window) if length <= WINDOW => {
                let end = self.out.len() + length;
                self.out.extend_from_slice(window);
                self.out.truncate(end);
            }
            _ => self.raw(&source[span]),
        }
    }

    /// A whole field of any wire type, with its varints as short as they can be, inside a group too.
    pub fn field(&mut self, number: u32, payload: Payload<'_>) {
        self.tag(number, payload.wire_type());
        match payload {
            Payload::Varint(bits) | Payload::Fixed64(bits) => {
                self.number(payload.wire_type(), bits)
            }
            Payload::Fixed32(bits) => self.number(WireType::Fixed32, bits.into()),
            Payload::Delimited(bytes) => {
                self.varint(bytes.len() as u64);
                self.raw(bytes);
            }
            Payload::Group(fields) => {
                Reader::new(fields).for_each(|field| self.field(field.number, field.payload));
                self.tag(number, WireType::EndGroup);
            }
        }
    }

    /// Starts a length-delimited field whose length is likely to be `guess`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(&mut self, number: u32, guess: usize) -> Frame {
        self.tag_and_varint(number, WireType::Delimited, guess as u64);
        Frame {
            start: self.out.len(),
            guess,
            growth: self.growth,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn close(&mut self, frame: Frame) {
        let length = (self.out.len() - frame.start).wrapping_add_signed(self.growth - frame.growth);
        if length == frame.guess {
            return;
        }
        if length | frame.guess < 0x80 {
            self.out[frame.start - 1] = length as u8;
        } else {
            self.put_length(frame.start, varint_len(frame.guess as u64), length);
        }
    }

    /// Where the next byte goes, for [`correct_length`](Self::correct_length).
    pub fn position(&self) -> usize {
        self.out.len()
    }

    /// Replaces the length of the value that starts at `position`, after a tag and a length that were copied.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn correct_length(&mut self, position: usize, length: usize) {
        // Of a length's bytes only the last has no high bit, and neither has the tag's last.
        match 1 + self.out[..position - 1]
            .iter()
            .rev()
            .take_while(|&&byte| byte >= 0x80)
            .count()
        {
            1 if length < 0x80 => self.out[position - 1] = length as u8,
            room => self.put_length(position, room, length),
        }
    }

    /// Puts `length` in the place of the `room` bytes before `start`.
    #[inline(never)]
    fn put_length(&mut self, start: usize, room: usize, length: usize) {
        let at = start - room;
        let width = varint_len(length as u64);
        if width == room {
            self.out[at..at + room].copy_from_slice(&varint_bytes(length as u64)[..room]);
        } else {
            self.growth += width as isize - room as isize;
            self.misfits.push(Misfit { at, room, length });
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        if self.misfits.is_empty() {
            return self.out;
        }
        self.misfits.sort_unstable_by_key(|misfit| misfit.at);
        let (old_len, new_len) = (self.out.len(), self.len());
        self.out.resize(old_len.max(new_len), 0);

        // Each misfit is followed by a run of bytes that shifts as a whole. Runs that shift left
        // go first to last and the others last to first, so that none lands on one yet to move.
        let ends = self
            .misfits
            .iter()
            .skip(1)
            .map(|next| next.at)
            .chain([old_len]);
        let mut shift = 0;
        let runs: Vec<_> = std::iter::zip(&self.misfits, ends)
            .map(|(misfit, end)| {
                shift += varint_len(misfit.length as u64) as isize - misfit.room as isize;
                let start = misfit.at + misfit.room;
                (start..end, start.wrapping_add_signed(shift))
            })
            .collect();
        let leftward = runs.iter().filter(|(from, to)| *to < from.start);
        let rightward = runs.iter().rev().filter(|(from, to)| *to > from.start);
        for (from, to) in leftward.chain(rightward) {
            self.out.copy_within(from.clone(), *to);
        }
        for (misfit, &(_, to)) in std::iter::zip(&self.misfits, &runs) {
            let width = varint_len(misfit.length as u64);
            self.out[to - width..to].copy_from_slice(&varint_bytes(misfit.length as u64)[..width]);
        }
        self.out.truncate(new_len);
        self.out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_guess_gives_the_same_bytes() {
        let wrap = |number, content: &[u8]| {
            let mut out = Vec::new();
            prost::encoding::bytes::encode(number, &content.to_vec(), &mut out);
            out
        };
        let (short, long) = (vec![1; 125], vec![2; 20_000]);
        let expected = [
            wrap(1, &[wrap(2, &short), wrap(3, &long)].concat()),
            wrap(4, &short),
        ]
        .concat();

        let guesses = [0, 200, 20_000, 1 << 30];
        for choice in 0..256 {
            let guess = |index: usize| guesses[choice >> (2 * index) & 3];
            let leaf = |writer: &mut Writer, number: u32, content: &[u8]| {
                let frame = writer.open(number, guess(number as usize - 1));
                writer.raw(content);
                writer.close(frame);
            };
            let mut writer = Writer::default();
            let outer = writer.open(1, guess(0));
            leaf(&mut writer, 2, &short);
            leaf(&mut writer, 3, &long);
            writer.close(outer);
            leaf(&mut writer, 4, &short);
            assert_eq!(writer.len(), expected.len());
            assert_eq!(writer.finish(), expected);
        }
    }
}
