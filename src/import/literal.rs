//! Reads the string and array literals in which generated code holds a descriptor. Only literals are
//! understood, so nothing in a source can run.

use super::invalid;
use crate::error::Excerpt;
use crate::{Error, Result};

/// The languages differ in their comments and in a few escapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Python,
    Go,
    Cpp,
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
        let taken = &self.ahead()[..self
            .ahead()
            .iter()
            .take_while(|&&byte| wanted(byte))
            .count()];
        self.position += taken.len();
        taken
    }

    /// Steps over the letters, digits and underscores right at the cursor.
    pub fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    /// Steps over `token` if it is next, blanks and comments aside.
    pub fn eat(&mut self, token: &str) -> bool {
        self.skip_blanks();
        let found = self.ahead().starts_with(token.as_bytes());
        self.position += if found { token.len() } else { 0 };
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

    /// Whether a quoted literal comes next.
    pub fn at_quote(&mut self) -> bool {
        self.skip_blanks();
        let is_prefixed =
            self.language == Language::Python && matches!(self.ahead(), [b'b', b'"' | b'\'', ..]);
        self.position += usize::from(is_prefixed);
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
                    self.position += 2 + memchr::memmem::find(comment, b"*/")
                        .map_or(comment.len(), |end| end + 2);
                }
                (_, [b'\\', b'\r' | b'\n', ..]) => self.position += 1,
                _ => return,
            }
        }
    }

    fn quoted(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        if !self.at_quote() {
            return Err(self.unexpected("a string"));
        }
        let opening = match self.ahead() {
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]
                if self.language == Language::Python =>
            {
                3
            }
            _ => 1,
        };
        let quote = &self.ahead()[..opening];
        self.position += opening;
        while !self.ahead().starts_with(quote) {
            match *self.ahead() {
                [b'\\', _, ..] => self.escape(bytes)?,
                [byte, ..] if byte != b'\n' || opening == 3 => {
                    bytes.push(byte);
                    self.position += 1;
                }
                _ => return Err(self.unexpected("a closing quote")),
            }
        }
        self.position += opening;
        Ok(())
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        let (start, letter) = (self.position, self.ahead()[1]);
        self.position += 2;
        let code = match (letter, self.language) {
            (b'\n', _) => return Ok(()),
            (b'u' | b'U', Language::Go) => {
                let count = if letter == b'u' { 4 } else { 8 };
                let character = self.digits(16, count, count).and_then(char::from_u32);
                let character = character.ok_or_else(|| self.bad_escape(start))?;
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                return Ok(());
            }
            (b'x', Language::Cpp) => self.digits(16, 1, 8),
            (b'x', _) => self.digits(16, 2, 2),
            (b'0'..=b'7', _) => {
                self.position -= 1;
                self.digits(8, 1, 3)
            }
            (b'\\' | b'\'' | b'"', _) | (b'?', Language::Cpp) => Some(letter.into()),
            // The named control characters are consecutive, from the bell on.
            _ => b"abtnvfr"
                .iter()
                .zip(7..)
                .find(|(name, _)| **name == letter)
                .map(|(_, code)| code),
        };
        bytes.push(
            code.and_then(|code| u8::try_from(code).ok())
                .ok_or_else(|| self.bad_escape(start))?,
        );
        Ok(())
    }

    fn digits(&mut self, radix: u32, fewest: usize, most: usize) -> Option<u32> {
        let digits = self
            .ahead()
            .iter()
            .take(most)
            .map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, value) = digits.fold((0, 0), |(count, value), digit| {
            (count + 1, value * radix + digit)
        });
        self.position += count;
        (count >= fewest).then_some(value)
    }

    fn bad_escape(&self, start: usize) -> Error {
        self.fault(
            "the descriptor is damaged: this is not the escape of a byte",
            start,
        )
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
