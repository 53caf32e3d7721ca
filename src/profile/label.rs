//! A node's op and inputs, which a StepStats has only inside its labels.

use crate::message::MessageRef;
use crate::typed::tensorflow::NodeExecStats;

/// The receipt of a tensor from another worker. It has no call for a label, and is its own op.
const RECEIVE: &str = "RecvTensor";

pub(super) struct Label<'a> {
    pub node: &'a str,
    pub op: Option<&'a str>,
    /// With commas between them.
    inputs: &'a str,
}

impl<'a> Label<'a> {
    /// The executor's labels read `[cpu 4B] sum = Add(a, b:1)`.
    pub fn of_node(stats: NodeExecStats<MessageRef<'a>>) -> Self {
        let mut label = Self {
            node: stats.node_name(),
            op: None,
            inputs: "",
        };
        if label.node == RECEIVE {
            label.op = Some(RECEIVE);
        } else if let Some((op, inputs)) = split_call(stats.timeline_label()) {
            label.op = Some(op);
            label.inputs = inputs;
        }
        label
    }

    /// A kernel is named `node:op`, in its label between `@@` and `#` or else in place of a node.
    pub fn of_kernel(stats: NodeExecStats<MessageRef<'a>>) -> Self {
        let name = marked_name(stats.timeline_label()).unwrap_or(stats.node_name());
        let mut parts = name.split(':');
        Self {
            node: parts.next().unwrap_or_default(),
            op: parts.next(),
            inputs: "",
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.inputs.split_terminator(", ")
    }
}

/// The op and the inputs of `node = Op(inputs)`. What stands before it may hold anything, so the
/// search starts from the end.
fn split_call(label: &str) -> Option<(&str, &str)> {
    let first_line = label.lines().next()?;
    let (call, _) = first_line.rsplit_once(')')?;
    let (assignment, inputs) = call.rsplit_once('(')?;
    let (_, op) = assignment.rsplit_once(" = ")?;
    Some((op, inputs))
}

fn marked_name(label: &str) -> Option<&str> {
    let (before_details, _) = label.split_once('#')?;
    let (_, name) = before_details.split_once("@@")?;
    if name.is_empty() { None } else { Some(name) }
}
