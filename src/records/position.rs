//! A place between two records, from which reading can go on.

use crate::error::Count;
use crate::{Error, ErrorKind};

/// Where a record starts: see [`Reader::resume`](super::Reader::resume). The default is the start
/// of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    index: u64,
    offset: u64,
}

impl Position {
    /// The position with this [`index`](Self::index) and [`offset`](Self::offset), as a program
    /// has stored them.
    pub fn new(index: u64, offset: u64) -> Self {
        Self { index, offset }
    }

    /// The number of the record that starts here.
    pub fn index(self) -> u64 {
        self.index
    }

    /// How many bytes come before it, after decompression.
    pub fn offset(self) -> u64 {
        self.offset
    }

    /// The error for a file that ends earlier, after `size` bytes.
    pub(super) fn not_reached(self, size: u64) -> Error {
        let message = format!(
            "the file has {} bytes, and reading was to resume after {}",
            Count(size),
            Count(self.offset)
        );
        Error::new(ErrorKind::InvalidValue, message).with_hint("it has been cut or replaced")
    }
}
