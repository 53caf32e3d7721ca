//! Numbers as C++ protobuf spells them, and doubles as it narrows them.
//!
//! A float is printed as `%.6g` if that reads back the same, else as `%.9g`; a double likewise with
//! 15 and 17 digits.

use std::hint::select_unpredictable;
use std::io::Write;

use crate::short_bytes::append_start;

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
    match quick_float(value.abs()) {
        Some((decimal, precision)) if (-4..precision).contains(&decimal.exponent) => {
            write_nine_digits(value.is_sign_negative(), decimal, out);
        }
        quick => write_rare_float(value, quick, out),
    }
}

/// A float that needs an exponent or exact arithmetic, or is not normal.
#[inline(never)]
fn write_rare_float(value: f32, quick: Option<(Decimal, i32)>, out: &mut Vec<u8>) {
    if write_sign_or_all(value.into(), 1e6, out) {
        return;
    }
    let (decimal, precision) = quick.unwrap_or_else(|| exact_float(value.abs()));
    decimal.write(precision, out);
}

/// What [`Decimal::write`] does for nine digits that need no exponent. The parts are written over a
/// row of zeros without a branch, as neither their lengths nor the sign can be predicted.
#[inline]
fn write_nine_digits(is_negative: bool, decimal: Decimal, out: &mut Vec<u8>) {
    const ROOM: usize = 32;
    let first = (decimal.digits / 100_000_000) as u8;
    let others = digit_bytes(decimal.digits % 100_000_000);
    let significant = 9 - others.leading_zeros() as usize / 8;
    let others = others | ZEROS;

    // Below one, `0.` and up to three zeros come before the first digit. Else it is the first of
    // those before the point.
    let is_fraction = decimal.exponent < 0;
    let whole_others = decimal.exponent.clamp(0, 8) as usize;
    let first_at = usize::from(is_fraction) + (-decimal.exponent).clamp(0, 4) as usize;
    let point_at = whole_others + 1;
    let rest_at = first_at.max(point_at) + 1;
    let rest = others.unbounded_shr(8 * whole_others as u32);
    let length = if is_fraction | (significant > point_at) {
        rest_at + significant - point_at
    } else {
        point_at
    };

    append_start(out, b"-", usize::from(is_negative));
    let start = out.len();
    out.extend_from_slice(&[b'0'; ROOM]);
    let room = &mut out[start..][..ROOM];
    room[first_at] = b'0' + first;
    room[first_at + 1..][..8].copy_from_slice(&others.to_le_bytes());
    room[point_at] = b'.';
    room[rest_at..][..8].copy_from_slice(&rest.to_le_bytes());
    out.truncate(start + length);
}

/// Writes a whole number, and one of up to eight digits without a branch on its length or a call.
#[inline]
pub(super) fn write_integer(value: i64, out: &mut Vec<u8>) {
    if !(0..100_000_000).contains(&value) {
        return out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }
    let digits = digit_bytes(value as u64);
    // The last digit stays even if it is zero.
    let zeros = (digits.trailing_zeros() / 8).min(7);
    let text = (digits | ZEROS) >> (8 * zeros);
    append_start(out, &text.to_le_bytes(), 8 - zeros as usize);
}

/// Turns the values of eight digits into their characters.
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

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
    let has_sign = value.is_sign_negative() & !value.is_nan();
    append_start(out, b"-", usize::from(has_sign));
    let size = value.abs();
    if size < whole_limit && size as i64 as f64 == size {
        write_integer(size as i64, out);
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

/// [`quick_float`] counts in the ninth digit's units, with so many bits for fractions of one.
const FRACTION_BITS: u32 = 33;
const ONE: u64 = 1 << FRACTION_BITS;

/// The same as [`exact_float`] in fixed-point arithmetic, and always as nine digits. Gives up where
/// a rounding error could matter.
#[inline]
fn quick_float(value: f32) -> Option<(Decimal, i32)> {
    const IMPLIED_BIT: u32 = 1 << 23;
    /// A gap is off by one at most, and a mantissa has 24 bits.
    const ERROR: u64 = 1 << 25;
    if !value.is_normal() {
        return None;
    }
    let mantissa = (value.to_bits() % IMPLIED_BIT) | IMPLIED_BIT;
    let biased_exponent = (value.to_bits() >> 23) as u8;

    // Move nine digits before the point. The binary exponent alone can make it ten.
    let gap = GAPS[usize::from(biased_exponent)];
    let scaled = u64::from(mantissa) * gap;
    let has_ten = scaled >= 1_000_000_000 * ONE;
    let scaled = select_unpredictable(has_ten, scaled / 10, scaled);
    let gap = select_unpredictable(has_ten, gap / 10, gap);
    let exponent = least_exponent(biased_exponent) + i32::from(has_ten);
    // Give up if rounding could carry into one more digit.
    if !(100_000_000 * ONE..999_999_000 * ONE).contains(&scaled) {
        return None;
    }

    // Six digits read back if they are nearer to this float than to the next. Below a power of two
    // the floats lie twice as close.
    let six_digits = (scaled / ONE + 500) / 1000 * 1000;
    let distance = scaled.abs_diff(six_digits * ONE);
    let is_below_power = mantissa == IMPLIED_BIT && six_digits * ONE < scaled;
    let reach = if is_below_power { gap / 4 } else { gap / 2 };
    let reads_back = distance < reach;

    let nine_digits = (scaled + ONE / 2) / ONE;
    let is_near_tie = (scaled % ONE).abs_diff(ONE / 2) < ERROR;
    if distance.abs_diff(reach) < ERROR || (is_near_tie & !reads_back) {
        return None;
    }
    let digits = select_unpredictable(reads_back, six_digits, nine_digits);
    let precision = select_unpredictable(reads_back, 6, 9);
    Some((Decimal { digits, exponent }, precision))
}

/// The decimal exponent of the least float that has this binary one.
const fn least_exponent(biased_exponent: u8) -> i32 {
    // 1233 / 4096 is just under log10(2).
    ((biased_exponent as i32 - 127) * 1233) >> 12
}

/// For each binary exponent, the gap between two floats, scaled as in [`quick_float`] and rounded up.
static GAPS: [u64; 256] = {
    let mut gaps = [0; 256];
    let mut biased = 1;
    while biased < 255 {
        let least = f32::from_bits((biased as u32) << 23) as f64;
        let mut gap = least * f32::EPSILON as f64 * ONE as f64;
        let mut exponent = least_exponent(biased);
        while exponent != 8 {
            gap = if exponent < 8 { gap * 10.0 } else { gap / 10.0 };
            exponent += (8 - exponent).signum();
        }
        gaps[biased as usize] = gap as u64 + 1;
        biased += 1;
    }
    gaps
};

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
                let (mut decimal, precision) = exact_float(value);
                decimal.digits *= 10_u64.pow(9 - precision as u32);
                assert_eq!(quick, (decimal, precision), "{value:e}");
                answered += 1;
            }
        }
        assert!(answered > 100_000);
    }

    #[test]
    fn integers_of_any_length_are_spelt_as_usual() {
        let powers = (0..19).map(|exponent| 10_i64.pow(exponent));
        for value in powers.flat_map(|power| [power - 1, power, power + 7, -power]) {
            let mut written = Vec::new();
            write_integer(value, &mut written);
            assert_eq!(written, value.to_string().as_bytes());
        }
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
                write_nine_digits(false, Decimal { digits, exponent }, &mut written);
                assert_eq!(written, expected, "{digits} {exponent}");
            }
        }
    }
}
