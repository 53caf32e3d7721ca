//! The stretch of a stream that is in memory: records are cut from its front without a copy, and
//! recovery looks ahead in it.

use std::io::Read;

use bytes::{Buf, Bytes, BytesMut};

use super::source::Source;
use crate::Error;

/// The least room that is made for reading: few system calls, and still in the processor's cache.
const CHUNK: usize = 128 << 10;

pub(super) struct Window<R> {
    pub source: Source<R>,
    /// The stream's bytes up to `filled`, then room for more.
    buffer: BytesMut,
    filled: usize,
    offset: u64,
    is_exhausted: bool,
    /// Why the source gave out, held back until the bytes before that point are used up.
    failure: Option<Error>,
}

impl<R> Window<R> {
    /// `offset` is where in the stream `source` starts.
    pub fn new(source: Source<R>, offset: u64) -> Self {
        Self {
            source,
            buffer: BytesMut::new(),
            filled: 0,
            offset,
            is_exhausted: false,
            failure: None,
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Where in the stream the window starts.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.buffer.advance(count);
        self.filled -= count;
        self.offset += count as u64;
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Bytes {
        self.filled -= count;
        self.offset += count as u64;
        self.buffer.split_to(count).freeze()
    }

    /// The failure that ended the stream, if one did. The source is then given another try.
    pub fn take_failure(&mut self) -> Option<Error> {
        let failure = self.failure.take()?;
        self.is_exhausted = false;
        Some(failure)
    }
}

impl<R: Read> Window<R> {
    /// Reads until the window holds `wanted` bytes, and says whether the stream had so many.
    #[inline]
    pub fn fill(&mut self, wanted: usize) -> bool {
        while self.filled < wanted && !self.is_exhausted {
            self.read_more();
        }
        self.filled >= wanted
    }

    fn read_more(&mut self) {
        if self.filled == self.buffer.len() {
            // Room grows with what has arrived, never with what a header claims.
            self.buffer
                .resize(self.filled + CHUNK.max(self.filled / 8), 0);
        }
        match self.source.read(&mut self.buffer[self.filled..]) {
            Ok(0) => self.is_exhausted = true,
            Ok(count) => self.filled += count,
            Err(failure) => {
                self.is_exhausted = true;
                self.failure = Some(failure);
            }
        }
    }

    /// Passes over `count` bytes, or all that are left, without holding them.
    pub fn skip(&mut self, mut count: u64) {
        while count > 0 && self.fill(1) {
            let step = count.min(self.filled as u64);
            self.advance(step as usize);
            count -= step;
        }
    }
}
