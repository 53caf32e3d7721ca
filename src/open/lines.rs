//! Splits JSON Lines into records.

use std::collections::TryReserveError;
use std::io::BufRead;

use super::Payload;
use crate::error::Count;
use crate::{Error, ErrorKind, Result};

/// The lines that are not blank.
pub(super) struct Lines<R> {
    input: R,
    max_size: usize,
    lines_read: usize,
    next_index: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R, max_size: usize) -> Self {
        Self {
            input,
            max_size,
            lines_read: 0,
            next_index: 0,
        }
    }

    fn read_record(&mut self) -> Result<Option<Payload>> {
        while !self.input.fill_buf()?.is_empty() {
            let lines_before = self.lines_read;
            let line = self.read_line()?;
            if line.trim_ascii().is_empty() {
                continue;
            }
            let index = self.next_index;
            self.next_index += 1;
            return Ok(Some(Payload {
                index: Some(index),
                lines_before,
                bytes: line.into(),
            }));
        }
        Ok(None)
    }

    /// The next line without its end.
    fn read_line(&mut self) -> Result<Vec<u8>> {
        self.lines_read += 1;
        // Memory may end before the limit does. Being too large is the better reason, so the
        // line is measured to its end even then.
        let mut line = Ok(Vec::new());
        let mut length = 0;
        loop {
            let buffered = self.input.fill_buf()?;
            let end = memchr::memchr(b'\n', buffered);
            let part = &buffered[..end.unwrap_or(buffered.len())];
            length += part.len();
            if length > self.max_size {
                return Err(self.too_large());
            }
            line = line.and_then(|line| appended(line, part));
            let is_complete = end.is_some() || buffered.is_empty();
            let used = part.len() + usize::from(end.is_some());
            self.input.consume(used);
            if is_complete {
                return Ok(line.map_err(std::io::Error::from)?);
            }
        }
    }

    fn too_large(&self) -> Error {
        let line = Count(self.lines_read as u64);
        let limit = Count(self.max_size as u64);
        let message = format!("line {line} is larger than the limit of {limit} bytes");
        Error::new(ErrorKind::LimitExceeded, message)
    }
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = Result<Payload>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_record().transpose()
    }
}

fn appended(mut line: Vec<u8>, part: &[u8]) -> Result<Vec<u8>, TryReserveError> {
    line.try_reserve(part.len())?;
    line.extend_from_slice(part);
    Ok(line)
}
