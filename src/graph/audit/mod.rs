//! What a model can do outside its computation: touch files, use the network, or run other code.

mod exemptions;
mod flow;
mod keras;
mod model;
mod passing;
mod reach;
mod rules;
mod stores;
mod strings;

use hashbrown::{HashMap, HashSet};
use serde::{Serialize, Serializer};

use super::links::Links;
use super::wiring::join;
use super::{Graph, OpDefs};
use crate::open::{Format, Input, OpenOptions};
use crate::saved_model::ModelFolder;
use crate::{Error, ErrorKind, MessageRef, Result};
use exemptions::Exemptions;
use flow::Flow;
use model::Model;
use reach::{MOST_SIGNATURES, signatures_by_node};
use rules::{Exemption, Operand, Rule};
use strings::{Candidate, Origin, Strings, UNKNOWN};

/// The nodes of a model that read or write files, use the network or call Python, and its custom
/// ops and Keras Lambda layers.
///
/// **An audit without findings is no proof that a model is safe.** It shows what the model asks
/// for, and cannot show what a fault in TensorFlow would let it do.
///
/// ```
/// use tfproto::graph::Audit;
///
/// let graph = tfproto::Schema::latest().message("GraphDef")?.parse_text(
///     r#"node { name: "path" op: "Const" attr { key: "value" value { tensor {
///            dtype: DT_STRING string_val: "notes.txt" } } } }
///        node { name: "read" op: "ReadFile" input: "path" }"#,
/// )?;
/// let audit = Audit::of(&graph)?;
/// assert_eq!(audit.findings[0].path, "node[1]");
/// assert_eq!(audit.findings[0].targets, ["notes.txt"]);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// In the order of the file.
    pub findings: Vec<Finding>,
    /// How many nodes were looked at, those in functions included.
    pub nodes: u64,
    /// How many functions were looked at.
    pub functions: u64,
    /// How many nodes are no findings because they are a saver's own save and restore.
    pub saver_nodes: u64,
    /// How many nodes are no findings because they fill tables from the model's assets.
    pub asset_nodes: u64,
    /// What is odd about the model, or limited the audit.
    #[serde(serialize_with = "as_sentences")]
    pub warnings: Vec<Error>,
    /// A sentence to show with every result.
    pub caveat: &'static str,
}

/// A node or a layer that an [`Audit`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it does.
    pub kind: FindingKind,
    /// The node's op, or the layer's class.
    pub op: String,
    /// The name of the node or the layer.
    pub node: String,
    /// The function in whose body the node is.
    pub function: Option<String>,
    /// The file beside the model that [`path`](Self::path) is in, unless that is the model's own.
    pub file: Option<String>,
    /// The field path of the node, or of the layer's metadata.
    pub path: String,
    /// The files and addresses that constants give it. In these `<?>` stands for a part that is
    /// only known when the model runs, and `<checkpoint>` for the prefix of its own checkpoint.
    pub targets: Vec<String>,
    /// Whether some target is not known, entirely or in part, until the model runs.
    pub has_unknown_target: bool,
    /// The signatures that reach the node, by name: the first 64.
    pub signatures: Vec<String>,
    /// Whether more signatures reach it than are listed.
    pub has_more_signatures: bool,
    /// Whether merely loading the model can run it.
    pub runs_on_load: bool,
    /// Whether a function of the object graph reaches it, which Python can call once it has loaded
    /// the model.
    pub is_exported: bool,
}

/// What a [`Finding`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// It reads or lists files. A path may also be a URL.
    ReadsFiles,
    /// It writes files. A path may also be a URL.
    WritesFiles,
    /// It connects to a service or is one, or it configures such connections.
    Network,
    /// It calls a Python function.
    Python,
    /// It runs a graph or a program that it gets as a string, or native code by name.
    HiddenCode,
    /// No bundled release has its op, which may do anything.
    CustomOp,
    /// It is a Keras layer that runs Python when Keras loads the model.
    KerasLambda,
}

