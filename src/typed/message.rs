//! What all generated messages can do. It is written once, on traits, as each method of a newtype's
//! own is compiled eight hundred times.
//!
//! A method that is added here has to be listed among the yielding ones in `build/typed/names.rs`.

use std::io::Write;

use bytes::Bytes;
use once_cell::sync::OnceCell;

use super::bind::{check_cast, check_readable};
use super::element::convert_and_check;
use super::form::{AsViewMut, Newtype, spec_of};
use super::generated::specs::MESSAGES;
use crate::error::Result;
use crate::message::{AsMessage, DynamicMessage, MessageMut, MessageRef, UnknownField};
use crate::path::{FieldPath, Match};
use crate::schema::{MessageType, Schema};

/// What a generated message can do in any form: owned, borrowed, or borrowed for editing.
///
/// Any two forms can be compared with `==`. As for a [`DynamicMessage`], across releases that
/// ignores a changed default, which [`Target::migrate`](crate::evolve::Target::migrate) preserves.
/// serde's traits use the ProtoJSON mapping, so the format must be self-describing.
///
/// ```
/// use tfproto::MessageRef;
/// use tfproto::prelude::*;
/// use tfproto::typed::tensorflow::{GraphDef, NodeDef};
///
/// fn label(node: NodeDef<MessageRef<'_>>) -> String {
///     format!("{} = {}", node.name(), node.op())
/// }
///
/// let graph = GraphDef::parse_text("node { name: 'x' op: 'Placeholder' }")?;
/// let borrowed = graph.node().get(0).unwrap();
/// let owned: NodeDef = borrowed.to_message();
/// assert_eq!(label(borrowed), label(owned.as_view()));
/// # Ok::<(), tfproto::Error>(())
/// ```
pub trait TypedMessage: Newtype {
    /// Wraps a [`DynamicMessage`], a [`MessageRef`] or a [`MessageMut`] of any schema.
    ///
    /// It is an error if the message's type has another name, or if a field is set, at any depth,
    /// whose type in that schema its getter cannot give. `TryFrom` does the same.
    fn from_dynamic(message: Self::Form) -> Result<Self> {
        check_cast(message.as_message(), spec_of::<Self>())?;
        Ok(Self::wrap(message))
    }

    /// What the newtype wraps: a [`DynamicMessage`], a [`MessageRef`] or a [`MessageMut`].
    fn into_dynamic(self) -> Self::Form {
        self.unwrap()
    }

    /// The message without its newtype, for reading any field by name.
    #[inline]
    fn as_dynamic(&self) -> MessageRef<'_> {
        self.as_message()
    }

    /// The same newtype around a [`MessageRef`].
    #[inline]
    fn as_view(&self) -> Self::With<MessageRef<'_>> {
        Newtype::wrap(self.as_dynamic())
    }

    /// An owned message with this content, which shares its storage.
    fn to_message(&self) -> Self::With<DynamicMessage> {
        Newtype::wrap(self.as_dynamic().to_message())
    }

    /// An owned copy that does not keep the rest of the input alive.
    fn detach(&self) -> Self::With<DynamicMessage> {
        Newtype::wrap(self.as_dynamic().detach())
    }

    /// The type in this message's own schema, with its fields' numbers and its file's descriptor.
    fn message_type(&self) -> MessageType {
        self.as_dynamic().message_type()
    }

    /// The binary form. Whatever was decoded and not edited since keeps its very bytes.
    fn encode_to_vec(&self) -> Result<Vec<u8>> {
        self.as_dynamic().encode_to_vec()
    }

    /// The binary form that C++ gives in its deterministic mode; see [`MessageRef::encode_canonical`].
    fn encode_canonical(&self) -> Result<Vec<u8>> {
        self.as_dynamic().encode_canonical()
    }

    /// The length of the binary form; see [`MessageRef::encoded_len`].
    fn encoded_len(&self) -> Result<usize> {
        self.as_dynamic().encoded_len()
    }

    /// Appends the binary form to `buffer`; see [`MessageRef::encode_into`].
    fn encode_into(&self, buffer: &mut Vec<u8>) -> Result<()> {
        self.as_dynamic().encode_into(buffer)
    }

    /// Writes the binary form, without a copy if there are no edits.
    fn encode(&self, writer: impl Write) -> Result<()> {
        self.as_dynamic().encode(writer)
    }

    /// The message as `protoc --decode` prints it, and as `Display` does.
    fn to_text(&self) -> String {
        self.as_dynamic().to_text()
    }

    /// The message in the ProtoJSON mapping; see [`MessageRef::to_json`].
    fn to_json(&self) -> Result<String> {
        self.as_dynamic().to_json()
    }

    /// The places that a [`FieldPath`] selects; see [`MessageRef::select`].
    fn select(&self, path: &str) -> Result<Vec<Match>> {
        path.parse::<FieldPath>()?.select(self)
    }

    /// Checks that no required field is missing, at any depth.
    fn check_required(&self) -> Result<()> {
        self.as_dynamic().check_required()
    }

    /// What the input held beyond the fields of the message's schema; see [`MessageRef::unknown_fields`].
    fn unknown_fields(&self) -> impl Iterator<Item = UnknownField<'_>> {
        self.as_dynamic().unknown_fields()
    }
}

