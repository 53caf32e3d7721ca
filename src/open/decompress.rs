//! Inflates gzip, zlib and Snappy: as a stream, or whole within a limit.

use std::io::{self, BufRead, BufReader, BufWriter, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::memory::read_all;
use crate::records::{Compression, snappy};

/// Up to this size the output is kept on trust. A larger one is measured before it gets any more
/// memory, so that a small file which inflates past the limit is refused without filling it.
const TRUSTED_SIZE: u64 = 64 << 20;

/// What `stored` holds, as a stream.
pub(crate) fn inflating<'a>(
    stored: impl Read + Send + 'a,
    compression: Compression,
) -> Box<dyn Read + Send + 'a> {
    let buffered = |stored| BufReader::with_capacity(32 << 10, stored);
    let decoder: Box<dyn Read + Send + 'a> = match compression {
        Compression::None => return Box::new(stored),
        Compression::Gzip => Box::new(MultiGzDecoder::new(buffered(stored))),
        Compression::Zlib => Box::new(WholeZlib(ZlibDecoder::new(buffered(stored)))),
        Compression::Snappy => Box::new(snappy::Decoder::new(stored)),
    };
    Box::new(Explained {
        decoder,
        compression,
    })
}

/// As much as a stream holds before any fault.
pub(super) struct Inflated {
    pub bytes: Vec<u8>,
    pub fault: Option<io::Error>,
}

/// What `stored` holds, or `None` if that is over `limit` bytes.
pub(super) fn decompress(
    stored: &[u8],
    compression: Compression,
    limit: usize,
) -> io::Result<Option<Inflated>> {
    let stream = || UpToFault {
        input: inflating(stored, compression).take(limit as u64 + 1),
        fault: None,
    };
    let mut first_pass = stream();
    let mut bytes = read_all(first_pass.by_ref().take(TRUSTED_SIZE), 0)?;
    // `copy` inflates straight into the buffer of a `BufWriter`, in pieces of its size.
    let mut nowhere = BufWriter::with_capacity(256 << 10, io::sink());
    let more = io::copy(&mut first_pass, &mut nowhere)? as usize;
    let size = bytes.len() + more;
    if size > limit {
        return Ok(None);
    }
    if more > 0 {
        drop(bytes);
        bytes = read_all(stream(), size)?;
    }
    let fault = first_pass.fault;
    Ok(Some(Inflated { bytes, fault }))
}

/// A reader that ends at its first fault, and keeps it.
struct UpToFault<R> {
    input: R,
    fault: Option<io::Error>,
}

impl<R: Read> Read for UpToFault<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.fault.is_none() {
            match self.input.read(buffer) {
                Ok(count) => return Ok(count),
                Err(fault) => self.fault = Some(fault),
            }
        }
        Ok(0)
    }
}

/// A zlib stream after which nothing may follow, as that would be dropped unseen.
struct WholeZlib<R>(ZlibDecoder<R>);

impl<R: BufRead> Read for WholeZlib<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let has_ended = count == 0 && !buffer.is_empty();
        if has_ended && !self.0.get_mut().fill_buf()?.is_empty() {
            return Err(io::Error::other("other data follows its end"));
        }
        Ok(count)
    }
}

/// A decoder whose errors name the compression.
struct Explained<R> {
    decoder: R,
    compression: Compression,
}

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let compression = self.compression;
        self.decoder.read(buffer).map_err(|error| {
            if error.raw_os_error().is_some() {
                error
            } else if error.kind() == io::ErrorKind::UnexpectedEof {
                io::Error::other(format!("the {compression} stream ends early"))
            } else {
                io::Error::other(format!("the {compression} stream is damaged: {error}"))
            }
        })
    }
}
