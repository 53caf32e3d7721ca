//! Finds the variables and the assets of a model that are missing or damaged.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::saver::{needs_checkpoint, restored_keys};
use crate::checkpoint::{Checkpoint, Damage, is_lfs_pointer};
use crate::error::{Count, Printable};
use crate::evolve::{Finding, FindingKind, Verdict};
use crate::graph::Graph;
use crate::open::Model;
use crate::saved_model::Asset;
use crate::{FieldPath, Result};

const VARIABLES: &str = "variables";

pub(super) fn findings(model: Model<'_>) -> Result<Vec<Finding>> {
    let mut findings = in_variables(model);
    findings.extend(model.assets()?.iter().filter_map(in_asset));
    Ok(findings)
}

fn in_variables(model: Model<'_>) -> Vec<Finding> {
    let graphs = Graph::all_in(model.message).unwrap_or_default();
    match model.variables() {
        Some(Ok(checkpoint)) => {
            let mut findings = damaged_files(&checkpoint);
            findings.extend(missing_keys(&graphs, &checkpoint));
            findings
        }
        Some(Err(error)) => vec![finding(VARIABLES.into(), error.to_string())],
        None if graphs.into_iter().any(needs_checkpoint) => {
            let message = "the model needs a checkpoint, and variables/variables.index is missing";
            vec![finding(VARIABLES.into(), message.into())]
        }
        None => Vec::new(),
    }
}

/// One finding for each file, as a file that is missing or cut off takes many tensors with it.
fn damaged_files(checkpoint: &Checkpoint) -> Vec<Finding> {
    let damages = checkpoint.verify();
    let mut by_file = BTreeMap::<_, Vec<&Damage>>::new();
    for damage in &damages {
        let file = damage.error().file();
        by_file.entry(file).or_default().push(damage);
    }
    let of_file = |damages: Vec<&Damage>| {
        let message = damages[0].error().to_string() + &and_more(damages.len());
        finding(VARIABLES.into(), message)
    };
    by_file.into_values().map(of_file).collect()
}

/// Such a checkpoint is whole, but of another model.
fn missing_keys(graphs: &[Graph<'_>], checkpoint: &Checkpoint) -> Option<Finding> {
    let present: HashSet<_> = checkpoint.names().collect();
    let wanted = graphs.iter().flat_map(|&graph| restored_keys(graph));
    let missing: BTreeSet<_> = wanted.filter(|key| !present.contains(&**key)).collect();
    let first = Printable(missing.first()?);
    let others = and_more(missing.len());
    let message = format!("the model restores `{first}`, which its checkpoint lacks{others}");
    Some(finding(VARIABLES.into(), message))
}

/// What follows the first of so many tensors.
fn and_more(count: usize) -> String {
    if count == 1 {
        return String::new();
    }
    format!(" (and {} more)", Count(count as u64 - 1))
}

fn in_asset(asset: &Asset) -> Option<Finding> {
    let name = Printable(asset.name());
    let message = match asset.path() {
        None => format!("the name `{name}` does not lead into the folder of the assets"),
        Some(_) if asset.is_missing() => format!("the file `{name}` is missing"),
        Some(path) if is_lfs_pointer(path) => {
            format!("`{name}` is a Git LFS pointer; `git lfs pull` fetches the file")
        }
        Some(_) => return None,
    };
    let path = format!("assets[{}]", FieldPath::quote_key(asset.name()));
    Some(finding(path, message))
}

fn finding(path: String, message: String) -> Finding {
    Finding::new(path, message, FindingKind::Damaged, Verdict::Incompatible)
}
