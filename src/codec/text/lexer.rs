//! The tokens of the text format, as C++'s tokenizer defines them.

use std::ops::Range;

use crate::error::{Error, ErrorKind, Excerpt, Printable, Result};
use crate::escape::{unescape_one, unescape_usual};

/// A cursor that always stands at the start of a token, or at the end.
pub(super) struct Lexer<'s> {
    pub source: &'s [u8],
    at: usize,
    /// Where the token before this one ends.
    previous_end: usize,
    /// What ends a comment: a line feed, or in a file without any, a carriage return.
    line_end: Option<u8>,
}

#[derive(Clone, Copy)]
pub(super) enum Number<'s> {
    /// `None` if it is past 64 bits.
    Decimal(Option<u64>, &'s [u8]),
    /// Octal or hexadecimal.
    OtherBase(Option<u64>, &'s [u8]),
    Float(&'s [u8]),
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn is_word(byte: u8) -> bool {
    static WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0_u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    WORD[usize::from(byte)]
}

const ONES: u64 = 0x0101_0101_0101_0101;

/// The high bit of the first byte of `word` that is `byte`, and perhaps of later ones.
#[cfg_attr(not(debug_assertions), inline(always))]
fn matches_of(word: u64, byte: u8) -> u64 {
    let zeros = word ^ (ONES * u64::from(byte));
    zeros.wrapping_sub(ONES) & !zeros & (ONES << 7)
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s [u8]) -> Self {
        let mut lexer = Self {
            source,
            at: 0,
            previous_end: 0,
            line_end: None,
        };
        lexer.advance_to(0);
        lexer
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn position(&self) -> usize {
        self.at
    }

    /// From `start` to the end of the last token that was taken.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.previous_end.max(start)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn peek(&self) -> Option<u8> {
        self.source.get(self.at).copied()
    }

    /// Takes a token that ends at `end`, and the space and comments after it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance_to(&mut self, end: usize) {
        self.previous_end = end;
        let mut at = end;
        loop {
            match self.source.get(at) {
                Some(b' ' | b'\t' | b'\r' | 0x0B | 0x0C) => at += 1,
                Some(b'\n') => {
                    at += 1;
                    // Indentation is half of a typical file, so it goes sixteen bytes at a time.
                    if let Some(window) = self.source[at..].first_chunk() {
                        at += (u128::from_le_bytes(*window) ^ u128::from_le_bytes([b' '; 16]))
                            .trailing_zeros() as usize
                            / 8;
                    }
                }
                Some(b'#') => at = self.comment_end(at),
                _ => break,
            }
        }
        self.at = at;
    }

    #[cold]
    fn comment_end(&mut self, start: usize) -> usize {
        let line_end = *self.line_end.get_or_insert_with(|| {
            if self.source.contains(&b'\n') {
                b'\n'
            } else {
                b'\r'
            }
        });
        self.source[start..]
            .iter()
            .position(|&byte| byte == line_end || byte == 0)
            .map_or(self.source.len(), |length| start + length)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn eat(&mut self, symbol: u8) -> bool {
        let found = self.peek() == Some(symbol);
        if found {
            self.advance_to(self.at + 1);
        }
        found
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", char::from(symbol))))
        }
    }

    /// Takes the identifier `name`, if it comes next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn eat_identifier(&mut self, name: &[u8]) -> bool {
        let end = self.at + name.len();
        let found = self.source.get(end).is_some_and(|&after| !is_word(after))
            && self.source[self.at..end] == *name;
        if found {
            self.advance_to(end);
        }
        found
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn identifier(&mut self) -> Option<&'s [u8]> {
        self.peek()
            .filter(|first| is_word(*first) && !first.is_ascii_digit())?;
        let start = self.at;
        let end = self.end_of(start, is_word);
        self.advance_to(end);
        Some(&self.source[start..end])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_of(&self, start: usize, test: impl Fn(u8) -> bool) -> usize {
        start
            + self.source[start..]
                .iter()
                .take_while(|&&byte| test(byte))
                .count()
    }

    /// What stands between `[` and `]` as an extension's name or a type's URL, without any space.
    pub fn bracketed_name(&mut self) -> Result<String> {
        self.expect(b'[')?;
        let mut name = String::new();
        while let Some(byte) = self
            .peek()
            .filter(|&byte| is_word(byte) || b"./-~!$&()*+,;=%".contains(&byte))
        {
            name.push(byte.into());
            self.advance_to(self.at + 1);
        }
        self.expect(b']')?;
        Ok(name)
    }

    /// A number without its sign, if one comes next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn number(&mut self) -> Result<Option<Number<'s>>> {
        let (start, mut end, mut value) = (self.at, self.at, 0_u64);
        while let Some(digit @ b'0'..=b'9') = self.source.get(end) {
            value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
            end += 1;
        }
        let text = &self.source[start..end];
        let is_plain = matches!(text, [_] | [b'1'..=b'9', ..]) && text.len() < 20;
        if is_plain
            && self
                .source
                .get(end)
                .is_none_or(|&after| !is_word(after) && after != b'.')
        {
            self.advance_to(end);
            return Ok(Some(Number::Decimal(Some(value), text)));
        }
        self.other_number()
    }

    fn other_number(&mut self) -> Result<Option<Number<'s>>> {
        let (start, source) = (self.at, self.source);
        let digits = |from| self.end_of(from, |byte| byte.is_ascii_digit());
        let integer = |digits: Range<usize>, radix| {
            u64::from_str_radix(str::from_utf8(&source[digits]).ok()?, radix).ok()
        };
        let (number, end) = match source[start..] {
            [b'0', b'x' | b'X', first, ..] if first.is_ascii_hexdigit() => {
                let end = self.end_of(start + 2, |byte| byte.is_ascii_hexdigit());
                (
                    Number::OtherBase(integer(start + 2..end, 16), &source[start..end]),
                    end,
                )
            }
            [b'0', b'0'..=b'9', ..] => {
                let end = self.end_of(start, |byte| matches!(byte, b'0'..=b'7'));
                (
                    Number::OtherBase(integer(start..end, 8), &source[start..end]),
                    end,
                )
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let whole_end = digits(start);
                let mut end = if source.get(whole_end) == Some(&b'.') {
                    digits(whole_end + 1)
                } else {
                    whole_end
                };
                end = match source[end..] {
                    [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
                    [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
                    _ => end,
                };
                match source.get(end) {
                    Some(b'f' | b'F') => (Number::Float(&source[start..end]), end + 1),
                    _ if end > whole_end => (Number::Float(&source[start..end]), end),
                    _ => (
                        Number::Decimal(integer(start..end, 10), &source[start..end]),
                        end,
                    ),
                }
            }
            _ => return Ok(None),
        };
        if source
            .get(end)
            .is_some_and(|&after| is_word(after) || after == b'.')
        {
            let span = start..self.end_of(end, |byte| is_word(byte) || byte == b'.');
            let error = self.error(
                format!("`{}` is not a number", self.text(span.clone())),
                span,
            );
            return Err(if source[end].is_ascii_digit() {
                error.with_hint("a leading 0 makes a number octal")
            } else {
                error
            });
        }
        self.advance_to(end);
        Ok(Some(number))
    }

    /// The value of one or more adjacent strings, if they come next: a part of the source if it
    /// can be, else built in `scratch`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn string<'o>(&mut self, scratch: &'o mut Vec<u8>) -> Result<Option<&'o [u8]>>
    where
        's: 'o,
    {
        let Some(quote @ (b'"' | b'\'')) = self.peek() else {
            return Ok(None);
        };
        let (start, end) = (self.at + 1, self.plain_end(self.at + 1, quote));
        scratch.clear();
        if self.source.get(end) == Some(&quote) {
            self.advance_to(end + 1);
            if !matches!(self.peek(), Some(b'"' | b'\'')) {
                return Ok(Some(&self.source[start..end]));
            }
            scratch.extend_from_slice(&self.source[start..end]);
        }
        while let Some(quote @ (b'"' | b'\'')) = self.peek() {
            self.unescape_string(quote, scratch)?;
        }
        Ok(Some(scratch))
    }

    /// Where the run of characters from `at` on ends that just stand for themselves.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plain_end(&self, mut at: usize, quote: u8) -> usize {
        while let Some(window) = self.source[at..].first_chunk() {
            let word = u64::from_le_bytes(*window);
            let stops = matches_of(word, quote)
                | matches_of(word, b'\\')
                | matches_of(word, b'\n')
                | matches_of(word, 0);
            if stops != 0 {
                return at + stops.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        self.end_of(at, |byte| ![quote, b'\\', b'\n', 0].contains(&byte))
    }

    fn unescape_string(&mut self, quote: u8, out: &mut Vec<u8>) -> Result<()> {
        let (start, mut at) = (self.at, self.at + 1);
        loop {
            at = unescape_usual(self.source, at, out);
            match self.source[at..] {
                [b'\\', ..] => {
                    at = unescape_one(self.source, at, out)
                        .map_err(|bad| self.bad_escape(start, bad.span))?
                }
                [byte, ..] if byte == quote => break,
                [] | [b'\n' | 0, ..] => {
                    let error = self.error("this string is not closed on its line", start..at);
                    return Err(self.hint_at_windows_path(error, start..at));
                }
                [byte, ..] => {
                    out.push(byte);
                    at += 1;
                }
            }
        }
        self.advance_to(at + 1);
        Ok(())
    }

    #[cold]
    fn bad_escape(&self, string_start: usize, span: Range<usize>) -> Error {
        let error = self.error(
            format!("`{}` is not a valid escape", self.text(span.clone())),
            span.clone(),
        );
        self.hint_at_windows_path(error, string_start..span.end)
    }

    fn hint_at_windows_path(&self, error: Error, string: Range<usize>) -> Error {
        if self.source[string].contains(&b'\\') {
            error.with_hint(crate::codec::source::WINDOWS_PATH_HINT)
        } else {
            error
        }
    }

    /// A part of the source, fit for a message.
    pub fn text(&self, span: Range<usize>) -> String {
        Printable(&String::from_utf8_lossy(&self.source[span])).to_string()
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>, span: Range<usize>) -> Error {
        self.point(Error::new(ErrorKind::Syntax, message), span)
    }

    #[cold]
    pub fn point(&self, error: Error, span: Range<usize>) -> Error {
        error.with_excerpt(Excerpt::new(self.source, span))
    }

    /// The error for a next token that is not `what`.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let rest = &self.source[self.at..];
        let first = rest[..rest.len().min(4)]
            .utf8_chunks()
            .next()
            .and_then(|chunk| chunk.valid().chars().next());
        let end = match rest {
            [] => {
                return self.error(
                    format!("expected {what}, but the input ends"),
                    self.previous_end..self.previous_end,
                );
            }
            [byte, ..] if is_word(*byte) => {
                self.end_of(self.at, |byte| is_word(byte) || byte == b'.')
            }
            [quote @ (b'"' | b'\''), ..] => {
                (self.plain_end(self.at + 1, *quote) + 1).min(self.source.len())
            }
            _ => self.at + first.map_or(1, char::len_utf8),
        };
        let error = self.error(
            format!("expected {what}, found `{}`", self.text(self.at..end)),
            self.at..end,
        );
        match (rest, first) {
            ([b'/', b'/' | b'*', ..], _) => error.with_hint("a comment starts with `#`"),
            ([b'$', b'{', ..] | [b'{', b'{', ..], _) => {
                error.with_hint("this looks like a template's placeholder; fill it in first")
            }
            ([b'=', ..], _) => error.with_hint("a field is written `name: value`"),
            (_, Some('“' | '”' | '‘' | '’')) => {
                error.with_hint("a string needs straight quotes")
            }
            (_, Some(odd)) if odd.is_whitespace() || matches!(odd, '\u{200B}' | '\u{FEFF}') => {
                error.with_hint(format!(
                    "this is the invisible character U+{:04X}; replace it with a space",
                    u32::from(odd)
                ))
            }
            _ => error,
        }
    }
}
