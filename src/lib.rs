//! TensorFlow's protocol buffers, for every release, without TensorFlow.
//!
#![cfg_attr(feature = "typed", doc = include_str!("../docs/cookbook.md"))]
#![deny(missing_docs, missing_debug_implementations)]

mod codec;
mod error;
mod escape;
pub mod evolve;
#[cfg(feature = "import")]
mod import;
pub mod interop;
mod message;
mod path;
pub mod prelude;
pub mod records;
mod schema;
#[cfg(feature = "typed")]
pub mod typed;
mod wire;

#[doc(no_inline)]
pub use bytes::Bytes;
pub use codec::{JsonOptions, TextOptions};
pub use error::{Error, ErrorKind, Excerpt, Result};
pub use message::{
    DynamicMessage, List, ListIter, ListMut, Map, MapIter, MapMut, MessageMut, MessageRef,
    NewValue, UnknownField, UnknownValue, Value,
};
pub use path::{FieldPath, Flow, Match, Visit};
pub use schema::{
    EnumType, EnumValue, Field, FieldKey, Kind, Limits, MessageType, Oneof, Schema, SchemaBuilder,
};
