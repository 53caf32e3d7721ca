//! The formats that `--from` and `--to` name.

use std::borrow::Cow;

use tfproto::{Bytes, DynamicMessage, Error, MessageType};

pub use crate::args::format::OutputFormat;

/// What some editors on Windows put at the start of a file in UTF-8.
pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// In text, this comment and a number stand before each record.
pub const RECORD_HEADING: &str = "# record ";

/// Text with its ASCII characters as single bytes, also if it is UTF-16 or UTF-32, and without a byte order mark.
pub fn narrowed(bytes: &[u8]) -> Cow<'_, [u8]> {
    // The size of a code unit, and where its lowest byte is.
    let (width, low) = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [b'\t'..=b'~', 0, 0, 0, b'\t'..=b'~', 0, 0, 0, ..] => (4, 0),
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, b'\t'..=b'~', ..] => (4, 3),
        [0xFF, 0xFE, ..] | [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] => (2, 0),
        [0xFE, 0xFF, ..] | [0, b'\t'..=b'~', ..] => (2, 1),
        _ => {
            return std::iter::successors(Some(bytes), |rest| rest.strip_prefix(BYTE_ORDER_MARK))
                .last()
                .unwrap_or(bytes)
                .into();
        }
    };
    let is_ascii = |unit: &[u8]| {
        unit.iter()
            .enumerate()
            .all(|(at, &byte)| at == low || byte == 0)
    };
    let units = bytes
        .chunks_exact(width)
        .skip_while(|unit| unit[low] == 0xFF);
    units
        .map(|unit| if is_ascii(unit) { unit[low] } else { b'?' })
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum InputFormat {
    Binary,
    Text,
    Json,
    Jsonl,
    Hex,
    Tfrecord,
}

impl InputFormat {
    /// Whether fields and enum values go by their names, rather than by their numbers.
    pub fn has_names(self) -> bool {
        matches!(self, Self::Text | Self::Json | Self::Jsonl)
    }

    pub fn holds_records(self) -> bool {
        matches!(self, Self::Jsonl | Self::Tfrecord)
    }

    /// Reads one message, or one record, with its warnings. For `Hex` that is the bytes which the digits stand for.
    pub fn read(
        self,
        ty: &MessageType,
        bytes: &Bytes,
    ) -> tfproto::Result<(DynamicMessage, Vec<Error>)> {
        match self {
            Self::Binary | Self::Hex | Self::Tfrecord => {
                Ok((ty.decode(bytes.clone())?, Vec::new()))
            }
            Self::Text => ty.parse_text_with_warnings(bytes),
            Self::Json | Self::Jsonl => Ok((ty.parse_json(bytes)?, Vec::new())),
        }
    }
}

impl From<InputFormat> for OutputFormat {
    fn from(format: InputFormat) -> Self {
        match format {
            InputFormat::Binary => Self::Binary,
            InputFormat::Text => Self::Text,
            InputFormat::Json => Self::Json,
            InputFormat::Jsonl => Self::Jsonl,
            InputFormat::Hex => Self::Hex,
            InputFormat::Tfrecord => Self::Tfrecord,
        }
    }
}
