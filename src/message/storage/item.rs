//! One value, borrowed or owned.

use bytes::Bytes;

use super::{Body, OwnedBody};
use crate::schema::{DefaultValue, FieldDef, Kind};

/// One borrowed value.
#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    /// A number, bool or enum as on the wire. It means something only beside its field's kind.
    Bits(u64),
    Text(&'a str),
    Lossy(&'a LossyText),
    Bytes(&'a [u8]),
    Message(Body<'a>),
}

/// An owned [`Item`].
#[derive(Clone)]
pub(crate) enum Stored {
    Bits(u64),
    Text(Box<str>),
    Lossy(Box<LossyText>),
    Bytes(Bytes),
    Message(OwnedBody),
}

/// A proto2 string that is not UTF-8: the bytes to encode, and the text to show.
#[derive(Clone)]
pub(crate) struct LossyText {
    pub bytes: Box<[u8]>,
    pub text: Box<str>,
}

impl LossyText {
    pub fn new(bytes: &[u8]) -> Self {
        Self {
            bytes: bytes.into(),
            text: String::from_utf8_lossy(bytes).into(),
        }
    }
}

impl<'a> Item<'a> {
    /// What a singular field reads as while it is unset.
    #[inline]
    pub fn default_of(field: &'a FieldDef) -> Self {
        if field.kind.is_message() {
            return Self::Message(Body::empty());
        }
        match &field.default {
            DefaultValue::Bits(bits) => Self::Bits(*bits),
            DefaultValue::Text(text) => Self::Text(text),
            DefaultValue::Bytes(bytes) => Self::Bytes(bytes),
        }
    }

    /// Whether a field with implicit presence takes this for unset. `-0.0` is no zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_zero(self, kind: Kind) -> bool {
        match self {
            Self::Bits(bits) => kind.canonical(bits) == 0,
            Self::Message(_) => false,
            _ => self.bytes().is_empty(),
        }
    }

    /// The bits of a number; zero for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bits(self) -> u64 {
        if let Self::Bits(bits) = self { bits } else { 0 }
    }

    /// The bytes of a string or bytes value; none for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Lossy(lossy) => &lossy.bytes,
            Self::Bytes(bytes) => bytes,
            Self::Bits(_) | Self::Message(_) => &[],
        }
    }

    /// A string, with U+FFFD for what is not UTF-8; empty for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn text(self) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Lossy(lossy) => &lossy.text,
            _ => "",
        }
    }

    /// A message; an empty one for anything else.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn body(self) -> Body<'a> {
        if let Self::Message(body) = self {
            body
        } else {
            Body::empty()
        }
    }
}

impl Stored {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn item(&self) -> Item<'_> {
        match self {
            Self::Bits(bits) => Item::Bits(*bits),
            Self::Text(text) => Item::Text(text),
            Self::Lossy(lossy) => Item::Lossy(lossy),
            Self::Bytes(bytes) => Item::Bytes(bytes),
            Self::Message(body) => Item::Message(body.body()),
        }
    }
}

impl From<Item<'_>> for Stored {
    #[inline]
    fn from(item: Item<'_>) -> Self {
        match item {
            Item::Bits(bits) => Self::Bits(bits),
            Item::Text(text) => Self::Text(text.into()),
            Item::Lossy(lossy) => Self::Lossy(Box::new(lossy.clone())),
            Item::Bytes(bytes) => Self::Bytes(Bytes::copy_from_slice(bytes)),
            Item::Message(body) => Self::Message(body.to_owned_body()),
        }
    }
}
