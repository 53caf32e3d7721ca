//! C-style escapes: in the text format, field paths, the defaults of bytes fields, and source code.
//!
//! The free functions follow the text format. A [`Dialect`] reads the escapes of another language.

use std::hint::select_unpredictable;
use std::ops::{Range, RangeInclusive};

use crate::short_bytes::any_byte;

/// Each byte's spelling in the low bytes, and the spelling's length in the highest.
static SPELLINGS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 {
        let byte = index as u8;
        table[index] = match byte {
            b'\n' => *b"\\n     \x02",
            b'\r' => *b"\\r     \x02",
            b'\t' => *b"\\t     \x02",
            b'"' | b'\'' | b'\\' => [b'\\', byte, 0, 0, 0, 0, 0, 2],
            b' '..=b'~' => [byte, 0, 0, 0, 0, 0, 0, 1],
            _ => [
                b'\\',
                b'0' + (byte >> 6),
                b'0' + (byte >> 3 & 7),
                b'0' + (byte & 7),
                0,
                0,
                0,
                4,
            ],
        };
        index += 1;
    }
    table
};

/// Appends `bytes` as protoc escapes them: printable ASCII stays, and all else turns octal.
#[inline]
pub(crate) fn escape(bytes: &[u8], out: &mut Vec<u8>) {
    for chunk in bytes.chunks(CHUNK) {
        if is_plain(chunk) {
            out.extend_from_slice(chunk);
        } else {
            escape_chunk(chunk, out);
        }
    }
}

/// Whether [`escape`] leaves all of `bytes` as they are.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn is_plain(bytes: &[u8]) -> bool {
    !any_byte(bytes, |byte| {
        !(b' '..=b'~').contains(&byte) | (byte == b'"') | (byte == b'\'') | (byte == b'\\')
    })
}

const CHUNK: usize = 256;

/// Writes four bytes for each, and steps on by as many as count: weights are random, and would
/// defeat any branch.
fn escape_chunk(chunk: &[u8], out: &mut Vec<u8>) {
    let mut end = out.len();
    out.resize(end + 4 * chunk.len() + ROOM, 0);
    let (groups, rest) = chunk.as_chunks::<GROUP>();
    for group in groups {
        end += spell(group, &mut out[end..]);
    }
    end += spell(rest, &mut out[end..]);
    out.truncate(end);
}

/// For a group of this size the compiler unrolls the loop, and sees that it stays within `ROOM`.
const GROUP: usize = 16;
const ROOM: usize = 8 * GROUP;

/// Gives the length of the spelling of up to `GROUP` bytes, which it writes to the start of `out`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn spell(bytes: &[u8], out: &mut [u8]) -> usize {
    let room = &mut out[..ROOM];
    let mut end = 0;
    for &byte in bytes {
        let spelling = u64::from_le_bytes(SPELLINGS[usize::from(byte)]);
        room[end..][..4].copy_from_slice(&(spelling as u32).to_le_bytes());
        // The mask changes no length, but shows the compiler that `end` stays within the room.
        end += (spelling >> 56) as usize & 7;
    }
    end
}

/// Appends what `text` stands for.
pub(crate) fn unescape(text: &[u8], out: &mut Vec<u8>) -> Result<(), BadEscape> {
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        if byte == b'\\' {
            at = unescape_one(text, at, out)?;
        } else {
            out.push(byte);
            at += 1;
        }
    }
    Ok(())
}

/// Appends what `text` stands for from `at` on, as long as that is plain bytes and escapes of three
/// octal digits, and gives the position after them.
///
/// Weights are a random mix of both, so this does not branch on which one comes next.
#[inline]
pub(crate) fn unescape_usual(text: &[u8], mut at: usize, out: &mut Vec<u8>) -> usize {
    while let Some(&window @ [first, high, middle, low]) = text[at..].first_chunk() {
        let is_escape = first == b'\\';
        let is_octal = u32::from_be_bytes(window) & 0xFFF8_F8F8 == u32::from_be_bytes(*b"\\000");
        // Only a byte that stands for itself has a spelling of length one.
        if u8::from(is_octal) | SPELLINGS[usize::from(first)][7] & 1 == 0 {
            break;
        }
        out.push(select_unpredictable(
            is_escape,
            high << 6 | (middle & 7) << 3 | low & 7,
            first,
        ));
        at += select_unpredictable(is_escape, 4, 1);
    }
    at
}

/// Appends what the escape at `start` stands for, and gives the position after it.
#[inline]
pub(crate) fn unescape_one(
    text: &[u8],
    start: usize,
    out: &mut Vec<u8>,
) -> Result<usize, BadEscape> {
    Dialect::TEXT_FORMAT.unescape_one(text, start, out)
}

/// An escape that stands for nothing.
#[derive(Debug, PartialEq)]
pub(crate) struct BadEscape {
    /// From the backslash to as far as the escape was read.
    pub span: Range<usize>,
    /// Where its digits start or should start, if they are at fault. Otherwise its letter, which
    /// follows the backslash, is unknown or missing.
    pub digits_at: Option<usize>,
}

/// The ways in which languages differ in their escapes.
///
/// All have one to three octal digits, `\x`, the named control characters such as `\n`, and an
/// escaped backslash or quote.
pub(crate) struct Dialect {
    /// How many digits follow `\x`.
    hex_digits: RangeInclusive<usize>,
    /// The characters that may follow a backslash beyond those that all have.
    extra_letters: &'static [u8],
    /// Whether an octal escape above 255 loses its high bit, rather than being refused.
    wraps_octal: bool,
}

impl Dialect {
    /// As C++ protobuf reads it.
    const TEXT_FORMAT: Self = Self {
        hex_digits: 1..=2,
        extra_letters: b"?XuU",
        wraps_octal: true,
    };

