//! The bytes of a record file, decompressed if need be.
//!
//! flate2's own readers will not do: they drop what they had decoded when they meet damage, and
//! cannot go on at the next gzip member.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use flate2::{Decompress, FlushDecompress, Status};

use super::{Compression, frame, snappy};
use crate::{Error, ErrorKind, Result};

const GZIP_MAGIC: [u8; 3] = [0x1F, 0x8B, 8];
const WINDOW_BITS: u8 = 15;

/// The input, with the bytes that showed its compression put back in front.
type Input<R> = Chain<Cursor<Vec<u8>>, R>;

pub(super) enum Source<R> {
    Plain(Input<R>),
    Deflated(Box<Inflater<Input<R>>>),
    Snappy(Box<snappy::Decoder<Input<R>>>),
}

/// What tfproto reads past in a compressed stream, and TensorFlow does not.
#[derive(Clone, Copy)]
pub(super) enum Quirk {
    /// Data follows the first zlib stream, which holds so many bytes.
    JoinedZlib { first_size: u64 },
    /// Zeros follow a gzip member.
    PaddedGzip,
}

impl<R: Read> Source<R> {
    pub fn new(mut input: R) -> Result<Self> {
        let mut start = Vec::new();
        input
            .by_ref()
            .take(frame::HEADER as u64)
            .read_to_end(&mut start)?;
        let compression = compression_of(&start);
        if compression == Compression::None
            && !frame::starts_with_header(&start)
            && let Some(error) = snappy::refuse_hadoop(&start)
        {
            return Err(error);
        }
        let input = Cursor::new(start).chain(input);
        Ok(match compression {
            Compression::None => Self::Plain(input),
            Compression::Snappy => Self::Snappy(Box::new(snappy::Decoder::new(input))),
            Compression::Gzip | Compression::Zlib => Self::Deflated(Box::new(Inflater {
                input: BufReader::with_capacity(64 << 10, input),
                compression,
                stream: new_stream(compression),
                state: State::Inflating,
                is_lost: false,
                first_size: None,
                quirk: None,
            })),
        })
    }

    /// The rest of a file that is known not to be compressed.
    pub fn plain(input: R) -> Self {
        Self::Plain(Cursor::new(Vec::new()).chain(input))
    }

    /// As [`Read::read`]. After a `Malformed` error it goes on at the next gzip member or
    /// Snappy block, if any.
    pub fn read(&mut self, output: &mut [u8]) -> Result<usize> {
        match self {
            Self::Plain(input) => Ok(uninterrupted(|| input.read(output))?),
            Self::Deflated(inflater) => inflater.read(output),
            Self::Snappy(decoder) => decoder.read(output).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => ends_early(Compression::Snappy),
                io::ErrorKind::InvalidData => is_damaged(Compression::Snappy),
                _ => error.into(),
            }),
        }
    }
}

impl<R> Source<R> {
    pub fn compression(&self) -> Compression {
        match self {
            Self::Plain(_) => Compression::None,
            Self::Deflated(inflater) => inflater.compression,
            Self::Snappy(_) => Compression::Snappy,
        }
    }

    /// The first quirk in as much as has been read.
    pub fn quirk(&self) -> Option<Quirk> {
        match self {
            Self::Deflated(inflater) => inflater.quirk,
            _ => None,
        }
    }
}

/// Gives a plain file whose first header is damaged the benefit of the doubt.
fn compression_of(start: &[u8]) -> Compression {
    match (Compression::detect(start), start) {
        (Compression::Gzip, _) if !start.starts_with(&GZIP_MAGIC) => Compression::None,
        // The upper half of a length.
        (Compression::Zlib, [_, _, _, _, 0, 0, 0, 0, ..]) => Compression::None,
        (compression, _) => compression,
    }
}

fn new_stream(compression: Compression) -> Decompress {
    if compression == Compression::Gzip {
        Decompress::new_gzip(WINDOW_BITS)
    } else {
        Decompress::new(true)
    }
}

