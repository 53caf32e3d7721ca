//! The records of an input before they are decoded. They are read as a stream, so memory follows
//! the largest record, not the file.

use std::collections::VecDeque;
use std::fmt;
use std::io::{BufReader, Read};

use super::decompress::inflating;
use super::lines::Lines;
use super::options::OnFault;
use super::stream::Stream;
use super::{Format, OpenOptions};
use crate::records::{Metered, Reader};
use crate::{Bytes, Control, Error, ErrorKind, Result};

/// The bytes of one record, or of an input's one message. See [`Payloads`].
#[derive(Clone)]
pub struct Payload {
    pub(super) index: Option<u64>,
    /// In JSON Lines, how many lines stand before it.
    pub(super) lines_before: usize,
    pub(super) bytes: Bytes,
}

impl Payload {
    pub(super) fn of_message(bytes: Bytes) -> Self {
        Self {
            index: None,
            lines_before: 0,
            bytes,
        }
    }

    /// The record's number in its file, from 0, or `None` for a file's one message.
    pub fn index(&self) -> Option<u64> {
        self.index
    }

    /// The message as it is stored, after decompression. Of [`Format::Hex`], these are the bytes
    /// that the digits stand for.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Payload")
            .field("index", &self.index)
            .field("size", &self.bytes.len())
            .finish_non_exhaustive()
    }
}

type Unread = Box<dyn Iterator<Item = Result<Payload>> + Send>;

/// The selected records of an input in order, whatever they hold. An error is the last item.
///
/// ```
/// use tfproto::open::OpenOptions;
///
/// let options = OpenOptions::new().with_skip(1).with_limit(2);
/// let payloads = options.open("tests/fixtures/training.tfevents")?.into_payloads();
/// let numbers: Vec<_> = payloads.flatten().map(|payload| payload.index()).collect();
/// assert_eq!(numbers, [Some(1), Some(2)]);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct Payloads {
    name: String,
    unread: Unread,
    /// What [`sample`](Self::sample) has read ahead.
    sampled: VecDeque<Result<Payload>>,
    skip: u64,
    left: u64,
    on_cut_off: Option<OnFault>,
    faults_passed: u64,
}

impl Payloads {
    pub(super) fn of_records(
        mut stream: Stream,
        format: Format,
        options: &OpenOptions,
    ) -> Result<Self> {
        let compression = stream.compression();
        let max_size = options.limits().max_size();
        let stored = Metered::new(stream.reader, options.on_progress.clone());
        let unread: Unread = if format == Format::JsonLines {
            let text = BufReader::with_capacity(64 << 10, inflating(stored, compression));
            Box::new(Lines::new(text, max_size))
        } else {
            Box::new(framed(Reader::new(stored)?.with_max_size(max_size)))
        };
        Ok(Self {
            name: stream.name,
            unread,
            sampled: VecDeque::new(),
            skip: options.skip,
            left: options.limit.unwrap_or(u64::MAX),
            on_cut_off: options.on_cut_off.clone(),
            faults_passed: 0,
        })
    }

    pub(super) fn of_message(bytes: Bytes, name: &str) -> Self {
        let only = Payload::of_message(bytes);
        Self {
            name: name.to_owned(),
            unread: Box::new(std::iter::once(Ok(only))),
            sampled: VecDeque::new(),
            skip: 0,
            left: 1,
            on_cut_off: None,
            faults_passed: 0,
        }
    }

    /// The first records of the file, selected or not, to detect their type by. They are not used up.
    pub(super) fn sample(&mut self) -> Vec<Bytes> {
        const MOST_RECORDS: usize = 32;
        const ENOUGH_BYTES: usize = 256 << 10;
        let mut sample = Vec::new();
        let mut size = 0;
        while sample.len() < MOST_RECORDS && size < ENOUGH_BYTES {
            let Some(item) = self.unread.next() else {
                break;
            };
            let bytes = item.as_ref().ok().map(|payload| payload.bytes.clone());
            self.sampled.push_back(item);
            let Some(bytes) = bytes else { break };
            size += bytes.len();
            sample.push(bytes);
        }
        sample
    }

    /// As [`Records::faults_passed`](super::Records::faults_passed).
    pub fn faults_passed(&self) -> u64 {
        self.faults_passed
    }

    /// Ends the iteration.
    pub(super) fn stop(&mut self) {
        self.left = 0;
    }

    /// The error that a fault makes, unless the caller allows it.
    fn judge(&mut self, fault: Error) -> Option<Error> {
        let fault = fault.in_file(&self.name);
        match (fault.kind(), &self.on_cut_off) {
            (ErrorKind::Truncated, Some(report)) => {
                report(fault);
                self.faults_passed += 1;
                None
            }
            (ErrorKind::Malformed, _) => {
                Some(fault.pointing_to(Control::Salvage, "{} keeps the whole records"))
            }
            _ => Some(fault),
        }
    }
}

impl Iterator for Payloads {
    type Item = Result<Payload>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.left > 0 {
            match self.sampled.pop_front().or_else(|| self.unread.next()) {
                Some(Ok(payload)) if payload.index.is_some_and(|index| index < self.skip) => {}
                Some(Ok(payload)) => {
                    self.left -= 1;
                    return Some(Ok(payload));
                }
                Some(Err(fault)) => {
                    self.stop();
                    return self.judge(fault).map(Err);
                }
                None => self.stop(),
            }
        }
        None
    }
}

impl fmt::Debug for Payloads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Payloads")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

/// The records of a TFRecord file.
fn framed(mut reader: Reader<impl Read>) -> impl Iterator<Item = Result<Payload>> {
    std::iter::from_fn(move || {
        let payload = reader.next()?.map(|bytes| Payload {
            index: Some(reader.index()),
            lines_before: 0,
            bytes,
        });
        Some(payload)
    })
}
