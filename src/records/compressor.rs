//! Compresses what is written, in any of the ways that TensorFlow reads.

use std::fmt;
use std::io::{self, BufWriter, Write};

use flate2::write::{GzEncoder, ZlibEncoder};

use super::{Compression, snappy};

/// A buffered writer that compresses. Its output is incomplete until it is
/// [finished](Self::finish).
///
/// ```
/// use std::io::Write;
/// use tfproto::records::{Compression, Compressor};
///
/// let mut compressor = Compressor::new(Vec::new(), Compression::Gzip);
/// compressor.write_all(b"node { name: 'x' }")?;
/// assert_eq!(Compression::detect(&compressor.finish()?), Compression::Gzip);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Compressor<W: Write>(BufWriter<Encoder<W>>);

enum Encoder<W: Write> {
    Plain(W),
    Gzip(GzEncoder<W>),
    Zlib(ZlibEncoder<W>),
    Snappy(snappy::Encoder<W>),
}

impl<W: Write> Compressor<W> {
    /// Starts a stream in `output`.
    pub fn new(output: W, compression: Compression) -> Self {
        let level = flate2::Compression::default();
        let encoder = match compression {
            Compression::None => Encoder::Plain(output),
            Compression::Gzip => Encoder::Gzip(GzEncoder::new(output, level)),
            Compression::Zlib => Encoder::Zlib(ZlibEncoder::new(output, level)),
            Compression::Snappy => Encoder::Snappy(snappy::Encoder(output)),
        };
        // The printers write chunks of 64 KiB, which then pass a plain output's buffer uncopied.
        let capacity = match compression {
            Compression::None => 64 << 10,
            _ => 128 << 10,
        };
        Self(BufWriter::with_capacity(capacity, encoder))
    }

    /// Completes the stream, flushes the output and gives it back.
    pub fn finish(self) -> io::Result<W> {
        let mut output = match self.0.into_inner()? {
            Encoder::Plain(output) | Encoder::Snappy(snappy::Encoder(output)) => output,
            Encoder::Gzip(encoder) => encoder.finish()?,
            Encoder::Zlib(encoder) => encoder.finish()?,
        };
        output.flush()?;
        Ok(output)
    }
}

impl<W: Write> Write for Compressor<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<W: Write> fmt::Debug for Compressor<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compressor").finish_non_exhaustive()
    }
}

impl<W: Write> Encoder<W> {
    fn as_dyn(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(output) => output,
            Self::Gzip(encoder) => encoder,
            Self::Zlib(encoder) => encoder,
            Self::Snappy(encoder) => encoder,
        }
    }
}

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.as_dyn().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.as_dyn().flush()
    }
}
