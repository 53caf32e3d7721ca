//! Reads the string and array literals in which generated code holds a descriptor. Only literals
//! are understood, so nothing in a source can run.

use super::invalid;
use crate::error::Excerpt;
use crate::escape::Dialect;
use crate::{Error, Result};

/// The languages differ in their comments and in a few escapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Python,
    Go,
    Cpp,
}

impl Language {
    fn dialect(self) -> Dialect {
        match self {
            Self::Python => Dialect::PYTHON,
            Self::Go => Dialect::GO,
            Self::Cpp => Dialect::CPP,
        }
    }
}

/// A position in generated code.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    source: &'a [u8],
    position: usize,
    language: Language,
}

impl<'a> Cursor<'a> {
    /// A cursor after each occurrence of `marker`.
    pub fn after_each(
        marker: &'a str,
        source: &'a [u8],
        language: Language,
    ) -> impl Iterator<Item = Self> {
        memchr::memmem::find_iter(source, marker).map(move |at| Self {
            source,
            position: at + marker.len(),
            language,
        })
    }

    /// What lies before the cursor.
    pub fn behind(&self) -> &'a [u8] {
        &self.source[..self.position]
    }

    /// What lies after the cursor.
    pub fn ahead(&self) -> &'a [u8] {
        &self.source[self.position..]
    }

    /// Steps over the bytes that `wanted` accepts, and gives them.
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let ahead = self.ahead();
        let length = ahead.iter().take_while(|&&byte| wanted(byte)).count();
        self.position += length;
        &ahead[..length]
    }

    /// Steps over the letters, digits and underscores right at the cursor.
    pub fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    /// Steps over `token` if it is next, blanks and comments aside.
    pub fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        let found = self.ahead().starts_with(token.as_bytes());
        if found {
            self.position += token.len();
        }
        found
    }

    /// Steps over `token`, which must come next.
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{token}`")))
        }
    }

    /// The decimal or hexadecimal number that comes next, if one does.
    pub fn number(&mut self) -> Option<usize> {
        self.skip_blanks();
        let mut after = self.clone();
        let digits = str::from_utf8(after.word()).ok()?;
        let number = match digits.strip_prefix("0x") {
            Some(hex) => usize::from_str_radix(hex, 16).ok()?,
            None => digits.parse().ok()?,
        };
        *self = after;
        Some(number)
    }

    /// Whether a quoted literal comes next. Steps over the `b` in front of one in Python.
    pub fn at_quote(&mut self) -> bool {
        self.skip_blanks();
        let is_prefixed =
            self.language == Language::Python && matches!(self.ahead(), [b'b', b'"' | b'\'', ..]);
        if is_prefixed {
            self.position += 1;
        }
        matches!(self.ahead(), [b'"' | b'\'', ..])
    }

    /// One or more string literals, joined as the language joins them.
    pub fn strings(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            self.quoted(&mut bytes)?;
            let continues = if self.language == Language::Go {
                self.eat("+")
            } else {
                self.at_quote()
            };
            if !continues {
                return Ok(bytes);
            }
        }
    }

    /// The elements of an array whose opening bracket has been read: bytes, characters or strings.
    pub fn elements(&mut self, closing: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while !self.eat(closing) {
            if self.at_quote() {
                bytes.append(&mut self.strings()?);
            } else {
                let before = self.clone();
                let byte = self.number().and_then(|number| u8::try_from(number).ok());
                bytes.push(byte.ok_or_else(|| before.unexpected("a byte"))?);
            }
            if !self.eat(",") {
                self.expect(closing)?;
                break;
            }
        }
        Ok(bytes)
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            match (self.language, self.ahead()) {
                (Language::Python, [b'#', ..])
                | (Language::Go | Language::Cpp, [b'/', b'/', ..]) => {
                    self.take_while(|byte| byte != b'\n');
                }
                (Language::Go | Language::Cpp, [b'/', b'*', comment @ ..]) => {
                    let length = match memchr::memmem::find(comment, b"*/") {
                        Some(end) => end + "*/".len(),
                        None => comment.len(),
                    };
                    self.position += "/*".len() + length;
                }
                // A line that goes on in the next.
                (_, [b'\\', b'\r' | b'\n', ..]) => self.position += 1,
                _ => return,
            }
        }
    }

    fn quoted(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        if !self.at_quote() {
            return Err(self.unexpected("a string"));
        }
        let ahead = self.ahead();
        let is_triple = self.language == Language::Python
            && matches!(ahead, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]);
        let quote = if is_triple { &ahead[..3] } else { &ahead[..1] };
        self.position += quote.len();
        while !self.ahead().starts_with(quote) {
            match *self.ahead() {
                [b'\\', _, ..] => self.escape(bytes)?,
                [byte, ..] if byte != b'\n' || is_triple => {
                    bytes.push(byte);
                    self.position += 1;
                }
                _ => return Err(self.unexpected("a closing quote")),
            }
        }
        self.position += quote.len();
        Ok(())
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        const PROBLEM: &str = "the descriptor is damaged: this is not the escape of a byte";
        let dialect = self.language.dialect();
        self.position = dialect
            .unescape_one(self.source, self.position, bytes)
            .map_err(|bad| self.fault(PROBLEM, bad.span.start))?;
        Ok(())
    }

    fn unexpected(&self, expected: &str) -> Error {
        if self.ahead().trim_ascii().is_empty() {
            let end = self.source.trim_ascii_end().len();
            self.fault("the file is cut off in the middle of its descriptor", end)
        } else {
            self.fault(
                &format!("the descriptor is damaged: expected {expected}"),
                self.position,
            )
        }
    }

    fn fault(&self, message: &str, position: usize) -> Error {
        // A line of escapes shows a reader nothing, so the place is only named.
        let place = Excerpt::new(self.source, position..position);
        invalid(format!(
            "{message}, at line {}, column {}",
            place.line(),
            place.column()
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(language: Language, source: &str) -> Result<Vec<u8>> {
        Cursor {
            source: source.as_bytes(),
            position: 0,
            language,
        }
        .strings()
    }

    #[test]
    fn escapes_follow_their_language() {
        assert_eq!(
            strings(Language::Python, r#"b'\x41b\0\n' b"\'" '''a'b'''"#).unwrap(),
            b"Ab\0\n'a'b"
        );
        assert_eq!(
            strings(Language::Go, r#""" + "\a\v\u00e9é\xff""#).unwrap(),
            b"\x07\x0b\xc3\xa9\xc3\xa9\xff"
        );
        assert_eq!(
            strings(Language::Cpp, r#""\0223\?" /* gap */ "\xa""#).unwrap(),
            b"\x123?\n"
        );
    }

    #[test]
    fn an_escape_that_is_no_byte_is_refused() {
        for source in [r#""\777""#, r#""\x4""#, r#""\q""#] {
            assert!(
                strings(Language::Python, source)
                    .unwrap_err()
                    .message()
                    .ends_with("column 2"),
                "{source}"
            );
        }
    }
}
