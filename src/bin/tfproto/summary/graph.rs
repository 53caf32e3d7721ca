//! What a graph is made of: ops, variables and constants, function bodies included.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::entry;
use crate::graphs::Graph;
use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page, Table};
use crate::tensor::TensorType;

/// How many constants are named; `tensor` lists them all.
const LARGEST_KEPT: usize = 100;

#[derive(Default, Serialize)]
pub struct Contents {
    nodes: u64,
    functions: u64,
    pub ops: BTreeMap<String, u64>,
    variables: Variables,
    constants: Constants,
}

#[derive(Default, Serialize)]
struct Variables {
    count: u64,
    /// Of those whose shape is known.
    elements: u64,
}

#[derive(Default, Serialize)]
struct Constants {
    count: u64,
    bytes: u64,
    largest: Vec<SizedConstant>,
}

#[derive(Serialize)]
struct SizedConstant {
    name: String,
    #[serde(flatten)]
    ty: TensorType,
    bytes: u64,
}

impl Contents {
    pub fn of(graph: Graph<'_>, file: &str) -> Self {
        let (nodes, functions) = (
            graph.def.node().len() as u64,
            graph.def.library().function().len() as u64,
        );
        let mut contents = Self {
            nodes,
            functions,
            constants: Constants::of(graph, file),
            ..Self::default()
        };
        for node in graph.nodes() {
            *entry(&mut contents.ops, node.def.op()) += 1;
            if matches!(node.def.op(), "Variable" | "VariableV2" | "VarHandleOp") {
                let Variables { count, elements } = &mut contents.variables;
                *count += 1;
                *elements =
                    elements.saturating_add(node.declared_type().shape.elements().unwrap_or(0));
            }
        }
        contents
    }

    pub fn print_facts(&self, page: &mut Page) {
        let mut nodes = grouped(self.nodes);
        if self.functions > 0 {
            let in_functions = self.ops.values().sum::<u64>() - self.nodes;
            nodes += &format!(
                ", and {} in {}",
                grouped(in_functions),
                figures::counted(self.functions, "function")
            );
        }
        page.fact("nodes", &nodes);
        if let Variables {
            count: count @ 1..,
            elements,
        } = self.variables
        {
            page.fact(
                "variables",
                &format!(
                    "{}, with {}",
                    grouped(count),
                    figures::counted(elements, "element")
                ),
            );
        }
        if let Constants {
            count: count @ 1..,
            bytes,
            ..
        } = self.constants
        {
            page.fact(
                "constants",
                &format!("{}, of {}", grouped(count), figures::bytes(bytes)),
            );
        }
    }

    pub fn print_rankings(&self, page: &mut Page) {
        let mut ops: Vec<_> = self.ops.iter().map(|(op, &count)| (op, count)).collect();
        ops.sort_by_key(|&(_, count)| Reverse(count));
        if let Some(&(_, most)) = ops.first() {
            let (common, rare) = page.split(&ops);
            page.heading(&format!(
                "Ops ({})",
                figures::counted(ops.len() as u64, "type")
            ));
            let rows = common
                .iter()
                .map(|&(op, count)| [op.clone(), grouped(count), figures::bar(count, most)]);
            page.table(Table::new(
                [Column::Whole(""), Column::Number(""), Column::Fixed("")],
                rows,
            ));
            // Whether a runtime can load a model may hang on its rarest op, so all are named.
            page.enumeration(
                &rare
                    .iter()
                    .map(|(op, count)| format!("{op} {}", grouped(*count)))
                    .collect::<Vec<_>>(),
            );
        }
        let (largest, _) = page.split(&self.constants.largest);
        let columns = [Column::Short(""), Column::Fixed(""), Column::Number("")];
        page.ranking(
            "Largest constants",
            columns,
            largest,
            |SizedConstant { name, ty, bytes }| {
                [name.clone(), ty.to_string(), figures::bytes(*bytes)]
            },
        );
    }
}

impl Constants {
    fn of(graph: Graph<'_>, file: &str) -> Self {
        let mut all: Vec<_> = graph
            .constants()
            .map(|constant| (constant.size(file).unwrap_or(0), constant))
            .collect();
        all.sort_by_key(|&(bytes, _)| Reverse(bytes));
        let (count, bytes) = (
            all.len() as u64,
            all.iter()
                .map(|&(bytes, _)| bytes)
                .fold(0, u64::saturating_add),
        );
        let largest = all
            .into_iter()
            .take(LARGEST_KEPT)
            .map(|(bytes, constant)| SizedConstant {
                ty: TensorType::of(constant.value),
                name: constant.name,
                bytes,
            });
        Self {
            count,
            bytes,
            largest: largest.collect(),
        }
    }
}
