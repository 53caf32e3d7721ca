//! A node's op and inputs, which a StepStats has only inside its labels.

use tfproto::MessageRef;
use tfproto::typed::tensorflow::NodeExecStats;

pub struct Label<'a> {
    pub node: &'a str,
    pub op: Option<&'a str>,
    inputs: &'a str,
}

impl<'a> Label<'a> {
    /// The executor's labels read `[cpu 4B] sum = Add(a, b:1)`.
    pub fn of_node(stats: NodeExecStats<MessageRef<'a>>) -> Self {
        let node = stats.node_name();
        let call = || {
            let (before, inputs) = stats
                .timeline_label()
                .lines()
                .next()?
                .rsplit_once(')')?
                .0
                .rsplit_once('(')?;
            Some((before.rsplit_once(" = ")?.1, inputs))
        };
        let (op, inputs) = if node == "RecvTensor" {
            Some((node, ""))
        } else {
            call()
        }
        .unzip();
        Self {
            node,
            op,
            inputs: inputs.unwrap_or_default(),
        }
    }

    /// A kernel is named `node:op`, in its label between `@@` and `#` or else in place of a node.
    pub fn of_kernel(stats: NodeExecStats<MessageRef<'a>>) -> Self {
        let marked = || {
            Some(
                stats
                    .timeline_label()
                    .split_once('#')?
                    .0
                    .split_once("@@")?
                    .1,
            )
        };
        let mut parts = marked()
            .filter(|name| !name.is_empty())
            .unwrap_or(stats.node_name())
            .split(':');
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
