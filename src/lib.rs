//! TensorFlow's protocol buffers, for every release, without TensorFlow.
//!
#![cfg_attr(feature = "typed", doc = include_str!("../docs/rust.md"))]
#![deny(missing_docs, missing_debug_implementations)]

pub mod checkpoint;
mod codec;
pub mod diff;
pub mod display;
mod error;
mod escape;
pub mod evolve;
pub mod graph;
#[cfg(feature = "import")]
mod import;
pub mod interop;
#[cfg(feature = "typed")]
pub mod logs;
mod message;
pub mod open;
mod path;
pub mod prelude;
#[cfg(feature = "typed")]
pub mod profile;
pub mod records;
#[cfg(feature = "save")]
pub mod save;
pub mod saved_model;
mod schema;
mod short_bytes;
#[cfg(feature = "typed")]
pub mod summary;
#[cfg(feature = "table")]
pub mod table;
#[cfg(feature = "typed")]
mod tally;
pub mod tensor;
mod threads;
#[cfg(feature = "typed")]
pub mod typed;
pub mod weights;
mod wire;

#[doc(no_inline)]
pub use bytes::Bytes;
pub use codec::{JsonOptions, MessageWriter, TextEditor, TextOptions};
pub use error::{Control, Error, ErrorKind, Excerpt, Result};
pub use message::{
    AsMessage, DynamicMessage, List, ListIter, ListMut, Map, MapIter, MapMut, MessageMut,
    MessageRef, NewValue, UnknownField, UnknownValue, Value,
};
pub use open::open;
pub use path::{Condition, FieldPath, Flow, Match, RouteStep, Visit};
pub use schema::{
    Companion, EnumType, EnumValue, Field, FieldKey, Kind, Limits, MessageType, Oneof, Schema,
    SchemaBuilder,
};
pub use threads::set_parallel;
