//! The `<<END` strings of TensorFlow's ApiDef files.
//!
//! TensorFlow rewrites them as quoted strings before it parses. Here they are tokens, so that each
//! place in the text stays where it is.

use memchr::{memchr, memmem, memrchr};

use crate::error::{Error, ErrorKind, Excerpt, Printable, Result};

pub(super) struct Multiline<'s> {
    /// The rest of the line after `<<`. The first line that starts with it ends the string.
    marker: &'s [u8],
    /// The lines in between, without the last line feed. They have no escapes.
    pub value: &'s [u8],
    /// Where the closing marker ends.
    pub end: usize,
}

impl<'s> Multiline<'s> {
    /// Reads the string whose `<<` stands at `start`.
    pub fn read(source: &'s [u8], start: usize) -> Result<Self> {
        let marker_start = start + "<<".len();
        let rest = &source[marker_start..];
        let marker = &rest[..memchr(b'\n', rest).unwrap_or(rest.len())];
        let opening_end = marker_start + marker.len();
        let fault = |message: &str| {
            let opening = Excerpt::new(source, start..opening_end);
            Error::new(ErrorKind::Syntax, message).with_excerpt(opening)
        };
        if !follows_first_colon(&source[..start]) {
            let message = "only spaces may stand between the first colon of a line and `<<`";
            return Err(fault(message).with_hint("start a new line for this field"));
        }

        // With CRLF line ends the marker has the CR, and so do the value's lines, as in TensorFlow.
        let word = marker.strip_suffix(b"\r").unwrap_or(marker);
        let closing = [b"\n", marker].concat();
        let Some(length) = memmem::find(&source[opening_end..], &closing) else {
            let word = String::from_utf8_lossy(word);
            let hint = format!("it ends at a line that starts with `{}`", Printable(&word));
            return Err(fault("this string is not closed").with_hint(hint));
        };
        let lines = &source[opening_end..][..length];
        Ok(Self {
            marker,
            value: lines.strip_prefix(b"\n").unwrap_or(lines),
            end: opening_end + length + "\n".len() + word.len(),
        })
    }

    /// `value` between this string's markers, if that is plain to read and reads back the same.
    pub fn respell(&self, value: &str) -> Option<String> {
        let marker = str::from_utf8(self.marker).ok()?;
        let is_unusual = |character: char| character.is_control() && !"\n\t".contains(character);
        if marker.contains(is_unusual) || value.contains(is_unusual) {
            return None;
        }
        if value.split('\n').any(|line| line.starts_with(marker)) {
            return None;
        }
        Some(format!("<<{marker}\n{value}\n{marker}"))
    }
}

/// Whether the last line of `before` ends with its only colon and any spaces.
fn follows_first_colon(before: &[u8]) -> bool {
    let line_start = memrchr(b'\n', before).map_or(0, |end| end + 1);
    let line = &before[line_start..];
    memchr(b':', line).is_some_and(|colon| line[colon + 1..].iter().all(|&byte| byte == b' '))
}
