//! Turns text as editors and shells save it into UTF-8.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind, Result};

/// `source` without its byte order marks, and transcoded if it is UTF-16 or UTF-32. Other bytes
/// stay as they are, as a comment or a bytes field may hold any.
pub(super) fn as_utf8(source: &[u8]) -> Result<Cow<'_, [u8]>> {
    // Without a mark, the zeros beside the first character, which is ASCII, give the form away.
    let text = match source {
        [0xFF, 0xFE, 0, 0, ..] | [1..0x80, 0, 0, 0, ..] => utf32(source, u32::from_le_bytes)?,
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, 1..0x80, ..] => utf32(source, u32::from_be_bytes)?,
        [0xFF, 0xFE, ..] | [1..0x80, 0, ..] => utf16(source, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..0x80, ..] => utf16(source, u16::from_be_bytes)?,
        _ => {
            let unmarked = std::iter::successors(Some(source), |rest| rest.strip_prefix("\u{FEFF}".as_bytes()));
            return Ok(Cow::Borrowed(unmarked.last().unwrap_or(source)));
        }
    };
    Ok(Cow::Owned(text.trim_start_matches('\u{FEFF}').into()))
}

fn utf16(source: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (units, rest) = source.as_chunks();
    let characters = char::decode_utf16(units.iter().copied().map(unit)).map(|character| character.ok());
    collect(characters.chain(rest.first().map(|_| None)), "UTF-16", |character| 2 * character.len_utf16())
}

fn utf32(source: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String> {
    let (units, rest) = source.as_chunks();
    collect(units.iter().copied().map(unit).map(char::from_u32).chain(rest.first().map(|_| None)), "UTF-32", |_| 4)
}

fn collect(characters: impl Iterator<Item = Option<char>>, encoding: &str, width: fn(char) -> usize) -> Result<String> {
    let mut text = String::new();
    for character in characters {
        let Some(character) = character else {
            let error =
                Error::new(ErrorKind::Syntax, format!("the input starts as {encoding} text, but does not go on so"));
            return Err(error.at_offset(text.chars().map(width).sum::<usize>() as u64));
        };
        text.push(character);
    }
    Ok(text)
}

/// For an error in a string that has a backslash.
pub(super) const WINDOWS_PATH_HINT: &str =
    r#"in a Windows path, double each backslash or use `/`, as in "C:\\data" or "C:/data""#;
