//! Splits JSON Lines into records.

use std::collections::TryReserveError;
use std::io::BufRead;

use super::Payload;
use crate::codec::source::start_as_utf8;
use crate::error::Count;
use crate::{Error, ErrorKind, Result};

/// More white space than this between two records is not kept.
const MOST_BLANK_BYTES: usize = 64 << 10;

/// A record for each line that is not blank. It has its line end and the blank lines after it, so
/// that an edit can keep them. An error is the last item.
pub(super) struct Lines<R> {
    input: R,
    max_size: usize,
    lines_read: usize,
    next_index: u64,
    /// The start of the next record, which was read to find the end of the last.
    ahead: Option<Result<Vec<u8>>>,
    has_failed: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R, max_size: usize) -> Self {
        Self {
            input,
            max_size,
            lines_read: 0,
            next_index: 0,
            ahead: None,
            has_failed: false,
        }
    }

    fn read_record(&mut self) -> Option<Result<Payload>> {
        // Only the first record has blank lines before it.
        let mut bytes = Vec::new();
        let line = match self
            .ahead
            .take()
            .or_else(|| self.next_visible_line(&mut bytes))?
        {
            Ok(line) => line,
            Err(error) => return Some(Err(error)),
        };
        let blank_lines = memchr::memchr_iter(b'\n', &bytes).count();
        let lines_before = self.lines_read - 1 - blank_lines;
        if bytes.is_empty() {
            bytes = line;
        } else {
            bytes.extend(line);
        }
        self.ahead = self.next_visible_line(&mut bytes);

        let index = self.next_index;
        self.next_index += 1;
        Some(Ok(Payload {
            shard: None,
            index: Some(index),
            lines_before,
            bytes: bytes.into(),
        }))
    }

    /// The next line that is not blank. Those before it are appended to `blank`.
    fn next_visible_line(&mut self, blank: &mut Vec<u8>) -> Option<Result<Vec<u8>>> {
        let most = blank.len() + MOST_BLANK_BYTES;
        loop {
            match self.read_line() {
                Ok(line) if line.is_empty() => return None,
                Ok(line) if is_blank(&line) => {
                    if blank.len() + line.len() <= most {
                        blank.extend(line);
                    }
                }
                visible => return Some(visible),
            }
        }
    }

    /// The next line with its end, which is empty only after the last.
    fn read_line(&mut self) -> Result<Vec<u8>> {
        self.lines_read += 1;
        // Memory may end before the limit does. Being too large is the better reason, so the
        // line is measured to its end even then.
        let mut line = Ok(Vec::new());
        let mut length = 0;
        loop {
            let buffered = self.input.fill_buf()?;
            let end = memchr::memchr(b'\n', buffered);
            let visible = end.unwrap_or(buffered.len());
            length += visible;
            if length > self.max_size {
                return Err(self.too_large());
            }
            let used = visible + usize::from(end.is_some());
            line = line.and_then(|line| appended(line, &buffered[..used]));
            let is_complete = end.is_some() || buffered.is_empty();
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
        if self.has_failed {
            return None;
        }
        let record = self.read_record()?;
        self.has_failed = record.is_err();
        Some(record)
    }
}

fn is_blank(line: &[u8]) -> bool {
    let (text, _) = start_as_utf8(line);
    text.trim_ascii().is_empty()
}

fn appended(mut line: Vec<u8>, part: &[u8]) -> Result<Vec<u8>, TryReserveError> {
    line.try_reserve(part.len())?;
    line.extend_from_slice(part);
    Ok(line)
}
