//! Compares the plain files of two models, through small buffers.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::{FolderDiffer, element_path, paired};
use crate::diff::wording::counted;
use crate::diff::{Difference, DifferenceKind};
use crate::error::{Count, Error, Result};
use crate::saved_model::listing;

impl FolderDiffer {
    /// Compares the file, or all files in the folder, that both models may have under this name.
    pub(super) fn files(&mut self, part: &str, old: &Path, new: &Path) -> Result<()> {
        if self.is_ignored(part) {
            return Ok(());
        }
        for (path, pair) in paired(files_of(old, part)?, files_of(new, part)?) {
            if self.is_ignored(&path) {
                continue;
            }
            let (kind, description) = match (pair.old, pair.new) {
                (Some(old), Some(new)) => (DifferenceKind::Changed, change(&old, &new)?),
                (Some(old), None) => (DifferenceKind::Removed, Some(old.size_in_words())),
                (None, new) => (DifferenceKind::Added, new.map(|it| it.size_in_words())),
            };
            let difference = description.map(|words| Difference::at(path, kind, words));
            self.found.extend(difference);
        }
        Ok(())
    }
}

struct PlainFile {
    path: PathBuf,
    size: u64,
}

impl PlainFile {
    fn size_in_words(&self) -> String {
        counted(self.size, "byte")
    }

    fn open(&self) -> Result<BufReader<File>> {
        let file = File::open(&self.path).map_err(|error| self.blame(error))?;
        Ok(BufReader::new(file))
    }

    fn blame(&self, error: io::Error) -> Error {
        Error::from(error).in_file(self.path.display())
    }
}

/// The files of a part, each with the path by which a difference calls it.
fn files_of(model: &Path, part: &str) -> Result<Vec<(String, PlainFile)>> {
    let root = model.join(part);
    let mut files = Vec::new();
    for item in listing::all_under(&root)? {
        let Some(size) = item.file_size else {
            continue;
        };
        // A report reads the same on every system.
        let steps: Vec<_> = item.name.iter().map(|it| it.as_encoded_bytes()).collect();
        let name = if steps.is_empty() {
            part.to_owned()
        } else {
            element_path(part, steps.join(&b'/'))
        };
        let path = item.path;
        files.push((name, PlainFile { path, size }));
    }
    Ok(files)
}

fn change(old: &PlainFile, new: &PlainFile) -> Result<Option<String>> {
    let Some(offset) = first_difference(old, new)? else {
        return Ok(None);
    };
    let sizes = if old.size == new.size {
        new.size_in_words()
    } else {
        format!("{} -> {}", Count(old.size), new.size_in_words())
    };
    let offset = Count(offset);
    Ok(Some(format!("{sizes}, which differ from byte {offset} on")))
}

fn first_difference(old: &PlainFile, new: &PlainFile) -> Result<Option<u64>> {
    let mut old_reader = old.open()?;
    let mut new_reader = new.open()?;
    let mut offset = 0;
    loop {
        let old_bytes = old_reader.fill_buf().map_err(|error| old.blame(error))?;
        let new_bytes = new_reader.fill_buf().map_err(|error| new.blame(error))?;
        if old_bytes.is_empty() && new_bytes.is_empty() {
            return Ok(None);
        }
        let pairs = old_bytes.iter().zip(new_bytes);
        let shared = pairs.take_while(|(old, new)| old == new).count();
        if shared == 0 {
            return Ok(Some(offset));
        }
        old_reader.consume(shared);
        new_reader.consume(shared);
        offset += shared as u64;
    }
}
