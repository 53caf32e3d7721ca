//! One element of a tensor, widened to a type that Rust has.

use std::fmt::{self, Write};

use super::dtype::Encoding;
use crate::terminal::printable::printable;

#[derive(Clone, Copy, Debug)]
pub enum Element<'a> {
    Bool(bool),
    Integer(i128),
    Float32(f32),
    Float64(f64),
    Complex64([f32; 2]),
    Complex128([f64; 2]),
    String(&'a [u8]),
}

impl Element<'_> {
    /// The element with these bits. The second number is the imaginary part, if there is one.
    pub(super) fn from_bits(encoding: Encoding, parts: [u64; 2]) -> Self {
        let [raw, _] = parts;
        match encoding {
            Encoding::Bool => Self::Bool(raw != 0),
            Encoding::Signed { bits } => {
                Self::Integer(((raw << (64 - bits)) as i64 >> (64 - bits)).into())
            }
            Encoding::Unsigned { bits } => Self::Integer((raw & u64::MAX >> (64 - bits)).into()),
            Encoding::Mini(format) => Self::Float32(format.widen(raw as u32)),
            Encoding::Float32 => Self::Float32(f32::from_bits(raw as u32)),
            Encoding::Float64 => Self::Float64(f64::from_bits(raw)),
            Encoding::Complex64 => Self::Complex64(parts.map(|part| f32::from_bits(part as u32))),
            Encoding::Complex128 => Self::Complex128(parts.map(f64::from_bits)),
            Encoding::String => Self::String(&[]),
        }
    }

    /// The nearest `f64`, unless the element is complex or a string.
    pub fn as_f64(self) -> Option<f64> {
        match self {
            Self::Bool(value) => Some(u8::from(value).into()),
            Self::Integer(value) => Some(value as f64),
            Self::Float32(value) => Some(value.into()),
            Self::Float64(value) => Some(value),
            _ => None,
        }
    }
}

/// As in messages, a NaN equals one with the same bits, and the two zeros differ.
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

/// Floats have the fewest digits that read back the same. A precision cuts a string to that many bytes.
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

fn write_complex(f: &mut fmt::Formatter<'_>, [real, imaginary]: [Element<'_>; 2]) -> fmt::Result {
    let imaginary = imaginary.to_string();
    write!(
        f,
        "{real}{}{imaginary}j",
        if imaginary.starts_with('-') { "" } else { "+" }
    )
}

fn write_string(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    let shown = &bytes[..f.precision().unwrap_or(usize::MAX).min(bytes.len())];
    f.write_char('"')?;
    for chunk in shown.utf8_chunks() {
        for character in chunk.valid().chars() {
            match u8::try_from(character) {
                Ok(b'\'') => f.write_char('\'')?,
                Ok(byte) if byte.is_ascii() => write!(f, "{}", byte.escape_ascii())?,
                _ => f.write_str(&printable(character.encode_utf8(&mut [0; 4])))?,
            }
        }
        write!(f, "{}", chunk.invalid().escape_ascii())?;
    }
    f.write_str(if shown.len() < bytes.len() {
        "\"…"
    } else {
        "\""
    })
}
