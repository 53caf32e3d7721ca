//! Parses the text format: all that C++ and Python print or accept, and numbered fields besides.

use std::ops::Range;

use super::lexer::{Lexer, Number};
use super::outline::Outline;
use crate::codec::assemble::{Assembler, blame_open_brace};
use crate::codec::float::narrow;
use crate::codec::source::WINDOWS_PATH_HINT;
use crate::error::{Error, ErrorKind, Excerpt, Result};
use crate::message::DynamicMessage;
use crate::schema::{FieldDef, Kind, MessageDef, MessageType, Schema, WellKnown};

pub(super) fn parse<'a>(
    ty: &'a MessageType,
    source: &[u8],
    outline: Option<&mut Outline<'a>>,
) -> Result<(DynamicMessage, Vec<Error>)> {
    let mut parser = Parser::new(ty.schema(), ty.def(), source, outline);
    parser
        .fields(None)
        .map_err(|error| parser.out.locate(error))?;
    Ok((parser.out.finish()?, parser.warnings))
}

/// A message of `field`'s type in which just that field is set, to a value or list spelt as in text.
pub(crate) fn parse_field_value(
    schema: &Schema,
    field: &FieldDef,
    value: &str,
) -> Result<DynamicMessage> {
    let mut parser = Parser::new(
        schema,
        schema.message_def(field.owner),
        value.as_bytes(),
        None,
    );
    parser.values(field)?;
    if parser.lexer.peek().is_some() {
        return Err(parser.lexer.expected("the end of the value"));
    }
    // A value on a command line has no place for warnings, and nothing in it should go unsaid.
    parser
        .warnings
        .into_iter()
        .next()
        .map_or_else(|| parser.out.finish(), Err)
}

pub(super) struct Parser<'a, 's, 'm> {
    pub lexer: Lexer<'s>,
    pub out: Assembler<'a>,
    pub scratch: Vec<u8>,
    pub warnings: Vec<Error>,
    outline: Option<&'m mut Outline<'a>>,
}

impl<'a, 's, 'm> Parser<'a, 's, 'm> {
    fn new(
        schema: &'a Schema,
        def: &'a MessageDef,
        source: &'s [u8],
        outline: Option<&'m mut Outline<'a>>,
    ) -> Self {
        let out = Assembler::new(schema, def, (source.len() / 3).min(1 << 24));
        Self {
            lexer: Lexer::new(source),
            out,
            scratch: Vec::new(),
            warnings: Vec::new(),
            outline,
        }
    }

    /// The fields of the open message, up to and with `closer`, or else to the end of the input.
    fn fields(&mut self, closer: Option<u8>) -> Result<()> {
        let def = self.out.def();
        let mut likely = 0;
        while !self.is_closed(closer, self.out.open_brace())? {
            let start = self.lexer.position();
            let field = self.field_name(def, likely)?;
            if let Some(field) = field {
                self.out.select(Some(field));
                self.out
                    .check_unset(field)
                    .map_err(|error| self.lexer.point(error, self.lexer.since(start)))?;
                if !self.lexer.eat(b':') && !field.kind.is_message() {
                    return Err(self.lexer.expected("`:`"));
                }
                self.values(field)?;
                self.out.select(None);
                likely = usize::from(field.index) + usize::from(!field.is_repeated());
            }
            if let Some(outline) = &mut self.outline {
                outline.end_entry(field, self.lexer.since(start));
            }
            let _ = self.lexer.eat(b';') || self.lexer.eat(b',');
        }
        Ok(())
    }

