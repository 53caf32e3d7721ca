//! Floats as C++ protobuf spells and narrows them.
//!
//! A float is printed as `%.6g` if that reads back the same, else as `%.9g`; a double likewise with
//! 15 and 17 digits.

use std::io::Write;

/// A double as C++ narrows it: to nearest, but the tie above the largest float goes down.
pub(super) fn narrow(value: f64) -> f32 {
    /// Halfway between the largest float and the next power of two.
    const TIE: f64 = 3.402_823_567_797_336_6e38;
    if value.abs() == TIE {
        f32::MAX.copysign(value as f32)
    } else {
        value as f32
    }
}

pub(super) fn write_float(value: f32, out: &mut Vec<u8>) {
    if write_sign_or_all(value.into(), 1e6, out) {
        return;
    }
    let value = value.abs();
    let (decimal, precision) = quick_float(value).unwrap_or_else(|| exact_float(value));
    if (-4..precision).contains(&decimal.exponent) {
        let padding = if precision == 6 { 1000 } else { 1 };
        write_nine_digits(decimal.digits * padding, decimal.exponent, out);
    } else {
        decimal.write(precision, out);
    }
}

/// What [`Decimal::write`] does for nine digits that need no exponent. The text is put together in
/// one wide number, as the lengths of its parts cannot be predicted.
#[inline]
fn write_nine_digits(digits: u64, exponent: i32, out: &mut Vec<u8>) {
    const ALL_ZEROS: u128 = u128::from_le_bytes([b'0'; 16]);
    let first = digits / 100_000_000;
    let others = digit_bytes(digits % 100_000_000);
    let significant = 9 - others.leading_zeros() / 8;

    // Below one, zeros come first: one before the point, and up to three after it.
    let zeros = exponent.min(0).unsigned_abs();
    let values = (u128::from(others) << 8) | u128::from(first);
    let text = (values << (8 * zeros)) | ALL_ZEROS;

    let before_point = exponent.max(0) as u32 + 1;
    let point_place = 1_u128 << (8 * before_point);
    let whole = text & (point_place - 1);
    let text = whole | (point_place * u128::from(b'.')) | ((text - whole) << 8);

    let has_fraction = zeros + significant > before_point;
    let length = if has_fraction {
        zeros + significant + 1
    } else {
        before_point
    };
    let end = out.len() + length as usize;
    out.extend_from_slice(&text.to_le_bytes());
    out.truncate(end);
}

/// The eight digits of a number as a byte each, with the first in the lowest. Each step halves all
/// groups of digits at once, and divides by multiplying.
#[inline]
fn digit_bytes(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | ((twos - 10 * tens) << 8)
}

pub(super) fn write_double(value: f64, out: &mut Vec<u8>) {
    if write_sign_or_all(value, 1e15, out) {
        return;
    }
    let value = value.abs();
    match fifteen_digits(value) {
        Some(decimal) => decimal.write(15, out),
        None => Decimal::of(format_args!("{value:.16e}")).write(17, out),
    }
}

/// A positive double in at most 15 digits, if they read back the same.
fn fifteen_digits(value: f64) -> Option<Decimal> {
    if value.is_normal() {
        // At full precision, 15 digits that read back are the shortest that do, padded with zeros.
        let shortest = Decimal::of(format_args!("{value:e}"));
        return (shortest.digits < 10_u64.pow(15)).then_some(shortest);
    }
    let text = format!("{value:.14e}");
    if text.parse() != Ok(value) {
        return None;
    }
    Some(Decimal::of(format_args!("{text}")))
}

/// Writes the sign, and says if it has also written the rest: a NaN, an infinity, or a whole number
/// below `whole_limit`.
#[inline]
fn write_sign_or_all(value: f64, whole_limit: f64, out: &mut Vec<u8>) -> bool {
    // Without a branch, as the signs of weights cannot be predicted.
    let end = out.len() + usize::from(value.is_sign_negative() & !value.is_nan());
    out.push(b'-');
    out.truncate(end);
    let size = value.abs();
    if size < whole_limit && size as i64 as f64 == size {
        out.extend(itoa::Buffer::new().format(size as i64).as_bytes());
        return true;
    }
    if size.is_finite() {
        return false;
    }
    out.extend(if size.is_nan() { b"nan" } else { b"inf" });
    true
}

/// The digits of a positive float, and the precision that they are printed with: 6 or 9.
fn exact_float(value: f32) -> (Decimal, i32) {
    // C++ takes `strtof`'s range error on a subnormal for a failure to read back.
    if value.is_normal() && format!("{value:.5e}").parse() == Ok(value) {
        (Decimal::of(format_args!("{value:.5e}")), 6)
    } else {
        (Decimal::of(format_args!("{value:.8e}")), 9)
    }
}

