//! Turns the line and column at which serde_json stopped into an error that marks the token at fault.

use std::ops::Range;

use super::de::{Fault, Reader};
use crate::codec::assemble::blame_open_brace;
use crate::codec::source::WINDOWS_PATH_HINT;
use crate::error::{Error, ErrorKind, Excerpt};

pub(super) fn not_utf8(source: &[u8], at: usize) -> Error {
    Error::new(ErrorKind::Syntax, "JSON has to be UTF-8")
        .with_excerpt(Excerpt::new(source, at..at + 1))
        .with_hint("save the file as UTF-8")
}

#[cold]
pub(super) fn explain(reader: Reader<'_>, cause: &serde_json::Error, text: &str) -> Error {
    let source = text.as_bytes();
    let line_start: usize = text
        .split_inclusive('\n')
        .take(cause.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let stop = (line_start + cause.column()).min(source.len());
    let Scan { last, open } = scan(source, stop, reader.fault.is_some());

    let error = match reader.fault {
        Some(Fault { error, unknown_key }) => {
            let error = error.with_excerpt(Excerpt::new(source, last));
            match unknown_key.and_then(|key| {
                reader
                    .out
                    .enclosing(|def| def.field_by_json_name(key.as_bytes()).is_some())
            }) {
                Some((owner, _)) => blame_open_brace(error, owner, source, open.last().copied()),
                None => error,
            }
        }
        None => {
            let message = cause.to_string();
            let message = message
                .rsplit_once(" at line ")
                .map_or(&*message, |(message, _)| message);
            match open
                .last()
                .filter(|_| cause.is_eof() && !message.contains("string"))
            {
                Some(&bracket) => Error::new(ErrorKind::Syntax, "the input ends too early")
                    .with_excerpt(Excerpt::new(source, last.end..last.end))
                    .with_excerpt(
                        Excerpt::new(source, bracket..bracket + 1).labelled("this is still open"),
                    ),
                None => {
                    let kind = if message.contains("the limit") {
                        ErrorKind::LimitExceeded
                    } else {
                        ErrorKind::Syntax
                    };
                    with_syntax_hint(Error::new(kind, message), &source[last.clone()])
                        .with_excerpt(Excerpt::new(source, last))
                }
            }
        }
    };
    reader.out.locate(error)
}

fn with_syntax_hint(error: Error, token: &[u8]) -> Error {
    match token {
        [b'"', ..] if token.contains(&b'\\') => error.with_hint(WINDOWS_PATH_HINT),
        [b'\'', ..] | [0xE2, 0x80, 0x98..=0x9D, ..] => {
            error.with_hint("a string in JSON needs straight double quotes")
        }
        [b'/' | b'#', ..] => error.with_hint("JSON has no comments"),
        b"NaN" | b"Infinity" | b"-Infinity" => error.with_hint("put it in quotes"),
        _ => error,
    }
}

struct Scan {
    /// The last token that starts before the stop.
    last: Range<usize>,
    /// Where the brackets are that are open there.
    open: Vec<usize>,
}

/// Tokenises loosely up to `stop`. serde_json may have looked past a value that we refused, and
/// closed its object too, so `wants_value` passes over such punctuation.
fn scan(source: &[u8], stop: usize, wants_value: bool) -> Scan {
    let (mut last, mut open, mut closed, mut at) = (0..0, Vec::new(), 0, 0);
    while at < stop {
        let (first, rest) = (source[at], &source[at + 1..]);
        let length = 1 + match first {
            b'"' => string_length(rest),
            _ if is_separator(first) => 0,
            _ => rest.iter().take_while(|&&byte| !is_separator(byte)).count(),
        };
        closed += usize::from(matches!(first, b'}' | b']'));
        if !(first.is_ascii_whitespace() || wants_value && b",:}]".contains(&first)) {
            last = at..at + length;
            open.truncate(open.len().saturating_sub(std::mem::take(&mut closed)));
            open.extend(matches!(first, b'{' | b'[').then_some(at));
        }
        at += length;
    }
    Scan { last, open }
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"{}[],:\"".contains(&byte)
}

/// The length of a string after its opening quote, up to the closing one or the end of the line.
fn string_length(rest: &[u8]) -> usize {
    let mut is_escaped = false;
    let end = rest.iter().position(|&byte| {
        let ends = byte == b'\n' || byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    });
    end.map_or(rest.len(), |end| end + 1)
}
