//! How strings move through a graph: for each value, the values that it is made of.

use hashbrown::HashMap;

use super::model::{Feed, Model};
use super::passing::Passing;
use super::rules::Operand;
use super::stores::Stores;
use super::strings::{CHECKPOINT, Candidate, Origin, SHARD_SUFFIX};
use crate::graph::links::{Callee, Links, Mention, Output, Source};
use crate::graph::reading::{is_set, message, values};
use crate::tensor::{Element, Tensor};
use crate::{MessageRef, Value};

/// Something that holds strings.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Tensor(Source<'a>),
    /// What a node computes, whatever is fed in its place.
    Computed(Output<'a>),
    /// The same, where it is only a default for what a loader feeds.
    Default(Output<'a>),
    /// What is fed in place of a node, by its place among that node's feeds.
    Fed {
        node: usize,
        index: usize,
    },
    /// What the object graph binds to a function, by its place among those values.
    Bound {
        body: usize,
        index: usize,
    },
    Attr {
        node: usize,
        name: &'a str,
    },
    /// What is put into a variable or a queue.
    Store(usize),
    Literal(&'static str),
    Unknown,
}

pub(super) enum Recipe<'a> {
    Given(Vec<Candidate>),
    /// The value of any of these.
    Any(Vec<Key<'a>>),
    /// The values of these, one after the other.
    Join(Vec<Key<'a>>),
    /// The value of this, as a default.
    Unfed(Key<'a>),
}

impl<'a> Recipe<'a> {
    pub fn parts(&self) -> &[Key<'a>] {
        match self {
            Self::Given(_) => &[],
            Self::Any(parts) | Self::Join(parts) => parts,
            Self::Unfed(default) => std::slice::from_ref(default),
        }
    }

    fn one(origin: Origin, text: &str) -> Self {
        Self::Given(vec![Candidate::new(origin, text)])
    }

    fn unknown() -> Self {
        Self::Any(vec![Key::Unknown])
    }
}

#[derive(Clone, Copy)]
struct Call {
    node: usize,
    passing: Passing,
}

pub(super) struct Flow<'l, 'a> {
    links: &'l Links<'a>,
    model: &'l Model<'a>,
    stores: Stores<'a>,
    /// The calls of each body.
    calls: Vec<Vec<Call>>,
    /// For each body, whether TensorFlow may call it of its own accord.
    has_hidden_calls: Vec<bool>,
    /// For each node, the position of the first input that may be any number of tensors.
    first_lists: Vec<usize>,
    /// The place of each result of a body, by its name.
    result_places: HashMap<(usize, &'a str), usize>,
}

impl<'l, 'a> Flow<'l, 'a> {
    pub fn new(links: &'l Links<'a>, model: &'l Model<'a>) -> Self {
        let mut calls = vec![Vec::new(); links.bodies.len()];
        let mut first_lists = Vec::new();
        for (node, linked) in links.nodes.iter().enumerate() {
            for &Callee { body, mention } in &linked.callees {
                calls[body].push(Call {
                    node,
                    passing: Passing::of(linked, mention),
                });
            }
            let is_list = |source: &Source<'_>| matches!(source, Source::Output(it) if it.is_list);
            first_lists.push(linked.data.iter().position(is_list).unwrap_or(usize::MAX));
        }

        let mut has_hidden_calls = vec![false; links.bodies.len()];
        let mut result_places = HashMap::new();
        for (place, body) in links.bodies.iter().enumerate() {
            for &other in body.substitutes.iter().chain(&body.gradients) {
                has_hidden_calls[other] = true;
            }
            for (index, (name, _)) in body.results.iter().enumerate() {
                result_places.insert((place, *name), index);
            }
        }
        Self {
            links,
            model,
            stores: Stores::new(links),
            calls,
            has_hidden_calls,
            first_lists,
            result_places,
        }
    }

    /// The keys of a node's paths or addresses.
    pub fn operands(&self, node: usize, operands: &[Operand]) -> Vec<Key<'a>> {
        let keys_of = |operand: &Operand| match *operand {
            Operand::Input(position) => self.input(node, position),
            Operand::Attr(name) => vec![Key::Attr { node, name }],
        };
        operands.iter().flat_map(keys_of).collect()
    }

    /// The input at a position. From a list on, positions are only a guess.
    fn input(&self, node: usize, position: usize) -> Vec<Key<'a>> {
        let source = self.links.nodes[node].data.get(position);
        let key = source.map_or(Key::Unknown, |source| Key::Tensor(*source));
        if position < self.first_lists[node] {
            vec![key]
        } else {
            vec![key, Key::Unknown]
        }
    }

    pub fn recipe(&self, key: Key<'a>) -> Recipe<'a> {
        match key {
            Key::Tensor(Source::Output(output)) => self.tensor(output),
            Key::Tensor(Source::Argument { body, index }) => self.argument(body, index),
            Key::Computed(output) => self.computed(output),
            Key::Default(output) => Recipe::Unfed(Key::Computed(output)),
            Key::Fed { node, index } => fed(&self.model.feeds[&node][index]),
            Key::Bound { body, index } => fed(&self.model.exported[&body][index]),
            Key::Attr { node, name } => attr(self.links.nodes[node].node.attr(name)),
            Key::Store(store) => {
                let sources = self.stores.contents(store).iter();
                Recipe::Any(sources.copied().map(Key::Tensor).collect())
            }
            Key::Literal(text) => Recipe::one(Origin::Graph, text),
            Key::Tensor(Source::Missing) | Key::Unknown => {
                Recipe::Given(vec![Candidate::unknown()])
            }
        }
    }

    fn tensor(&self, output: Output<'a>) -> Recipe<'a> {
        let node = output.node;
        let Some(feeds) = self.model.feeds.get(&node).filter(|_| output.index == 0) else {
            return self.computed(output);
        };
        let mut parts: Vec<_> = (0..feeds.len())
            .map(|index| Key::Fed { node, index })
            .collect();
        let is_fed_by_loader = feeds.iter().all(|feed| !matches!(feed, Feed::Unknown));
        match self.links.nodes[node].node.op() {
            "Placeholder" | "PlaceholderV2" => {}
            "Const" | "PlaceholderWithDefault" if is_fed_by_loader => {
                parts.push(Key::Default(output));
            }
            _ => parts.push(Key::Computed(output)),
        }
        Recipe::Any(parts)
    }

    fn computed(&self, output: Output<'a>) -> Recipe<'a> {
        let node = output.node;
        let linked = &self.links.nodes[node];
        if !linked.callees.is_empty() {
            return self.returned(output);
        }
        if let Some(store) = self.stores.held_by(node) {
            return Recipe::Any(vec![Key::Store(store)]);
        }
        let attr = |name| Key::Attr { node, name };
        let inputs = || linked.data.iter().copied().map(Key::Tensor);
        let has_list = self.first_lists[node] != usize::MAX;
        let index = usize::try_from(output.index).unwrap_or(usize::MAX);
        let recipe = match linked.node.op() {
            "Const" | "HostConst" => Recipe::Any(vec![attr("value")]),
            "Identity"
            | "RefIdentity"
            | "StopGradient"
            | "PreventGradient"
            | "Snapshot"
            | "DeepCopy"
            | "GuaranteeConst"
            | "EnsureShape"
            | "PlaceholderWithDefault"
            | "ReadVariableOp"
            | "Print"
            | "Enter"
            | "Exit"
            | "Switch"
            | "NextIteration"
            | "Reshape"
            | "Squeeze"
            | "ExpandDims"
            | "Tile"
            | "BroadcastTo"
            | "Unpack"
            | "Slice"
            | "StridedSlice"
            | "Gather"
            | "GatherV2"
            | "RandomShuffle" => Recipe::Any(self.input(node, 0)),
            "Fill" => Recipe::Any(self.input(node, 1)),
            "IdentityN" => Recipe::Any(self.input(node, index)),
            "Pack" | "Merge" => Recipe::Any(inputs().collect()),
            "Select" | "SelectV2" | "Concat" => Recipe::Any(inputs().skip(1).collect()),
            "ConcatV2" => Recipe::Any(inputs().take(linked.data.len().saturating_sub(1)).collect()),
            "Add" | "AddV2" => Recipe::Join(inputs().collect()),
            "StringJoin" => joined(inputs(), attr("separator")),
            "ShardedFilename" | "ShardedFilespec" => Recipe::Join(
                inputs()
                    .take(1)
                    .chain([Key::Literal(SHARD_SUFFIX)])
                    .collect(),
            ),
            "ReduceJoin" => return self.reduced(node),
            // What comes out of these is like their first input, and is a hint at no more.
            "MatchingFiles" | "TensorDataset" | "TensorSliceDataset" | "RepeatDataset"
            | "ShuffleDataset" | "ShuffleDatasetV3" | "OptionsDataset" | "QueueDequeue"
            | "QueueDequeueV2" => Recipe::Any(inputs().take(1).chain([Key::Unknown]).collect()),
            _ => Recipe::unknown(),
        };
        match recipe {
            Recipe::Join(parts) if has_list => Recipe::Join([parts, vec![Key::Unknown]].concat()),
            Recipe::Any(parts) if has_list || parts.is_empty() => {
                Recipe::Any([parts, vec![Key::Unknown]].concat())
            }
            recipe => recipe,
        }
    }

    /// `ReduceJoin` of a `Pack` is how Python joins a list. Its axes could say otherwise.
    fn reduced(&self, node: usize) -> Recipe<'a> {
        let input = self.links.nodes[node].data.first();
        let input = input.and_then(|source| source.node());
        let Some(pack) = input.filter(|&it| self.links.nodes[it].node.op() == "Pack") else {
            return Recipe::unknown();
        };
        let separator = Key::Attr {
            node,
            name: "separator",
        };
        let pieces = self.links.nodes[pack].data.iter().copied().map(Key::Tensor);
        joined(pieces, separator)
    }

    /// An output of a node that runs functions.
    fn returned(&self, output: Output<'a>) -> Recipe<'a> {
        let linked = &self.links.nodes[output.node];
        let index = usize::try_from(output.index).unwrap_or(usize::MAX);
        let mut parts = Vec::new();
        for &Callee { body, mention } in &linked.callees {
            match Passing::of(linked, mention) {
                Passing::After(_) => {
                    let place = match mention {
                        Mention::Op if !output.argument.is_empty() => {
                            self.result_places.get(&(body, output.argument)).copied()
                        }
                        _ => Some(index),
                    };
                    let result = place.and_then(|it| self.links.bodies[body].results.get(it));
                    parts.push(result.map_or(Key::Unknown, |(_, source)| Key::Tensor(*source)));
                    if !self.links.bodies[body].substitutes.is_empty() {
                        parts.push(Key::Unknown);
                    }
                }
                Passing::Loop => parts.extend(self.loop_variable(output.node, index)),
                Passing::Captured(_) | Passing::Unknown => parts.push(Key::Unknown),
            }
        }
        Recipe::Any(parts)
    }

    fn argument(&self, body: usize, index: usize) -> Recipe<'a> {
        let count = self.links.bodies[body].arguments.len();
        // Bound and captured values come last.
        let among_last = |last: usize| (index + last).checked_sub(count);
        let mut parts = Vec::new();
        for call in &self.calls[body] {
            match call.passing {
                Passing::After(own) => parts.extend(self.input(call.node, own + index)),
                Passing::Loop => parts.extend(self.loop_variable(call.node, index)),
                Passing::Captured(captured) => {
                    let position = among_last(captured).map_or(0, |place| place + 1);
                    parts.extend(self.input(call.node, position));
                    // Not every such op has its inputs in this order.
                    parts.push(Key::Unknown);
                }
                Passing::Unknown => parts.push(Key::Unknown),
            }
        }
        if let Some(bound) = self.model.exported.get(&body) {
            let place = among_last(bound.len());
            parts.push(place.map_or(Key::Unknown, |index| Key::Bound { body, index }));
        }
        if parts.is_empty() || self.has_hidden_calls[body] {
            parts.push(Key::Unknown);
        }
        Recipe::Any(parts)
    }

    /// A variable of a `While`: its first value, and whatever the loop's body makes of it.
    fn loop_variable(&self, node: usize, index: usize) -> Vec<Key<'a>> {
        let mut parts = self.input(node, index);
        parts.push(Key::Unknown);
        parts
    }
}

/// The strings in an `AttrValue`. Each attr that the audit reads is empty or harmless by default.
fn attr<'a>(value: Option<MessageRef<'_>>) -> Recipe<'a> {
    let Some(value) = value else {
        return Recipe::one(Origin::Graph, "");
    };
    // Each caller of the node's function fills it in.
    if is_set(value, "placeholder") {
        return Recipe::unknown();
    }
    if let Some(tensor) = message(value, "tensor") {
        return strings_in(tensor).map_or_else(Recipe::unknown, Recipe::Given);
    }
    let strings = match message(value, "list") {
        Some(list) => values(list, "s").collect(),
        None => Vec::from_iter(value.get("s").ok()),
    };
    let strings = strings.into_iter().filter_map(Value::as_bytes);
    Recipe::Given(strings.map(constant).collect())
}

fn fed<'a>(feed: &Feed) -> Recipe<'a> {
    match feed {
        Feed::Checkpoint => Recipe::one(Origin::Checkpoint, CHECKPOINT),
        Feed::Asset(path) => Recipe::one(Origin::Asset, path),
        Feed::Escaping(path) => Recipe::one(Origin::Graph, path),
        &Feed::Constant(node) => Recipe::Any(vec![Key::Attr {
            node,
            name: "value",
        }]),
        Feed::Unknown => Recipe::unknown(),
    }
}

fn joined<'a>(pieces: impl Iterator<Item = Key<'a>>, separator: Key<'a>) -> Recipe<'a> {
    let parts = pieces.flat_map(|piece| [separator, piece]);
    Recipe::Join(parts.skip(1).collect())
}

/// `None` unless the `TensorProto` is valid and holds strings.
fn strings_in(proto: MessageRef<'_>) -> Option<Vec<Candidate>> {
    let tensor = Tensor::from_proto(proto).ok()?;
    let string_at = |index| match tensor.get(index)? {
        Element::String(bytes) => Some(constant(bytes)),
        _ => None,
    };
    (0..tensor.stored_elements()).map(string_at).collect()
}

fn constant(bytes: &[u8]) -> Candidate {
    Candidate::new(Origin::Graph, &String::from_utf8_lossy(bytes))
}
