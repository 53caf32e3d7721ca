//! A field's name in text or JSON, kept so that it is quick to write and to recognise.

use std::ops::Deref;

use crate::short_bytes::append_start;

/// A name up to this long is copied and compared as this many bytes.
const WINDOW: usize = 32;

/// The length of what a format puts between a name and its value.
const SEPARATOR: usize = 2;

pub(crate) struct Name {
    /// The name, its separator, and then spaces up to the length of a window.
    padded: Box<str>,
    length: usize,
    is_plain: bool,
}

impl Name {
    /// The `separator` is ASCII.
    pub fn new(name: &str, separator: &[u8; SEPARATOR]) -> Self {
        let padded_length = (name.len() + SEPARATOR).max(WINDOW);
        let mut padded = String::with_capacity(padded_length);
        padded.push_str(name);
        padded.extend(separator.map(char::from));
        padded.extend(std::iter::repeat_n(' ', padded_length - padded.len()));
        let needs_escape = |byte| matches!(byte, b'"' | b'\\' | ..b' ');
        Self {
            padded: padded.into(),
            length: name.len(),
            is_plain: !name.bytes().any(needs_escape),
        }
    }

    /// Whether JSON spells the name without an escape. A schema may give a field any JSON name.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_bytes(&self) -> &[u8] {
        &self.padded.as_bytes()[..self.length]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn append_with_separator(&self, out: &mut Vec<u8>) {
        match <&[u8; WINDOW]>::try_from(self.padded.as_bytes()) {
            Ok(window) => append_start(out, window, self.length + SEPARATOR),
            Err(_) => out.extend_from_slice(self.padded.as_bytes()),
        }
    }

    /// Whether `text` starts with the name. It is compared a word at a time, without a call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn starts(&self, text: &[u8]) -> bool {
        let (Ok(name), Some(window)) = (
            <&[u8; WINDOW]>::try_from(self.padded.as_bytes()),
            text.first_chunk::<WINDOW>(),
        ) else {
            return text.starts_with(self.as_bytes());
        };
        let name_words = name.as_chunks::<8>().0;
        let text_words = window.as_chunks::<8>().0;
        for (index, (&name_word, &text_word)) in name_words.iter().zip(text_words).enumerate() {
            let difference = u64::from_le_bytes(name_word) ^ u64::from_le_bytes(text_word);
            if difference != 0 {
                let same_bytes = 8 * index + difference.trailing_zeros() as usize / 8;
                return same_bytes >= self.length;
            }
        }
        true
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.padded[..self.length]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_any_length_are_written_and_recognised() {
        let alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        for length in 0..alphabet.len() {
            let spelling = &alphabet[..length];
            let name = Name::new(spelling, b": ");
            let mut out = b"x".to_vec();
            name.append_with_separator(&mut out);
            assert_eq!(out, format!("x{spelling}: ").as_bytes());

            for end in 0..alphabet.len() {
                assert_eq!(name.starts(&alphabet.as_bytes()[..end]), end >= length);
                let mut changed = alphabet.as_bytes().to_vec();
                changed[end] = b' ';
                assert_eq!(name.starts(&changed), end >= length);
            }
        }
    }
}