/// The same as [`exact_float`] by arithmetic on doubles, which have digits to spare. Gives up where
/// their rounding errors could matter.
#[inline]
fn quick_float(value: f32) -> Option<(Decimal, i32)> {
    if !value.is_normal() {
        return None;
    }
    let wide = f64::from(value);

    // The decimal exponent follows from the binary one, give or take one: 1233 / 4096 is just
    // under log10(2).
    let binary_exponent = (value.to_bits() >> 23) as i32 - 127;
    let estimate = (binary_exponent * 1233) >> 12;
    let exponent = estimate + i32::from(wide >= power_of_ten(estimate + 1));

    // Move nine digits before the point. Give up if rounding could carry into one more.
    let scaled = wide * power_of_ten(8 - exponent);
    if !(1e8..999_999_000.0).contains(&scaled) {
        return None;
    }

    // Read six digits back, once a little low and once a little high. The exact value lies between
    // the two, so they decide if they agree.
    let digits = (scaled * 1e-3 + 0.5) as u32;
    let read_back = f64::from(digits) * power_of_ten(exponent - 5);
    let low_reads_back = (read_back * (1.0 - 1e-13)) as f32 == value;
    let high_reads_back = (read_back * (1.0 + 1e-13)) as f32 == value;
    if low_reads_back != high_reads_back {
        return None;
    }
    if low_reads_back {
        let digits = digits.into();
        return Some((Decimal { digits, exponent }, 6));
    }

    // Round to nine digits, unless the value is too near a tie.
    let digits = (scaled + 0.4999) as u32;
    if digits != (scaled + 0.5001) as u32 {
        return None;
    }
    let digits = digits.into();
    Some((Decimal { digits, exponent }, 9))
}

/// Nearly ten to the power of `exponent`, which must lie in `-49..=49`.
#[inline]
fn power_of_ten(exponent: i32) -> f64 {
    static POWERS: [f64; 100] = {
        let mut powers = [1.0; 100];
        let mut step = 1;
        while step < 50 {
            powers[50 + step] = powers[49 + step] * 10.0;
            powers[50 - step] = 1.0 / powers[50 + step];
            step += 1;
        }
        powers
    };
    POWERS[(exponent + 50) as usize]
}

/// Significant digits, and the power of ten of the first one.
#[derive(Debug, PartialEq)]
struct Decimal {
    digits: u64,
    exponent: i32,
}

impl Decimal {
    /// From Rust's scientific notation, such as `1.25e-7`.
    fn of(scientific: std::fmt::Arguments<'_>) -> Self {
        let mut buffer = [0; 32];
        (&mut buffer[..])
            .write_fmt(scientific)
            .expect("17 digits and an exponent fit");
        // This skips the point, the `e` and a sign.
        let number = |text: &[u8]| {
            let digits = text.iter().filter(|byte| byte.is_ascii_digit());
            digits.fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'))
        };
        let e_at = buffer.iter().position(|&byte| byte == b'e');
        let (digits, exponent) = buffer.split_at(e_at.unwrap_or_default());
        let sign = if exponent[1] == b'-' { -1 } else { 1 };
        Self {
            digits: number(digits),
            exponent: sign * number(exponent) as i32,
        }
    }

    /// Writes it as `%g` with this precision does.
    #[inline]
    fn write(self, precision: i32, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits).trim_end_matches('0').as_bytes();
        let is_scientific = self.exponent < -4 || self.exponent >= precision;
        let before_point = if is_scientific { 1 } else { self.exponent + 1 };
        match usize::try_from(before_point) {
            // As in `1200`.
            Ok(whole) if whole >= digits.len() => {
                out.extend(digits);
                out.resize(out.len() + whole - digits.len(), b'0');
            }
            // As in `1.25`.
            Ok(whole @ 1..) => {
                out.extend(&digits[..whole]);
                out.push(b'.');
                out.extend(&digits[whole..]);
            }
            // As in `0.0012`. With more than three zeros after the point it would be scientific.
            _ => {
                out.extend(&b"0.000"[..2 + before_point.unsigned_abs() as usize]);
                out.extend(digits);
            }
        }
        if is_scientific {
            let size = self.exponent.unsigned_abs();
            out.extend([b'e', if self.exponent < 0 { b'-' } else { b'+' }]);
            // The exponent has at least two digits.
            if size < 10 {
                out.push(b'0');
            }
            out.extend(itoa::Buffer::new().format(size).as_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_agrees_with_exact_formatting() {
        let everywhere = (1..0x7F80_0000).step_by(20_011).map(f32::from_bits);
        let short = (-44..38).flat_map(|exponent| {
            (1..1000)
                .step_by(7)
                .map(move |digits| format!("{digits}e{exponent}"))
        });
        let mut answered = 0;
        let short = short.map(|text| text.parse().unwrap());
        for value in everywhere.chain(short).filter(|value| value.is_finite()) {
            if let Some(quick) = quick_float(value) {
                assert_eq!(quick, exact_float(value), "{value:e}");
                answered += 1;
            }
        }
        assert!(answered > 100_000);
    }

    #[test]
    fn nine_digits_are_laid_out_as_any_others() {
        let spread = (100_000_000..1_000_000_000).step_by(99_991);
        for (index, digits) in spread.enumerate() {
            let digits = digits - digits % 10_u64.pow(index as u32 % 9);
            for exponent in -4..9 {
                let mut expected = Vec::new();
                Decimal { digits, exponent }.write(9, &mut expected);
                let mut written = Vec::new();
                write_nine_digits(digits, exponent, &mut written);
                assert_eq!(written, expected, "{digits} {exponent}");
            }
        }
    }
}
