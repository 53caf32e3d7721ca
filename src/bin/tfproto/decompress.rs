//! Inflates gzip and zlib: as a stream, or whole within a limit.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use tfproto::records::Compression;

use crate::failure::{Failure, Result};

/// Up to this size the output is kept on trust. A larger one is measured before it gets any more
/// memory, so that a small file which inflates past the limit is refused without filling it.
const TRUSTED_SIZE: usize = 64 << 20;

/// What `stored` holds, as a stream.
pub fn inflating<'a>(
    stored: impl Read + Send + 'a,
    compression: Compression,
) -> Box<dyn Read + Send + 'a> {
    let buffered = |stored| BufReader::with_capacity(1 << 15, stored);
    match compression {
        Compression::Gzip => Box::new(Explained(
            MultiGzDecoder::new(buffered(stored)),
            compression,
        )),
        Compression::Zlib => Box::new(Explained(
            WholeZlib(ZlibDecoder::new(buffered(stored))),
            compression,
        )),
        _ => Box::new(stored),
    }
}

/// How `stored` seems to be compressed, and what it then holds, or `None` if that is over `limit` bytes.
pub fn decompress(stored: &[u8], limit: usize) -> (Compression, Result<Option<Vec<u8>>>) {
    match Compression::detect(stored) {
        Compression::None => (Compression::None, Ok(None)),
        compression => (
            compression,
            inflate(stored, compression, limit).map_err(Failure::from),
        ),
    }
}

fn inflate(stored: &[u8], compression: Compression, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let stream = || inflating(stored, compression).take(limit as u64 + 1);
    let (mut bytes, mut first_pass) = (Vec::new(), stream());
    let kept = first_pass
        .by_ref()
        .take(TRUSTED_SIZE as u64)
        .read_to_end(&mut bytes)?;
    let size = kept
        + io::copy(
            &mut first_pass,
            &mut io::BufWriter::with_capacity(1 << 18, io::sink()),
        )? as usize;
    if size > limit {
        return Ok(None);
    }
    if size > kept {
        bytes = Vec::new();
        bytes.try_reserve_exact(size)?;
        stream().read_to_end(&mut bytes)?;
    }
    Ok(Some(bytes))
}

/// A zlib stream after which nothing may follow, as that would be dropped unseen.
struct WholeZlib<R>(ZlibDecoder<R>);

impl<R: BufRead> Read for WholeZlib<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && !self.0.get_mut().fill_buf()?.is_empty() => {
                Err(io::Error::other("other data follows its end"))
            }
            count => Ok(count),
        }
    }
}

/// A decoder whose errors name the compression.
struct Explained<R>(R, Compression);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(decoder, compression) = self;
        decoder.read(buffer).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            io::ErrorKind::UnexpectedEof => {
                io::Error::other(format!("the {compression} stream ends early"))
            }
            _ => io::Error::other(format!("the {compression} stream is damaged: {error}")),
        })
    }
}
