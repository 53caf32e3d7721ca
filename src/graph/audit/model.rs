//! What a loader does with a MetaGraph: the tensors that it feeds and the nodes that it runs.

use std::path::Path;
use std::rc::Rc;

use hashbrown::HashMap;

use crate::error::Printable;
use crate::graph::links::{Links, Source, TOP_LEVEL, signature_nodes};
use crate::graph::reading::{entries, integer, is_set, message, messages, text, texts, values};
use crate::saved_model::{ModelFolder, asset_definitions, stays_inside};
use crate::{Error, ErrorKind, MessageRef, Value};

pub(super) const INIT_SIGNATURE: &str = "__saved_model_init_op";
const INIT_COLLECTIONS: [&str; 3] = ["saved_model_main_op", "legacy_init_op", "table_initializer"];

/// A value that comes from outside the graph.
#[derive(Clone)]
pub(super) enum Feed {
    /// The prefix of the model's own checkpoint.
    Checkpoint,
    /// The path of a file in the assets folder.
    Asset(Rc<str>),
    /// A path that is given as an asset, and leads out of the folder.
    Escaping(Rc<str>),
    /// The value of this constant node.
    Constant(usize),
    /// Whatever a caller likes.
    Unknown,
}

pub(super) struct Signature<'a> {
    pub name: &'a str,
    pub outputs: Vec<usize>,
}

/// Of a graph without a MetaGraph, all of this is empty.
#[derive(Default)]
pub(super) struct Model<'a> {
    /// In the order of their names.
    pub signatures: Vec<Signature<'a>>,
    pub init_ops: Vec<usize>,
    pub save_op: Option<usize>,
    pub restore_op: Option<usize>,
    /// What is fed in place of a node's first output.
    pub feeds: HashMap<usize, Vec<Feed>>,
    /// The functions that the object graph offers to Python, with the values of their last
    /// arguments.
    pub exported: HashMap<usize, Vec<Feed>>,
    /// The functions that Python runs to make resources, such as tables, while it loads.
    pub initializers: Vec<usize>,
    pub warnings: Vec<Error>,
}

impl<'a> Model<'a> {
    /// `folder` is that of the SavedModel, if it is known.
    pub fn new(
        links: &Links<'a>,
        meta_graph: MessageRef<'a>,
        folder: Option<&ModelFolder>,
    ) -> Self {
        let mut model = Self::default();
        model.read_signatures(links, meta_graph);
        for name in INIT_COLLECTIONS {
            let list = node_list(meta_graph, name);
            let names = list.into_iter().flat_map(|list| texts(list, "value"));
            let nodes = names.filter_map(|name| links.top_level_node(name));
            model.init_ops.extend(nodes);
        }
        if let Some(saver) = message(meta_graph, "saver_def") {
            model.save_op = links.top_level_node(text(saver, "save_tensor_name"));
            model.restore_op = links.top_level_node(text(saver, "restore_op_name"));
            model.feed(links, text(saver, "filename_tensor_name"), Feed::Checkpoint);
        }
        let assets = model.read_assets(links, meta_graph, folder);
        if let Some(object_graph) = message(meta_graph, "object_graph_def") {
            model.read_object_graph(links, object_graph, &assets);
        }
        model
    }

    fn read_signatures(&mut self, links: &Links<'a>, meta_graph: MessageRef<'a>) {
        for (name, def) in entries(meta_graph, "signature_def") {
            let Some(def) = def.as_message() else {
                continue;
            };
            for input in signature_nodes(links, def, "inputs") {
                self.feeds.entry(input).or_default().push(Feed::Unknown);
            }
            let outputs = signature_nodes(links, def, "outputs");
            if name == INIT_SIGNATURE {
                self.init_ops.extend(&outputs);
            }
            self.signatures.push(Signature { name, outputs });
        }
        self.signatures.sort_by_key(|signature| signature.name);
    }

    fn feed(&mut self, links: &Links<'a>, tensor: &str, feed: Feed) {
        if let Source::Output(output) = links.resolve(TOP_LEVEL, tensor)
            && output.index == 0
        {
            self.feeds.entry(output.node).or_default().push(feed);
        }
    }

