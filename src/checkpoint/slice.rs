//! Slices of a partitioned tensor: their keys, whether they make up the whole, and joining them.

use std::hash::{BuildHasher, RandomState};

use super::{fields, file, malformed};
use crate::error::{Count, Result};
use crate::message::MessageRef;

/// A box inside a tensor.
#[derive(Clone, Debug)]
pub(super) struct Slice {
    extents: Vec<Extent>,
}

#[derive(Clone, Copy, Debug)]
struct Extent {
    start: u64,
    length: u64,
    /// It is written as "the whole dimension", which gives it another key.
    is_implicit: bool,
}

impl Extent {
    fn whole(size: u64) -> Self {
        Self {
            start: 0,
            length: size,
            is_implicit: true,
        }
    }

    fn from_proto(proto: MessageRef<'_>, size: u64) -> Result<Self> {
        let start = fields::count(proto, "start")?;
        let has_length = proto.has("length")? && fields::integer(proto, "length")? != IMPLICIT;
        let extent = if has_length {
            Self {
                start,
                length: fields::count(proto, "length")?,
                is_implicit: false,
            }
        } else {
            Self {
                start,
                ..Self::whole(size)
            }
        };
        if extent.end() > size {
            let (end, size) = (Count(extent.end()), Count(size));
            let message = format!("a slice of it ends at {end} in a dimension of {size}");
            return Err(malformed(message));
        }
        Ok(extent)
    }

    /// No overflow, as both numbers were `int64`s.
    fn end(self) -> u64 {
        self.start + self.length
    }
}

/// The length that stands for a whole dimension.
const IMPLICIT: i64 = -1;

impl Slice {
    pub fn whole(shape: &[u64]) -> Self {
        let extents = shape.iter().copied().map(Extent::whole).collect();
        Self { extents }
    }

    /// Reads a TensorSliceProto, and checks that it lies inside `shape`.
    pub fn from_proto(proto: MessageRef<'_>, shape: &[u64]) -> Result<Self> {
        let protos: Vec<_> = fields::children(proto, "extent")?.collect();
        if protos.len() != shape.len() {
            let (rank, needed) = (protos.len(), shape.len());
            let message = format!("it has {needed} dimensions, but a slice of it has {rank}");
            return Err(malformed(message));
        }
        let extents = protos.into_iter().zip(shape);
        let extents = extents.map(|(proto, &size)| Extent::from_proto(proto, size));
        let extents = extents.collect::<Result<_>>()?;
        Ok(Self { extents })
    }

    pub fn shape(&self) -> Vec<u64> {
        self.extents.iter().map(|extent| extent.length).collect()
    }

    pub fn elements(&self) -> u64 {
        // It is inside a shape that can be counted, so only a product that ends as 0 can wrap.
        let lengths = self.extents.iter().map(|extent| extent.length);
        lengths.fold(1, u64::wrapping_mul)
    }

    /// The key under which this slice of the tensor `name` is stored: TensorFlow's `OrderedCode` of
    /// a zero, the name, the rank and the extents.
    pub fn key(&self, name: &[u8]) -> Vec<u8> {
        let mut key = Vec::new();
        push_unsigned(&mut key, 0);
        for &byte in name {
            key.push(byte);
            if matches!(byte, 0x00 | 0xFF) {
                key.push(!byte);
            }
        }
        key.extend([0x00, 0x01]);
        push_unsigned(&mut key, self.extents.len() as u64);
        for extent in &self.extents {
            push_signed(&mut key, extent.start as i64);
            if extent.is_implicit {
                push_signed(&mut key, IMPLICIT);
            } else {
                push_signed(&mut key, extent.length as i64);
            }
        }
        key
    }

    /// The dimensions before the innermost one that is cut. Each index into them has a run of
    /// elements that follow one another in the whole tensor too.
    fn outer_extents(&self, shape: &[u64]) -> &[Extent] {
        let mut dimensions = self.extents.iter().zip(shape);
        let innermost_cut = dimensions.rposition(|(extent, &size)| extent.length != size);
        &self.extents[..innermost_cut.unwrap_or(0)]
    }

    fn run_count(&self, shape: &[u64]) -> u64 {
        let lengths = self.outer_extents(shape).iter().map(|extent| extent.length);
        lengths.product()
    }

