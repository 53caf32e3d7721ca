//! The `<<END` strings of TensorFlow's ApiDef files.
//!
//! TensorFlow rewrites them as quoted strings before it parses. Here they are tokens, so that each
//! place in the text stays where it is.

use memchr::{memchr, memchr2, memmem, memrchr2};

use crate::error::{Error, ErrorKind, Excerpt, Printable, Result};

pub(super) struct Multiline<'s> {
    /// The rest of the line after `<<`. The first line that starts with it ends the string.
    marker: &'s [u8],
    /// All between the markers, with a line end at either end. There are no escapes in it.
    lines: &'s [u8],
    /// Where the closing marker ends.
    pub end: usize,
}

impl<'s> Multiline<'s> {
    /// Reads the string whose `<<` stands at `start`.
    pub fn read(source: &'s [u8], start: usize) -> Result<Self> {
        let marker_start = start + "<<".len();
        let rest = &source[marker_start..];
        let marker = &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        let opening_end = marker_start + marker.len();
        let fault = |message: &str| {
            let opening = Excerpt::new(source, start..opening_end);
            Error::new(ErrorKind::Syntax, message).with_excerpt(opening)
        };
        if !follows_first_colon(&source[..start]) {
            let message = "only spaces may stand between the first colon of a line and `<<`";
            return Err(fault(message).with_hint("start a new line for this field"));
        }

        let body = &source[opening_end..];
        let starts_line = |at: &usize| matches!(body[..*at].last(), Some(b'\n' | b'\r'));
        let Some(length) = memmem::find_iter(body, marker).find(starts_line) else {
            let word = String::from_utf8_lossy(marker);
            let hint = format!("it ends at a line that starts with `{}`", Printable(&word));
            return Err(fault("this string is not closed").with_hint(hint));
        };
        Ok(Self {
            marker,
            lines: &body[..length],
            end: opening_end + length + marker.len(),
        })
    }

    /// The lines, joined by line feeds however they end in the file.
    pub fn value(&self) -> Vec<u8> {
        let mut lines = Vec::new();
        let mut rest = self.lines;
        while let Some(end) = memchr2(b'\n', b'\r', rest) {
            lines.push(&rest[..end]);
            rest = &rest[end..];
            rest = rest.strip_prefix(b"\r\n").unwrap_or(&rest[1..]);
        }
        // The first is what follows the opening marker on its line, which is nothing.
        lines[1..].join(&b'\n')
    }

    /// TensorFlow would take those for a part of the value.
    pub fn has_carriage_returns(&self) -> bool {
        self.lines.contains(&b'\r')
    }

    /// `value` between this string's markers, if that is plain to read and reads back the same.
    pub fn respell(&self, value: &str) -> Option<String> {
        let marker = str::from_utf8(self.marker).ok()?;
        let is_unusual = |character: char| character.is_control() && !"\n\t".contains(character);
        if self.has_carriage_returns() || marker.contains(is_unusual) || value.contains(is_unusual)
        {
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
    let line_start = memrchr2(b'\n', b'\r', before).map_or(0, |end| end + 1);
    let line = &before[line_start..];
    memchr(b':', line).is_some_and(|colon| line[colon + 1..].iter().all(|&byte| byte == b' '))
}
