//! The sorted table, as in LevelDB, that a bundle's index and a V1 file both are.
//!
//! A footer points to the index block, whose values point to the data blocks. Each block has a
//! checksum, and may be compressed with Snappy.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::{file, malformed};
use crate::error::{Count, Error, ErrorKind, Result};
use crate::records::checksum;
use crate::wire::read_varint;

const FOOTER_SIZE: u64 = 48;
const MAGIC: [u8; 8] = 0xDB47_7524_8B80_FB57_u64.to_le_bytes();
/// After each block come a byte for its compression, and its checksum.
const TRAILER_SIZE: u64 = 5;
const UNCOMPRESSED: u8 = 0;
const SNAPPY: u8 = 1;
/// The most that Snappy gets out of a byte: three of them copy 64.
const SNAPPY_EXPANSION: usize = 22;
/// A key leaves out what it shares with the one before. TensorFlow spells every sixteenth in full,
/// so its keys never take more than sixteen times the size of their block.
const KEY_EXPANSION: usize = 64;

#[derive(Debug)]
pub(super) struct Table {
    path: Arc<Path>,
    blocks: Vec<DataBlock>,
}

#[derive(Debug)]
struct DataBlock {
    /// No key in the block is greater, and every key in the next block is.
    bound: Vec<u8>,
    handle: Handle,
}

/// Where a block lies, without its trailer.
#[derive(Clone, Copy, Debug)]
struct Handle {
    offset: u64,
    size: u64,
}

#[derive(Debug)]
pub(super) struct Row {
    pub key: Vec<u8>,
    pub value: Bytes,
}

/// Whether the file ends as a table does, or starts as one that was cut off.
pub(super) fn is_table(path: &Path) -> bool {
    if read_footer(path).is_ok() {
        return true;
    }
    // The first row has the empty key, and a message that starts with its first field.
    let start = file::start(path, 16);
    let first_tag = read_varint(&start, 2).and_then(|(_, next)| start.get(next));
    start.starts_with(&[0, 0]) && matches!(first_tag, Some(0x08 | 0x0A))
}

fn read_footer(path: &Path) -> Result<Vec<u8>> {
    let size = file::size(path)?;
    if let Some(offset) = size.checked_sub(FOOTER_SIZE) {
        let footer = file::read_part(path, offset, FOOTER_SIZE)?;
        if footer.ends_with(&MAGIC) {
            return Ok(footer);
        }
    }
    let message = "it does not end as a checkpoint's table does, so it is cut off or is none";
    Err(Error::new(ErrorKind::Truncated, message))
}

impl Table {
    /// Reads the footer and the index block.
    pub fn open(path: &Path) -> Result<Self> {
        let footer = read_footer(path)?;
        let (meta_index, next) = Handle::parse(&footer, 0)?;
        let (index, _) = Handle::parse(&footer, next)?;
        // It is empty, but has a checksum too.
        read_block(path, meta_index)?;

        let mut blocks = Vec::new();
        let mut end = 0;
        for row in read_block(path, index)? {
            let (handle, _) = Handle::parse(&row.value, 0)?;
            // Otherwise a small file could have the same block read without end.
            if handle.offset < end {
                return Err(malformed("its blocks overlap").at_offset(handle.offset));
            }
            end = handle.offset.saturating_add(handle.size_with_trailer());
            let bound = row.key;
            blocks.push(DataBlock { bound, handle });
        }
        let path = path.into();
        Ok(Self { path, blocks })
    }

    pub fn path(&self) -> &Arc<Path> {
        &self.path
    }

    /// The number of the only data block that can hold `key`.
    pub fn block_for(&self, key: &[u8]) -> Option<usize> {
        let number = self.blocks.partition_point(|block| *block.bound < *key);
        (number < self.blocks.len()).then_some(number)
    }

    /// The rows of a data block, in the order of their keys.
    pub fn block(&self, number: usize) -> Result<Vec<Row>> {
        read_block(&self.path, self.blocks[number].handle)
    }

    /// All rows, in the order of their keys.
    pub fn rows(&self) -> Result<Vec<Row>> {
        let mut rows: Vec<Row> = Vec::new();
        for DataBlock { handle, .. } in &self.blocks {
            let block = read_block(&self.path, *handle)?;
            if let (Some(last), Some(first)) = (rows.last(), block.first())
                && last.key >= first.key
            {
                return Err(malformed("its keys are out of order").at_offset(handle.offset));
            }
            rows.extend(block);
        }
        Ok(rows)
    }
}

