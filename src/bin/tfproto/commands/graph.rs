//! `tfproto graph`.

use std::path::PathBuf;

use tfproto::graph::{DrawOptions, Drawing, Graph, Subgraph};

use super::Outcome;
use crate::args::format::{OutputFormat, inner_extension};
use crate::args::input::InputArgs;
use crate::args::output::OutputArgs;
use crate::failure::{Failure, InFile, Result};
use crate::terminal::destination::OutputFile;
use crate::terminal::report;

#[derive(clap::Args)]
pub struct GraphCommand {
    /// A SavedModel folder; a file with a SavedModel, MetaGraphDef or GraphDef; or `-` for
    /// standard input
    model: PathBuf,
    /// Draw this function [default: the one that the main signature runs, if any]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["outputs", "top_level"])]
    function: Option<String>,
    /// Draw the nodes that are in no function
    #[arg(long)]
    top_level: bool,
    /// Fold the nodes whose names agree in N parts into one box; 0 folds nothing [default: what
    /// fits a page]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Keep only what these nodes or tensors need, such as `logits,top_k:1`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    outputs: Vec<String>,
    /// Put placeholders in place of these nodes or tensors
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        requires = "outputs"
    )]
    inputs: Vec<String>,
    /// A language to draw in, or a format for the GraphDef [default: by the extension of -o, or dot]
    #[arg(long, value_name = "FORMAT")]
    to: Option<GraphFormat>,
    #[command(flatten)]
    file: OutputFile,
    /// Allow a GraphDef as text or JSON that drops data
    #[arg(long)]
    lossy: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum GraphFormat {
    Dot,
    Mermaid,
    Binary,
    Text,
    Json,
}

/// What the command writes.
enum Product {
    Drawing(fn(&Drawing) -> String),
    GraphDef(OutputFormat),
}

impl GraphCommand {
    pub fn run(self) -> Result<Outcome> {
        let product = self.product()?;
        let input = self.input.open(&self.model)?;
        let name = input.name().to_owned();
        let model = input.into_message()?;
        let mut graph = Graph::main_of(&model).in_file(&name)?;
        let count = Graph::all_in(&model).map_or(0, |graphs| graphs.len());
        if count > 1 {
            report::note(format!(
                "of the file's {count} graphs, this is the first with the tag `serve`, or else the first"
            ));
        }

        let subgraph;
        if !self.outputs.is_empty() {
            subgraph = Subgraph::cut(graph, &self.outputs, &self.inputs).in_file(&name)?;
            for warning in subgraph.warnings() {
                report::warning(&warning.clone().into());
            }
            graph = Graph::main_of(subgraph.def())?;
        }
        match product {
            Product::Drawing(source_of) => {
                let drawing = self.draw_options().draw(graph).in_file(&name)?;
                drawing.notes().iter().for_each(report::note);
                let source = source_of(&drawing);
                let destination = self.file.destination();
                destination.write(|out| Ok(out.write_all(source.as_bytes())?))?;
            }
            Product::GraphDef(format) => {
                let output = OutputArgs::new(format, self.file, self.lossy);
                output.fresh(format)?.write(graph.def())?;
            }
        }
        Ok(Outcome::Success)
    }

    fn product(&self) -> Result<Product> {
        let product = match self.to {
            Some(GraphFormat::Dot) => Product::Drawing(Drawing::to_dot),
            Some(GraphFormat::Mermaid) => Product::Drawing(Drawing::to_mermaid),
            Some(GraphFormat::Binary) => Product::GraphDef(OutputFormat::Binary),
            Some(GraphFormat::Text) => Product::GraphDef(OutputFormat::Text),
            Some(GraphFormat::Json) => Product::GraphDef(OutputFormat::Json),
            None => self.product_by_extension()?,
        };
        let shapes_drawing = self.function.is_some() || self.top_level || self.depth.is_some();
        if shapes_drawing && matches!(product, Product::GraphDef(_)) {
            let failure = Failure::new("--function, --top-level and --depth are for drawings");
            return Err(failure.with_hint("--outputs and --inputs choose the nodes of a GraphDef"));
        }
        Ok(product)
    }

    fn product_by_extension(&self) -> Result<Product> {
        let Some(path) = self.file.destination().path() else {
            return Ok(Product::Drawing(Drawing::to_dot));
        };
        if let Some(format) = OutputFormat::of_path(path) {
            return Ok(Product::GraphDef(format));
        }
        let hint = match inner_extension(path).as_deref() {
            None | Some("dot" | "gv") => return Ok(Product::Drawing(Drawing::to_dot)),
            Some("mmd" | "mermaid") => return Ok(Product::Drawing(Drawing::to_mermaid)),
            Some(image @ ("png" | "svg" | "pdf" | "jpg")) => {
                format!("for an image, pipe the drawing to Graphviz: | dot -T{image} -o FILE")
            }
            Some(_) => "give the format with --to".to_owned(),
        };
        let failure = Failure::new("this name stands for neither DOT, Mermaid nor a GraphDef");
        Err(failure.in_file(path.display()).with_hint(hint))
    }

    fn draw_options(&self) -> DrawOptions {
        let mut options = DrawOptions::new();
        if let Some(name) = &self.function {
            options = options.with_function(name);
        }
        if self.top_level {
            options = options.top_level();
        }
        if let Some(depth) = self.depth {
            options = options.with_depth(depth);
        }
        options
    }
}
