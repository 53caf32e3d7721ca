//! Detects the format of an input: whether it holds records, and how a message is spelt.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::outline::start_of;
use super::unrecognized;
use crate::open::decompress::inflating;
use crate::open::stream::Stream;
use crate::open::{Format, literal};
use crate::records::{Compression, starts_with_header};
use crate::{Error, Result};

/// A first line that is longer is taken for one JSON message, unless the file's name says otherwise.
const LONGEST_FIRST_LINE: u64 = 32 << 20;

/// The format of the stream, if it is one of records. Nothing of the stream is used up.
pub fn record_format(stream: &mut Stream) -> Option<Format> {
    let compression = stream.compression();
    let name = Path::new(&stream.name).file_name().unwrap_or_default();
    let name = name.to_string_lossy();
    let is_named = |marks: &[&str]| marks.iter().any(|mark| name.contains(mark));
    let is_named_jsonl = is_named(&[".jsonl", ".ndjson"]);
    let is_named_tfrecord = is_named(&[".tfrec", ".record", "tfevents"]);

    let is_named_snapshot = is_named(&[".snapshot"]);
    let is_named_shard =
        Format::is_shard_name(&stream.name) && Format::of_path(&stream.name).is_none();

    stream.peek(|stored| {
        let mut content = inflating(stored, compression);
        let mut start = Vec::new();
        if content.by_ref().take(12).read_to_end(&mut start).is_err() {
            // Snappy gives nothing of a block that is cut off or damaged, and is used for records only.
            let is_named = is_named_tfrecord || is_named_shard || is_named_snapshot;
            return (compression == Compression::Snappy && is_named).then_some(Format::TfRecord);
        }
        // The upper half of a length is zero, also in a header that is cut off or damaged elsewhere.
        let has_small_length = start.iter().take(8).skip(4).all(|&byte| byte == 0);
        if starts_with_header(&start) || is_named_tfrecord && has_small_length {
            return Some(Format::TfRecord);
        }
        if start.is_empty() && is_named_jsonl {
            return Some(Format::JsonLines);
        }
        if start.is_empty() {
            return (is_named_shard || is_named_snapshot).then_some(Format::TfRecord);
        }
        // Lines are split before they are decoded, which works for UTF-8 alone.
        let Cow::Borrowed(start) = start_of(&start) else {
            return None;
        };
        let text = BufReader::new(start.chain(content).take(LONGEST_FIRST_LINE));
        let is_jsonl = match json_objects(text).ok()? {
            Objects::None => false,
            Objects::One => is_named_jsonl,
            Objects::OneToALine => true,
        };
        is_jsonl.then_some(Format::JsonLines)
    })
}

/// What a text starts with.
#[derive(PartialEq)]
enum Objects {
    /// Anything but a JSON object with a key on its first line.
    None,
    One,
    /// One line holds an object and the next starts another, which no single message does.
    OneToALine,
}

fn json_objects(mut text: impl BufRead) -> io::Result<Objects> {
    if next_visible(&mut text)? != Some(b'{') {
        return Ok(Objects::None);
    }
    let mut line = Vec::new();
    text.read_until(b'\n', &mut line)?;
    let line = line.trim_ascii();
    let is_binary = line.iter().any(|&byte| byte < b'\t');
    if is_binary || !matches!(line.first(), Some(b'"' | b'}')) {
        return Ok(Objects::None);
    }
    if line.ends_with(b"}") && next_visible(&mut text)? == Some(b'{') {
        return Ok(Objects::OneToALine);
    }
    Ok(Objects::One)
}

fn next_visible(text: &mut impl BufRead) -> io::Result<Option<u8>> {
    text.bytes()
        .find(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace))
        .transpose()
}

/// The likeliest format of a single message, and the others that it could be in.
pub fn formats(bytes: &[u8], name: &str) -> (Format, &'static [Format]) {
    use Format::{Binary, Hex, Json, Text};
    if bytes.is_empty() {
        let is_named_text = Format::of_path(name) == Some(Text);
        return (if is_named_text { Text } else { Binary }, &[]);
    }
    let start = start_of(&bytes[..bytes.len().min(4096)]);
    if start.iter().any(is_binary_control) {
        (Binary, &[Text])
    } else if is_literal(&start) {
        (Hex, &[Text, Binary])
    } else if start.trim_ascii_start().starts_with(b"{") {
        (Json, &[Binary])
    } else {
        (Text, &[Binary])
    }
}

/// Whether this is a control character that text does not have.
pub(super) fn is_binary_control(byte: &u8) -> bool {
    matches!(byte, ..b'\t' | 0x0E..b' ')
}

fn is_literal(start: &[u8]) -> bool {
    // `12: 34` is a field that goes by its number.
    let visible = start.trim_ascii_start().iter();
    let after_number = visible.skip_while(|byte| byte.is_ascii_digit());
    if after_number.take(2).eq(b": ") {
        return false;
    }
    match literal::read(start) {
        Ok(bytes) => !bytes.is_empty(),
        // The sample may end anywhere.
        Err(fault) => fault.bytes_read >= 4,
    }
}

/// Says what is wrong with JSON that holds several messages, but not as JSON Lines are read.
pub fn misshapen_records(bytes: &[u8]) -> Option<Error> {
    let start = start_of(bytes);
    let in_array = start.trim_ascii_start().strip_prefix(b"[");
    if in_array.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{")) {
        let hint = "`jq -c '.[]'` turns it into JSON Lines, which are read as records";
        return Some(unrecognized("this is a JSON array, not a message").with_hint(hint));
    }
    let is_transcoded = matches!(start, Cow::Owned(_));
    if is_transcoded && json_objects(&*start).ok()? == Objects::OneToALine {
        let error = unrecognized("these JSON Lines are in UTF-16 or UTF-32");
        return Some(error.with_hint("save them as UTF-8"));
    }
    None
}

/// Refuses the text of several records as tfproto prints it, with a comment before each.
pub fn refuse_printed_records(bytes: &[u8]) -> Result<()> {
    let starts_with_heading = bytes.starts_with(b"# record ");
    if !starts_with_heading || memchr::memmem::find(bytes, b"\n# record ").is_none() {
        return Ok(());
    }
    let message = "this is the text of several records, which cannot be read back as records";
    Err(unrecognized(message).with_hint("convert records to jsonl to edit them"))
}
