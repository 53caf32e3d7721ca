//! The records of an input before they are decoded.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::faults::{Fault, Faults};
use super::selected::Selected;
use crate::{Bytes, Result};

/// The bytes of one record, or of an input's one message. See [`Payloads`].
#[derive(Clone)]
pub struct Payload {
    pub(super) shard: Option<Arc<Path>>,
    pub(super) index: Option<u64>,
    /// In JSON Lines, how many lines stand before it.
    pub(super) lines_before: usize,
    pub(super) bytes: Bytes,
}

impl Payload {
    pub(super) fn of_message(bytes: Bytes) -> Self {
        Self {
            shard: None,
            index: None,
            lines_before: 0,
            bytes,
        }
    }

    /// Its file, if the input is [shards](super::Shards).
    pub fn shard(&self) -> Option<&Path> {
        self.shard.as_deref()
    }

    /// The record's number in its file, from 0, or `None` for a file's one message.
    pub fn index(&self) -> Option<u64> {
        self.index
    }

    /// The message as it is stored, after decompression. Of hex digits, these are the bytes that
    /// they stand for. A line of JSON has its line end, and any blank lines beside it.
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
    pub(super) selected: Selected,
    pub(super) faults: Faults,
    pub(super) has_ended: bool,
}

impl Payloads {
    pub(super) fn new(selected: Selected, faults: Faults) -> Self {
        Self {
            selected,
            faults,
            has_ended: false,
        }
    }

    /// As [`Records::faults_passed`](super::Records::faults_passed).
    pub fn faults_passed(&self) -> u64 {
        self.faults.passed()
    }

    /// The next record that `decode` takes, past the faults that the caller allows.
    pub(super) fn next_decoded<T>(
        &mut self,
        decode: impl Fn(Payload) -> Result<T>,
    ) -> Option<Result<T>> {
        while !self.has_ended {
            let passed = match self.selected.next().map(|item| item.map(&decode)) {
                Some(Ok(Ok(record))) => {
                    self.faults.has_used_a_record = true;
                    return Some(Ok(record));
                }
                Some(Ok(Err(fault))) => self.faults.pass(Fault::InRecord(fault)),
                Some(Err(fault)) => self.faults.pass(fault),
                None => self.end(),
            };
            if let Err(error) = passed {
                self.has_ended = true;
                return Some(Err(error));
            }
        }
        None
    }

    pub(super) fn end(&mut self) -> Result<()> {
        self.has_ended = true;
        self.faults.has_used_a_record |= self.selected.has_seen_a_good_record();
        self.faults.at_end(&self.selected.name)
    }
}

impl Iterator for Payloads {
    type Item = Result<Payload>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_decoded(Ok)
    }
}

impl fmt::Debug for Payloads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Payloads")
            .field("name", &self.selected.name)
            .finish_non_exhaustive()
    }
}
