//! Writes fields front to back, in time linear in the output however deep they nest.
//!
//! A length comes before its contents, so room for it is guessed. Where the guess turns out too
//! wide or too narrow, a short value is moved at once. For a long one the length is noted, and one
//! last pass moves every byte at most once.
//! A message that was decoded knows its old length, so its guess is nearly always right.

use std::ops::Range;

use bytes::Bytes;

use super::pieces::{Lender, Pieces};
use super::varint::{varint_bytes, varint_len};
use super::{MAX_VARINT_LEN, Payload, Reader, WireType};
use crate::short_bytes::append_start;

/// A value up to this long is copied as this many bytes, and the excess cut off again.
const WINDOW: usize = 64;

/// A value up to this long is moved as soon as its length needs other room, while it is in the cache.
const MOVED_AT_ONCE: usize = 2048;

#[derive(Default)]
pub(crate) struct Writer {
    out: Vec<u8>,
    misfits: Vec<Misfit>,
    /// By how much the misfits and the loans so far will lengthen the output.
    growth: isize,
    lender: Option<Box<Lender>>,
}

/// A length-delimited value that is still being written.
#[must_use]
pub(crate) struct Frame {
    /// Where its contents start.
    start: usize,
    /// The length that stands before them for now.
    guess: usize,
    /// The writer's `growth` when it was opened. Any more comes from misfits inside the value.
    growth: isize,
}

/// A length that does not fill exactly the room left for it.
struct Misfit {
    /// Where the room starts.
    at: usize,
    room: usize,
    length: usize,
}

impl Misfit {
    /// How many bytes the length really takes.
    fn width(&self) -> usize {
        varint_len(self.length as u64)
    }
}

/// The bytes between one misfit and the next, which move as a whole.
struct Run {
    from: Range<usize>,
    to: usize,
}

