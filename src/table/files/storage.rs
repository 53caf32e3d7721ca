//! The bytes of a table, which can be read more than once and in any order.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use crate::records::Compression;
use crate::{Bytes, Result};

#[derive(Clone)]
pub(in crate::table) enum Storage {
    File(PathBuf),
    Memory(Bytes),
}

pub(super) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

impl Storage {
    pub fn open(path: &Path) -> Result<Self> {
        if path.is_file() {
            return Ok(Self::File(path.to_owned()));
        }
        Self::read(File::open(path)?)
    }

    pub fn read(mut reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        Ok(Self::Memory(bytes.into()))
    }

    pub(super) fn reader(&self) -> Result<Box<dyn Seekable>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    /// Enough of the first bytes to detect a format by.
    pub(super) fn start(&self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.reader()?.take(12).read_to_end(&mut start)?;
        Ok(start)
    }

    /// A reader that takes gzip off. Text can start as zlib does, as `x^` and `hb` do.
    pub(super) fn inflating(&self) -> Result<Box<dyn Read + Send>> {
        let start = self.start()?;
        let compression = match Compression::detect(&start) {
            Compression::Zlib if str::from_utf8(&start[..2]).is_ok() => Compression::None,
            Compression::Snappy => Compression::None,
            compression => compression,
        };
        Ok(crate::open::inflating(self.reader()?, compression))
    }

    /// For formats that are not read from front to back.
    pub(super) fn inflated(self) -> Result<Self> {
        match Compression::detect(&self.start()?) {
            Compression::Gzip | Compression::Zlib => Self::read(self.inflating()?),
            _ => Ok(self),
        }
    }
}
