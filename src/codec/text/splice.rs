//! Cuts pieces out of a text and puts others in, laid out like what stands around them.

use std::ops::Range;

use super::lexer::Lexer;
use super::outline::Entry;

/// What is to be inserted, in both layouts.
pub(super) struct Snippet {
    /// As the printer writes it, with two spaces a level.
    pub lines: String,
    pub inline: String,
}

pub(super) struct Splicer<'s> {
    pub source: &'s [u8],
    newline: &'static [u8],
    /// One level of indentation.
    step: &'s [u8],
    changes: Vec<(Range<usize>, Vec<u8>)>,
}

fn is_blank(byte: &&u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

impl<'s> Splicer<'s> {
    pub fn new(source: &'s [u8], outermost: &[Entry<'_>]) -> Self {
        let newline: &[u8] = match source.iter().position(|&byte| byte == b'\n') {
            Some(at) if source[..at].ends_with(b"\r") => b"\r\n",
            None if source.contains(&b'\r') => b"\r",
            _ => b"\n",
        };
        let mut splicer = Self {
            source,
            newline,
            step: b"  ",
            changes: Vec::new(),
        };
        let step_inside = |outer: &Entry<'_>| {
            let inner = outer.values.first()?.entries.first()?;
            splicer
                .indent(inner.span.start)?
                .strip_prefix(splicer.indent(outer.span.start)?)
        };
        splicer.step = outermost
            .iter()
            .find_map(step_inside)
            .unwrap_or(splicer.step);
        splicer
    }

    pub fn replace(&mut self, span: Range<usize>, text: impl Into<Vec<u8>>) {
        self.changes.push((span, text.into()));
    }

    /// Removes an entry or a list's element with its separator. Lines that hold nothing else go
    /// too, and so does a comment at their end.
    pub fn remove(&mut self, span: &Range<usize>) {
        let (start, end) = (span.start, self.after_separator(span.end));
        let cut = match (self.indent(start), self.line_end(end)) {
            (Some(indent), Some(line_end)) => start - indent.len()..self.next_line(line_end),
            (None, Some(_)) => start - self.blanks_before(start)..end,
            (_, None) => start..end + self.blanks_after(end),
        };
        self.replace(cut, "");
    }

    /// Adds or drops the comma after a list's element.
    pub fn set_comma(&mut self, element: &Range<usize>, is_wanted: bool) {
        match self.after_separator(element.end) {
            end if end == element.end && is_wanted => self.replace(end..end, ","),
            end if end > element.end && !is_wanted => {
                let blanks = if self.line_end(end).is_none() {
                    self.blanks_after(end)
                } else {
                    0
                };
                self.replace(end - 1..end + blanks, "");
            }
            _ => {}
        }
    }

    /// Inserts after an entry or element that stays: on new lines if that has its lines to itself.
    pub fn insert_after(&mut self, neighbour: &Range<usize>, snippet: &Snippet) {
        let end = self.after_separator(neighbour.end);
        match self.indent(neighbour.start).zip(self.line_end(end)) {
            Some((indent, at)) => self.replace(
                at..at,
                [self.newline, &self.indented(snippet, indent)].concat(),
            ),
            None => {
                let touches_name = self
                    .source
                    .get(end)
                    .is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_');
                self.replace(
                    end..end,
                    format!(" {}{}", snippet.inline, if touches_name { " " } else { "" }),
                );
            }
        }
    }

    /// Inserts into a message in which nothing stays: before its closing brace, or at the end of the text.
    pub fn insert_last(&mut self, closer: Option<usize>, snippet: &Snippet) {
        match closer.map(|closer| (closer, self.indent(closer))) {
            Some((closer, Some(indent))) => {
                let (at, lines) = (
                    closer - indent.len(),
                    self.indented(snippet, &[indent, self.step].concat()),
                );
                self.replace(at..at, [&lines, self.newline].concat());
            }
            Some((closer, None)) => {
                let gap = if self.blanks_before(closer) == 0 {
                    " "
                } else {
                    ""
                };
                self.replace(closer..closer, format!("{gap}{} ", snippet.inline));
            }
            None => {
                let end = self.source.len();
                let gap = if self.indent(end).is_some() {
                    b""
                } else {
                    self.newline
                };
                self.replace(
                    end..end,
                    [gap, &self.indented(snippet, b""), self.newline].concat(),
                );
            }
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.changes.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut done) = (Vec::with_capacity(self.source.len()), 0);
        for (span, replacement) in self.changes {
            // Two cuts can both claim the blanks between them.
            text.extend_from_slice(&self.source[done..span.start.max(done)]);
            text.extend(replacement);
            done = done.max(span.end);
        }
        text.extend_from_slice(&self.source[done..]);
        text
    }

    fn indented(&self, snippet: &Snippet, indent: &[u8]) -> Vec<u8> {
        let indent_line = |line: &str| {
            let content = line.trim_start();
            [
                indent,
                &self.step.repeat((line.len() - content.len()) / 2),
                content.as_bytes(),
            ]
            .concat()
        };
        snippet
            .lines
            .lines()
            .map(indent_line)
            .collect::<Vec<_>>()
            .join(self.newline)
    }

    /// The position after the `,` or `;` that follows `end`, or else `end`.
    fn after_separator(&self, end: usize) -> usize {
        let rest = Lexer::new(&self.source[end..]);
        if matches!(rest.peek(), Some(b',' | b';')) {
            end + rest.position() + 1
        } else {
            end
        }
    }

    /// What stands before `at` on its line, if that is blank.
    fn indent(&self, at: usize) -> Option<&'s [u8]> {
        let start = at - self.blanks_before(at);
        (start == 0 || self.source[start - 1] == self.last_of_newline())
            .then(|| &self.source[start..at])
    }

    /// Where the line ends, if from `at` on it has nothing but blanks and a comment.
    fn line_end(&self, at: usize) -> Option<usize> {
        let rest = &self.source[at + self.blanks_after(at)..];
        if !matches!(rest, [] | [b'#', ..] | [b'\r', b'\n', ..])
            && rest[0] != self.last_of_newline()
        {
            return None;
        }
        let line = rest
            .split(|&byte| byte == self.last_of_newline())
            .next()
            .unwrap_or(rest);
        Some(self.source.len() - rest.len() + line.strip_suffix(b"\r").unwrap_or(line).len())
    }

    fn next_line(&self, line_end: usize) -> usize {
        let newline = self.source[line_end..]
            .iter()
            .position(|&byte| byte == self.last_of_newline());
        newline.map_or(self.source.len(), |at| line_end + at + 1)
    }

    fn last_of_newline(&self) -> u8 {
        self.newline[self.newline.len() - 1]
    }

    fn blanks_before(&self, at: usize) -> usize {
        self.source[..at].iter().rev().take_while(is_blank).count()
    }

    fn blanks_after(&self, at: usize) -> usize {
        self.source[at..].iter().take_while(is_blank).count()
    }
}
