//! Reads bytes back from hex digits or from source code: all that we write, and the same as people
//! paste it, with its declaration and comments.

use crate::escape::Dialect;
use crate::{Error, ErrorKind};

/// What comes before the data in one language or another, and says nothing about it.
const PREFIXES: [&str; 11] = [
    "new ",
    "byte[]",
    "byte []",
    "[]byte",
    "[]uint8",
    "bytearray",
    "bytes",
    "vec!",
    "&",
    "*",
    "(",
];

#[derive(Debug)]
pub struct Fault {
    problem: &'static str,
    line: usize,
    column: usize,
    /// How many bytes were read before it.
    pub bytes_read: usize,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let message = format!(
            "{}, at line {}, column {}",
            fault.problem, fault.line, fault.column
        );
        Self::new(ErrorKind::Syntax, message)
    }
}

pub fn read(text: &[u8]) -> Result<Vec<u8>, Fault> {
    let mut reader = Reader {
        rest: text,
        bytes: Vec::new(),
    };
    let Err(problem) = reader.statement() else {
        return Ok(reader.bytes);
    };
    let read = &text[..text.len() - reader.rest.len()];
    let line_start = memchr::memrchr(b'\n', read).map_or(0, |end| end + 1);
    Err(Fault {
        problem,
        line: 1 + memchr::memchr_iter(b'\n', read).count(),
        column: 1 + String::from_utf8_lossy(&read[line_start..]).chars().count(),
        bytes_read: reader.bytes.len(),
    })
}

/// On an error, `rest` starts at the fault.
struct Reader<'a> {
    rest: &'a [u8],
    bytes: Vec<u8>,
}

type Step<T = ()> = Result<T, &'static str>;

impl<'a> Reader<'a> {
    fn statement(&mut self) -> Step {
        let is_declared = self.declaration();
        let mut parentheses = 0;
        while let Some(prefix) = PREFIXES.into_iter().find(|prefix| self.eat(prefix)) {
            parentheses += usize::from(prefix == "(");
        }
        if self.eat("{") {
            self.list("}")?;
        } else if self.eat("[") {
            self.list("]")?;
        } else if self.opening_quote().is_some() {
            while let Some(opening) = self.opening_quote() {
                self.string(opening)?;
            }
        } else if is_declared || parentheses > 0 {
            return Err("expected a list of bytes or a string");
        } else {
            return self.digits();
        }
        if !(0..parentheses).all(|_| self.eat(")")) {
            return Err("expected `)`");
        }
        self.eat(";");
        // `xxd -i` goes on to declare the length.
        if self.declaration() && !(self.eat(&self.bytes.len().to_string()) && self.eat(";")) {
            return Err("expected the length of the array");
        }
        self.skip_blank();
        if self.rest.is_empty() {
            Ok(())
        } else {
            Err("expected nothing more after the bytes")
        }
    }

    /// Passes over the likes of `const uint8_t config[4] =`.
    fn declaration(&mut self) -> bool {
        self.skip_blank();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b" \t_:;,&*'<>[]".contains(byte);
        let length = self.rest.iter().take(200).take_while(is_part).count();
        let is_one = matches!(self.rest.first(), Some(b'a'..=b'z' | b'A'..=b'Z' | b'_'))
            && self.rest.get(length) == Some(&b'=')
            && !matches!(self.rest, [b'b', b'\'', ..]);
        if is_one {
            self.rest = &self.rest[length + 1..];
        }
        is_one
    }

    /// Pairs of hex digits, or bytes that each start with `0x` or `\x`.
    fn digits(&mut self) -> Step {
        loop {
            while self.eat(",") || self.eat(":") {}
            if self.rest.is_empty() {
                return Ok(());
            }
            let is_marked = ["0x", "0X", "\\x"].into_iter().any(|mark| self.eat(mark));
            let length = self
                .rest
                .iter()
                .take_while(|byte| byte.is_ascii_hexdigit())
                .count();
            if length == 0 {
                return Err("expected a hex digit");
            }
            if is_marked && length == 1 {
                self.push_digits(1);
                continue;
            }
            for _ in 0..length / 2 {
                self.push_digits(2);
            }
            if length % 2 == 1 {
                return Err("this hex digit lacks a second one to make a byte");
            }
        }
    }

