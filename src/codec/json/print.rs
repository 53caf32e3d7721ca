//! Prints JSON straight from a message's storage, several times as fast as serde_json can be driven.
//!
//! The mapping in `ser` stays the reference, and the tests hold this to its output. It also writes
//! the well-known types, and explains whatever has no form in JSON, which is only noticed here.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::JsonOptions;
use super::layout::Layout;
use super::ser::{self, Failure, not_finite, with_defaults};
use crate::codec::float::{write_double, write_float, write_integer};
use crate::error::Result;
use crate::message::{Body, Item, Items, Key, MessageRef, Value, sort_entries};
use crate::schema::{FieldDef, Kind, Shape};
use crate::short_bytes::any_byte;

/// How much collects before it goes to a writer: little enough to stay in the cache.
const CHUNK: usize = 1 << 16;

pub(super) fn to_vec(message: MessageRef<'_>, options: JsonOptions) -> Result<Vec<u8>> {
    print(message, options, None)
}

/// Writes nothing unless all of the message has a form in JSON.
pub(super) fn stream(
    message: MessageRef<'_>,
    options: JsonOptions,
    writer: &mut dyn Write,
) -> Result<()> {
    let rest = print(message, options, Some(writer))?;
    Ok(writer.write_all(&rest)?)
}

/// Gives what has not gone to the writer.
fn print(
    message: MessageRef<'_>,
    options: JsonOptions,
    writer: Option<&mut dyn Write>,
) -> Result<Vec<u8>> {
    if options.pretty {
        Printer::<true>::new(message, options, writer).print()
    } else {
        Printer::<false>::new(message, options, writer).print()
    }
}

/// The layout is a constant, as it would otherwise be asked for several times in each field.
struct Printer<'a, 'w, const IS_PRETTY: bool> {
    root: MessageRef<'a>,
    options: JsonOptions,
    out: Vec<u8>,
    /// How many levels of messages are open around the one at hand. A map's entry is one.
    depth: usize,
    /// How many objects and arrays are open, if that shows in the indentation.
    brackets: usize,
    /// The entries of the maps that are being printed, innermost last.
    sorted: Vec<(Key<'a>, Body<'a>)>,
    writer: Option<&'w mut dyn Write>,
    /// The length at which `out` goes to the writer.
    flush_at: usize,
    /// Whether the whole message is known to have a form in JSON.
    is_checked: bool,
    /// After a failure, the rest is dropped.
    outcome: Result<()>,
}

impl<'a, 'w, const IS_PRETTY: bool> Printer<'a, 'w, IS_PRETTY> {
    fn new(root: MessageRef<'a>, options: JsonOptions, writer: Option<&'w mut dyn Write>) -> Self {
        Self {
            root,
            options,
            // The most that glibc hands out from its quickest store.
            out: Vec::with_capacity(1024),
            depth: 0,
            brackets: 0,
            sorted: Vec::new(),
            flush_at: if writer.is_some() { CHUNK } else { usize::MAX },
            writer,
            is_checked: false,
            outcome: Ok(()),
        }
    }

    fn print(mut self) -> Result<Vec<u8>> {
        self.message(self.root);
        self.outcome.map(|()| self.out)
    }

