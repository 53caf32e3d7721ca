//! Which fields the bytes of a binary message belong to, for any type.

use std::cmp::Reverse;

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use serde_json::{Value, json};
use tfproto::MessageType;

use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page, Table};

/// Fields deeper than this count only as part of those around them.
const DEEPEST: usize = 12;
/// A nested field is shown if it has this fraction of the whole, or more.
const NOTABLE_FRACTION: u64 = 10;

/// One tree for each type of message.
#[derive(Default)]
pub struct Sizes(Vec<Share>);

/// All occurrences of a field, wherever the fields around it occur.
#[derive(Default)]
struct Share {
    /// Zero stands for all unknown fields.
    number: u32,
    name: String,
    ty: Option<MessageType>,
    is_map: bool,
    count: u64,
    /// With tags and lengths.
    bytes: u64,
    parts: Vec<Share>,
}

impl Sizes {
    pub fn add(&mut self, ty: MessageType, binary: &[u8]) {
        let index = self
            .0
            .iter()
            .position(|root| root.name == ty.full_name())
            .unwrap_or_else(|| {
                self.0.push(Share {
                    name: ty.full_name().to_owned(),
                    ty: Some(ty),
                    ..Share::default()
                });
                self.0.len() - 1
            });
        self.0[index].bytes += binary.len() as u64;
        self.0[index].divide(binary, DEEPEST);
    }

    /// The bytes of fields that the schema lacks, at any depth.
    pub fn unknown(&self) -> u64 {
        self.0.iter().map(Share::unknown).sum()
    }

    pub fn json(&self) -> Value {
        self.0
            .iter()
            .flat_map(|root| root.json_parts(0, root.bytes))
            .collect()
    }

    pub fn print(&self, page: &mut Page) {
        for root in self.0.iter().filter(|root| root.bytes > 0) {
            let fields = root.largest_parts(0);
            let (shown, rest) = page.split(&fields);
            let mut rows = Vec::new();
            shown
                .iter()
                .for_each(|field| field.add_rows(0, root.bytes, &mut rows));
            let of_type = if self.0.len() > 1 {
                format!(" of {}", root.name)
            } else {
                String::new()
            };
            page.heading(&format!(
                "Size by field{of_type} ({} in binary)",
                figures::bytes(root.bytes)
            ));
            let columns = [
                Column::Short("field"),
                Column::Number("count"),
                Column::Number("size"),
                Column::Number(""),
                Column::Fixed(""),
            ];
            page.table(Table::new(columns, rows));
            page.remainder(rest.len());
        }
    }
}

impl Share {
    fn divide(&mut self, mut binary: &[u8], depth: usize) {
        while !binary.is_empty() {
            let before = binary.len();
            // The message was decoded already. What this simpler reader cannot follow counts as unknown.
            let (number, payload) =
                next_field(&mut binary).unwrap_or_else(|| (0, Some(std::mem::take(&mut binary))));
            let part = self.part(number);
            part.count += 1;
            part.bytes += (before - binary.len()) as u64;
            if let Some(payload) = payload.filter(|_| part.ty.is_some() && depth > 1) {
                part.divide(payload, depth - 1);
            }
        }
    }

    fn part(&mut self, number: u32) -> &mut Self {
        if let Some(index) = self.parts.iter().position(|part| part.number == number) {
            return &mut self.parts[index];
        }
        let part = match self.ty.as_ref().and_then(|ty| ty.field(number).ok()) {
            Some(field) => {
                let (name, ty, is_map) = (
                    field.text_name().to_owned(),
                    field.message_type(),
                    field.is_map(),
                );
                Self {
                    number,
                    name,
                    ty,
                    is_map,
                    ..Self::default()
                }
            }
            None if number == 0 => Self {
                name: "(unknown fields)".into(),
                ..Self::default()
            },
            None => return self.part(0),
        };
        self.parts.push(part);
        self.parts.last_mut().expect("it was just pushed")
    }

    fn unknown(&self) -> u64 {
        self.parts
            .iter()
            .map(|part| {
                if part.number == 0 {
                    part.bytes
                } else {
                    part.unknown()
                }
            })
            .sum()
    }

    /// The parts of at least `least` bytes, largest first. Those of a map are those of its values, as in a path.
    fn largest_parts(&self, least: u64) -> Vec<&Self> {
        if self.is_map {
            return self
                .parts
                .iter()
                .flat_map(|key_or_value| key_or_value.largest_parts(least))
                .collect();
        }
        let mut parts: Vec<_> = self
            .parts
            .iter()
            .filter(|part| part.bytes >= least)
            .collect();
        parts.sort_by_key(|part| Reverse(part.bytes));
        parts
    }

    fn add_rows(&self, depth: usize, whole: u64, rows: &mut Vec<[String; 5]>) {
        let Self {
            name, count, bytes, ..
        } = self;
        let (share, bar) = (figures::percent(*bytes, whole), figures::bar(*bytes, whole));
        rows.push([
            "  ".repeat(depth) + name,
            grouped(*count),
            figures::bytes(*bytes),
            share,
            bar,
        ]);
        self.largest_parts(whole.div_ceil(NOTABLE_FRACTION))
            .iter()
            .for_each(|part| part.add_rows(depth + 1, whole, rows));
    }

    fn json_parts(&self, least: u64, whole: u64) -> Vec<Value> {
        let notable = whole.div_ceil(NOTABLE_FRACTION);
        let describe = |part: &Self| json!({ "field": part.name, "count": part.count, "bytes": part.bytes, "fields": part.json_parts(notable, whole) });
        self.largest_parts(least)
            .into_iter()
            .map(describe)
            .collect()
    }
}

/// A field's number, and its payload if that has a length.
fn next_field<'a>(binary: &mut &'a [u8]) -> Option<(u32, Option<&'a [u8]>)> {
    let mut rest = *binary;
    let (number, wire_type) = decode_key(&mut rest).ok()?;
    let payload = if wire_type == WireType::LengthDelimited {
        let length = decode_varint(&mut rest).ok()?.try_into().ok()?;
        Some(rest.split_off(..length)?)
    } else {
        skip_field(wire_type, number, &mut rest, DecodeContext::default()).ok()?;
        None
    };
    *binary = rest;
    Some((number, payload))
}
