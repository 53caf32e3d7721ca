//! Keeps text from a file from steering the terminal that shows it.

use std::borrow::Cow;
use std::io::{self, Write};

/// `text` with its control characters escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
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
            if c > '~' && is_unsafe(c) {
                write!(self.0, "\\u{:04x}", u32::from(c))?;
            } else {
                self.0.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Escapes ASCII's control characters, which [`TerminalSafe`] lets pass for our own colours, in a
/// way that the text format reads back.
pub struct Inert<W>(pub W);

impl<W: Write> Write for Inert<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut safe = Vec::with_capacity(bytes.len());
        for (position, &byte) in bytes.iter().enumerate() {
            match byte {
                b'\r' if bytes.get(position + 1) == Some(&b'\n') => {}
                // Alone, it would have the next line written over this one.
                b'\r' => safe.push(b'\n'),
                b'\n' | b'\t' | b' '.. => safe.push(byte),
                _ => write!(safe, "\\{byte:03o}")?,
            }
        }
        self.0.write_all(&safe)?;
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
    fn text_is_made_inert_and_keeps_its_lines() {
        let mut out = Inert(Vec::new());
        out.write_all("a: 'é\x1b[2J'\r\n\t# \x07\rb".as_bytes())
            .unwrap();
        assert_eq!(out.0, "a: 'é\\033[2J'\n\t# \\007\nb".as_bytes());
    }

    #[test]
    fn json_is_made_safe_and_means_the_same() {
        let text = "é\x1b\x7f\u{9b}\u{202E}";
        let mut out = TerminalSafe(Vec::new());
        serde_json::to_writer(&mut out, text).unwrap();
        assert_eq!(out.0, r#""é\u001b\u007f\u009b\u202e""#.as_bytes());
        assert_eq!(serde_json::from_slice::<String>(&out.0).unwrap(), text);
    }
}
