//! Makes checkpoints that TensorFlow would not write, with valid checksums around any content.
//! The fuzz target uses this too.

use std::fs;
use std::path::Path;

use tfproto::checkpoint::Checkpoint;
use tfproto::tensor::Statistics;

pub const UNCOMPRESSED: u8 = 0;
pub const SNAPPY: u8 = 1;

pub fn masked_crc(bytes: &[u8]) -> u32 {
    let crc = crc32c::crc32c(bytes);
    crc.rotate_right(15).wrapping_add(0xA282_EAD8)
}

fn push_varint(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// A block of keys and values, with one restart.
pub fn block(rows: &[(Vec<u8>, Vec<u8>)]) -> Vec<u8> {
    let mut block = Vec::new();
    for (key, value) in rows {
        for length in [0, key.len(), value.len()] {
            push_varint(&mut block, length);
        }
        block.extend(key);
        block.extend(value);
    }
    block.extend([0, 0, 0, 0, 1, 0, 0, 0]);
    block
}

/// A table with one data block, which is given as it is to be stored.
pub fn table(stored: &[u8], compression: u8) -> Vec<u8> {
    let mut table = Vec::new();
    let data = push_block(&mut table, stored, compression);
    let meta_index = push_block(&mut table, &block(&[]), UNCOMPRESSED);
    let index = push_block(&mut table, &block(&[(vec![0xFF; 2], data)]), UNCOMPRESSED);
    let mut footer = [meta_index, index].concat();
    footer.resize(40, 0);
    table.extend(footer);
    table.extend(0xDB47_7524_8B80_FB57_u64.to_le_bytes());
    table
}

/// Returns the block's handle.
fn push_block(table: &mut Vec<u8>, stored: &[u8], compression: u8) -> Vec<u8> {
    let start = table.len();
    table.extend(stored);
    table.push(compression);
    table.extend(masked_crc(&table[start..]).to_le_bytes());
    let mut handle = Vec::new();
    push_varint(&mut handle, start);
    push_varint(&mut handle, stored.len());
    handle
}

/// Makes a checkpoint of any bytes and reads all of it. Returns how many tensors could be read.
///
/// The first byte chooses the format and what the first part is. Two lengths of two bytes follow,
/// which cut the rest into that part and two data files.
pub fn read_forged(folder: &Path, input: &[u8]) -> usize {
    let Some((&[mode, a, b, c, d], rest)) = input.split_first_chunk() else {
        return 0;
    };
    let (part, rest) = rest.split_at(rest.len().min(u16::from_le_bytes([a, b]).into()));
    let (first, second) = rest.split_at(rest.len().min(u16::from_le_bytes([c, d]).into()));
    let table = match mode / 2 % 3 {
        0 => table(part, UNCOMPRESSED),
        1 => table(part, SNAPPY),
        _ => part.to_vec(),
    };
    let name = if mode % 2 == 0 { "b.index" } else { "v1.ckpt" };
    for (name, content) in [
        (name, &table[..]),
        ("b.data-00000-of-00001", first),
        ("b.data-00000-of-00002", first),
        ("b.data-00001-of-00002", second),
    ] {
        fs::write(folder.join(name), content).unwrap();
    }

    let Ok(checkpoint) = Checkpoint::open(folder.join(name)) else {
        return 0;
    };
    let damage = checkpoint.verify();
    let mut readable = 0;
    for entry in checkpoint.entries() {
        let is_damaged = damage.iter().any(|damage| damage.name() == entry.name());
        let statistics = entry.statistics();
        assert_eq!(statistics.is_err(), is_damaged, "{entry:?}");
        assert!(entry.check_files().is_ok() || is_damaged, "{entry:?}");
        match entry.read() {
            Ok(tensor) => {
                assert!(!is_damaged, "{entry:?}");
                assert_eq!(tensor.tensor_type(), entry.tensor_type());
                assert_eq!(tensor.stored_elements(), entry.elements());
                // Slices are summed in another order than the whole, so the means may differ.
                let exact = |it: Statistics| (it.min(), it.max(), it.nans(), it.infinities());
                assert_eq!(
                    statistics.unwrap().map(exact),
                    tensor.statistics().map(exact)
                );
                readable += 1;
            }
            Err(error) => {
                assert!(is_damaged || !entry.dtype().has_values(), "{error}");
                assert!(error.file().is_some(), "{error}");
            }
        }
    }
    readable
}
