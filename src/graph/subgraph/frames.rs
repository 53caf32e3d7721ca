//! The loops of TensorFlow 1, which are nodes between `Enter` and `Exit` nodes.

use hashbrown::HashMap;

use crate::graph::links::{Links, Source, TOP_LEVEL, string_in};

/// The frame of the outputs of each node at the top level, by the frame's name.
pub(super) struct Frames<'a> {
    of_outputs: HashMap<usize, &'a str>,
    /// The frame that each `Enter`, `Exit` and `NextIteration` node belongs to.
    of_borders: HashMap<usize, &'a str>,
}

impl<'a> Frames<'a> {
    pub fn new(links: &Links<'a>) -> Self {
        let nodes = &links.nodes[links.bodies[TOP_LEVEL].nodes.clone()];
        let mut consumers = vec![Vec::new(); nodes.len()];
        let mut pending = Vec::new();
        for (place, linked) in nodes.iter().enumerate() {
            for source in linked.sources().filter_map(Source::node) {
                consumers[source].push(place);
            }
            if linked.sources().next().is_none() {
                pending.push((place, None));
            }
        }

        let mut frames = Self {
            of_outputs: HashMap::new(),
            of_borders: HashMap::new(),
        };
        let mut parents = HashMap::new();
        let mut is_seen = vec![false; nodes.len()];
        // All inputs of a node are in one frame, so the first way to it is as good as any.
        while let Some((place, incoming)) = pending.pop() {
            if std::mem::replace(&mut is_seen[place], true) {
                continue;
            }
            let node = nodes[place].node;
            let mut outgoing = incoming;
            let mut bounded = None;
            match node.op() {
                "Enter" | "RefEnter" => {
                    let frame = node.attr("frame_name").map_or("", string_in);
                    parents.insert(frame, incoming);
                    outgoing = Some(frame);
                    bounded = outgoing;
                }
                "Exit" | "RefExit" => {
                    outgoing = incoming.and_then(|frame| parents[frame]);
                    bounded = incoming;
                }
                "NextIteration" | "RefNextIteration" => bounded = incoming,
                _ => {}
            }
            if let Some(frame) = outgoing {
                frames.of_outputs.insert(place, frame);
            }
            if let Some(frame) = bounded {
                frames.of_borders.insert(place, frame);
            }
            pending.extend(consumers[place].iter().map(|&it| (it, outgoing)));
        }
        frames
    }

    /// The innermost loop that a node's outputs are in.
    pub fn of(&self, node: usize) -> Option<&'a str> {
        self.of_outputs.get(&node).copied()
    }

    /// The loop that a node enters, leaves or repeats.
    pub fn bounded_by(&self, node: usize) -> Option<&'a str> {
        self.of_borders.get(&node).copied()
    }
}
