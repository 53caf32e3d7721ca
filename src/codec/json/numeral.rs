//! Reads JSON's ordinary numbers in one pass. Rust's parsers take more than JSON allows, so with
//! them each digit would be read twice.

use super::de_scalar::Scalar;

/// So many digits always fit a `u64`.
const MOST_DIGITS: usize = 19;

/// A run of digits, which may be interrupted by a point.
#[derive(Default)]
struct Digits {
    /// Of no use if there are more than [`MOST_DIGITS`].
    value: u64,
    count: usize,
}

impl Digits {
    /// Adds the digits that `bytes` start with, and gives the rest. There has to be one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn extend<'t>(&mut self, bytes: &'t [u8]) -> Option<&'t [u8]> {
        let mut rest = bytes;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            let digit = u64::from(digit - b'0');
            self.value = self.value.wrapping_mul(10).wrapping_add(digit);
            rest = after;
        }
        let added = bytes.len() - rest.len();
        self.count += added;
        (added > 0).then_some(rest)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn signed(&self, is_negative: bool) -> Option<i128> {
        let size = i128::from(self.value);
        let value = if is_negative { -size } else { size };
        (self.count <= MOST_DIGITS).then_some(value)
    }
}

/// The value of a text that is nothing but a few digits, perhaps after a minus.
#[inline]
pub(super) fn plain_integer(text: &str) -> Option<i128> {
    let (is_negative, unsigned) = split_sign(text.as_bytes());
    let mut digits = Digits::default();
    match digits.extend(unsigned)? {
        [] => digits.signed(is_negative),
        _ => None,
    }
}

/// The number that `text` starts with and its length, if it is an `i64` other than `-0`, or a
/// finite fraction.
#[inline]
pub(super) fn leading(text: &str) -> Option<(Scalar<'static>, usize)> {
    let (is_negative, unsigned) = split_sign(text.as_bytes());
    let mut digits = Digits::default();
    let mut rest = digits.extend(unsigned)?;
    let whole_digits = digits.count;
    if whole_digits > 1 && unsigned[0] == b'0' {
        return None;
    }
    if !matches!(rest, [b'.' | b'e' | b'E', ..]) {
        let integer = i64::try_from(digits.signed(is_negative)?).ok()?;
        if is_negative && integer == 0 {
            return None;
        }
        return Some((Scalar::Integer(integer.into()), text.len() - rest.len()));
    }

    if let [b'.', fraction @ ..] = rest {
        rest = digits.extend(fraction)?;
    }
    let mut quick_size = quotient(&digits, digits.count - whole_digits);
    if let [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] = rest {
        rest = Digits::default().extend(exponent)?;
        quick_size = None;
    }
    let length = text.len() - rest.len();
    let float = match quick_size {
        // The sign is set as a bit, since the signs of weights cannot be predicted.
        Some(size) => f64::from_bits(size.to_bits() | (u64::from(is_negative) << 63)),
        None => text[..length].parse().ok()?,
    };
    float.is_finite().then_some((Scalar::Float(float), length))
}

/// `digits` with the last `decimals` after a point, if they are few. Both sides of the division are
/// then exact as doubles, so its one rounding is the right one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn quotient(digits: &Digits, decimals: usize) -> Option<f64> {
    const POWERS_OF_TEN: [f64; 15] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14,
    ];
    if digits.count > f64::DIGITS as usize {
        return None;
    }
    Some(digits.value as i64 as f64 / POWERS_OF_TEN.get(decimals)?)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn split_sign(bytes: &[u8]) -> (bool, &[u8]) {
    let is_negative = bytes.first() == Some(&b'-');
    (is_negative, &bytes[usize::from(is_negative)..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5000))]

        #[test]
        fn a_number_is_read_as_serde_json_reads_it(
            text in r"[-+]?[0-9]{0,21}|-?[0-9]{0,9}(\.[0-9]{0,12})?([eE][-+]?[0-9]{0,3})?"
        ) {
            let expected = serde_json::from_str::<serde_json::Number>(&text).ok();
            match leading(&format!("{text},")) {
                Some((Scalar::Integer(integer), length)) => {
                    prop_assert_eq!(length, text.len());
                    prop_assert_eq!(Some(integer), expected.and_then(|it| it.as_i128()));
                }
                Some((Scalar::Float(float), length)) => {
                    prop_assert_eq!(length, text.len());
                    let expected = expected.and_then(|it| it.as_f64()).map(f64::to_bits);
                    prop_assert_eq!(Some(float.to_bits()), expected);
                }
                _ => prop_assert!(expected.is_none() || text == "-0" || text.len() > 18),
            }
        }
    }
}
