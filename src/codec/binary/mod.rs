//! The binary format.

mod append;
mod decode;
mod diagnose;
mod encode;
mod group;
mod merge;
mod message_set;
mod normalise;
mod overlay;
mod scan;
mod splice;

use std::io::Write;

use bytes::Bytes;

pub use append::MessageWriter;
pub(crate) use encode::Style;
pub(super) use encode::encode;

use crate::error::Result;
use crate::message::{Body, DynamicMessage, MessageRef};
use crate::schema::{Limits, MessageType};
use crate::wire::Pieces;

/// An inferred type has none, as the numbers of its fields are made up.
const BINARY_FORM: &str = "the binary form";

impl MessageType {
    /// Reads and validates a whole binary message. Strings, bytes and packed lists are not copied:
    /// the message keeps `bytes` alive instead.
    ///
    /// A missing required field is no error here; see [`DynamicMessage::check_required`].
    #[inline]
    pub fn decode(&self, bytes: impl Into<Bytes>) -> Result<DynamicMessage> {
        self.decode_within(bytes.into(), self.schema().limits())
    }

    #[inline]
    fn decode_within(&self, bytes: Bytes, limits: Limits) -> Result<DynamicMessage> {
        // A locked instruction waits for all stores before it, so this comes before the decoder's.
        let ty = self.clone();
        let body = decode::decode(self, bytes, limits)?;
        Ok(DynamicMessage::from_body(ty, body))
    }

    /// As [`decode`](Self::decode), from a copy of `bytes`.
    pub fn decode_slice(&self, bytes: &[u8]) -> Result<DynamicMessage> {
        self.schema().limits().check_size(bytes.len())?;
        self.decode(Bytes::copy_from_slice(bytes))
    }
}

impl<'a> MessageRef<'a> {
    /// The binary form. Whatever was decoded and not edited since keeps its very bytes.
    pub fn encode_to_vec(self) -> Result<Vec<u8>> {
        self.schema.refuse_inferred(BINARY_FORM)?;
        encode(self, Style::AsRead, self.schema.limits())
    }

    /// The binary form that C++ gives in its deterministic mode: fields in order of number, map
    /// keys sorted, and unknown fields last. Equal messages of one schema have equal canonical
    /// bytes, but for the order of their unknown fields.
    pub fn encode_canonical(self) -> Result<Vec<u8>> {
        self.schema.refuse_inferred(BINARY_FORM)?;
        encode(self, Style::Canonical, self.schema.limits())
    }

    /// As [`encode_to_vec`](Self::encode_to_vec), for bytes that this same type reads at once. The
    /// numbers of an inferred type do for that.
    #[cfg(feature = "table")]
    pub(crate) fn encode_for_own_type(self) -> Result<Vec<u8>> {
        encode(self, Style::AsRead, self.schema.limits())
    }

    /// The same for [`encode_canonical`](Self::encode_canonical).
    #[cfg(feature = "table")]
    pub(crate) fn encode_canonical_for_own_type(self) -> Result<Vec<u8>> {
        encode(self, Style::Canonical, self.schema.limits())
    }

    /// The length of [`encode_to_vec`](Self::encode_to_vec). It is known for a message without
    /// edits; one with edits is encoded to find it.
    pub fn encoded_len(self) -> Result<usize> {
        match self.source() {
            Some(source) => Ok(source.len()),
            None => Ok(self.encode_to_vec()?.len()),
        }
    }

    /// Appends [`encode_to_vec`](Self::encode_to_vec) to `buffer`, so that one allocation can serve
    /// many messages. An error leaves the buffer's bytes as they were.
    ///
    /// ```
    /// let mut versions = tfproto::Schema::latest().message("VersionDef")?.new_message();
    /// let mut buffer = Vec::new();
    /// for producer in [1, 2] {
    ///     versions.set("producer", producer)?;
    ///     versions.encode_into(&mut buffer)?;
    /// }
    /// assert_eq!(buffer, [8, 1, 8, 2]);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn encode_into(self, buffer: &mut Vec<u8>) -> Result<()> {
        self.schema.refuse_inferred(BINARY_FORM)?;
        encode::encode_into(self, Style::AsRead, self.schema.limits(), buffer)
    }

    /// Writes [`encode_to_vec`](Self::encode_to_vec), without a copy of the long stretches that
    /// were not edited. If the message cannot be encoded, nothing is written.
    pub fn encode(self, mut writer: impl Write) -> Result<()> {
        if let Some(source) = self.source() {
            return Ok(writer.write_all(source)?);
        }
        for piece in self.encode_in_pieces(Style::AsRead)?.iter() {
            writer.write_all(piece)?;
        }
        Ok(())
    }

    pub(crate) fn encode_in_pieces(self, style: Style) -> Result<Pieces> {
        self.schema.refuse_inferred(BINARY_FORM)?;
        encode::encode_in_pieces(self, style)
    }

    /// An owned copy that does not keep the rest of the input alive.
    pub fn detach(self) -> DynamicMessage {
        let copy = || {
            let mut bytes = encode(self, Style::AsRead, Limits::CEILINGS)?;
            bytes.shrink_to_fit();
            self.message_type()
                .decode_within(bytes.into(), Limits::CEILINGS)
        };
        // Edits can grow a message past what the binary format holds; then it stays shared.
        copy().unwrap_or_else(|_| self.to_message())
    }

    /// The bytes that the message was decoded from, if they are still its binary form.
    fn source(self) -> Option<&'a [u8]> {
        match self.body {
            Body::Decoded(decoded) if !self.schema.is_inferred() => decoded.source(),
            _ => None,
        }
    }
}

impl DynamicMessage {
    /// The binary form. Whatever was decoded and not edited since keeps its very bytes.
    pub fn encode_to_vec(&self) -> Result<Vec<u8>> {
        self.as_view().encode_to_vec()
    }

    /// The binary form that C++ gives in its deterministic mode; see
    /// [`MessageRef::encode_canonical`].
    pub fn encode_canonical(&self) -> Result<Vec<u8>> {
        self.as_view().encode_canonical()
    }

    /// The length of the binary form; see [`MessageRef::encoded_len`].
    pub fn encoded_len(&self) -> Result<usize> {
        self.as_view().encoded_len()
    }

    /// Appends the binary form to `buffer`; see [`MessageRef::encode_into`].
    pub fn encode_into(&self, buffer: &mut Vec<u8>) -> Result<()> {
        self.as_view().encode_into(buffer)
    }

    /// Writes the binary form; see [`MessageRef::encode`].
    pub fn encode(&self, writer: impl Write) -> Result<()> {
        self.as_view().encode(writer)
    }

    /// Merges a binary message of this type into this one, as if its bytes followed ours.
    pub fn merge_from_bytes(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        self.as_mut().merge_from_bytes(bytes)
    }

    /// A copy that does not keep the input alive that this message was a part of.
    #[must_use]
    pub fn detach(&self) -> Self {
        self.as_view().detach()
    }
}
