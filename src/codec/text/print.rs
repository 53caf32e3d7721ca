//! Prints the text format, byte for byte as `protoc --decode` does.

use std::io::{self, Write};
use std::ops::Range;

use triomphe::Arc;

use super::print_unknown::Guesses;
use crate::codec::float::{write_double, write_float};
use crate::escape::{escape, is_plain};
use crate::message::{
    Arena, Body, Decoded, Item, Items, Key, MessageRef, SharedArena, Slot, Value, count_while,
    sort_entries,
};
use crate::schema::{FieldDef, MessageDef, Schema, Shape, Way};
use crate::short_bytes::append_start;

/// How much collects before it goes to a writer: little enough to stay in the cache.
const CHUNK: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Lines,
    OneLine,
}

pub(super) struct Printer<'a, 'w> {
    schema: &'a Schema,
    line_end: u8,
    indent_step: usize,
    pub guesses: Guesses,
    /// Always ASCII.
    pub out: Vec<u8>,
    indent: usize,
    /// The entries of the maps that are being printed, innermost last.
    sorted: Vec<(Key<'a>, Body<'a>)>,
    writer: Option<&'w mut dyn Write>,
    /// The length at which `out` goes to the writer.
    flush_at: usize,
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
        let is_one_line = layout == Layout::OneLine;
        Self {
            schema,
            line_end: if is_one_line { b' ' } else { b'\n' },
            indent_step: if is_one_line { 0 } else { 2 },
            guesses,
            out: Vec::with_capacity(1024),
            indent: 0,
            sorted: Vec::new(),
            flush_at: if writer.is_some() { CHUNK } else { usize::MAX },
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
        if self.out.len() >= self.flush_at {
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
        } else if let Body::Decoded(decoded) = body {
            return self.decoded(def, decoded);
        } else {
            for (field, items) in body.populated(def) {
                self.items(field, items);
            }
        }
        if !body.lacks_unknown() {
            self.unknown_fields(def, body);
        }
    }

    /// As [`fields`](Self::fields) for a message that is no map's entry, but straight from its
    /// slots, which is quicker.
    fn decoded(&mut self, def: &'a MessageDef, message: Decoded<'a>) {
        let arena = message.arena;
        let mut slots = message.slots();
        while let [slot, rest @ ..] = slots {
            // Unknown fields come last in a block.
            let Some(field) = def.fields.get(usize::from(slot.field())) else {
                return self.unknown_fields(def, Body::Decoded(message));
            };
            if self.usual_slot(field, arena, slot) {
                slots = rest;
                continue;
            }
            let count = 1 + count_while(rest, |next| next.field() == slot.field());
            let (own, later) = slots.split_at(count);
            self.items(field, arena.items(field, own));
            slots = later;
        }
    }

