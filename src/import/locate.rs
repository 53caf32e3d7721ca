//! Finds the imports of `.proto` files on disk, and the name that each file goes by.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use protox::file::File as ProtoxFile;

use super::proto::parse_file;
use super::{about_path, invalid};
use crate::Result;
use crate::error::Printable;

/// A `.proto` file, and the folder that its name is relative to if nothing says otherwise.
pub(super) struct ProtoFile {
    pub path: PathBuf,
    pub default_root: PathBuf,
    /// Its content, if that has been read: a pipe gives it only once.
    pub source: Option<Vec<u8>>,
}

/// The parsed files by the names that they go by: `protos`, and all that they import from disk.
///
/// An import is looked for in `include_dirs`, then in each folder above the importing file. A file
/// goes by the name that it is imported under; else by its path from a folder that served an
/// import.
pub(super) fn locate(
    protos: &[&ProtoFile],
    include_dirs: &[PathBuf],
) -> Result<BTreeMap<String, ProtoxFile>> {
    let mut search = Search::default();
    for folder in include_dirs {
        search.roots.push(canonical(folder)?);
    }
    let mut given = Vec::new();
    for proto in protos {
        let path = in_canonical_folder(&proto.path)?;
        if let Some(source) = &proto.source {
            search.sources.insert(path.clone(), source);
        }
        given.push((path, canonical(&proto.default_root)?));
    }

    search.follow_imports(given.iter().map(|(path, _)| path.clone()).collect())?;
    for (path, default_root) in &given {
        search.give_name(path, default_root)?;
    }
    let mut parsed = BTreeMap::new();
    for (name, path) in &search.named {
        parsed.insert(name.clone(), search.parse(name, path)?);
    }
    Ok(parsed)
}

#[derive(Default)]
struct Search<'a> {
    /// The include folders, and then each folder that has served an import.
    roots: Vec<PathBuf>,
    /// The content of the files that have been read already.
    sources: HashMap<PathBuf, &'a [u8]>,
    named: BTreeMap<String, PathBuf>,
}

impl Search<'_> {
    /// Names each file on disk that those in `pending` import, directly or not.
    fn follow_imports(&mut self, mut pending: Vec<PathBuf>) -> Result<()> {
        while let Some(path) = pending.pop() {
            let file = self.parse(&path.to_string_lossy(), &path)?;
            for import in &file.file_descriptor_proto().dependency {
                if self.named.contains_key(import) {
                    continue;
                }
                let Some(root) = self.root_of(import, &path) else {
                    continue;
                };
                self.named.insert(import.clone(), root.join(import));
                pending.push(root.join(import));
                if !self.roots.contains(&root) {
                    self.roots.push(root);
                }
            }
        }
        Ok(())
    }

    /// The folder in which an import of the file at `importer` is found.
    fn root_of(&self, import: &str, importer: &Path) -> Option<PathBuf> {
        // An absolute path, or one with `..`, would lead out of the folders.
        let mut parts = Path::new(import).components();
        if !parts.all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let roots = self.roots.iter().map(PathBuf::as_path);
        let mut folders = roots.chain(importer.ancestors().skip(1));
        let root = folders.find(|folder| folder.join(import).is_file())?;
        Some(root.to_owned())
    }

    /// Names the file at `path`, unless an import has done so.
    fn give_name(&mut self, path: &Path, default_root: &Path) -> Result<()> {
        if self.named.values().any(|named| named == path) {
            return Ok(());
        }
        let roots = self.roots.iter().map(PathBuf::as_path);
        let relative = roots
            .chain([default_root])
            .find_map(|root| path.strip_prefix(root).ok())
            .unwrap_or(path);
        let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
        let Some(other) = self.named.insert(parts.join("/"), path.to_owned()) else {
            return Ok(());
        };
        let other = other.to_string_lossy();
        let clash = invalid(format!(
            "its name clashes with that of {}",
            Printable(&other)
        ))
        .with_hint("add a folder above both as an include folder (-I)");
        Err(about_path(path)(clash))
    }

    fn parse(&self, name: &str, path: &Path) -> Result<ProtoxFile> {
        match self.sources.get(path) {
            Some(source) => parse_file(name, path, source),
            None => parse_file(name, path, &about(path, fs::read(path))?),
        }
    }
}

fn canonical(path: &Path) -> Result<PathBuf> {
    about(path, fs::canonicalize(path))
}

/// Only the folder is resolved, so that a link keeps its own name.
fn in_canonical_folder(path: &Path) -> Result<PathBuf> {
    let absolute = about(path, std::path::absolute(path))?;
    let folder = canonical(&absolute.with_file_name(""))?;
    Ok(folder.join(path.file_name().unwrap_or_default()))
}

fn about<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|cause| about_path(path)(cause.into()))
}
