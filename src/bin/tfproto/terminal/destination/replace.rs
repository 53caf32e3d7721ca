//! Replaces a file whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::failure::{InFile, Result};

/// Has `produce` write a new file beside the one that `path` is or links to, and renames it over that.
pub fn replace<T>(
    path: &Path,
    existing: Option<fs::Metadata>,
    produce: impl FnOnce(&File) -> Result<T>,
) -> Result<T> {
    let target = follow_links(path)?;
    let folder = target
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    // Unlike `tempfile`'s own way to make a file, this leaves the permissions to the umask.
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let (file, name) = match nameless::create_in(folder) {
        Some(file) => (file, None),
        None => temporary(folder, create)
            .map(|(file, name)| (file, Some(name)))
            .in_file(path.display())?,
    };
    if let Some(existing) = &existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; for anyone else it becomes theirs, as in any editor.
            let _ = fchown(&file, Some(existing.uid()), Some(existing.gid()));
        }
        file.set_permissions(existing.permissions())?;
    }
    let result = produce(&file)?;
    if existing.is_some() {
        // The old content must not go before the new one is safe from a crash.
        file.sync_data()?;
    }
    let name = match name {
        Some(name) => name,
        None => temporary(folder, |name| nameless::link(&file, name))?.1,
    };
    name.persist(&target).map_err(io::Error::from)?;
    Ok(result)
}

/// Has `create` make a file under a new name, which is removed again unless it is persisted.
fn temporary<T>(
    folder: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new()
        .prefix(".tfproto")
        .make_in(folder, create)?
        .into_parts())
}

/// The path that a chain of symbolic links ends at, whether or not a file is there.
fn follow_links(path: &Path) -> Result<PathBuf> {
    const LONGEST_CHAIN: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..LONGEST_CHAIN {
        let Ok(next) = fs::read_link(&path) else {
            return Ok(path);
        };
        path.set_file_name(next);
    }
    Err(io::Error::other("the symbolic links form a loop").into())
}

/// A file that has no name until it is whole, so that even a signal leaves nothing behind.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    pub fn create_in(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(
            CWD,
            handle(file),
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub fn create_in(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