    fn list(&mut self, close: &str) -> Step {
        while !self.eat(close) {
            if self.rest.is_empty() {
                return Err("the list of bytes is not closed");
            }
            self.eat("(byte)");
            // Python's `list(map(hex, data))` quotes each number.
            let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote));
            self.number()?;
            if quote.is_some_and(|quote| !self.eat(quote)) {
                return Err("expected a closing quote");
            }
            self.eat(",");
        }
        Ok(())
    }

    fn number(&mut self) -> Step {
        const EXPECTED: &str = "expected a byte, such as 0x2a or 42";
        let is_negative = self.eat("-");
        let length = self
            .rest
            .iter()
            .take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_')
            .count();
        let word = str::from_utf8(&self.rest[..length]).map_err(|_| EXPECTED)?;
        let word = word.trim_end_matches("u8").trim_end_matches('_');
        let magnitude = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => u8::from_str_radix(&word[2..], 16).ok(),
            // Octal to C, decimal to Rust, and perhaps hex to whoever wrote it.
            [b'0', _, ..] => None,
            _ => word.parse().ok(),
        };
        let magnitude = magnitude
            .filter(|&magnitude| !is_negative || magnitude <= 128)
            .ok_or(EXPECTED)?;
        self.bytes.push(if is_negative {
            magnitude.wrapping_neg()
        } else {
            magnitude
        });
        self.rest = &self.rest[length..];
        Ok(())
    }

    fn opening_quote(&mut self) -> Option<&'a [u8]> {
        self.skip_blank();
        match self.rest {
            [b'"' | b'\'', ..] => Some(&self.rest[..1]),
            [b'b' | b'B', b'"' | b'\'', ..] => Some(&self.rest[..2]),
            _ => None,
        }
    }

    fn string(&mut self, opening: &[u8]) -> Step {
        self.rest = &self.rest[opening.len()..];
        loop {
            match self.rest {
                [] | [b'\n', ..] => return Err("the string is not closed"),
                [b'\\', ..] => self.escape()?,
                [byte, rest @ ..] => {
                    self.rest = rest;
                    if opening.last() == Some(byte) {
                        return Ok(());
                    }
                    self.bytes.push(*byte);
                }
            }
        }
    }

    fn escape(&mut self) -> Step {
        match Dialect::ANY_LANGUAGE.unescape_one(self.rest, 0, &mut self.bytes) {
            Ok(end) => {
                self.rest = &self.rest[end..];
                Ok(())
            }
            Err(bad) => {
                self.rest = &self.rest[bad.digits_at.unwrap_or(1)..];
                Err(match bad.digits_at {
                    Some(_) => "expected the digits of one byte",
                    None => "this escape is not known",
                })
            }
        }
    }

    /// Takes one byte from the next `count` characters, which are hex digits.
    fn push_digits(&mut self, count: usize) {
        let (digits, rest) = self.rest.split_at(count);
        let values = digits.iter().filter_map(|&it| char::from(it).to_digit(16));
        self.bytes
            .push(values.fold(0, |byte, value| byte << 4 | value as u8));
        self.rest = rest;
    }

    /// Passes over blanks, and then over `token` if that is next.
    fn eat(&mut self, token: &str) -> bool {
        self.skip_blank();
        let Some(rest) = self.rest.strip_prefix(token.as_bytes()) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Passes over white space and comments.
    fn skip_blank(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            let comment = match self.rest {
                [b'#', ..] | [b'/', b'/', ..] => {
                    memchr::memchr2(b'\n', b'\r', self.rest).or(Some(self.rest.len()))
                }
                [b'/', b'*', inside @ ..] => {
                    memchr::memmem::find(inside, b"*/").map(|length| length + "/**/".len())
                }
                _ => None,
            };
            let Some(length) = comment else { return };
            self.rest = &self.rest[length..];
        }
    }
}
