//! Variables and queues, and what is put into each. TensorFlow 2 hands an asset's path to its table
//! through a variable, and TensorFlow 1 hands file names to a reader through a queue.

use hashbrown::HashMap;

use crate::graph::Node;
use crate::graph::links::{Links, Source, string_in};
use crate::graph::reading::is_set;

pub(super) struct Stores<'a> {
    /// For each node that is the handle of a store, which one it is.
    of_handle: HashMap<usize, usize>,
    /// What each store is given. `Source::Missing` stands for what cannot be seen.
    contents: Vec<Vec<Source<'a>>>,
}

impl<'a> Stores<'a> {
    pub fn new(links: &Links<'a>) -> Self {
        let mut stores = Self {
            of_handle: HashMap::new(),
            contents: Vec::new(),
        };
        stores.find_handles(links);
        for linked in &links.nodes {
            for (position, source) in linked.data.iter().enumerate() {
                let Some(contents) = stores.contents_at(*source) else {
                    continue;
                };
                match (linked.node.op(), position) {
                    ("ReadVariableOp" | "VarIsInitializedOp" | "DisableCopyOnRead", 0) => {}
                    (
                        "Assign" | "AssignVariableOp" | "QueueEnqueue" | "QueueEnqueueV2"
                        | "QueueEnqueueMany" | "QueueEnqueueManyV2",
                        0,
                    ) => contents.extend(&linked.data[1..]),
                    // Whatever else gets the handle may write through it.
                    _ => contents.push(Source::Missing),
                }
            }
        }
        for (_, result) in links.bodies.iter().flat_map(|body| &body.results) {
            if let Some(contents) = stores.contents_at(*result) {
                contents.push(Source::Missing);
            }
        }

        let has_unnamed_handle = links.nodes.iter().any(|it| may_name_any_store(it.node));
        for contents in &mut stores.contents {
            if contents.is_empty() || has_unnamed_handle {
                contents.push(Source::Missing);
            }
        }
        stores
    }

    /// Handles with one `shared_name` are one store, in whichever function they are.
    fn find_handles(&mut self, links: &Links<'a>) {
        let mut by_name = HashMap::new();
        for (place, linked) in links.nodes.iter().enumerate() {
            let op = linked.node.op();
            let is_queue = op.ends_with("Queue") || op.ends_with("QueueV2");
            if !is_queue && !matches!(op, "VarHandleOp" | "Variable" | "VariableV2") {
                continue;
            }
            let mut name = linked.node.attr("shared_name").map_or("", string_in);
            if name.is_empty() {
                name = linked.node.name();
            }
            let store = *by_name.entry(name).or_insert_with(|| {
                self.contents.push(Vec::new());
                self.contents.len() - 1
            });
            // The older kinds can be written through the outputs of other nodes too.
            if op != "VarHandleOp" {
                self.contents[store].push(Source::Missing);
            }
            self.of_handle.insert(place, store);
        }
    }

    fn contents_at(&mut self, handle: Source<'_>) -> Option<&mut Vec<Source<'a>>> {
        let store = self.held_by(handle.node()?)?;
        Some(&mut self.contents[store])
    }

    /// The store of which a node is the handle.
    pub fn held_by(&self, node: usize) -> Option<usize> {
        self.of_handle.get(&node).copied()
    }

    pub fn contents(&self, store: usize) -> &[Source<'a>] {
        &self.contents[store]
    }
}

/// Whether a node makes a handle whose name is not to be read off its `shared_name`.
fn may_name_any_store(node: Node<'_>) -> bool {
    let name = node.attr("shared_name");
    node.op() == "_VarHandlesOp" || name.is_some_and(|name| is_set(name, "placeholder"))
}
