//! Cuts pieces out of a text and puts others in, laid out like what stands around them.

use std::cell::OnceCell;
use std::ops::Range;

use super::lexer::Lexer;
use super::outline::Entry;
use super::print::Layout;
use crate::schema::TextDialect;

/// What is to be inserted, in both layouts.
pub(super) struct Snippet {
    /// As the printer writes it, with two spaces a level.
    pub lines: String,
    pub inline: String,
}

impl Snippet {
    /// What `print` gives in each layout.
    pub fn printed(print: impl Fn(Layout) -> String) -> Self {
        Self {
            lines: print(Layout::Lines),
            inline: print(Layout::OneLine).trim_end().into(),
        }
    }

    /// The fields in `snippets`, one after another. `None` if there are none.
    pub fn joined(snippets: impl IntoIterator<Item = Self>) -> Option<Self> {
        snippets.into_iter().reduce(|all, next| Self {
            lines: all.lines + &next.lines,
            inline: all.inline + " " + &next.inline,
        })
    }
}

/// What takes the place of a span of a text.
#[derive(Default)]
pub(super) struct Change {
    pub span: Range<usize>,
    pub text: Vec<u8>,
}

/// Makes the changes, which are in order and do not overlap. Gives the one that takes them back.
pub(super) fn apply(source: &mut Vec<u8>, changes: &[Change]) -> Change {
    let (Some(first), Some(last)) = (changes.first(), changes.last()) else {
        return Change::default();
    };
    // Only what lies between the first and the last is copied; the rest moves once at most.
    let span = first.span.start..last.span.end;
    let added: usize = changes.iter().map(|change| change.text.len()).sum();
    let mut text = Vec::with_capacity(span.len() + added);
    let mut done = span.start;
    for change in changes {
        text.extend_from_slice(&source[done..change.span.start]);
        text.extend_from_slice(&change.text);
        done = change.span.end;
    }
    Change {
        span: span.start..span.start + text.len(),
        text: source.splice(span, text).collect(),
    }
}

/// Collects changes to a text. All places are those in the unchanged text.
pub(super) struct Splicer<'s> {
    pub source: &'s [u8],
    newline: &'static [u8],
    outermost: &'s [Entry],
    step: OnceCell<&'s [u8]>,
    changes: Vec<Change>,
}

