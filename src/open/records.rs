//! The messages of an input, one after the other.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use super::record::Origin;
use super::{Payloads, Record, parallel};
use crate::{DynamicMessage, Result};

/// The selected records of an input in order, each with its number and its bytes. A file of one
/// message has one. An error is the last item.
///
/// ```
/// for record in tfproto::open("tests/fixtures/training.tfevents")?.into_records()? {
///     let record = record?;
///     let step = record.message().get("step").map_err(|error| record.blame(error))?;
///     println!("{:?} has {} bytes and is of step {step:?}", record.index(), record.bytes().len());
/// }
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct Records {
    source: Source,
}

enum Source {
    /// A file's one message, which was decoded as the file was opened.
    Decoded(std::vec::IntoIter<Result<Record>>),
    Undecoded(Payloads, Arc<Origin>),
    /// A file that has ended before its first whole record, and so may have no type.
    Empty(Payloads),
}

impl Records {
    pub(super) fn decoded(records: Vec<Result<Record>>) -> Self {
        let source = Source::Decoded(records.into_iter());
        Self { source }
    }

    pub(super) fn decoding(payloads: Payloads, origin: Arc<Origin>) -> Self {
        let source = Source::Undecoded(payloads, origin);
        Self { source }
    }

    pub(super) fn none(payloads: Payloads) -> Self {
        let source = Source::Empty(payloads);
        Self { source }
    }

    /// How many faults have so far been reported to the caller and passed over, as
    /// [`allow_cut_off`](super::OpenOptions::allow_cut_off) and
    /// [`skip_bad`](super::OpenOptions::skip_bad) ask. Their data is not among the records.
    pub fn faults_passed(&self) -> u64 {
        match &self.source {
            Source::Decoded(_) => 0,
            Source::Undecoded(payloads, _) | Source::Empty(payloads) => payloads.faults_passed(),
        }
    }

    /// Decodes the records and has `render` append something for each, on all cores, and writes
    /// that to `out` in the order of the records.
    ///
    /// On an error, which names its record, all records before that one have been written.
    ///
    /// ```
    /// use std::io::Write;
    ///
    /// let mut records = tfproto::open("tests/fixtures/training.tfevents")?.into_records()?;
    /// let mut lines = Vec::new();
    /// records.write_each(&mut lines, |record, out| {
    ///     Ok(writeln!(out, "{}", record.message().to_json()?)?)
    /// })?;
    /// assert!(lines.starts_with(b"{\"wallTime\":"));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn write_each(
        &mut self,
        mut out: impl Write,
        render: impl Fn(&Record, &mut Vec<u8>) -> Result<()> + Sync,
    ) -> Result<()> {
        let render = |record: &Record, output: &mut Vec<u8>| {
            render(record, output).map_err(|error| record.blame(error))
        };
        if let Source::Undecoded(payloads, origin) = &mut self.source {
            return parallel::write_each(payloads, origin, &render, &mut out);
        }
        for record in self {
            let mut output = Vec::new();
            render(&record?, &mut output)?;
            out.write_all(&output)?;
        }
        Ok(())
    }
}

impl Iterator for Records {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.source {
            Source::Decoded(records) => records.next(),
            Source::Undecoded(payloads, origin) => payloads.next_decoded(|it| origin.decode(it)),
            Source::Empty(_) => None,
        }
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").finish_non_exhaustive()
    }
}

/// As [`Records`], but just the messages. See [`Input::into_messages`](super::Input::into_messages).
#[derive(Debug)]
pub struct Messages(pub(super) Records);

impl Iterator for Messages {
    type Item = Result<DynamicMessage>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.0.next()?.map(Record::into_message))
    }
}
