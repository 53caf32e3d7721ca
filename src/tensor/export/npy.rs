//! A tensor in NumPy's `.npy` format.

use std::io::{self, Write};

use bytes::Bytes;

use crate::tensor::dtype::{Encoding, FLOAT16};
use crate::tensor::{DType, Element, Tensor, Values};

/// NumPy 2 loads no array of a higher rank.
const HIGHEST_RANK: usize = 64;
const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
const HEADER_ALIGNMENT: usize = 64;
/// Items that are made one by one are written in blocks of about this many bytes.
const BLOCK: usize = 1 << 16;

/// A tensor, and the NumPy type that it is written as.
#[derive(Clone, Debug)]
pub(super) struct Array {
    pub tensor: Tensor,
    /// NumPy's letter for the kind of type.
    kind: char,
    item_size: usize,
    /// The wider type that stands in for one that NumPy lacks.
    pub widened_to: Option<DType>,
}

impl Array {
    pub fn new(tensor: Tensor) -> Self {
        let encoding = tensor.layout.encoding;
        let widened_to = match encoding {
            Encoding::Signed { bits: ..8 } => Some(DType::INT8),
            Encoding::Unsigned { bits: ..8 } => Some(DType::UINT8),
            Encoding::Mini(_) if encoding != FLOAT16 => Some(DType::FLOAT32),
            _ => None,
        };
        let kind = match encoding {
            Encoding::Bool => 'b',
            Encoding::Signed { .. } => 'i',
            Encoding::Unsigned { .. } => 'u',
            Encoding::Mini(_) | Encoding::Float32 | Encoding::Float64 => 'f',
            Encoding::Complex64 | Encoding::Complex128 => 'c',
            // Objects would need a pickle, which NumPy does not load unless told to.
            Encoding::String => 'S',
        };
        let item_size = match &tensor.values {
            Values::Strings(strings) => strings.iter().map(Bytes::len).fold(1, usize::max),
            Values::Numbers(_) if widened_to == Some(DType::FLOAT32) => size_of::<f32>(),
            Values::Numbers(_) => encoding.element_size(),
        };
        Self {
            tensor,
            kind,
            item_size,
            widened_to,
        }
    }

    /// The size of the file, less its header.
    pub fn size(&self) -> u64 {
        self.tensor.elements().saturating_mul(self.item_size as u64)
    }

    /// How much of that size only repeats a value or pads a string, and so is not bounded by the
    /// input.
    pub fn filling(&self) -> u64 {
        let stored = match &self.tensor.values {
            Values::Strings(strings) => strings.iter().map(|string| string.len() as u64).sum(),
            Values::Numbers(_) => self.tensor.stored_elements() * self.item_size as u64,
        };
        self.size().saturating_sub(stored)
    }

    /// NumPy limits the rank, and the product of the sizes other than zero.
    pub fn has_loadable_shape(&self) -> bool {
        let shape = self.tensor.shape();
        let mut sizes = shape.iter().filter(|&&size| size > 0);
        let extent = sizes.try_fold(self.item_size as i64, |extent, &size| {
            extent.checked_mul(size as i64)
        });
        shape.len() <= HIGHEST_RANK && extent.is_some()
    }

    /// NumPy takes NUL bytes at the end of a string for padding.
    pub fn loses_trailing_nuls(&self) -> bool {
        let strings = self.tensor.values.strings();
        strings.iter().any(|string| string.ends_with(&[0]))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.header())?;
        let elements = self.tensor.elements();
        if elements == 0 {
            return Ok(());
        }
        // The last stored element is written with the tail that repeats it.
        let last = self.tensor.stored_elements() - 1;
        self.write_first(last, out)?;

        let mut item = Vec::new();
        self.push_item(last, &mut item);
        let mut left = elements - last;
        let per_block = left.min(BLOCK.div_ceil(self.item_size) as u64);
        let block = item.repeat(per_block as usize);
        while left > 0 {
            let count = left.min(per_block);
            out.write_all(&block[..count as usize * self.item_size])?;
            left -= count;
        }
        Ok(())
    }

    /// Writes the first `count` elements, which are stored.
    fn write_first(&self, count: u64, out: &mut dyn Write) -> io::Result<()> {
        if let Some(items) = self.verbatim() {
            return out.write_all(&items[..count as usize * self.item_size]);
        }
        let mut block = Vec::new();
        for index in 0..count {
            self.push_item(index, &mut block);
            if block.len() >= BLOCK {
                out.write_all(&block)?;
                block.clear();
            }
        }
        out.write_all(&block)
    }

    /// The stored values, if NumPy holds them in the same form.
    fn verbatim(&self) -> Option<&[u8]> {
        match &self.tensor.values {
            Values::Numbers(bytes) if self.widened_to.is_none() => Some(bytes),
            _ => None,
        }
    }

    fn push_item(&self, index: u64, out: &mut Vec<u8>) {
        let end = out.len() + self.item_size;
        if let Some(items) = self.verbatim() {
            let item = items.chunks_exact(self.item_size).nth(index as usize);
            out.extend_from_slice(item.unwrap_or_default());
        } else {
            match self.tensor.element(index) {
                Element::Integer(value) => out.push(value as u8),
                Element::Float32(value) => out.extend(value.to_le_bytes()),
                Element::String(bytes) => out.extend_from_slice(bytes),
                other => unreachable!("NumPy holds {other:?} as it is stored"),
            }
        }
        // This pads a string, and makes the zero of a tensor that stores nothing.
        out.resize(end, 0);
    }

    fn header(&self) -> Vec<u8> {
        let has_byte_order = self.item_size > 1 && self.kind != 'S';
        let order = if has_byte_order { '<' } else { '|' };
        let descr = format!("{order}{}{}", self.kind, self.item_size);
        let shape = self.tensor.shape().iter();
        let sizes: String = shape.map(|size| format!("{size},")).collect();
        let fields = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({sizes})}}");

        // Spaces and a line feed bring the data to its alignment.
        let start = MAGIC_AND_VERSION.len() + size_of::<u16>();
        let end = (start + fields.len() + 1).next_multiple_of(HEADER_ALIGNMENT);
        let mut header = MAGIC_AND_VERSION.to_vec();
        header.extend(((end - start) as u16).to_le_bytes());
        header.extend(fields.as_bytes());
        header.resize(end - 1, b' ');
        header.push(b'\n');
        header
    }
}
