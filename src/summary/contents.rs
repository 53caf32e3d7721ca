//! What a graph is made of: ops, variables and constants, function bodies included.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::Error;
use crate::graph::{Graph, Node};
use crate::message::MessageRef;
use crate::tally::entry;
use crate::tensor::{DType, Shape, Tensor, TensorType};

/// How many constants or variables are named.
pub(super) const LARGEST_KEPT: usize = 100;

/// The variables that the nodes of a [`GraphSummary`](super::GraphSummary) declare.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Variables {
    /// How many there are.
    pub count: u64,
    /// The elements of those whose shape is known.
    pub elements: u64,
}

/// The constants of a [`GraphSummary`](super::GraphSummary).
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Constants {
    /// How many there are.
    pub count: u64,
    /// The bytes that all their elements would take in memory.
    pub bytes: u64,
    /// The hundred largest, largest first. [`Graph::constants`] gives all.
    pub largest: Vec<SizedConstant>,
}

/// One of the largest [`Constants`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SizedConstant {
    /// The [qualified name](Node::qualified_name) of its node.
    pub name: String,
    /// Its element type and shape.
    #[serde(flatten)]
    pub tensor_type: TensorType,
    /// The bytes that its elements would take in memory; 0 if they cannot be read.
    pub bytes: u64,
}

/// How many nodes run each op.
pub(super) fn count_ops(graph: Graph<'_>) -> BTreeMap<String, u64> {
    let mut ops = BTreeMap::new();
    for node in graph.nodes() {
        *entry(&mut ops, node.op()) += 1;
    }
    ops
}

impl Variables {
    pub(super) fn of(graph: Graph<'_>) -> Self {
        let mut variables = Self::default();
        for node in graph.variables() {
            let elements = declared_shape(node).elements().unwrap_or(0);
            variables.count += 1;
            variables.elements = variables.elements.saturating_add(elements);
        }
        variables
    }
}

impl Constants {
    /// An invalid constant is a warning, and so is whatever is odd about a valid one.
    pub(super) fn of(graph: Graph<'_>, warnings: &mut Vec<Error>) -> Self {
        let mut constants = Self::default();
        for (node, value) in graph.constants() {
            let constant = SizedConstant::of(node, value, warnings);
            constants.count += 1;
            constants.bytes = constants.bytes.saturating_add(constant.bytes);
            constants.largest.push(constant);
        }
        let largest = &mut constants.largest;
        largest.sort_by_key(|constant| Reverse(constant.bytes));
        largest.truncate(LARGEST_KEPT);
        constants
    }
}

impl SizedConstant {
    fn of(node: Node<'_>, value: MessageRef<'_>, warnings: &mut Vec<Error>) -> Self {
        let mut constant = Self {
            name: node.qualified_name(),
            tensor_type: TensorType::from_proto(value),
            bytes: 0,
        };
        // A resource or a variant has no size, and is no fault.
        if constant.tensor_type.dtype().has_values() {
            match Tensor::named(value, &constant.name) {
                Ok(tensor) => {
                    constant.bytes = tensor.byte_size();
                    warnings.extend_from_slice(tensor.warnings());
                }
                Err(error) => warnings.push(error),
            }
        }
        constant
    }
}

/// The element type that the attrs of a placeholder or a variable declare.
pub(super) fn declared_dtype(node: Node<'_>) -> DType {
    let declared = || node.attr("dtype")?.get("type").ok()?.as_enum();
    declared().map_or(DType::INVALID, |dtype| DType::from_number(dtype.number()))
}

/// The shape that the attrs of a placeholder or a variable declare.
pub(super) fn declared_shape(node: Node<'_>) -> Shape {
    let declared = || node.attr("shape")?.get("shape").ok()?.as_message();
    declared().map_or(Shape::UNKNOWN, Shape::from_proto)
}
