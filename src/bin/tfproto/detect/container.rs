//! Tells a file of records from a single message, by its start alone.

use std::io::{self, BufRead, BufReader, Read};

use tfproto::records::starts_with_header;

use crate::decompress::inflating;
use crate::format::InputFormat;
use crate::source::Stream;

/// A first line that is longer is taken for one JSON message, unless the file's name says otherwise.
const LONGEST_FIRST_LINE: u64 = 32 << 20;

/// The format of the stream, if it is one of records. Nothing of the stream is used up.
pub fn record_format(stream: &mut Stream) -> Option<InputFormat> {
    let compression = stream.compression();
    let is_named_jsonl = [".jsonl", ".ndjson"].iter().any(|extension| stream.name.contains(extension));
    stream.peek(|stored| {
        let (mut content, mut start) = (inflating(stored, compression), Vec::new());
        content.by_ref().take(12).read_to_end(&mut start).ok()?;
        if starts_with_header(&start) {
            return Some(InputFormat::Tfrecord);
        }
        let text = BufReader::new(start.chain(content).take(LONGEST_FIRST_LINE));
        is_json_lines(text, is_named_jsonl).ok()?.then_some(InputFormat::Jsonl)
    })
}

/// Whether one line holds an object and the next starts another, which no single message does.
fn is_json_lines(mut text: impl BufRead, is_named_jsonl: bool) -> io::Result<bool> {
    if next_visible(&mut text)? != Some(b'{') {
        return Ok(false);
    }
    let mut line = Vec::new();
    text.read_until(b'\n', &mut line)?;
    let line = line.trim_ascii();
    if !matches!(line.first(), Some(b'"' | b'}')) || line.iter().any(|&byte| byte < b'\t') {
        return Ok(false);
    }
    Ok(is_named_jsonl || line.ends_with(b"}") && next_visible(&mut text)? == Some(b'{'))
}

fn next_visible(text: &mut impl BufRead) -> io::Result<Option<u8>> {
    text.bytes().find(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace)).transpose()
}
