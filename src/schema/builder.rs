//! Puts a schema together from descriptor sets, a base, and the well-known types.

use std::collections::{HashMap, HashSet};

use bytes::Bytes;
use prost_reflect::DescriptorPool;

use super::descriptor::{File, invalid, split_descriptor_set};
use super::index::Index;
use super::validate::validate;
use super::{Origin, Schema};
use crate::error::{Printable, Result};

/// Collects the sources of a [`Schema`].
///
/// ```
/// use tfproto::Schema;
///
/// # let my_descriptor_set = Schema::tensorflow("2.15")?.to_descriptor_set();
/// let schema = Schema::builder().base(&Schema::tensorflow("2.15")?).add_descriptor_set(my_descriptor_set)?.build()?;
/// assert_eq!(schema.release(), Some("2.15.1"));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct SchemaBuilder {
    base: Option<Schema>,
    files: Vec<File>,
}

impl SchemaBuilder {
    /// Layers the sources over `base`, which supplies whatever they do not define.
    pub fn base(self, base: &Schema) -> Self {
        Self { base: Some(base.clone()), ..self }
    }

    /// Adds the files of a serialized `FileDescriptorSet`, in any order.
    pub fn add_descriptor_set(mut self, set: impl AsRef<[u8]>) -> Result<Self> {
        for file in split_descriptor_set(&Bytes::copy_from_slice(set.as_ref()))? {
            self.files.push(File::new(file)?);
        }
        Ok(self)
    }

    /// Validates the sources together. A missing import, a clash or a damaged descriptor is an
    /// error that names it.
    pub fn build(self) -> Result<Schema> {
        let base_files = self.base.iter().flat_map(Schema::files);
        let files = in_import_order(base_files.chain(&self.files))?;
        let schema = Schema::new(Origin::Loaded(self.base.as_ref().and_then(Schema::release)), Index::new(files)?);
        validate(&schema)?;
        Ok(schema.with_limits(self.base.as_ref().map(Schema::limits).unwrap_or_default()))
    }
}

impl std::fmt::Debug for SchemaBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SchemaBuilder").field("base", &self.base).finish_non_exhaustive()
    }
}

/// The files and the well-known ones that they need, each after its imports. Of two files with one
/// name the later counts.
fn in_import_order<'a>(files: impl Iterator<Item = &'a File> + Clone) -> Result<Vec<Bytes>> {
    let by_name: HashMap<&str, &File> = files.clone().map(|file| (&*file.name, file)).collect();
    let (mut ordered, mut entered, mut finished) = (Vec::new(), HashSet::new(), HashSet::new());
    for root in files {
        if !entered.insert(root.name.clone()) {
            continue;
        }
        // Each file with the number of its imports that are done; a stack, as chains can be long.
        let mut stack = vec![(by_name[&*root.name].clone(), 0)];
        while let Some((file, done)) = stack.pop() {
            let Some(import) = file.imports.get(done).cloned() else {
                finished.insert(file.name);
                ordered.push(file.bytes);
                continue;
            };
            let fault = |what| invalid(format!("{} imports {}, {what}", Printable(&file.name), Printable(&import)));
            let next = if finished.contains(&import) {
                None
            } else if entered.insert(import.clone()) {
                let found = by_name.get(&*import).map(|&file| file.clone()).or_else(|| well_known_file(&import));
                Some((found.ok_or_else(|| fault("which is missing"))?, 0))
            } else {
                return Err(fault("which leads back to it"));
            };
            stack.push((file, done + 1));
            stack.extend(next);
        }
    }
    Ok(ordered)
}

fn well_known_file(name: &str) -> Option<File> {
    let file = name.starts_with("google/protobuf/").then(|| DescriptorPool::global().get_file_by_name(name))??;
    File::new(file.encode_to_vec().into()).ok()
}
