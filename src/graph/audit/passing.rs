//! The ways in which ops call functions.

use crate::graph::links::{Linked, Mention};
use crate::graph::reading::message;

/// How the inputs of a node become the arguments of a function that it runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Passing {
    /// In order, after so many inputs that are the node's own. Its outputs are the results.
    After(usize),
    /// In order at first, and then as the loop's body changes them.
    Loop,
    /// An element of the first input, which is a dataset, and so many captured inputs.
    Captured(usize),
    Unknown,
}

impl Passing {
    pub fn of(linked: &Linked<'_>, mention: Mention) -> Self {
        let op = match mention {
            Mention::Op => return Self::After(0),
            Mention::Indirect => return Self::Unknown,
            Mention::Attr => linked.node.op(),
        };
        match op {
            "PartitionedCall" | "StatefulPartitionedCall" | "TPUPartitionedCall" => Self::After(0),
            "If" | "StatelessIf" | "Case" | "StatelessCase" | "RemoteCall" => Self::After(1),
            "While" | "StatelessWhile" => Self::Loop,
            _ => {
                let types = linked.node.attr("Targuments");
                let types = types.and_then(|value| message(value, "list"));
                let count = types.and_then(|list| Some(list.get("type").ok()?.as_list()?.len()));
                count.map_or(Self::Unknown, Self::Captured)
            }
        }
    }
}
