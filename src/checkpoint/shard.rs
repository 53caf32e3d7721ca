//! Reads the data of one tensor, or of one slice, from a bundle's data file.

use std::fs::File;
use std::io::{BufReader, Read, Take};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use crc32c::crc32c_append;

use super::{file, malformed};
use crate::error::{Count, Error, Result};
use crate::records::mask;
use crate::tensor::{DType, Tensor};
use crate::wire::read_varint;

/// Small enough to stay in a core's cache from the read to the last pass over it, and a multiple
/// of every element's size.
const CHUNK_SIZE: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// Turns the little-endian bytes of a number into this order.
    fn arrange<const N: usize>(self, mut bytes: [u8; N]) -> [u8; N] {
        if self == Self::Big {
            bytes.reverse();
        }
        bytes
    }
}

/// Where data lies, as the index claims.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub file: Arc<Path>,
    pub offset: u64,
    pub size: u64,
    /// Masked, as it is stored.
    pub checksum: u32,
    pub byte_order: ByteOrder,
}

impl Span {
    /// Checks that `elements` of `dtype` can take so many bytes. After that the size vouches for
    /// the shape, as the file does for the size.
    pub fn check_size(&self, dtype: DType, elements: u64) -> Result<()> {
        let is_possible = match dtype.element_size() {
            Some(width) => elements.checked_mul(width as u64) == Some(self.size),
            None => elements <= self.size,
        };
        if is_possible {
            return Ok(());
        }
        let (size, elements) = (Count(self.size), Count(elements));
        let message = format!("its size is {size} bytes, for {elements} elements of {dtype}");
        Err(malformed(message))
    }

    /// Reads the tensor, whose dtype has values.
    pub fn read(&self, dtype: DType, shape: &[u64], elements: u64) -> Result<Tensor> {
        if dtype.element_size().is_none() {
            return Tensor::from_strings(shape, self.read_strings(elements)?);
        }
        let mut bytes = file::read_part(&self.file, self.offset, self.size)?;
        self.check(crc32c_append(0, &bytes))?;
        self.make_little_endian(dtype, &mut bytes);
        Tensor::from_le_bytes(dtype, shape, bytes.into())
    }

    /// A tensor of numbers as small vectors, one after the other.
    pub fn parts(&self, dtype: DType) -> Result<Parts<'_>> {
        Ok(Parts {
            span: self,
            dtype,
            file: Some(file::open_part(&self.file, self.offset, self.size)?),
            crc: 0,
        })
    }

    /// Checks all checksums, and keeps nothing.
    pub fn verify(&self, dtype: DType, elements: u64) -> Result<()> {
        let mut reader = Reader::open(self)?;
        if dtype == DType::STRING {
            reader.string_lengths(elements, |_| ())?;
        } else if dtype == DType::VARIANT {
            reader.variants(elements)?;
        }
        reader.finish(|_| Ok(()))
    }

    fn read_strings(&self, count: u64) -> Result<Vec<Bytes>> {
        // Opening it shows that the file is large enough for so many.
        let mut reader = Reader::open(self)?;
        let mut lengths = file::with_room(count)?;
        reader.string_lengths(count, |length| lengths.push(length))?;

        let mut content = file::with_room(reader.left)?;
        reader.finish(|chunk| {
            content.extend_from_slice(chunk);
            Ok(())
        })?;

        let mut content = Bytes::from(content);
        let mut strings = file::with_room(count)?;
        for length in lengths {
            strings.push(content.split_to(length as usize));
        }
        Ok(strings)
    }

    fn make_little_endian(&self, dtype: DType, bytes: &mut [u8]) {
        if self.byte_order == ByteOrder::Big {
            for number in bytes.chunks_exact_mut(dtype.number_size()) {
                number.reverse();
            }
        }
    }

    fn check(&self, crc: u32) -> Result<()> {
        if mask(crc) == self.checksum.to_le_bytes() {
            return Ok(());
        }
        Err(self.damaged("its data does not match its checksum"))
    }

    fn damaged(&self, message: &str) -> Error {
        malformed(message).at_offset(self.offset)
    }
}

/// The numbers of a span. The last part comes only once the checksum holds, so that damaged data
/// never looks complete.
pub(super) struct Parts<'a> {
    span: &'a Span,
    dtype: DType,
    /// `None` after the last part, and after an error.
    file: Option<Take<File>>,
    crc: u32,
}

