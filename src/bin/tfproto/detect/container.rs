//! Tells the format of an input: whether it holds records, and how a message is spelt.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use tfproto::records::starts_with_header;

use super::outline::start_of;
use crate::decompress::inflating;
use crate::failure::Failure;
use crate::format::{BYTE_ORDER_MARK, InputFormat, OutputFormat, RECORD_HEADING};
use crate::literal;
use crate::source::Stream;

/// A first line that is longer is taken for one JSON message, unless the file's name says otherwise.
const LONGEST_FIRST_LINE: u64 = 32 << 20;

/// The format of the stream, if it is one of records. Nothing of the stream is used up.
pub fn record_format(stream: &mut Stream) -> Option<InputFormat> {
    let compression = stream.compression();
    let name = stream
        .path
        .as_deref()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy();
    let is_named_jsonl = [".jsonl", ".ndjson"].iter().any(|mark| name.contains(mark));
    let is_named_tfrecord = [".tfrec", ".record", "tfevents"]
        .iter()
        .any(|mark| name.contains(mark));
    stream.peek(|stored| {
        let (mut content, mut start) = (inflating(stored, compression), Vec::new());
        content.by_ref().take(12).read_to_end(&mut start).ok()?;
        // The upper half of a length is zero, also in a header that is cut off or damaged elsewhere.
        if starts_with_header(&start)
            || is_named_tfrecord && start.iter().take(8).skip(4).all(|&byte| byte == 0)
        {
            return Some(InputFormat::Tfrecord);
        }
        if start.is_empty() {
            return is_named_jsonl.then_some(InputFormat::Jsonl);
        }
        let start = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&start);
        let text = BufReader::new(start.chain(content).take(LONGEST_FIRST_LINE));
        is_json_lines(text, is_named_jsonl)
            .ok()?
            .then_some(InputFormat::Jsonl)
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
    text.bytes()
        .find(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace))
        .transpose()
}

/// The formats that a single message could be in, the likeliest first.
pub fn formats(bytes: &[u8], name: &str) -> Vec<InputFormat> {
    use InputFormat::{Binary, Hex, Json, Text};
    let start = start_of(&bytes[..bytes.len().min(4096)]);
    if bytes.is_empty() {
        vec![
            if OutputFormat::of_path(Path::new(name)) == Some(OutputFormat::Text) {
                Text
            } else {
                Binary
            },
        ]
    } else if start
        .iter()
        .any(|byte| matches!(byte, ..b'\t' | 0x0E..b' '))
    {
        vec![Binary, Text]
    } else if is_literal(&start) {
        vec![Hex, Text, Binary]
    } else if start.trim_ascii_start().starts_with(b"{") {
        vec![Json, Binary]
    } else {
        vec![Text, Binary]
    }
}

/// Says what is wrong with JSON that holds several messages, but not as `--from jsonl` takes them.
pub fn misshapen_records(bytes: &[u8]) -> Option<Failure> {
    let start = start_of(bytes);
    if start
        .trim_ascii_start()
        .strip_prefix(b"[")
        .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{"))
    {
        let hint = "`jq -c '.[]'` turns it into JSON Lines, which are read as records";
        return Some(Failure::new("this is a JSON array, not a message").with_hint(hint));
    }
    let is_wide = matches!(start, Cow::Owned(_));
    (is_wide && is_json_lines(&*start, false).ok()?).then(|| {
        Failure::new("these JSON Lines are in UTF-16 or UTF-32").with_hint("save them as UTF-8")
    })
}

/// Refuses the text of several records, which would merge into one message.
pub fn printed_records(bytes: &[u8]) -> Option<Failure> {
    let rest = bytes.strip_prefix(RECORD_HEADING.as_bytes())?;
    memchr::memmem::find(rest, format!("\n{RECORD_HEADING}").as_bytes())?;
    let failure =
        Failure::new("this is the text of several records, which cannot be read back as records");
    Some(failure.with_hint(
        "convert records to jsonl to edit them; --from text merges them into one message",
    ))
}

fn is_literal(start: &[u8]) -> bool {
    // `12: 34` is a field that goes by its number.
    let is_numbered_field = start
        .trim_ascii_start()
        .iter()
        .skip_while(|byte| byte.is_ascii_digit())
        .take(2)
        .eq(b": ");
    !is_numbered_field
        && literal::read(start)
            .map_or_else(|fault| fault.bytes_read >= 4, |bytes| !bytes.is_empty())
}
