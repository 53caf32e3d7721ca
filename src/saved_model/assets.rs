//! The files that a model names beside its variables, such as vocabularies.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use crate::error::Result;
use crate::message::{DynamicMessage, MessageRef, Value};

/// Where TensorFlow listed the assets before there was `asset_file_def`.
const COLLECTION: &str = "collection_def[saved_model_assets].any_list.value[*]";

/// A file that a model names; see [`ModelFolder::assets`](super::ModelFolder::assets).
#[derive(Clone, Debug)]
pub struct Asset {
    name: String,
    path: Option<PathBuf>,
}

impl Asset {
    pub(super) fn new(folder: &Path, name: String) -> Self {
        let path = stays_inside(Path::new(&name)).then(|| folder.join(&name));
        Self { name, path }
    }

    /// Its name as the model has it, which may be any text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it belongs, whether or not it is there. A name that does not lead into the folder of
    /// the assets, such as `../key` or `/etc/passwd`, has no path.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Whether it has no [path](Self::path), or there is nothing at that.
    pub fn is_missing(&self) -> bool {
        !self.path().is_some_and(Path::exists)
    }
}

/// Whether `name` is that of something inside a folder, however deep.
pub(crate) fn stays_inside(name: &Path) -> bool {
    let mut steps = name.components().filter(|step| *step != Component::CurDir);
    let is_name = |step| matches!(step, Component::Normal(_));
    steps.next().is_some_and(is_name) && steps.all(is_name)
}

pub(super) fn names_in(model: MessageRef<'_>) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let meta_graphs = model.get("meta_graphs")?.as_list().into_iter().flatten();
    for meta_graph in meta_graphs.filter_map(Value::as_message) {
        for definition in asset_definitions(meta_graph)? {
            let name = definition.get("filename")?.as_str();
            names.insert(name.unwrap_or_default().to_owned());
        }
    }
    Ok(names)
}

/// The `AssetFileDef`s of a `MetaGraphDef`, in order.
pub(crate) fn asset_definitions(meta_graph: MessageRef<'_>) -> Result<Vec<DynamicMessage>> {
    let mut selected = meta_graph.select("asset_file_def[*]")?;
    if selected.is_empty() {
        selected = meta_graph.select(COLLECTION)?;
    }
    let mut definitions = Vec::new();
    for definition in selected.iter().filter_map(|it| it.value().as_message()) {
        let unpacked = definition.unpack_any().transpose()?;
        definitions.push(unpacked.unwrap_or_else(|| definition.to_message()));
    }
    Ok(definitions)
}
