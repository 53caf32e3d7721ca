//! A tensor in NumPy's `.npy` format.

use std::io::Write;

use super::array::Array;
use crate::error::Result;
use crate::tensor::dtype::Encoding;

const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
const HEADER_ALIGNMENT: usize = 64;

pub(super) fn write(array: &Array, out: &mut dyn Write) -> Result<()> {
    out.write_all(&header(array))?;
    array.write_items(out)
}

/// NumPy's letter for the kind of type.
fn kind(encoding: Encoding) -> char {
    match encoding {
        Encoding::Bool => 'b',
        Encoding::Signed { .. } => 'i',
        Encoding::Unsigned { .. } => 'u',
        Encoding::Mini(_) | Encoding::Float32 | Encoding::Float64 => 'f',
        Encoding::Complex64 | Encoding::Complex128 => 'c',
        // Objects would need a pickle, which NumPy does not load unless told to.
        Encoding::String => 'S',
    }
}

fn header(array: &Array) -> Vec<u8> {
    let kind = kind(array.layout.encoding);
    let has_byte_order = array.item_size > 1 && kind != 'S';
    let order = if has_byte_order { '<' } else { '|' };
    let descr = format!("{order}{kind}{}", array.item_size);
    let shape = array.layout.sizes.iter();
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
