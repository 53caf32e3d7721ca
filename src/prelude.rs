//! The traits that give generated messages their common methods: `use tfproto::prelude::*;`.
//!
//! It brings in no names, so it cannot clash with any. Without the feature `typed` it is empty.

#[cfg(feature = "typed")]
pub use crate::typed::{OwnedMessage as _, TypedMessage as _, TypedMessageMut as _};
