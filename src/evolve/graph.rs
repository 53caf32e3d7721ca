//! Checks a graph's nodes, function bodies included, against a target's op definitions, and edits
//! the attrs that can be repaired.

use std::collections::{HashMap, HashSet};

use super::harmless::{self, is_harmless_attr};
use super::{Finding, FindingKind, Releases, Report, Target, Verdict};
use crate::error::Printable;
use crate::graph::attrs::{self, brief};
use crate::graph::reading::{integer, message, messages, text, values};
use crate::graph::wiring::join;
use crate::graph::{Function, Graph, Node, OpDefs, Place};
use crate::{DynamicMessage, MessageRef, Result, Value};

/// Checks `root`, which lies at `path`, and gives the edited graph if anything needed editing.
/// `producer` has the ops as whoever wrote the graph knew them.
pub(super) fn adapt(
    root: &DynamicMessage,
    path: String,
    producer: &OpDefs,
    target: &Target,
    report: &mut Report,
) -> Result<Option<DynamicMessage>> {
    let Some(graph) = Graph::rooted_at(root.as_view()) else {
        return Ok(None);
    };
    let mut adapter = Adapter {
        target,
        producer,
        functions: graph.functions().map(Function::name).collect(),
        producer_version: graph.producer(),
        report,
        root_path: path,
        edits: Vec::new(),
        unknown_ops: HashMap::new(),
    };
    if let Some(versions) = graph.versions() {
        adapter.versions(versions);
    }
    for node in graph.nodes() {
        adapter.node(node);
    }

    if adapter.edits.is_empty() {
        return Ok(None);
    }
    let mut edited = root.clone();
    for edit in adapter.edits {
        edit.apply(&mut edited)?;
    }
    Ok(Some(edited))
}

/// Sets an attr, or without a value removes it.
struct Edit<'a> {
    node: Place,
    attr: &'a str,
    value: Option<MessageRef<'a>>,
}

impl Edit<'_> {
    fn apply(self, root: &mut DynamicMessage) -> Result<()> {
        let schema = root.message_type().schema().clone();
        let mut attrs = self.node.find_mut(root.as_mut())?.into_map_mut("attr")?;
        let Some(value) = self.value else {
            attrs.remove(self.attr);
            return Ok(());
        };
        // By way of its bytes, as the definition that it comes from may be of another schema.
        let bytes = value.to_message().encode_to_vec()?;
        let value = schema.message(value.type_name())?.decode(bytes)?;
        attrs.insert(self.attr, value)?;
        Ok(())
    }
}

struct Adapter<'a> {
    target: &'a Target,
    producer: &'a OpDefs,
    /// A node may call any of these as if it were an op.
    functions: HashSet<&'a str>,
    producer_version: i64,
    report: &'a mut Report,
    root_path: String,
    edits: Vec<Edit<'a>>,
    /// The releases that have each op which the target lacks.
    unknown_ops: HashMap<&'a str, Releases>,
}

impl<'a> Adapter<'a> {
    fn versions(&mut self, versions: MessageRef<'_>) {
        let target = self.target;
        let min_consumer = integer(versions, "min_consumer");
        let bad_consumers = values(versions, "bad_consumers").filter_map(Value::as_i64);
        let bad_consumers: Vec<_> = bad_consumers.collect();
        let Some(version) = target.ops.graph_def_version() else {
            if min_consumer > 0 || !bad_consumers.is_empty() {
                self.report.skip(
                    "min_consumer and bad_consumers, as the target's GraphDef version is not known",
                );
            }
            return;
        };
        if min_consumer > version {
            let words = format!(
                "min_consumer is {min_consumer}, but {target} has GraphDef version {version}"
            );
            let finding = self.finding("versions.min_consumer", FindingKind::Unsupported, words);
            self.report.add(finding);
        }
        if bad_consumers.contains(&version) {
            let words =
                format!("bad_consumers rules out {target}, which has GraphDef version {version}");
            let finding = self.finding("versions.bad_consumers", FindingKind::Unsupported, words);
            self.report.add(finding);
        }
    }

    fn node(&mut self, node: Node<'a>) {
        let target = self.target;
        if !target.ops.are_known() {
            self.report
                .skip("ops and attrs, as the target has no op definitions");
            return;
        }
        if self.functions.contains(node.op()) {
            return;
        }
        let Some(op) = target.ops.get(node.op()) else {
            return self.unknown_op(node);
        };
        if target.ops.needs_gpu_build(node.op()) {
            let words = "needs a GPU build".to_owned();
            self.note_op(node, FindingKind::GpuOp, words);
        }
        self.deprecation(node, op);

        for (attr, value) in node.attrs() {
            // TensorFlow keeps these for its own notes, and no op declares them.
            if attr.starts_with('_') {
                continue;
            }
            let Some(definition) = attrs::definition(op, attr) else {
                self.unknown_attr(node, attr, value);
                continue;
            };
            // A type that no op allows is a fault of wiring, and is reported as that.
            if let Some(objection) = attrs::objection(definition, value)
                && attrs::invalid_type_in(value).is_none()
            {
                let words = format!("{objection} in {target}");
                self.note_attr(node, attr, FindingKind::Unsupported, words);
            }
        }
        for definition in messages(op, "attr") {
            if node.attr(text(definition, "name")).is_none() {
                self.absent_attr(node, definition);
            }
        }
    }

