//! What the inputs of nodes refer to, at the top level of a graph or in one function.

use hashbrown::HashMap;

use super::reading::{messages, text};
use super::{Function, Graph, Node};

/// The names of nodes that can refer to each other. Of several with one name, the first counts.
pub(super) struct Scope<'a> {
    nodes: HashMap<&'a str, usize>,
    /// `None` at the top level.
    arguments: Option<HashMap<&'a str, usize>>,
}

/// What a data input refers to.
#[derive(Clone, Copy)]
pub(super) struct Reference<'n> {
    pub target: Target<'n>,
    /// Without one it is the first tensor at the top level, and all of them in a function.
    pub index: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'n> {
    /// The function's argument at this position.
    Argument(usize),
    /// The node at this position. In a function, the input also names one of its op's outputs.
    Node { position: usize, output: &'n str },
}

impl<'a> Scope<'a> {
    pub fn of_graph(graph: Graph<'a>) -> Self {
        Self {
            nodes: positions(graph.own_nodes().map(Node::name)),
            arguments: None,
        }
    }

    pub fn of_function(function: Function<'a>) -> Self {
        let signature = function.signature().into_iter();
        let arguments = signature.flat_map(|signature| messages(signature, "input_arg"));
        Self {
            nodes: positions(function.nodes().map(Node::name)),
            arguments: Some(positions(arguments.map(|it| text(it, "name")))),
        }
    }

    pub fn node(&self, name: &str) -> Option<usize> {
        self.nodes.get(name).copied()
    }

    pub fn argument(&self, name: &str) -> Option<usize> {
        self.arguments.as_ref()?.get(name).copied()
    }

    /// `input` is `node` or `node:1`, or in a function `argument` or `node:output:1`.
    pub fn resolve<'n>(&self, input: &'n str) -> Option<Reference<'n>> {
        let (name, index) = split_index(input);
        let target = match self.argument(name) {
            Some(position) => Target::Argument(position),
            None => {
                let parts = name.split_once(':').filter(|_| self.arguments.is_some());
                let (node, output) = parts.unwrap_or((name, ""));
                let position = self.node(node)?;
                Target::Node { position, output }
            }
        };
        Some(Reference { target, index })
    }
}

fn positions<'a>(names: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut positions = HashMap::new();
    for (position, name) in names.enumerate() {
        positions.entry(name).or_insert(position);
    }
    positions
}

/// `("node", Some(1))` from `node:1`. Anything but digits after the last colon is part of the name.
pub(super) fn split_index(tensor: &str) -> (&str, Option<u64>) {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match tensor.rsplit_once(':') {
        // A number too large to parse is past any node's outputs too.
        Some((name, index)) if is_number(index) => (name, Some(index.parse().unwrap_or(u64::MAX))),
        _ => (tensor, None),
    }
}
