//! Writes a folder whole or not at all.

use std::fs;
use std::io;
use std::path::{Path, PathBuf, is_separator};

use tempfile::TempDir;

use super::{Destination, folder_of};
use crate::failure::{Failure, InFile, Result};

/// A folder that does not exist yet, or is empty. Nothing that is there is ever replaced, so an
/// input cannot be destroyed.
pub struct NewFolder<'a> {
    path: &'a Path,
    exists: bool,
}

impl<'a> NewFolder<'a> {
    /// `None` unless the destination is a folder, or its name ends as that of one does.
    pub fn of(destination: Destination<'a>) -> Option<Self> {
        let path = destination.path()?;
        let exists = path.is_dir();
        let is_folder = exists || path.to_string_lossy().ends_with(is_separator);
        is_folder.then_some(Self { path, exists })
    }

    /// Refuses a folder that is in use, or that lies in `input`.
    pub fn check(&self, input: &Path) -> Result<()> {
        let refuse = |message: &str, hint: &str| {
            let failure = Failure::new(message).in_file(self.path.display());
            Err(failure.with_hint(hint))
        };
        let nearest = self.staging_place().canonicalize();
        let nearest = nearest.in_file(self.path.display())?;
        if input.canonicalize().is_ok_and(|it| nearest.starts_with(it)) {
            let message = "the output would be inside the input";
            return refuse(message, "name a new folder beside it");
        }
        // Without its last separator, the name also finds a file or a broken link.
        let bare = self.path.components().as_path();
        let is_free = match fs::read_dir(bare) {
            Ok(mut entries) => entries.next().is_none(),
            Err(_) => bare.symlink_metadata().is_err(),
        };
        if !is_free {
            let message = "it exists and is not an empty folder";
            return refuse(message, "remove it, or name a new folder");
        }
        Ok(())
    }

    /// Has `produce` fill a hidden folder, which then becomes this one.
    pub fn write<T>(&self, produce: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let mut builder = tempfile::Builder::new();
        let staging = builder.prefix(".tfproto").tempdir_in(self.staging_place());
        let staging = staging.in_file(self.path.display())?;
        let result = produce(staging.path())?;
        self.publish(staging).in_file(self.path.display())?;
        Ok(result)
    }

    /// A rename works only within one file system, and a folder that exists may be its own.
    fn staging_place(&self) -> &Path {
        if self.exists {
            return self.path;
        }
        folder_of(self.path)
    }

    fn publish(&self, mut staging: TempDir) -> io::Result<()> {
        if self.exists {
            return move_content(staging.path(), self.path);
        }
        fs::rename(staging.path(), self.path)?;
        staging.disable_cleanup(true);
        Ok(())
    }
}

/// For a folder that has to stay, as a mount point or someone's working folder may. A model's
/// message comes last, so that nobody takes the folder for a model too early.
fn move_content(from: &Path, to: &Path) -> io::Result<()> {
    let mut names = Vec::new();
    for entry in fs::read_dir(from)? {
        names.push(PathBuf::from(entry?.file_name()));
    }
    names.sort_by_key(|name| name.file_stem().is_some_and(|stem| stem == "saved_model"));
    for (position, name) in names.iter().enumerate() {
        if let Err(error) = fs::rename(from.join(name), to.join(name)) {
            for moved in &names[..position] {
                // The first error is the one to report.
                let _ = fs::rename(to.join(moved), from.join(moved));
            }
            return Err(error);
        }
    }
    Ok(())
}
