//! Puts messages on a screen, in colour if that is wanted.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use tfproto::display::{Pretty, Token};
use tfproto::tensor::Detail;

use crate::terminal::destination::Destination;

/// What the flag `--full` asks for.
pub fn detail(is_full: bool) -> Detail {
    if is_full {
        Detail::Full
    } else {
        Detail::Elided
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

    pub fn paint(&mut self, style: Style, text: &str) -> io::Result<()> {
        if self.has_colour {
            write!(self.out, "{style}{text}{style:#}")
        } else {
            self.plain(text)
        }
    }

    pub fn plain(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(text.as_bytes())
    }

    /// The comment that stands above a record.
    pub fn record_heading(&mut self, place: &str) -> io::Result<()> {
        self.paint(style_of(Token::Remark), &format!("# {place}"))?;
        self.plain("\n")
    }

    pub fn show(&mut self, pretty: Pretty<'_>) -> io::Result<()> {
        pretty.write_tokens(|token, text| self.paint(style_of(token), text))
    }
}

fn style_of(token: Token) -> Style {
    match token {
        Token::Label => AnsiColor::Cyan.on_default(),
        Token::Text => AnsiColor::Green.on_default(),
        Token::Number => AnsiColor::Yellow.on_default(),
        Token::Word => AnsiColor::Magenta.on_default(),
        Token::Remark => Style::new().dimmed(),
        _ => Style::new(),
    }
}