    /// The row-major index in the whole tensor of the slice's element at `index`.
    fn index_in_whole(&self, shape: &[u64], mut index: u64) -> u64 {
        let mut whole_index = 0;
        let mut stride = 1;
        for (extent, size) in self.extents.iter().zip(shape).rev() {
            whole_index += (extent.start + index % extent.length) * stride;
            index /= extent.length;
            stride *= size;
        }
        whole_index
    }
}

/// A count of bytes, and then so many of the number.
fn push_unsigned(key: &mut Vec<u8>, number: u64) {
    let bytes = &number.to_be_bytes()[number.leading_zeros() as usize / 8..];
    key.push(bytes.len() as u8);
    key.extend(bytes);
}

/// In the fewest `n` bytes where the number fits `7n - 1` bits, with the top `n` bits flipped.
fn push_signed(key: &mut Vec<u8>, number: i64) {
    let magnitude = if number < 0 { !number } else { number };
    let bits = (i64::BITS - magnitude.leading_zeros()) as usize;
    let length = bits / 7 + 1;
    let top_bits = ((1_i128 << length) - 1) << (7 * length);
    let bytes = (i128::from(number) ^ top_bits).to_be_bytes();
    key.extend(&bytes[bytes.len() - length..]);
}

/// Checks that each element of `shape` is in exactly one of the slices.
pub(super) fn check_cover(slices: &[&Slice], shape: &[u64]) -> Result<()> {
    let whole = Slice::whole(shape);
    let counts = slices.iter().map(|slice| slice.elements());
    let held = counts.fold(0, u64::saturating_add);
    if held < whole.elements() {
        let (held, needed) = (Count(held), Count(whole.elements()));
        let message = format!("its slices hold only {held} of its {needed} elements");
        return Err(malformed(message));
    }
    if held > whole.elements() || !tile(slices, &whole) {
        return Err(malformed("its slices overlap"));
    }
    Ok(())
}

/// Whether the slices fill `whole` without overlap, in linear time.
///
/// If they do, their volumes add up to its volume however each axis is stretched. If they do not,
/// then under a random stretching the volumes agree only by a chance of the rank in 2⁶¹.
fn tile(slices: &[&Slice], whole: &Slice) -> bool {
    const PRIME: u128 = (1 << 61) - 1;
    let random = RandomState::new();
    let stretched = |axis: usize, position: u64| u128::from(random.hash_one((axis, position)));
    let volume = |slice: &Slice| {
        let mut volume = 1;
        for (axis, extent) in slice.extents.iter().enumerate() {
            let start = stretched(axis, extent.start) % PRIME;
            let length = stretched(axis, extent.end()) + PRIME - start;
            volume = volume * length % PRIME;
        }
        volume
    };
    let total: u128 = slices.iter().map(|slice| volume(slice)).sum();
    total % PRIME == volume(whole)
}

/// Puts together slices that [cover](check_cover) `shape`, none of them empty. Each comes with all
/// of its elements, at `width` items to an element.
pub(super) fn join<T: Clone + Default>(
    parts: &[(&Slice, &[T])],
    shape: &[u64],
    width: usize,
) -> Result<Vec<T>> {
    let size: usize = parts.iter().map(|(_, items)| items.len()).sum();
    let mut whole = file::with_room(size as u64)?;
    whole.resize(size, T::default());
    for (slice, items) in parts {
        let run_length = slice.elements() / slice.run_count(shape);
        let runs = items.chunks_exact(run_length as usize * width);
        for (number, run) in runs.enumerate() {
            let start = slice.index_in_whole(shape, number as u64 * run_length) as usize;
            whole[start * width..][..run.len()].clone_from_slice(run);
        }
    }
    Ok(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signed_numbers_are_spelt_as_in_ordered_code() {
        let cases: [(i64, &[u8]); 6] = [
            (-1, &[0x7F]),
            (0, &[0x80]),
            (63, &[0xBF]),
            (64, &[0xC0, 0x40]),
            (8192, &[0xE0, 0x20, 0x00]),
            (i64::MAX, b"\xFF\xC0\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFF"),
        ];
        for (number, expected) in cases {
            let mut key = Vec::new();
            push_signed(&mut key, number);
            assert_eq!(key, expected, "{number}");
        }
    }
}