impl Finding {
    fn new(kind: FindingKind, op: &str, node: &str, path: String) -> Self {
        Self {
            kind,
            op: op.to_owned(),
            node: node.to_owned(),
            function: None,
            file: None,
            path,
            targets: Vec::new(),
            has_unknown_target: false,
            signatures: Vec::new(),
            has_more_signatures: false,
            runs_on_load: false,
            is_exported: false,
        }
    }

    fn set_targets(&mut self, candidates: Vec<Candidate>) {
        self.has_unknown_target = candidates.iter().any(|it| it.origin == Origin::Unknown);
        let mut seen = HashSet::new();
        for Candidate { text, .. } in candidates {
            if !text.is_empty() && text != UNKNOWN && seen.insert(text.clone()) {
                self.targets.push(text);
            }
        }
    }
}

/// What the audit makes of an op.
enum Class {
    Contained,
    Custom,
    Outside(&'static Rule, Vec<Operand>),
}

impl Class {
    /// A function that takes the name of an op does not hide that op's rule.
    fn of(op: &str, links: &Links<'_>) -> Self {
        if let Some(rule) = Rule::of(op) {
            Self::Outside(rule, rule.operands(op))
        } else if links.function(op).is_some() || OpDefs::in_any_release(op).next().is_some() {
            Self::Contained
        } else {
            Self::Custom
        }
    }
}

impl Audit {
    /// Audits a `GraphDef`, a `MetaGraphDef`, a `SavedModel` or Keras's `SavedMetadata`.
    ///
    /// For a model on disk, [`of_input`](Self::of_input) sees more.
    pub fn of<'a>(message: impl Into<MessageRef<'a>>) -> Result<Self> {
        Self::in_folder(message.into(), None)
    }

    /// As [`of`](Self::of). If the input is the `saved_model.pb` of a folder, this also audits the
    /// `keras_metadata.pb` beside it, and notices assets that are links to other places.
    ///
    /// ```
    /// let input = tfproto::open("tests/fixtures/tiny_saved_model")?;
    /// let audit = tfproto::graph::Audit::of_input(input)?;
    /// assert!(audit.findings.is_empty());
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn of_input(input: Input) -> Result<Self> {
        let name = input.name().to_owned();
        let folder = input.path().and_then(ModelFolder::around);
        let message = input.into_message()?;
        let audit = Self::in_folder(message.as_view(), folder.as_ref());
        let mut audit = audit.map_err(|error| error.in_file(name))?;

        let metadata = folder.map(|folder| folder.path().join(keras::METADATA_FILE));
        if let Some(file) = metadata.filter(|file| file.is_file()) {
            let options = OpenOptions::new().with_type(keras::METADATA_TYPE);
            let input = options.with_format(Format::Binary).open(file)?;
            for mut finding in keras::in_metadata(input.into_message()?.as_view()) {
                finding.file = Some(keras::METADATA_FILE.to_owned());
                audit.findings.push(finding);
            }
        }
        Ok(audit)
    }

    fn in_folder(message: MessageRef<'_>, folder: Option<&ModelFolder>) -> Result<Self> {
        let mut audit = Self {
            findings: Vec::new(),
            nodes: 0,
            functions: 0,
            saver_nodes: 0,
            asset_nodes: 0,
            warnings: Vec::new(),
            caveat: "A clean audit is no proof that a model is safe. \
                     Run a model that you do not trust in a sandbox.",
        };
        if message.type_name() == keras::METADATA_TYPE {
            audit.findings = keras::in_metadata(message);
            return Ok(audit);
        }
        for (index, graph) in Graph::all_in_model(message)?.into_iter().enumerate() {
            let root = match message.type_name() {
                "tensorflow.SavedModel" => format!("meta_graphs[{index}]"),
                "tensorflow.RunMetadata" => format!("partition_graphs[{index}]"),
                _ => String::new(),
            };
            match graph.meta_graph() {
                Some(meta_graph) => {
                    audit.add_graph(graph, &join(&root, "graph_def"), folder);
                    audit
                        .findings
                        .extend(keras::in_object_graph(meta_graph, &root));
                }
                None => audit.add_graph(graph, &root, folder),
            }
        }
        Ok(audit)
    }

