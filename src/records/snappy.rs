//! TensorFlow's framing of Snappy: blocks, each after its compressed size in four big-endian bytes.
//! Neither Snappy's own stream format nor Hadoop's is the same.

use std::io::{self, Cursor, Read, Write};

use snap::raw;

use crate::wire::read_varint;
use crate::{Error, ErrorKind};

/// TensorFlow's reader refuses a block that takes more than 256 KiB, before or after compression.
const BLOCK_SIZE: usize = 128 << 10;
/// Hadoop splits what is larger: its buffer of 256 KiB, less what compression may add.
const HADOOP_BLOCK_SIZE: u64 = (256 << 10) - ((256 << 10) / 6 + 32);
/// Snappy's longest copy takes three bytes for 64.
const HIGHEST_RATIO: u64 = 22;

/// Whether the first bytes of a file look like those of a block with a record's header in it.
pub(super) fn starts_stream(start: &[u8]) -> bool {
    // From 8 on, the first byte could be the tag that a message starts with.
    let is_small = start.first().is_some_and(|&highest| highest < 8);
    is_small && first_block_size(start).is_some_and(|size| size >= 12)
}

/// The error for a file in Hadoop's framing, which has the size after decompression first.
pub(crate) fn refuse_hadoop(start: &[u8]) -> Option<Error> {
    let (total, block) = start.split_first_chunk()?;
    let size = first_block_size(block)?;
    let total = u64::from(u32::from_be_bytes(*total));
    // Anything looser would take a plain file with a damaged first length for Hadoop's.
    let is_first_of_several = size == HADOOP_BLOCK_SIZE && total > size;
    if size != total && !is_first_of_several {
        return None;
    }
    let message = "this is compressed with Snappy in Hadoop's framing, as Spark writes it, \
                   which neither TensorFlow nor tfproto reads";
    let hint = "decompress it with `hadoop fs -text`, or have Spark write with the gzip codec";
    Some(Error::new(ErrorKind::Unrecognized, message).with_hint(hint))
}

/// What the block that `start` starts with claims to hold, if Snappy could have written that.
fn first_block_size(start: &[u8]) -> Option<u64> {
    let (stored, block) = start.split_first_chunk()?;
    let stored = u64::from(u32::from_be_bytes(*stored));
    let (size, first_tag) = read_varint(block, 0)?;
    // There is nothing to copy from yet.
    let starts_with_literal = block.get(first_tag).is_none_or(|tag| tag & 3 == 0);
    let is_plausible = (1..=HIGHEST_RATIO * stored).contains(&size)
        && stored <= raw::max_compress_len(size as usize) as u64;
    (starts_with_literal && is_plausible).then_some(size)
}

/// Fails with `UnexpectedEof` where the input is cut off. After `InvalidData` for a damaged block
/// it goes on with the next.
pub(crate) struct Decoder<R> {
    input: R,
    block: Cursor<Vec<u8>>,
}

impl<R: Read> Decoder<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            block: Cursor::default(),
        }
    }

    fn next_block(&mut self) -> io::Result<Option<Vec<u8>>> {
        let size = match *self.read_at_most(4)? {
            [] => return Ok(None),
            [a, b, c, d] => u32::from_be_bytes([a, b, c, d]),
            _ => return Err(io::ErrorKind::UnexpectedEof.into()),
        };
        let stored = self.read_at_most(size)?;
        if stored.len() < size as usize {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let damaged = || io::Error::from(io::ErrorKind::InvalidData);
        let claimed = raw::decompress_len(&stored).map_err(|_| damaged())?;
        if claimed as u64 > HIGHEST_RATIO * u64::from(size) {
            return Err(damaged());
        }
        let mut block = Vec::new();
        block.try_reserve_exact(claimed)?;
        block.resize(claimed, 0);
        let decoded = raw::Decoder::new().decompress(&stored, &mut block);
        decoded.map_err(|_| damaged())?;
        Ok(Some(block))
    }

    /// Memory grows with what arrives, not with `count`.
    fn read_at_most(&mut self, count: u32) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut part = self.input.by_ref().take(count.into());
        part.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 {
            match self.next_block()? {
                Some(block) => self.block = Cursor::new(block),
                None => break,
            }
        }
        self.block.read(buffer)
    }
}

/// Makes a block of each write, so it belongs behind a buffer.
pub(super) struct Encoder<W>(pub W);

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(BLOCK_SIZE)];
        if !part.is_empty() {
            let block = raw::Encoder::new().compress_vec(part)?;
            self.0.write_all(&(block.len() as u32).to_be_bytes())?;
            self.0.write_all(&block)?;
        }
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
