//! Reads bytes back from hex digits or from source code: all that we write, and the same as people
//! paste it, with its declaration and comments.

use crate::failure::Failure;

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

impl From<Fault> for Failure {
    fn from(
        Fault {
            problem,
            line,
            column,
            ..
        }: Fault,
    ) -> Self {
        Self::new(format!("{problem}, at line {line}, column {column}"))
    }
}

pub fn read(text: &[u8]) -> Result<Vec<u8>, Fault> {
    let mut reader = Reader {
        rest: text,
        bytes: Vec::new(),
    };
    match reader.statement() {
        Ok(()) => Ok(reader.bytes),
        Err(problem) => {
            let lines = || text[..text.len() - reader.rest.len()].rsplit(|&byte| byte == b'\n');
            let column = 1 + lines()
                .next()
                .map_or(0, |line| String::from_utf8_lossy(line).chars().count());
            Err(Fault {
                problem,
                line: lines().count(),
                column,
                bytes_read: reader.bytes.len(),
            })
        }
    }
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
                self.push_digits(16, 1)?;
                continue;
            }
            for _ in 0..length / 2 {
                self.push_digits(16, 2)?;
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
                [b'\\', rest @ ..] => {
                    self.rest = rest;
                    self.escape()?;
                }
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

    /// What follows a backslash.
    fn escape(&mut self) -> Step {
        const ESCAPES: &[u8] = b"abfnrtv\\'\"?";
        const MEANINGS: &[u8] = b"\x07\x08\x0C\n\r\t\x0B\\'\"?";
        match self.rest {
            [b'0'..=b'7', ..] => self.push_digits(
                8,
                self.rest
                    .iter()
                    .take(3)
                    .take_while(|byte| matches!(byte, b'0'..=b'7'))
                    .count(),
            ),
            [b'x', rest @ ..] => {
                self.rest = rest;
                self.push_digits(16, 2)
            }
            _ => {
                let known = ESCAPES
                    .iter()
                    .position(|escape| self.rest.first() == Some(escape));
                self.bytes
                    .push(MEANINGS[known.ok_or("this escape is not known")?]);
                self.rest = &self.rest[1..];
                Ok(())
            }
        }
    }

    fn push_digits(&mut self, radix: u32, count: usize) -> Step {
        const EXPECTED: &str = "expected the digits of one byte";
        let (digits, rest) = self.rest.split_at_checked(count).ok_or(EXPECTED)?;
        let value = digits.iter().try_fold(0, |value, &digit| {
            Some(value * radix + char::from(digit).to_digit(radix)?)
        });
        self.bytes.push(
            value
                .and_then(|value| u8::try_from(value).ok())
                .ok_or(EXPECTED)?,
        );
        self.rest = rest;
        Ok(())
    }

    /// Passes over blanks, and then over `token` if that is next.
    fn eat(&mut self, token: &str) -> bool {
        self.skip_blank();
        self.rest
            .strip_prefix(token.as_bytes())
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// Passes over white space and comments.
    fn skip_blank(&mut self) {
        loop {
            self.rest = self.rest.trim_ascii_start();
            let comment = match self.rest {
                [b'#', ..] | [b'/', b'/', ..] => self
                    .rest
                    .iter()
                    .position(|&byte| byte == b'\n')
                    .or(Some(self.rest.len())),
                [b'/', b'*', rest @ ..] => rest
                    .windows(2)
                    .position(|pair| pair == b"*/")
                    .map(|end| end + 4),
                _ => None,
            };
            let Some(length) = comment else { return };
            self.rest = &self.rest[length..];
        }
    }
}