impl Writer {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            out: Vec::with_capacity(capacity + WINDOW),
            ..Self::default()
        }
    }

    /// Goes on after the bytes in `out`, with room for `capacity` more.
    pub fn appending(mut out: Vec<u8>, capacity: usize) -> Self {
        // Short values are written as a whole window and then cut, which needs some slack.
        out.reserve(capacity + WINDOW);
        Self {
            out,
            ..Self::default()
        }
    }

    /// Borrows the long parts of `input` rather than copying them. It has to be
    /// [finished in pieces](Self::finish_in_pieces).
    pub fn borrowing_from(input: &Bytes) -> Self {
        Self {
            lender: Some(Box::new(Lender::new(input.clone()))),
            ..Self::default()
        }
    }

    /// Whether a [`position`](Self::position) may leave out bytes that come before it.
    #[inline]
    pub fn borrows(&self) -> bool {
        self.lender.is_some()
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
        append_start(&mut self.out, &varint_bytes(value), varint_len(value));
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
        if bytes.len() >= Lender::SHORTEST_LOAN {
            return self.long_raw(bytes);
        }
        self.out.extend_from_slice(bytes);
    }

    #[inline(never)]
    fn long_raw(&mut self, bytes: &[u8]) {
        let lent = match &mut self.lender {
            Some(lender) => lender.lend(bytes, self.out.len()),
            None => 0,
        };
        self.growth += lent as isize;
        self.out.extend_from_slice(&bytes[lent..]);
    }

    /// A tag and a varint, which is a value or a length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn tag_and_varint(&mut self, number: u32, wire_type: WireType, value: u64) {
        let tag = wire_type.tag(number).into();
        // Mostly both are one byte, which one test finds and one write serves.
        if (tag | value) < 0x80 {
            self.out.extend_from_slice(&[tag as u8, value as u8]);
        } else {
            self.varint(tag);
            self.varint(value);
        }
    }

    /// A whole field that holds a number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn tagged_number(&mut self, number: u32, wire_type: WireType, bits: u64) {
        if wire_type == WireType::Varint {
            self.tag_and_varint(number, wire_type, bits);
        } else {
            self.tag(number, wire_type);
            self.number(wire_type, bits);
        }
    }

    /// A whole length-delimited field.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn delimited(&mut self, number: u32, bytes: &[u8]) {
        self.delimited_span(number, bytes, 0..bytes.len());
    }

    /// The same for a part of `source`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn delimited_span(&mut self, number: u32, source: &[u8], span: Range<usize>) {
        let length = span.end - span.start;
        self.tag_and_varint(number, WireType::Delimited, length as u64);
        self.raw_span(source, span);
    }

    /// Copies a part of `source`. If that is short and more follows it, it is copied as a window of
    /// fixed size, which needs neither a call nor a branch on the length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn raw_span(&mut self, source: &[u8], span: Range<usize>) {
        let length = span.end - span.start;
        match source[span.start..].first_chunk::<WINDOW>() {
            Some(window) if length <= WINDOW => append_start(&mut self.out, window, length),
            _ => self.raw(&source[span]),
        }
    }

    /// A whole field of any wire type, with the shortest varints, inside a group too.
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
                for field in Reader::new(fields) {
                    self.field(field.number, field.payload);
                }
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

    /// Ends a length-delimited field, and corrects its length if the guess was wrong.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn close(&mut self, frame: Frame) {
        let written = self.out.len() - frame.start;
        let length = written.wrapping_add_signed(self.growth - frame.growth);
        if length == frame.guess {
            return;
        }
        let both_are_one_byte = (length | frame.guess) < 0x80;
        if both_are_one_byte {
            self.out[frame.start - 1] = length as u8;
        } else {
            self.put_length(frame.start, varint_len(frame.guess as u64), length);
        }
    }

    /// Where the next byte goes, for [`correct_length`](Self::correct_length) or
    /// [`rewind`](Self::rewind).
    pub fn position(&self) -> usize {
        self.out.len()
    }

    /// Takes back all that was written from `position` on.
    #[cold]
    pub fn rewind(&mut self, position: usize) {
        while let Some(misfit) = self.misfits.pop_if(|misfit| misfit.at >= position) {
            self.growth -= misfit.width() as isize - misfit.room as isize;
        }
        self.out.truncate(position);
    }

    /// Replaces the length of the value that starts at `position`, after a tag and a length that
    /// were copied from elsewhere.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn correct_length(&mut self, position: usize, length: usize) {
        // The old length may be padded, so its width is read off backwards. All its bytes but the
        // last have their high bit, and the tag's last byte, before them, has not.
        let both_are_one_byte = length < 0x80 && self.out[position - 2] < 0x80;
        if both_are_one_byte {
            self.out[position - 1] = length as u8;
            return;
        }
        let before_last_byte = self.out[..position - 1].iter().rev();
        let room = 1 + before_last_byte.take_while(|&&byte| byte >= 0x80).count();
        self.put_length(position, room, length);
    }

    /// Puts `length` in the place of the `room` bytes before `start`.
    #[inline(never)]
    fn put_length(&mut self, start: usize, room: usize, length: usize) {
        let at = start - room;
        let width = varint_len(length as u64);
        if width != room {
            let end = self.out.len();
            if end - start > MOVED_AT_ONCE || self.has_notes_after(at) {
                self.growth += width as isize - room as isize;
                self.misfits.push(Misfit { at, room, length });
                return;
            }
            self.out.extend_from_slice(&[0; MAX_VARINT_LEN]);
            self.out.copy_within(start..end, at + width);
            self.out.truncate(end + width - room);
        }
        self.out[at..at + width].copy_from_slice(&varint_bytes(length as u64)[..width]);
    }

    /// Whether a misfit or a loan lies after `position`. Its bytes must stay where it was noted.
    fn has_notes_after(&self, position: usize) -> bool {
        let last_misfit = self.misfits.last();
        let last_loan = self.lender.as_ref().and_then(|it| it.loans.last());
        last_misfit.is_some_and(|misfit| misfit.at > position)
            || last_loan.is_some_and(|loan| loan.at > position)
    }

    /// The output, with every length at its true width.
    #[inline]
    pub fn finish(self) -> Vec<u8> {
        if self.misfits.is_empty() {
            return self.out;
        }
        self.fit_lengths()
    }

    fn fit_lengths(mut self) -> Vec<u8> {
        // Misfits were noted as their values closed, so inner ones came before outer ones.
        self.misfits.sort_unstable_by_key(|misfit| misfit.at);
        let runs = self.runs();
        let new_len = self.len();
        if new_len > self.out.len() {
            self.out.resize(new_len, 0);
        }

        // Runs that move left go first to last and the others last to first, so that none lands on
        // one that has yet to move.
        let leftward = runs.iter().filter(|run| run.to < run.from.start);
        let rightward = runs.iter().rev().filter(|run| run.to > run.from.start);
        for run in leftward.chain(rightward) {
            self.out.copy_within(run.from.clone(), run.to);
        }

        // Each length now has just the room that it needs, before its run.
        for (misfit, run) in std::iter::zip(&self.misfits, &runs) {
            let width = misfit.width();
            let bytes = varint_bytes(misfit.length as u64);
            self.out[run.to - width..run.to].copy_from_slice(&bytes[..width]);
        }
        self.out.truncate(new_len);
        self.out
    }

    /// As [`finish`](Self::finish), for a writer that may have borrowed.
    pub fn finish_in_pieces(mut self) -> Pieces {
        let mut loans = self.lender.take().map_or(Vec::new(), |it| it.loans);
        self.misfits.sort_unstable_by_key(|misfit| misfit.at);
        let mut misfits = self.misfits.iter().peekable();
        let mut shift = 0;
        for loan in &mut loans {
            // A loan moves with the copied bytes around it.
            while let Some(misfit) = misfits.next_if(|misfit| misfit.at < loan.at) {
                shift += misfit.width() as isize - misfit.room as isize;
            }
            loan.at = loan.at.wrapping_add_signed(shift);
            self.growth -= loan.bytes.len() as isize;
        }
        let copied = self.finish();
        Pieces { copied, loans }
    }

    /// The run that follows each misfit, once those are sorted.
    fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::with_capacity(self.misfits.len());
        let mut shift = 0;
        for (index, misfit) in self.misfits.iter().enumerate() {
            shift += misfit.width() as isize - misfit.room as isize;
            let start = misfit.at + misfit.room;
            let end = match self.misfits.get(index + 1) {
                Some(next) => next.at,
                None => self.out.len(),
            };
            runs.push(Run {
                from: start..end,
                to: start.wrapping_add_signed(shift),
            });
        }
        runs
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
        let short = vec![1; 125];
        let long = Bytes::from_iter((0..20_000).map(|index| (index % 251) as u8));
        let expected = [
            wrap(1, &[wrap(2, &short), wrap(3, &long)].concat()),
            wrap(4, &short),
        ]
        .concat();

        let guesses = [0, 200, 20_000, 1 << 30];
        // Two bits of `choice` pick the guess for each of the four lengths.
        for choice in 0..256 {
            let guess = |index: usize| guesses[(choice >> (2 * index)) & 3];
            let leaf = |writer: &mut Writer, number: u32, content: &[u8]| {
                let frame = writer.open(number, guess(number as usize - 1));
                writer.raw(content);
                writer.close(frame);
            };
            let fill = |mut writer: Writer| {
                let outer = writer.open(1, guess(0));
                leaf(&mut writer, 2, &short);
                leaf(&mut writer, 3, &long);
                writer.close(outer);
                leaf(&mut writer, 4, &short);
                assert_eq!(writer.len(), expected.len());
                writer
            };
            assert_eq!(fill(Writer::default()).finish(), expected);

            let pieces = fill(Writer::borrowing_from(&long)).finish_in_pieces();
            assert_eq!(pieces.loans.len(), 1);
            assert_eq!(Vec::from_iter(pieces.iter()).concat(), expected);
        }
    }
}