    /// Bytes in a language that is not known: C, Python, Go, Java or Rust. It has the escapes that
    /// mean the same in all that have them, and `\x` with the two digits that they all accept.
    pub const ANY_LANGUAGE: Self = Self {
        hex_digits: 2..=2,
        extra_letters: b"?",
        wraps_octal: false,
    };

    /// C and C++, where `\x` takes every hex digit that follows.
    #[cfg(feature = "import")]
    pub const CPP: Self = Self {
        hex_digits: 1..=8,
        extra_letters: b"?\n",
        wraps_octal: false,
    };

    /// Python's bytes literals.
    #[cfg(feature = "import")]
    pub const PYTHON: Self = Self {
        hex_digits: 2..=2,
        extra_letters: b"\n",
        wraps_octal: false,
    };

    #[cfg(feature = "import")]
    pub const GO: Self = Self {
        hex_digits: 2..=2,
        extra_letters: b"uU\n",
        wraps_octal: false,
    };

    /// Appends what the escape stands for whose backslash is at `start`, and gives the position
    /// after it. On an error nothing is appended.
    #[inline]
    pub fn unescape_one(
        &self,
        text: &[u8],
        start: usize,
        out: &mut Vec<u8>,
    ) -> Result<usize, BadEscape> {
        let unknown = |end| BadEscape {
            span: start..end,
            digits_at: None,
        };
        let letter = *text.get(start + 1).ok_or(unknown(start + 1))?;
        let after_letter = start + 2;
        let byte = match letter {
            b'a' => 0x07,
            b'b' => 0x08,
            b'f' => 0x0C,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 0x0B,
            b'\\' | b'\'' | b'"' => letter,
            b'0'..=b'7' => return self.octal(text, start, out),
            b'x' => return self.hex(text, start, out),
            // What follows is not in every dialect.
            _ if !self.extra_letters.contains(&letter) => return Err(unknown(after_letter)),
            b'X' => return self.hex(text, start, out),
            b'u' => return unicode(text, start, 4, out),
            b'U' => return unicode(text, start, 8, out),
            // The string goes on in the next line.
            b'\n' => return Ok(after_letter),
            _ => letter,
        };
        out.push(byte);
        Ok(after_letter)
    }

    fn octal(&self, text: &[u8], start: usize, out: &mut Vec<u8>) -> Result<usize, BadEscape> {
        let digits = Digits::read(text, start + 1, 3, 8);
        if digits.value > 0xFF && !self.wraps_octal {
            return Err(digits.at_fault(start));
        }
        out.push(digits.value as u8);
        Ok(digits.span.end)
    }

    fn hex(&self, text: &[u8], start: usize, out: &mut Vec<u8>) -> Result<usize, BadEscape> {
        let digits = Digits::read(text, start + 2, *self.hex_digits.end(), 16);
        if digits.value > 0xFF || !self.hex_digits.contains(&digits.span.len()) {
            return Err(digits.at_fault(start));
        }
        out.push(digits.value as u8);
        Ok(digits.span.end)
    }
}

/// Appends, as UTF-8, the character of an escape that has exactly `width` hex digits.
fn unicode(text: &[u8], start: usize, width: usize, out: &mut Vec<u8>) -> Result<usize, BadEscape> {
    let digits = Digits::read(text, start + 2, width, 16);
    // A surrogate is no character, in a pair or alone, as the conformance suite has it.
    match char::from_u32(digits.value) {
        Some(character) if digits.span.len() == width => {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            Ok(digits.span.end)
        }
        _ => Err(digits.at_fault(start)),
    }
}

/// The number in an escape.
struct Digits {
    value: u32,
    span: Range<usize>,
}

impl Digits {
    /// Reads up to `most` digits, which is no more than eight, from `start` on.
    fn read(text: &[u8], start: usize, most: usize, radix: u32) -> Self {
        let mut value = 0;
        let mut end = start;
        for &byte in text[start..].iter().take(most) {
            let Some(digit) = char::from(byte).to_digit(radix) else {
                break;
            };
            value = value * radix + digit;
            end += 1;
        }
        Self {
            value,
            span: start..end,
        }
    }

    fn at_fault(&self, backslash: usize) -> BadEscape {
        BadEscape {
            span: backslash..self.span.end,
            digits_at: Some(self.span.start),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the escape at the start of `text` stands for, and its length.
    fn read(dialect: &Dialect, text: &str) -> Result<(Vec<u8>, usize), BadEscape> {
        let mut bytes = Vec::new();
        let end = dialect.unescape_one(text.as_bytes(), 0, &mut bytes)?;
        Ok((bytes, end))
    }

    #[test]
    fn the_text_format_takes_more_than_other_languages() {
        for (text, bytes) in [
            (r"\x4", &b"\x04"[..]),
            (r"\X41", b"A"),
            (r"\501", b"A"),
            (r"\u00e9", "é".as_bytes()),
        ] {
            let expected = Ok((bytes.to_vec(), text.len()));
            assert_eq!(read(&Dialect::TEXT_FORMAT, text), expected);
            assert!(read(&Dialect::ANY_LANGUAGE, text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_fault_has_its_place() {
        for (text, span, digits_at) in [
            (r"\", 0..1, None),
            (r"\q", 0..2, None),
            (r"\x", 0..2, Some(2)),
            (r"\x4g", 0..3, Some(2)),
            (r"\7777", 0..4, Some(1)),
        ] {
            let expected = Err(BadEscape { span, digits_at });
            assert_eq!(read(&Dialect::ANY_LANGUAGE, text), expected);
        }
    }
}
