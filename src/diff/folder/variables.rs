//! Compares the tensors of two checkpoints, holding one pair at a time.

use super::{FolderDiffer, VARIABLES, element_path, paired};
use crate::checkpoint::Entry;
use crate::diff::differ::Differ;
use crate::diff::generated::object_graph;
use crate::diff::wording::{self, counted};
use crate::diff::{Difference, DifferenceKind};
use crate::error::{Printable, Result};
use crate::message::DynamicMessage;

impl FolderDiffer {
    pub(super) fn variables(&mut self, old: &[Entry], new: &[Entry]) -> Result<()> {
        let old = old.iter().map(|entry| (entry.name(), entry));
        let new = new.iter().map(|entry| (entry.name(), entry));
        for (key, pair) in paired(old, new) {
            let path = element_path(VARIABLES, key);
            if self.is_ignored(&path) {
                continue;
            }
            let (kind, description) = match (pair.old, pair.new) {
                (Some(old), Some(new)) => (DifferenceKind::Changed, self.change(old, new)?),
                (Some(old), None) => (DifferenceKind::Removed, Some(type_of(old))),
                (None, new) => (DifferenceKind::Added, new.map(type_of)),
            };
            let difference = description.map(|words| Difference::at(path, kind, words));
            self.found.extend(difference);
        }
        Ok(())
    }

    /// Equal checksums in the indexes would not do, as the data may be damaged.
    fn change(&mut self, old: &Entry, new: &Entry) -> Result<Option<String>> {
        if old.tensor_type() != new.tensor_type() {
            return Ok(Some(format!("{} -> {}", type_of(old), type_of(new))));
        }
        if !old.dtype().has_values() {
            return self.opaque_change(old, new);
        }
        let old_tensor = old.read()?;
        let new_tensor = new.read()?;
        if old.is_object_graph()
            && let ([old_bytes], [new_bytes]) = (old_tensor.strings(), new_tensor.strings())
            && let Some(old_graph) = object_graph(old_bytes)
            && let Some(new_graph) = object_graph(new_bytes)
        {
            return self.object_graph_change(old_graph, &new_graph);
        }
        let detail = self.options.detail;
        Ok(wording::tensors(&old_tensor, &new_tensor, detail))
    }

    /// Of a tensor without plain values, such as an iterator's state, only the checksum is known.
    fn opaque_change(&mut self, old: &Entry, new: &Entry) -> Result<Option<String>> {
        old.verify()?;
        new.verify()?;
        if old.checksum().is_none() || new.checksum().is_none() {
            let name = Printable(new.name());
            let note = format!("`{name}` has no plain values, and is not compared");
            self.notes.push(note);
            return Ok(None);
        }
        let is_same = old.checksum() == new.checksum() && old.byte_size() == new.byte_size();
        Ok((!is_same).then(|| format!("{}, whose stored bytes differ", type_of(new))))
    }

    /// One line, as a variable that is added renumbers much of the graph.
    fn object_graph_change(
        &mut self,
        mut old: DynamicMessage,
        new: &DynamicMessage,
    ) -> Result<Option<String>> {
        self.generated.align(&mut old, new)?;
        let differences = Differ::new(&self.options, None).run(Some(&old), Some(new));
        let count = counted(differences.len() as u64, "difference");
        let first = differences.first();
        Ok(first.map(|first| format!("{count}, first at {}: {first}", first.path())))
    }
}

fn type_of(entry: &Entry) -> String {
    entry.tensor_type().to_string()
}