impl Handle {
    /// The handle at a position, and the position after it.
    fn parse(bytes: &[u8], position: usize) -> Result<(Self, usize)> {
        let invalid = || malformed("the position of one of its blocks is not valid");
        let (offset, position) = read_varint(bytes, position).ok_or_else(invalid)?;
        let (size, position) = read_varint(bytes, position).ok_or_else(invalid)?;
        Ok((Self { offset, size }, position))
    }

    fn size_with_trailer(self) -> u64 {
        self.size.saturating_add(TRAILER_SIZE)
    }
}

fn read_block(path: &Path, handle: Handle) -> Result<Vec<Row>> {
    let stored = file::read_part(path, handle.offset, handle.size_with_trailer())?;
    let rows = unpack(stored.into()).and_then(|block| parse_rows(&block));
    rows.map_err(|error| error.at_offset(handle.offset))
}

/// The content of a block that is stored with its trailer.
fn unpack(mut stored: Bytes) -> Result<Bytes> {
    let stored_checksum = stored.split_off(stored.len() - size_of::<u32>());
    if checksum(&stored) != *stored_checksum {
        return Err(malformed("a block does not match its checksum"));
    }
    let compression = stored.split_off(stored.len() - 1);
    match compression[0] {
        UNCOMPRESSED => Ok(stored),
        SNAPPY => decompress(&stored),
        other => Err(malformed(format!(
            "a block has the unknown compression {other}"
        ))),
    }
}

fn decompress(compressed: &[u8]) -> Result<Bytes> {
    let invalid = |error| malformed(format!("a compressed block is not valid ({error})"));
    let size = snap::raw::decompress_len(compressed).map_err(invalid)?;
    if size > compressed.len().saturating_mul(SNAPPY_EXPANSION) {
        let stored = Count(compressed.len() as u64);
        let claimed = Count(size as u64);
        let message = format!("a compressed block of {stored} bytes claims to hold {claimed}");
        return Err(malformed(message));
    }
    let mut block = file::with_room(size as u64)?;
    block.resize(size, 0);
    let mut decoder = snap::raw::Decoder::new();
    decoder
        .decompress(compressed, &mut block)
        .map_err(invalid)?;
    Ok(block.into())
}

fn parse_rows(block: &Bytes) -> Result<Vec<Row>> {
    let invalid = || malformed("the rows of a block are not valid");
    let mut rest = without_restarts(block).ok_or_else(invalid)?;
    let mut room_for_keys = block.len().saturating_mul(KEY_EXPANSION);
    let mut rows: Vec<Row> = Vec::new();
    while !rest.is_empty() {
        let previous = rows.last().map(|row| &row.key[..]);
        let row = take_row(&mut rest, previous.unwrap_or_default()).ok_or_else(invalid)?;
        if previous.is_some_and(|previous| *previous >= *row.key) {
            return Err(malformed("the keys of a block are out of order"));
        }
        room_for_keys = room_for_keys
            .checked_sub(row.key.len())
            .ok_or_else(|| malformed("the keys of a block are far larger than the block"))?;
        rows.push(row);
    }
    Ok(rows)
}

/// A block ends with offsets for searching it, and their count. Reading in order needs neither.
fn without_restarts(block: &Bytes) -> Option<Bytes> {
    let (rest, count) = block.split_last_chunk()?;
    let offsets_size = (u32::from_le_bytes(*count) as usize).checked_mul(size_of::<u32>())?;
    Some(block.slice(..rest.len().checked_sub(offsets_size)?))
}

fn take_row(rest: &mut Bytes, previous_key: &[u8]) -> Option<Row> {
    let length_at = |position| {
        let (length, next) = read_varint(rest, position)?;
        Some((usize::try_from(length).ok()?, next))
    };
    let (shared, position) = length_at(0)?;
    let (added, position) = length_at(position)?;
    let (value_length, key_start) = length_at(position)?;
    let value_start = key_start.checked_add(added)?;
    let end = value_start.checked_add(value_length)?;
    if end > rest.len() {
        return None;
    }
    let key = [previous_key.get(..shared)?, &rest[key_start..value_start]].concat();
    let value = rest.split_to(end).slice(value_start..);
    Some(Row { key, value })
}
