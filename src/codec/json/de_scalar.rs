//! Reads the values of JSON that are neither object nor array into fields.

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::de::Reader;
use super::numeral;
use crate::codec::float::narrow;
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::schema::{FieldDef, Kind};

#[derive(Clone, Copy)]
pub(super) enum Scalar<'v> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(&'v str),
    /// From a format that has them, such as CBOR.
    Bytes(&'v [u8]),
}

impl std::fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "\"{}\"", Printable(text)),
            Self::Bytes(_) => f.write_str("bytes"),
        }
    }
}

impl Reader<'_> {
    /// Whether `value` is an enum's unknown name or number that the options say to skip.
    pub fn skips(&self, field: &FieldDef, value: Scalar<'_>) -> bool {
        let is_unknown = |error: Error| error.kind() == ErrorKind::UnknownName;
        self.options.ignore_unknown
            && field.kind == Kind::Enum
            && self.enum_number(field, value).is_err_and(is_unknown)
    }

    /// Writes a value of a field that holds no message.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn scalar(&mut self, field: &FieldDef, value: Scalar<'_>) -> Result<()> {
        let bits = match (field.kind, value) {
            (Kind::String, Scalar::Text(text)) => {
                self.out.bytes(field, text.as_bytes());
                return Ok(());
            }
            (Kind::Bytes, _) => return self.bytes(field, value),
            (Kind::Enum, _) => Some(self.enum_number(field, value)? as u64),
            (Kind::Bool, Scalar::Bool(value)) => Some(value.into()),
            (Kind::Double, _) => float(value).map(f64::to_bits),
            (Kind::Float, _) => float(value).and_then(float_bits),
            (kind, _) => integer(value).and_then(|value| kind.integer_bits(value)),
        };
        let Some(bits) = bits else {
            return Err(self.unsuitable(field, &value));
        };
        self.out.number(field, bits);
        Ok(())
    }

    fn bytes(&mut self, field: &FieldDef, value: Scalar<'_>) -> Result<()> {
        const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
            .with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true);
        static ALPHABETS: [GeneralPurpose; 2] = [
            GeneralPurpose::new(&STANDARD, LENIENT),
            GeneralPurpose::new(&URL_SAFE, LENIENT),
        ];
        let bytes = match value {
            Scalar::Bytes(bytes) => bytes,
            Scalar::Text(text) => {
                let is_decoded = ALPHABETS.iter().any(|alphabet| {
                    self.scratch.clear();
                    alphabet.decode_vec(text, &mut self.scratch).is_ok()
                });
                if !is_decoded {
                    return Err(self
                        .unsuitable(field, &value)
                        .with_hint("in JSON, bytes are written in base64"));
                }
                &self.scratch
            }
            _ => return Err(self.unsuitable(field, &value)),
        };
        self.out.bytes(field, bytes);
        Ok(())
    }

    fn enum_number(&self, field: &FieldDef, value: Scalar<'_>) -> Result<i32> {
        let def = self.out.schema.enum_def(field.enum_id());
        if let Scalar::Text(name) = value
            && let Some(number) = def.number_of(name.as_bytes())
        {
            return Ok(number);
        }
        let number = integer(value).and_then(|number| i32::try_from(number).ok());
        match (number, value) {
            (Some(number), _) if def.admits(number) => Ok(number),
            (Some(number), _) => Err(def.no_such_value(self.out.schema, &number.to_string())),
            (None, Scalar::Text(name)) => Err(def.no_such_value(self.out.schema, name)),
            (None, Scalar::Null) if def.is_null_value() => Ok(0),
            (None, _) => Err(self.unsuitable(field, &value)),
        }
    }

    #[cold]
    pub fn unsuitable(&self, field: &FieldDef, found: &dyn std::fmt::Display) -> Error {
        let schema = self.out.schema;
        let expected = match field.kind {
            Kind::Message | Kind::Group => {
                schema.message_def(field.message_id()).full_name.to_string()
            }
            Kind::Enum => schema.enum_def(field.enum_id()).full_name.to_string(),
            kind => kind.to_string(),
        };
        Error::new(
            ErrorKind::InvalidValue,
            format!(
                "`{}` is of type {expected}, and cannot hold {found}",
                field.name
            ),
        )
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn integer(value: Scalar<'_>) -> Option<i128> {
    match value {
        Scalar::Integer(value) => Some(value),
        // -2^63 is left out: it is also what the integers just below the range are rounded to.
        Scalar::Float(value) => {
            (value.fract() == 0.0 && value > i64::MIN as f64).then_some(value as i128)
        }
        Scalar::Text(text) => numeral::plain_integer(text).or_else(|| exact_integer(text)),
        _ => None,
    }
}

/// A decimal such as `1.5e3`, if it is a whole number, without rounding it on the way.
fn exact_integer(text: &str) -> Option<i128> {
    if !is_numeral(text) {
        return None;
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-") {
        return Some(0);
    }
    // The value is `significant` times a power of ten, which is negative if a fraction remains.
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    let trimmed_zeros = (digits.len() - significant.len()) as i64;
    let power = u32::try_from(exponent + trimmed_zeros - fraction.len() as i64).ok()?;
    let significant: i128 = significant.parse().ok()?;
    significant.checked_mul(10_i128.checked_pow(power)?)
}

/// Unlike text, JSON refuses a number that is too large for a float.
#[cfg_attr(not(debug_assertions), inline(always))]
fn float_bits(wide: f64) -> Option<u64> {
    let float = narrow(wide);
    if float.is_finite() != wide.is_finite() {
        return None;
    }
    Some(float.to_bits().into())
}

/// Rust also parses `+1`, `inf` and `nan`.
fn is_numeral(text: &str) -> bool {
    text.trim_start_matches('-')
        .starts_with(|c: char| c.is_ascii_digit())
        && text.parse::<f64>().is_ok()
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn float(value: Scalar<'_>) -> Option<f64> {
    match value {
        Scalar::Float(value) => Some(value),
        // The processor converts 64 bits itself, and 128 take a call.
        Scalar::Integer(value) => match i64::try_from(value) {
            Ok(small) => Some(small as f64),
            Err(_) => Some(value as f64),
        },
        Scalar::Text("NaN") => Some(f64::NAN),
        Scalar::Text("Infinity") => Some(f64::INFINITY),
        Scalar::Text("-Infinity") => Some(f64::NEG_INFINITY),
        Scalar::Text(text) if is_numeral(text) => {
            text.parse().ok().filter(|value: &f64| value.is_finite())
        }
        _ => None,
    }
}
