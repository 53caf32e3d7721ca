//! A graph with its names resolved: what each node takes its inputs from, and which functions it
//! can run. The audit, subgraphs and drawings all follow these links.

use std::ops::Range;

use hashbrown::HashMap;

use super::reading::{entries, message, messages, text};
use super::scope::{Reference, Scope, Target};
use super::{Function, Graph, Node};
use crate::{MessageRef, Value};

/// The place in [`Links::bodies`] of the nodes that are in no function.
pub(super) const TOP_LEVEL: usize = 0;

/// Nodes and bodies are known by their places in these lists.
pub(super) struct Links<'a> {
    /// In the order of [`Graph::nodes`].
    pub nodes: Vec<Linked<'a>>,
    /// The top level, and then each function.
    pub bodies: Vec<Body<'a>>,
    functions: HashMap<&'a str, usize>,
    /// Whether two nodes or two functions have one name, so that loaders may differ on the links.
    pub is_ambiguous: bool,
}

pub(super) struct Linked<'a> {
    pub node: Node<'a>,
    pub body: usize,
    pub data: Vec<Source<'a>>,
    pub control: Vec<Source<'a>>,
    /// The functions that its op and its attrs name.
    pub callees: Vec<Callee>,
}

#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub body: usize,
    pub mention: Mention,
}

/// How a node names a function.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mention {
    Op,
    /// An attr of the node holds it.
    Attr,
    /// In any other way, such as by an attr that it hands to another function.
    Indirect,
}

/// Nodes that can name each other.
pub(super) struct Body<'a> {
    pub function: Option<Function<'a>>,
    pub nodes: Range<usize>,
    /// The `ArgDef`s of a function's inputs.
    pub arguments: Vec<MessageRef<'a>>,
    /// The name and the source of each output of a function.
    pub results: Vec<(&'a str, Source<'a>)>,
    /// Functions that TensorFlow may run in place of this one. Each leads on to the others.
    pub substitutes: Vec<usize>,
    /// The functions that `library.gradient` gives for this one.
    pub gradients: Vec<usize>,
    scope: Scope<'a>,
}

/// What an input names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Source<'a> {
    Output(Output<'a>),
    Argument { body: usize, index: usize },
    Missing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Output<'a> {
    pub node: usize,
    /// In a function, the name of the op's output argument, within which `index` counts.
    pub argument: &'a str,
    pub index: u64,
    /// Whether it stands for all tensors of that argument, which may be any number.
    pub is_list: bool,
}

impl Source<'_> {
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Output(output) => Some(output.node),
            _ => None,
        }
    }
}

impl Linked<'_> {
    /// The data inputs, and then the control inputs.
    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.data.iter().chain(&self.control).copied()
    }
}

impl<'a> Links<'a> {
    pub fn new(graph: Graph<'a>) -> Self {
        let mut links = Self {
            nodes: Vec::new(),
            bodies: Vec::new(),
            functions: HashMap::new(),
            is_ambiguous: false,
        };
        links.add_body(None, Scope::of_graph(graph), graph.own_nodes());
        for function in graph.functions() {
            let scope = Scope::of_function(function);
            links.add_body(Some(function), scope, function.nodes());
        }
        for place in 0..links.nodes.len() {
            links.link_node(place);
        }
        for body in 0..links.bodies.len() {
            links.link_results(body);
        }
        links.link_substitutes();
        links.link_gradients(graph);
        links
    }

    /// The body of the function of that name.
    pub fn function(&self, name: &str) -> Option<usize> {
        self.functions.get(name).copied()
    }

    /// The node at the top level that `node`, `node:1` or `^node` names.
    pub fn top_level_node(&self, name: &str) -> Option<usize> {
        self.resolve(TOP_LEVEL, name).node()
    }

