//! A tensor in NumPy's `.npy` format, written element by element.

use std::io::{self, Write};

use super::dtype::{Encoding, FLOAT16};
use super::values::Values;
use super::{Element, Tensor};

/// NumPy 2 loads no array of a higher rank.
const HIGHEST_RANK: usize = 64;
const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
const HEADER_ALIGNMENT: usize = 64;

/// A tensor, and the NumPy type that it is written as.
pub struct Array<'a> {
    pub tensor: Tensor<'a>,
    /// NumPy's letter for the kind of type.
    kind: char,
    item_size: usize,
    /// The wider type that stands in for one that NumPy lacks.
    pub widened_to: Option<&'static str>,
}

impl<'a> Array<'a> {
    pub fn new(tensor: Tensor<'a>) -> Self {
        let size = tensor.encoding.width() * tensor.encoding.parts();
        let (kind, item_size, widened_to) = match tensor.encoding {
            Encoding::Bool => ('b', size, None),
            Encoding::Signed { bits } => ('i', size, (bits < 8).then_some("int8")),
            Encoding::Unsigned { bits } => ('u', size, (bits < 8).then_some("uint8")),
            FLOAT16 | Encoding::Float32 | Encoding::Float64 => ('f', size, None),
            Encoding::Mini(_) => ('f', size_of::<f32>(), Some("float32")),
            Encoding::Complex64 | Encoding::Complex128 => ('c', size, None),
            // Objects would need a pickle, which NumPy does not load unless told to.
            Encoding::String => (
                'S',
                tensor
                    .strings()
                    .iter()
                    .map(|string| string.len())
                    .fold(1, usize::max),
                None,
            ),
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
        self.tensor.elements.saturating_mul(self.item_size as u64)
    }

    /// How much of that size only repeats a value or pads a string, and so is not bounded by the input.
    pub fn filling(&self) -> u64 {
        let stored = match self.tensor.encoding {
            Encoding::String => self
                .tensor
                .strings()
                .iter()
                .map(|string| string.len() as u64)
                .sum(),
            _ => self.tensor.distinct() * self.item_size as u64,
        };
        self.size().saturating_sub(stored)
    }

    /// NumPy limits the rank, and the product of the sizes other than zero.
    pub fn has_loadable_shape(&self) -> bool {
        let mut sizes = self.tensor.sizes.iter().filter(|&&size| size > 0);
        let extent = sizes.try_fold(self.item_size as i64, |extent, &size| {
            extent.checked_mul(size as i64)
        });
        self.tensor.sizes.len() <= HIGHEST_RANK && extent.is_some()
    }

    /// NumPy takes NUL bytes at the end of a string for padding.
    pub fn loses_trailing_nuls(&self) -> bool {
        self.tensor
            .strings()
            .iter()
            .any(|string| string.ends_with(&[0]))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.header())?;
        let tensor = &self.tensor;
        if let (Values::Packed(bytes), None) = (&tensor.values, self.widened_to) {
            return out.write_all(bytes);
        }
        let (mut out, mut item) = (io::BufWriter::with_capacity(1 << 16, out), Vec::new());
        for index in 0..tensor.elements {
            if index < tensor.distinct() {
                self.encode(index, &mut item);
            }
            out.write_all(&item)?;
        }
        out.into_inner()
            .map(drop)
            .map_err(io::IntoInnerError::into_error)
    }

    fn encode(&self, index: u64, item: &mut Vec<u8>) {
        item.clear();
        let tensor = &self.tensor;
        match tensor.get(index) {
            _ if tensor.encoding == FLOAT16 => {
                item.extend(tensor.values.bits(FLOAT16, index as usize).to_le_bytes())
            }
            Element::Bool(value) => item.push(value.into()),
            Element::Integer(value) => item.extend(value.to_le_bytes()),
            Element::Float32(value) => item.extend(value.to_le_bytes()),
            Element::Float64(value) => item.extend(value.to_le_bytes()),
            Element::Complex64(parts) => item.extend(parts.map(f32::to_le_bytes).as_flattened()),
            Element::Complex128(parts) => item.extend(parts.map(f64::to_le_bytes).as_flattened()),
            Element::String(bytes) => item.extend(bytes),
        }
        // This cuts a little-endian number to its width, and pads a string.
        item.resize(self.item_size, 0);
    }

    fn header(&self) -> Vec<u8> {
        let order = if self.item_size == 1 || self.kind == 'S' {
            '|'
        } else {
            '<'
        };
        let sizes: String = self
            .tensor
            .sizes
            .iter()
            .map(|size| format!("{size},"))
            .collect();
        let Self {
            kind, item_size, ..
        } = self;
        let fields = format!(
            "{{'descr': '{order}{kind}{item_size}', 'fortran_order': False, 'shape': ({sizes})}}"
        );
        let start = MAGIC_AND_VERSION.len() + size_of::<u16>();
        let length = (start + fields.len() + 1).next_multiple_of(HEADER_ALIGNMENT) - start;
        let padded = format!("{fields:0$}\n", length - 1);
        [
            MAGIC_AND_VERSION,
            &(length as u16).to_le_bytes(),
            padded.as_bytes(),
        ]
        .concat()
    }
}
