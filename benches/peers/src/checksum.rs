//! The checksum that the `read` row takes over all values. native/checksum.h is the same for C++.
//!
//! It is cheap, so that the row measures access and not hashing. It is blind to the order of fields
//! and map entries, and a zero adds nothing, as libraries differ in both.

#[inline]
pub fn unsigned(value: u64) -> u64 {
    value.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29)
}

#[inline]
pub fn signed(value: i64) -> u64 {
    unsigned(value as u64)
}

#[inline]
pub fn float(value: f64) -> u64 {
    // Without the sign of a zero, which prost-reflect does not keep.
    unsigned((value + 0.0).to_bits())
}

/// Of a string or bytes: the length and both ends, which prove that the data was reached.
#[inline]
pub fn blob(bytes: &[u8]) -> u64 {
    let ends = bytes.first().zip(bytes.last());
    ends.map_or(0, |(&first, &last)| {
        unsigned((bytes.len() as u64) << 16 | u64::from(first) << 8 | u64::from(last))
    })
}

#[inline]
pub fn list(elements: impl IntoIterator<Item = u64>) -> u64 {
    elements.into_iter().fold(0, in_order)
}

#[inline]
pub fn map(entries: impl IntoIterator<Item = (u64, u64)>) -> u64 {
    entries
        .into_iter()
        .map(|(key, value)| unsigned(in_order(key, value)))
        .fold(0, u64::wrapping_add)
}

#[inline]
pub fn message(fields: impl IntoIterator<Item = u64>) -> u64 {
    unsigned(fields.into_iter().fold(1, u64::wrapping_add))
}

#[inline]
fn in_order(first: u64, second: u64) -> u64 {
    first.rotate_left(5).wrapping_add(second).wrapping_add(1)
}

/// The evidence of the `read` row.
pub fn evidence(checksum: u64) -> crate::Result<Vec<u8>> {
    Ok(checksum.to_le_bytes().into())
}
