//! Inputs that hold many messages: TFRecord files and JSON Lines. They are read as a stream, so
//! memory follows the largest record, not the file.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};

use tfproto::records::{Compression, Reader};
use tfproto::{Bytes, DynamicMessage, ErrorKind, MessageType};

use crate::decompress::inflating;
use crate::failure::{Failure, InFile, Result};
use crate::format::InputFormat;
use crate::render::figures::grouped;
use crate::source::Stream;
use crate::terminal::progress::Progress;
use crate::terminal::report;

/// The flags that select records.
#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Records")]
pub struct Selection {
    /// Pass over the first N records of a record file
    #[arg(long, value_name = "N")]
    pub skip: Option<u64>,
    /// Stop after N records
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
}

/// One record, not yet decoded.
pub struct Payload {
    /// Its number in the file, from 0, skipped records included.
    pub index: u64,
    /// In JSON Lines, how many lines stand before it.
    lines_before: usize,
    pub bytes: Bytes,
}

/// The selected records of a file, in order. An error is the last item.
///
/// A cut-off last record is no error, but a warning that is given when this is dropped: drop it
/// after the output is flushed.
pub struct Payloads {
    pub name: String,
    /// `Tfrecord` or `Jsonl`.
    pub format: InputFormat,
    pub compression: Compression,
    /// As stored; known for a regular file.
    pub size: Option<u64>,
    unread: Box<dyn Iterator<Item = Result<Payload>> + Send>,
    /// What [`sample`](Self::sample) has read ahead.
    sampled: VecDeque<Result<Payload>>,
    skip: u64,
    left: u64,
    cut_off: Option<Failure>,
    progress: Progress,
}

impl Payloads {
    pub fn new(
        mut stream: Stream,
        format: InputFormat,
        selection: Selection,
        max_size: usize,
        progress: Progress,
    ) -> Result<Self> {
        let compression = stream.compression();
        let Stream {
            name, size, reader, ..
        } = stream;
        let reader = progress.track(reader);
        let unread: Box<dyn Iterator<Item = _> + Send> = if format == InputFormat::Jsonl {
            Box::new(lines(
                BufReader::with_capacity(1 << 16, inflating(reader, compression)),
                max_size,
            ))
        } else {
            let payload = |(index, bytes): (u64, tfproto::Result<Bytes>)| {
                Ok(Payload {
                    index,
                    lines_before: 0,
                    bytes: bytes.map_err(explain_fault)?,
                })
            };
            Box::new(
                (0..)
                    .zip(Reader::new(reader).in_file(&name)?.with_max_size(max_size))
                    .map(payload),
            )
        };
        let (skip, left) = (
            selection.skip.unwrap_or(0),
            selection.limit.unwrap_or(u64::MAX),
        );
        let sampled = VecDeque::new();
        Ok(Self {
            name,
            format,
            compression,
            size,
            unread,
            sampled,
            skip,
            left,
            cut_off: None,
            progress,
        })
    }

    /// Whether reading has ended at a record that is cut off.
    pub fn is_cut_off(&self) -> bool {
        self.cut_off.is_some()
    }

    /// The first records of the file, selected or not, to tell their type by. They are not used up.
    pub fn sample(&mut self) -> Vec<Bytes> {
        const MOST_RECORDS: usize = 32;
        const ENOUGH_BYTES: usize = 256 << 10;
        let mut sample = Vec::<Bytes>::new();
        while sample.len() < MOST_RECORDS
            && sample.iter().map(Bytes::len).sum::<usize>() < ENOUGH_BYTES
        {
            self.sampled.extend(self.unread.next());
            match self.sampled.get(sample.len()) {
                Some(Ok(payload)) => sample.push(payload.bytes.clone()),
                _ => break,
            }
        }
        sample
    }
}

impl Iterator for Payloads {
    type Item = Result<Payload>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.left > 0 {
            match self.sampled.pop_front().or_else(|| self.unread.next()) {
                Some(Ok(payload)) if payload.index < self.skip => {}
                Some(Ok(payload)) => {
                    self.left -= 1;
                    return Some(Ok(payload));
                }
                Some(Err(failure)) => {
                    self.left = 0;
                    if failure.kind() != Some(ErrorKind::Truncated) {
                        return Some(Err(failure.in_file(&self.name)));
                    }
                    self.cut_off = Some(failure.in_file(&self.name));
                }
                None => self.left = 0,
            }
        }
        None
    }
}