fn uninterrupted<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match attempt() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

pub(super) struct Inflater<R> {
    input: BufReader<R>,
    compression: Compression,
    stream: Decompress,
    state: State,
    /// Whether damage was reported and nothing has been decoded since: a false start is then no news.
    is_lost: bool,
    /// How much the first member held, once it has ended.
    first_size: Option<u64>,
    quirk: Option<Quirk>,
}

#[derive(Clone, Copy)]
enum State {
    Inflating,
    /// After a member, where zeros may pad the file.
    Between,
    /// Damage is to be reported, now that what came before it is handed out.
    Damaged,
    /// Looking for a gzip member, with so many bytes of its magic number seen.
    Searching(usize),
    Ended,
}

impl<R: Read> Inflater<R> {
    fn read(&mut self, output: &mut [u8]) -> Result<usize> {
        loop {
            match self.state {
                State::Ended => return Ok(0),
                State::Inflating => match self.inflate(output)? {
                    0 => {}
                    written => return Ok(written),
                },
                State::Between => match self.peek()? {
                    None => self.state = State::Ended,
                    Some(0) => {
                        self.input.consume(1);
                        if self.compression == Compression::Gzip {
                            self.quirk = Some(Quirk::PaddedGzip);
                        }
                    }
                    Some(_) => self.start_member(),
                },
                State::Damaged => {
                    self.state = if self.compression == Compression::Gzip {
                        State::Searching(0)
                    } else {
                        State::Ended
                    };
                    if !std::mem::replace(&mut self.is_lost, true) {
                        return Err(is_damaged(self.compression));
                    }
                }
                State::Searching(seen) if seen == GZIP_MAGIC.len() => {
                    self.start_member();
                    if self
                        .stream
                        .decompress(&GZIP_MAGIC, output, FlushDecompress::None)
                        .is_err()
                    {
                        self.state = State::Damaged;
                    }
                }
                State::Searching(seen) => {
                    self.state = match self.peek()? {
                        None => State::Ended,
                        Some(byte) if byte == GZIP_MAGIC[seen] => State::Searching(seen + 1),
                        Some(byte) => State::Searching(usize::from(byte == GZIP_MAGIC[0])),
                    };
                    self.input.consume(1);
                }
            }
        }
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        uninterrupted(|| Ok(self.input.fill_buf()?.first().copied()))
    }

    fn start_member(&mut self) {
        self.stream = new_stream(self.compression);
        self.state = State::Inflating;
    }

    fn inflate(&mut self, output: &mut [u8]) -> Result<usize> {
        let is_at_end = self.peek()?.is_none();
        let read_before = self.stream.total_in();
        let written_before = self.stream.total_out();
        let status = self
            .stream
            .decompress(self.input.buffer(), output, FlushDecompress::None);
        self.input
            .consume((self.stream.total_in() - read_before) as usize);
        let written = (self.stream.total_out() - written_before) as usize;
        if self.compression == Compression::Zlib
            && written > 0
            && let Some(first_size) = self.first_size
        {
            self.quirk = Some(Quirk::JoinedZlib { first_size });
        }
        match status {
            Err(_) => self.state = State::Damaged,
            Ok(Status::StreamEnd) => {
                self.first_size.get_or_insert(self.stream.total_out());
                self.state = State::Between;
            }
            Ok(_) if is_at_end && written == 0 => {
                self.state = State::Ended;
                if !self.is_lost {
                    return Err(ends_early(self.compression));
                }
            }
            Ok(_) => {}
        }
        self.is_lost &= written == 0;
        Ok(written)
    }
}

fn ends_early(compression: Compression) -> Error {
    let message = format!("the {compression} stream ends early");
    Error::new(ErrorKind::Truncated, message)
}

fn is_damaged(compression: Compression) -> Error {
    let message = format!("the {compression} stream is damaged");
    Error::new(ErrorKind::Malformed, message)
}
