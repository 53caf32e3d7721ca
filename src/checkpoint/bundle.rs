//! The index of a tensor bundle: a header under the empty key, and then a `BundleEntryProto` for
//! each tensor and each slice.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::entry::{Entry, Piece, Place};
use super::locate::{data_path, index_path};
use super::shard::{ByteOrder, Span};
use super::slice::Slice;
use super::table::{Row, Table};
use super::{Index, fields, file, malformed, of_tensor};
use crate::error::Result;
use crate::message::MessageRef;
use crate::tensor::DType;

const ENTRY_TYPE: &str = "tensorflow.BundleEntryProto";

pub(super) fn read_index(prefix: &Path) -> Result<Index> {
    let path = index_path(prefix);
    read_table(prefix, &path).map_err(|error| file::blame(error, &path))
}

fn read_table(prefix: &Path, path: &Path) -> Result<Index> {
    let table = Table::open(path)?;
    let mut rows = table.rows()?.into_iter();
    let Some(header) = rows.next().filter(|row| row.key.is_empty()) else {
        return Err(malformed("the index has no header"));
    };
    let header = Header::parse(header.value).map_err(|error| error.about("its header"))?;

    // The key of a slice starts with a zero.
    let (slices, tensors): (Vec<Row>, Vec<Row>) = rows.partition(|row| row.key[0] == 0);
    let mut reader = IndexReader {
        prefix,
        index: table.path(),
        header,
        slices: slices.into_iter().map(|row| (row.key, row.value)).collect(),
        shards: BTreeMap::new(),
    };
    let mut entries = Vec::with_capacity(tensors.len());
    for row in tensors {
        let name = name_of(&row.key);
        let entry = reader.entry(&name, row);
        entries.push(entry.map_err(|error| of_tensor(error, &name))?);
    }

    let mut files = vec![path.to_owned()];
    files.extend(reader.shards.values().map(|shard| shard.to_path_buf()));
    Ok(Index { files, entries })
}

fn name_of(key: &[u8]) -> String {
    let mut name = String::with_capacity(key.len());
    for chunk in key.utf8_chunks() {
        _ = write!(name, "{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    }
    name
}

struct Header {
    shard_count: u64,
    byte_order: ByteOrder,
}

impl Header {
    fn parse(bytes: Bytes) -> Result<Self> {
        let header = fields::decode("tensorflow.BundleHeaderProto", bytes)?;
        let header = header.as_view();
        fields::check_version(header, "version")?;
        let byte_order = match fields::integer(header, "endianness")? {
            0 => ByteOrder::Little,
            1 => ByteOrder::Big,
            other => return Err(malformed(format!("its endianness is {other}"))),
        };
        Ok(Self {
            shard_count: fields::count(header, "num_shards")?,
            byte_order,
        })
    }
}

struct IndexReader<'a> {
    prefix: &'a Path,
    index: &'a Arc<Path>,
    header: Header,
    /// The entries of the slices that no tensor has claimed yet, by their keys.
    slices: HashMap<Vec<u8>, Bytes>,
    /// The data files that are in use, by their numbers.
    shards: BTreeMap<u64, Arc<Path>>,
}

impl IndexReader<'_> {
    fn entry(&mut self, name: &str, row: Row) -> Result<Entry> {
        let proto = fields::decode(ENTRY_TYPE, row.value)?;
        let proto = proto.as_view();
        let dtype = fields::dtype(proto, "dtype")?;
        let shape = fields::sizes(proto)?;
        let pieces = if proto.has("slices")? {
            self.slices_of(&row.key, proto, dtype, &shape)
        } else {
            let whole = self.piece(proto, dtype, Slice::whole(&shape));
            whole.map(|piece| vec![piece])
        };
        let index = self.index.clone();
        Ok(Entry::new(name.to_owned(), dtype, shape, index, pieces))
    }

    fn slices_of(
        &mut self,
        key: &[u8],
        proto: MessageRef<'_>,
        dtype: DType,
        shape: &[u64],
    ) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for listed in fields::children(proto, "slices")? {
            let slice = Slice::from_proto(listed, shape)?;
            if slice.elements() == 0 {
                continue;
            }
            let Some(stored) = self.slices.remove(&slice.key(key)) else {
                return Err(malformed("one of its slices is not in the index"));
            };
            let stored = fields::decode(ENTRY_TYPE, stored)?;
            let stored = stored.as_view();
            if fields::dtype(stored, "dtype")? != dtype || fields::sizes(stored)? != slice.shape() {
                return Err(malformed("one of its slices has another dtype or shape"));
            }
            pieces.push(self.piece(stored, dtype, slice)?);
        }
        check_apart(&pieces)?;
        Ok(pieces)
    }

    fn piece(&mut self, proto: MessageRef<'_>, dtype: DType, slice: Slice) -> Result<Piece> {
        let span = Span {
            file: self.shard(fields::count(proto, "shard_id")?)?,
            offset: fields::count(proto, "offset")?,
            size: fields::count(proto, "size")?,
            checksum: fields::count(proto, "crc32c")? as u32,
            byte_order: self.header.byte_order,
        };
        span.check_size(dtype, slice.elements())?;
        let place = Place::Shard(span);
        Ok(Piece { slice, place })
    }

    fn shard(&mut self, number: u64) -> Result<Arc<Path>> {
        let count = self.header.shard_count;
        if number >= count {
            return Err(malformed(format!("it is in shard {number} of {count}")));
        }
        let path = || data_path(self.prefix, number, count).into();
        Ok(self.shards.entry(number).or_insert_with(path).clone())
    }
}

/// Slices that shared their data could make a tensor far larger than its files.
fn check_apart(pieces: &[Piece]) -> Result<()> {
    let mut spans: Vec<&Span> = pieces.iter().filter_map(Piece::span).collect();
    spans.sort_by_key(|&span| (&span.file, span.offset));
    for pair in spans.windows(2) {
        let (first, second) = (pair[0], pair[1]);
        if first.file == second.file && first.offset + first.size > second.offset {
            return Err(malformed("its slices share their data"));
        }
    }
    Ok(())
}
