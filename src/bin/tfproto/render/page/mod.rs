//! Lays out a report for people: headings, facts and tables that fit the terminal. All text passes
//! through here, so nothing from a file reaches the terminal unescaped.

mod table;

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use unicode_width::UnicodeWidthStr;

pub use table::{Column, Table};

use crate::failure::Result;
use crate::render::figures::grouped;
use crate::terminal::destination::Destination;
use crate::terminal::printable::printable;

const NARROWEST: usize = 80;
const WIDEST: usize = 140;
const INDENT: &str = "  ";
const LABEL_WIDTH: usize = 12;

pub struct Page {
    text: String,
    width: usize,
    is_styled: bool,
    /// How many rows a ranking shows.
    top: usize,
}

impl Page {
    pub fn new(destination: Destination<'_>, top: usize) -> Self {
        let is_stdout = matches!(destination, Destination::Stdout);
        let columns = terminal_size::terminal_size_of(io::stdout()).filter(|_| is_stdout);
        let width = columns.map_or(NARROWEST, |(columns, _)| {
            usize::from(columns.0).clamp(NARROWEST, WIDEST)
        });
        let is_styled = is_stdout && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        Self {
            text: String::new(),
            width,
            is_styled,
            top,
        }
    }

    pub fn heading(&mut self, title: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        let (bold, plain) = if self.is_styled {
            ("\x1b[1m", "\x1b[0m")
        } else {
            ("", "")
        };
        self.text += &format!("{bold}{}{plain}\n", printable(title));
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
        let comma = |index: usize| if index + 1 < items.len() { "," } else { "" };
        self.wrap(
            INDENT,
            items
                .iter()
                .enumerate()
                .map(|(index, item)| format!("{item}{}", comma(index))),
        );
    }

    fn wrap(&mut self, lead: &str, words: impl Iterator<Item: AsRef<str>>) {
        let mut line = lead.to_owned();
        for word in words {
            let word = printable(word.as_ref());
            if line.len() > lead.len() && line.width() + word.width() > self.width {
                self.line(&line);
                line = " ".repeat(lead.len());
            }
            line += &format!("{word} ");
        }
        if line.len() > lead.len() {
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
