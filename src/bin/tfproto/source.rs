//! Gets the bytes of an input: a file, a SavedModel folder or standard input, compressed or not.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use memmap2::MmapMut;
use tfproto::Bytes;
use tfproto::records::Compression;

use crate::decompress::decompress;
use crate::failure::{Failure, InFile, Result};
use crate::render::figures::grouped;

/// An input that is open, but not yet read.
pub struct Stream {
    /// What to call it in a message.
    pub name: String,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    /// Known for a regular file.
    pub size: Option<u64>,
    pub reader: Box<dyn Read + Send>,
}

/// An input that is read whole.
pub struct Source {
    pub name: String,
    pub path: Option<PathBuf>,
    pub compression: Compression,
    /// After decompression.
    pub bytes: Bytes,
    /// Set if the input starts as a zlib stream but is none. So can a message, so this is only an
    /// error if the bytes make no sense as they are either.
    pub damaged_zlib: Option<Failure>,
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self {
                name: "standard input".into(),
                path: None,
                size: None,
                reader: Box::new(io::stdin()),
            });
        }
        let path = if path.is_dir() {
            saved_model_in(path)?
        } else {
            path.to_owned()
        };
        let name = path.display().to_string();
        let file = File::open(&path).in_file(&name)?;
        let size = file
            .metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len());
        Ok(Self {
            name,
            path: Some(path),
            size,
            reader: Box::new(file),
        })
    }

    /// Lets `look` read from the start of the input, and then puts back all that it has read.
    pub fn peek<T>(&mut self, look: impl FnOnce(&mut (dyn Read + Send)) -> T) -> T {
        let mut recorder = Recorder {
            input: std::mem::replace(&mut self.reader, Box::new(io::empty())),
            seen: Vec::new(),
        };
        let result = look(&mut recorder);
        self.reader = Box::new(io::Cursor::new(recorder.seen).chain(recorder.input));
        result
    }

    /// The compression that the first bytes suggest.
    pub fn compression(&mut self) -> Compression {
        let mut start = Vec::new();
        // An input that fails now fails again when it is read in earnest.
        let _ = self.peek(|input| input.take(12).read_to_end(&mut start));
        Compression::detect(&start)
    }

    /// Reads and decompresses it all, unless that comes to more than `max_size` bytes.
    pub fn read(self, max_size: usize) -> Result<Source> {
        let Self {
            name,
            path,
            size,
            reader,
        } = self;
        // Compression can add a little to what it cannot shrink.
        let stored =
            read_at_most(reader, size, max_size + max_size / 1000 + 1024).in_file(&name)?;
        let stored = stored.ok_or_else(|| too_large(max_size).in_file(&name))?;
        let (compression, bytes, damaged_zlib) = match decompress(&stored, max_size) {
            (Compression::None, _) => (Compression::None, stored, None),
            (compression, Ok(Some(bytes))) => (compression, bytes.into(), None),
            (_, Ok(None)) => return Err(too_large(max_size).in_file(name)),
            (Compression::Zlib, Err(failure)) => {
                (Compression::None, stored, Some(failure.in_file(&name)))
            }
            (_, Err(failure)) => return Err(failure.in_file(name)),
        };
        if bytes.len() > max_size {
            return Err(too_large(max_size).in_file(name));
        }
        Ok(Source {
            name,
            path,
            compression,
            bytes,
            damaged_zlib,
        })
    }
}

/// Keeps a copy of what is read through it.
struct Recorder {
    input: Box<dyn Read + Send>,
    seen: Vec<u8>,
}

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.seen.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

fn saved_model_in(folder: &Path) -> Result<PathBuf> {
    let mut files = ["saved_model.pb", "saved_model.pbtxt"]
        .into_iter()
        .map(|name| folder.join(name));
    files.find(|file| file.is_file()).ok_or_else(|| {
        Failure::new("this folder has no saved_model.pb or saved_model.pbtxt")
            .in_file(folder.display())
    })
}

/// All that `reader` has, or `None` if that is more than `limit` bytes.
fn read_at_most(mut reader: impl Read, size: Option<u64>, limit: usize) -> Result<Option<Bytes>> {
    if size.is_some_and(|size| size > limit as u64) {
        return Ok(None);
    }
    if let Some(size) = size.map(|size| size as usize)
        && let Some(mut memory) = huge_pages(size)
    {
        return match reader
            .read_exact(&mut memory[..size])
            .and_then(|()| reader.read(&mut [0]))
        {
            Ok(0) => Ok(Some(Bytes::from_owner(memory).slice(..size))),
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error.into()),
            _ => Err(Failure::new("the file changed its size while it was read")),
        };
    }
    let (mut bytes, mut reader) = (Vec::new(), reader.take(limit as u64 + 1));
    let reserved = bytes
        .try_reserve_exact(size.unwrap_or(0) as usize)
        .map_err(io::Error::from);
    match reserved.and_then(|()| reader.read_to_end(&mut bytes)) {
        Ok(length) => Ok((length <= limit).then(|| bytes.into())),
        // Memory may end before the limit does. Being too large is the better reason, if it holds.
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
            io::copy(&mut reader, &mut io::sink())?;
            if reader.limit() == 0 {
                Ok(None)
            } else {
                Err(error.into())
            }
        }
        Err(error) => Err(error.into()),
    }
}

/// Memory for a large file. With pages of the usual size, faulting them in takes longer than reading.
#[cfg(target_os = "linux")]
fn huge_pages(size: usize) -> Option<MmapMut> {
    const HUGE_PAGE: usize = 2 << 20;
    let memory =
        (size >= HUGE_PAGE).then(|| MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE)).ok())??;
    memory
        .advise(memmap2::Advice::HugePage)
        .ok()
        .map(|()| memory)
}

#[cfg(not(target_os = "linux"))]
fn huge_pages(_: usize) -> Option<MmapMut> {
    None
}

fn too_large(max_size: usize) -> Failure {
    Failure::new(format!(
        "the input is larger than the limit of {} bytes",
        grouped(max_size as u64)
    ))
}
