//! A binary message as hex digits or as source code, to paste where TensorFlow's C API wants bytes.

mod read;
mod write;

pub use read::read;
pub use write::{Syntax, write};
