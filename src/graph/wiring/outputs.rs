//! The outputs of a graph's nodes, for those who rewire it.

use std::rc::Rc;

use super::ports::{Declarations, Ports};
use crate::graph::{Graph, Node, OpDefs};

/// Answers `None` where a node's op or its attrs are not known.
pub(in crate::graph) struct OutputTypes<'a>(Declarations<'a>);

impl<'a> OutputTypes<'a> {
    pub fn new(graph: Graph<'a>, ops: &'a OpDefs) -> Self {
        let functions = graph.functions().map(|it| (it.name(), it));
        Self(Declarations::new(ops, functions.collect()))
    }

    pub fn count(&mut self, node: Node<'a>) -> Option<u64> {
        Some(self.ports(node)?.count())
    }

    /// The `DataType` of the values of an output.
    pub fn value_type(&mut self, node: Node<'a>, index: u64) -> Option<i32> {
        self.ports(node)?.value_type(index)
    }

    fn ports(&mut self, node: Node<'a>) -> Option<Rc<Ports>> {
        let declaration = self.0.get(node.op())?;
        let outputs = &declaration.outputs;
        outputs.ports(|name| declaration.attr_of(node, name))
    }
}
