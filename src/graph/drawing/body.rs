//! What there is to draw: which body of a graph, and the items in it.

use hashbrown::HashMap;

use crate::error::Printable;
use crate::graph::Graph;
use crate::graph::links::{Linked, Links, Source, signature_nodes};
use crate::graph::reading::{entries, text};

/// A node, or an argument or a result of a function.
pub(super) struct Item<'a> {
    pub name: &'a str,
    /// The op, or a word in its place.
    pub op: &'a str,
    /// The first function that it runs.
    pub callee: Option<&'a str>,
    pub role: Role,
    pub is_hidden: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A placeholder, an argument or a result.
    Terminal,
    /// It holds weights, or only orders other nodes.
    Auxiliary,
    Computation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependency {
    Data,
    Control,
}

pub(super) struct Items<'a> {
    /// The nodes come first, in order.
    pub list: Vec<Item<'a>>,
    /// From an item, to an item.
    pub edges: Vec<(usize, usize, Dependency)>,
    node_count: usize,
}

impl<'a> Items<'a> {
    pub fn of(links: &Links<'a>, place: usize) -> Self {
        let body = &links.bodies[place];
        let nodes = &links.nodes[body.nodes.clone()];
        let mut items = Self {
            list: nodes.iter().map(|node| item_for(links, node)).collect(),
            edges: Vec::new(),
            node_count: nodes.len(),
        };
        for argument in &body.arguments {
            let dtype = argument
                .get("type")
                .ok()
                .and_then(|it| it.as_enum()?.name());
            let role = match dtype {
                Some("DT_RESOURCE") => Role::Auxiliary,
                _ => Role::Terminal,
            };
            items.add(text(*argument, "name"), "argument", role);
        }

        let item_at = |source| match source {
            Source::Output(output) => Some(output.node - body.nodes.start),
            Source::Argument { index, .. } => Some(nodes.len() + index),
            Source::Missing => None,
        };
        let mut missing = HashMap::new();
        for (to, linked) in nodes.iter().enumerate() {
            for input in linked.node.inputs() {
                let (name, dependency) = match input.strip_prefix('^') {
                    Some(name) => (name, Dependency::Control),
                    None => (input, Dependency::Data),
                };
                let from = item_at(links.resolve(place, input)).unwrap_or_else(|| {
                    let add = || items.add(name, "no such node", Role::Terminal);
                    *missing.entry(name).or_insert_with(add)
                });
                items.edges.push((from, to, dependency));
            }
        }
        for &(name, source) in &body.results {
            let to = items.add(name, "result", Role::Terminal);
            if let Some(from) = item_at(source) {
                items.edges.push((from, to, Dependency::Data));
            }
        }
        items
    }

    fn add(&mut self, name: &'a str, op: &'a str, role: Role) -> usize {
        self.list.push(Item {
            name,
            op,
            callee: None,
            role,
            is_hidden: false,
        });
        self.list.len() - 1
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Only a node's name is a path of scopes, and is unique.
    pub fn is_node(&self, item: usize) -> bool {
        item < self.node_count
    }

    /// Hides what holds weights or only orders nodes, unless that is all. Returns how many that is.
    pub fn hide_auxiliary(&mut self) -> usize {
        let is_auxiliary = |item: &Item<'_>| item.role == Role::Auxiliary;
        let mut hidden: Vec<_> = self.list.iter().map(is_auxiliary).collect();
        // TensorFlow 1 reads each variable through an `Identity`, which stays in a frozen graph.
        for &(from, to, dependency) in &self.edges {
            let reads = dependency == Dependency::Data && self.list[to].op == "Identity";
            hidden[to] |= reads && is_auxiliary(&self.list[from]);
        }
        if !hidden.contains(&false) {
            return 0;
        }
        for (item, is_hidden) in self.list.iter_mut().zip(&hidden) {
            item.is_hidden = *is_hidden;
        }
        hidden.iter().filter(|is_hidden| **is_hidden).count()
    }
}

fn item_for<'a>(links: &Links<'a>, linked: &Linked<'a>) -> Item<'a> {
    let op = linked.node.op();
    let callees = linked.callees.iter();
    let functions = callees.filter_map(|callee| links.bodies[callee.body].function);
    let names = functions.map(|function| function.name());
    Item {
        name: linked.node.name(),
        op,
        callee: names.filter(|name| *name != op).min(),
        role: role_of(op),
        is_hidden: false,
    }
}

fn role_of(op: &str) -> Role {
    match op {
        "Placeholder" | "PlaceholderV2" | "PlaceholderWithDefault" => Role::Terminal,
        "Const" | "NoOp" | "ReadVariableOp" | "VarHandleOp" | "VarIsInitializedOp" | "Variable"
        | "VariableV2" => Role::Auxiliary,
        _ => Role::Computation,
    }
}

/// The function that does the work of a model's main signature, if that only calls one.
pub(super) fn main_function(
    graph: Graph<'_>,
    links: &Links<'_>,
    notes: &mut Vec<String>,
) -> Option<usize> {
    let signatures = entries(graph.meta_graph()?, "signature_def");
    let signatures = signatures.filter(|(name, _)| !name.starts_with("__saved_model_"));
    let (name, signature) =
        signatures.min_by_key(|(name, _)| (*name != "serving_default", *name))?;
    let mut outputs = signature_nodes(links, signature.as_message()?, "outputs");
    outputs.dedup();
    let [output] = outputs[..] else {
        return None;
    };
    let mut body = called_by(&links.nodes[output])?;
    // Wrappers may call each other in a ring.
    let mut is_seen = vec![false; links.bodies.len()];
    while let Some(inner) = wrapped_by(links, body) {
        if std::mem::replace(&mut is_seen[body], true) {
            break;
        }
        body = inner;
    }
    notes.push(format!(
        "drawing the function {}, which the signature {} runs",
        Printable(links.bodies[body].function?.name()),
        Printable(name)
    ));
    Some(body)
}

fn called_by(linked: &Linked<'_>) -> Option<usize> {
    if !linked.node.op().ends_with("PartitionedCall") {
        return None;
    }
    Some(linked.callees.first()?.body)
}

/// The function that a body calls, if it does nothing else.
fn wrapped_by(links: &Links<'_>, body: usize) -> Option<usize> {
    let does_work = |linked: &&Linked<'_>| {
        let op = linked.node.op();
        op != "Identity" && role_of(op) != Role::Auxiliary
    };
    let nodes = &links.nodes[links.bodies[body].nodes.clone()];
    let working: Vec<_> = nodes.iter().filter(does_work).collect();
    match working[..] {
        [call] => called_by(call),
        _ => None,
    }
}
