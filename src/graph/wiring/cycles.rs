//! Finds the cycles that are no loops. A loop closes with an edge from a `NextIteration` to a
//! `Merge`, and no other edge may lead back.

use super::{Faults, Rule};
use crate::error::{Count, Printable};
use crate::graph::Node;
use crate::graph::order::stuck_vertices;

/// An input of a node, with the index of the node that it comes from.
#[derive(Clone, Copy)]
pub(super) enum Edge {
    /// Without an index it is an argument or names nothing, and so is not waited for.
    Data(Option<usize>),
    Control(usize),
}

impl Edge {
    fn source(self) -> Option<usize> {
        match self {
            Self::Data(source) => source,
            Self::Control(source) => Some(source),
        }
    }
}

/// Nodes, and the edges into each.
struct Network<'a> {
    nodes: &'a [Node<'a>],
    edges: &'a [Vec<Edge>],
}

pub(super) fn check(nodes: &[Node<'_>], edges: &[Vec<Edge>], faults: &mut Faults) {
    let network = Network { nodes, edges };
    let is_stuck = network.stuck_nodes();

    // Most stuck nodes only lie downstream of a cycle. Going upstream from one finds the cycle, or
    // joins an earlier trip that did.
    let mut trip_of = vec![None; nodes.len()];
    for start in (0..nodes.len()).filter(|&index| is_stuck[index]) {
        let mut trip = Vec::new();
        let mut next = Some(start);
        while let Some(index) = next
            && trip_of[index].is_none()
        {
            trip_of[index] = Some(start);
            trip.push(index);
            next = network.upstream(index).find(|&source| is_stuck[source]);
        }
        match (next, trip.last()) {
            (Some(met), _) if trip_of[met] == Some(start) => {
                let cycle = trip.iter().skip_while(|&&index| index != met);
                let cycle: Vec<_> = cycle.map(|&index| nodes[index]).collect();
                faults.add_at(Rule::Cycle, nodes[met], "input", describe(&cycle));
            }
            (None, Some(&last)) => {
                let words = "the node waits for an iteration that nothing starts".to_owned();
                faults.add_at(Rule::Cycle, nodes[last], "input", words);
            }
            _ => {}
        }
    }
}

impl Network<'_> {
    fn closes_loop(&self, source: usize, node: usize) -> bool {
        matches!(self.nodes[node].op(), "Merge" | "RefMerge" | "_XlaMerge")
            && matches!(
                self.nodes[source].op(),
                "NextIteration" | "RefNextIteration"
            )
    }

    /// The nodes whose results `node` can count on before its first run.
    fn upstream(&self, node: usize) -> impl Iterator<Item = usize> {
        let sources = self.edges[node].iter().filter_map(|edge| edge.source());
        sources.filter(move |&source| !self.closes_loop(source, node))
    }

    /// How many of its inputs `node` waits for.
    fn awaited(&self, node: usize) -> usize {
        let mut controls = 0;
        let mut data = 0;
        let mut is_loop_head = false;
        let mut has_data_at_once = false;
        for edge in &self.edges[node] {
            match *edge {
                Edge::Control(_) => controls += 1,
                Edge::Data(None) => has_data_at_once = true,
                Edge::Data(Some(source)) => {
                    data += 1;
                    is_loop_head |= self.closes_loop(source, node);
                }
            }
        }
        // The head of a loop starts with any one of its data inputs.
        if is_loop_head {
            controls + usize::from(!has_data_at_once)
        } else {
            controls + data
        }
    }

    /// Takes the nodes in topological order, as TensorFlow does, and marks those never reached.
    fn stuck_nodes(&self) -> Vec<bool> {
        let indexes = 0..self.nodes.len();
        let mut consumers = vec![Vec::new(); self.nodes.len()];
        for node in indexes.clone() {
            for source in self.upstream(node) {
                consumers[source].push(node);
            }
        }
        let awaited = indexes.map(|node| self.awaited(node)).collect();
        stuck_vertices(&consumers, awaited)
    }
}

/// `cycle` has each node before its input.
fn describe(cycle: &[Node<'_>]) -> String {
    const MOST_NAMED: usize = 5;
    let through = &cycle[1..];
    if through.is_empty() {
        return "the node is its own input, outside a loop".to_owned();
    }
    let named = through.iter().take(MOST_NAMED);
    let names: Vec<_> = named.map(|it| Printable(it.name()).to_string()).collect();
    let mut words = format!(
        "the node is in a cycle that is no loop, with {}",
        names.join(", ")
    );
    if through.len() > MOST_NAMED {
        words += &format!(" and {} more", Count((through.len() - MOST_NAMED) as u64));
    }
    words
}
