//! V1 checkpoints: tables whose values are all `SavedTensorSlices`. The one under the empty key
//! lists the file's slices, and each of the others holds one of them as a TensorProto.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;

use super::entry::{Entry, Piece, Place};
use super::slice::Slice;
use super::table::{Row, Table};
use super::{Index, fields, file, malformed, of_tensor};
use crate::error::Result;
use crate::message::{DynamicMessage, MessageRef};
use crate::tensor::{DType, Tensor};

/// One file of a V1 checkpoint.
pub(super) struct File {
    table: Table,
    /// Small tensors share a block, which should not be read anew for each of them.
    open_block: Mutex<Option<OpenBlock>>,
}

struct OpenBlock {
    number: usize,
    rows: Vec<Row>,
}

/// A tensor as the files so far have listed it.
struct Listed {
    dtype: DType,
    shape: Vec<u64>,
    first_file: Arc<Path>,
    pieces: Result<Vec<Piece>>,
}

pub(super) fn read_index(files: &[PathBuf]) -> Result<Index> {
    let mut tensors = BTreeMap::new();
    for path in files {
        list_file(path, &mut tensors).map_err(|error| file::blame(error, path))?;
    }
    let entry = |(name, it): (String, Listed)| {
        Entry::new(name, it.dtype, it.shape, it.first_file, it.pieces)
    };
    Ok(Index {
        files: files.to_vec(),
        entries: tensors.into_iter().map(entry).collect(),
    })
}

fn list_file(path: &Path, tensors: &mut BTreeMap<String, Listed>) -> Result<()> {
    let file = Arc::new(File {
        table: Table::open(path)?,
        open_block: Mutex::default(),
    });
    let listing = file.message(b"")?;
    // The block may also hold a large tensor, which nobody has asked for yet.
    file.take_open_block();

    let Some(listing) = listing else {
        return Err(malformed("it has no list of its tensors"));
    };
    // TensorFlow writes the list even if it is empty, so this is the header of a bundle.
    if !listing.has("meta")? {
        let hint = "if it is the index of a tensor bundle, its name has to end in .index";
        return Err(malformed("it has no list of its tensors").with_hint(hint));
    }
    let meta = fields::child(listing.as_view(), "meta")?;
    fields::check_version(meta, "versions")?;
    for tensor in fields::children(meta, "tensor")? {
        let name = fields::text(tensor, "name")?;
        list_tensor(&file, name, tensor, tensors).map_err(|error| of_tensor(error, name))?;
    }
    Ok(())
}

fn list_tensor(
    file: &Arc<File>,
    name: &str,
    meta: MessageRef<'_>,
    tensors: &mut BTreeMap<String, Listed>,
) -> Result<()> {
    let dtype = fields::dtype(meta, "type")?;
    let shape = fields::sizes(meta)?;
    let listed = tensors.entry(name.to_owned()).or_insert_with(|| Listed {
        dtype,
        shape: shape.clone(),
        first_file: file.table.path().clone(),
        pieces: Ok(Vec::new()),
    });
    if listed.dtype != dtype || listed.shape != shape {
        return Err(malformed("it is listed with two dtypes or shapes"));
    }
    for slice in fields::children(meta, "slice")? {
        let Ok(pieces) = &mut listed.pieces else {
            break;
        };
        let place = Place::V1(file.clone());
        match Slice::from_proto(slice, &shape) {
            Ok(slice) => pieces.push(Piece { slice, place }),
            Err(error) => listed.pieces = Err(error.in_file(file.path().display())),
        }
    }
    Ok(())
}

impl File {
    pub fn path(&self) -> &Path {
        self.table.path()
    }

    pub fn read(&self, name: &str, dtype: DType, slice: &Slice) -> Result<Tensor> {
        let Some(message) = self.message(&slice.key(name.as_bytes()))? else {
            return Err(malformed("the file lists it, but does not hold its data"));
        };
        let saved_slice = fields::child(message.as_view(), "data")?;
        // An empty tensor may leave the field unset.
        let Some(proto) = saved_slice.get("data")?.as_message() else {
            return Err(malformed("its data is no TensorProto"));
        };
        Tensor::from_listed_values(proto, dtype, &slice.shape())
    }

    fn message(&self, key: &[u8]) -> Result<Option<DynamicMessage>> {
        let decode = |bytes| fields::decode("tensorflow.SavedTensorSlices", bytes);
        self.value(key)?.map(decode).transpose()
    }

    fn value(&self, key: &[u8]) -> Result<Option<Bytes>> {
        let Some(number) = self.table.block_for(key) else {
            return Ok(None);
        };
        let still_open = self.take_open_block().filter(|open| open.number == number);
        let rows = match still_open {
            Some(block) => block.rows,
            None => self.table.block(number)?,
        };
        let Ok(index) = rows.binary_search_by(|row| row.key[..].cmp(key)) else {
            return Ok(None);
        };
        let value = rows[index].value.clone();
        // A large value closes its block, so after the last row there is much to give back.
        if index + 1 < rows.len() {
            let open_block = self.open_block.lock();
            *open_block.unwrap_or_else(PoisonError::into_inner) = Some(OpenBlock { number, rows });
        }
        Ok(Some(value))
    }

    fn take_open_block(&self) -> Option<OpenBlock> {
        let open_block = self.open_block.lock();
        open_block.unwrap_or_else(PoisonError::into_inner).take()
    }
}
