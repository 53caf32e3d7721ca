//! The records that the caller has selected, with the faults between them.

use std::collections::VecDeque;

use super::unread::Unread;
use super::{OpenOptions, Payload};
use crate::{Bytes, ErrorKind, Result};

pub(super) struct Selected {
    pub name: String,
    unread: Unread,
    /// What [`sample`](Self::sample) has read ahead.
    sampled: VecDeque<Result<Payload>>,
    skip: u64,
    left: u64,
}

impl Selected {
    pub fn of_records(unread: Unread, name: &str, options: &OpenOptions) -> Self {
        Self {
            name: name.to_owned(),
            unread,
            sampled: VecDeque::new(),
            skip: options.skip,
            left: options.limit.unwrap_or(u64::MAX),
        }
    }

    pub fn of_message(bytes: Bytes, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            unread: Box::new(std::iter::once(Ok(Payload::of_message(bytes)))),
            sampled: VecDeque::new(),
            skip: 0,
            left: 1,
        }
    }

    /// The first records of the file, selected or not, to detect their type by. They are not used up.
    pub fn sample(&mut self) -> Vec<Bytes> {
        const MOST_RECORDS: usize = 32;
        const MOST_WITH_FAULTS: usize = 10_000;
        const ENOUGH_BYTES: usize = 256 << 10;
        let mut sample = Vec::new();
        let mut size = 0;
        while sample.len() < MOST_RECORDS
            && size < ENOUGH_BYTES
            && self.sampled.len() < MOST_WITH_FAULTS
            && let Some(item) = self.unread.next()
        {
            if let Ok(payload) = &item {
                size += payload.bytes.len();
                sample.push(payload.bytes.clone());
            }
            self.sampled.push_back(item);
        }
        sample
    }

    /// Ends the iteration.
    pub fn stop(&mut self) {
        self.left = 0;
    }
}

impl Iterator for Selected {
    type Item = Result<Payload>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.left > 0 {
            match self.sampled.pop_front().or_else(|| self.unread.next())? {
                Ok(_) if self.skip > 0 => self.skip -= 1,
                Ok(payload) => {
                    self.left -= 1;
                    return Some(Ok(payload));
                }
                Err(fault) => {
                    // A damaged record has a number, so it counts among those to pass over.
                    if fault.kind() != ErrorKind::Truncated {
                        self.skip = self.skip.saturating_sub(1);
                    }
                    return Some(Err(fault.in_file(&self.name)));
                }
            }
        }
        None
    }
}
