//! Checkpoints that are changed at random, and then given valid block checksums so that the
//! changes reach the parsers.

use fastrand::Rng;
use tempfile::TempDir;

use super::{data_block, forge};
use crate::support::fixture;

/// The parts of an input of [`forge::read_forged`].
#[derive(Clone)]
struct Parts {
    is_v1: bool,
    block: Vec<u8>,
    shards: [Vec<u8>; 2],
}

impl Parts {
    fn of(table: &str, data_files: &[&str]) -> Self {
        let mut shards = [Vec::new(), Vec::new()];
        for (shard, name) in shards.iter_mut().zip(data_files) {
            *shard = fixture(&format!("checkpoints/{name}"));
        }
        Self {
            is_v1: data_files.is_empty(),
            block: data_block(table),
            shards,
        }
    }

    fn input(&self, compression: u8) -> Vec<u8> {
        let mode = 2 * compression + u8::from(self.is_v1);
        let [first, second] = &self.shards;
        let lengths = [self.block.len(), first.len()].map(|length| (length as u16).to_le_bytes());
        [&[mode], lengths.as_flattened(), &self.block, first, second].concat()
    }

    fn mutated(mut self, random: &mut Rng) -> Vec<u8> {
        let is_compressed = random.u8(..8) == 0;
        if is_compressed {
            self.block = snap::raw::Encoder::new().compress_vec(&self.block).unwrap();
        }
        for _ in 0..random.usize(1..4) {
            match random.usize(..8) {
                shard @ (0 | 1) if !self.is_v1 => mutate(&mut self.shards[shard], random),
                _ => mutate(&mut self.block, random),
            }
        }
        self.input(if is_compressed {
            forge::SNAPPY
        } else {
            forge::UNCOMPRESSED
        })
    }
}

/// Most changes keep the length, as any other mostly just breaks the rows apart.
fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    if bytes.is_empty() {
        return;
    }
    let at = random.usize(..bytes.len());
    let end = bytes.len().min(at + random.usize(1..10));
    match random.u8(..12) {
        0 => drop(bytes.drain(at..end)),
        1 => bytes.insert(at, random.u8(..)),
        // This makes a huge varint.
        2 => bytes[at..end - 1].fill(0xFF),
        3 => {
            let target = random.usize(..=bytes.len() - (end - at));
            bytes.copy_within(at..end, target);
        }
        4 => bytes[at] = bytes[at].wrapping_add(1),
        5 => bytes[at] = bytes[at].wrapping_sub(1),
        6 | 7 => bytes[at] = random.choice([0, 1, 0x7F, 0x80, 0xFF]).unwrap(),
        // These are the numbers of the dtypes.
        8 => bytes[at] = random.u8(..34),
        _ => bytes[at] = random.u8(..),
    }
}

/// `TFPROTO_MUTATIONS` sets how often each checkpoint is changed.
#[test]
fn mutated_checkpoints_are_read_or_refused() {
    let rounds = std::env::var("TFPROTO_MUTATIONS").map_or(400, |it| it.parse().unwrap());
    let sliced = ["sliced.data-00000-of-00002", "sliced.data-00001-of-00002"];
    let originals = [
        Parts::of("dtypes.index", &["dtypes.data-00000-of-00001"]),
        Parts::of("iterator.index", &["iterator.data-00000-of-00001"]),
        Parts::of("sliced.index", &sliced),
        Parts::of("single.ckpt", &[]),
    ];
    let folder = TempDir::new().unwrap();
    let mut random = Rng::with_seed(1);
    for original in originals {
        let read = |input: Vec<u8>| forge::read_forged(folder.path(), &input);
        assert!(read(original.input(forge::UNCOMPRESSED)) >= 2);
        let mutants = (0..rounds).map(|_| original.clone().mutated(&mut random));
        let partly_read = mutants.map(read).filter(|&tensors| tensors > 0).count();
        // Otherwise the changes would test only the first check that a file meets.
        assert!(partly_read > rounds / 20, "{partly_read} of {rounds}");
    }
}
