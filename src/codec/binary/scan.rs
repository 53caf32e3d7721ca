//! The decoder's quick ways through tags, lengths, strings and packed runs.
//!
//! Several of them look at bytes beyond the value, even beyond its message, and then ignore those:
//! a load of fixed size is cheaper than a loop. Near the edge of the input a slower way takes
//! over.

use std::num::NonZeroUsize;
use std::ops::Range;

use crate::schema::{Entry, MessageDef};
use crate::short_bytes::any_byte;
use crate::wire::{MAX_VARINT_LEN, Reader, WireType};

/// What follows a tag: a number, or the length of a value.
#[derive(Clone, Copy)]
pub(super) struct AfterTag {
    pub at: usize,
    /// `input[at]`, which was loaded along with the tag. It is the whole of most lengths.
    pub first_byte: u8,
}

/// The table's entry for the tag at `at`, if the tag has one or two bytes and something follows it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn common_tag<'d>(
    def: &'d MessageDef,
    input: &[u8],
    at: usize,
) -> Option<(&'d Entry, AfterTag)> {
    // The later byte is loaded first, so that one bounds check covers both.
    let next_byte = *input.get(at + 1)?;
    let tag_byte = input[at];
    if tag_byte < 0x80 {
        let value = AfterTag {
            at: at + 1,
            first_byte: next_byte,
        };
        return Some((&def.table.short[usize::from(tag_byte)], value));
    }
    let entry = def.table.long(tag_byte, next_byte)?;
    let value = AfterTag {
        at: at + 2,
        first_byte: *input.get(at + 2)?,
    };
    Some((entry, value))
}

/// The span of the length-delimited value after a tag, if it ends by `end`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn delimited(input: &[u8], value: AfterTag, end: usize) -> Option<Range<usize>> {
    let (length, start) = read_length(input, value)?;
    (start + length <= end).then_some(start..start + length)
}

// The tags of a map's key and value, if both are length-delimited.
pub(super) const KEY_TAG: u8 = 1 << 3 | WireType::Delimited as u8;
pub(super) const VALUE_TAG: u8 = 2 << 3 | WireType::Delimited as u8;

/// Where the key and the value are, if the entry in `span` is just those two and its key is short.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn key_and_value(
    input: &[u8],
    span: &Range<usize>,
) -> Option<(Range<usize>, Range<usize>)> {
    let &[KEY_TAG, key_length @ ..0x80] = input.get(span.start..)?.first_chunk()? else {
        return None;
    };
    let key = span.start + 2..span.start + 2 + usize::from(key_length);
    let &[VALUE_TAG, first_byte] = input.get(key.end..)?.first_chunk()? else {
        return None;
    };
    let at = key.end + 1;
    let (length, start) = read_length(input, AfterTag { at, first_byte })?;
    // A value that ends with the entry also proves that all before it lies inside.
    (start + length == span.end).then_some((key, start..span.end))
}

/// A length and the position after it. Only one of 16 KiB or more takes a call.
#[cfg_attr(not(debug_assertions), inline(always))]
fn read_length(input: &[u8], AfterTag { at, first_byte }: AfterTag) -> Option<(usize, usize)> {
    if first_byte < 0x80 {
        return Some((first_byte.into(), at + 1));
    }
    let second_byte = *input.get(at + 1)?;
    if second_byte < 0x80 {
        let length = usize::from(first_byte & 0x7F) | (usize::from(second_byte) << 7);
        return Some((length, at + 2));
    }
    let (length, start) = read_long_length(input, at)?;
    Some((length, start.get()))
}

/// The position is `NonZero` so that the result comes back in two registers, not through memory.
#[cold]
fn read_long_length(input: &[u8], at: usize) -> Option<(usize, NonZeroUsize)> {
    let (length, start) = Reader::new(input).length_at(at).ok()?;
    Some((length, NonZeroUsize::new(start)?))
}

