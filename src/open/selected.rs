//! The records that the caller has selected, with the faults between them. They are read as a
//! stream, so memory follows the largest record, not the file.

use std::collections::VecDeque;
use std::io::{BufReader, Read};

use super::decompress::inflating;
use super::lines::Lines;
use super::stream::Stream;
use super::{Format, OpenOptions, Payload};
use crate::records::{Metered, Reader};
use crate::{Bytes, Result};

type Unread = Box<dyn Iterator<Item = Result<Payload>> + Send>;

pub(super) struct Selected {
    pub name: String,
    unread: Unread,
    /// What [`sample`](Self::sample) has read ahead.
    sampled: VecDeque<Result<Payload>>,
    skip: u64,
    left: u64,
}

impl Selected {
    pub fn of_records(mut stream: Stream, format: Format, options: &OpenOptions) -> Result<Self> {
        let compression = stream.compression();
        let max_size = options.limits().max_size();
        let stored = Metered::new(stream.reader, options.on_progress.clone());
        let unread: Unread = if format == Format::JsonLines {
            let text = BufReader::with_capacity(64 << 10, inflating(stored, compression));
            Box::new(Lines::new(text, max_size))
        } else {
            let mut reader = Reader::new(stored)?.with_max_size(max_size);
            if options.on_bad.is_some() {
                reader = reader.salvage();
            }
            Box::new(numbered(reader))
        };
        Ok(Self {
            name: stream.name,
            unread,
            sampled: VecDeque::new(),
            skip: options.skip,
            left: options.limit.unwrap_or(u64::MAX),
        })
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
                Ok(payload) if payload.index.is_some_and(|index| index < self.skip) => {}
                Ok(payload) => {
                    self.left -= 1;
                    return Some(Ok(payload));
                }
                Err(fault) => return Some(Err(fault.in_file(&self.name))),
            }
        }
        None
    }
}

fn numbered(mut reader: Reader<impl Read>) -> impl Iterator<Item = Result<Payload>> {
    std::iter::from_fn(move || {
        let payload = reader.next()?.map(|bytes| Payload {
            index: Some(reader.index()),
            lines_before: 0,
            bytes,
        });
        Some(payload)
    })
}
