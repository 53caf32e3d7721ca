//! Each graph of a model: who wrote it, how to call it, and what it is made of.

use std::cmp::Reverse;

use tfproto::summary::{Argument, GraphSummary, Model, Signature};

use super::control_flow;
use crate::render::figures::{self, counted, grouped};
use crate::render::page::{Column, Page, Table};

pub fn print(model: &Model, page: &mut Page) {
    let count = model.graphs.len();
    for (index, graph) in model.graphs.iter().enumerate() {
        if count > 1 {
            page.heading(&format!("Graph {} of {count}", index + 1));
        }
        print_graph(graph, page);
    }
}

fn print_graph(graph: &GraphSummary, page: &mut Page) {
    page.fact("written by", &writer(graph));
    page.fact("tags", &graph.tags.join(", "));
    print_counts(graph, page);
    print_dangling_inputs(graph, page);

    let mut is_callable = false;
    for (name, signature) in graph.signatures.iter().flatten() {
        print_signature(name, signature, page);
        is_callable |= !signature.is_internal;
    }
    // Signatures say for certain what these only guess.
    if !is_callable {
        print_likely_ends(graph, page);
    }
    print_ops(graph, page);
    print_largest_constants(graph, page);
    control_flow::print(&graph.control_flow, page);
}

fn writer(graph: &GraphSummary) -> String {
    match (graph.tensorflow_version.as_str(), graph.producer) {
        ("", 0) => String::new(),
        ("", producer) => format!("a TensorFlow with graph version {producer}"),
        (version, 0) => format!("TensorFlow {version}"),
        (version, producer) => format!("TensorFlow {version}, graph version {producer}"),
    }
}

fn print_counts(graph: &GraphSummary, page: &mut Page) {
    let mut nodes = grouped(graph.nodes);
    if graph.functions > 0 {
        let all_nodes: u64 = graph.ops.values().sum();
        let in_functions = grouped(all_nodes - graph.nodes);
        let functions = counted(graph.functions, "function");
        nodes += &format!(", and {in_functions} in {functions}");
    }
    page.fact("nodes", &nodes);

    if graph.variables.count > 0 {
        let count = grouped(graph.variables.count);
        let elements = counted(graph.variables.elements, "element");
        page.fact("variables", &format!("{count}, with {elements}"));
    }
    if graph.constants.count > 0 {
        let count = grouped(graph.constants.count);
        let size = figures::bytes(graph.constants.bytes);
        page.fact("constants", &format!("{count}, of {size}"));
    }
}

fn print_dangling_inputs(graph: &GraphSummary, page: &mut Page) {
    let title = "Inputs that name no node";
    let columns = [Column::Whole("input"), Column::Whole("of node")];
    page.ranking(title, columns, &graph.dangling_inputs, |dangling| {
        [dangling.input.clone(), dangling.node.clone()]
    });
}

fn print_signature(name: &str, signature: &Signature, page: &mut Page) {
    match signature.method_name.as_str() {
        "" => page.heading(&format!("Signature {name}")),
        method => page.heading(&format!("Signature {name} ({method})")),
    }
    let blank = String::new;
    let mut rows = Vec::new();
    for (direction, arguments) in [("input", &signature.inputs), ("output", &signature.outputs)] {
        for (key, argument) in arguments {
            let tensor = if argument.components.is_empty() {
                argument.name.clone()
            } else {
                "made of:".to_owned()
            };
            if signature.is_internal {
                rows.push(["op".to_owned(), blank(), blank(), tensor]);
            } else {
                rows.push([direction.to_owned(), key.clone(), type_of(argument), tensor]);
            }
            for component in &argument.components {
                rows.push([blank(), blank(), blank(), component.clone()]);
            }
        }
    }
    let columns = [
        Column::Fixed(""),
        Column::Whole(""),
        Column::Fixed(""),
        Column::Whole(""),
    ];
    page.table(Table::new(columns, rows));
}

/// As in `float32[-1, 4]` or `ragged_tensor`.
fn type_of(argument: &Argument) -> String {
    match &argument.type_spec {
        Some(class) => class.trim_end_matches("_SPEC").to_lowercase(),
        None => argument.tensor_type.to_string(),
    }
}

fn print_likely_ends(graph: &GraphSummary, page: &mut Page) {
    let columns = [Column::Whole(""), Column::Fixed(""), Column::Fixed("")];
    page.ranking("Likely inputs", columns, &graph.likely_inputs, |input| {
        let remark = if input.has_default {
            "has a default"
        } else {
            ""
        };
        [
            input.name.clone(),
            input.tensor_type.to_string(),
            remark.to_owned(),
        ]
    });

    let columns = [Column::Whole(""), Column::Fixed("")];
    page.ranking("Likely outputs", columns, &graph.likely_outputs, |output| {
        [output.name.clone(), output.op.clone()]
    });
}

fn print_ops(graph: &GraphSummary, page: &mut Page) {
    let mut ops: Vec<_> = graph.ops.iter().map(|(op, &count)| (op, count)).collect();
    ops.sort_by_key(|&(_, count)| Reverse(count));
    let Some(&(_, most)) = ops.first() else {
        return;
    };
    page.heading(&format!("Ops ({})", counted(ops.len() as u64, "type")));

    let (common, rare) = page.split(&ops);
    let columns = [Column::Whole(""), Column::Number(""), Column::Fixed("")];
    let row =
        |&(op, count): &(&String, u64)| [op.clone(), grouped(count), figures::bar(count, most)];
    page.table(Table::new(columns, common.iter().map(row)));

    // Whether a runtime can load a model may hang on its rarest op, so all are named.
    let item = |&(op, count): &(&String, u64)| format!("{op} {}", grouped(count));
    page.enumeration(&Vec::from_iter(rare.iter().map(item)));
}

fn print_largest_constants(graph: &GraphSummary, page: &mut Page) {
    // The summary names only some constants, so no count of the rest is given.
    let (shown, _) = page.split(&graph.constants.largest);
    let columns = [Column::Short(""), Column::Fixed(""), Column::Number("")];
    page.ranking("Largest constants", columns, shown, |constant| {
        [
            constant.name.clone(),
            constant.tensor_type.to_string(),
            figures::bytes(constant.bytes),
        ]
    });
}
