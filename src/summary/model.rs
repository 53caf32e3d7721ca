//! A SavedModel, MetaGraphDef or GraphDef: who wrote each of its graphs, and how to call them.

use std::collections::BTreeMap;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::contents::{Constants, Variables, count_ops};
use super::control_flow::{Context, contexts_in};
use super::signature::{Signature, signatures_in};
use super::wiring::{self, DanglingInput, LikelyInput, LikelyOutput};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::message::MessageRef;
use crate::prelude::*;
use crate::typed::tensorflow::{GraphDef, MetaGraphDef};

/// The graphs of a `SavedModel`, a `MetaGraphDef` or a `GraphDef`.
///
/// Most models have one graph, so the ops and the signatures of all are also given together.
///
/// ```
/// let message = tfproto::Schema::latest().message("GraphDef")?.parse_text(
///     "node { name: 'x' op: 'Placeholder' } node { name: 'y' op: 'Add' input: ['x', 'z'] }",
/// )?;
/// let model = tfproto::summary::Summary::of(&message)?.model.unwrap();
/// assert_eq!(model.ops()["Add"], 1);
///
/// let graph = &model.graphs[0];
/// assert_eq!(graph.likely_inputs[0].name, "x");
/// assert_eq!(graph.likely_outputs[0].name, "y");
/// assert_eq!(graph.dangling_inputs[0].input, "z");
/// assert_eq!((graph.variables.count, graph.constants.count), (0, 0));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// One for each MetaGraph, or for the bare graph.
    pub graphs: Vec<GraphSummary>,
}

/// One graph of a [`Model`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct GraphSummary {
    /// The release that wrote it; empty if the model does not say.
    pub tensorflow_version: String,
    /// The commit of that release; empty if the model does not say.
    pub tensorflow_git_version: String,
    /// The graph version of the TensorFlow that wrote it, or 0.
    pub producer: i32,
    /// The lowest graph version that may read it.
    pub min_consumer: i32,
    /// The tags by which a loader chooses it, such as `serve`.
    pub tags: Vec<String>,
    /// The ways to call it, by name; `None` for a bare `GraphDef`.
    pub signatures: Option<BTreeMap<String, Signature>>,
    /// How many nodes it has outside of functions.
    pub nodes: u64,
    /// How many functions it has.
    pub functions: u64,
    /// How many nodes run each op, those in functions included.
    pub ops: BTreeMap<String, u64>,
    /// Its variables, those in functions included.
    pub variables: Variables,
    /// Its constants, those in functions included.
    pub constants: Constants,
    /// Its placeholders, with those that must be fed first.
    pub likely_inputs: Vec<LikelyInput>,
    /// A guess at its results, for a graph without signatures.
    pub likely_outputs: Vec<LikelyOutput>,
    /// The inputs that name no node, for which TensorFlow refuses a graph.
    pub dangling_inputs: Vec<DanglingInput>,
    /// The outermost conds and loops that a MetaGraph of TensorFlow 1 records.
    pub control_flow: Vec<Context>,
}

impl Model {
    /// How many nodes of all graphs run each op.
    pub fn ops(&self) -> BTreeMap<&str, u64> {
        let mut ops = BTreeMap::new();
        for (op, count) in self.graphs.iter().flat_map(|graph| &graph.ops) {
            *ops.entry(op.as_str()).or_default() += count;
        }
        ops
    }

    /// The signatures of all graphs. Of two with one name, the first graph's is kept.
    pub fn signatures(&self) -> BTreeMap<&str, &Signature> {
        let mut signatures = BTreeMap::new();
        for graph in &self.graphs {
            for (name, signature) in graph.signatures.iter().flatten() {
                signatures.entry(name.as_str()).or_insert(signature);
            }
        }
        signatures
    }

    pub(super) fn of(message: MessageRef<'_>, warnings: &mut Vec<Error>) -> Result<Self> {
        let mut graphs = Vec::new();
        for graph in Graph::all_in(message).unwrap_or_default() {
            graphs.push(GraphSummary::of(graph, warnings)?);
        }
        Ok(Self { graphs })
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("graphs", &self.graphs)?;
        object.serialize_entry("ops", &self.ops())?;
        let is_bare_graph = self.graphs.iter().any(|graph| graph.signatures.is_none());
        if !is_bare_graph {
            object.serialize_entry("signatures", &self.signatures())?;
        }
        object.end()
    }
}

impl GraphSummary {
    fn of(graph: Graph<'_>, warnings: &mut Vec<Error>) -> Result<Self> {
        let versions = GraphDef::from_dynamic(graph.def())?.versions();
        let mut summary = Self {
            producer: versions.producer(),
            min_consumer: versions.min_consumer(),
            nodes: graph.own_nodes().count() as u64,
            functions: graph.functions().count() as u64,
            ops: count_ops(graph),
            variables: Variables::of(graph),
            constants: Constants::of(graph, warnings),
            likely_inputs: wiring::likely_inputs(graph),
            likely_outputs: wiring::likely_outputs(graph),
            dangling_inputs: wiring::dangling_inputs(graph),
            ..Self::default()
        };
        if let Some(meta) = graph.meta_graph() {
            summary.add_meta_graph(MetaGraphDef::from_dynamic(meta)?, warnings);
        }
        Ok(summary)
    }

    fn add_meta_graph(&mut self, meta: MetaGraphDef<MessageRef<'_>>, warnings: &mut Vec<Error>) {
        let info = meta.meta_info_def();
        self.tensorflow_version = info.tensorflow_version().to_owned();
        self.tensorflow_git_version = info.tensorflow_git_version().to_owned();
        self.tags = info.tags().iter().map(str::to_owned).collect();
        self.signatures = Some(signatures_in(meta));
        self.control_flow = contexts_in(meta, warnings);
    }
}
