//! A binary message as hex digits or as source code, to paste where TensorFlow's C API wants bytes.

mod read;

pub use crate::render::literal::{Syntax, write};
pub use read::read;
