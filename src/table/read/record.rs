//! Reads the values inside a record, with the bytes that follow them at hand.
//!
//! Most values are a few bytes long. If it is safe to look past their end, they can be checked and
//! copied as one word of fixed size, with neither a call nor a branch on their length.

use super::pass::{irregular, is_utf8};
use crate::Result;
use crate::table::builder::Builder;
use crate::wire::read_varint;

type Word = u128;
const WORD_SIZE: usize = size_of::<Word>();

/// An encoded message. Each `part` that its methods take is a slice of it, or empty.
#[derive(Clone, Copy)]
pub(super) struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    /// `part`, and all that follows it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn starting_at(self, part: &[u8]) -> &'a [u8] {
        let start = part.as_ptr().addr().wrapping_sub(self.0.as_ptr().addr());
        self.0.get(start..).unwrap_or_default()
    }

    /// Pushes `part` unless it has to be text and is not. Says whether it has.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push_bytes(self, part: &[u8], must_be_text: bool, column: &mut Builder) -> bool {
        const HIGH_BITS: Word = Word::from_le_bytes([0x80; WORD_SIZE]);
        if part.len() < WORD_SIZE
            && let Some(word) = self.starting_at(part).first_chunk()
        {
            let ascii_bytes = (Word::from_le_bytes(*word) & HIGH_BITS).trailing_zeros() / 8;
            if must_be_text && (ascii_bytes as usize) < part.len() && !is_utf8(part) {
                return false;
            }
            column.push_start_of(word, part.len());
            return true;
        }
        if must_be_text && !is_utf8(part) {
            return false;
        }
        column.push_bytes(part);
        true
    }

    /// Visits the varints that are packed in `part`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn each_varint(self, part: &[u8], mut visit: impl FnMut(u64) -> Result<()>) -> Result<()> {
        let input = self.starting_at(part);
        let mut at = 0;
        while at < part.len() {
            let (bits, next) = read_varint(input, at).ok_or_else(irregular)?;
            visit(bits)?;
            at = next;
        }
        if at > part.len() {
            return Err(irregular());
        }
        Ok(())
    }
}
