//! Guesses what went wrong in a text that does not parse.

pub(super) fn first_character(bytes: &[u8]) -> Option<char> {
    let longest = &bytes[..bytes.len().min(4)];
    longest.utf8_chunks().next()?.valid().chars().next()
}

/// What the writer of a text may have meant, whose `rest` starts with an unexpected token.
pub(super) fn hint_at_unexpected(rest: &[u8]) -> Option<String> {
    let hint = match (rest, first_character(rest)?) {
        ([b'/', b'/' | b'*', ..], _) => "a comment starts with `#`",
        ([b'$', b'{', ..] | [b'{', b'{', ..], _) => {
            "this looks like a template's placeholder; fill it in first"
        }
        ([b'<', b'<', ..], _) => "only an ApiDef has `<<END` strings; put this one in quotes",
        (_, '=') => "a field is written `name: value`",
        (_, '“' | '”' | '‘' | '’') => "a string needs straight quotes",
        (_, odd) if odd.is_whitespace() || matches!(odd, '\u{200B}' | '\u{FEFF}') => {
            let code = u32::from(odd);
            return Some(format!(
                "this is the invisible character U+{code:04X}; replace it with a space"
            ));
        }
        _ => return None,
    };
    Some(hint.into())
}

pub(super) const STRAY_QUOTE: &str =
    "a quote ended the string early; remove it, or write a backslash before it";

/// Whether the line of `at` has a string that ends before there, at a quote that seems to have been
/// meant as a part of it.
///
/// The sign is a later quote that opens a string where no value can start. As that is also how a
/// missing colon looks, the early quote has to touch what follows, or the quotes must not pair up.
pub(super) fn follows_stray_quote(source: &[u8], at: usize) -> bool {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let line_start = source[..at]
        .iter()
        .rposition(is_line_end)
        .map_or(0, |end| end + 1);
    let mut lines = source[line_start..].split(is_line_end);
    let line = lines.next().unwrap_or_default();

    let mut previous_end = None;
    let mut from = 0;
    while let Some(start) = next_quote(line, from) {
        let end = string_end(line, start);
        if let Some(previous_end) = previous_end {
            if line_start + previous_end > at {
                return false;
            }
            let between: &[u8] = &line[previous_end..start];
            let is_stray = match between.trim_ascii_end() {
                [.., b':' | b'[' | b','] => false,
                // Strings may be adjacent, so this is only odd in `"a""`.
                [] => between.is_empty() && end.is_none(),
                [first, ..] => end.is_none() || !first.is_ascii_whitespace(),
            };
            if is_stray {
                return true;
            }
        }
        let Some(end) = end else {
            return false;
        };
        previous_end = Some(end);
        from = end;
    }
    false
}

/// The next quote from `from` on, unless a comment starts before it.
fn next_quote(line: &[u8], from: usize) -> Option<usize> {
    let next = from + memchr::memchr3(b'"', b'\'', b'#', &line[from..])?;
    (line[next] != b'#').then_some(next)
}

/// The position after the string that opens at `start`, if it closes on this line.
fn string_end(line: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        match *line.get(at)? {
            b'\\' => at += 2,
            byte if byte == line[start] => return Some(at + 1),
            _ => at += 1,
        }
    }
}
