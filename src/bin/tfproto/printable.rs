//! Keeps text from a file from steering the terminal that shows it.

use std::borrow::Cow;

/// `text` with its control characters escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    // The second kind reorders the text around it.
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}