    /// For anything that may have no form in JSON. The mapping decides, and lists all losses.
    #[cold]
    fn check_all(&mut self) {
        if !self.is_checked {
            self.is_checked = true;
            self.outcome = rehearse(self.root, self.options, 0);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn flush_if_full(&mut self) {
        if self.out.len() >= self.flush_at {
            self.flush();
        }
    }

    #[cold]
    fn flush(&mut self) {
        if !self.is_checked && may_be_refused(self.root, self.options, 0) {
            self.check_all();
        }
        self.is_checked = true;
        if let Some(writer) = &mut self.writer
            && self.outcome.is_ok()
        {
            self.outcome = writer.write_all(&self.out).map_err(Into::into);
        }
        self.out.clear();
    }

    fn message(&mut self, message: MessageRef<'a>) {
        if self.outcome.is_err() {
            return;
        }
        if message.def.well_known.is_some() {
            return self.well_known(message);
        }
        if message.may_hold_unknown() && loses_unknown_fields(message, self.options) {
            self.check_all();
        }
        self.open(b'{');
        if self.options.defaults {
            self.fields_with_defaults(message);
        } else {
            self.set_fields(message);
        }
        self.close(b'}');
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_fields(&mut self, message: MessageRef<'a>) {
        let mut stored = message.body.stored(message.def);
        loop {
            // Most fields hold one decoded value, which needs no `Items`.
            if let Some((field, item)) = stored.next_if_single() {
                if field.shape != Shape::Implicit || !item.is_zero(field.kind) {
                    self.name(field);
                    self.single(field, item);
                    self.end_member();
                }
                continue;
            }
            match stored.next() {
                Some((field, items)) if items.count_as_set(field) => self.field(field, items),
                Some(_) => {}
                None => return,
            }
        }
    }

    #[cold]
    fn fields_with_defaults(&mut self, message: MessageRef<'a>) {
        for (field, items) in with_defaults(message) {
            self.field(field, items);
        }
    }

    #[cold]
    fn well_known(&mut self, message: MessageRef<'a>) {
        let layout = if IS_PRETTY {
            Layout::indented(self.brackets)
        } else {
            Layout::default()
        };
        let mut json = serde_json::Serializer::with_formatter(&mut self.out, layout);
        if ser::serialize(message, self.options, self.depth, &mut json).is_err() {
            self.check_all();
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field(&mut self, field: &'a FieldDef, items: Items<'a>) {
        self.name(field);
        match field.shape {
            Shape::List => self.list(field, items),
            Shape::Map => self.map(field, items),
            _ => {
                let item = items.get(field.kind, 0);
                self.single(field, item.unwrap_or_else(|| Item::default_of(field)));
            }
        }
        self.end_member();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn list(&mut self, field: &'a FieldDef, items: Items<'a>) {
        self.open(b'[');
        if let (Kind::Float, Items::Fixed32(floats)) = (field.kind, items) {
            self.floats(floats);
        } else {
            for item in items.iter(field.kind) {
                self.start_line();
                self.single(field, item);
                self.end_member();
            }
        }
        self.close(b']');
    }

    /// The elements of the longest lists have a loop that asks nothing about each.
    #[inline(never)]
    fn floats(&mut self, floats: &[[u8; 4]]) {
        for &bytes in floats {
            self.start_line();
            self.float(f32::from_le_bytes(bytes));
            self.end_member();
        }
    }

    fn map(&mut self, field: &'a FieldDef, entries: Items<'a>) {
        let schema = self.root.schema;
        let (key_field, value_field) = schema.message_def(field.message_id()).key_and_value();
        // The maps inside push their entries too, so these are read by index.
        let first = self.sorted.len();
        sort_entries(key_field, entries, &mut self.sorted);
        self.depth += 1;
        self.open(b'{');
        for at in first..self.sorted.len() {
            let (_, entry) = self.sorted[at];
            let (key, value) = entry.key_and_value(key_field, value_field);
            self.start_line();
            match key_field.kind {
                Kind::String => self.text(key),
                _ => self.string(&Value::new(schema, key_field, key).to_string()),
            }
            self.colon();
            self.single(value_field, value);
            self.end_member();
        }
        self.close(b'}');
        self.depth -= 1;
        self.sorted.truncate(first);
    }

    /// A singular field's value, a list's element, or a map's value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn single(&mut self, field: &'a FieldDef, item: Item<'a>) {
        match item {
            Item::Message(body) => {
                self.depth += 1;
                self.message(self.root.child(field, body));
                self.depth -= 1;
            }
            // The numbers of features are spared the choice among all kinds.
            Item::Bits(bits) if field.kind == Kind::Float => {
                self.float(f32::from_bits(bits as u32))
            }
            Item::Bits(bits) if field.kind == Kind::Int64 => self.long_integer(bits as i64),
            Item::Bits(bits) => self.number(field, bits),
            Item::Bytes(bytes) if field.kind == Kind::Bytes => self.base64(bytes),
            _ => self.text(item),
        }
    }

    fn number(&mut self, field: &'a FieldDef, bits: u64) {
        let mut digits = itoa::Buffer::new();
        let bare = match Value::new(self.root.schema, field, Item::Bits(bits)) {
            Value::I64(value) => return self.long_integer(value),
            Value::U64(value) => return self.quoted(digits.format(value)),
            Value::F32(value) => return self.float(value),
            Value::F64(value) => return self.odd_float(value, |out| write_double(value, out)),
            Value::I32(value) => digits.format(value),
            Value::U32(value) => digits.format(value),
            Value::Bool(true) => "true",
            Value::Enum(value) => match value.name() {
                _ if value.number() == 0 && value.enum_type().def().is_null_value() => "null",
                Some(name) if !self.options.enums_as_numbers => return self.string(name),
                _ => digits.format(value.number()),
            },
            _ => "false",
        };
        self.out.extend_from_slice(bare.as_bytes());
    }

    /// In quotes, as JavaScript would round it.
    fn long_integer(&mut self, value: i64) {
        self.out.push(b'"');
        write_integer(value, &mut self.out);
        self.out.push(b'"');
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float(&mut self, value: f32) {
        if value.is_normal() {
            write_float(value, &mut self.out);
        } else {
            self.odd_float(value.into(), |out| write_float(value, out));
        }
    }

    /// A float that JSON may spell otherwise than `write` does.
    fn odd_float(&mut self, value: f64, write: impl FnOnce(&mut Vec<u8>)) {
        if !value.is_finite() {
            self.quoted(not_finite(value));
        } else if value == 0.0 && value.is_sign_negative() {
            // Many parsers take `-0` for an integer, and lose its sign.
            self.out.extend_from_slice(b"-0.0");
        } else {
            write(&mut self.out);
        }
    }

    fn base64(&mut self, bytes: &[u8]) {
        self.out.push(b'"');
        // Only a multiple of three bytes is spelt without padding.
        for chunk in bytes.chunks(CHUNK / 4 * 3) {
            let start = self.out.len();
            self.out.resize(start + 4 * chunk.len().div_ceil(3), 0);
            let spelt = STANDARD.encode_slice(chunk, &mut self.out[start..]);
            spelt.expect("there are four bytes of room for each three");
            self.flush_if_full();
        }
        self.out.push(b'"');
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn text(&mut self, string: Item<'_>) {
        if matches!(string, Item::Lossy(_)) && !self.options.lossy {
            self.check_all();
        }
        self.string(string.text());
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn string(&mut self, text: &str) {
        if needs_escapes(text.as_bytes()) {
            let written = serde_json::to_writer(&mut self.out, text);
            return written.expect("a vector takes any string");
        }
        self.quoted(text);
    }

    /// For a text that needs no escapes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn quoted(&mut self, text: &str) {
        self.out.push(b'"');
        self.out.extend_from_slice(text.as_bytes());
        self.out.push(b'"');
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn name(&mut self, field: &FieldDef) {
        self.start_line();
        if self.options.proto_names || !field.json_name.is_plain() {
            return self.other_name(field);
        }
        self.out.push(b'"');
        field.json_name.append_with_separator(&mut self.out);
        self.space();
    }

    #[inline(never)]
    fn other_name(&mut self, field: &FieldDef) {
        self.string(self.options.name_of(field));
        self.colon();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn colon(&mut self) {
        self.out.push(b':');
        self.space();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn space(&mut self) {
        if IS_PRETTY {
            self.out.push(b' ');
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(&mut self, bracket: u8) {
        self.out.push(bracket);
        self.brackets += usize::from(IS_PRETTY);
    }

    /// Every member gets a comma, and [`close`](Self::close) takes back the last. So the output is
    /// flushed before it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_member(&mut self) {
        self.flush_if_full();
        self.out.push(b',');
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close(&mut self, bracket: u8) {
        self.brackets -= usize::from(IS_PRETTY);
        if self.out.pop_if(|last| *last == b',').is_some() {
            self.start_line();
        }
        self.out.push(bracket);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start_line(&mut self) {
        if IS_PRETTY {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * self.brackets, b' ');
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn needs_escapes(text: &[u8]) -> bool {
    any_byte(text, |byte| {
        (byte < b' ') | (byte == b'"') | (byte == b'\\')
    })
}

#[cold]
fn loses_unknown_fields(message: MessageRef<'_>, options: JsonOptions) -> bool {
    !options.lossy && message.unknown_with_entries().next().is_some()
}

/// Runs the mapping over a message that lies `depth` levels deep, for its error alone.
fn rehearse(message: MessageRef<'_>, options: JsonOptions, depth: usize) -> Result<()> {
    let mut json = serde_json::Serializer::new(io::sink());
    ser::serialize(message, options, depth, &mut json).map_err(|failure| match failure {
        Failure::Message(error) => error,
        Failure::Format(error) => io::Error::from(error).into(),
    })
}

/// Whether it is worth [rehearsing](rehearse) a message. This formats no ordinary value.
fn may_be_refused(message: MessageRef<'_>, options: JsonOptions, depth: usize) -> bool {
    if message.def.well_known.is_some() {
        return rehearse(message, options, depth).is_err();
    }
    if message.may_hold_unknown() && loses_unknown_fields(message, options) {
        return true;
    }
    let is_doubtful = |field, item| match item {
        Item::Message(body) => may_be_refused(message.child(field, body), options, depth + 1),
        Item::Lossy(_) => !options.lossy,
        _ => false,
    };
    let mut stored = message.body.stored(message.def);
    stored.any(|(field, items)| {
        let mut items = items.iter(field.kind);
        !field.kind.is_number() && items.any(|item| is_doubtful(field, item))
    })
}
