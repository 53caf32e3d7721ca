//! Prints unknown fields by number, guessing as protoc does which bytes are messages.

use super::print::Printer;
use crate::message::Body;
use crate::schema::MessageDef;
use crate::wire::{Payload, Reader, Writer};

/// How many levels deep protoc guesses.
pub(super) const GUESS_DEPTH: usize = 10;

/// Which unknown bytes that parse as a message are printed as one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Guesses {
    /// Those that then read back as the same bytes. The others are printed as a string.
    Exact,
    All,
}

impl<'a> Printer<'a, '_> {
    #[cold]
    pub(super) fn unknown_fields(&mut self, def: &'a MessageDef, body: Body<'a>) {
        for (number, payload) in body.unknown(def) {
            self.unknown_field(number, payload, GUESS_DEPTH);
        }
    }

    fn unknown_field(&mut self, number: u32, payload: Payload<'_>, guess_depth: usize) {
        self.start_line(itoa::Buffer::new().format(number).as_bytes());
        let value = match payload {
            Payload::Varint(bits) => format!(": {bits}"),
            Payload::Fixed32(bits) => format!(": {bits:#010x}"),
            Payload::Fixed64(bits) => format!(": {bits:#018x}"),
            Payload::Delimited(bytes) if !self.looks_like_message(bytes, guess_depth) => {
                return self.string(bytes);
            }
            Payload::Delimited(fields) | Payload::Group(fields) => {
                self.open();
                for field in Reader::new(fields).lenient() {
                    self.unknown_field(field.number, field.payload, guess_depth.saturating_sub(1));
                }
                return self.close();
            }
        };
        self.out.extend_from_slice(value.as_bytes());
        self.end_line();
    }

    fn looks_like_message(&self, bytes: &[u8], guess_depth: usize) -> bool {
        if bytes.is_empty() || guess_depth == 0 {
            return false;
        }
        let mut reader = Reader::new(bytes).lenient().with_group_depth(guess_depth);
        if self.guesses == Guesses::All {
            // The reader stops at the first fault.
            reader.by_ref().for_each(drop);
            return reader.position() == bytes.len();
        }
        let mut read_back = Writer::default();
        for field in reader.by_ref() {
            // Text has no way to mark a block as a group.
            if matches!(field.payload, Payload::Group(_)) {
                return false;
            }
            read_back.field(field.number, field.payload);
        }
        reader.position() == bytes.len() && read_back.finish() == bytes
    }
}
