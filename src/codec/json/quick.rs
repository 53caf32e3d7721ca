//! The quick way through JSON, as `common_field` is the decoder's.
//!
//! It knows only what nearly all input consists of: objects, arrays, ordinary numbers, and strings
//! without escapes. Those go straight to the [`Reader`], without the calls that serde makes for each
//! token. Any other value is cut out and handed to serde_json. `None` means a fault, which is not
//! explained here: the caller has serde_json read the whole input again.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::de::{Reader, SeenKeys, Want};
use super::de_scalar::Scalar;
use super::numeral;
use crate::schema::{FieldDef, Shape};

/// How many fields a key is compared with before it is looked up.
const FIELDS_TRIED: usize = 8;

/// Reads all of `text` as the open message.
pub(super) fn read(reader: &mut Reader<'_>, text: &str) -> Option<()> {
    let mut parser = Parser {
        reader,
        text,
        at: 0,
    };
    parser.value(Want::Message)?;
    parser.peek().is_none().then_some(())
}

struct Parser<'r, 'a, 't> {
    reader: &'r mut Reader<'a>,
    text: &'t str,
    /// Where the next token starts, or white space before it.
    at: usize,
}

impl<'a, 't> Parser<'_, 'a, 't> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, want: Want<'a, '_>) -> Option<()> {
        let scalar = match (self.peek()?, want) {
            (b'{', Want::Field(map)) if map.shape == Shape::Map => return self.entries(map),
            (b'[', Want::Field(list)) if list.shape == Shape::List => return self.elements(list),
            (b'{', _) => return self.message(want),
            (b'"', _) => self.plain_string().map(Scalar::Text),
            (b't', _) => self.word("true", Scalar::Bool(true)),
            (b'f', _) => self.word("false", Scalar::Bool(false)),
            _ => self.number(),
        };
        match scalar {
            Some(scalar) => self.reader.read_scalar(want, scalar).ok(),
            None => self.rare_value(want),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn message(&mut self, want: Want<'a, '_>) -> Option<()> {
        let depth = self.reader.out.depth();
        let Ok(None) = self.reader.descend(want) else {
            return None;
        };
        self.fields()?;
        self.reader.ascend(depth).ok()
    }

    /// An object, as the content of the open message.
    #[inline(never)]
    fn fields(&mut self) -> Option<()> {
        if self.reader.out.def().well_known.is_some() {
            return self.rare_value(Want::Message);
        }
        let mut likely = 0;
        let mut has_more = self.open(b'}');
        while has_more {
            match self.field_key(likely)? {
                Some(field) => {
                    self.reader.out.select(Some(field));
                    // Not even `null` may follow a field's value.
                    if self.reader.out.count(field) > 0 {
                        return None;
                    }
                    self.value(Want::Field(field))?;
                    likely = usize::from(field.index) + 1;
                }
                None if self.reader.options.ignore_unknown => _ = self.by_serde::<IgnoredAny>()?,
                None => return None,
            }
            self.reader.out.select(None);
            has_more = self.go_on(b'}')?;
        }
        Some(())
    }

    #[inline(never)]
    fn entries(&mut self, map: &'a FieldDef) -> Option<()> {
        let mut seen = SeenKeys::of(self.reader.out.schema, map);
        let mut has_more = self.open(b'}');
        while has_more {
            let key = self.key()?;
            self.value(Want::Entry(map, &key))?;
            seen.insert(key).ok()?;
            has_more = self.go_on(b'}')?;
        }
        Some(())
    }

    #[inline(never)]
    fn elements(&mut self, list: &'a FieldDef) -> Option<()> {
        let mut has_more = self.open(b']');
        while has_more {
            self.value(Want::Element(list))?;
            has_more = self.go_on(b']')?;
        }
        Some(())
    }

    /// Has serde_json find the end of the next value, and then read it.
    #[cold]
    fn rare_value(&mut self, want: Want<'a, '_>) -> Option<()> {
        let start = self.at;
        self.by_serde::<IgnoredAny>()?;
        self.reader.read_json(want, &self.text[start..self.at]).ok()
    }

    #[cold]
    fn by_serde<T: Deserialize<'t>>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        let value = values.next()?.ok()?;
        self.at += values.byte_offset();
        Some(value)
    }

    /// Passes white space, and gives the first byte of the next token.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            // All white space is below any token, so one comparison mostly settles it.
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    /// Passes the next token if it is `mark`, and says whether it was.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn eat(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == Some(mark);
        if is_next {
            self.at += 1;
        }
        is_next
    }

    /// Passes an opening bracket, and says whether a member follows rather than the `closing` one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(&mut self, closing: u8) -> bool {
        self.at += 1;
        !self.eat(closing)
    }

    /// Passes what follows a member, and says whether it is a comma rather than the `closing` bracket.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn go_on(&mut self, closing: u8) -> Option<bool> {
        if self.eat(b',') {
            return Some(true);
        }
        self.eat(closing).then_some(false)
    }

    /// As [`key`](Self::key), as the field of the open message that it names, if any.
    ///
    /// Writers keep fields in order, so the key is mostly that of the field `likely` or one soon
    /// after it. To try those spares looking for the key's end, and hashing it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field_key(&mut self, likely: usize) -> Option<Option<&'a FieldDef>> {
        let def = self.reader.out.def();
        if self.peek()? == b'"' {
            let start = self.at + 1;
            let rest = &self.text.as_bytes()[start..];
            for field in def.fields[likely..].iter().take(FIELDS_TRIED) {
                let name = &field.json_name;
                let length = name.as_bytes().len();
                if rest.get(length) == Some(&b'"') && name.starts(rest) && name.is_plain() {
                    self.at = start + length + 1;
                    return self.eat(b':').then_some(Some(field));
                }
            }
        }
        let key = self.key()?;
        Some(def.field_by_json_name(key.as_bytes()))
    }

    /// A member's key, and its colon.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self) -> Option<Cow<'t, str>> {
        if self.peek()? != b'"' {
            return None;
        }
        let key = match self.plain_string() {
            Some(key) => Cow::Borrowed(key),
            None => Cow::Owned(self.by_serde()?),
        };
        self.eat(b':').then_some(key)
    }

    /// The string that starts here, unless it has an escape or a fault.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn plain_string(&mut self) -> Option<&'t str> {
        let start = self.at + 1;
        let rest = &self.text.as_bytes()[start..];
        let length = plain_length(rest);
        if rest.get(length) != Some(&b'"') {
            return None;
        }
        self.at = start + length + 1;
        self.text.get(start..start + length)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(&mut self, word: &str, meaning: Scalar<'t>) -> Option<Scalar<'t>> {
        if !self.text.as_bytes()[self.at..].starts_with(word.as_bytes()) {
            return None;
        }
        self.at += word.len();
        Some(meaning)
    }

    /// The number that starts here, if it is an `i64` other than `-0`, or a finite fraction.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self) -> Option<Scalar<'t>> {
        let (number, length) = numeral::leading(&self.text[self.at..])?;
        self.at += length;
        Some(number)
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[cfg_attr(not(debug_assertions), inline(always))]
fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = 0x0101_0101_0101_0101;
    // Subtracting sets the high bit of each byte that is less. Its borrow may set more, but only
    // in later bytes, so the first is right.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);

    let (words, rest) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word);
        let stops = (equal(word, b'"') | equal(word, b'\\') | below(word, b' ')) & (ONES << 7);
        if stops != 0 {
            return 8 * index + stops.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, b'"' | b'\\' | ..b' ');
    8 * words.len() + rest.iter().take_while(is_plain).count()
}
