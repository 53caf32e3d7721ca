//! Puts a tree of [`Line`]s on a screen: what fits on one line stays on one, in colour if that is wanted.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use tfproto::Value;

use super::{Content, Line};
use crate::terminal::destination::Destination;

/// The same on every terminal, so that outputs can be compared.
const WIDTH: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Label,
    Text,
    Number,
    Word,
    Remark,
    Added,
    Removed,
    Changed,
}

impl Tone {
    pub fn of(value: Value<'_>) -> Self {
        match value {
            Value::String(_) | Value::Bytes(_) => Self::Text,
            Value::Bool(_) | Value::Enum(_) => Self::Word,
            _ => Self::Number,
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Label => AnsiColor::Cyan.on_default(),
            Self::Text | Self::Added => AnsiColor::Green.on_default(),
            Self::Number | Self::Changed => AnsiColor::Yellow.on_default(),
            Self::Word => AnsiColor::Magenta.on_default(),
            Self::Remark => Style::new().dimmed(),
            Self::Removed => AnsiColor::Red.on_default(),
        }
    }
}

/// Pieces of one line, and the room that is left on it.
struct Flat<'t> {
    pieces: Vec<(Option<Tone>, &'t str)>,
    room: usize,
}

impl<'t> Flat<'t> {
    /// Gives `None` once the line is full, having added what fits.
    fn push(&mut self, tone: Option<Tone>, text: &'t str) -> Option<()> {
        let cut = text.char_indices().nth(self.room).map(|(at, _)| at);
        let fitting = &text[..cut.unwrap_or(text.len())];
        self.pieces.push((tone, fitting));
        self.room -= fitting.chars().count();
        cut.is_none().then_some(())
    }

    fn line(&mut self, line: &'t Line) -> Option<()> {
        self.push(Some(Tone::Label), &line.label)?;
        self.push(
            None,
            if matches!(line.content, Content::Scalar(..)) {
                ": "
            } else {
                " "
            },
        )?;
        self.content(&line.content)
    }

    fn content(&mut self, content: &'t Content) -> Option<()> {
        match content {
            Content::Scalar(tone, text) => self.push(Some(*tone), text),
            Content::Block(lines, _) if lines.is_empty() => self.push(None, "{}"),
            Content::Block(lines, _) => {
                self.push(None, "{ ")?;
                lines
                    .iter()
                    .try_for_each(|line| self.line(line).and_then(|()| self.push(None, " ")))?;
                self.push(None, "}")
            }
        }
    }
}

impl Content {
    /// On one line without colour, cut off after `room` characters.
    pub fn flat(&self, room: usize) -> String {
        let mut flat = Flat {
            pieces: Vec::new(),
            room,
        };
        let end = if flat.content(self).is_some() {
            ""
        } else {
            "…"
        };
        flat.pieces
            .iter()
            .map(|(_, text)| text.replace('\n', " "))
            .collect::<String>()
            + end
    }

    fn has_remark(&self) -> bool {
        matches!(self, Self::Block(lines, remark) if remark.is_some() || lines.iter().any(|line| line.content.has_remark()))
    }
}

pub struct Screen<'w> {
    out: &'w mut dyn Write,
    has_colour: bool,
}

impl<'w> Screen<'w> {
    pub fn new(out: &'w mut dyn Write, destination: Destination<'_>) -> Self {
        let has_colour = matches!(destination, Destination::Stdout)
            && AutoStream::auto(io::stdout()).current_choice() == ColorChoice::AlwaysAnsi;
        Self { out, has_colour }
    }

    pub fn paint(&mut self, tone: Option<Tone>, text: &str) -> io::Result<()> {
        match tone.filter(|_| self.has_colour).map(Tone::style) {
            Some(style) => write!(self.out, "{style}{text}{style:#}"),
            None => self.out.write_all(text.as_bytes()),
        }
    }

    /// The rest of a line, as a comment.
    pub fn remark(&mut self, text: &str) -> io::Result<()> {
        self.paint(Some(Tone::Remark), &format!("# {text}"))?;
        self.paint(None, "\n")
    }

    /// A value that needs no label: a message is its fields, without braces.
    pub fn document(&mut self, content: &Content) -> io::Result<()> {
        match content {
            Content::Scalar(tone, text) => self.wrapped(*tone, text, 0, 0),
            Content::Block(lines, remark) => {
                remark.iter().try_for_each(|remark| self.remark(remark))?;
                self.lines(lines, 0)
            }
        }
    }

    pub fn lines(&mut self, lines: &[Line], indent: usize) -> io::Result<()> {
        lines.iter().try_for_each(|line| self.line(line, indent))
    }

    fn line(&mut self, line: &Line, indent: usize) -> io::Result<()> {
        write!(self.out, "{:indent$}", "")?;
        let mut flat = Flat {
            pieces: Vec::new(),
            room: WIDTH.saturating_sub(indent),
        };
        if flat.line(line).is_some() && !line.content.has_remark() {
            flat.pieces
                .iter()
                .try_for_each(|(tone, text)| self.paint(*tone, &text.replace('\n', " ")))?;
            return self.paint(None, "\n");
        }
        self.paint(Some(Tone::Label), &line.label)?;
        match &line.content {
            Content::Scalar(tone, text) => {
                self.paint(None, ": ")?;
                self.wrapped(*tone, text, indent + line.label.chars().count() + 2, indent)
            }
            Content::Block(lines, remark) => {
                match remark {
                    Some(remark) => self
                        .paint(None, " {  ")
                        .and_then(|()| self.remark(remark))?,
                    None => self.paint(None, " {\n")?,
                }
                self.lines(lines, indent + 2)?;
                writeln!(self.out, "{:indent$}}}", "")
            }
        }
    }

    /// The rest of a line that has reached `column`, continued on further ones if need be.
    fn wrapped(
        &mut self,
        tone: Tone,
        text: &str,
        mut column: usize,
        indent: usize,
    ) -> io::Result<()> {
        let hanging = indent + 4;
        for (index, word) in text.split('\n').enumerate() {
            let length = word.chars().count();
            if index > 0 && column + 1 + length > WIDTH {
                write!(self.out, "\n{:hanging$}", "")?;
                column = hanging;
            } else if index > 0 {
                self.paint(None, " ")?;
                column += 1;
            }
            self.paint(Some(tone), word)?;
            column += length;
        }
        self.paint(None, "\n")
    }
}
