//! TensorFlow's protocol buffers, for every release, without TensorFlow.

mod error;
pub mod records;
mod wire;

pub use bytes::Bytes;
pub use error::{Error, ErrorKind, Excerpt, Result};
