//! What a model reads from its checkpoint when it is loaded.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::graph::reading::{is_set, message, node_name, text};
use crate::graph::{Graph, Node};
use crate::tensor::Tensor;

/// Whether TensorFlow refuses to load the graph without a checkpoint.
///
/// Its loader for object graphs reads the checkpoint even if there is no variable in it.
pub(super) fn needs_checkpoint(graph: Graph<'_>) -> bool {
    let meta_graph = graph.meta_graph();
    meta_graph.is_some_and(|it| is_set(it, "object_graph_def")) || !restored_keys(graph).is_empty()
}

/// The keys that the graph's saver asks for. Other nodes may restore from other checkpoints, as
/// those of a warm start do, so this follows the inputs and the calls of the saver's restore op.
pub(super) fn restored_keys<'a>(graph: Graph<'a>) -> BTreeSet<String> {
    let saver = graph.meta_graph().and_then(|it| message(it, "saver_def"));
    let Some(saver) = saver else {
        return BTreeSet::new();
    };
    let functions: HashMap<_, _> = graph.functions().map(|it| (it.name(), it)).collect();
    let nodes: HashMap<_, _> = graph.nodes().map(|node| (id_of(node), node)).collect();
    let input_of = |node: Node<'a>, input: &'a str| {
        let (function, _) = id_of(node);
        nodes.get(&(function, node_name(input))).copied()
    };

    let restore_op = (None, node_name(text(saver, "restore_op_name")));
    let mut pending = Vec::from_iter(nodes.get(&restore_op).copied());
    let mut visited = HashSet::new();
    let mut called = HashSet::new();
    let mut keys = BTreeSet::new();
    while let Some(node) = pending.pop() {
        if !visited.insert(id_of(node)) {
            continue;
        }
        if node.op() == "RestoreV2" {
            let names = node.inputs().nth(1).and_then(|input| input_of(node, input));
            keys.extend(names.and_then(strings_in).unwrap_or_default());
        }
        pending.extend(node.inputs().filter_map(|input| input_of(node, input)));
        if let Some(function) = functions.get(callee(node))
            && called.insert(function.name())
        {
            pending.extend(function.nodes());
        }
    }
    keys
}

/// The names of a node's function and of the node.
fn id_of<'a>(node: Node<'a>) -> (Option<&'a str>, &'a str) {
    (node.function().map(|function| function.name()), node.name())
}

/// The name of the function that a node calls, or else of its op.
fn callee<'a>(node: Node<'a>) -> &'a str {
    let function = node.attr("f").and_then(|attr| message(attr, "func"));
    function.map_or(node.op(), |function| text(function, "name"))
}

/// The strings of a constant.
fn strings_in(node: Node<'_>) -> Option<Vec<String>> {
    let proto = message(node.attr("value")?, "tensor")?;
    let tensor = Tensor::from_proto(proto).ok()?;
    let strings = tensor.strings().iter();
    let texts = strings.filter_map(|bytes| str::from_utf8(bytes).ok());
    Some(texts.map(str::to_owned).collect())
}
