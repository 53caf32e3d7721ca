//! The one walk over graphs, their functions and their nodes.

use std::fmt;

use super::reading::{entries, integer, message, messages, text, texts};
use crate::{MessageMut, MessageRef, Result};

/// A `GraphDef`, with the functions of its library.
///
/// ```
/// use tfproto::graph::Graph;
///
/// let message = tfproto::Schema::latest().message("GraphDef")?.parse_text(
///     r#"node { name: "x" op: "Placeholder" }
///        library { function { signature { name: "f" } node_def { name: "y" op: "Relu" } } }"#,
/// )?;
/// let graph = Graph::all_in(&message).unwrap()[0];
/// let names: Vec<_> = graph.nodes().map(|node| node.qualified_name()).collect();
/// assert_eq!(names, ["x", "y@f"]);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    def: MessageRef<'a>,
    root: Root,
    meta_graph: Option<MessageRef<'a>>,
}

/// What a walk starts from. `evolve` also meets the parts of a graph on their own.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Root {
    Graph,
    Library,
    Function,
    Node,
}

impl Root {
    fn named(type_name: &str) -> Option<Self> {
        match type_name {
            "tensorflow.GraphDef" => Some(Self::Graph),
            "tensorflow.FunctionDefLibrary" => Some(Self::Library),
            "tensorflow.FunctionDef" => Some(Self::Function),
            "tensorflow.NodeDef" => Some(Self::Node),
            _ => None,
        }
    }
}

/// Whether a type is a graph, or a part of one that has nodes.
pub(crate) fn holds_nodes(type_name: &str) -> bool {
    Root::named(type_name).is_some()
}

impl<'a> Graph<'a> {
    /// The graphs of a `GraphDef`, `MetaGraphDef`, `SavedModel` or `RunMetadata`, and `None` for
    /// a message of any other type.
    pub fn all_in(message: impl Into<MessageRef<'a>>) -> Option<Vec<Self>> {
        let message = message.into();
        let graphs = match message.type_name() {
            "tensorflow.GraphDef" => Vec::from_iter(Self::rooted_at(message)),
            "tensorflow.MetaGraphDef" => Vec::from_iter(Self::inside(message)),
            "tensorflow.SavedModel" => {
                let meta_graphs = messages(message, "meta_graphs");
                meta_graphs.filter_map(Self::inside).collect()
            }
            "tensorflow.RunMetadata" => {
                let partitions = messages(message, "partition_graphs");
                partitions.filter_map(Self::rooted_at).collect()
            }
            _ => return None,
        };
        Some(graphs)
    }

    /// A walk from any message that [holds nodes](holds_nodes).
    pub(crate) fn rooted_at(def: MessageRef<'a>) -> Option<Self> {
        Some(Self {
            def,
            root: Root::named(def.type_name())?,
            meta_graph: None,
        })
    }

    /// The graph of a `MetaGraphDef`.
    pub(super) fn inside(meta_graph: MessageRef<'a>) -> Option<Self> {
        let def = meta_graph.get("graph_def").ok()?.as_message()?;
        Some(Self {
            meta_graph: Some(meta_graph),
            ..Self::rooted_at(def)?
        })
    }

    /// The `GraphDef`.
    pub fn def(self) -> MessageRef<'a> {
        self.def
    }

    /// The `MetaGraphDef` around the graph, if there is one.
    pub fn meta_graph(self) -> Option<MessageRef<'a>> {
        self.meta_graph
    }

    pub(super) fn is_lone_node(self) -> bool {
        self.root == Root::Node
    }

    /// The `VersionDef`, if it is set.
    pub(crate) fn versions(self) -> Option<MessageRef<'a>> {
        match self.root {
            Root::Graph => message(self.def, "versions"),
            _ => None,
        }
    }

    /// The GraphDef version of the TensorFlow that wrote the graph, or 0.
    pub(crate) fn producer(self) -> i64 {
        let versions = self.versions();
        versions.map_or(0, |versions| integer(versions, "producer"))
    }

    /// The graph's own nodes, and then those of each function.
    pub fn nodes(self) -> impl Iterator<Item = Node<'a>> {
        let in_functions = self.functions().flat_map(Function::nodes);
        self.own_nodes().chain(in_functions)
    }

    /// The nodes that are in no function.
    pub fn own_nodes(self) -> impl Iterator<Item = Node<'a>> {
        let (listed, alone) = match self.root {
            Root::Graph => (Some(messages(self.def, "node")), None),
            Root::Node => (None, Some(self.def)),
            Root::Library | Root::Function => (None, None),
        };
        let defs = listed.into_iter().flatten().chain(alone);
        defs.enumerate().map(move |(index, def)| Node {
            def,
            function: None,
            place: Place {
                root: self.root,
                function: None,
                node: Some(index),
            },
        })
    }

    /// The functions of the graph's library.
    pub fn functions(self) -> impl Iterator<Item = Function<'a>> {
        let (library, alone) = match self.root {
            Root::Graph => (message(self.def, "library"), None),
            Root::Library => (Some(self.def), None),
            Root::Function => (None, Some(self.def)),
            Root::Node => (None, None),
        };
        let listed = library.map(|library| messages(library, "function"));
        let defs = listed.into_iter().flatten().chain(alone);
        defs.enumerate().map(move |(index, def)| Function {
            def,
            place: Place {
                root: self.root,
                function: Some(index),
                node: None,
            },
        })
    }

    /// The nodes that declare a variable, those in functions included.
    pub fn variables(self) -> impl Iterator<Item = Node<'a>> {
        const OPS: [&str; 3] = ["Variable", "VariableV2", "VarHandleOp"];
        self.nodes().filter(|node| OPS.contains(&node.op()))
    }

    /// Each constant with its `TensorProto`, function bodies included.
    pub fn constants(self) -> impl Iterator<Item = (Node<'a>, MessageRef<'a>)> {
        let nodes = self.nodes();
        nodes.filter_map(|node| Some((node, node.constant_value()?)))
    }
}

