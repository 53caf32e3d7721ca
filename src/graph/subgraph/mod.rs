//! Cuts out the part of a graph that computes some outputs from some inputs.

mod frames;
mod functions;
mod placeholder;
mod write;

use hashbrown::{HashMap, HashSet};

use super::links::{Links, Output, Source, TOP_LEVEL};
use super::reading::message;
use super::scope::split_index;
use super::wiring::{OutputTypes, faults_in};
use super::{Graph, Node, OpDefs};
use crate::error::Printable;
use crate::{DynamicMessage, Error, ErrorKind, Result};
use frames::Frames;

/// A `GraphDef` that was cut out of a larger one, and that TensorFlow imports.
///
/// ```
/// use tfproto::graph::{Graph, Subgraph};
///
/// let message = tfproto::open("tests/fixtures/compat/relu_softmax.pb")?.into_message()?;
/// let subgraph = Subgraph::cut(Graph::main_of(&message)?, &["Softmax"], &["Relu"])?;
///
/// let nodes = Graph::main_of(subgraph.def())?.own_nodes();
/// let ops: Vec<_> = nodes.map(|node| node.op()).collect();
/// assert_eq!(ops, ["Placeholder", "Softmax"]);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Subgraph {
    def: DynamicMessage,
    warnings: Vec<Error>,
}

/// An output of a node at the top level: the node's place, and the output's index.
type Port = (usize, u64);

impl Subgraph {
    /// The nodes and functions that `outputs` need, with a placeholder for each of `inputs`.
    ///
    /// Each name is `node` or `node:1`, of a node that is in no function. A placeholder has its
    /// node's name if it can, and is otherwise called `node_1`, with a warning.
    pub fn cut(
        graph: Graph<'_>,
        outputs: &[impl AsRef<str>],
        inputs: &[impl AsRef<str>],
    ) -> Result<Self> {
        let ops = op_defs_for(graph);
        let mut cut = Cut {
            graph,
            links: Links::new(graph),
            types: OutputTypes::new(graph, &ops),
            inputs: HashSet::new(),
            is_kept: Vec::new(),
            fed: Vec::new(),
            warnings: Vec::new(),
        };
        let outputs = cut.ports_named(outputs)?;
        if outputs.is_empty() {
            return Err(Error::new(
                ErrorKind::InvalidValue,
                "a subgraph needs an output",
            ));
        }
        let inputs = cut.ports_named(inputs)?;
        cut.inputs = inputs.iter().copied().collect();
        cut.keep_needs_of(&outputs)?;
        cut.check_loops(&outputs)?;
        cut.warn_of_surprises(&inputs);

        let def = cut.write()?;
        cut.check_result(&def, &ops)?;
        Ok(Self {
            def,
            warnings: cut.warnings,
        })
    }

    /// The `GraphDef`.
    pub fn def(&self) -> &DynamicMessage {
        &self.def
    }

    /// What a user may not expect, such as an input that no output needs.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }
}

/// The latest definition of each op of a graph, or else the one that its MetaGraph brings along.
fn op_defs_for(graph: Graph<'_>) -> OpDefs {
    let mut ops = OpDefs::of(&crate::Schema::latest());
    let info = graph
        .meta_graph()
        .and_then(|it| message(it, "meta_info_def"));
    if let Some(own) = info.and_then(|info| message(info, "stripped_op_list")) {
        ops.add(own);
    }
    ops
}

struct Cut<'a> {
    graph: Graph<'a>,
    links: Links<'a>,
    types: OutputTypes<'a>,
    inputs: HashSet<Port>,
    /// For each node at the top level.
    is_kept: Vec<bool>,
    /// The inputs that are needed, in the order of the graph.
    fed: Vec<Port>,
    warnings: Vec<Error>,
}

