//! Replaces a file whole or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use super::folder_of;
use super::inputs::Stamp;
use crate::failure::{Failure, InFile, Result};
use crate::terminal::report;

/// Has `produce` write a new file beside the one that `path` is or links to, and renames it over that.
///
/// If the old file was an input, it must still be as `as_read` says.
pub fn replace<T>(
    path: &Path,
    as_read: Option<Stamp>,
    produce: impl FnOnce(&File) -> Result<T>,
) -> Result<T> {
    let target = follow_links(path)?;
    refuse_read_only(path)?;
    let existing = fs::metadata(&target).ok();
    let folder = folder_of(&target);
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

    let _lock = as_read.as_ref().and_then(|_| lock(&target));
    let current = fs::metadata(&target).ok();
    if as_read.is_some() && current.as_ref().map(Stamp::of) != as_read {
        let failure = Failure::new("it has changed since it was read, and is not replaced");
        let hint = "another program writes to it; run the command again when that is done";
        return Err(failure.in_file(path.display()).with_hint(hint));
    }
    name.persist(&target).map_err(io::Error::from)?;
    if current.as_ref().is_some_and(has_other_links) {
        let warning = Failure::new("its other hard links still have the old content");
        report::warning(&warning.in_file(path.display()));
    }
    Ok(result)
}

/// A rename asks only for the right to write to the folder, and root has that to any file.
pub fn refuse_read_only(file: &Path) -> Result<()> {
    let Ok(metadata) = fs::metadata(file) else {
        return Ok(());
    };
    let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    if metadata.permissions().readonly()
        || File::options().write(true).open(file).is_err_and(is_denied)
    {
        let failure = Failure::new("it is read-only, and is not replaced");
        return Err(failure.in_file(file.display()));
    }
    Ok(())
}

/// Keeps another tfproto from replacing `file` between our last look at it and our rename.
///
/// That takes an instant. Whoever holds the lock for long is some other program, such as a `flock`
/// around this very command, and is not waited for.
fn lock(file: &Path) -> Option<File> {
    const ATTEMPTS: usize = 200;
    const PAUSE: Duration = Duration::from_millis(10);
    // Windows does not rename over a file that is open.
    if cfg!(windows) {
        return None;
    }
    let file = File::open(file).ok()?;
    for _ in 0..ATTEMPTS {
        match file.try_lock() {
            Ok(()) => return Some(file),
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
            Err(_) => break,
        }
    }
    None
}

#[cfg(unix)]
fn has_other_links(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn has_other_links(_: &fs::Metadata) -> bool {
    false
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