/// A `FunctionDef` of a [`Graph`].
#[derive(Clone, Copy)]
pub struct Function<'a> {
    def: MessageRef<'a>,
    place: Place,
}

impl<'a> Function<'a> {
    /// The `FunctionDef`.
    pub fn def(self) -> MessageRef<'a> {
        self.def
    }

    /// The name by which nodes call the function.
    pub fn name(self) -> &'a str {
        let signature = self.signature();
        signature.map_or("", |signature| text(signature, "name"))
    }

    /// The `OpDef` that declares the function's arguments and attrs.
    pub(crate) fn signature(self) -> Option<MessageRef<'a>> {
        message(self.def, "signature")
    }

    pub(super) fn place(self) -> Place {
        self.place
    }

    /// The nodes of the function's body.
    pub fn nodes(self) -> impl Iterator<Item = Node<'a>> {
        let defs = messages(self.def, "node_def");
        defs.enumerate().map(move |(index, def)| Node {
            def,
            function: Some(self.def),
            place: Place {
                node: Some(index),
                ..self.place
            },
        })
    }
}

/// A `NodeDef` of a [`Graph`], or of one of its functions.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    def: MessageRef<'a>,
    function: Option<MessageRef<'a>>,
    place: Place,
}

impl<'a> Node<'a> {
    /// The `NodeDef`.
    pub fn def(self) -> MessageRef<'a> {
        self.def
    }

    /// The node's name, which is unique only within its graph or its function.
    pub fn name(self) -> &'a str {
        text(self.def, "name")
    }

    /// The name, or inside a function `node@function`, as in TensorFlow's debug info.
    pub fn qualified_name(self) -> String {
        match self.function() {
            Some(function) => format!("{}@{}", self.name(), function.name()),
            None => self.name().to_owned(),
        }
    }

    /// The name of the op that the node runs, or of the function that it calls.
    pub fn op(self) -> &'a str {
        text(self.def, "op")
    }

    /// The inputs as they are written: `node`, `node:1` or `^node`, and in a function also
    /// `argument` or `node:output:0`.
    pub fn inputs(self) -> impl Iterator<Item = &'a str> {
        texts(self.def, "input")
    }

    /// The `AttrValue` of that name, if the node sets it.
    pub fn attr(self, name: &str) -> Option<MessageRef<'a>> {
        let attrs = self.def.get("attr").ok()?.as_map()?;
        attrs.get(name)?.as_message()
    }

    /// Each attr that the node sets, with its `AttrValue`.
    pub(crate) fn attrs(self) -> impl Iterator<Item = (&'a str, MessageRef<'a>)> {
        let attrs = entries(self.def, "attr");
        attrs.filter_map(|(name, value)| Some((name, value.as_message()?)))
    }

    /// The function in whose body the node is.
    pub fn function(self) -> Option<Function<'a>> {
        Some(Function {
            def: self.function?,
            place: Place {
                node: None,
                ..self.place
            },
        })
    }

    pub(crate) fn place(self) -> Place {
        self.place
    }

    fn constant_value(self) -> Option<MessageRef<'a>> {
        if !matches!(self.op(), "Const" | "HostConst") {
            return None;
        }
        message(self.attr("value")?, "tensor")
    }
}

/// Where a node or a function lies, seen from the message that the walk started at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    root: Root,
    function: Option<usize>,
    node: Option<usize>,
}

impl Place {
    /// The fields that lead there, each with an index if it is a list.
    fn steps(self) -> Vec<(&'static str, Option<usize>)> {
        let mut steps = Vec::new();
        if self.function.is_some() {
            if self.root == Root::Graph {
                steps.push(("library", None));
            }
            if self.root != Root::Function {
                steps.push(("function", self.function));
            }
            if self.node.is_some() {
                steps.push(("node_def", self.node));
            }
        } else if self.root == Root::Graph {
            steps.push(("node", self.node));
        }
        steps
    }

    /// The path of `field`, which is a field of the message at this place.
    pub fn path_to(self, field: &str) -> String {
        let mut path = String::new();
        for (step, index) in self.steps() {
            path += &match index {
                Some(index) => format!("{step}[{index}]."),
                None => format!("{step}."),
            };
        }
        path + field
    }

    /// The message at this place, in a copy of the message that was walked.
    pub fn find_mut(self, root: MessageMut<'_>) -> Result<MessageMut<'_>> {
        let mut message = root;
        for (field, index) in self.steps() {
            message = match index {
                Some(index) => message.into_list_mut(field)?.into_message_mut(index)?,
                None => message.into_message_mut(field)?,
            };
        }
        Ok(message)
    }
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("nodes", &self.own_nodes().count())
            .field("functions", &self.functions().count())
            .finish()
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name()).finish()
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node")
            .field("name", &self.qualified_name())
            .field("op", &self.op())
            .finish()
    }
}
