//! TensorFlow's masked CRC-32C, and the arithmetic on it that recovery from damage needs.

use std::collections::VecDeque;

use crc32c::{crc32c, crc32c_append};

/// CRC-32C's polynomial. Here, as in a CRC, the highest bit stands for x⁰.
const POLYNOMIAL: u32 = 0x82F6_3B78;
const ONE: u32 = 1 << 31;
const MASK_ROTATION: u32 = 15;
const MASK_DELTA: u32 = 0xA282_EAD8;

/// The checksum of `data` as a file stores it.
#[inline]
pub(crate) fn checksum(data: &[u8]) -> [u8; 4] {
    mask(crc32c(data))
}

/// A CRC as a file stores it.
#[inline]
pub(crate) fn mask(crc: u32) -> [u8; 4] {
    crc.rotate_right(MASK_ROTATION)
        .wrapping_add(MASK_DELTA)
        .to_le_bytes()
}

/// The one length under 2³² whose eight bytes have this checksum, found by running the CRC backwards.
pub(super) fn length_with_checksum(checksum: [u8; 4]) -> u32 {
    let crc = u32::from_le_bytes(checksum)
        .wrapping_sub(MASK_DELTA)
        .rotate_left(MASK_ROTATION);
    let over_x = |value: u32| {
        if value & ONE == 0 {
            value << 1
        } else {
            (value ^ POLYNOMIAL) << 1 | 1
        }
    };
    // Back over the 64 bits of the length. The upper 32 are zero, so the lower ones remain.
    !(0..u64::BITS).fold(!crc, |value, _| over_x(value))
}

/// The product of two polynomials, modulo the CRC's.
fn multiply(mut left: u32, mut right: u32) -> u32 {
    let mut product = 0;
    while left != 0 {
        if left & ONE != 0 {
            product ^= right;
        }
        left <<= 1;
        right = (right >> 1) ^ if right & 1 == 0 { 0 } else { POLYNOMIAL };
    }
    product
}

/// What a prefix with this `crc` adds to the CRC of the `length` bytes that follow it.
///
/// `crc32c::crc32c_combine` gives the same, but takes 17 times as long, and damaged input can ask
/// for this every 12 bytes.
fn carry_over(mut crc: u32, mut length: usize) -> u32 {
    // Each byte multiplies by x⁸, which is raised to `length` by squaring.
    let mut power = ONE >> 8;
    while length != 0 {
        if length & 1 != 0 {
            crc = multiply(crc, power);
        }
        power = multiply(power, power);
        length >>= 1;
    }
    crc
}

/// Checksums of overlapping stretches of one stream, in time that does not grow with the overlap.
///
/// Damaged input can hold any number of headers that claim the same bytes. Summing each claim afresh
/// would take quadratic time, so the running CRC is kept at every [`STRIDE`] bytes.
#[derive(Default)]
pub(super) struct RunningSums {
    /// The stream offset of `sums[0]`.
    origin: u64,
    sums: VecDeque<u32>,
}

const STRIDE: usize = 512;

impl RunningSums {
    /// The checksum of `data`, which stands at `offset` in the stream.
    pub fn checksum(&mut self, offset: u64, data: &[u8]) -> [u8; 4] {
        if data.len() < 2 * STRIDE {
            return checksum(data);
        }
        while self.origin < offset && self.sums.pop_front().is_some() {
            self.origin += STRIDE as u64;
        }
        if self.sums.is_empty() {
            self.origin = offset;
            self.sums.push_back(0);
        }
        let Some((head, rest)) = data.split_at_checked((self.origin - offset) as usize) else {
            return checksum(data);
        };
        let (strides, tail) = rest.as_chunks::<STRIDE>();
        for stride in strides.iter().skip(self.sums.len() - 1) {
            let sum_so_far = self.sums[self.sums.len() - 1];
            self.sums.push_back(crc32c_append(sum_so_far, stride));
        }
        // The running sum went into the strides with `sums[0]`, where ours goes with the head's.
        let correction = carry_over(crc32c(head) ^ self.sums[0], strides.len() * STRIDE);
        let before_tail = self.sums[strides.len()] ^ correction;
        mask(crc32c_append(before_tail, tail))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_recovered_from_its_checksum() {
        for length in [0, 1, 308, 1 << 20, u32::MAX] {
            assert_eq!(
                length_with_checksum(checksum(&u64::from(length).to_le_bytes())),
                length
            );
        }
    }

    #[test]
    fn running_sums_equal_direct_ones() {
        let stream: Vec<u8> = (0..20_000_u32)
            .map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8)
            .collect();
        let mut sums = RunningSums::default();
        for range in [
            3..5000,
            4..1100,
            700..9000,
            701..702,
            8000..10_000,
            15_000..20_000,
            0..2000,
            10..20_000,
        ] {
            let data = &stream[range.clone()];
            assert_eq!(
                sums.checksum(range.start as u64, data),
                checksum(data),
                "{range:?}"
            );
        }
    }
}
