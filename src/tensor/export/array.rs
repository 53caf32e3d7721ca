//! The items of a tensor as a file holds them, which is much the same in every format.

use std::io::Write;
use std::sync::Arc;

use super::{ExportFormat, safetensors};
use crate::error::Result;
use crate::tensor::dtype::{Encoding, FLOAT16};
use crate::tensor::{DType, Element, Layout, Tensor};

/// NumPy 2 loads no array of a higher rank, and neither does PyTorch.
const HIGHEST_RANK: usize = 64;
/// Items that are made one by one are written in blocks of about this many bytes.
const BLOCK: usize = 1 << 16;

/// Where the elements of an exported tensor come from.
pub(crate) trait Source: Send + Sync {
    /// Hands over all elements in row-major order, as one tensor or as several.
    fn for_each_part(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()>;
}

impl Source for Tensor {
    fn for_each_part(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()> {
        visit(self)
    }
}

/// A tensor, and the type that it is written as.
#[derive(Clone)]
pub(super) struct Array {
    source: Arc<dyn Source>,
    pub layout: Layout,
    pub item_size: usize,
    /// The wider type that stands in for one that the format lacks.
    pub widened_to: Option<DType>,
    /// The bytes of the items that neither repeat a value nor pad a string.
    stored_size: u64,
    /// NumPy takes NUL bytes at the end of a string for padding.
    pub has_trailing_nuls: bool,
}

impl Array {
    /// Strings are read here already, as the longest sets the size of an item.
    pub fn new(
        format: ExportFormat,
        layout: Layout,
        stored_elements: u64,
        source: Arc<dyn Source>,
    ) -> Result<Self> {
        let widened_to = wider_type(format, &layout);
        let item_size = widened_to
            .and_then(DType::element_size)
            .unwrap_or(layout.encoding.element_size());
        let mut array = Self {
            source,
            layout,
            item_size,
            widened_to,
            stored_size: stored_elements.saturating_mul(item_size as u64),
            has_trailing_nuls: false,
        };
        if array.layout.encoding == Encoding::String {
            array.measure_strings()?;
        }
        Ok(array)
    }

    fn measure_strings(&mut self) -> Result<()> {
        self.stored_size = 0;
        self.source.for_each_part(&mut |part| {
            for string in part.strings() {
                self.item_size = self.item_size.max(string.len());
                self.stored_size += string.len() as u64;
                self.has_trailing_nuls |= string.ends_with(&[0]);
            }
            Ok(())
        })
    }

    /// The bytes of all items.
    pub fn size(&self) -> u64 {
        self.layout.elements.saturating_mul(self.item_size as u64)
    }

    /// How much of that size only repeats a value or pads a string, and so is not bounded by the
    /// input.
    pub fn filling(&self) -> u64 {
        self.size().saturating_sub(self.stored_size)
    }

    /// Loaders limit the rank, and the product of the sizes other than zero.
    pub fn has_loadable_shape(&self) -> bool {
        let shape = &self.layout.sizes;
        let mut sizes = shape.iter().filter(|&&size| size > 0);
        let extent = sizes.try_fold(self.item_size as i64, |extent, &size| {
            extent.checked_mul(size as i64)
        });
        shape.len() <= HIGHEST_RANK && extent.is_some()
    }

    pub fn write_items(&self, out: &mut dyn Write) -> Result<()> {
        self.source
            .for_each_part(&mut |part| self.write_part(part, out))
    }

    fn write_part(&self, part: &Tensor, out: &mut dyn Write) -> Result<()> {
        let Some(last) = part.stored_elements().checked_sub(1) else {
            return Ok(());
        };
        // One write of a whole part passes by the output's buffer.
        if let Some(items) = self.verbatim(part)
            && items.len() as u64 == part.byte_size()
        {
            return Ok(out.write_all(items)?);
        }
        // The last stored element is written with the tail that repeats it.
        self.write_first(part, last as usize, out)?;

        let mut item = Vec::new();
        self.push_item(part, last as usize, &mut item);
        let mut left = part.elements() - last;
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
    fn write_first(&self, part: &Tensor, count: usize, out: &mut dyn Write) -> Result<()> {
        if let Some(items) = self.verbatim(part) {
            return Ok(out.write_all(&items[..count * self.item_size])?);
        }
        if self.widened_to == Some(DType::FLOAT32) {
            return write_as_float32(part, count, out);
        }
        let mut block = Vec::new();
        for index in 0..count {
            self.push_item(part, index, &mut block);
            if block.len() >= BLOCK {
                out.write_all(&block)?;
                block.clear();
            }
        }
        Ok(out.write_all(&block)?)
    }

    /// The stored values, if the file holds them in the same form.
    fn verbatim<'t>(&self, part: &'t Tensor) -> Option<&'t [u8]> {
        let is_converted = self.widened_to.is_some() || self.layout.encoding == Encoding::String;
        (!is_converted).then(|| part.numbers())
    }

    fn push_item(&self, part: &Tensor, index: usize, out: &mut Vec<u8>) {
        let end = out.len() + self.item_size;
        if let Some(items) = self.verbatim(part) {
            let item = items.chunks_exact(self.item_size).nth(index);
            out.extend_from_slice(item.unwrap_or_default());
        } else {
            match part.element(index as u64) {
                Element::Integer(value) => out.push(value as u8),
                Element::Float32(value) => out.extend(value.to_le_bytes()),
                Element::String(bytes) => out.extend_from_slice(bytes),
                other => unreachable!("{other:?} is written as it is stored"),
            }
        }
        // This pads a string, and makes the zero of a tensor that stores nothing.
        out.resize(end, 0);
    }
}

/// The type that holds the values exactly, where the format lacks their own.
fn wider_type(format: ExportFormat, layout: &Layout) -> Option<DType> {
    let has_float = match format {
        ExportFormat::Npy | ExportFormat::Npz => layout.encoding == FLOAT16,
        ExportFormat::Safetensors => safetensors::own_type(layout.ty.dtype()).is_some(),
    };
    match layout.encoding {
        Encoding::Signed { bits: ..8 } => Some(DType::INT8),
        Encoding::Unsigned { bits: ..8 } => Some(DType::UINT8),
        Encoding::Mini(_) if !has_float => Some(DType::FLOAT32),
        _ => None,
    }
}

/// Widens the first `count` of some narrow floats, of which a whole model may consist.
fn write_as_float32(part: &Tensor, count: usize, out: &mut dyn Write) -> Result<()> {
    let table = part.dtype().float_table();
    let widen = |bits: u16| table[usize::from(bits)].to_le_bytes();
    let width = part.layout.encoding.width();
    for stored in part.numbers()[..count * width].chunks(BLOCK) {
        let items: Vec<[u8; 4]> = if width == 2 {
            let (pairs, _) = stored.as_chunks();
            let bits = pairs.iter().copied().map(u16::from_le_bytes);
            bits.map(widen).collect()
        } else {
            stored.iter().copied().map(u16::from).map(widen).collect()
        };
        out.write_all(items.as_flattened())?;
    }
    Ok(())
}
