//! Lays out a report for people: headings, facts and tables that fit the terminal. All text passes
//! through here, so nothing from a file reaches the terminal unescaped.

mod table;

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use unicode_width::UnicodeWidthStr;

pub use table::{Column, Table, shortened};

use crate::failure::Result;
use crate::render::figures::grouped;
use crate::terminal::destination::Destination;
use crate::terminal::printable::printable;

const NARROWEST: usize = 80;
const WIDEST: usize = 140;
const INDENT: &str = "  ";
const LABEL_WIDTH: usize = 12;
const BOLD: &str = "\x1b[1m";
const PLAIN: &str = "\x1b[0m";

pub struct Page {
    text: String,
    width: usize,
    is_styled: bool,
    /// How many rows a ranking shows.
    top: usize,
}

impl Page {
    pub fn new(destination: Destination<'_>, top: usize) -> Self {
        let mut page = Self {
            text: String::new(),
            width: NARROWEST,
            is_styled: false,
            top,
        };
        if let Destination::Stdout = destination {
            page.is_styled = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
            if let Some((columns, _)) = terminal_size::terminal_size_of(io::stdout()) {
                page.width = usize::from(columns.0).clamp(NARROWEST, WIDEST);
            }
        }
        page
    }

    /// How many columns of the terminal a line may take.
    pub fn width(&self) -> usize {
        self.width
    }

    /// A line that is laid out already.
    pub fn row(&mut self, text: &str) {
        self.line(&printable(text));
    }

    pub fn heading(&mut self, title: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        let title = printable(title);
        if self.is_styled {
            self.text += &format!("{BOLD}{title}{PLAIN}\n");
        } else {
            self.text += &format!("{title}\n");
        }
    }

    /// A label and its value, unless that is empty.
    pub fn fact(&mut self, label: &str, value: &str) {
        if !value.is_empty() {
            self.wrap(&format!("{INDENT}{label:LABEL_WIDTH$}"), value.split(' '));
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        self.wrap(INDENT, text.split(' '));
    }

    /// Items with commas between them, on as many lines as they need.
    pub fn enumeration(&mut self, items: &[String]) {
        let Some((last, others)) = items.split_last() else {
            return;
        };
        let mut words: Vec<_> = others.iter().map(|item| format!("{item},")).collect();
        words.push(last.clone());
        self.wrap(INDENT, words.iter());
    }

    /// Fills lines with words. The first starts with `lead`, and the others with as many spaces.
    fn wrap(&mut self, lead: &str, words: impl Iterator<Item: AsRef<str>>) {
        let has_words = |line: &str| line.len() > lead.len();
        let mut line = lead.to_owned();
        for word in words {
            let word = printable(word.as_ref());
            if has_words(&line) && line.width() + word.width() > self.width {
                self.line(&line);
                line = " ".repeat(lead.len());
            }
            line += &format!("{word} ");
        }
        if has_words(&line) {
            self.line(&line);
        }
    }

    fn line(&mut self, line: &str) {
        self.text.push_str(line.trim_end());
        self.text.push('\n');
    }

    pub fn table<const N: usize>(&mut self, table: Table<N>) {
        for line in table.lines(self.width - INDENT.len()) {
            self.line(&format!("{INDENT}{line}"));
        }
    }

    /// The items that a ranking has room for, and the rest.
    pub fn split<'a, T>(&self, items: &'a [T]) -> (&'a [T], &'a [T]) {
        items.split_at(self.top.min(items.len()))
    }

    /// A heading and a table of the first few items, unless there are none.
    pub fn ranking<T, const N: usize>(
        &mut self,
        title: &str,
        columns: [Column; N],
        items: &[T],
        row: impl FnMut(&T) -> [String; N],
    ) {
        if items.is_empty() {
            return;
        }
        let (shown, rest) = self.split(items);
        self.heading(title);
        self.table(Table::new(columns, shown.iter().map(row)));
        self.remainder(rest.len());
    }

    /// Says how many rows were left out, if any were.
    pub fn remainder(&mut self, count: usize) {
        if count > 0 {
            self.paragraph(&format!("… and {} more", grouped(count as u64)));
        }
    }

    pub fn write(self, out: &mut dyn Write) -> Result<()> {
        Ok(out.write_all(self.text.as_bytes())?)
    }
}
