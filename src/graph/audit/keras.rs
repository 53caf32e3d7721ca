//! Python in a model's Keras metadata, which `load_model` runs whatever the graph holds.

use hashbrown::HashSet;
use serde_json::Value as Json;

use super::rules::Rule;
use super::{Finding, FindingKind};
use crate::MessageRef;
use crate::graph::reading::{message, messages, text};
use crate::graph::wiring::join;

pub(super) const METADATA_TYPE: &str = "third_party.tensorflow.python.keras.protobuf.SavedMetadata";
pub(super) const METADATA_FILE: &str = "keras_metadata.pb";

/// The functions of the `tf` module, other than raw ops, by which a layer reaches outside.
const OUTSIDE_FUNCTIONS: [&str; 8] = [
    "load_library",
    "load_op_library",
    "matching_files",
    "numpy_function",
    "py_func",
    "py_function",
    "read_file",
    "write_file",
];

/// The findings in a `SavedMetadata`.
pub(super) fn in_metadata(metadata: MessageRef<'_>) -> Vec<Finding> {
    let nodes = messages(metadata, "nodes").enumerate();
    findings_in(nodes.map(|(index, node)| (format!("nodes[{index}]"), node)))
}

/// The findings in the object graph of the MetaGraph at `root`, which held the metadata until
/// TensorFlow 2.4.
pub(super) fn in_object_graph(meta_graph: MessageRef<'_>, root: &str) -> Vec<Finding> {
    let object_graph = message(meta_graph, "object_graph_def");
    let objects = object_graph
        .into_iter()
        .flat_map(|it| messages(it, "nodes"));
    let user_objects = objects.enumerate().filter_map(|(index, object)| {
        let user_object = message(object, "user_object")?;
        let path = format!("object_graph_def.nodes[{index}].user_object");
        Some((join(root, &path), user_object))
    });
    findings_in(user_objects)
}

/// `holders` are messages with a field `metadata`, and their paths.
fn findings_in<'a>(holders: impl Iterator<Item = (String, MessageRef<'a>)>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut nested = Vec::new();
    for (path, holder) in holders {
        let path = join(&path, "metadata");
        let source = text(holder, "metadata");
        let Some(json) = parse(source) else {
            // Python reads JSON that we do not, such as any depth, so that is no place to hide.
            if source.contains("Lambda") || source.contains("__lambda__") || source.contains("\\u")
            {
                findings.push(finding("Lambda", "(unreadable metadata)", &path));
            }
            continue;
        };
        match python_in(&json, &path) {
            Some(own) => findings.push(own),
            None => nested.extend(nested_in(&json, &path)),
        }
    }
    // A layer has metadata of its own, and is also in the configuration of each model around it.
    let mut seen: HashSet<_> = findings.iter().map(|it| it.node.clone()).collect();
    nested.retain(|finding| seen.insert(finding.node.clone()));
    findings.extend(nested);
    findings
}

fn parse(source: &str) -> Option<Json> {
    if let Ok(json) = serde_json::from_str(source) {
        return Some(json);
    }
    // Python writes these for floats that JSON lacks.
    let finite = source.replace("Infinity", "0").replace("NaN", "0");
    serde_json::from_str(&finite).ok()
}

fn nested_in(json: &Json, path: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut pending = vec![json];
    while let Some(json) = pending.pop() {
        if let Some(finding) = python_in(json, path) {
            findings.push(finding);
            continue;
        }
        match json {
            Json::Array(items) => pending.extend(items.iter().rev()),
            Json::Object(members) => pending.extend(members.values().rev()),
            _ => {}
        }
    }
    findings
}

/// The finding, if `json` is a serialized object that runs Python of the author's choice.
fn python_in(json: &Json, path: &str) -> Option<Finding> {
    let class = json["class_name"].as_str()?;
    let config = &json["config"];
    let name = config["name"].as_str().or(json["name"].as_str());
    let name = name.unwrap_or(class);
    match class.rsplit(['.', '>']).next()? {
        "Lambda" | "__lambda__" => Some(finding("Lambda", name, path)),
        // Keras makes these of ordinary arithmetic, so only some of their functions count.
        class @ ("TFOpLambda" | "SlicingOpLambda") => {
            let function = config["function"].as_str()?;
            let last = function.rsplit('.').next()?;
            let reaches_outside = OUTSIDE_FUNCTIONS.contains(&last)
                || function.contains("gfile.")
                || Rule::of(last).is_some();
            if !reaches_outside {
                return None;
            }
            Some(finding(class, name, path))
        }
        // What Keras made of any op before TensorFlow 2.4.
        class @ "TensorFlowOpLayer" => {
            Rule::of(config["node_def"]["op"].as_str()?)?;
            Some(finding(class, name, path))
        }
        _ => None,
    }
}

fn finding(class: &str, layer: &str, path: &str) -> Finding {
    Finding {
        runs_on_load: true,
        ..Finding::new(FindingKind::KerasLambda, class, layer, path.to_owned())
    }
}
