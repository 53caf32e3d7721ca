//! Which nodes run when others do: through data inputs, control inputs and functions.

use crate::graph::links::{Links, Source};

/// A finding lists no more signatures than this, which keeps the time linear in the model's size.
pub(super) const MOST_SIGNATURES: usize = 64;

/// Something that can be run.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Node(usize),
    Function(usize),
}

impl Entry {
    /// Its place in a list of all nodes and then all bodies.
    fn slot(self, links: &Links<'_>) -> usize {
        match self {
            Self::Node(node) => node,
            Self::Function(body) => links.nodes.len() + body,
        }
    }

    /// Adds what runs when this does.
    fn push_needs(self, links: &Links<'_>, pending: &mut Vec<Self>) {
        match self {
            Self::Node(node) => {
                let linked = &links.nodes[node];
                pending.extend(linked.sources().filter_map(Source::node).map(Self::Node));
                let callees = linked.callees.iter();
                pending.extend(callees.map(|callee| Self::Function(callee.body)));
            }
            // A call runs the stateful nodes of a body whether or not a result needs them, and
            // whoever can call a function can ask for its gradient.
            Self::Function(body) => {
                let body = &links.bodies[body];
                pending.extend(body.nodes.clone().map(Self::Node));
                let others = body.substitutes.iter().chain(&body.gradients);
                pending.extend(others.copied().map(Self::Function));
            }
        }
    }
}

/// Visits what `roots` need. `enter` gets the slot of each, and says whether to go on from there.
fn spread(links: &Links<'_>, roots: Vec<Entry>, mut enter: impl FnMut(usize) -> bool) {
    let mut pending = roots;
    while let Some(entry) = pending.pop() {
        if enter(entry.slot(links)) {
            entry.push_needs(links, &mut pending);
        }
    }
}

/// The nodes that some roots reach, themselves included.
pub(super) struct Reached(Vec<bool>);

impl Reached {
    pub fn from(links: &Links<'_>, roots: impl IntoIterator<Item = Entry>) -> Self {
        let mut is_reached = vec![false; links.nodes.len() + links.bodies.len()];
        let roots = roots.into_iter().collect();
        spread(links, roots, |slot| {
            !std::mem::replace(&mut is_reached[slot], true)
        });
        Self(is_reached)
    }

    pub fn from_nodes(links: &Links<'_>, nodes: impl IntoIterator<Item = usize>) -> Self {
        Self::from(links, nodes.into_iter().map(Entry::Node))
    }

    pub fn has(&self, node: usize) -> bool {
        self.0[node]
    }
}

/// For each node, the numbers of the signatures that reach it, up to one more than are listed.
pub(super) fn signatures_by_node<'s>(
    links: &Links<'_>,
    outputs_by_signature: impl Iterator<Item = &'s [usize]>,
) -> Vec<Vec<usize>> {
    let mut reaching = vec![Vec::new(); links.nodes.len() + links.bodies.len()];
    for (signature, outputs) in outputs_by_signature.enumerate() {
        let roots = outputs.iter().copied().map(Entry::Node).collect();
        spread(links, roots, |slot| {
            let known = &mut reaching[slot];
            // Everything that a full node needs is full too.
            if known.len() > MOST_SIGNATURES || known.last() == Some(&signature) {
                return false;
            }
            known.push(signature);
            true
        });
    }
    reaching
}
