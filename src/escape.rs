//! C-style escapes, as in the text format, in field paths, and in the defaults of bytes fields.

use std::hint::select_unpredictable;
use std::ops::Range;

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
    let is_plain = |&byte: &u8| {
        (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\'') & (byte != b'\\')
    };
    for chunk in bytes.chunks(CHUNK) {
        // Without an early exit, so that it is vectorised.
        if is_plain(&chunk[0])
            && chunk
                .iter()
                .fold(true, |plain, byte| plain & is_plain(byte))
        {
            out.extend_from_slice(chunk);
        } else {
            escape_chunk(chunk, out);
        }
    }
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
    let (room, mut end) = (&mut out[..ROOM], 0);
    for &byte in bytes {
        let spelling = u64::from_le_bytes(SPELLINGS[usize::from(byte)]);
        room[end..][..4].copy_from_slice(&(spelling as u32).to_le_bytes());
        end += (spelling >> 56) as usize & 7;
    }
    end
}

/// Appends what `text` stands for. An error is the span of the escape that means nothing.
pub(crate) fn unescape(text: &[u8], out: &mut Vec<u8>) -> Result<(), Range<usize>> {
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

/// Appends what `text` stands for from `at` on, as long as that is bytes without an escape or with one of three
/// octal digits, and gives the position after them. Weights are a random mix of both, so no branch tells them apart.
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
) -> Result<usize, Range<usize>> {
    // Up to `most` digits from `at` on, as a number, and the position after them.
    let digits = |at: usize, most: usize, radix: u32| {
        let digits = text
            .iter()
            .skip(at)
            .take(most)
            .map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0, at), |(value, end), digit| {
            (value * radix + digit, end + 1)
        })
    };
    let after = start + 2;
    let (byte, end) = match *text.get(start + 1).ok_or(start..start + 1)? {
        b'0'..=b'7' => digits(start + 1, 3, 8),
        b'x' | b'X' => Some(digits(after, 2, 16))
            .filter(|&(_, end)| end > after)
            .ok_or(start..after)?,
        letter @ (b'u' | b'U') => {
            let width = if letter == b'u' { 4 } else { 8 };
            let (code, end) = digits(after, width, 16);
            // A surrogate is no character, in a pair or alone, as the conformance suite has it.
            let character = char::from_u32(code)
                .filter(|_| end == after + width)
                .ok_or(start..end)?;
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Ok(end);
        }
        b'a' => (0x07, after),
        b'b' => (0x08, after),
        b'f' => (0x0C, after),
        b'n' => (0x0A, after),
        b'r' => (0x0D, after),
        b't' => (0x09, after),
        b'v' => (0x0B, after),
        itself @ (b'\\' | b'?' | b'\'' | b'"') => (itself.into(), after),
        _ => return Err(start..after),
    };
    // An octal escape above 255 wraps, as in C++.
    out.push(byte as u8);
    Ok(end)
}
