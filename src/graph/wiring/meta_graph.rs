//! The rule that what a MetaGraph names in its collections and signatures is in its graph.

use super::body::{Body, Miss};
use super::{Faults, Rule};
use crate::error::Printable;
use crate::{Flow, MessageRef, Visit};

/// The fields whose strings TensorFlow looks up in the graph when it loads a collection.
const IN_COLLECTIONS: &[&str] = &[
    "tensorflow.CollectionDef.NodeList.value",
    "tensorflow.CondContextDef.pivot_name",
    "tensorflow.CondContextDef.pred_name",
    "tensorflow.QueueRunnerDef.cancel_op_name",
    "tensorflow.QueueRunnerDef.close_op_name",
    "tensorflow.QueueRunnerDef.enqueue_op_name",
    "tensorflow.QueueRunnerDef.queue_name",
    "tensorflow.VariableDef.initial_value_name",
    "tensorflow.VariableDef.initializer_name",
    "tensorflow.VariableDef.snapshot_name",
    "tensorflow.VariableDef.variable_name",
    "tensorflow.WhileContextDef.loop_enter_names",
    "tensorflow.WhileContextDef.loop_exit_names",
    "tensorflow.WhileContextDef.pivot_for_body_name",
    "tensorflow.WhileContextDef.pivot_for_pred_name",
    "tensorflow.WhileContextDef.pivot_name",
];

/// The fields whose strings are fed or fetched when a signature is called.
const IN_SIGNATURES: &[&str] = &[
    "tensorflow.TensorInfo.CooSparse.dense_shape_tensor_name",
    "tensorflow.TensorInfo.CooSparse.indices_tensor_name",
    "tensorflow.TensorInfo.CooSparse.values_tensor_name",
    "tensorflow.TensorInfo.name",
];

/// A map of the MetaGraph whose values name nodes and tensors.
struct Registry {
    rule: Rule,
    field: &'static str,
    naming_fields: &'static [&'static str],
}

const REGISTRIES: [Registry; 2] = [
    Registry {
        rule: Rule::Collection,
        field: "collection_def",
        naming_fields: IN_COLLECTIONS,
    },
    Registry {
        rule: Rule::Signature,
        field: "signature_def",
        naming_fields: IN_SIGNATURES,
    },
];

pub(super) fn check(meta_graph: MessageRef<'_>, body: &Body<'_>, faults: &mut Faults) {
    for registry in &REGISTRIES {
        let mut key = String::new();
        // The walk starts at the MetaGraph, as a collection's key decides what its bytes hold.
        meta_graph.walk(|visit| {
            let Some(field) = visit.field() else {
                return Flow::Enter;
            };
            if field.containing_type() == meta_graph.message_type() {
                if field.name() != registry.field {
                    return Flow::Skip;
                }
                key = key_in(&visit.path()).to_owned();
            } else if registry.naming_fields.contains(&field.full_name()) {
                registry.check(&key, visit, body, faults);
            }
            Flow::Open
        });
    }
}

impl Registry {
    fn check(&self, key: &str, visit: &Visit<'_>, body: &Body<'_>, faults: &mut Faults) {
        let name = visit.value().as_str().unwrap_or_default();
        // An export of a scope lists here the tensors that it left outside, for an importer to map.
        if name.is_empty() || key == "unbound_inputs" {
            return;
        }
        let Some(miss) = look_up(name, body) else {
            return;
        };
        let subject = format!("the {} {key}", self.rule.name());
        let words = format!("{subject} names {}, {}", Printable(name), miss.words());
        faults.add(self.rule, &visit.path(), words);
    }
}

/// `train_op` from `collection_def[train_op]`. An unusual key keeps its quotes and its escapes.
fn key_in(path: &str) -> &str {
    let (_, key) = path.split_once('[').unwrap_or_default();
    key.strip_suffix(']').unwrap_or(key)
}

/// Here a name without an index stands for a node, which need not have outputs.
fn look_up(name: &str, body: &Body<'_>) -> Option<Miss> {
    if body.has_node(name) {
        return None;
    }
    body.resolve(name).err()
}
