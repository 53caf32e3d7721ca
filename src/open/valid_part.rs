//! What comes before the fault in a message that is cut off or damaged.
//!
//! An element of a list is kept only if it is whole, so that a graph has no half of a node. The
//! first one is the exception, as all of a SavedModel is in the first of its `meta_graphs`.

use super::Format;
use crate::codec::source::start_as_utf8;
use crate::wire::{Payload, Reader, WireType, Writer};
use crate::{Bytes, DynamicMessage, ErrorKind, Limits, MessageType};

/// Damage that lies deeper takes the rest of the message at this level with it.
const DEEPEST: usize = 16;

/// `None` if nothing is left, or if the input is not damaged but refused for another reason.
pub(super) fn valid_part(
    ty: &MessageType,
    bytes: &Bytes,
    format: Format,
) -> Option<DynamicMessage> {
    let error = match format.read(ty, bytes) {
        // The fault is in the compression.
        Ok((message, _)) => return Some(message),
        Err(error) => error,
    };
    let part = match error.kind() {
        ErrorKind::Syntax => closed_text(&start_as_utf8(bytes).0)?,
        ErrorKind::Truncated | ErrorKind::Malformed if !format.has_names() => {
            let fault = match error.kind() {
                ErrorKind::Truncated => bytes.len(),
                _ => error.offset()? as usize,
            };
            fields_before(ty, bytes.slice(..fault.min(bytes.len())), 0).concat()
        }
        _ => return None,
    };
    let (message, _) = format.read(ty, &part.into()).ok()?;
    (!message.as_view().is_empty()).then_some(message)
}

/// The pieces of a valid message that has what is whole of `cut`.
fn fields_before(ty: &MessageType, cut: Bytes, depth: usize) -> Vec<Bytes> {
    let mut reader = Reader::new(&cut);
    let mut last_number = None;
    for field in reader.by_ref() {
        if let Payload::Delimited(_) = field.payload {
            last_number = Some(field.number);
        }
    }
    let mut pieces = vec![cut.slice(..reader.position())];

    let Ok((number, WireType::Delimited, after_tag)) = reader.tag_at(reader.position()) else {
        return pieces;
    };
    if depth < DEEPEST
        && last_number != Some(number)
        && let Some(field) = ty.fields().find(|field| field.number() == number)
        && !field.is_map()
        && let Some(inner_type) = field.message_type()
        && let Ok((_, start)) = reader.length_at(after_tag)
    {
        let inner = fields_before(&inner_type, cut.slice(start..), depth + 1);
        let size: usize = inner.iter().map(Bytes::len).sum();
        if size > 0 {
            let mut heading = Writer::with_capacity(16);
            heading.tag_and_varint(number, WireType::Delimited, size as u64);
            pieces.push(heading.finish().into());
            pieces.extend(inner);
        }
    }
    pieces
}

/// A block of text or JSON that has not been closed.
#[derive(Default)]
struct Open<'a> {
    /// Empty for an element of an array.
    name: &'a [u8],
    closer: u8,
    /// The name and the end of the last whole block in it.
    last_whole: Option<(&'a [u8], usize)>,
}

/// Text or JSON that ends inside a block, up to its last whole block and with the others closed.
fn closed_text(text: &[u8]) -> Option<Vec<u8>> {
    let open = open_blocks(text)?;
    let holds_later_element = |pair: &[Open<'_>]| {
        let last_name = pair[0].last_whole.map(|(name, _)| name);
        last_name == Some(pair[1].name)
    };
    let list = open.windows(2).position(holds_later_element);
    let level = list.or_else(|| open.iter().rposition(|it| it.last_whole.is_some()))?;
    let (_, end) = open[level].last_whole?;
    let closers = open[1..=level].iter().rev().map(|block| block.closer);
    Some(text[..end].iter().copied().chain(closers).collect())
}

/// The blocks that `text` ends in, after one that stands for the text itself. `None` if it ends in
/// none, and so is not cut off.
fn open_blocks(text: &[u8]) -> Option<Vec<Open<'_>>> {
    let mut open = vec![Open::default()];
    let mut name: &[u8] = b"";
    let mut rest = text;
    while let Some(&first) = rest.first() {
        let (token, after) = rest.split_at(token_length(rest));
        rest = after;
        let closer = match first {
            b'{' => b'}',
            b'[' => b']',
            b'<' => b'>',
            b'}' | b']' | b'>' => {
                let closed = open.pop()?;
                open.last_mut()?.last_whole = Some((closed.name, text.len() - rest.len()));
                name = b"";
                continue;
            }
            b'"' | b'\'' | b'a'..=b'z' | b'A'..=b'Z' => {
                name = token;
                continue;
            }
            _ => continue,
        };
        if open.len() > Limits::DEPTH_CEILING {
            return None;
        }
        open.push(Open {
            name: std::mem::take(&mut name),
            closer,
            last_whole: None,
        });
    }
    (open.len() > 1).then_some(open)
}

/// The length of the word, string or comment that `text` starts with, or else 1.
fn token_length(text: &[u8]) -> usize {
    match text[0] {
        b'#' => memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()),
        b'"' | b'\'' => super::detect::quoted_length(text),
        _ => {
            let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
            text.iter().take_while(is_in_word).count().max(1)
        }
    }
}
