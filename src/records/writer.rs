//! Frames payloads as records, and compresses the stream if asked to.

use std::fmt;
use std::io::Write;

use super::checksum::checksum;
use super::frame::{self, LARGEST};
use super::{Compression, Compressor};
use crate::{MessageRef, Result};

/// Writes a record file that TensorFlow can read.
///
/// It buffers its output. Call [`finish`](Self::finish) at the end: dropping the writer completes
/// the file too, but hides a failure to do so.
///
/// ```
/// let mut writer = tfproto::records::Writer::new(Vec::new());
/// writer.write(b"payload")?;
/// assert_eq!(writer.finish()?.len(), 12 + 7 + 4);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct Writer<W: Write> {
    output: Compressor<W>,
    max_size: usize,
    written: u64,
}

impl<W: Write> Writer<W> {
    /// Starts a plain file.
    pub fn new(output: W) -> Self {
        Self::with_compression(output, Compression::None)
    }

    /// Starts a file that is compressed as a whole.
    pub fn with_compression(output: W, compression: Compression) -> Self {
        Self {
            output: Compressor::new(output, compression),
            max_size: LARGEST,
            written: 0,
        }
    }

    /// Refuses payloads over `bytes`. The default, which is also the most that can be set, is 2 GiB
    /// less one byte.
    #[must_use]
    pub fn with_max_size(mut self, bytes: usize) -> Self {
        self.max_size = bytes.min(LARGEST);
        self
    }

    /// Appends one record. A payload that is too large is refused before any of it is written.
    pub fn write(&mut self, payload: impl AsRef<[u8]>) -> Result<()> {
        let payload = payload.as_ref();
        if payload.len() > self.max_size {
            return Err(frame::too_large(
                self.written,
                payload.len() as u64,
                self.max_size,
            ));
        }
        self.output.write_all(&frame::header(payload.len()))?;
        self.output.write_all(payload)?;
        self.output.write_all(&checksum(payload))?;
        self.written += 1;
        Ok(())
    }

    /// Appends one record with the binary form of a message, typed or dynamic.
    ///
    /// ```
    /// let versions = tfproto::Schema::latest().message("VersionDef")?.parse_text("producer: 27")?;
    /// let mut writer = tfproto::records::Writer::new(Vec::new());
    /// writer.write_message(&versions)?;
    /// assert_eq!(writer.finish()?[12..14], [8, 27]);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn write_message<'a>(&mut self, message: impl Into<MessageRef<'a>>) -> Result<()> {
        self.write(message.into().encode_to_vec()?)
    }

    /// Hands every record so far to the output, so that a reader of the growing file sees them.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }

    /// Completes the file, flushes the output and gives it back.
    pub fn finish(self) -> Result<W> {
        Ok(self.output.finish()?)
    }
}

impl<W: Write> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("written", &self.written)
            .finish_non_exhaustive()
    }
}
