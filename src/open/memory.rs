//! Reads a whole input into memory, within a limit.

use std::io::{self, Read};

use crate::Bytes;

/// All that `reader` has, or `None` if that is more than `limit` bytes. `size` is what it should
/// have, if that is known.
pub(super) fn read_at_most(
    mut reader: impl Read,
    size: Option<u64>,
    limit: usize,
) -> io::Result<Option<Bytes>> {
    let size = size.unwrap_or(0);
    if size > limit as u64 {
        return Ok(None);
    }
    let size = size as usize;
    #[cfg(target_os = "linux")]
    if let Some(memory) = huge_pages::allocate(size) {
        return huge_pages::fill(memory, &mut reader, size).map(Some);
    }

    let mut reader = reader.by_ref().take(limit as u64 + 1);
    match read_all(&mut reader, size) {
        Ok(bytes) if bytes.len() > limit => Ok(None),
        Ok(bytes) => Ok(Some(bytes.into())),
        // Memory may end before the limit does. Being too large is the better reason, if it holds.
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
            io::copy(&mut reader, &mut io::sink())?;
            let is_too_large = reader.limit() == 0;
            if is_too_large { Ok(None) } else { Err(error) }
        }
        Err(error) => Err(error),
    }
}

/// As `read_to_end`, with room for `size` bytes from the start, or an error if there is none.
pub(super) fn read_all(mut reader: impl Read, size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Memory for a large file. With pages of the usual size, faulting them in takes longer than
/// reading the file.
#[cfg(target_os = "linux")]
mod huge_pages {
    use memmap2::{Advice, MmapMut};

    use super::{Bytes, Read, io};

    const HUGE_PAGE: usize = 2 << 20;

    pub fn allocate(size: usize) -> Option<MmapMut> {
        if size < HUGE_PAGE {
            return None;
        }
        let memory = MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE)).ok()?;
        // A huge page is cleared as a whole, which does not pay for a short rest.
        let huge_size = (size + HUGE_PAGE * 7 / 8) / HUGE_PAGE * HUGE_PAGE;
        memory.advise_range(Advice::HugePage, 0, huge_size).ok()?;
        Some(memory)
    }

    pub fn fill(mut memory: MmapMut, reader: &mut impl Read, size: usize) -> io::Result<Bytes> {
        let has_changed = match reader.read_exact(&mut memory[..size]) {
            Ok(()) => reader.read(&mut [0])? != 0,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => true,
            Err(error) => return Err(error),
        };
        if has_changed {
            let message = "the file changed its size while it was read";
            return Err(io::Error::other(message));
        }
        Ok(Bytes::from_owner(memory).slice(..size))
    }
}
