//! Turns the line and column at which serde_json stopped into an error that marks the token at
//! fault.

use std::ops::Range;

use super::buffered::TOO_DEEP;
use super::de::{Fault, Reader};
use crate::codec::assemble::{Assembler, blame_open_brace};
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
    let earlier_lines = text
        .split_inclusive('\n')
        .take(cause.line().saturating_sub(1));
    let line_start: usize = earlier_lines.map(str::len).sum();
    let stop = (line_start + cause.column()).min(source.len());
    let error = match reader.fault {
        Some(fault) => explain_refusal(fault, &reader.out, source, stop),
        None => explain_syntax(cause, source, stop),
    };
    reader.out.locate(error)
}

/// For valid JSON that the mapping refuses.
fn explain_refusal(fault: Fault, out: &Assembler<'_>, source: &[u8], stop: usize) -> Error {
    // serde_json may have looked past the value that we refused, and closed its object too.
    let Scan { last, open } = scan(source, stop, b",:}]");
    let error = fault.error.with_excerpt(Excerpt::new(source, last));
    let Some(key) = fault.unknown_key else {
        return error;
    };
    match out.enclosing(|def| def.field_by_json_name(key.as_bytes()).is_some()) {
        Some((owner, _)) => blame_open_brace(error, owner, source, open.last().copied()),
        None => error,
    }
}

/// For what serde_json itself refuses. Of the details, it offers only its wording.
fn explain_syntax(cause: &serde_json::Error, source: &[u8], stop: usize) -> Error {
    let Scan { last, open } = scan(source, stop, b"");
    let with_place = cause.to_string();
    let message = match with_place.rsplit_once(" at line ") {
        Some((message, _)) => message,
        None => &with_place,
    };
    let ends_between_tokens = cause.is_eof() && !message.contains("string");
    if ends_between_tokens && let Some(&bracket) = open.last() {
        let opened = Excerpt::new(source, bracket..bracket + 1).labelled("this is still open");
        return Error::new(ErrorKind::Syntax, "the input ends too early")
            .with_excerpt(Excerpt::new(source, last.end..last.end))
            .with_excerpt(opened);
    }
    let kind = if message == TOO_DEEP {
        ErrorKind::LimitExceeded
    } else {
        ErrorKind::Syntax
    };
    let error = with_syntax_hint(Error::new(kind, message), &source[last.clone()]);
    error.with_excerpt(Excerpt::new(source, last))
}

fn with_syntax_hint(error: Error, token: &[u8]) -> Error {
    match token {
        [b'"', ..] if token.contains(&b'\\') => error.with_hint(WINDOWS_PATH_HINT),
        // The bytes are those of the curly quotes.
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

/// Tokenises loosely up to `stop`. The punctuation in `passed_over` does not count as a last token.
fn scan(source: &[u8], stop: usize, passed_over: &[u8]) -> Scan {
    let mut last = 0..0;
    let mut open = Vec::new();
    // The brackets that have been closed since the last token that counts.
    let mut closed = 0;
    let mut at = 0;
    while at < stop {
        let first = source[at];
        let end = at + token_length(first, &source[at + 1..]);
        if matches!(first, b'}' | b']') {
            closed += 1;
        }
        if !first.is_ascii_whitespace() && !passed_over.contains(&first) {
            last = at..end;
            open.truncate(open.len().saturating_sub(closed));
            closed = 0;
            if matches!(first, b'{' | b'[') {
                open.push(at);
            }
        }
        at = end;
    }
    Scan { last, open }
}

fn token_length(first: u8, rest: &[u8]) -> usize {
    match first {
        b'"' => 1 + string_length(rest),
        _ if is_separator(first) => 1,
        _ => 1 + rest.iter().take_while(|&&byte| !is_separator(byte)).count(),
    }
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"{}[],:\"".contains(&byte)
}

/// The length of a string after its opening quote, up to the closing one or the end of the line.
fn string_length(rest: &[u8]) -> usize {
    let mut is_escaped = false;
    for (index, &byte) in rest.iter().enumerate() {
        if byte == b'\n' || (byte == b'"' && !is_escaped) {
            return index + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    rest.len()
}