    /// A removed op is refused only in graphs that were written after its removal.
    fn deprecation(&mut self, node: Node<'a>, op: MessageRef<'_>) {
        let Some(deprecation) = message(op, "deprecation") else {
            return;
        };
        let version = integer(deprecation, "version");
        if self.producer_version >= version {
            let advice = Printable(text(deprecation, "explanation"));
            let words = format!("was removed in GraphDef version {version}: {advice}");
            self.note_op(node, FindingKind::Unsupported, words);
        }
    }

    fn unknown_op(&mut self, node: Node<'a>) {
        let name = node.op();
        let releases = self
            .unknown_ops
            .entry(name)
            .or_insert_with(|| Releases::matching(|schema| OpDefs::of(schema).get(name).is_some()));
        if releases.is_empty() {
            let words = "is custom: no bundled release has it".to_owned();
            self.note_op(node, FindingKind::CustomOp, words);
        } else {
            let words = format!("is not in {}, only in {releases}", self.target);
            self.note_op(node, FindingKind::Unsupported, words);
        }
    }

    /// An attr that the node sets, and that the target's op does not have.
    fn unknown_attr(&mut self, node: Node<'a>, attr: &'a str, value: MessageRef<'_>) {
        let (kind, reason) = match self.default_of(node.op(), attr) {
            Some(default) if default == value => {
                (FindingKind::Stripped, "it holds its default".to_owned())
            }
            _ if is_harmless_attr(node.op(), attr) => {
                (FindingKind::Stripped, harmless::REASON.to_owned())
            }
            Some(default) => (
                FindingKind::Dropped,
                format!("it differs from its default, {}", brief_attr(default)),
            ),
            None => (FindingKind::Dropped, "it has no known default".to_owned()),
        };
        let words = format!("is not in {}, and {reason}", self.target);
        self.note_attr(node, attr, kind, words);
        self.edits.push(Edit {
            node: node.place(),
            attr,
            value: None,
        });
    }

    /// The default that an attr has for the graph's producer, or else in the newest release that
    /// has the attr: a graph that an old release reads entirely may still come from a newer one.
    fn default_of(&self, op: &str, attr: &str) -> Option<MessageRef<'a>> {
        let produced = self.producer.get(op);
        let definition = produced
            .and_then(|op| attrs::definition(op, attr))
            .or_else(|| OpDefs::in_any_release(op).find_map(|op| attrs::definition(op, attr)));
        message(definition?, "default_value")
    }

    /// An attr of the target's op that the node leaves out.
    fn absent_attr(&mut self, node: Node<'a>, definition: MessageRef<'a>) {
        let target = self.target;
        let attr = text(definition, "name");
        let produced = self.producer.get(node.op());
        let old_default = produced
            .and_then(|op| attrs::definition(op, attr))
            .and_then(|definition| message(definition, "default_value"));
        let new_default = message(definition, "default_value");

        let Some(old_default) = old_default else {
            if new_default.is_none() {
                let words = format!("is unset, and {target} requires it");
                self.note_attr(node, attr, FindingKind::Unsupported, words);
            }
            return;
        };
        if Some(old_default) == new_default {
            return;
        }
        let kind = match attrs::objection(definition, old_default) {
            Some(_) => FindingKind::Unsupported,
            None => FindingKind::DefaultWritten,
        };
        let meaning = brief_attr(old_default);
        let words = format!("is unset, which means {meaning}, but not in {target}");
        self.note_attr(node, attr, kind, words);
        self.edits.push(Edit {
            node: node.place(),
            attr,
            value: Some(old_default),
        });
    }

    fn note_op(&mut self, node: Node<'_>, kind: FindingKind, words: String) {
        let words = format!("op {} {words}", Printable(node.op()));
        self.note(node, "op", kind, words);
    }

    fn note_attr(&mut self, node: Node<'_>, attr: &str, kind: FindingKind, words: String) {
        let op = Printable(node.op());
        let words = format!("attr {} of {op} {words}", Printable(attr));
        self.note(node, &attrs::path_of(attr), kind, words);
    }

    fn note(&mut self, node: Node<'_>, field: &str, kind: FindingKind, words: String) {
        let mut finding = self.finding(&node.place().path_to(field), kind, words);
        finding.node = Some(node.name().to_owned());
        self.report.add(finding);
    }

    /// A finding at `path` inside the graph.
    fn finding(&self, path: &str, kind: FindingKind, words: String) -> Finding {
        let path = join(&self.root_path, path);
        let verdict = match kind {
            FindingKind::Stripped | FindingKind::DefaultWritten => Verdict::Migratable,
            FindingKind::GpuOp => Verdict::Compatible,
            _ => Verdict::Incompatible,
        };
        Finding::new(path, words, kind, verdict)
    }
}

/// What an `AttrValue` holds, without the name of the field that it is in.
fn brief_attr(value: MessageRef<'_>) -> String {
    match value.fields().next() {
        Some((_, held)) => brief(held),
        None => "empty".to_owned(),
    }
}