    /// What a data input or a control input names in a body.
    pub fn resolve<'n>(&self, body: usize, input: &'n str) -> Source<'n> {
        let Body { scope, nodes, .. } = &self.bodies[body];
        let input = input.strip_prefix('^').unwrap_or(input);
        let Some(Reference { target, index }) = scope.resolve(input) else {
            return Source::Missing;
        };
        match target {
            Target::Argument(index) => Source::Argument { body, index },
            Target::Node { position, output } => Source::Output(Output {
                node: nodes.start + position,
                argument: output,
                index: index.unwrap_or(0),
                is_list: body != TOP_LEVEL && index.is_none(),
            }),
        }
    }

    fn add_body(
        &mut self,
        function: Option<Function<'a>>,
        scope: Scope<'a>,
        nodes: impl Iterator<Item = Node<'a>>,
    ) {
        let body = self.bodies.len();
        let start = self.nodes.len();
        for (position, node) in nodes.enumerate() {
            self.is_ambiguous |= scope.node(node.name()) != Some(position);
            self.nodes.push(Linked {
                node,
                body,
                data: Vec::new(),
                control: Vec::new(),
                callees: Vec::new(),
            });
        }

        let signature = function.and_then(Function::signature);
        let arguments = signature.iter().flat_map(|it| messages(*it, "input_arg"));
        let namesake = function.and_then(|it| self.functions.insert(it.name(), body));
        self.is_ambiguous |= namesake.is_some();
        self.bodies.push(Body {
            function,
            nodes: start..self.nodes.len(),
            arguments: arguments.collect(),
            results: Vec::new(),
            substitutes: Vec::from_iter(namesake),
            gradients: Vec::new(),
            scope,
        });
    }

    fn link_node(&mut self, place: usize) {
        let Linked { node, body, .. } = self.nodes[place];
        for input in node.inputs() {
            let source = self.resolve(body, input);
            if input.starts_with('^') {
                self.nodes[place].control.push(source);
            } else {
                self.nodes[place].data.push(source);
            }
        }
        self.nodes[place].callees = self.callees_of(node);
    }

    fn callees_of(&self, node: Node<'a>) -> Vec<Callee> {
        let mut mentions = vec![(node.op(), Mention::Op)];
        let mut handed_on = Vec::new();
        for (name, value) in node.attrs() {
            for function in functions_in(value) {
                mentions.push((text(function, "name"), Mention::Attr));
                handed_on.push(function);
            }
            // TensorRT's first engines had their function's name in a string.
            if name == "segment_funcdef_name" {
                mentions.push((string_in(value), Mention::Indirect));
            }
        }
        while let Some(function) = handed_on.pop() {
            let values = entries(function, "attr").filter_map(|(_, value)| value.as_message());
            for inner in values.flat_map(functions_in) {
                mentions.push((text(inner, "name"), Mention::Indirect));
                handed_on.push(inner);
            }
        }
        let callee = |(name, mention)| {
            let body = self.function(name)?;
            Some(Callee { body, mention })
        };
        mentions.into_iter().filter_map(callee).collect()
    }

    fn link_results(&mut self, body: usize) {
        let Some(function) = self.bodies[body].function else {
            return;
        };
        let returned: HashMap<_, _> = entries(function.def(), "ret").collect();
        let signature = function.signature();
        for output in signature.iter().flat_map(|it| messages(*it, "output_arg")) {
            let name = text(output, "name");
            let tensor = returned.get(name).and_then(|value| value.as_str());
            let source = tensor.map_or(Source::Missing, |tensor| self.resolve(body, tensor));
            self.bodies[body].results.push((name, source));
        }
    }

    /// Grappler swaps a function for any other that implements the same interface.
    fn link_substitutes(&mut self) {
        let mut by_interface = HashMap::<_, Vec<_>>::new();
        for (place, body) in self.bodies.iter().enumerate() {
            if let Some(interface) = body.attr("api_implements") {
                let implementations = by_interface.entry(string_in(interface)).or_default();
                implementations.push(place);
            }
        }
        // A ring joins them all with one link each.
        for ring in by_interface.values().filter(|ring| ring.len() > 1) {
            for (position, &body) in ring.iter().enumerate() {
                let next = ring[(position + 1) % ring.len()];
                self.bodies[body].substitutes.push(next);
            }
        }
    }

    fn link_gradients(&mut self, graph: Graph<'a>) {
        let library = message(graph.def(), "library");
        for entry in library.iter().flat_map(|it| messages(*it, "gradient")) {
            let function = self.function(text(entry, "function_name"));
            let gradient = self.function(text(entry, "gradient_func"));
            if let Some((function, gradient)) = function.zip(gradient) {
                self.bodies[function].gradients.push(gradient);
            }
        }
    }
}

impl<'a> Body<'a> {
    /// An `AttrValue` of the function itself.
    pub fn attr(&self, name: &str) -> Option<MessageRef<'a>> {
        attr_in(self.function?.def(), name)
    }
}

/// The `AttrValue` of that name in a `FunctionDef`, a `NodeDef` or a `NameAttrList`.
pub(super) fn attr_in<'a>(holder: MessageRef<'a>, name: &str) -> Option<MessageRef<'a>> {
    let attrs = holder.get("attr").ok()?.as_map()?;
    attrs.get(name)?.as_message()
}

/// The string in an `AttrValue`; empty unless it holds one that is UTF-8.
pub(super) fn string_in(value: MessageRef<'_>) -> &str {
    let bytes = value.get("s").ok().and_then(Value::as_bytes);
    str::from_utf8(bytes.unwrap_or_default()).unwrap_or_default()
}

/// The `NameAttrList`s in an `AttrValue`.
fn functions_in(value: MessageRef<'_>) -> impl Iterator<Item = MessageRef<'_>> {
    let list = message(value, "list");
    let listed = list.into_iter().flat_map(|list| messages(list, "func"));
    message(value, "func").into_iter().chain(listed)
}

/// The nodes at which a `SignatureDef`'s `inputs` or `outputs` lie.
pub(super) fn signature_nodes<'a>(
    links: &Links<'a>,
    signature: MessageRef<'a>,
    field: &str,
) -> Vec<usize> {
    let infos = entries(signature, field).filter_map(|(_, info)| info.as_message());
    let mut infos: Vec<_> = infos.collect();
    let mut names = Vec::new();
    while let Some(info) = infos.pop() {
        names.push(text(info, "name"));
        if let Some(sparse) = message(info, "coo_sparse") {
            names.extend(sparse.fields().filter_map(|(_, name)| name.as_str()));
        }
        if let Some(composite) = message(info, "composite_tensor") {
            infos.extend(messages(composite, "components"));
        }
    }
    let nodes = names.into_iter().map(|name| links.top_level_node(name));
    nodes.flatten().collect()
}
