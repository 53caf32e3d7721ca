//! The fields of a text that its type does not describe: reserved names, which are skipped, and
//! numbers, which are how unknown fields are printed.

use std::ops::Range;

use super::lexer::Number;
use super::parse::Parser;
use super::print_unknown::GUESS_DEPTH;
use crate::error::{Error, ErrorKind, Result};
use crate::wire::{MAX_NUMBER, Payload};

/// An excerpt costs a pass over the source, so a name that is everywhere is not reported everywhere.
const MOST_WARNINGS: usize = 20;

impl Parser<'_, '_, '_> {
    /// Skips the value of the field whose reserved name stands at `name`.
    pub(super) fn skip_reserved(&mut self, name: Range<usize>) -> Result<()> {
        if self.warnings.len() < MOST_WARNINGS {
            let (owner, text) = (&self.out.def().full_name, self.lexer.text(name.clone()));
            let mut warning = Error::new(
                ErrorKind::DataLoss,
                format!("`{text}` is a reserved name in {owner}, and is skipped"),
            );
            if self.warnings.len() + 1 == MOST_WARNINGS {
                warning =
                    warning.with_hint("any further reserved names are skipped without a warning");
            }
            self.warnings
                .push(self.out.locate(self.lexer.point(warning, name)));
        }
        self.skip_after_name(self.out.depth())
    }

    fn skip_after_name(&mut self, depth: usize) -> Result<()> {
        let has_colon = self.lexer.eat(b':');
        match self.lexer.eat(b'[') {
            true => self.list(|parser| parser.skip_value(depth, has_colon)),
            false => self.skip_value(depth, has_colon),
        }
    }

    fn skip_value(&mut self, depth: usize, may_be_scalar: bool) -> Result<()> {
        let start = self.lexer.position();
        if let Some(closer) = self.opener() {
            return self.block(start, closer, depth, |parser| {
                if parser.lexer.peek() == Some(b'[') {
                    parser.lexer.bracketed_name()?;
                } else if parser.lexer.identifier().is_none() && parser.lexer.number()?.is_none() {
                    return Err(parser.lexer.expected("a field's name"));
                }
                parser.skip_after_name(depth + 1)
            });
        }
        if !may_be_scalar {
            return Err(self.lexer.expected("`:` or `{`"));
        }
        if self.lexer.string(&mut self.scratch)?.is_some() {
            return Ok(());
        }
        self.lexer.eat(b'-');
        match self.lexer.number()?.is_some() || self.lexer.identifier().is_some() {
            true => Ok(()),
            false => Err(self.lexer.expected("a value")),
        }
    }

    /// Reads each field up to `closer`, in a block that lies inside `depth` others.
    fn block(
        &mut self,
        brace: usize,
        closer: u8,
        depth: usize,
        mut field: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        // The printer may show some levels inside the unknown bytes of the deepest message.
        let limits = self.out.schema.limits();
        if depth >= limits.max_depth() + GUESS_DEPTH {
            return Err(self.lexer.point(limits.too_deep(), brace..brace + 1));
        }
        while !self.is_closed(Some(closer), Some(brace))? {
            field(self)?;
            let _ = self.lexer.eat(b';') || self.lexer.eat(b',');
        }
        Ok(())
    }

    pub(super) fn numbered_field(&mut self) -> Result<()> {
        self.numbered_field_at(self.out.depth())
    }

    fn numbered_field_at(&mut self, depth: usize) -> Result<()> {
        let start = self.lexer.position();
        let number = match self.lexer.number()? {
            Some(Number::Decimal(Some(number), _)) if (1..=MAX_NUMBER.into()).contains(&number) => {
                number as u32
            }
            Some(_) => {
                return Err(self
                    .lexer
                    .error("this is not a field's number", self.lexer.since(start)));
            }
            None => {
                return Err(self
                    .lexer
                    .expected("a field's number, inside a numbered field"));
            }
        };
        let has_colon = self.lexer.eat(b':');
        let start = self.lexer.position();
        if let Some(closer) = self.opener() {
            let frame = self.out.unknown().open(number, 0);
            self.block(start, closer, depth, |parser| {
                parser.numbered_field_at(depth + 1)
            })?;
            self.out.unknown().close(frame);
            return Ok(());
        }
        if !has_colon {
            return Err(self.lexer.expected("`:` or `{`"));
        }
        // The width of a hexadecimal number is all that tells its wire type.
        let payload = match self.lexer.string(&mut self.scratch)? {
            Some(bytes) => Payload::Delimited(bytes),
            None => match self.lexer.number()? {
                Some(Number::Decimal(Some(bits), _)) => Payload::Varint(bits),
                Some(Number::OtherBase(Some(bits), [_, b'x', digits @ ..]))
                    if digits.len() == 8 =>
                {
                    Payload::Fixed32(bits as u32)
                }
                Some(Number::OtherBase(Some(bits), [_, b'x', digits @ ..]))
                    if digits.len() == 16 =>
                {
                    Payload::Fixed64(bits)
                }
                _ => {
                    let error = self.lexer.error(
                        "a numbered field cannot have this value",
                        self.lexer.since(start),
                    );
                    return Err(error.with_hint(
                        "it takes an unsigned integer, 0x and 8 or 16 digits, a string, or `{ … }`",
                    ));
                }
            },
        };
        self.out.unknown().field(number, payload);
        Ok(())
    }
}
