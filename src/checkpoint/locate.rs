//! From whatever names a checkpoint to its prefix and its format.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::table::is_table;
use super::{file, training};
use crate::error::{Error, ErrorKind, Result};
use crate::records::first_header;
use crate::saved_model::ModelFolder;

/// How a path leads to a checkpoint; see [`Checkpoint::detect`](super::Checkpoint::detect).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PathKind {
    /// A prefix, an index, a data file or a V1 file. It names nothing but the checkpoint.
    Checkpoint,
    /// A SavedModel's folder, with variables.
    SavedModel,
    /// Any other folder with checkpoints in it, or with a `checkpoint` file that names one.
    TrainingFolder,
    /// A file that is a message itself, and has a checkpoint beside it: a `saved_model.pb`, a
    /// `.meta` file or a `checkpoint` file.
    Message,
}

pub(super) struct Location {
    pub prefix: PathBuf,
    pub layout: Layout,
    pub warnings: Vec<Error>,
}

pub(super) enum Layout {
    Bundle,
    V1(Vec<PathBuf>),
}

const INDEX: &str = ".index";
const DATA: &str = ".data";

/// What a path stands for, before it is known whether the checkpoint is there.
enum Lead {
    Prefix(PathBuf),
    Training(PathBuf),
}

fn lead(path: &Path) -> (PathKind, Lead) {
    // A bundle's prefix may itself look like the name of one of its files.
    if !path.exists() && index_path(path).is_file() {
        return (PathKind::Checkpoint, Lead::Prefix(path.to_owned()));
    }
    if path.is_dir() {
        if let Ok(model) = ModelFolder::open(path) {
            return (PathKind::SavedModel, Lead::Prefix(model.variables_prefix()));
        }
        return (PathKind::TrainingFolder, Lead::Training(path.to_owned()));
    }

    let name = name_of(path);
    let folder = path.parent().unwrap_or(path);
    if let Some(model) = ModelFolder::around(path) {
        return (PathKind::Message, Lead::Prefix(model.variables_prefix()));
    }
    if name == training::STATE_FILE && path.is_file() && !is_table(path) {
        return (PathKind::Message, Lead::Training(folder.to_owned()));
    }
    if let Some(stem) = name.strip_suffix(".meta")
        && path.is_file()
    {
        return (PathKind::Message, Lead::Prefix(folder.join(stem)));
    }
    let prefix = bundle_stem(name).map_or(path.to_owned(), |stem| folder.join(stem));
    (PathKind::Checkpoint, Lead::Prefix(prefix))
}

pub(super) fn detect(path: &Path) -> Option<PathKind> {
    let (kind, lead) = lead(path);
    let is_there = match lead {
        Lead::Prefix(_) if kind == PathKind::Checkpoint && is_other_file(path) => false,
        Lead::Prefix(prefix) => at_prefix(&prefix).is_some(),
        Lead::Training(folder) => training::has_checkpoints(&folder),
    };
    is_there.then_some(kind)
}

/// Whether this is a file that at most shares its form of name with a checkpoint's, as the shards
/// of a data set do. To look through the folder for each of those would take quadratic time.
fn is_other_file(path: &Path) -> bool {
    const RECORD_HEADER_SIZE: u64 = 12;
    if !path.is_file() || is_table(path) {
        return false;
    }
    let holds_records = || first_header(&file::start(path, RECORD_HEADER_SIZE)).is_some();
    bundle_stem(name_of(path)).is_none() || holds_records()
}

pub(super) fn locate(path: &Path) -> Result<Location> {
    let (kind, prefix) = match lead(path) {
        (_, Lead::Training(folder)) => return training::latest(&folder),
        (kind, Lead::Prefix(prefix)) => (kind, prefix),
    };
    if let Some(location) = at_prefix(&prefix) {
        return Ok(location);
    }
    let error = match kind {
        PathKind::SavedModel => absent("this SavedModel has no variables folder with a checkpoint"),
        PathKind::Message => absent("there is no checkpoint beside this file"),
        _ if path.exists() => Error::new(ErrorKind::Unrecognized, "this is no checkpoint"),
        _ => absent("there is no such file, and no checkpoint has this prefix"),
    };
    Err(file::blame(error, path))
}

