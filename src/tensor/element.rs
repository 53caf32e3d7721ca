//! One element of a tensor, widened to a type that Rust has.

use std::fmt::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};

use super::dtype::Encoding;
use crate::error::Escaped;

/// One element of a [`Tensor`](super::Tensor).
///
/// A float prints with the fewest digits that read back the same, and a string in quotes, safe for
/// a terminal. As in messages, a NaN equals one with the same bits, and the two zeros differ.
///
/// ```
/// let tensor = tfproto::tensor::Tensor::from_slice(&[], &[0.25_f32])?;
/// let element = tensor.get(0).unwrap();
/// assert_eq!(element.as_f64(), Some(0.25));
/// assert_eq!(element.to_string(), "0.25");
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Element<'a> {
    /// A `bool`.
    Bool(bool),
    /// An integer of any width, signed or not, quantized or not.
    Integer(i128),
    /// A `float32`, or any narrower float.
    Float32(f32),
    /// A `float64`.
    Float64(f64),
    /// The real and the imaginary part of a `complex64`.
    Complex64([f32; 2]),
    /// The real and the imaginary part of a `complex128`.
    Complex128([f64; 2]),
    /// A `string`, which holds any bytes.
    String(&'a [u8]),
}

/// A little-endian number of up to eight bytes. No bytes are zero.
#[inline]
pub(super) fn le_bits(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

/// The signed integer in the lowest `bits` of `raw`.
#[inline]
pub(super) fn low_signed(raw: u64, bits: u32) -> i64 {
    let unused = 64 - bits;
    ((raw << unused) as i64) >> unused
}

/// The unsigned integer in the lowest `bits` of `raw`.
#[inline]
pub(super) fn low_unsigned(raw: u64, bits: u32) -> u64 {
    raw & (u64::MAX >> (64 - bits))
}

impl Element<'_> {
    /// The number with these bytes in `tensor_content`. No bytes are zero.
    pub(super) fn from_le_bytes(encoding: Encoding, bytes: &[u8]) -> Self {
        let (real, imaginary) = bytes.split_at(bytes.len() / encoding.parts());
        let raw = le_bits(real);
        let parts = [raw, le_bits(imaginary)];
        match encoding {
            Encoding::Bool => Self::Bool(raw != 0),
            Encoding::Signed { bits } => Self::Integer(low_signed(raw, bits).into()),
            Encoding::Unsigned { bits } => Self::Integer(low_unsigned(raw, bits).into()),
            Encoding::Mini(format) => Self::Float32(format.widen(raw as u32)),
            Encoding::Float32 => Self::Float32(f32::from_bits(raw as u32)),
            Encoding::Float64 => Self::Float64(f64::from_bits(raw)),
            Encoding::Complex64 => Self::Complex64(parts.map(|part| f32::from_bits(part as u32))),
            Encoding::Complex128 => Self::Complex128(parts.map(f64::from_bits)),
            Encoding::String => Self::String(&[]),
        }
    }

    /// The nearest `f64`, unless the element is complex or a string. A bool is 0 or 1.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Bool(value) => Some(u8::from(value).into()),
            Self::Integer(value) => Some(value as f64),
            Self::Float32(value) => Some(value.into()),
            Self::Float64(value) => Some(value),
            Self::Complex64(_) | Self::Complex128(_) | Self::String(_) => None,
        }
    }

    /// How far apart two numbers of one type are.
    pub(super) fn distance(self, other: Self) -> Option<f64> {
        let between = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
        match (self, other) {
            (Self::Bool(_), _) => None,
            (Self::Integer(a), Self::Integer(b)) => Some(a.abs_diff(b) as f64),
            (Self::Complex64(a), Self::Complex64(b)) => {
                Some(between(a.map(f64::from), b.map(f64::from)))
            }
            (Self::Complex128(a), Self::Complex128(b)) => Some(between(a, b)),
            _ => Some((self.as_f64()? - other.as_f64()?).abs()),
        }
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float32(a), Self::Float32(b)) => a.to_bits() == b.to_bits(),
            (Self::Float64(a), Self::Float64(b)) => a.to_bits() == b.to_bits(),
            (Self::Complex64(a), Self::Complex64(b)) => a.map(f32::to_bits) == b.map(f32::to_bits),
            (Self::Complex128(a), Self::Complex128(b)) => {
                a.map(f64::to_bits) == b.map(f64::to_bits)
            }
            (Self::String(a), Self::String(b)) => a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Element<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float32(value) if value.is_nan() => f.write_str("nan"),
            Self::Float64(value) if value.is_nan() => f.write_str("nan"),
            Self::Float32(value) => write!(f, "{value:?}"),
            Self::Float64(value) => write!(f, "{value:?}"),
            Self::Complex64(parts) => write_complex(f, parts.map(Self::Float32)),
            Self::Complex128(parts) => write_complex(f, parts.map(Self::Float64)),
            Self::String(bytes) => write_string(f, bytes),
        }
    }
}

/// A bool or a number, with NaN and the infinities as the strings that ProtoJSON has for them. A
/// complex number is a list of its two parts. A string is text if it is UTF-8, and otherwise an
/// object with the key `base64`.
impl Serialize for Element<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Bool(value) => value.serialize(serializer),
            Self::Integer(value) => value.serialize(serializer),
            Self::Float32(value) => json_float(value.into()).serialize(serializer),
            Self::Float64(value) => json_float(value).serialize(serializer),
            Self::Complex64(parts) => parts.map(Self::Float32).serialize(serializer),
            Self::Complex128(parts) => parts.map(Self::Float64).serialize(serializer),
            Self::String(bytes) => match str::from_utf8(bytes) {
                Ok(text) => text.serialize(serializer),
                Err(_) => serializer.collect_map([("base64", BASE64_STANDARD.encode(bytes))]),
            },
        }
    }
}

/// JSON has no number for NaN or an infinity, so those are strings, as in ProtoJSON.
pub(crate) fn json_float(value: f64) -> serde_json::Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}

fn write_complex(f: &mut fmt::Formatter<'_>, [real, imaginary]: [Element<'_>; 2]) -> fmt::Result {
    let imaginary = imaginary.to_string();
    let plus = if imaginary.starts_with('-') { "" } else { "+" };
    write!(f, "{real}{plus}{imaginary}j")
}

fn write_string(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    f.write_char('"')?;
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match u8::try_from(character) {
                // `escape_ascii` would escape it, which double quotes do not need.
                Ok(b'\'') => f.write_char('\'')?,
                Ok(byte) if byte.is_ascii() => write!(f, "{}", byte.escape_ascii())?,
                _ => write!(f, "{}", Escaped(character.encode_utf8(&mut [0; 4])))?,
            }
        }
        write!(f, "{}", chunk.invalid().escape_ascii())?;
    }
    f.write_char('"')
}
