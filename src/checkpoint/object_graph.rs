//! The variables' own names, which TensorFlow 2 keeps in a string tensor beside them.

use std::collections::HashMap;

use super::{Entry, fields, position};
use crate::error::Result;

pub(super) const KEY: &str = "_CHECKPOINTABLE_OBJECT_GRAPH";

/// What a table or an iterator adds to the key that the graph has for it.
const KEY_SUFFIXES: [&str; 4] = ["", "-keys", "-values", "_STATE"];

/// Gives each entry the name that the object graph has for it, if there is a graph.
pub(super) fn name_variables(entries: &mut [Entry]) -> Result<()> {
    let Some(index) = position(entries, KEY) else {
        return Ok(());
    };
    let tensor = entries[index].read()?;
    let serialized = tensor.strings().first().cloned().unwrap_or_default();
    let graph = fields::decode("tensorflow.TrackableObjectGraph", serialized)
        .map_err(|error| entries[index].blame(error))?;

    let mut names = HashMap::new();
    for node in fields::children(graph.as_view(), "nodes")? {
        for attribute in fields::children(node, "attributes")? {
            let name = fields::text(attribute, "full_name")?;
            if !name.is_empty() {
                names.insert(fields::text(attribute, "checkpoint_key")?, name);
            }
        }
    }
    for entry in entries {
        entry.variable_name = KEY_SUFFIXES.iter().find_map(|suffix| {
            let name = names.get(entry.name().strip_suffix(suffix)?)?;
            Some(format!("{name}{suffix}"))
        });
    }
    Ok(())
}
