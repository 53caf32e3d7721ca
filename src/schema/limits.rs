//! How deep and how large a message may be.

use crate::error::{Count, Error, ErrorKind, Reason, Result};

/// Bounds on nesting and size, which hold for every format and for edits.
///
/// ```
/// use tfproto::{ErrorKind, Limits, Schema};
///
/// let schema = Schema::latest().with_limits(Limits::new().with_max_size(4)?);
/// let error = schema.message("NodeDef")?.decode_slice(b"\x0a\x05conv1").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::LimitExceeded);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    max_depth: u32,
    max_size: u32,
}

impl Limits {
    /// The highest nesting limit that can be set. Every operation on a message this deep fits a
    /// thread's default stack of 2 MiB, in an unoptimised build too.
    pub const DEPTH_CEILING: usize = 200;

    /// The size of the largest message, 2 GiB less one byte, which is also the default limit.
    pub const SIZE_CEILING: usize = i32::MAX as usize;

    pub(crate) const CEILINGS: Self = Self {
        max_depth: Self::DEPTH_CEILING as u32,
        ..Self::new()
    };

    /// The defaults, which are those of C++ protobuf: 100 levels, and 2 GiB less one byte.
    pub const fn new() -> Self {
        Self {
            max_depth: 100,
            max_size: Self::SIZE_CEILING as u32,
        }
    }

    /// Allows `levels` of messages inside the outermost one. A map's entry counts as a level.
    pub fn with_max_depth(self, levels: usize) -> Result<Self> {
        Ok(Self {
            max_depth: at_most(Self::DEPTH_CEILING, levels, "nesting")?,
            ..self
        })
    }

    /// Allows a message `bytes` in its binary form.
    pub fn with_max_size(self, bytes: usize) -> Result<Self> {
        Ok(Self {
            max_size: at_most(Self::SIZE_CEILING, bytes, "size")?,
            ..self
        })
    }

    /// How many levels of messages may nest inside the outermost one.
    pub fn max_depth(self) -> usize {
        self.max_depth as usize
    }

    /// How many bytes a message may have.
    pub fn max_size(self) -> usize {
        self.max_size as usize
    }

    pub(crate) fn too_deep(self) -> Error {
        Error::new(
            ErrorKind::LimitExceeded,
            format!("messages nest more than {} levels deep", self.max_depth),
        )
        .because(Reason::TooDeep)
    }

    #[inline]
    pub(crate) fn check_size(self, size: usize) -> Result<()> {
        if size <= self.max_size() {
            return Ok(());
        }
        let limit = Count(self.max_size.into());
        Err(Error::new(
            ErrorKind::LimitExceeded,
            format!("the message is larger than the limit of {limit} bytes"),
        ))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

fn at_most(ceiling: usize, limit: usize, what: &str) -> Result<u32> {
    if limit > ceiling {
        let ceiling = Count(ceiling as u64);
        return Err(Error::new(
            ErrorKind::LimitExceeded,
            format!("the {what} limit can be {ceiling} at most"),
        ));
    }
    Ok(limit as u32)
}