pub(super) fn absent(message: impl Into<String>) -> Error {
    io::Error::new(io::ErrorKind::NotFound, message.into()).into()
}

/// The checkpoint with this prefix, if any of its files is there. For a V1 checkpoint in shards,
/// one shard or TensorFlow's pattern for all of them serves too.
pub(super) fn at_prefix(prefix: &Path) -> Option<Location> {
    let found = |prefix: &Path, layout| Location {
        prefix: prefix.to_owned(),
        layout,
        warnings: Vec::new(),
    };
    if is_table(&index_path(prefix)) {
        return Some(found(prefix, Layout::Bundle));
    }
    let name = name_of(prefix);
    let named_shard = Shard::parse(name);
    if named_shard.is_none() && is_table(prefix) {
        return Some(found(prefix, Layout::V1(vec![prefix.to_owned()])));
    }
    // This spares an ordinary file the listing of its folder.
    if named_shard.is_none() && prefix.is_file() {
        return None;
    }

    let folder = prefix.parent()?;
    let neighbours = names_in(folder);
    // Its index is missing or damaged, which reading it will say.
    let has_data = |other: &String| bundle_stem(other) == Some(name) && !other.ends_with(INDEX);
    if neighbours.iter().any(has_data) {
        return Some(found(prefix, Layout::Bundle));
    }

    let stem = named_shard.map_or(name, |shard| shard.stem);
    let named_count = named_shard.and_then(|shard| shard.count);
    let count = neighbours.iter().find_map(|other| {
        let shard = Shard::parse(other)?;
        let is_wanted = shard.stem == stem && (named_count.is_none() || shard.count == named_count);
        if is_wanted && is_table(&folder.join(other)) {
            shard.count
        } else {
            None
        }
    })?;
    let prefix = folder.join(stem);
    let files = (0..count).map(|number| shard_path(&prefix, number, count));
    Some(found(&prefix, Layout::V1(files.collect())))
}

/// The name of the prefix of the checkpoint that a file in `folder` belongs to, if it does.
pub(super) fn stem_of<'a>(folder: &Path, name: &'a str) -> Option<&'a str> {
    if name.ends_with(INDEX) && !is_table(&folder.join(name)) {
        return None;
    }
    if let Some(stem) = bundle_stem(name) {
        return Some(stem);
    }
    // A V1 file can have any name, but a folder may hold too many files to look into each.
    let is_v1 = name.contains("ckpt") && is_table(&folder.join(name));
    is_v1.then(|| Shard::parse(name).map_or(name, |shard| shard.stem))
}

/// `model` for `model.index` and for `model.data-00000-of-00001`.
fn bundle_stem(name: &str) -> Option<&str> {
    match Shard::parse(name) {
        Some(shard) => shard.stem.strip_suffix(DATA),
        None => name.strip_suffix(INDEX),
    }
}

/// A name such as `model-00001-of-00002`, in which either number may be `?????`.
#[derive(Clone, Copy)]
struct Shard<'a> {
    stem: &'a str,
    count: Option<u64>,
}

impl<'a> Shard<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let is_number = |text: &str| {
            let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
            text == "?????" || (text.len() == 5 && is_digits)
        };
        let (rest, count) = name.rsplit_once("-of-")?;
        let (stem, number) = rest.rsplit_once('-')?;
        if !is_number(number) || !is_number(count) || count == "00000" {
            return None;
        }
        let count = count.parse().ok();
        Some(Self { stem, count })
    }
}

pub(super) fn index_path(prefix: &Path) -> PathBuf {
    with_suffix(prefix, INDEX)
}

pub(super) fn data_path(prefix: &Path, number: u64, count: u64) -> PathBuf {
    shard_path(&with_suffix(prefix, DATA), number, count)
}

fn shard_path(prefix: &Path, number: u64, count: u64) -> PathBuf {
    with_suffix(prefix, &format!("-{number:05}-of-{count:05}"))
}

fn with_suffix(prefix: &Path, suffix: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// The names in a folder, in order; none if it cannot be listed.
pub(super) fn names_in(folder: &Path) -> Vec<String> {
    // The parent of a bare name is the empty path, which cannot be listed.
    let Ok(listing) = fs::read_dir(folder.join(".")) else {
        return Vec::new();
    };
    let names = listing.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<String> = names.collect();
    names.sort();
    names
}