    /// `root` is the path of the `GraphDef`.
    fn add_graph(&mut self, graph: Graph<'_>, root: &str, folder: Option<&ModelFolder>) {
        let links = Links::new(graph);
        let meta_graph = graph.meta_graph();
        let model = meta_graph.map_or_else(Model::default, |it| Model::new(&links, it, folder));
        self.nodes += links.nodes.len() as u64;
        self.functions += graph.functions().count() as u64;
        self.warnings.extend_from_slice(&model.warnings);
        if links.is_ambiguous {
            let words = "two nodes or functions have one name, so none is taken for the saver's \
                         or for an asset's";
            self.warnings
                .push(Error::new(ErrorKind::InvalidValue, words));
        }

        let exemptions = Exemptions::new(&links, &model);
        let found = self.find(&links, &model, &exemptions, root);
        if found.is_empty() {
            return;
        }
        let outputs = model.signatures.iter().map(|it| it.outputs.as_slice());
        let signatures = signatures_by_node(&links, outputs);
        for (place, mut finding) in found {
            let listed = signatures[place].iter().take(MOST_SIGNATURES);
            let names = listed.map(|&signature| shortened(model.signatures[signature].name));
            finding.signatures = names.collect();
            finding.has_more_signatures = signatures[place].len() > MOST_SIGNATURES;
            finding.runs_on_load = exemptions.loading.has(place);
            finding.is_exported = exemptions.exported.has(place);
            self.findings.push(finding);
        }
    }

    /// The findings among the nodes, each with its node's place.
    fn find<'a>(
        &mut self,
        links: &Links<'a>,
        model: &Model<'a>,
        exemptions: &Exemptions<'_, 'a>,
        root: &str,
    ) -> Vec<(usize, Finding)> {
        let flow = Flow::new(links, model);
        let mut strings = Strings::new(&flow, links.nodes.len());
        let mut classes = HashMap::new();
        let mut found = Vec::new();
        for (place, linked) in links.nodes.iter().enumerate() {
            let node = linked.node;
            let op = node.op();
            let mut targets = Vec::new();
            let kind = match classes.entry(op).or_insert_with(|| Class::of(op, links)) {
                Class::Contained => continue,
                Class::Custom => FindingKind::CustomOp,
                Class::Outside(rule, operands) => {
                    targets = strings.of(&flow.operands(place, operands));
                    if exemptions.allow(rule.exemption, place, &targets) {
                        self.count(rule.exemption);
                        continue;
                    }
                    rule.kind
                }
            };
            let path = join(root, node.place().path_to("").trim_end_matches('.'));
            let mut finding = Finding::new(kind, op, node.name(), path);
            finding.function = node.function().map(|function| shortened(function.name()));
            finding.set_targets(targets);
            found.push((place, finding));
        }
        if strings.is_cut_short {
            let words = "the model builds too many paths to list, so some are shown as unknown";
            self.warnings
                .push(Error::new(ErrorKind::LimitExceeded, words));
        }
        found
    }

    fn count(&mut self, exemption: Exemption) {
        match exemption {
            Exemption::Save | Exemption::Restore => self.saver_nodes += 1,
            Exemption::Asset => self.asset_nodes += 1,
            Exemption::Never | Exemption::Targets(_) => {}
        }
    }
}

/// A name that many findings repeat, which must not make a report far larger than the model.
fn shortened(name: &str) -> String {
    const LONGEST: usize = 1024;
    match name.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}

fn as_sentences<S: Serializer>(warnings: &[Error], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(warnings.iter().map(Error::to_string))
}