    /// Prints the value in one slot, if it is of a usual kind. Says whether it is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn usual_slot(&mut self, field: &'a FieldDef, arena: &'a Arc<Arena>, slot: &'a Slot) -> bool {
        let emit = &field.emit;
        if emit.is_nested {
            self.name(field);
            self.enter();
            if self.written.is_ok() {
                let def = self.schema.message_def(field.message_id());
                self.decoded(def, Decoded { arena, slot });
            }
            self.close();
        } else if !slot.is_plain() {
            return false;
        } else if emit.way == Way::Span && !slot.range().is_empty() {
            self.name(field);
            self.quoted(&arena.input, slot.range());
        } else if emit.keeps_varint(slot.bits()) {
            self.name(field);
            self.number(field, slot.bits());
        } else {
            return false;
        }
        true
    }

    /// All values of one field.
    #[inline(never)]
    fn items(&mut self, field: &'a FieldDef, items: Items<'a>) {
        if field.shape == Shape::Map {
            self.map(field, items);
        } else if items.count_as_set(field) {
            for item in items.iter(field.kind) {
                self.field(field, item);
            }
        }
    }

    pub fn map(&mut self, field: &'a FieldDef, entries: Items<'a>) {
        let def = self.schema.message_def(field.message_id());
        let (key_field, value_field) = def.key_and_value();
        // The maps inside push their entries too, so these are read by index.
        let first = self.sorted.len();
        sort_entries(key_field, entries, &mut self.sorted);
        for at in first..self.sorted.len() {
            let (_, entry) = self.sorted[at];
            self.name(field);
            self.enter();
            if let Body::Decoded(decoded) = entry
                && let Some([key_slot, value_slot]) = decoded.key_and_value()
            {
                self.entry_slot(key_field, decoded.arena, key_slot);
                self.entry_slot(value_field, decoded.arena, value_slot);
            } else {
                self.fields(def, entry);
            }
            self.close();
        }
        self.sorted.truncate(first);
    }

    /// The key or the value of a decoded entry.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry_slot(&mut self, field: &'a FieldDef, arena: &'a Arc<Arena>, slot: &'a Slot) {
        if !self.usual_slot(field, arena, slot) {
            self.field(field, arena.item(field.kind, slot));
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field(&mut self, field: &'a FieldDef, item: Item<'a>) {
        self.name(field);
        match item {
            Item::Message(body) => {
                self.enter();
                if self.written.is_ok() {
                    self.fields(self.schema.message_def(field.message_id()), body);
                }
                self.close();
            }
            Item::Bits(bits) => self.number(field, bits),
            _ => self.quoted(item.bytes(), 0..item.bytes().len()),
        }
    }

    /// Starts a line with all that comes before the field's value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name(&mut self, field: &FieldDef) {
        self.write_indent();
        field.text_name.append_with_separator(&mut self.out);
    }

    /// The rest of a line whose value is a number, a bool or an enum.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn number(&mut self, field: &'a FieldDef, bits: u64) {
        let number = Value::new(self.schema, field, Item::Bits(bits));
        write_number(number, &mut self.out);
        self.end_line();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn start_line(&mut self, name: &[u8]) {
        self.write_indent();
        self.out.extend_from_slice(name);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_indent(&mut self) {
        const SPACES: [u8; 32] = [b' '; 32];
        if self.indent <= SPACES.len() {
            append_start(&mut self.out, &SPACES, self.indent);
        } else {
            self.out.resize(self.out.len() + self.indent, b' ');
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn end_line(&mut self) {
        self.out.push(self.line_end);
        self.flush_if_full();
    }

    /// The rest of a line that starts a message.
    pub fn open(&mut self) {
        self.out.extend_from_slice(b" {");
        self.enter();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn enter(&mut self) {
        self.out.push(self.line_end);
        self.indent += self.indent_step;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn close(&mut self) {
        self.indent -= self.indent_step;
        self.start_line(&[b'}', self.line_end]);
        self.flush_if_full();
    }

    /// The rest of a line whose value is a string or bytes.
    pub fn string(&mut self, bytes: &[u8]) {
        self.out.extend_from_slice(b": ");
        self.quoted(bytes, 0..bytes.len());
    }

    /// The same after the colon, for a part of `source`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn quoted(&mut self, source: &[u8], span: Range<usize>) {
        const SHORT: usize = 64;
        self.out.push(b'"');
        let window = source[span.start..].first_chunk::<SHORT>();
        let bytes = &source[span];
        if bytes.len() <= SHORT && is_plain(bytes) {
            match window {
                Some(window) => append_start(&mut self.out, window, bytes.len()),
                None => self.out.extend_from_slice(bytes),
            }
        } else {
            self.escaped(bytes);
        }
        self.out.extend_from_slice(&[b'"', self.line_end]);
        self.flush_if_full();
    }

    #[inline(never)]
    fn escaped(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(CHUNK) {
            escape(chunk, &mut self.out);
            self.flush_if_full();
        }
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
