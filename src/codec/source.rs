//! Turns text as editors and shells save it into UTF-8, and back.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy)]
enum Encoding {
    /// UTF-8, or anything else that ASCII is a part of.
    Narrow,
    Utf16 {
        is_big_endian: bool,
    },
    Utf32 {
        is_big_endian: bool,
    },
}

impl Encoding {
    fn of(source: &[u8]) -> Self {
        // Without a mark, the zeros beside the first character, which is ASCII, give the form away.
        match source {
            [0xFF, 0xFE, 0, 0, ..] | [1..0x80, 0, 0, 0, ..] => Self::Utf32 {
                is_big_endian: false,
            },
            [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, 1..0x80, ..] => Self::Utf32 {
                is_big_endian: true,
            },
            [0xFF, 0xFE, ..] | [1..0x80, 0, ..] => Self::Utf16 {
                is_big_endian: false,
            },
            [0xFE, 0xFF, ..] | [0, 1..0x80, ..] => Self::Utf16 {
                is_big_endian: true,
            },
            _ => Self::Narrow,
        }
    }

    /// `text` has to be UTF-8, unless this is the narrow encoding.
    fn encode(self, text: &[u8]) -> Vec<u8> {
        match self {
            Self::Narrow => text.into(),
            Self::Utf16 { is_big_endian } => {
                let bytes = if is_big_endian {
                    u16::to_be_bytes
                } else {
                    u16::to_le_bytes
                };
                String::from_utf8_lossy(text)
                    .encode_utf16()
                    .flat_map(bytes)
                    .collect()
            }
            Self::Utf32 { is_big_endian } => {
                let bytes = if is_big_endian {
                    u32::to_be_bytes
                } else {
                    u32::to_le_bytes
                };
                String::from_utf8_lossy(text)
                    .chars()
                    .map(u32::from)
                    .flat_map(bytes)
                    .collect()
            }
        }
    }
}

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// `source` without its byte order marks, and transcoded if it is UTF-16 or UTF-32. Other bytes
/// stay as they are, as a comment or a bytes field may hold any.
pub(super) fn as_utf8(source: &[u8]) -> Result<Cow<'_, [u8]>> {
    let text = match Encoding::of(source) {
        Encoding::Narrow => {
            return Ok(Cow::Borrowed(without_marks(
                source,
                BYTE_ORDER_MARK.as_bytes(),
            )));
        }
        Encoding::Utf16 { is_big_endian } => utf16(
            source,
            if is_big_endian {
                u16::from_be_bytes
            } else {
                u16::from_le_bytes
            },
        )?,
        Encoding::Utf32 { is_big_endian } => utf32(
            source,
            if is_big_endian {
                u32::from_be_bytes
            } else {
                u32::from_le_bytes
            },
        )?,
    };
    Ok(Cow::Owned(text.trim_start_matches(BYTE_ORDER_MARK).into()))
}

/// The way back from [`as_utf8`]: `text` with the encoding and the marks that `original` has.
pub(super) fn encoded_like(original: &[u8], text: &[u8]) -> Vec<u8> {
    let encoding = Encoding::of(original);
    let unmarked = without_marks(original, &encoding.encode(BYTE_ORDER_MARK.as_bytes()));
    [
        &original[..original.len() - unmarked.len()],
        &encoding.encode(text),
    ]
    .concat()
}

fn without_marks<'s>(source: &'s [u8], mark: &[u8]) -> &'s [u8] {
    std::iter::successors(Some(source), |rest| rest.strip_prefix(mark))
        .last()
        .unwrap_or(source)
}

fn utf16(source: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (units, rest) = source.as_chunks();
    let characters =
        char::decode_utf16(units.iter().copied().map(unit)).map(|character| character.ok());
    collect(
        characters.chain(rest.first().map(|_| None)),
        "UTF-16",
        |character| 2 * character.len_utf16(),
    )
}

fn utf32(source: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String> {
    let (units, rest) = source.as_chunks();
    collect(
        units
            .iter()
            .copied()
            .map(unit)
            .map(char::from_u32)
            .chain(rest.first().map(|_| None)),
        "UTF-32",
        |_| 4,
    )
}

fn collect(
    characters: impl Iterator<Item = Option<char>>,
    encoding: &str,
    width: fn(char) -> usize,
) -> Result<String> {
    let mut text = String::new();
    for character in characters {
        let Some(character) = character else {
            let error = Error::new(
                ErrorKind::Syntax,
                format!("the input starts as {encoding} text, but does not go on so"),
            );
            return Err(error.at_offset(text.chars().map(width).sum::<usize>() as u64));
        };
        text.push(character);
    }
    Ok(text)
}

/// For an error in a string that has a backslash.
pub(super) const WINDOWS_PATH_HINT: &str =
    r#"in a Windows path, double each backslash or use `/`, as in "C:\\data" or "C:/data""#;
