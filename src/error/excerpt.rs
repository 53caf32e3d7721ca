//! The piece of a source line that an error points at, kept so that the source need not be.

use std::ops::Range;

/// How many bytes of a huge line are kept on each side of the marked part, and of that part.
const CONTEXT: usize = 60;

/// One line of text or JSON input, with a part of it marked.
#[derive(Clone, Debug)]
pub struct Excerpt {
    line: usize,
    column: usize,
    text: String,
    marked: Range<usize>,
    label: Option<String>,
}

impl Excerpt {
    /// The line's number, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Where the marked part starts, in characters from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The line, safe to print: cut short with `…` where it is huge, and with U+FFFD in place of
    /// control characters.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of [`text`](Self::text) to underline.
    pub fn marked(&self) -> Range<usize> {
        self.marked.clone()
    }

    /// Why a related place is shown.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    pub(crate) fn new(source: &[u8], span: Range<usize>) -> Self {
        let start = span.start.min(source.len());
        let line = 1 + source[..start]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        let line_start = source[..start]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(0, |at| at + 1);
        let line_length = source[start..]
            .iter()
            .position(|byte| b"\r\n".contains(byte));
        let line_end = line_length.map_or(source.len(), |length| start + length);

        let is_continuation = |byte: &u8| byte & 0xC0 == 0x80;
        let boundary = |at: usize| {
            at + source[at..line_end]
                .iter()
                .take(3)
                .take_while(|byte| is_continuation(byte))
                .count()
        };
        let end = boundary(span.end.clamp(start, line_end).min(start + CONTEXT));
        let from = boundary(line_start.max(start.saturating_sub(CONTEXT))).min(start);
        let to = boundary(line_end.min(end + CONTEXT));

        let mut text = String::from(if from > line_start { "…" } else { "" });
        let mut append = |part: Range<usize>| {
            let printable = |c: char| {
                if c.is_control() && c != '\t' {
                    char::REPLACEMENT_CHARACTER
                } else {
                    c
                }
            };
            text.extend(
                String::from_utf8_lossy(&source[part])
                    .chars()
                    .map(printable),
            );
            text.len()
        };
        let marked = append(from..start)..append(start..end);
        append(end..to);
        if to < line_end {
            text.push('…');
        }
        let column = 1 + source[line_start..start]
            .iter()
            .filter(|byte| !is_continuation(byte))
            .count();
        Self {
            line,
            column,
            text,
            marked,
            label: None,
        }
    }

    pub(super) fn move_down(&mut self, lines: usize) {
        self.line += lines;
    }

    pub(crate) fn labelled(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let excerpt = Excerpt::new("a\r\né: oops\r\nb".as_bytes(), 7..11);
        assert_eq!((excerpt.line(), excerpt.column()), (2, 4));
        assert_eq!(excerpt.text(), "é: oops");
        assert_eq!(&excerpt.text()[excerpt.marked()], "oops");
    }

    #[test]
    fn a_huge_line_is_cut_on_both_sides() {
        let source = format!("{}oops{}", "é".repeat(500), "é".repeat(500));
        let excerpt = Excerpt::new(source.as_bytes(), 1000..1004);
        assert_eq!(
            excerpt.text(),
            format!("…{}oops{}…", "é".repeat(30), "é".repeat(30))
        );
        assert_eq!(excerpt.column(), 501);
    }
}