impl Parts<'_> {
    fn read(&mut self, mut file: Take<File>) -> Result<Tensor> {
        let length = file.limit().min(CHUNK_SIZE);
        let mut bytes = file::read_exactly(&mut file, length)?;
        self.crc = crc32c_append(self.crc, &bytes);
        if file.limit() == 0 {
            self.span.check(self.crc)?;
        } else {
            self.file = Some(file);
        }
        self.span.make_little_endian(self.dtype, &mut bytes);
        let elements = bytes.len() / self.dtype.element_size().unwrap_or(1);
        Tensor::from_le_bytes(self.dtype, &[elements as u64], bytes.into())
    }
}

impl Iterator for Parts<'_> {
    type Item = Result<Tensor>;

    fn next(&mut self) -> Option<Self::Item> {
        let file = self.file.take()?;
        Some(self.read(file))
    }
}

/// Goes through a span, and sums up what its checksum covers.
struct Reader<'a> {
    span: &'a Span,
    file: BufReader<Take<File>>,
    left: u64,
    crc: u32,
}

impl<'a> Reader<'a> {
    fn open(span: &'a Span) -> Result<Self> {
        Ok(Self {
            span,
            file: BufReader::new(file::open_part(&span.file, span.offset, span.size)?),
            left: span.size,
            crc: 0,
        })
    }

    /// Strings start with all their lengths and a checksum of those. Their contents are left.
    fn string_lengths(&mut self, count: u64, mut visit: impl FnMut(u64)) -> Result<()> {
        // TensorFlow writes a checksum even of no lengths, but does not ask for it.
        if self.span.size == 0 {
            return Ok(());
        }
        let order = self.span.byte_order;
        let mut total = 0_u64;
        for _ in 0..count {
            let length = self.varint()?;
            // The checksum takes a length as it was in memory, in 32 bits if it fits them.
            match u32::try_from(length) {
                Ok(short) => self.sum(&order.arrange(short.to_le_bytes())),
                Err(_) => self.sum(&order.arrange(length.to_le_bytes())),
            }
            total = total.saturating_add(length);
            visit(length);
        }
        self.inner_checksum("the lengths of its strings do not match their checksum")?;
        if total != self.left {
            let message = "the lengths of its strings do not add up to its size";
            return Err(self.span.damaged(message));
        }
        Ok(())
    }

    /// Each variant is a length, a message, and the checksum so far.
    fn variants(&mut self, count: u64) -> Result<()> {
        for _ in 0..count {
            let length = self.varint()?;
            self.sum(&self.span.byte_order.arrange(length.to_le_bytes()));
            self.chunks(length, |_| Ok(()))?;
            self.inner_checksum("one of its elements does not match its checksum")?;
        }
        Ok(())
    }

    /// Hands over what is left, and then checks the span's checksum.
    fn finish(mut self, visit: impl FnMut(&mut [u8]) -> Result<()>) -> Result<()> {
        self.chunks(self.left, visit)?;
        self.span.check(self.crc)
    }

    fn chunks(
        &mut self,
        mut length: u64,
        mut visit: impl FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = vec![0; length.min(CHUNK_SIZE) as usize];
        while length > 0 {
            let chunk = &mut buffer[..length.min(CHUNK_SIZE) as usize];
            self.fill(chunk)?;
            self.sum(chunk);
            length -= chunk.len() as u64;
            visit(chunk)?;
        }
        Ok(())
    }

    /// Reads a checksum of all before it, which itself counts towards the later ones.
    fn inner_checksum(&mut self, complaint: &str) -> Result<()> {
        let mut stored = [0; 4];
        self.fill(&mut stored)?;
        if stored != self.span.byte_order.arrange(mask(self.crc)) {
            return Err(self.span.damaged(complaint));
        }
        self.sum(&stored);
        Ok(())
    }

    fn varint(&mut self) -> Result<u64> {
        let mut bytes = [0; 10];
        for length in 1..=bytes.len() {
            self.fill(&mut bytes[length - 1..length])?;
            if let Some((value, _)) = read_varint(&bytes[..length], 0) {
                return Ok(value);
            }
        }
        Err(self.span.damaged("the length of an element is not valid"))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        let Some(left) = self.left.checked_sub(buffer.len() as u64) else {
            return Err(self.span.damaged("its elements run past its size"));
        };
        self.left = left;
        Ok(self.file.read_exact(buffer)?)
    }

    fn sum(&mut self, bytes: &[u8]) {
        self.crc = crc32c_append(self.crc, bytes);
    }
}
