//! Strings and bytes in quotes. Unlike the text format, this leaves what is readable as it is.

use tfproto::Value;

use crate::render::figures::grouped;
use crate::tensor::Detail;
use crate::terminal::printable::printable;

/// How many bytes are kept of long text, and of other long data, whose escapes are four times as wide.
const LONG_TEXT: usize = 200;
const LONG_DATA: usize = 12;

/// The bytes as text, if they are that.
pub fn readable(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains(|c: char| c.is_control() && !"\t\n\r".contains(c)))
}

fn kept(bytes: &[u8]) -> usize {
    if readable(bytes).is_some() {
        LONG_TEXT
    } else {
        LONG_DATA
    }
}

/// Whether [`quoted`] cuts these bytes short, which is not worth it for a few.
pub fn is_elided(bytes: &[u8], detail: Detail) -> bool {
    detail == Detail::Elided && bytes.len() > kept(bytes) * 3 / 2
}

/// What is cut short is followed by its size.
pub fn quoted(bytes: &[u8], detail: Detail) -> String {
    match is_elided(bytes, detail) {
        true => format!(
            "{} ({} bytes)",
            excerpt(bytes, 0, kept(bytes)),
            grouped(bytes.len() as u64)
        ),
        false => excerpt(bytes, 0, bytes.len()),
    }
}

/// About `length` bytes from `start` on, with `…` where there are more.
pub fn excerpt(bytes: &[u8], start: usize, length: usize) -> String {
    let text = readable(bytes);
    let boundary = |at: usize| {
        (0..=at.min(bytes.len())).rfind(|&at| text.is_none_or(|text| text.is_char_boundary(at)))
    };
    let (start, end) = (
        boundary(start).unwrap_or(0),
        boundary(start + length).unwrap_or(0),
    );
    let spelt = match text {
        Some(text) => format!(
            "\"{}\"",
            printable(&text[start..end].replace('\\', "\\\\").replace('"', "\\\""))
        ),
        None => Value::Bytes(&bytes[start..end]).to_string(),
    };
    format!(
        "{}{spelt}{}",
        if start > 0 { "…" } else { "" },
        if end < bytes.len() { "…" } else { "" }
    )
}
