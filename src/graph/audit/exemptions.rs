//! The nodes that every model has, and that are no findings: the saver's, and those that fill
//! tables from assets. A model's author chooses all names and the `saver_def`, so a node is judged
//! by where its path comes from and by what can run it.

use super::model::{INIT_SIGNATURE, Model};
use super::reach::{Entry, Reached};
use super::rules::Exemption;
use super::strings::{CHECKPOINT, Candidate, Origin, SHARD_SUFFIX};
use crate::graph::links::{Links, Source, TOP_LEVEL};

/// The path that a `tf.train.Saver` has when nobody feeds it one.
const DEFAULT_PREFIX: &str = "model";

/// How the names of the ops start that fill a table, or a cache of TensorRT's engines.
const FILLING_OPS: [&str; 3] = [
    "InitializeTable",
    "LookupTableImport",
    "InitializeTRTResource",
];

pub(super) struct Exemptions<'l, 'a> {
    links: &'l Links<'a>,
    /// By a signature other than the init op's.
    served: Reached,
    /// By an init op, for which a loader feeds the assets and not the saver's path.
    initializing: Reached,
    /// By the save op or the restore op of the `saver_def`.
    declared: Reached,
    /// By the end of any saver's restore.
    restoring: Reached,
    /// By a node that nothing uses and that is not the end of a saver: a likely output.
    computing: Reached,
    filling_table: Reached,
    /// By a function of the object graph.
    pub exported: Reached,
    pub loading: Reached,
}

/// What a node that nothing uses is the end of.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Save,
    Restore,
    Computation,
}

impl<'l, 'a> Exemptions<'l, 'a> {
    pub fn new(links: &'l Links<'a>, model: &Model<'a>) -> Self {
        let signatures = model.signatures.iter();
        let served = signatures.filter(|signature| signature.name != INIT_SIGNATURE);
        let served = served.flat_map(|signature| signature.outputs.iter().copied());

        let ends = loose_ends(links, model);
        let ends_of = |wanted| {
            let ends = ends.iter().copied();
            ends.filter(move |&node| ending(links, node) == wanted)
        };
        let restore_ends = ends_of(Ending::Restore).chain(model.restore_op);

        let fills_table = |&node: &usize| {
            let op = links.nodes[node].node.op();
            FILLING_OPS.iter().any(|start| op.starts_with(start))
        };
        let run_by_loader = model.init_ops.iter().copied().chain(model.restore_op);
        let initializers = model.initializers.iter().copied().map(Entry::Function);
        Self {
            links,
            served: Reached::from_nodes(links, served),
            initializing: Reached::from_nodes(links, model.init_ops.iter().copied()),
            declared: Reached::from_nodes(links, model.save_op.into_iter().chain(model.restore_op)),
            restoring: Reached::from_nodes(links, restore_ends),
            computing: Reached::from_nodes(links, ends_of(Ending::Computation)),
            filling_table: Reached::from_nodes(links, (0..links.nodes.len()).filter(fills_table)),
            exported: Reached::from(links, model.exported.keys().copied().map(Entry::Function)),
            loading: Reached::from(links, run_by_loader.map(Entry::Node).chain(initializers)),
        }
    }

    /// Whether `exemption` holds for a node that has these targets.
    pub fn allow(&self, exemption: Exemption, node: usize, targets: &[Candidate]) -> bool {
        match exemption {
            Exemption::Never => false,
            Exemption::Targets(allowed) => targets.iter().all(|it| is_among(it, allowed)),
            _ if targets.is_empty() || self.links.is_ambiguous || self.served.has(node) => false,
            Exemption::Save => !self.restoring.has(node) && self.is_of_saver(node, targets),
            Exemption::Restore => self.is_of_saver(node, targets),
            Exemption::Asset => self.reads_assets(node, targets),
        }
    }

    fn is_of_saver(&self, node: usize, targets: &[Candidate]) -> bool {
        if self.computing.has(node) || self.exported.has(node) {
            return false;
        }
        let runs_unfed = self.initializing.has(node);
        // A `saver_def` names one saver, and a graph may have more, or no `saver_def`.
        let is_apart = self.links.nodes[node].body == TOP_LEVEL && !self.declared.has(node);
        targets.iter().all(|target| {
            let prefix = checkpoint_prefix(&target.text);
            match target.origin {
                Origin::Checkpoint => prefix == CHECKPOINT,
                Origin::Unfed => !runs_unfed && !prefix.contains(['/', '\\', ':']),
                Origin::Graph => !runs_unfed && is_apart && prefix == DEFAULT_PREFIX,
                Origin::Asset | Origin::Unknown => false,
            }
        })
    }

    /// The graphs of TensorFlow 1 keep each asset's path at the time of export, as its default.
    fn reads_assets(&self, node: usize, targets: &[Candidate]) -> bool {
        let mut origins = targets.iter().map(|target| target.origin);
        self.filling_table.has(node)
            && origins.all(|it| matches!(it, Origin::Asset | Origin::Unfed))
    }
}

fn is_among(target: &Candidate, allowed: &[&str]) -> bool {
    let matches = |allowed: &&str| {
        let is_prefix = allowed.ends_with("://");
        target.text == *allowed || (is_prefix && target.text.starts_with(allowed))
    };
    allowed.iter().any(matches)
}

/// The nodes at the top level that nothing uses, but for those that a loader knows of.
fn loose_ends(links: &Links<'_>, model: &Model<'_>) -> Vec<usize> {
    let top_level = links.bodies[TOP_LEVEL].nodes.clone();
    let mut is_used = vec![false; top_level.len()];
    let sources = links.nodes[top_level.clone()]
        .iter()
        .flat_map(|it| it.sources());
    let known = model
        .init_ops
        .iter()
        .chain(&model.save_op)
        .chain(&model.restore_op);
    for node in sources.filter_map(Source::node).chain(known.copied()) {
        is_used[node] = true;
    }
    top_level.filter(|&node| !is_used[node]).collect()
}

/// A saver's save ends in an `Identity` of its path, and its restore in a group of assignments.
fn ending(links: &Links<'_>, node: usize) -> Ending {
    let linked = &links.nodes[node];
    let input = linked.data.first().and_then(|source| source.node());
    let input_op = input.map(|input| links.nodes[input].node.op());
    match (linked.node.op(), input_op) {
        ("Identity", Some("Const" | "PlaceholderWithDefault")) => Ending::Save,
        ("NoOp" | "Assign" | "AssignVariableOp", _) => Ending::Restore,
        _ => Ending::Computation,
    }
}

/// A path without what a saver adds to a checkpoint's prefix for its shards and temporary files.
fn checkpoint_prefix(path: &str) -> &str {
    let path = path.strip_suffix(SHARD_SUFFIX).unwrap_or(path);
    if let Some(prefix) = path.strip_suffix(".part") {
        return prefix;
    }
    // The folder is `_temp`, or `_temp_` and a UUID.
    let folder = path.strip_suffix("/part").or(path.strip_suffix("\\part"));
    let is_in_uuid = |character: char| character == '_' || character.is_ascii_hexdigit();
    let without_uuid = folder.map(|folder| folder.trim_end_matches(is_in_uuid));
    let prefix = without_uuid.and_then(|folder| folder.strip_suffix("_temp"));
    prefix.unwrap_or(path)
}