    /// Takes `closer` if it comes next. Another closer, or the end of the input, is an error.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_closed(&mut self, closer: Option<u8>, brace: Option<usize>) -> Result<bool> {
        match self.lexer.peek() {
            next if next == closer => Ok(closer.is_none_or(|closer| self.lexer.eat(closer))),
            None | Some(b'}' | b'>') => Err(self.badly_closed(closer, brace)),
            _ => Ok(false),
        }
    }

    #[cold]
    fn badly_closed(&self, closer: Option<u8>, brace: Option<usize>) -> Error {
        let Some((closer, brace)) = closer.zip(brace) else {
            return self
                .lexer
                .expected("a field's name")
                .with_hint("no brace is open here");
        };
        let opened =
            Excerpt::new(self.lexer.source, brace..brace + 1).labelled("this brace is still open");
        self.lexer
            .expected(&format!("`{}`", char::from(closer)))
            .with_excerpt(opened)
    }

    /// Reads a field's name. What is no field of the type is dealt with here, value and all.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field_name(&mut self, def: &'a MessageDef, likely: usize) -> Result<Option<&'a FieldDef>> {
        if let Some(field) = def
            .fields
            .get(likely)
            .filter(|field| self.lexer.eat_identifier(field.text_name.as_bytes()))
        {
            return Ok(Some(field));
        }
        let start = self.lexer.position();
        match self.lexer.identifier() {
            Some(name) => def
                .field_by_name(name)
                .map_or_else(|| self.other_name(name, start), |field| Ok(Some(field))),
            None => self.other_field(),
        }
    }

    #[cold]
    fn other_name(&mut self, name: &[u8], start: usize) -> Result<Option<&'a FieldDef>> {
        let (def, span) = (self.out.def(), self.lexer.since(start));
        if def
            .reserved
            .names
            .iter()
            .any(|reserved| reserved.as_bytes() == name)
        {
            return self.skip_reserved(span).map(|()| None);
        }
        let error = self.lexer.point(
            def.no_such_field(&String::from_utf8_lossy(name), |field| &field.text_name),
            span,
        );
        Err(
            match self.out.enclosing(|def| def.field_by_name(name).is_some()) {
                Some((owner, brace)) => blame_open_brace(error, owner, self.lexer.source, brace),
                None => error,
            },
        )
    }

    /// An extension, the payload of an `Any`, or a numbered field.
    #[cold]
    fn other_field(&mut self) -> Result<Option<&'a FieldDef>> {
        let (def, start) = (self.out.def(), self.lexer.position());
        match self.lexer.peek() {
            Some(b'[') => {}
            Some(b'0'..=b'9') => return self.numbered_field().map(|()| None),
            _ => return Err(self.lexer.expected("a field's name")),
        }
        let name = self.lexer.bracketed_name()?;
        let span = self.lexer.since(start);
        if def.well_known == Some(WellKnown::Any) {
            return self.any_payload(&name, span).map(|()| None);
        }
        let name = format!("[{name}]");
        let field = def.field_by_name(name.as_bytes());
        field.map(Some).ok_or_else(|| {
            self.lexer
                .point(def.no_such_field(&name, |field| &field.text_name), span)
        })
    }

    fn any_payload(&mut self, url: &str, span: Range<usize>) -> Result<()> {
        let (schema, any) = (self.out.schema, self.out.def());
        let is_encoded = |escape: &str| {
            escape
                .as_bytes()
                .first_chunk::<2>()
                .is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit))
        };
        if url.starts_with('/') || !url.split('%').skip(1).all(is_encoded) {
            return Err(self.lexer.error("this is not a type's URL", span));
        }
        let point = |error| self.lexer.point(error, span.clone());
        let id = schema.resolve_url(url).map_err(point)?;
        any.fields
            .iter()
            .try_for_each(|field| self.out.check_unset(field))
            .map_err(point)?;
        self.out.bytes(any.field(0), url.as_bytes());
        self.lexer.eat(b':');
        let start = self.lexer.position();
        self.message(|out| out.enter_payload(schema.message_def(id), Some(start)))?;
        self.mark_value(start);
        Ok(())
    }

    /// One value, or for a repeated field also a list in brackets.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn values(&mut self, field: &'a FieldDef) -> Result<()> {
        if !(field.is_repeated() && self.lexer.eat(b'[')) {
            return self.value(field);
        }
        self.list(|parser| parser.value(field))
    }

    /// The rest of a list whose `[` has been taken.
    pub fn list(&mut self, mut element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.lexer.eat(b']') {
            return Ok(());
        }
        loop {
            element(self)?;
            if self.lexer.eat(b']') {
                return Ok(());
            }
            if !self.lexer.eat(b',') {
                return Err(self.lexer.expected("`,` or `]`"));
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, field: &'a FieldDef) -> Result<()> {
        let start = self.lexer.position();
        match field.kind {
            Kind::Message | Kind::Group => self.message(|out| out.enter(field, Some(start)))?,
            Kind::String | Kind::Bytes => self.string(field)?,
            _ => self.number(field)?,
        }
        self.mark_value(start);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn message(&mut self, enter: impl FnOnce(&mut Assembler<'a>) -> Result<()>) -> Result<()> {
        let start = self.lexer.position();
        let closer = self.opener().ok_or_else(|| self.expected_value("`{`"))?;
        enter(&mut self.out).map_err(|error| self.lexer.point(error, start..start + 1))?;
        self.fields(Some(closer))?;
        self.out
            .leave()
            .map_err(|error| self.lexer.point(error, start..start + 1))
    }

    /// Takes an opening brace, if one comes next, and gives the one that closes it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn opener(&mut self) -> Option<u8> {
        if self.lexer.eat(b'{') {
            Some(b'}')
        } else {
            self.lexer.eat(b'<').then_some(b'>')
        }
    }

    #[inline]
    fn string(&mut self, field: &FieldDef) -> Result<()> {
        let start = self.lexer.position();
        let Some(bytes) = self.lexer.string(&mut self.scratch)? else {
            return Err(self.expected_string());
        };
        if field.checked_utf8 && !bytes.is_ascii() && simdutf8::basic::from_utf8(bytes).is_err() {
            return Err(self.not_utf8(field, self.lexer.since(start)));
        }
        self.out.bytes(field, bytes);
        Ok(())
    }

    #[cold]
    fn not_utf8(&self, field: &FieldDef, span: Range<usize>) -> Error {
        let error = Error::new(
            ErrorKind::InvalidValue,
            format!("the string in {} is not UTF-8", field.full_name),
        );
        let is_escaped = str::from_utf8(&self.lexer.source[span.clone()]).is_ok();
        self.lexer.point(
            if is_escaped {
                error
            } else {
                error.with_hint("save the file as UTF-8")
            },
            span,
        )
    }

    #[cold]
    fn expected_string(&self) -> Error {
        let error = self.expected_value("a string");
        match self.lexer.source[self.lexer.position()..] {
            _ if error.hint().is_some() => error,
            [_, b':', b'\\', ..] | [b'\\', ..] => {
                error.with_hint(format!("put it in quotes; {WINDOWS_PATH_HINT}"))
            }
            [first, ..] if first.is_ascii_alphanumeric() || b"/._~".contains(&first) => {
                error.with_hint("put it in quotes")
            }
            _ => error,
        }
    }

    #[cold]
    fn expected_value(&self, what: &str) -> Error {
        let error = self.lexer.expected(what);
        match self
            .out
            .field()
            .filter(|field| !field.is_repeated() && self.lexer.peek() == Some(b'['))
        {
            Some(field) => error.with_hint(format!("`{}` holds one value, not a list", field.name)),
            None => error,
        }
    }

    #[inline]
    fn number(&mut self, field: &FieldDef) -> Result<()> {
        let start = self.lexer.position();
        let is_negative = self.lexer.eat(b'-');
        let bits = match self.lexer.number()? {
            Some(number) => self.numeral_bits(field, number, is_negative),
            None => match self.lexer.identifier() {
                Some(word) => self.word_bits(field, word, is_negative),
                None => return Err(self.expected_value(&format!("a value of type {}", field.kind))),
            },
        };
        let bits = bits.ok_or_else(|| self.unsuitable(field, self.lexer.since(start)))?;
        self.out.number(field, bits);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn numeral_bits(&self, field: &FieldDef, number: Number<'_>, is_negative: bool) -> Option<u64> {
        let size = match (field.kind, number) {
            (Kind::Float | Kind::Double, Number::Decimal(Some(whole), _)) => {
                return Some(float_bits(field, whole as f64, is_negative));
            }
            (Kind::Float | Kind::Double, Number::Decimal(_, text) | Number::Float(text)) => {
                return Some(float_bits(
                    field,
                    str::from_utf8(text).ok()?.parse().ok()?,
                    is_negative,
                ));
            }
            (_, Number::Decimal(size, _) | Number::OtherBase(size, _)) => size?,
            (_, Number::Float(_)) => return None,
        };
        let value = if is_negative {
            -i128::from(size)
        } else {
            size.into()
        };
        match field.kind {
            Kind::Bool | Kind::Uint32 | Kind::Uint64 | Kind::Fixed32 | Kind::Fixed64
                if is_negative =>
            {
                None
            }
            Kind::Bool => (size <= 1).then_some(size),
            Kind::Enum
                if !self
                    .out
                    .schema
                    .enum_def(field.enum_id())
                    .admits(value as i32) =>
            {
                None
            }
            kind => kind.integer_bits(value),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word_bits(&self, field: &FieldDef, word: &[u8], is_negative: bool) -> Option<u64> {
        let is = |spelling: &[u8]| word.eq_ignore_ascii_case(spelling);
        match (field.kind, word) {
            (Kind::Float | Kind::Double, _) if is(b"inf") || is(b"infinity") => {
                Some(float_bits(field, f64::INFINITY, is_negative))
            }
            (Kind::Float | Kind::Double, _) if is(b"nan") => {
                Some(float_bits(field, f64::NAN, is_negative))
            }
            _ if is_negative => None,
            (Kind::Enum, _) => self
                .out
                .schema
                .enum_def(field.enum_id())
                .number_of(word)
                .map(|number| number as u64),
            (Kind::Bool, b"true" | b"True" | b"t") => Some(1),
            (Kind::Bool, b"false" | b"False" | b"f") => Some(0),
            _ => None,
        }
    }

    #[cold]
    fn unsuitable(&self, field: &FieldDef, span: Range<usize>) -> Error {
        let text = self.lexer.text(span.clone());
        let error = Error::new(
            ErrorKind::InvalidValue,
            format!(
                "`{}` is of type {}, and cannot hold `{text}`",
                field.name, field.kind
            ),
        );
        let error = match field.kind {
            Kind::Enum => self
                .out
                .schema
                .enum_def(field.enum_id())
                .no_such_value(&text),
            Kind::Bool => error.with_hint("write `true` or `false`"),
            _ => error,
        };
        self.lexer.point(error, span)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mark_value(&mut self, start: usize) {
        if let Some(outline) = &mut self.outline {
            outline.end_value(self.lexer.since(start));
        }
    }
}

/// As in C++, a float is read as a double first.
#[inline]
fn float_bits(field: &FieldDef, size: f64, is_negative: bool) -> u64 {
    match field.kind {
        Kind::Float => (narrow(size).abs().to_bits() | u32::from(is_negative) << 31).into(),
        _ => size.abs().to_bits() | u64::from(is_negative) << 63,
    }
}
