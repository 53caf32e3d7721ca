//! The loose ends of a graph: nodes to feed, nodes that nothing uses, and inputs that name no node.

use std::collections::HashSet;

use serde::Serialize;

use super::contents::{declared_dtype, declared_shape};
use crate::graph::reading::node_name;
use crate::graph::reading::{messages, text};
use crate::graph::{Function, Graph, Node};
use crate::tensor::{Shape, TensorType};

/// Up to this graph version, a placeholder had the empty shape where its shape was unknown.
const LAST_WITHOUT_SCALAR_PLACEHOLDERS: i64 = 21;

/// Ops whose names start so are run for their effects, or only hold a value.
const NO_OUTPUTS: [&str; 12] = [
    "Assert",
    "Assign",
    "Const",
    "IsVariableInitialized",
    "MergeV2Checkpoints",
    "NoOp",
    "Placeholder",
    "Restore",
    "Save",
    "VarHandleOp",
    "VarIsInitializedOp",
    "Variable",
];

/// Conds, variables, savers and gradients leave unused nodes with one of these in their names.
const SCAFFOLDING: [&str; 5] = [
    "switch_t",
    "switch_f",
    "read",
    "control_dependency",
    "gradients",
];

/// A placeholder of a [`GraphSummary`](super::GraphSummary), which a caller may have to feed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LikelyInput {
    /// The name of its node.
    pub name: String,
    /// The element type and the shape that it declares.
    #[serde(flatten)]
    pub tensor_type: TensorType,
    /// Whether it has a value when it is not fed.
    pub has_default: bool,
}

/// A node of a [`GraphSummary`](super::GraphSummary) that computes something which no other uses.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LikelyOutput {
    /// The name of the node.
    pub name: String,
    /// The op that it runs.
    pub op: String,
}

/// An input that names no node of its graph or function, in a
/// [`GraphSummary`](super::GraphSummary).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DanglingInput {
    /// The [qualified name](Node::qualified_name) of the node that has the input.
    pub node: String,
    /// The input, as it is written.
    pub input: String,
}

/// Those without a default come first.
pub(super) fn likely_inputs(graph: Graph<'_>) -> Vec<LikelyInput> {
    let has_scalar_placeholders = graph.producer() > LAST_WITHOUT_SCALAR_PLACEHOLDERS;
    let mut inputs = Vec::new();
    for node in graph.own_nodes() {
        let op = node.op();
        if !op.starts_with("Placeholder") {
            continue;
        }
        let mut shape = declared_shape(node);
        let looks_scalar = matches!(shape.dims(), Some([]));
        if op == "Placeholder" && looks_scalar && !has_scalar_placeholders {
            shape = Shape::UNKNOWN;
        }
        inputs.push(LikelyInput {
            name: node.name().to_owned(),
            tensor_type: TensorType::new(declared_dtype(node), shape),
            has_default: op == "PlaceholderWithDefault",
        });
    }
    inputs.sort_by_key(|input| input.has_default);
    inputs
}

pub(super) fn likely_outputs(graph: Graph<'_>) -> Vec<LikelyOutput> {
    let inputs = graph.own_nodes().flat_map(Node::inputs);
    let used: HashSet<_> = inputs.map(node_name).collect();
    let mut outputs = Vec::new();
    for node in graph.own_nodes() {
        if !used.contains(node.name()) && may_be_output(node) {
            outputs.push(LikelyOutput {
                name: node.name().to_owned(),
                op: node.op().to_owned(),
            });
        }
    }
    outputs
}

fn may_be_output(node: Node<'_>) -> bool {
    let name = node.name();
    let is_scoped = name.contains('/');
    let is_scaffolding = is_scoped && name.split('/').any(|part| SCAFFOLDING.contains(&part));
    let op = node.op();
    let has_no_output = NO_OUTPUTS.iter().any(|start| op.starts_with(start));
    !is_scaffolding && !has_no_output
}

pub(super) fn dangling_inputs(graph: Graph<'_>) -> Vec<DanglingInput> {
    let own_names = graph.own_nodes().map(Node::name).collect();
    let mut dangling = dangling_among(graph.own_nodes(), &own_names);
    for function in graph.functions() {
        dangling.extend(dangling_among(function.nodes(), &names_in(function)));
    }
    dangling
}

fn dangling_among<'a>(
    nodes: impl Iterator<Item = Node<'a>>,
    names: &HashSet<&str>,
) -> Vec<DanglingInput> {
    let mut dangling = Vec::new();
    for node in nodes {
        for input in node.inputs() {
            if !names.contains(node_name(input)) {
                dangling.push(DanglingInput {
                    node: node.qualified_name(),
                    input: input.to_owned(),
                });
            }
        }
    }
    dangling
}

/// What an input can name in a function's body: its nodes and its arguments.
fn names_in(function: Function<'_>) -> HashSet<&str> {
    let mut names: HashSet<_> = function.nodes().map(Node::name).collect();
    if let Some(signature) = function.signature() {
        for argument in messages(signature, "input_arg") {
            names.insert(text(argument, "name"));
        }
    }
    names
}
