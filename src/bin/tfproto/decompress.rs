//! Recognises and inflates a whole gzip or zlib file, within a limit.

use std::io::{self, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use tfproto::records::Compression;

use crate::failure::{Failure, Result};

/// Up to this size the output is kept on trust. A larger one is measured before it gets any more
/// memory, so that a small file which inflates past the limit is refused without filling it.
const TRUSTED_SIZE: usize = 64 << 20;

/// How `stored` seems to be compressed, and what it then holds, or `None` if that is over `limit` bytes.
pub fn decompress(stored: &[u8], limit: usize) -> (Compression, Result<Option<Vec<u8>>>) {
    let compression = match *stored {
        [0x1F, 0x8B, ..] => Compression::Gzip,
        [method, flags, ..] if method & 0x8F == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31) => {
            Compression::Zlib
        }
        _ => return (Compression::None, Ok(None)),
    };
    let inflated = inflate(stored, compression, limit).map_err(|error| match error.kind() {
        io::ErrorKind::OutOfMemory => error.into(),
        io::ErrorKind::UnexpectedEof => Failure::new(format!("the {compression} stream ends early")),
        _ => Failure::new(format!("the {compression} stream is damaged: {error}")),
    });
    (compression, inflated)
}

fn inflate(stored: &[u8], compression: Compression, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let stream = || -> io::Take<Box<dyn Read>> {
        let decoder: Box<dyn Read> = match compression {
            Compression::Gzip => Box::new(MultiGzDecoder::new(stored)),
            _ => Box::new(WholeZlib(ZlibDecoder::new(stored))),
        };
        decoder.take(limit as u64 + 1)
    };
    let (mut bytes, mut first_pass) = (Vec::new(), stream());
    let kept = first_pass.by_ref().take(TRUSTED_SIZE as u64).read_to_end(&mut bytes)?;
    let size = kept + io::copy(&mut first_pass, &mut io::BufWriter::with_capacity(1 << 18, io::sink()))? as usize;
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
struct WholeZlib<'a>(ZlibDecoder<&'a [u8]>);

impl Read for WholeZlib<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && !self.0.get_ref().is_empty() => {
                Err(io::Error::other("other data follows its end"))
            }
            count => Ok(count),
        }
    }
}
