//! Turns text as editors and shells save it into UTF-8, and back. All text is decoded here.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, UTF_16BE, UTF_16LE};

use crate::error::{Error, ErrorKind, Result};

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// An encoding whose code units have several bytes.
#[derive(Clone, Copy)]
enum Wide {
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
}

/// As much of a text as could be decoded.
struct Decoded {
    text: String,
    /// Where the first bytes stand that are no character.
    fault: Option<usize>,
}

impl Wide {
    /// `None` for UTF-8, or anything else that ASCII is a part of.
    fn of(source: &[u8]) -> Option<Self> {
        // The mark of UTF-32 starts with that of UTF-16, so it comes first.
        let encodings = [Self::Utf32Le, Self::Utf32Be, Self::Utf16Le, Self::Utf16Be];
        encodings.into_iter().find(|wide| wide.starts(source))
    }

    /// Whether `source` starts with a mark, a comment, or two ASCII characters. One would not do,
    /// as `0A 00` also starts a binary message.
    fn starts(self, source: &[u8]) -> bool {
        let mut characters = self.units(source).map(char::from_u32);
        match characters.next().flatten() {
            Some('\u{FEFF}' | '#') => true,
            Some('\t'..='~') => matches!(characters.next().flatten(), Some('\t'..='~')),
            _ => false,
        }
    }

    fn width(self) -> usize {
        match self {
            Self::Utf16Le | Self::Utf16Be => 2,
            Self::Utf32Le | Self::Utf32Be => 4,
        }
    }

    fn units(self, source: &[u8]) -> impl Iterator<Item = u32> {
        let append = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
        let units = source.chunks_exact(self.width());
        units.map(move |bytes| match self {
            Self::Utf16Be | Self::Utf32Be => bytes.iter().fold(0, append),
            Self::Utf16Le | Self::Utf32Le => bytes.iter().rfold(0, append),
        })
    }

    fn decode(self, source: &[u8]) -> Decoded {
        let encoding = match self {
            Self::Utf16Le => UTF_16LE,
            Self::Utf16Be => UTF_16BE,
            // encoding_rs has no UTF-32, where each unit is simply a character.
            Self::Utf32Le | Self::Utf32Be => {
                let text: String = self.units(source).map_while(char::from_u32).collect();
                let end = self.width() * text.chars().count();
                let fault = (end < source.len()).then_some(end);
                return Decoded { text, fault };
            }
        };
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let room = decoder.max_utf8_buffer_length_without_replacement(source.len());
        let mut text = String::with_capacity(room.unwrap_or_default());
        let (result, _) = decoder.decode_to_string_without_replacement(source, &mut text, true);
        let fault = match result {
            DecoderResult::InputEmpty => None,
            _ => Some(self.width() * text.encode_utf16().count()),
        };
        Decoded { text, fault }
    }

    fn encode(self, text: &str) -> Vec<u8> {
        let characters = text.chars().map(u32::from);
        match self {
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Utf32Le => characters.flat_map(u32::to_le_bytes).collect(),
            Self::Utf32Be => characters.flat_map(u32::to_be_bytes).collect(),
        }
    }
}

/// `source` without its byte order marks, and transcoded if it is UTF-16 or UTF-32. Other bytes
/// stay as they are, as a comment or a bytes field may hold any.
pub(crate) fn as_utf8(source: &[u8]) -> Result<Cow<'_, [u8]>> {
    let (text, fault) = start_as_utf8(source);
    fault.map_or(Ok(text), Err)
}

/// As [`as_utf8`], for a sample that may end inside a character: the text up to any fault.
pub(crate) fn start_as_utf8(source: &[u8]) -> (Cow<'_, [u8]>, Option<Error>) {
    let Some(wide) = Wide::of(source) else {
        let text = without_marks(source, BYTE_ORDER_MARK.as_bytes());
        return (Cow::Borrowed(text), None);
    };
    let Decoded { text, fault } = wide.decode(source);
    let error = fault.map(|offset| {
        let bits = 8 * wide.width();
        let message = format!("the input starts as UTF-{bits} text, but does not go on so");
        Error::new(ErrorKind::Syntax, message).at_offset(offset as u64)
    });
    let text = text.trim_start_matches(BYTE_ORDER_MARK);
    (Cow::Owned(text.into()), error)
}

/// The way back from [`as_utf8`]: `text` with the encoding and the marks that `original` has.
pub(crate) fn encoded_like(original: &[u8], text: &[u8]) -> Vec<u8> {
    let encode = |text: &[u8]| match Wide::of(original) {
        Some(wide) => wide.encode(&String::from_utf8_lossy(text)),
        None => text.to_vec(),
    };
    let unmarked = without_marks(original, &encode(BYTE_ORDER_MARK.as_bytes()));
    let marks = &original[..original.len() - unmarked.len()];
    [marks, &encode(text)].concat()
}

/// A file that several tools have saved may have a mark from each.
fn without_marks<'s>(mut source: &'s [u8], mark: &[u8]) -> &'s [u8] {
    while let Some(rest) = source.strip_prefix(mark) {
        source = rest;
    }
    source
}

/// For an error in a string that has a backslash.
pub(super) const WINDOWS_PATH_HINT: &str =
    r#"in a Windows path, double each backslash or use `/`, as in "C:\\data" or "C:/data""#;
