//! A SavedModel, MetaGraphDef or GraphDef: who wrote each of its graphs, and how to call them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use tfproto::MessageRef;

use super::Summary;
use super::control_flow::ControlFlow;
use super::graph::Contents;
use super::signature::{self, Signature};
use super::wiring::Wiring;
use crate::failure::Result;
use crate::graphs::{Graph, graphs_in};
use crate::render::page::Page;

#[derive(Default)]
pub struct Model {
    graphs: Vec<GraphSummary>,
}

#[derive(Serialize)]
struct GraphSummary {
    /// Empty if the file does not say.
    tensorflow_version: String,
    tensorflow_git_version: String,
    producer: i32,
    min_consumer: i32,
    tags: Vec<String>,
    /// `None` for a bare GraphDef.
    signatures: Option<BTreeMap<String, Signature>>,
    #[serde(flatten)]
    contents: Contents,
    #[serde(flatten)]
    wiring: Wiring,
    #[serde(flatten)]
    control_flow: ControlFlow,
}

impl Summary for Model {
    fn add(&mut self, message: MessageRef<'_>, file: &str) -> Result<()> {
        self.graphs.extend(
            graphs_in(message)?
                .into_iter()
                .flatten()
                .map(|graph| GraphSummary::of(graph, file)),
        );
        Ok(())
    }

    /// Most models have one graph, so the ops and signatures of all are also given together.
    fn json(&self) -> Value {
        let mut ops = BTreeMap::<_, u64>::new();
        for (op, count) in self.graphs.iter().flat_map(|graph| &graph.contents.ops) {
            *ops.entry(op).or_default() += count;
        }
        let mut json = json!({ "graphs": self.graphs, "ops": ops });
        if self.graphs.iter().all(|graph| graph.signatures.is_some()) {
            // Of two signatures with one name, the first graph's is kept.
            let signatures = self
                .graphs
                .iter()
                .rev()
                .flat_map(|graph| graph.signatures.iter().flatten());
            json["signatures"] = json!(signatures.collect::<BTreeMap<_, _>>());
        }
        json
    }

    fn print(&self, page: &mut Page) {
        for (index, graph) in self.graphs.iter().enumerate() {
            if self.graphs.len() > 1 {
                page.heading(&format!("Graph {} of {}", index + 1, self.graphs.len()));
            }
            graph.print(page);
        }
    }
}

impl GraphSummary {
    fn of(graph: Graph<'_>, file: &str) -> Self {
        let info = graph.meta.map(|meta| meta.meta_info_def());
        Self {
            tensorflow_version: info.map_or("", |info| info.tensorflow_version()).to_owned(),
            tensorflow_git_version: info
                .map_or("", |info| info.tensorflow_git_version())
                .to_owned(),
            producer: graph.def.versions().producer(),
            min_consumer: graph.def.versions().min_consumer(),
            tags: info
                .iter()
                .flat_map(|info| info.tags())
                .map(str::to_owned)
                .collect(),
            signatures: graph.meta.map(signature::all_in),
            contents: Contents::of(graph, file),
            wiring: Wiring::of(graph),
            control_flow: graph
                .meta
                .map(|meta| ControlFlow::inside(meta, file))
                .unwrap_or_default(),
        }
    }

    fn print(&self, page: &mut Page) {
        let writer = match (self.tensorflow_version.as_str(), self.producer) {
            ("", 0) => String::new(),
            ("", producer) => format!("a TensorFlow with graph version {producer}"),
            (version, 0) => format!("TensorFlow {version}"),
            (version, producer) => format!("TensorFlow {version}, graph version {producer}"),
        };
        page.fact("written by", &writer);
        page.fact("tags", &self.tags.join(", "));
        self.contents.print_facts(page);
        self.wiring.print_dangling(page);
        for (name, signature) in self.signatures.iter().flatten() {
            signature.print(name, page);
        }
        // Signatures say for certain what these only guess.
        if !self
            .signatures
            .iter()
            .flatten()
            .any(|(name, _)| !signature::is_internal(name))
        {
            self.wiring.print_ends(page);
        }
        self.contents.print_rankings(page);
        self.control_flow.print(page);
    }
}