    /// Returns the value of each asset, in the order by which the object graph counts them.
    fn read_assets(
        &mut self,
        links: &Links<'a>,
        meta_graph: MessageRef<'a>,
        folder: Option<&ModelFolder>,
    ) -> Vec<Feed> {
        // Without its assets a model only gets more findings.
        let defs = asset_definitions(meta_graph).unwrap_or_else(|error| {
            self.warnings.push(error);
            Vec::new()
        });
        let mut assets = Vec::new();
        for def in &defs {
            let name = text(def.as_view(), "filename");
            let feed = asset_named(name, folder);
            if matches!(feed, Feed::Escaping(_)) {
                let words = format!("the asset `{}` leaves the assets folder", Printable(name));
                self.warnings
                    .push(Error::new(ErrorKind::InvalidValue, words));
            }
            if let Some(info) = message(def.as_view(), "tensor_info") {
                self.feed(links, text(info, "name"), feed.clone());
            }
            assets.push(feed);
        }
        assets
    }

    fn read_object_graph(&mut self, links: &Links<'a>, graph: MessageRef<'a>, assets: &[Feed]) {
        let objects: Vec<_> = messages(graph, "nodes").collect();
        let object_at = |id: i64| objects.get(usize::try_from(id).ok()?).copied();
        let value_of = |id: Value<'_>| {
            let object = object_at(id.as_i64()?)?;
            if let Some(asset) = message(object, "asset") {
                let index = usize::try_from(integer(asset, "asset_file_def_index")).ok()?;
                return assets.get(index).cloned();
            }
            let constant = text(message(object, "constant")?, "operation");
            links.top_level_node(constant).map(Feed::Constant)
        };
        for (name, function) in entries(graph, "concrete_functions") {
            if let Some((body, function)) = links.function(name).zip(function.as_message()) {
                let bound = values(function, "bound_inputs").map(value_of);
                let bound = bound.map(|feed| feed.unwrap_or(Feed::Unknown));
                self.exported.insert(body, bound.collect());
            }
        }

        let mut is_initializer = vec![false; objects.len()];
        for resource in objects.iter().filter(|it| is_set(**it, "resource")) {
            for child in messages(*resource, "children") {
                let id = usize::try_from(integer(child, "node_id")).unwrap_or(usize::MAX);
                let runs = matches!(
                    text(child, "local_name"),
                    "_create_resource" | "_initialize"
                );
                if runs && id < objects.len() {
                    is_initializer[id] = true;
                }
            }
        }
        for (object, is_initializer) in objects.iter().zip(is_initializer) {
            for body in functions_of(*object).filter_map(|name| links.function(name)) {
                self.exported.entry(body).or_default();
                if is_initializer {
                    self.initializers.push(body);
                }
            }
        }
    }
}

/// The names of the concrete functions of a `SavedObject`.
fn functions_of(object: MessageRef<'_>) -> impl Iterator<Item = &str> {
    let traced = message(object, "function").into_iter();
    let bare = message(object, "bare_concrete_function");
    let bare = bare.map(|function| text(function, "concrete_function_name"));
    let traced = traced.flat_map(|function| texts(function, "concrete_functions"));
    traced.chain(bare)
}

fn node_list<'a>(meta_graph: MessageRef<'a>, name: &str) -> Option<MessageRef<'a>> {
    let collections = meta_graph.get("collection_def").ok()?.as_map()?;
    message(collections.get(name)?.as_message()?, "node_list")
}

/// Loaders join an asset's name to the folder without looking at it, on any operating system.
fn asset_named(name: &str, folder: Option<&ModelFolder>) -> Feed {
    let is_absolute = name.starts_with(['/', '\\']) || name.contains(':');
    if is_absolute {
        return Feed::Escaping(name.into());
    }
    let path = format!("assets/{name}");
    if !stays_inside(Path::new(&name.replace('\\', "/"))) {
        return Feed::Escaping(path.into());
    }
    // A symbolic link leads out as well.
    if let Some(folder) = folder.and_then(|folder| folder.path().canonicalize().ok())
        && let Ok(file) = folder.join(&path).canonicalize()
        && !file.starts_with(folder.join("assets"))
    {
        return Feed::Escaping(file.to_string_lossy().into());
    }
    Feed::Asset(path.into())
}
