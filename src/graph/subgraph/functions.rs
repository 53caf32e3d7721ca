//! The part of a graph's library that some of its nodes need.

use hashbrown::{HashMap, HashSet};

use crate::graph::links::{Links, string_in};
use crate::graph::reading::{message, messages, text};
use crate::{DynamicMessage, Result, Value};

/// By these attrs a function names those that compute its gradient.
const GRADIENT_ATTRS: [&str; 2] = ["forward_function_name", "backward_function_name"];

/// Removes the functions and gradients that the `kept` nodes do not need from `def`, which is a copy
/// of the graph of `links`.
pub(super) fn prune(
    def: &mut DynamicMessage,
    links: &Links<'_>,
    kept: impl Iterator<Item = usize>,
) -> Result<()> {
    let Some(library) = message(def.as_view(), "library") else {
        return Ok(());
    };
    // Those of `tf.custom_gradient`, which nodes ask for by a made-up op type.
    let mut custom_gradients = HashMap::new();
    for entry in messages(library, "registered_gradients") {
        let body = links.function(text(entry, "gradient_func"));
        custom_gradients.insert(text(entry, "registered_op_type").to_owned(), body);
    }

    let mut functions = HashSet::new();
    let mut op_types = HashSet::new();
    let mut is_needed = vec![false; links.bodies.len()];
    let mut nodes: Vec<_> = kept.collect();
    let mut bodies = Vec::new();
    while !(nodes.is_empty() && bodies.is_empty()) {
        for place in nodes.drain(..) {
            let linked = &links.nodes[place];
            bodies.extend(linked.callees.iter().map(|callee| callee.body));
            if let Some(op_type) = linked.node.attr("_gradient_op_type").map(string_in) {
                op_types.insert(op_type);
                bodies.extend(custom_gradients.get(op_type).into_iter().flatten());
            }
        }
        while let Some(place) = bodies.pop() {
            if std::mem::replace(&mut is_needed[place], true) {
                continue;
            }
            let body = &links.bodies[place];
            functions.insert(body.function.map_or("", |function| function.name()));
            nodes.extend(body.nodes.clone());
            bodies.extend(body.substitutes.iter().chain(&body.gradients));
            let named = GRADIENT_ATTRS.iter().filter_map(|attr| body.attr(attr));
            bodies.extend(named.filter_map(|name| links.function(string_in(name))));
        }
    }

    let has_name_in = |names: &HashSet<&str>, value: Value<'_>, field| {
        let entry = value.as_message();
        entry.is_some_and(|entry| names.contains(text(entry, field)))
    };
    let mut library = def.message_mut("library")?;
    // The first body is the top level, and the others are the functions in order.
    let mut is_needed = is_needed.into_iter().skip(1);
    let mut defs = library.list_mut("function")?;
    defs.retain(|_| is_needed.next().unwrap_or_default());
    let mut gradients = library.list_mut("gradient")?;
    gradients.retain(|entry| has_name_in(&functions, entry, "function_name"));
    if !custom_gradients.is_empty() {
        let mut gradients = library.list_mut("registered_gradients")?;
        gradients.retain(|entry| has_name_in(&op_types, entry, "registered_op_type"));
    }
    Ok(())
}
