//! Pictures of a graph or a function, as Graphviz's DOT or as Mermaid.

mod body;
mod fold;
mod syntax;

use super::Graph;
use super::links::{Links, TOP_LEVEL};
use crate::error::{Count, Printable};
use crate::{Error, ErrorKind, Result};
use body::Items;
use fold::{Folded, Level};

/// So many boxes are legible on a page.
const PAGE: usize = 40;

/// What to draw of a graph.
///
/// ```
/// use tfproto::graph::{DrawOptions, Graph};
///
/// let model = tfproto::open("tests/fixtures/tiny_saved_model")?.into_message()?;
/// let drawing = DrawOptions::new().with_depth(2).draw(Graph::main_of(&model)?)?;
/// assert!(drawing.to_dot().starts_with("digraph {"));
/// assert!(drawing.to_mermaid().starts_with("flowchart TD"));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DrawOptions {
    subject: Subject,
    depth: Option<usize>,
}

#[derive(Clone, Debug, Default)]
enum Subject {
    #[default]
    Computation,
    TopLevel,
    Function(String),
}

impl DrawOptions {
    /// Draws the graph, folded to fit a page. Where the main signature of a model only calls a
    /// function, as in TensorFlow 2, it draws that function.
    pub fn new() -> Self {
        Self::default()
    }

    /// Draws the function of that name.
    pub fn with_function(mut self, name: impl Into<String>) -> Self {
        self.subject = Subject::Function(name.into());
        self
    }

    /// Draws the nodes that are in no function, whatever the signatures call.
    pub fn top_level(mut self) -> Self {
        self.subject = Subject::TopLevel;
        self
    }

    /// Makes one box of the nodes whose names agree in so many parts, and leaves out none. At depth
    /// 0 nothing is folded.
    pub fn with_depth(mut self, depth: usize) -> Self {
        self.depth = Some(depth);
        self
    }

    /// Fails only if the graph lacks the function that was asked for.
    pub fn draw(&self, graph: Graph<'_>) -> Result<Drawing> {
        let links = Links::new(graph);
        let mut notes = Vec::new();
        let body = match &self.subject {
            Subject::TopLevel => TOP_LEVEL,
            Subject::Function(name) => {
                let body = links.function(name);
                body.ok_or_else(|| unknown_function(graph, name))?
            }
            Subject::Computation => {
                body::main_function(graph, &links, &mut notes).unwrap_or(TOP_LEVEL)
            }
        };
        let mut items = Items::of(&links, body);
        let mut caption = Vec::new();
        if let Some(function) = links.bodies[body].function {
            caption.push(Printable(function.name()).to_string());
        }

        let level = match self.depth {
            Some(0) => Level::UNFOLDED,
            Some(depth) => Level::at_depth(depth),
            None if items.len() <= PAGE => Level::UNFOLDED,
            None => {
                let hidden = Count(items.hide_auxiliary() as u64);
                if hidden.0 > 0 {
                    caption.push(format!("without constants, variables and NoOps ({hidden})"));
                }
                fold::level_for_page(&items)
            }
        };
        Ok(Drawing {
            caption,
            folded: Folded::new(&items, level),
            notes,
        })
    }
}

fn unknown_function(graph: Graph<'_>, name: &str) -> Error {
    let words = format!("the graph has no function `{}`", Printable(name));
    let error = Error::new(ErrorKind::UnknownName, words);
    let names = || graph.functions().map(|function| function.name());
    // Few people type `__inference_` and the number that TensorFlow adds.
    if let Some(meant) = names().find(|other| other.contains(name)) {
        return error.with_suggestion(meant);
    }
    let error = error.suggesting(name, names());
    match names().next() {
        _ if error.suggestion().is_some() => error,
        Some(_) => error.with_hint(format!("it has {}", some_of(names().collect()))),
        None => error.with_hint("it has no functions at all"),
    }
}

fn some_of(names: Vec<&str>) -> String {
    const SHOWN: usize = 8;
    let shown = names.iter().take(SHOWN);
    let shown: Vec<_> = shown.map(|name| Printable(name).to_string()).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), Count(more as u64)),
    }
}

/// Boxes and arrows, which [`DrawOptions`] makes of a graph.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// Lines that say what is drawn.
    caption: Vec<String>,
    folded: Folded,
    notes: Vec<String>,
}

impl Drawing {
    /// What was chosen for the user, such as the function to draw.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}
