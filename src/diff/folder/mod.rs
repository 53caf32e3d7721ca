//! Compares what lies beside a model's message: its variables and its assets.

mod files;
mod variables;

use std::collections::BTreeMap;
use std::path::Path;

use super::generated::Generated;
use super::{Comparison, DiffOptions, Difference};
use crate::checkpoint::{Checkpoint, PathKind};
use crate::error::{Error, ErrorKind, Escaped, Printable, Result};
use crate::open::Model;
use crate::path::FieldPath;

const VARIABLES: &str = "variables";

/// The files and folders of a model that are compared byte by byte. Its fingerprint is not among
/// them, as that has a random part and otherwise follows from the rest.
const PLAIN_PARTS: [&str; 3] = ["assets", "assets.extra", "keras_metadata.pb"];

pub(super) struct FolderDiffer {
    /// Without the ignored paths that lead to the other parts.
    options: DiffOptions,
    ignored_parts: Vec<String>,
    generated: Generated,
    found: Vec<Difference>,
    notes: Vec<String>,
}

impl FolderDiffer {
    pub fn new(options: &DiffOptions) -> Self {
        let mut options = options.clone();
        let is_of_part = |path: &mut FieldPath| {
            let path = path.to_string();
            let mut parts = PLAIN_PARTS.iter().chain([&VARIABLES]);
            parts.any(|part| is_within(&path, part))
        };
        let parts = options.ignored.extract_if(.., is_of_part);
        let spelt = |path: FieldPath| path.to_string().trim_end_matches("[*]").to_owned();
        Self {
            ignored_parts: parts.map(spelt).collect(),
            options,
            generated: Generated::default(),
            found: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn models(mut self, old: Model<'_>, new: Model<'_>) -> Result<Comparison> {
        let old_message = Some(old.message.clone());
        let new_message = Some(new.message.clone());
        let generated = &mut self.generated;
        let options = &self.options;
        self.found = options.compare_aligned(old_message, new_message, None, generated)?;

        if !self.is_ignored(VARIABLES) {
            let compared = self.variables_of_models(old, new);
            let hint = "name the two saved_model.pb files to compare only the messages";
            compared.map_err(|error| error.adding_hint(hint))?;
        }
        for part in PLAIN_PARTS {
            self.files(part, old.folder.path(), new.folder.path())?;
        }
        self.note_assets_that_both_lack(old, new)?;
        Ok(self.finish())
    }

    /// One of the paths may be a model's folder.
    pub fn checkpoints(mut self, old: &Path, new: &Path) -> Result<Comparison> {
        if let Some(path) = self.options.ignored.first() {
            let message = format!("a checkpoint has no `{}`", Escaped(&path.to_string()));
            let error = Error::new(ErrorKind::UnknownName, message);
            return Err(error.with_hint("the path of a variable is `variables[KEY]`"));
        }
        let old = self.open_checkpoint(old)?;
        let new = self.open_checkpoint(new)?;
        self.variables(old.entries(), new.entries())?;
        Ok(self.finish())
    }

    fn open_checkpoint(&mut self, path: &Path) -> Result<Checkpoint> {
        let kind = Checkpoint::detect(path);
        if kind == Some(PathKind::Message) {
            let message = "this is a message, and the other is a checkpoint";
            let error = Error::new(ErrorKind::InvalidValue, message).in_file(path.display());
            return Err(error.with_hint("name its folder or its checkpoint's prefix"));
        }
        let checkpoint = Checkpoint::open(path)?;
        self.note_warnings(&checkpoint);

        let path = Escaped(&path.to_string_lossy()).to_string();
        let prefix = Escaped(&checkpoint.prefix().to_string_lossy()).to_string();
        self.notes.extend(match kind {
            Some(PathKind::SavedModel) => {
                Some(format!("of {path}, only the variables are compared"))
            }
            Some(PathKind::TrainingFolder) => Some(format!("the latest in {path} is {prefix}")),
            _ => None,
        });
        Ok(checkpoint)
    }

    fn variables_of_models(&mut self, old: Model<'_>, new: Model<'_>) -> Result<()> {
        let old = old.variables().transpose()?;
        let new = new.variables().transpose()?;
        if old.is_none() && new.is_none() {
            let note = "neither folder has variables, so none are compared";
            self.notes.push(note.to_owned());
        }
        for checkpoint in old.iter().chain(&new) {
            self.note_warnings(checkpoint);
        }
        let old = old.as_ref().map(Checkpoint::entries);
        let new = new.as_ref().map(Checkpoint::entries);
        self.variables(old.unwrap_or_default(), new.unwrap_or_default())
    }

    fn note_warnings(&mut self, checkpoint: &Checkpoint) {
        let warnings = checkpoint.warnings().iter();
        self.notes.extend(warnings.map(Error::to_string));
    }

    fn note_assets_that_both_lack(&mut self, old: Model<'_>, new: Model<'_>) -> Result<()> {
        let old_assets = old.assets()?;
        let new_assets = new.assets()?;
        let old_names = old_assets.iter().map(|asset| (asset.name(), asset));
        let new_names = new_assets.iter().map(|asset| (asset.name(), asset));
        for (name, pair) in paired(old_names, new_names) {
            let mut assets = pair.old.into_iter().chain(pair.new);
            if assets.all(|asset| asset.is_missing()) {
                let name = Printable(name);
                let note = format!("the asset `{name}` is missing, so it is not compared");
                self.notes.push(note);
            }
        }
        Ok(())
    }

    fn is_ignored(&self, path: &str) -> bool {
        let mut ignored = self.ignored_parts.iter();
        ignored.any(|ignored| is_within(path, ignored))
    }

    fn finish(mut self) -> Comparison {
        let summary = self.options.summary(&self.generated, None);
        self.found.extend(summary);
        Comparison::of(self.found, self.notes)
    }
}

/// Whether `path` is `part`, or one of its elements.
fn is_within(path: &str, part: &str) -> bool {
    let rest = path.strip_prefix(part);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
}

/// The path of a variable or a file: `assets[vocabulary.txt]`.
fn element_path(part: &str, key: impl AsRef<[u8]>) -> String {
    format!("{part}[{}]", FieldPath::quote_key(key))
}

/// What each side has under one key. At least one has something.
struct Pair<T> {
    old: Option<T>,
    new: Option<T>,
}

fn paired<K: Ord, T>(
    old: impl IntoIterator<Item = (K, T)>,
    new: impl IntoIterator<Item = (K, T)>,
) -> BTreeMap<K, Pair<T>> {
    let empty = || Pair {
        old: None,
        new: None,
    };
    let mut pairs = BTreeMap::new();
    for (key, item) in old {
        pairs.entry(key).or_insert_with(empty).old = Some(item);
    }
    for (key, item) in new {
        pairs.entry(key).or_insert_with(empty).new = Some(item);
    }
    pairs
}
