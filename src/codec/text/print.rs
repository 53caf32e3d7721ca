//! Prints the text format, byte for byte as `protoc --decode` does.

use std::io::{self, Write};

use super::print_unknown::Guesses;
use crate::codec::float::{write_double, write_float};
use crate::escape::escape;
use crate::message::{Body, Item, Items, Key, MessageRef, Value, sort_entries};
use crate::schema::{FieldDef, MessageDef, Schema, Shape};

/// How much collects before it goes to a writer: little enough to stay in the cache.
const CHUNK: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Lines,
    OneLine,
}

pub(super) struct Printer<'a, 'w> {
    schema: &'a Schema,
    layout: Layout,
    pub guesses: Guesses,
    /// Always ASCII.
    pub out: Vec<u8>,
    indent: usize,
    /// The entries of the maps that are being printed, innermost last.
    sorted: Vec<(Key<'a>, Body<'a>)>,
    writer: Option<&'w mut dyn Write>,
    /// The first failure to write, after which the rest is dropped.
    written: io::Result<()>,
}

impl<'a, 'w> Printer<'a, 'w> {
    fn new(
        schema: &'a Schema,
        layout: Layout,
        guesses: Guesses,
        writer: Option<&'w mut dyn Write>,
    ) -> Self {
        Self {
            schema,
            layout,
            guesses,
            out: Vec::with_capacity(1024),
            indent: 0,
            sorted: Vec::new(),
            writer,
            written: Ok(()),
        }
    }

    pub fn to_string(schema: &'a Schema, layout: Layout, print: impl FnOnce(&mut Self)) -> String {
        let mut printer = Self::new(schema, layout, Guesses::Exact, None);
        print(&mut printer);
        ascii(printer.out)
    }

    pub fn stream(
        schema: &'a Schema,
        guesses: Guesses,
        writer: &'w mut dyn Write,
        print: impl FnOnce(&mut Self),
    ) -> io::Result<()> {
        let mut printer = Self::new(schema, Layout::Lines, guesses, Some(writer));
        print(&mut printer);
        printer.flush();
        printer.written
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn flush_if_full(&mut self) {
        if self.writer.is_some() && self.out.len() >= CHUNK {
            self.flush();
        }
    }

    #[cold]
    fn flush(&mut self) {
        if let Some(writer) = &mut self.writer
            && self.written.is_ok()
        {
            self.written = writer.write_all(&self.out);
        }
        self.out.clear();
    }

    pub fn fields(&mut self, def: &'a MessageDef, body: Body<'a>) {
        if def.is_map_entry {
            // An entry's key and value are both printed, zero or not.
            for field in &def.fields {
                self.field(field, body.item(field));
            }
        } else {
            for (field, items) in body.populated(def) {
                match field.shape {
                    Shape::Map => self.map(field, items),
                    _ => items
                        .iter(field.kind)
                        .for_each(|item| self.field(field, item)),
                }
            }
        }
        if !body.lacks_unknown() {
            self.unknown_fields(def, body);
        }
    }

    pub fn map(&mut self, field: &'a FieldDef, entries: Items<'a>) {
        let entry = self.schema.message_def(field.message_id());
        let (key_field, _) = entry.key_and_value();
        // The maps inside push their entries too, so these are read by index.
        let first = self.sorted.len();
        sort_entries(key_field, entries, &mut self.sorted);
        for at in first..self.sorted.len() {
            let (_, entry) = self.sorted[at];
            self.field(field, Item::Message(entry));
        }
        self.sorted.truncate(first);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field(&mut self, field: &'a FieldDef, item: Item<'a>) {
        self.write_indent();
        field.text_name.append_to(&mut self.out);
        match item {
            Item::Message(body) => {
                self.open();
                if self.written.is_ok() {
                    self.fields(self.schema.message_def(field.message_id()), body);
                }
                self.close();
            }
            Item::Bits(bits) => {
                self.out.extend_from_slice(b": ");
                let number = Value::new(self.schema, field, Item::Bits(bits));
                write_number(number, &mut self.out);
                self.end_line();
            }
            _ => self.string(item.bytes()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start_line(&mut self, name: &[u8]) {
        self.write_indent();
        self.out.extend_from_slice(name);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_indent(&mut self) {
        const SPACES: [u8; 32] = [b' '; 32];
        let end = self.out.len() + self.indent;
        if self.indent <= SPACES.len() {
            // A copy of fixed length is one instruction, and any other is a call.
            self.out.extend_from_slice(&SPACES);
            self.out.truncate(end);
        } else {
            self.out.resize(end, b' ');
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn end_line(&mut self) {
        self.out.push(match self.layout {
            Layout::Lines => b'\n',
            Layout::OneLine => b' ',
        });
        self.flush_if_full();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn open(&mut self) {
        self.out.extend_from_slice(b" {");
        self.end_line();
        self.indent += self.indent_step();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn close(&mut self) {
        self.indent -= self.indent_step();
        self.start_line(b"}");
        self.end_line();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn indent_step(&self) -> usize {
        if self.layout == Layout::Lines { 2 } else { 0 }
    }

    /// The rest of a line whose value is a string or bytes.
    #[inline]
    pub fn string(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(b": \"");
        for chunk in bytes.chunks(CHUNK) {
            escape(chunk, &mut self.out);
            self.flush_if_full();
        }
        self.out.push(b'"');
        self.end_line();
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_number(value: Value<'_>, out: &mut Vec<u8>) {
    let mut digits = itoa::Buffer::new();
    let text = match value {
        Value::F32(value) => return write_float(value, out),
        Value::F64(value) => return write_double(value, out),
        Value::Bool(true) => "true",
        Value::Bool(false) => "false",
        Value::Enum(value) => value
            .name()
            .unwrap_or_else(|| digits.format(value.number())),
        Value::U64(value) => digits.format(value),
        _ => digits.format(value.as_i64().unwrap_or_default()),
    };
    out.extend_from_slice(text.as_bytes());
}

/// A value on one line.
pub(super) fn spell(value: Value<'_>) -> String {
    let mut out = Vec::new();
    match value {
        Value::Message(message) => return spell_message(message),
        Value::List(elements) => return spell_list(elements.iter().map(spell)),
        Value::Map(map) => {
            let entry = |(key, value)| format!("{{ key: {key} value: {value} }}");
            return spell_list(map.iter().map(entry));
        }
        Value::String(_) | Value::Bytes(_) => {
            out.push(b'"');
            escape(value.as_bytes().unwrap_or_default(), &mut out);
            out.push(b'"');
        }
        _ => write_number(value, &mut out),
    }
    ascii(out)
}

fn spell_message(message: MessageRef<'_>) -> String {
    let fields = Printer::to_string(message.schema, Layout::OneLine, |printer| {
        printer.fields(message.def, message.body)
    });
    if fields.is_empty() {
        "{}".into()
    } else {
        // The last field ends in a space.
        format!("{{ {fields}}}")
    }
}

fn spell_list(elements: impl Iterator<Item = String>) -> String {
    let elements: Vec<String> = elements.collect();
    format!("[{}]", elements.join(", "))
}

fn ascii(out: Vec<u8>) -> String {
    String::from_utf8(out).expect("names are identifiers, and all else is escaped")
}