/// Whether `input[span]` is short and all ASCII. `false` only means that [`is_utf8`] must decide.
///
/// It looks at a whole window of the input and masks off what follows the string. That compiles to
/// a few vector instructions, with no branch that depends on the string's length.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn is_short_ascii<const WINDOW: usize>(input: &[u8], span: &Range<usize>) -> bool {
    const WIDEST: usize = 64;
    /// A window that starts `n` bytes before the middle of this has `n` high bits, then zeros.
    static MASKS: [[u8; WIDEST]; 2] = [[0x80; WIDEST], [0; WIDEST]];

    let length = span.end - span.start;
    let Some(window) = input[span.start..].first_chunk::<WINDOW>() else {
        // All strings of a small record are this near its end.
        return !any_byte(&input[span.clone()], |byte| byte >= 0x80);
    };
    if length > WINDOW {
        return false;
    }
    let mask = &MASKS.as_flattened()[WIDEST - length..][..WINDOW];
    // A fold, because `all` would stop early and so not be vectorised.
    let high_bits =
        std::iter::zip(window, mask).fold(0, |found, (byte, mask)| found | (byte & mask));
    high_bits == 0
}

#[cold]
pub(super) fn is_utf8(bytes: &[u8]) -> bool {
    bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok()
}

/// A one in each byte of a word.
const ONES: u64 = 0x0101_0101_0101_0101;

/// A word with a one in each byte that ends a varint, which is one that lacks its high bit.
#[cfg_attr(not(debug_assertions), inline(always))]
fn varint_ends(bytes: [u8; 8]) -> u64 {
    (!u64::from_le_bytes(bytes) >> 7) & ONES
}

/// The sum of a word's bytes, each of which is zero or one. The product adds them in its top byte.
#[cfg_attr(not(debug_assertions), inline(always))]
fn sum_of_bytes(word: u64) -> usize {
    (word.wrapping_mul(ONES) >> 56) as usize
}

/// As [`count_varints`] for a run of one to eight bytes, which can hold no varint that is too long.
/// `None` only means that `count_varints` must decide.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn count_few_varints(input: &[u8], span: &Range<usize>) -> Option<usize> {
    // Take the word that ends where the run does. The subtraction wraps for a longer run, so one
    // test refuses both that and an empty one.
    let bytes_before_run = 8_usize.wrapping_sub(span.end - span.start);
    if bytes_before_run >= 8 {
        return None;
    }
    let word = *input[..span.end].last_chunk()?;
    let ends = varint_ends(word) & (ONES << (8 * bytes_before_run));
    let last_byte_ends_varint = ends >> 56 == 1;
    last_byte_ends_varint.then_some(sum_of_bytes(ends))
}

/// How many varints a packed run holds, if all are complete and none is longer than ten bytes.
#[inline(never)]
pub(super) fn count_varints(run: &[u8]) -> Option<usize> {
    let mut count = 0;
    // How many bytes of the latest varint have gone by without ending it.
    let mut open_bytes = 0;
    let (words, rest) = run.as_chunks();
    for &word in words {
        // Only a varint that comes in from an earlier word can be too long.
        let ends = varint_ends(word);
        open_bytes += ends.trailing_zeros() as usize / 8;
        if open_bytes >= MAX_VARINT_LEN {
            return None;
        }
        if ends != 0 {
            count += sum_of_bytes(ends);
            open_bytes = ends.leading_zeros() as usize / 8;
        }
    }
    for &byte in rest {
        if byte < 0x80 {
            count += 1;
            open_bytes = 0;
        } else {
            open_bytes += 1;
            if open_bytes >= MAX_VARINT_LEN {
                return None;
            }
        }
    }
    (open_bytes == 0).then_some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_varint_may_have_ten_bytes_wherever_it_starts() {
        for before in 0..9 {
            for length in 1..=12 {
                for after in 0..9 {
                    let run =
                        [vec![1; before], vec![0x80; length - 1], vec![1; 1 + after]].concat();
                    let expected = (length <= 10).then_some(before + 1 + after);
                    assert_eq!(count_varints(&run), expected, "{run:?}");

                    let cut_off = [&run[..], &[0x80]].concat();
                    assert_eq!(count_varints(&cut_off), None);
                }
            }
        }
    }
}
