//! Where the next record starts after a damaged one.
//!
//! Any valid header would do, but for payloads that hold records of their own, which must not be
//! taken for the file's. So the damaged record's true end is worked out wherever it can be, and a
//! search byte by byte is the last resort. Every method here expects that record at the window's start.

use std::io::Read;

use super::checksum::{RunningSums, length_with_checksum};
use super::frame::{self, FOOTER, FRAMING, HEADER};
use super::window::Window;

/// The longest payload that is read into memory on the word of a damaged header.
const LONGEST_GUESS: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct Recovery {
    sums: RunningSums,
    /// The end of the furthest payload that proved to have swallowed other records.
    overlap_end: u64,
}

impl Recovery {
    /// Whether `offset` lies in bytes that an earlier header claimed too.
    #[inline]
    pub fn is_in_overlap(&self, offset: u64) -> bool {
        offset < self.overlap_end
    }

    /// Whether the record `at` that place in the window is whole, if its payload has this `length`.
    pub fn is_payload_valid(
        &mut self,
        window: &mut Window<impl Read>,
        at: usize,
        length: usize,
    ) -> bool {
        if !window.fill(at + FRAMING + length) {
            return false;
        }
        let (payload, rest) = window.bytes()[at + HEADER..].split_at(length);
        let offset = window.offset() + (at + HEADER) as u64;
        self.sums.checksum(offset, payload) == rest[..FOOTER]
    }

    /// Passes over a record whose header is damaged.
    pub fn pass_header(&mut self, window: &mut Window<impl Read>) {
        match self.true_length(window, 0) {
            Some(length) => window.advance(FRAMING + length),
            None => search(window, 1),
        }
    }

    /// Passes over a record of `size` bytes in all, whose header is valid and whose payload is not.
    pub fn pass_payload(&mut self, window: &mut Window<impl Read>, size: usize) {
        if window.bytes().len() >= size
            && self.is_boundary(window, size)
            && !self.has_swallowed(window, size)
        {
            window.advance(size);
        } else {
            // Bytes were lost or added, so the next record may start before the claimed end.
            self.overlap_end = self.overlap_end.max(window.offset() + size as u64);
            search(window, HEADER);
        }
    }

    /// Whether the window's first `size` bytes end with a later record than the one they start with.
    ///
    /// A record nested in the payload cannot end there, as the outer footer follows it.
    pub fn has_swallowed(&self, window: &Window<impl Read>, size: usize) -> bool {
        let inside = &window.bytes()[HEADER..size];
        let is_last =
            |at: usize, length: u64| (at + FRAMING) as u64 + length == inside.len() as u64;
        // In an overlap any header counts: going through it again for each would take quadratic time.
        let is_in_overlap = self.is_in_overlap(window.offset());
        frame::headers_in(inside).any(|(at, length)| is_in_overlap || is_last(at, length))
    }

    /// Whether a record starts, or the stream ends, `at` that place in the window.
    fn is_boundary(&mut self, window: &mut Window<impl Read>, at: usize) -> bool {
        if window.fill(at + HEADER) {
            frame::starts_with_header(&window.bytes()[at..])
                || self.true_length(window, at).is_some()
        } else {
            window.bytes().len() == at
        }
    }

    /// The payload's length, if either half of the damaged header `at` that place still gives it.
    fn true_length(&mut self, window: &mut Window<impl Read>, at: usize) -> Option<usize> {
        let (stated, checksum) = frame::split_header(&window.bytes()[at..])?;
        let mut guesses = [stated, length_with_checksum(checksum).into()];
        guesses.sort_unstable();
        let affordable = guesses
            .into_iter()
            .filter(|&length| length <= LONGEST_GUESS);
        affordable
            .map(|length| length as usize)
            .find(|&length| self.is_payload_valid(window, at, length))
    }
}

/// Moves to the first valid header that is at least `from` bytes on, or else to the stream's end.
pub(super) fn search(window: &mut Window<impl Read>, from: usize) {
    window.advance(from);
    while window.fill(HEADER) {
        match frame::first_header(window.bytes()) {
            Some(at) => return window.advance(at),
            // A header may start in the last few bytes.
            None => window.advance(window.bytes().len() - (HEADER - 1)),
        }
    }
    window.advance(window.bytes().len());
}
