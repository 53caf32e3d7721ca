//! The constants that TensorFlow adds to a graph for its own saving and restoring.

use crate::graph::Constant;
use crate::message::{DynamicMessage, Value};
use crate::schema::Schema;
use crate::tensor::DType;

/// Whether it is a serialized `TrackableObjectGraph`, under the name that TensorFlow gives that.
pub(super) fn is_object_graph(constant: &Constant<'_>) -> bool {
    let (_, last_step) = split_scope(constant.name());
    let is_candidate = is_numbered(last_step, "Const") && is_string(constant);
    is_candidate && decode_object_graph(constant).is_some_and(|graph| has_named_child(&graph))
}

fn decode_object_graph(constant: &Constant<'_>) -> Option<DynamicMessage> {
    let tensor = constant.tensor().ok()?;
    let ([], [serialized]) = (tensor.shape(), tensor.strings()) else {
        return None;
    };
    let ty = Schema::latest().message("tensorflow.TrackableObjectGraph");
    ty.ok()?.decode(serialized.clone()).ok()
}

/// Much decodes as a message by chance, but hardly with a root that names another of its nodes.
fn has_named_child(graph: &DynamicMessage) -> bool {
    let child_exists = || {
        let child = graph.select("nodes[0].children[0]").ok()?.pop()?;
        let child = child.value().as_message()?;
        let id = child.get("node_id").ok().and_then(Value::as_i64)?;
        let node_count = graph.get("nodes").ok()?.as_list()?.len() as i64;
        Some((1..node_count).contains(&id) && child.has("local_name").ok()?)
    };
    child_exists().unwrap_or(false)
}

/// Whether it is a string in the functions of TensorFlow 2's saver, or in the name scope of
/// TensorFlow 1's.
#[cfg(feature = "export")]
pub(super) fn is_string_of_saver(constant: &Constant<'_>) -> bool {
    const FUNCTIONS: [&str; 2] = ["__inference__traced_save", "__inference__traced_restore"];
    let name = without_count(constant.name());
    let is_in_saver = match name.split_once('@') {
        Some((_, function)) => FUNCTIONS.iter().any(|stem| is_numbered(function, stem)),
        None => {
            let (scope, _) = split_scope(name);
            scope.split('/').any(|step| is_numbered(step, "save"))
        }
    };
    is_in_saver && is_string(constant)
}

fn is_string(constant: &Constant<'_>) -> bool {
    constant.tensor_type().dtype() == DType::STRING
}

/// A constant's name scope, which may be empty, and the rest of its name.
fn split_scope(name: &str) -> (&str, &str) {
    let name = without_count(name);
    name.rsplit_once('/').unwrap_or(("", name))
}

/// A constant's name without the `#2` that it gets where it comes up again.
fn without_count(name: &str) -> &str {
    name.split_once('#').map_or(name, |(name, _)| name)
}

/// Whether `name` is `stem`, with or without a number such as `_1`.
fn is_numbered(name: &str, stem: &str) -> bool {
    let number = name
        .strip_prefix(stem)
        .and_then(|rest| rest.strip_prefix('_'));
    name == stem || number.is_some_and(|number| number.parse::<u64>().is_ok())
}
