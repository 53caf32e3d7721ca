//! Lists that TensorFlow and Keras write in the order of a hash table.

use std::collections::HashMap;

use crate::diff::pairing::name_of;
use crate::error::Result;
use crate::graph::reading::{integer, messages, text, values};
use crate::graph::{Graph, Node};
use crate::message::{DynamicMessage, MessageMut, MessageRef, Value};
use crate::schema::Schema;

/// The lists of a function library, each with the field that identifies an element.
const LIBRARY_LISTS: [(&str, &str); 3] = [
    ("function", "signature.name"),
    ("gradient", "function_name"),
    ("registered_gradients", "registered_op_type"),
];

/// The list that Keras 3 makes of a set, to keep the variables that the functions use alive.
const KERAS_VARIABLES: &str = "_all_variables";

/// Gives the lists of a library the order that they have in `new`, and says whether any changed.
pub(super) fn align_library(mut old: MessageMut<'_>, new: MessageRef<'_>) -> Result<bool> {
    let mut has_changed = false;
    for (list, key) in LIBRARY_LISTS {
        let mut positions = HashMap::new();
        for (position, element) in values(new, list).enumerate() {
            let name = name_of(element, key).unwrap_or_default();
            positions.entry(name).or_insert(position);
        }
        let position_of = |element: Value<'_>| positions.get(name_of(element, key)?).copied();
        let is_in_order = values(old.as_view(), list)
            .filter_map(position_of)
            .is_sorted();
        if !is_in_order {
            old.list_mut(list)?.sort_by_key(position_of);
            has_changed = true;
        }
    }
    Ok(has_changed)
}

/// Gives Keras's list of variables in an object graph the order that it has in `new`, if both have
/// the same variables, and says whether it changed.
pub(super) fn align_variables(mut old: MessageMut<'_>, new: MessageRef<'_>) -> Result<bool> {
    let (Some(old_list), Some(new_list)) = (KerasList::of(old.as_view()), KerasList::of(new))
    else {
        return Ok(false);
    };
    if old_list.variables == new_list.variables || old_list.sorted() != new_list.sorted() {
        return Ok(false);
    }
    let list = old.list_mut("nodes")?.into_message_mut(old_list.node)?;
    let mut children = list.into_list_mut("children")?;
    for (index, variable) in new_list.variables.into_iter().enumerate() {
        children.message_mut(index)?.set("node_id", variable)?;
    }
    Ok(true)
}

/// As [`align_variables`], for the serialized object graph that a graph's saver has as a constant.
/// That is replaced only if nothing else in it differs.
pub(super) fn align_saver_constant(mut old: MessageMut<'_>, new: MessageRef<'_>) -> Result<bool> {
    let new_constants: HashMap<_, _> = keras_constants(new)
        .map(|(node, serialized)| (node.qualified_name(), serialized))
        .collect();
    let original = old.as_view().to_message();
    let mut has_changed = false;
    for (node, old_bytes) in keras_constants(original.as_view()) {
        if let Some(&new_bytes) = new_constants.get(&node.qualified_name())
            && let Some(mut old_graph) = object_graph(old_bytes)
            && let Some(new_graph) = object_graph(new_bytes)
            && align_variables(old_graph.as_mut(), new_graph.as_view())?
            && old_graph == new_graph
        {
            let node = node.place().find_mut(old.as_mut())?;
            let value = node.into_map_mut("attr")?.into_message_mut("value")?;
            let mut tensor = value.into_message_mut("tensor")?;
            tensor.list_mut("string_val")?.set(0, new_bytes)?;
            has_changed = true;
        }
    }
    Ok(has_changed)
}

/// The constants of a graph whose first string mentions Keras's list, each with that string.
fn keras_constants(graph: MessageRef<'_>) -> impl Iterator<Item = (Node<'_>, &[u8])> {
    let constants = Graph::rooted_at(graph)
        .into_iter()
        .flat_map(Graph::constants);
    constants.filter_map(|(node, tensor)| {
        let string = values(tensor, "string_val").next()?.as_bytes()?;
        memchr::memmem::find(string, KERAS_VARIABLES.as_bytes())?;
        Some((node, string))
    })
}

/// The object graph of a checkpoint, if that is what the bytes are.
pub(in crate::diff) fn object_graph(serialized: &[u8]) -> Option<DynamicMessage> {
    let ty = Schema::latest().message("tensorflow.TrackableObjectGraph");
    ty.ok()?.decode_slice(serialized).ok()
}

/// The numbers in an object graph of Keras's list, and of its elements.
struct KerasList {
    node: usize,
    variables: Vec<i64>,
}

impl KerasList {
    fn of(graph: MessageRef<'_>) -> Option<Self> {
        let root = messages(graph, "nodes").next()?;
        let mut children = messages(root, "children");
        let reference = children.find(|&child| text(child, "local_name") == KERAS_VARIABLES)?;
        let node = usize::try_from(integer(reference, "node_id")).ok()?;
        let elements = messages(messages(graph, "nodes").nth(node)?, "children");
        let variables = elements.map(|child| integer(child, "node_id")).collect();
        Some(Self { node, variables })
    }

    fn sorted(&self) -> Vec<i64> {
        let mut variables = self.variables.clone();
        variables.sort_unstable();
        variables
    }
}
