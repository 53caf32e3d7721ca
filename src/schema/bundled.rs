//! The TensorFlow releases that `build/pack.rs` embeds, each indexed on first use.

use bytes::Bytes;
use flate2::{Decompress, FlushDecompress};
use once_cell::sync::OnceCell;

use super::Schema;
use super::index::Index;
use super::origin::{Base, Origin};
use crate::error::{Error, ErrorKind, Printable, Result};

include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// Descriptors as the build script has packed them.
pub(super) enum Pack {
    Plain(&'static [u8]),
    Deflated {
        stream: &'static [u8],
        size: usize,
        inflated: OnceCell<Vec<u8>>,
    },
}

impl Pack {
    pub const fn deflated(stream: &'static [u8], size: usize) -> Self {
        Self::Deflated {
            stream,
            size,
            inflated: OnceCell::new(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Deflated {
                stream,
                size,
                inflated,
            } => inflated.get_or_init(|| inflate(stream, *size)),
        }
    }
}

fn inflate(stream: &[u8], size: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size);
    let status = Decompress::new(false).decompress_vec(stream, &mut bytes, FlushDecompress::Finish);
    status.expect("the build script wrote this stream");
    bytes
}

struct Release {
    version: &'static str,
    /// Each file's pack, start and end.
    files: &'static [(u8, u32, u32)],
    schema: OnceCell<Schema>,
}

impl Release {
    const fn new(version: &'static str, files: &'static [(u8, u32, u32)]) -> Self {
        Self {
            version,
            files,
            schema: OnceCell::new(),
        }
    }

    fn schema(&self) -> &Schema {
        let load = || {
            let files = self.files.iter().map(|&(pack, start, end)| {
                Bytes::from_static(&PACKS[pack as usize].bytes()[start as usize..end as usize])
            });
            let index = Index::new(files).expect(super::compile::VALIDATED);
            Schema::new(Origin::Whole(Base::Bundled(self.version)), index)
        };
        self.schema.get_or_init(load)
    }
}

pub(super) fn versions() -> impl DoubleEndedIterator<Item = &'static str> + ExactSizeIterator {
    RELEASES.iter().map(|release| release.version)
}

pub(super) fn latest() -> Schema {
    at(RELEASES.len() - 1).clone()
}

pub(super) fn at(place: usize) -> &'static Schema {
    RELEASES[place].schema()
}

pub(super) fn find(name: &str) -> Result<Schema> {
    if name == "latest" {
        return Ok(latest());
    }
    // TensorFlow's tags are spelt so.
    let version = name.strip_prefix('v').unwrap_or(name);
    let exact = RELEASES.iter().find(|release| release.version == version);
    let same_minor = || {
        RELEASES
            .iter()
            .rfind(|release| minor_release(release.version) == minor_release(version))
    };
    if let Some(release) = exact.or_else(same_minor) {
        return Ok(release.schema().clone());
    }
    let first = RELEASES[0].version;
    let last = RELEASES[RELEASES.len() - 1].version;
    let message = format!("TensorFlow `{}` is not bundled", Printable(name));
    let hint =
        format!("the bundled releases run from {first} to {last}; load any other from its wheel");
    Err(Error::new(ErrorKind::UnknownName, message).with_hint(hint))
}

/// `(2, 15)` from `2.15`, `2.15.0` or `2.15.0rc1`.
pub(crate) fn minor_release(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.split('.');
    let major = parts.next()?.parse().ok()?;
    let minor = parts.next()?.parse().ok()?;
    if let Some(patch) = parts.next()
        && !patch.starts_with(|c: char| c.is_ascii_digit())
    {
        return None;
    }
    Some((major, minor))
}