impl<'a> Cut<'a> {
    fn node(&self, place: usize) -> Node<'a> {
        self.links.nodes[place].node
    }

    fn tensor_name(&self, (node, index): Port) -> String {
        format!("{}:{index}", Printable(self.node(node).name()))
    }

    fn warn(&mut self, words: String) {
        self.warnings
            .push(Error::new(ErrorKind::InvalidValue, words));
    }

    fn ports_named(&mut self, names: &[impl AsRef<str>]) -> Result<Vec<Port>> {
        names
            .iter()
            .map(|name| self.port_named(name.as_ref()))
            .collect()
    }

    fn port_named(&mut self, name: &str) -> Result<Port> {
        let Source::Output(Output { node, index, .. }) = self.links.resolve(TOP_LEVEL, name) else {
            return Err(self.unknown_node(split_index(name).0));
        };
        // A node without outputs is named as one with them is.
        let count = self.types.count(self.node(node));
        if let Some(count) = count.filter(|&count| index >= count.max(1)) {
            let words = format!(
                "there is no tensor {}: the node's outputs count from 0, and it has {count}",
                self.tensor_name((node, index))
            );
            return Err(Error::new(ErrorKind::NoMatch, words));
        }
        Ok((node, index))
    }

    fn unknown_node(&self, name: &str) -> Error {
        let words = format!("the graph has no node `{}`", Printable(name));
        let error = Error::new(ErrorKind::UnknownName, words);
        let namesake = self.graph.nodes().find(|node| node.name() == name);
        if let Some(function) = namesake.and_then(Node::function) {
            return error.with_hint(format!(
                "the function {} has one, but a subgraph is cut outside of functions",
                Printable(function.name())
            ));
        }
        let names = || self.graph.own_nodes().map(Node::name);
        // A scope in place of its last node, or a name without its scope.
        let is_related = |other: &&str| {
            let after = other
                .strip_prefix(name)
                .is_some_and(|it| it.starts_with('/'));
            after || other.strip_suffix(name).is_some_and(|it| it.ends_with('/'))
        };
        match names().filter(is_related).last() {
            Some(meant) => error.with_suggestion(meant),
            None => error.suggesting(name, names()),
        }
    }

    /// Walks back from the outputs, as far as the inputs.
    fn keep_needs_of(&mut self, outputs: &[Port]) -> Result<()> {
        self.is_kept = vec![false; self.links.bodies[TOP_LEVEL].nodes.len()];
        // A control input on a node that is fed waits for the placeholder instead.
        let mut first_inputs = HashMap::<usize, u64>::new();
        for &(node, index) in &self.inputs {
            let first = first_inputs.entry(node).or_insert(index);
            *first = index.min(*first);
        }

        let mut pending = outputs.to_vec();
        while let Some(port @ (node, _)) = pending.pop() {
            if self.inputs.contains(&port) {
                self.fed.push(port);
                continue;
            }
            if std::mem::replace(&mut self.is_kept[node], true) {
                continue;
            }
            let linked = &self.links.nodes[node];
            for (position, source) in linked.sources().enumerate() {
                let Source::Output(output) = source else {
                    return Err(self.dangling_input(linked.node));
                };
                let mut index = output.index;
                if position >= linked.data.len() {
                    index = first_inputs.get(&output.node).copied().unwrap_or(0);
                }
                pending.push((output.node, index));
            }
        }
        self.fed.sort_unstable();
        self.fed.dedup();
        Ok(())
    }

    fn dangling_input(&self, node: Node<'a>) -> Error {
        let mut inputs = node.inputs();
        let input = inputs.find(|input| self.links.top_level_node(input).is_none());
        let words = format!(
            "{} needs `{}`, which is no node",
            Printable(node.name()),
            Printable(input.unwrap_or_default())
        );
        Error::new(ErrorKind::UnknownName, words)
    }

    /// TensorFlow 1 runs each loop in a frame, which tensors enter and leave only by its own nodes.
    fn check_loops(&mut self, outputs: &[Port]) -> Result<()> {
        let frames = Frames::new(&self.links);
        let kept = (0..self.is_kept.len()).filter(|&node| self.is_kept[node]);
        let borders = kept.filter_map(|node| frames.bounded_by(node));
        let standing: HashSet<_> = borders.collect();
        let loop_around = |(node, _): Port| frames.of(node).filter(|it| standing.contains(it));

        for &input in &self.fed {
            if let Some(frame) = loop_around(input) {
                let words = format!(
                    "{} is inside the loop {}, where it cannot be fed",
                    self.tensor_name(input),
                    Printable(frame)
                );
                let error = Error::new(ErrorKind::InvalidValue, words);
                return Err(
                    error.with_hint("cut before the loop's Enter nodes or at its Exit nodes")
                );
            }
        }
        for &output in outputs {
            if let Some(frame) = loop_around(output) {
                self.warn(format!(
                    "{} is inside the loop {}, where it cannot be fetched",
                    self.tensor_name(output),
                    Printable(frame)
                ));
            }
        }
        Ok(())
    }

    fn warn_of_surprises(&mut self, inputs: &[Port]) {
        for input in inputs {
            if self.fed.binary_search(input).is_err() {
                let name = self.tensor_name(*input);
                self.warn(format!(
                    "no output needs the input {name}, so it is left out"
                ));
            }
        }
        let is_variable = |&node: &usize| {
            let op = self.node(node).op();
            self.is_kept[node] && matches!(op, "VarHandleOp" | "Variable" | "VariableV2")
        };
        if let Some(variable) = (0..self.is_kept.len()).find(is_variable) {
            self.warn(format!(
                "the subgraph has variables, such as {}, whose values are not in a GraphDef",
                Printable(self.node(variable).name())
            ));
        }
    }

    /// Refuses a cut that breaks the graph, as when a placeholder takes the place of a variable that
    /// is assigned to.
    fn check_result(&mut self, def: &DynamicMessage, ops: &OpDefs) -> Result<()> {
        let faults = faults_in(def.as_view(), ops).unwrap_or_default();
        let Some(fault) = faults.first() else {
            return Ok(());
        };
        let mut words = "TensorFlow would not import the subgraph".to_owned();
        if let Some(node) = &fault.node {
            words += &format!(", at {}", Printable(node));
        }
        words += &format!(": {}", fault.message);
        let old_faults = faults_in(self.graph.def(), ops).unwrap_or_default();
        if old_faults.is_empty() {
            return Err(Error::new(ErrorKind::InvalidValue, words));
        }
        self.warn(words + "; the whole graph has faults too");
        Ok(())
    }
}
