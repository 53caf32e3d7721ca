//! TFRecord files, which hold TensorFlow's data sets and event logs: a [`Reader`] and a [`Writer`].
//!
//! A file is a run of records, each a length, a payload and a checksum of both, and may be
//! compressed as a whole. Both ends stream, so memory follows the largest record, not the file.
//!
//! ```
//! use tfproto::records::{Compression, Reader, Writer};
//!
//! let mut writer = Writer::with_compression(Vec::new(), Compression::Gzip);
//! writer.write(b"first")?;
//! writer.write(b"second")?;
//! let file = writer.finish()?;
//!
//! let records = Reader::new(file.as_slice())?.collect::<Result<Vec<_>, _>>()?;
//! assert_eq!(records, ["first", "second"]);
//! # Ok::<(), tfproto::Error>(())
//! ```

mod checksum;
mod frame;
mod reader;
mod recovery;
mod source;
mod window;
mod writer;

use std::fmt;

pub use frame::starts_with_header;
pub use reader::Reader;
pub use writer::Writer;

/// How a record file is compressed as a whole: TensorFlow's `compression_type`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// A plain file.
    #[default]
    None,
    /// `"GZIP"`, in one member or several.
    Gzip,
    /// `"ZLIB"`.
    Zlib,
}

impl Compression {
    /// What the first 12 bytes of a file suggest. Other data can start as zlib does, so that is a guess.
    ///
    /// ```
    /// use tfproto::records::Compression;
    ///
    /// assert_eq!(Compression::detect(b"\x1f\x8b\x08"), Compression::Gzip);
    /// assert_eq!(Compression::detect(b"node {}"), Compression::None);
    /// ```
    pub fn detect(start: &[u8]) -> Self {
        match *start {
            // A record's length can look like either magic number.
            _ if starts_with_header(start) => Self::None,
            [0x1F, 0x8B, ..] => Self::Gzip,
            [method, flags, ..]
                if method & 0x8F == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31) =>
            {
                Self::Zlib
            }
            _ => Self::None,
        }
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::Gzip => "gzip",
            Self::Zlib => "zlib",
        })
    }
}
