//! Lists the files of a model, or of a part of one.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Error, ErrorKind, Result};

/// A regular file or a folder.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub path: PathBuf,
    /// Its path below the root, which is empty for the root itself.
    pub name: PathBuf,
    /// `None` for a folder.
    pub file_size: Option<u64>,
}

/// `root` and all that it holds, each folder before its content; nothing if there is no `root`.
///
/// Links are followed, as TensorFlow follows them, and the caches of model hubs consist of them.
pub(crate) fn all_under(root: &Path) -> Result<Vec<Item>> {
    if !root.exists() {
        return Ok(Vec::new());
    }
    let blame = |error: walkdir::Error| {
        let path = error.path().unwrap_or(root).display().to_string();
        let cause = error.into_io_error();
        let cause = cause.unwrap_or_else(|| io::Error::other("the symbolic links form a loop"));
        Error::from(cause).in_file(path)
    };
    let mut items = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(blame)?;
        let metadata = entry.metadata().map_err(blame)?;
        let path = entry.into_path();
        // Reading a pipe or a device might never end.
        if !metadata.is_file() && !metadata.is_dir() {
            let error = Error::new(ErrorKind::Io, "it is not a regular file");
            return Err(error.in_file(path.display()));
        }
        items.push(Item {
            name: path.strip_prefix(root).unwrap_or(&path).to_owned(),
            file_size: metadata.is_file().then_some(metadata.len()),
            path,
        });
    }
    Ok(items)
}
