//! Lets a writer that has to seek write to a stream, by running it twice.
//!
//! A zip entry's checksum and sizes stand before its data, and are known only after it. The zip
//! crate goes back to fill them in. On a stream it would put them behind the data instead, which
//! Java's `ZipInputStream` cannot read. So a first run writes nowhere and notes the bytes that are
//! filled in, and a second one sends them when their place comes. No entry is held in memory.

use std::collections::BTreeMap;
use std::io::{self, Seek, SeekFrom, Write};

use crate::error::Result;

/// Sends to `out` what `write` leaves in a file. It has to write the same each time.
pub(super) fn stream(
    out: &mut dyn Write,
    write: impl Fn(&mut Stage<'_>) -> Result<()>,
) -> Result<()> {
    let mut rehearsal = Stage::default();
    write(&mut rehearsal)?;
    write(&mut Stage {
        out: Some(out),
        corrections: rehearsal.corrections,
        ..Stage::default()
    })
}

/// Passes for a file.
#[derive(Default)]
pub(super) struct Stage<'w> {
    /// `None` in the first run, and after an error.
    out: Option<&'w mut dyn Write>,
    /// The bytes that are written over earlier ones, by their position.
    corrections: BTreeMap<u64, u8>,
    position: u64,
    length: u64,
}

impl Stage<'_> {
    /// Takes as much of `bytes` as lies over what has been written.
    fn overwrite(&mut self, bytes: &[u8]) -> usize {
        let overlap = (self.position..self.length).zip(bytes.iter().copied());
        let count = overlap.clone().count();
        self.corrections.extend(overlap);
        count
    }

    /// Takes `bytes` up to the next correction, or just that byte if it comes first.
    fn append(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let span = self.position..self.position + bytes.len() as u64;
        let part = match self.corrections.range(span).next() {
            Some((&at, byte)) if at == self.position => std::slice::from_ref(byte),
            Some((&at, _)) => &bytes[..(at - self.position) as usize],
            None => bytes,
        };
        // A zip writer that is dropped tries to finish, and prints if that fails too. So an
        // output that has failed is not put back.
        if let Some(out) = self.out.take() {
            out.write_all(part)?;
            self.out = Some(out);
        }
        self.length += part.len() as u64;
        Ok(part.len())
    }
}

impl Write for Stage<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = if self.position < self.length {
            self.overwrite(bytes)
        } else {
            self.append(bytes)?
        };
        self.position += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Stage<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
        };
        let inside = target.filter(|&target| target <= self.length);
        self.position = inside.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
