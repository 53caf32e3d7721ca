//! Finds the graphs in a message, and the constants in a graph, function bodies included.

use tfproto::MessageRef;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::{
    DataType, FunctionDef, GraphDef, MetaGraphDef, NodeDef, RunMetadata, SavedModel,
};

use crate::failure::{Failure, Result};
use crate::tensor::{Shape, Tensor, TensorType};
use crate::terminal::report;

#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub def: GraphDef<MessageRef<'a>>,
    /// The MetaGraph around it, if there is one.
    pub meta: Option<MetaGraphDef<MessageRef<'a>>>,
}

/// A node of a graph, or of one of its functions.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub def: NodeDef<MessageRef<'a>>,
    pub function: Option<FunctionDef<MessageRef<'a>>>,
}

pub struct Constant<'a> {
    pub name: String,
    /// A TensorProto.
    pub value: MessageRef<'a>,
}

/// `None` if the message is of a type that holds no graphs.
pub fn graphs_in(message: MessageRef<'_>) -> Result<Option<Vec<Graph<'_>>>> {
    let bare = |def| Graph { def, meta: None };
    Ok(Some(match message.type_name() {
        "tensorflow.GraphDef" => vec![bare(GraphDef::from_dynamic(message)?)],
        "tensorflow.MetaGraphDef" => vec![Graph::inside(MetaGraphDef::from_dynamic(message)?)],
        "tensorflow.SavedModel" => SavedModel::from_dynamic(message)?
            .meta_graphs()
            .iter()
            .map(Graph::inside)
            .collect(),
        "tensorflow.RunMetadata" => RunMetadata::from_dynamic(message)?
            .partition_graphs()
            .iter()
            .map(bare)
            .collect(),
        _ => return Ok(None),
    }))
}

impl<'a> Graph<'a> {
    fn inside(meta: MetaGraphDef<MessageRef<'a>>) -> Self {
        Self {
            def: meta.graph_def(),
            meta: Some(meta),
        }
    }

    /// The graph's own nodes, then those of each function.
    pub fn nodes(self) -> impl Iterator<Item = Node<'a>> {
        let bodies = self
            .def
            .library()
            .function()
            .iter()
            .map(|function| (function.node_def(), Some(function)));
        let scopes = std::iter::once((self.def.node(), None)).chain(bodies);
        scopes.flat_map(|(nodes, function)| nodes.iter().map(move |def| Node { def, function }))
    }

    pub fn constants(self) -> impl Iterator<Item = Constant<'a>> {
        self.nodes()
            .filter(|node| matches!(node.def.op(), "Const" | "HostConst"))
            .filter_map(|node| {
                let value = node
                    .def
                    .attr()
                    .get("value")
                    .filter(|value| value.has_tensor())?;
                Some(Constant {
                    name: node.name(),
                    value: value.tensor().into_dynamic(),
                })
            })
    }
}

impl Node<'_> {
    /// What the attrs of a placeholder or a variable say that it holds.
    pub fn declared_type(self) -> TensorType {
        let attr = |name| self.def.attr().get(name);
        TensorType {
            dtype: attr("dtype")
                .map_or(DataType::DtInvalid, |dtype| dtype.r#type())
                .into(),
            shape: attr("shape")
                .map_or(Shape(None), |shape| Shape::of(shape.shape().into_dynamic())),
        }
    }

    /// Inside a function that is `node@function`, as in TensorFlow's debug info.
    pub fn name(self) -> String {
        match self.function {
            Some(function) => format!("{}@{}", self.def.name(), function.signature().name()),
            None => self.def.name().to_owned(),
        }
    }
}

impl<'a> Constant<'a> {
    pub fn tensor(&self) -> Result<Tensor<'a>> {
        Tensor::named(self.value, &self.name)
    }

    /// The bytes that its elements take, if it has plain ones. A malformed constant gets a warning.
    pub fn size(&self, file: &str) -> Option<u64> {
        TensorType::of(self.value).dtype.encoding()?;
        let warn = |failure: Failure| report::warning(&failure.in_file(file));
        self.tensor().map(|tensor| tensor.size()).map_err(warn).ok()
    }
}
