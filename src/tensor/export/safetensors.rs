//! Tensors in the safetensors format: the size of a JSON header, the header, and then all data.
//!
//! The crate makes and checks the header. Its own writers want each tensor whole and cannot fail to
//! get it, so the data is written here.

use std::cmp::Reverse;
use std::io::{self, Write};

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::Entry;
use crate::error::{Count, Error, ErrorKind, Result};
use crate::tensor::DType;
use crate::tensor::dtype::{
    BFLOAT16, Encoding, FLOAT8_E4M3FN, FLOAT8_E4M3FNUZ, FLOAT8_E5M2, FLOAT8_E5M2FNUZ, FLOAT16,
};

/// The header's key for the file's own metadata.
pub(super) const RESERVED_NAME: &str = "__metadata__";
/// The reader refuses a larger header.
const LARGEST_HEADER: usize = 100_000_000;
/// The data starts at a multiple of the widest item's size.
const ALIGNMENT: usize = 8;

/// The format's type for elements that are stored just as those of `dtype` are.
pub(super) fn own_type(dtype: DType) -> Option<Dtype> {
    Some(match dtype.encoding()? {
        Encoding::Bool => Dtype::BOOL,
        Encoding::Signed { bits: 8 } => Dtype::I8,
        Encoding::Signed { bits: 16 } => Dtype::I16,
        Encoding::Signed { bits: 32 } => Dtype::I32,
        Encoding::Signed { bits: 64 } => Dtype::I64,
        Encoding::Unsigned { bits: 8 } => Dtype::U8,
        Encoding::Unsigned { bits: 16 } => Dtype::U16,
        Encoding::Unsigned { bits: 32 } => Dtype::U32,
        Encoding::Unsigned { bits: 64 } => Dtype::U64,
        Encoding::Float32 => Dtype::F32,
        Encoding::Float64 => Dtype::F64,
        Encoding::Complex64 => Dtype::C64,
        FLOAT16 => Dtype::F16,
        BFLOAT16 => Dtype::BF16,
        FLOAT8_E5M2 => Dtype::F8_E5M2,
        FLOAT8_E4M3FN => Dtype::F8_E4M3,
        FLOAT8_E4M3FNUZ => Dtype::F8_E4M3FNUZ,
        FLOAT8_E5M2FNUZ => Dtype::F8_E5M2FNUZ,
        _ => return None,
    })
}

/// Whether the format has a type for `dtype`, or a wider one.
pub(super) fn holds(dtype: DType) -> bool {
    let encoding = dtype.encoding();
    !matches!(
        encoding,
        None | Some(Encoding::String | Encoding::Complex128)
    )
}

pub(super) fn write(entries: &[Entry], out: &mut dyn Write) -> Result<()> {
    // With the widest items first, each tensor is aligned for a reader that maps the file.
    let mut entries: Vec<&Entry> = entries.iter().collect();
    entries.sort_by_key(|entry| Reverse(entry.array.item_size));

    let header = header(&entries)?;
    out.write_all(&(header.len() as u64).to_le_bytes())?;
    out.write_all(&header)?;
    for entry in entries {
        entry.array.write_items(out)?;
    }
    Ok(())
}

fn header(entries: &[&Entry]) -> Result<Vec<u8>> {
    let mut tensors = Vec::with_capacity(entries.len());
    let mut start = 0_u64;
    for Entry { name, array } in entries {
        let dtype = array.widened_to.unwrap_or(array.layout.ty.dtype());
        let shape = array.layout.sizes.iter().copied().map(to_usize);
        let end = start.saturating_add(array.size());
        let info = TensorInfo {
            dtype: own_type(dtype).expect("a tensor of another type is not added"),
            shape: shape.collect::<Result<_>>()?,
            data_offsets: (to_usize(start)?, to_usize(end)?),
        };
        tensors.push((name.clone(), info));
        start = end;
    }
    let metadata = Metadata::new(None, tensors).map_err(too_large)?;

    let mut header = serde_json::to_vec(&metadata).map_err(io::Error::from)?;
    header.resize(header.len().next_multiple_of(ALIGNMENT), b' ');
    if header.len() > LARGEST_HEADER {
        let size = Count(header.len() as u64);
        return Err(too_large(format_args!("its header takes {size} bytes")));
    }
    Ok(header)
}

fn to_usize(size: u64) -> Result<usize> {
    usize::try_from(size).map_err(too_large)
}

fn too_large(reason: impl std::fmt::Display) -> Error {
    let message = format!("the export is too large for safetensors ({reason})");
    Error::new(ErrorKind::LimitExceeded, message)
}
