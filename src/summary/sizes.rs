//! Which fields the bytes of a binary message belong to, for any type.

use std::cmp::Reverse;

use serde::Serialize;

use crate::schema::MessageType;
use crate::wire::{Payload, Reader};

/// Fields deeper than this count only as part of those around them.
const DEEPEST: usize = 12;
/// A nested field is listed if it has one part in so many of the whole, or more.
const NOTABLE_FRACTION: u64 = 10;
/// No field has this number, so it can stand for all unknown fields.
const UNKNOWN: u32 = 0;

/// The bytes that all messages of a type take in binary, or all occurrences of a field in them.
///
/// ```
/// let graph = tfproto::Schema::latest().message("GraphDef")?;
/// let graph = graph.parse_text("node { name: 'x' } node { name: 'y' } version: 1")?;
///
/// let whole = &tfproto::summary::Summary::of(&graph)?.sizes[0];
/// assert_eq!((whole.name.as_str(), whole.bytes), ("tensorflow.GraphDef", 12));
/// let largest = &whole.fields[0];
/// assert_eq!((largest.name.as_str(), largest.count, largest.bytes), ("node", 2, 10));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Size {
    /// The name of the type or the field, or `(unknown fields)` for all that the schema lacks.
    #[serde(rename = "field")]
    pub name: String,
    /// How often it occurs. A packed list occurs once.
    pub count: u64,
    /// Its bytes, with tags and lengths.
    pub bytes: u64,
    /// The fields inside it, largest first: all of a type's, and below those the ones that have a
    /// tenth of the whole or more. The fields of a map are those of its values, as in a path.
    pub fields: Vec<Size>,
}

/// One tree for each type of message.
#[derive(Debug, Default)]
pub(super) struct SizeCounter {
    roots: Vec<Share>,
}

/// All occurrences of a field, wherever the fields around it occur.
#[derive(Debug, Default)]
struct Share {
    number: u32,
    name: String,
    /// The type of the field's values, if they are messages.
    ty: Option<MessageType>,
    is_map: bool,
    count: u64,
    bytes: u64,
    parts: Vec<Share>,
}

impl SizeCounter {
    pub fn add(&mut self, ty: MessageType, binary: &[u8]) {
        let root = self.root(ty);
        root.add_occurrence(binary.len());
        root.divide(binary, DEEPEST);
    }

    fn root(&mut self, ty: MessageType) -> &mut Share {
        let name = ty.full_name();
        if let Some(index) = self.roots.iter().position(|root| root.name == name) {
            return &mut self.roots[index];
        }
        self.roots.push(Share {
            name: name.to_owned(),
            ty: Some(ty),
            ..Share::default()
        });
        self.roots.last_mut().expect("it was just pushed")
    }

    /// The bytes of fields that the schema lacks, at any depth.
    pub fn unknown_bytes(&self) -> u64 {
        self.roots.iter().map(Share::unknown_bytes).sum()
    }

    pub fn sizes(&self) -> Vec<Size> {
        let size_of = |root: &Share| root.size(0, root.bytes.div_ceil(NOTABLE_FRACTION));
        self.roots.iter().map(size_of).collect()
    }
}

impl Share {
    fn add_occurrence(&mut self, bytes: usize) {
        self.count += 1;
        self.bytes += bytes as u64;
    }

    /// Shares one of this field's messages out among its parts, down to `levels` levels.
    fn divide(&mut self, binary: &[u8], levels: usize) {
        let mut reader = Reader::new(binary);
        for field in reader.by_ref() {
            let part = self.part(field.number);
            part.add_occurrence(field.span.len());
            if let Payload::Delimited(inner) = field.payload
                && part.ty.is_some()
                && levels > 1
            {
                part.divide(inner, levels - 1);
            }
        }
        // Bytes under the number of a group are kept by the decoder, but need not be fields.
        let unreadable = binary.len() - reader.position();
        if unreadable > 0 {
            self.part(UNKNOWN).add_occurrence(unreadable);
        }
    }

    fn part(&mut self, number: u32) -> &mut Self {
        if let Some(index) = self.parts.iter().position(|part| part.number == number) {
            return &mut self.parts[index];
        }
        let field = self.ty.as_ref().and_then(|ty| ty.field(number).ok());
        let part = match field {
            Some(field) => Self {
                number,
                name: field.text_name().to_owned(),
                ty: field.message_type(),
                is_map: field.is_map(),
                ..Self::default()
            },
            None if number == UNKNOWN => Self {
                number,
                name: "(unknown fields)".to_owned(),
                ..Self::default()
            },
            None => return self.part(UNKNOWN),
        };
        self.parts.push(part);
        self.parts.last_mut().expect("it was just pushed")
    }

    fn unknown_bytes(&self) -> u64 {
        let bytes_in = |part: &Self| match part.number {
            UNKNOWN => part.bytes,
            _ => part.unknown_bytes(),
        };
        self.parts.iter().map(bytes_in).sum()
    }

    /// Lists the parts of at least `least` bytes, and inside them those of at least `notable`.
    fn size(&self, least: u64, notable: u64) -> Size {
        let parts = self.largest_parts(least).into_iter();
        Size {
            name: self.name.clone(),
            count: self.count,
            bytes: self.bytes,
            fields: parts.map(|part| part.size(notable, notable)).collect(),
        }
    }

    fn largest_parts(&self, least: u64) -> Vec<&Self> {
        let parts = self.parts.iter();
        if self.is_map {
            // These are the key, which has no parts, and the value.
            return parts.flat_map(|part| part.largest_parts(least)).collect();
        }
        let mut large: Vec<_> = parts.filter(|part| part.bytes >= least).collect();
        large.sort_by_key(|part| Reverse(part.bytes));
        large
    }
}