impl Drop for Payloads {
    fn drop(&mut self) {
        self.progress = Progress::default();
        if let Some(cut_off) = &self.cut_off {
            report::warning(cut_off);
        }
    }
}

fn explain_fault(error: tfproto::Error) -> Failure {
    match error.kind() {
        ErrorKind::Malformed => {
            Failure::from(error).with_hint("`tfproto records salvage` keeps the whole records")
        }
        _ => error.into(),
    }
}

/// The lines that are not blank.
fn lines(mut input: impl BufRead, max_size: usize) -> impl Iterator<Item = Result<Payload>> {
    let (mut index, mut lines_read) = (0, 0);
    let mut next = move || loop {
        if input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        lines_read += 1;
        let Some(line) = read_line(&mut input, max_size)? else {
            let (line, limit) = (grouped(lines_read as u64), grouped(max_size as u64));
            return Err(Failure::new(format!(
                "line {line} is larger than the limit of {limit} bytes"
            )));
        };
        if !line.trim_ascii().is_empty() {
            index += 1;
            return Ok(Some(Payload {
                index: index - 1,
                lines_before: lines_read - 1,
                bytes: line.into(),
            }));
        }
    };
    std::iter::from_fn(move || next().transpose())
}

/// The next line without its end, or `None` if it has more than `max_size` bytes. Memory may end
/// before the limit does, and being too large is then the better reason.
fn read_line(input: &mut impl BufRead, max_size: usize) -> io::Result<Option<Vec<u8>>> {
    let (mut line, mut length) = (Ok(Vec::new()), 0);
    loop {
        let buffered = input.fill_buf()?;
        let end = memchr::memchr(b'\n', buffered);
        let part = &buffered[..end.unwrap_or(buffered.len())];
        length += part.len();
        if length > max_size {
            return Ok(None);
        }
        line = line.and_then(|mut line| {
            line.try_reserve(part.len())
                .map(|()| line.extend_from_slice(part))
                .map(|()| line)
        });
        let (used, is_whole) = (
            part.len() + usize::from(end.is_some()),
            end.is_some() || buffered.is_empty(),
        );
        input.consume(used);
        if is_whole {
            return Ok(Some(line?));
        }
    }
}

/// Makes messages of payloads. It can be shared between threads.
pub struct Decoder {
    /// The type of every record; its schema is the release that was chosen.
    pub message_type: MessageType,
    format: InputFormat,
    file: String,
}

impl Decoder {
    pub fn decode(&self, payload: &Payload) -> Result<DynamicMessage> {
        match self.format {
            InputFormat::Jsonl => self
                .message_type
                .parse_json(&payload.bytes)
                .map_err(|error| {
                    Failure {
                        lines_before: payload.lines_before,
                        ..error.into()
                    }
                    .in_file(&self.file)
                }),
            _ => self
                .message_type
                .decode(payload.bytes.clone())
                .map_err(|error| self.blame(payload.index, error.into())),
        }
    }

    /// Says which record a failure is about.
    pub fn blame(&self, index: u64, failure: Failure) -> Failure {
        failure.in_file(format_args!("record {} of {}", grouped(index), self.file))
    }
}

/// The selected records of a file, as messages with their numbers in the file.
pub struct Records {
    pub payloads: Payloads,
    pub decoder: Decoder,
}

impl Records {
    pub fn new(payloads: Payloads, message_type: MessageType) -> Self {
        Self {
            decoder: Decoder {
                message_type,
                format: payloads.format,
                file: payloads.name.clone(),
            },
            payloads,
        }
    }
}

impl Iterator for Records {
    type Item = Result<(u64, DynamicMessage)>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(
            self.payloads
                .next()?
                .and_then(|payload| Ok((payload.index, self.decoder.decode(&payload)?))),
        )
    }
}