fn is_blank(byte: &&u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Both count wherever they stand, since both end a comment.
fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'s> Splicer<'s> {
    pub fn new(source: &'s [u8], outermost: &'s [Entry]) -> Self {
        let newline: &[u8] = match source.iter().position(|&byte| byte == b'\n') {
            Some(at) if source[..at].ends_with(b"\r") => b"\r\n",
            None if source.contains(&b'\r') => b"\r",
            _ => b"\n",
        };
        Self {
            source,
            newline,
            outermost,
            step: OnceCell::new(),
            changes: Vec::new(),
        }
    }

    /// One level of indentation.
    fn step(&self) -> &'s [u8] {
        self.step.get_or_init(|| {
            let mut entries = self.outermost.iter();
            let step = entries.find_map(|entry| self.step_inside(entry));
            step.unwrap_or(b"  ")
        })
    }

    /// By how much the first field inside `outer` is indented further.
    fn step_inside(&self, outer: &Entry) -> Option<&'s [u8]> {
        let message = outer.values.first().filter(|value| value.is_message)?;
        let inside = message.inside();
        let inner = Lexer::starting_at(self.source, inside.start, TextDialect::Cpp).position();
        if inner == inside.end {
            return None;
        }
        let outer_indent = self.indent(outer.span.start)?;
        let inner_indent = self.indent(inner)?;
        inner_indent.strip_prefix(outer_indent)
    }

    pub fn replace(&mut self, span: Range<usize>, text: impl Into<Vec<u8>>) {
        let text = text.into();
        self.changes.push(Change { span, text });
    }

    /// Removes an entry or a list's element with its separator. Lines that hold nothing else go
    /// too, and so does a comment at their end.
    pub fn remove(&mut self, span: &Range<usize>) {
        let start = span.start;
        let end = self.after_separator(span.end);
        let cut = match (self.indent(start), self.line_end(end)) {
            (Some(indent), Some(line_end)) => start - indent.len()..self.next_line(line_end),
            (None, Some(_)) => start - self.blanks_before(start)..end,
            (_, None) => start..end + self.blanks_after(end),
        };
        self.replace(cut, "");
    }

    /// Adds a comma after a list's element, unless it has one.
    pub fn add_comma(&mut self, element: &Range<usize>) {
        if self.after_separator(element.end) == element.end {
            self.insert(element.end, ",");
        }
    }

    /// Drops the comma after a list's element, if it has one.
    pub fn drop_comma(&mut self, element: &Range<usize>) {
        let mut end = self.after_separator(element.end);
        if end == element.end {
            return;
        }
        let comma = end - 1;
        // The blanks before a comment stay.
        if self.line_end(end).is_none() {
            end += self.blanks_after(end);
        }
        self.replace(comma..end, "");
    }

    /// Inserts after an entry or element that stays: on new lines if that has its lines to itself.
    pub fn insert_after(&mut self, neighbour: &Range<usize>, snippet: &Snippet) {
        let end = self.after_separator(neighbour.end);
        if let Some(indent) = self.indent(neighbour.start)
            && let Some(line_end) = self.line_end(end)
        {
            let lines = self.indented(snippet, indent);
            self.insert(line_end, [self.newline, &lines].concat());
            return;
        }
        // As in `a: "x"b: 1`, where a new number would run into the name.
        let next = self.source.get(end);
        let touches_name = next.is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_');
        let gap = if touches_name { " " } else { "" };
        self.insert(end, format!(" {}{gap}", snippet.inline));
    }

    /// Inserts before an entry or element that stays, and before the comments above it.
    pub fn insert_before(&mut self, neighbour: &Range<usize>, snippet: &Snippet) {
        let Some(indent) = self.indent(neighbour.start) else {
            self.insert(neighbour.start, format!("{} ", snippet.inline));
            return;
        };
        let line_start = neighbour.start - indent.len();
        let mut at = line_start;
        while let Some(comment) = self.comment_line_above(at) {
            at = comment;
        }
        // Comments at the very top are about the file.
        if at == 0 {
            at = line_start;
        }
        let lines = self.indented(snippet, indent);
        self.insert(at, [&lines, self.newline].concat());
    }

    /// Inserts before the closing brace of a message in which nothing stays.
    pub fn insert_before_closer(&mut self, closer: usize, snippet: &Snippet) {
        if let Some(indent) = self.indent(closer) {
            let lines = self.indented(snippet, &[indent, self.step()].concat());
            self.insert(closer - indent.len(), [&lines, self.newline].concat());
            return;
        }
        let gap = if self.blanks_before(closer) == 0 {
            " "
        } else {
            ""
        };
        self.insert(closer, format!("{gap}{} ", snippet.inline));
    }

    /// Inserts at the end of a text in which nothing stays.
    pub fn append(&mut self, snippet: &Snippet) {
        let end = self.source.len();
        let is_at_line_start = self.indent(end).is_some();
        let gap = if is_at_line_start { b"" } else { self.newline };
        let lines = self.indented(snippet, b"");
        self.insert(end, [gap, &lines, self.newline].concat());
    }

    pub fn insert(&mut self, at: usize, text: impl Into<Vec<u8>>) {
        self.replace(at..at, text);
    }

    /// The changes in order, of which none overlaps another.
    pub fn into_changes(self) -> Vec<Change> {
        let mut changes = self.changes;
        // The sort is stable, so insertions at one place keep their order.
        changes.sort_by_key(|change| (change.span.start, change.span.end));
        let mut done = 0;
        for Change { span, .. } in &mut changes {
            // Two cuts can both claim the blanks between them.
            *span = span.start.max(done)..span.end.max(done);
            done = span.end;
        }
        changes
    }

    /// The snippet's lines in this text's indentation and line ends, without an end to the last.
    fn indented(&self, snippet: &Snippet, indent: &[u8]) -> Vec<u8> {
        let mut lines = Vec::new();
        for line in snippet.lines.lines() {
            let content = line.trim_start();
            let levels = (line.len() - content.len()) / 2;
            let steps = (0..levels).flat_map(|_| self.step()).copied();
            lines.push([indent, &Vec::from_iter(steps), content.as_bytes()].concat());
        }
        lines.join(self.newline)
    }

    /// The position after the `,` or `;` that follows `end`, or else `end`.
    fn after_separator(&self, end: usize) -> usize {
        let rest = Lexer::new(&self.source[end..], TextDialect::Cpp);
        if matches!(rest.peek(), Some(b',' | b';')) {
            end + rest.position() + 1
        } else {
            end
        }
    }

    /// What stands before `at` on its line, if that is blank.
    fn indent(&self, at: usize) -> Option<&'s [u8]> {
        let start = at - self.blanks_before(at);
        if start > 0 && !ends_line(&self.source[start - 1]) {
            return None;
        }
        Some(&self.source[start..at])
    }

    /// Where the line ends, if from `at` on it has nothing but blanks and a comment.
    fn line_end(&self, at: usize) -> Option<usize> {
        let next = at + self.blanks_after(at);
        let rest = &self.source[next..];
        match rest.first() {
            Some(b'#') => Some(next + rest.iter().position(ends_line).unwrap_or(rest.len())),
            Some(byte) if !ends_line(byte) => None,
            _ => Some(next),
        }
    }

    /// The start of the line before the one at `line_start`, if that has just a comment.
    fn comment_line_above(&self, line_start: usize) -> Option<usize> {
        let before = match &self.source[..line_start] {
            [before @ .., b'\r', b'\n'] | [before @ .., _] => before,
            [] => return None,
        };
        let start = before.iter().rposition(ends_line).map_or(0, |end| end + 1);
        let is_comment = before[start..].trim_ascii_start().starts_with(b"#");
        is_comment.then_some(start)
    }

    fn next_line(&self, line_end: usize) -> usize {
        match self.source[line_end..] {
            [] => line_end,
            [b'\r', b'\n', ..] => line_end + 2,
            _ => line_end + 1,
        }
    }

    fn blanks_before(&self, at: usize) -> usize {
        self.source[..at].iter().rev().take_while(is_blank).count()
    }

    fn blanks_after(&self, at: usize) -> usize {
        self.source[at..].iter().take_while(is_blank).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_can_be_taken_back() {
        let change = |span, text: &str| Change {
            span,
            text: text.into(),
        };
        let mut source = b"a: 1 b: 2 c: 3".to_vec();

        let undo = apply(&mut source, &[change(3..4, "100"), change(5..10, "")]);
        assert_eq!(source, b"a: 100 c: 3");

        apply(&mut source, &[undo]);
        assert_eq!(source, b"a: 1 b: 2 c: 3");
    }
}
