//! The loose ends of a graph: nodes to feed, nodes that nothing uses, and inputs that name no node.

use std::collections::HashSet;

use serde::Serialize;
use tfproto::MessageRef;
use tfproto::typed::tensorflow::FunctionDef;

use crate::graphs::{Graph, Node};
use crate::render::page::{Column, Page};
use crate::tensor::{Shape, TensorType};

/// Up to this graph version, a placeholder had the empty shape where its shape was unknown.
const LAST_WITHOUT_SCALAR_PLACEHOLDERS: i32 = 21;

/// Ops whose names start so are run for their effects, or only hold a value.
const NO_OUTPUTS: [&str; 12] = [
    "Assert",
    "Assign",
    "Const",
    "IsVariableInitialized",
    "MergeV2Checkpoints",
    "NoOp",
    "Placeholder",
    "Restore",
    "Save",
    "VarHandleOp",
    "VarIsInitializedOp",
    "Variable",
];

/// Conds, variables, savers and gradients leave unused nodes with one of these in their names.
const SCAFFOLDING: [&str; 5] = [
    "switch_t",
    "switch_f",
    "read",
    "control_dependency",
    "gradients",
];

#[derive(Serialize)]
pub struct Wiring {
    likely_inputs: Vec<Input>,
    likely_outputs: Vec<Output>,
    dangling_inputs: Vec<Dangling>,
}

#[derive(Serialize)]
struct Input {
    name: String,
    #[serde(flatten)]
    ty: TensorType,
    has_default: bool,
}

#[derive(Serialize)]
struct Output {
    name: String,
    op: String,
}

#[derive(Serialize)]
struct Dangling {
    node: String,
    input: String,
}

impl Wiring {
    pub fn of(graph: Graph<'_>) -> Self {
        let own_nodes = || {
            graph.def.node().iter().map(|def| Node {
                def,
                function: None,
            })
        };
        let used: HashSet<_> = own_nodes()
            .flat_map(|node| node.def.input())
            .map(node_of)
            .collect();
        let is_output = |node: &Node<'_>| {
            let (name, op) = (node.def.name(), node.def.op());
            let is_scaffolding =
                name.contains('/') && name.split('/').any(|part| SCAFFOLDING.contains(&part));
            !used.contains(name)
                && !is_scaffolding
                && !NO_OUTPUTS.iter().any(|start| op.starts_with(start))
        };
        let outputs = own_nodes().filter(is_output).map(|node| Output {
            name: node.name(),
            op: node.def.op().into(),
        });
        let placeholders = own_nodes().filter(|node| node.def.op().starts_with("Placeholder"));
        let mut likely_inputs: Vec<_> = placeholders.map(|node| Input::of(node, graph)).collect();
        likely_inputs.sort_by_key(|input| input.has_default);

        let names = own_nodes().map(|node| node.def.name()).collect();
        let mut dangling_inputs: Vec<_> = own_nodes()
            .flat_map(|node| dangling(node, &names))
            .collect();
        dangling_inputs.extend(
            graph
                .def
                .library()
                .function()
                .iter()
                .flat_map(dangling_in_function),
        );
        Self {
            likely_inputs,
            likely_outputs: outputs.collect(),
            dangling_inputs,
        }
    }

    pub fn print_ends(&self, page: &mut Page) {
        let columns = [Column::Whole(""), Column::Fixed(""), Column::Fixed("")];
        page.ranking(
            "Likely inputs",
            columns,
            &self.likely_inputs,
            |Input {
                 name,
                 ty,
                 has_default,
             }| {
                [
                    name.clone(),
                    ty.to_string(),
                    if *has_default { "has a default" } else { "" }.into(),
                ]
            },
        );
        let columns = [Column::Whole(""), Column::Fixed("")];
        page.ranking(
            "Likely outputs",
            columns,
            &self.likely_outputs,
            |Output { name, op }| [name.clone(), op.clone()],
        );
    }

    pub fn print_dangling(&self, page: &mut Page) {
        let columns = [Column::Whole("input"), Column::Whole("of node")];
        page.ranking(
            "Inputs that name no node",
            columns,
            &self.dangling_inputs,
            |Dangling { node, input }| [input.clone(), node.clone()],
        );
    }
}

impl Input {
    fn of(node: Node<'_>, graph: Graph<'_>) -> Self {
        let mut ty = node.declared_type();
        let is_old = graph.def.versions().producer() <= LAST_WITHOUT_SCALAR_PLACEHOLDERS;
        if is_old && node.def.op() == "Placeholder" && ty.shape == Shape(Some(Vec::new())) {
            ty.shape = Shape(None);
        }
        Self {
            name: node.name(),
            ty,
            has_default: node.def.op() == "PlaceholderWithDefault",
        }
    }
}

/// An input is `node`, `node:1` or `^node`; in a function also `argument` or `node:output:0`.
fn node_of(input: &str) -> &str {
    let input = input.strip_prefix('^').unwrap_or(input);
    input.split_once(':').map_or(input, |(node, _)| node)
}

fn dangling(node: Node<'_>, names: &HashSet<&str>) -> impl Iterator<Item = Dangling> {
    let inputs = node
        .def
        .input()
        .iter()
        .filter(|input| !names.contains(node_of(input)));
    inputs.map(move |input| Dangling {
        node: node.name(),
        input: input.to_owned(),
    })
}

fn dangling_in_function(function: FunctionDef<MessageRef<'_>>) -> Vec<Dangling> {
    let arguments = function
        .signature()
        .input_arg()
        .iter()
        .map(|argument| argument.name());
    let names = function
        .node_def()
        .iter()
        .map(|node| node.name())
        .chain(arguments)
        .collect();
    function
        .node_def()
        .iter()
        .flat_map(|def| {
            dangling(
                Node {
                    def,
                    function: Some(function),
                },
                &names,
            )
        })
        .collect()
}
