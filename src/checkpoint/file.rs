//! Reads parts of a checkpoint's files. Each read opens its file, as a checkpoint may have more
//! shards than a process may hold open.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::path::Path;

use crate::error::{Count, Error, ErrorKind, Result};

/// The size of a regular file. Any other is refused, as opening a pipe could wait for ever.
pub(super) fn size(path: &Path) -> Result<u64> {
    let metadata = fs::metadata(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::new(error.kind(), "the file is missing"),
        _ => error,
    })?;
    if !metadata.is_file() {
        return Err(Error::new(ErrorKind::Io, "it is not a regular file"));
    }
    Ok(metadata.len())
}

/// Checks that the file is there, and has `length` bytes from `offset`.
pub(super) fn check_part(path: &Path, offset: u64, length: u64) -> Result<()> {
    let file_size = size(path)?;
    let end = offset.saturating_add(length);
    if length > 0 && end > file_size {
        let (end, file_size) = (Count(end), Count(file_size));
        let message = format!("the file is cut off: it has {file_size} bytes, and needs {end}");
        return Err(Error::new(ErrorKind::Truncated, message));
    }
    Ok(())
}

/// A reader of `length` bytes from `offset`, which the file is known to have.
pub(super) fn open_part(path: &Path, offset: u64, length: u64) -> Result<Take<File>> {
    check_part(path, offset, length)?;
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(file.take(length))
}

pub(super) fn read_part(path: &Path, offset: u64, length: u64) -> Result<Vec<u8>> {
    read_exactly(&mut open_part(path, offset, length)?, length)
}

/// The next `length` bytes of a part that has so many.
pub(super) fn read_exactly(part: &mut Take<File>, length: u64) -> Result<Vec<u8>> {
    let mut bytes = with_room(length)?;
    part.take(length).read_to_end(&mut bytes)?;
    if (bytes.len() as u64) < length {
        return Err(io::Error::other("the file shrank while it was read").into());
    }
    Ok(bytes)
}

/// Up to `length` bytes from the start of a file; none if it cannot be read.
pub(super) fn start(path: &Path, length: u64) -> Vec<u8> {
    let bytes = size(path).and_then(|size| read_part(path, 0, size.min(length)));
    bytes.unwrap_or_default()
}

/// An empty vector with room for `count` items, or an error where there is no memory for them.
pub(super) fn with_room<T>(count: u64) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let room = usize::try_from(count).unwrap_or(usize::MAX);
    if items.try_reserve_exact(room).is_err() {
        let bytes = Count(count.saturating_mul(size_of::<T>() as u64));
        let message = format!("there is no memory for {bytes} bytes");
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    Ok(items)
}

/// Names the file that an error is about. A clone without Git LFS is a common cause of one.
pub(super) fn blame(error: Error, path: &Path) -> Error {
    let error = error.in_file(path.display());
    if is_lfs_pointer(path) {
        return error.with_hint("it is a Git LFS pointer; `git lfs pull` fetches the file");
    }
    error
}

pub(crate) fn is_lfs_pointer(path: &Path) -> bool {
    const LFS_POINTER: &[u8] = b"version https://git-lfs";
    start(path, LFS_POINTER.len() as u64) == LFS_POINTER
}
