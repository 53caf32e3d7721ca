//! The rules for the names of functions, and for what they return.

use hashbrown::HashMap;

use super::body::Body;
use super::ports::Ports;
use super::{Faults, Rule};
use crate::List;
use crate::error::{Count, Printable};
use crate::graph::reading::{entries, messages, text};
use crate::graph::{Function, Graph, OpDefs};
use crate::message::Quoted;

/// The functions that nodes can call, by name.
pub(super) fn index<'a>(
    graph: Graph<'a>,
    ops: &OpDefs,
    faults: &mut Faults,
) -> HashMap<&'a str, Function<'a>> {
    let mut functions = HashMap::new();
    for function in graph.functions() {
        let name = function.name();
        let first: Function<'_> = *functions.entry(name).or_insert(function);
        let rival = if ops.get(name).is_some() {
            "an op"
        } else if first.place() != function.place() && differ(first, function) {
            // TensorFlow lets a function be given twice if both are the same.
            "another function"
        } else {
            continue;
        };
        let path = function.place().path_to("signature.name");
        let words = format!("the function {} has the name of {rival}", Printable(name));
        faults.add(Rule::FunctionName, &path, words);
    }
    functions
}

/// Whether two functions clearly differ. TensorFlow ignores the order of their nodes, for one.
fn differ(one: Function<'_>, other: Function<'_>) -> bool {
    let count = |function: Function<'_>| {
        function
            .def()
            .get("node_def")
            .ok()?
            .as_list()
            .map(List::len)
    };
    one.signature() != other.signature() || count(one) != count(other)
}

/// Checks that each output of a function is a tensor of its body, and each control output a node.
pub(super) fn check_results(function: Function<'_>, body: &Body<'_>, faults: &mut Faults) {
    let mut note = |field: &str, key: &str, words: &str| {
        let field = format!("{field}[{}]", Quoted(key.as_bytes()));
        let words = format!(
            "the result {} of {} {words}",
            Printable(key),
            Printable(function.name())
        );
        faults.add(
            Rule::FunctionResult,
            &function.place().path_to(&field),
            words,
        );
    };
    let Some((signature, seen)) = function.signature().zip(body.signature.as_ref()) else {
        return;
    };
    let results = entries(function.def(), "ret");
    let results: HashMap<_, _> = results
        .map(|(name, value)| (name, value.as_str()))
        .collect();
    let ports = seen.declaration.outputs.ports(|_| None);
    for (index, output) in messages(signature, "output_arg").enumerate() {
        let name = text(output, "name");
        let fault = match results.get(name).copied().flatten() {
            Some(tensor) => result_fault(tensor, ports.as_deref(), index, body),
            None => Some("is missing".to_owned()),
        };
        if let Some(words) = fault {
            note("ret", name, &words);
        }
    }
    for (name, node) in entries(function.def(), "control_ret") {
        let node = node.as_str().unwrap_or_default();
        if !body.has_node(node) {
            let words = format!("names {}, which is no node", Printable(node));
            note("control_ret", name, &words);
        }
    }
}

/// Why `tensor` cannot be the output argument at `index` among `ports`.
fn result_fault(
    tensor: &str,
    ports: Option<&Ports>,
    index: usize,
    body: &Body<'_>,
) -> Option<String> {
    let name = Printable(tensor);
    let source = match body.resolve(tensor) {
        Ok(source) => source,
        Err(miss) => return Some(format!("names {name}, {}", miss.words())),
    };
    let (outputs, range) = source.tensors?;
    let count = range.end - range.start;
    // The ports are known only if no attr gives their number, and then each argument is one tensor.
    let port = ports?.of_argument(index).start;
    if count != 1 {
        return Some(format!(
            "needs 1 tensor and gets {} from {name}",
            Count(count)
        ));
    }
    let mismatch = ports?.mismatch(port, outputs, range)?;
    Some(format!(
        "needs {} and gets {} from {name}",
        mismatch.wanted, mismatch.given
    ))
}
