//! Keeps text from a file from steering the terminal that shows it.

use std::borrow::Cow;
use std::io::{self, Write};

/// `text` with its control characters escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_unsafe(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

fn is_unsafe(c: char) -> bool {
    // The second kind reorders the text around it.
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Escapes the control characters that JSON lets stand in a string, in a way that JSON reads back.
/// It has to be given whole characters.
pub struct TerminalSafe<W>(pub W);

impl<W: Write> Write for TerminalSafe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for c in String::from_utf8_lossy(bytes).chars() {
            match c > '~' && is_unsafe(c) {
                true => write!(self.0, "\\u{:04x}", u32::from(c))?,
                false => self.0.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_made_safe_and_means_the_same() {
        let (text, mut out) = ("é\x1b\x7f\u{9b}\u{202E}", TerminalSafe(Vec::new()));
        serde_json::to_writer(&mut out, text).unwrap();
        assert_eq!(out.0, r#""é\u001b\u007f\u009b\u202e""#.as_bytes());
        assert_eq!(serde_json::from_slice::<String>(&out.0).unwrap(), text);
    }
}