impl<T: Newtype> TypedMessage for T {}

/// What a generated message can do if it is owned, or borrowed for editing.
pub trait TypedMessageMut: TypedMessage + Newtype<Form: AsViewMut> {
    /// The message without its newtype, for editing any field by name.
    ///
    /// A field that is set this way, and whose type its getter cannot give, is kept and encoded,
    /// but that getter goes on giving the default.
    #[inline]
    fn as_dynamic_mut(&mut self) -> MessageMut<'_> {
        self.form_mut().view_mut()
    }

    /// The same newtype around a [`MessageMut`].
    #[inline]
    fn as_mut(&mut self) -> Self::With<MessageMut<'_>> {
        Newtype::wrap(self.as_dynamic_mut())
    }

    /// Unsets all fields, and drops the unknown ones.
    fn clear(&mut self) {
        self.as_dynamic_mut().clear();
    }

    /// Drops this message's unknown fields, but not those of the messages inside it.
    fn clear_unknown_fields(&mut self) {
        self.as_dynamic_mut().clear_unknown_fields();
    }

    /// Merges `other`, of any form and any schema, into this message; see [`MessageMut::merge`].
    ///
    /// Across releases **this ignores a changed default**: an empty `TocoFlags` of 2.10 unfolds
    /// `BatchMatMul`, and one of 2.14 that it is merged into does not.
    /// [`Target::migrate`](crate::evolve::Target::migrate) writes such a default out.
    fn merge<O>(&mut self, other: &O) -> Result<()>
    where
        O: TypedMessage<With<DynamicMessage> = Self::With<DynamicMessage>>,
    {
        merge(self.as_dynamic_mut(), other.as_dynamic())
    }

    /// Merges a binary message of this type into this one, as if its bytes followed ours.
    fn merge_from_bytes(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        merge_from_bytes(self.as_dynamic_mut(), bytes.into())
    }

    /// Sets every place that `path` selects; see [`DynamicMessage::set_path`].
    ///
    /// On a message with a field called `path`, such as `TfRecordFile`, `set_path` sets that field.
    /// There, call this on [`as_dynamic_mut`](Self::as_dynamic_mut).
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::GraphDef;
    ///
    /// let mut graph = GraphDef::parse_text("node { name: 'y' op: 'Relu' }")?;
    /// graph.set_path("node[op=Relu].device", "/CPU:0")?;
    /// assert_eq!(graph.node().get(0).unwrap().device(), "/CPU:0");
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    fn set_path(&mut self, path: &str, value: &str) -> Result<()> {
        self.as_dynamic_mut().set_path(path, value)
    }

    /// Adds `value` to every list or map that `path` selects; see [`DynamicMessage::append_path`].
    fn append_path(&mut self, path: &str, value: &str) -> Result<()> {
        self.as_dynamic_mut().append_path(path, value)
    }

    /// Removes what `path` selects; see [`DynamicMessage::remove_path`].
    fn remove_path(&mut self, path: &str) -> Result<()> {
        self.as_dynamic_mut().remove_path(path)
    }
}

impl<T: Newtype<Form: AsViewMut>> TypedMessageMut for T {}

fn merge(mut into: MessageMut<'_>, other: MessageRef<'_>) -> Result<()> {
    let converted = convert_and_check(other, into.schema, into.def)?;
    into.merge(converted.as_ref().map_or(other, DynamicMessage::as_view))
}

fn merge_from_bytes(mut into: MessageMut<'_>, bytes: Bytes) -> Result<()> {
    let other = into.as_view().message_type().decode(bytes)?;
    check_readable(other.as_view())?;
    into.merge_as_read(other.as_view())
}

/// The ways to make a generated message.
///
/// Those without `_in` use the newest bundled release that has the type, so what they do can
/// change when this crate gains a release. A program pins its release with the `_in` forms.
///
/// ```
/// use tfproto::Schema;
/// use tfproto::prelude::*;
/// use tfproto::typed::toco::TocoFlags;
///
/// assert!(TocoFlags::new_in(&Schema::tensorflow("2.10")?)?.unfold_batchmatmul());
/// assert!(!TocoFlags::new_in(&Schema::tensorflow("2.14")?)?.unfold_batchmatmul());
/// # Ok::<(), tfproto::Error>(())
/// ```
pub trait OwnedMessage: TypedMessageMut + Newtype<Form = DynamicMessage> {
    /// The type in the newest bundled release that has it.
    fn descriptor() -> &'static MessageType {
        newest_type(Self::ID)
    }

    /// The type in `schema`.
    fn descriptor_in(schema: &Schema) -> Result<MessageType> {
        schema.message_by_full_name(spec_of::<Self>().name)
    }

    /// A message with no field set.
    fn new() -> Self {
        Self::wrap(Self::descriptor().new_message())
    }

    /// A message of `schema` with no field set.
    fn new_in(schema: &Schema) -> Result<Self> {
        Ok(Self::wrap(Self::descriptor_in(schema)?.new_message()))
    }

    /// Reads a binary message, and keeps `bytes` alive rather than copying from them.
    fn decode(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::from_dynamic(Self::descriptor().decode(bytes)?)
    }

    /// As [`decode`](Self::decode), with `schema`.
    fn decode_in(schema: &Schema, bytes: impl Into<Bytes>) -> Result<Self> {
        Self::from_dynamic(Self::descriptor_in(schema)?.decode(bytes)?)
    }

    /// As [`decode`](Self::decode), from a copy of `bytes`.
    fn decode_slice(bytes: &[u8]) -> Result<Self> {
        Self::from_dynamic(Self::descriptor().decode_slice(bytes)?)
    }

    /// Reads a message in the text format.
    fn parse_text(text: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_dynamic(Self::descriptor().parse_text(text)?)
    }

    /// As [`parse_text`](Self::parse_text), with `schema`.
    fn parse_text_in(schema: &Schema, text: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_dynamic(Self::descriptor_in(schema)?.parse_text(text)?)
    }

    /// Reads a message in the ProtoJSON mapping.
    fn parse_json(json: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_dynamic(Self::descriptor().parse_json(json)?)
    }

    /// As [`parse_json`](Self::parse_json), with `schema`.
    fn parse_json_in(schema: &Schema, json: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_dynamic(Self::descriptor_in(schema)?.parse_json(json)?)
    }
}

impl<T: Newtype<Form = DynamicMessage>> OwnedMessage for T {}

fn newest_type(id: usize) -> &'static MessageType {
    static TYPES: [OnceCell<MessageType>; MESSAGES.len()] =
        [const { OnceCell::new() }; MESSAGES.len()];
    TYPES[id].get_or_init(|| {
        let spec = &MESSAGES[id];
        let release = Schema::bundled(spec.newest.into());
        release
            .message_by_full_name(spec.name)
            .expect("the newtype was generated from this release")
    })
}

pub(super) fn deserialize<'de, T: OwnedMessage, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let message = serde::de::DeserializeSeed::deserialize(T::descriptor(), deserializer)?;
    T::from_dynamic(message).map_err(serde::de::Error::custom)
}
