//! Holds a graph's nodes, function bodies included, against a target's op definitions, and edits
//! the attrs that can be mended.

use std::collections::{HashMap, HashSet};

use super::attrs::{self, brief};
use super::ops::{Ops, in_any_release};
use super::reading::{integer, message, messages, text, values};
use super::{Finding, FindingKind, Releases, Report, Target, Verdict};
use crate::error::Printable;
use crate::message::Quoted;
use crate::{DynamicMessage, MessageMut, MessageRef, Result, Value};

/// Each type that holds nodes, and the fields that lead on to them.
const ROUTES: [(&str, &[&str]); 4] = [
    ("tensorflow.GraphDef", &["node", "library"]),
    ("tensorflow.FunctionDefLibrary", &["function"]),
    ("tensorflow.FunctionDef", &["node_def"]),
    ("tensorflow.NodeDef", &[]),
];

pub(super) fn holds_nodes(type_name: &str) -> bool {
    ROUTES.iter().any(|(name, _)| *name == type_name)
}

/// Checks `root`, which lies at `path`, and gives the edited graph if anything needed editing.
/// `producer` has the ops as whoever wrote the graph knew them.
pub(super) fn adapt(
    root: &DynamicMessage,
    path: String,
    producer: &Ops,
    target: &Target,
    report: &mut Report,
) -> Result<Option<DynamicMessage>> {
    let graph = root.as_view();
    let library = message(graph, "library").unwrap_or(graph);
    let signatures =
        messages(library, "function").filter_map(|function| message(function, "signature"));
    let mut checker = Checker {
        target,
        producer,
        functions: signatures
            .map(|signature| text(signature, "name"))
            .collect(),
        producer_version: message(graph, "versions")
            .map_or(0, |versions| integer(versions, "producer")),
        report,
        root_path: path,
        place: Vec::new(),
        edits: Vec::new(),
        unknown_ops: HashMap::new(),
    };
    if let Some(versions) = message(graph, "versions") {
        checker.versions(versions);
    }
    checker.visit(graph);

    if checker.edits.is_empty() {
        return Ok(None);
    }
    let mut edited = root.clone();
    for Edit { node, attr, value } in checker.edits {
        let mut attrs = node
            .into_iter()
            .try_fold(edited.as_mut(), descend)?
            .into_map_mut("attr")?;
        match value {
            // By way of its bytes, as the definition that it comes from may be of another schema.
            Some(value) => {
                let ty = root.message_type().schema().message(value.type_name())?;
                attrs.insert(attr, ty.decode(value.to_message().encode_to_vec()?)?)?;
            }
            None => drop(attrs.remove(attr)),
        }
    }
    Ok(Some(edited))
}

/// A field, and an index if it is a list.
type Step = (&'static str, Option<usize>);

fn descend(message: MessageMut<'_>, (field, index): Step) -> Result<MessageMut<'_>> {
    match index {
        Some(index) => message.into_list_mut(field)?.into_message_mut(index),
        None => message.into_message_mut(field),
    }
}

/// Sets or removes an attr.
struct Edit<'a> {
    node: Vec<Step>,
    attr: &'a str,
    value: Option<MessageRef<'a>>,
}

struct Checker<'a> {
    target: &'a Target,
    producer: &'a Ops,
    /// A node may call any of these as if it were an op.
    functions: HashSet<&'a str>,
    producer_version: i64,
    report: &'a mut Report,
    root_path: String,
    place: Vec<Step>,
    edits: Vec<Edit<'a>>,
    /// The releases that have each op which the target lacks.
    unknown_ops: HashMap<&'a str, Releases>,
}

impl<'a> Checker<'a> {
    fn versions(&mut self, versions: MessageRef<'_>) {
        let (min_consumer, target) = (integer(versions, "min_consumer"), self.target);
        let mut bad_consumers = values(versions, "bad_consumers")
            .filter_map(Value::as_i64)
            .peekable();
        let Some(version) = target.ops.graph_def_version() else {
            if min_consumer > 0 || bad_consumers.peek().is_some() {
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
            self.note(
                None,
                "versions.min_consumer",
                FindingKind::Unsupported,
                words,
            );
        }
        if bad_consumers.any(|bad| bad == version) {
            let words =
                format!("bad_consumers rules out {target}, which has GraphDef version {version}");
            self.note(
                None,
                "versions.bad_consumers",
                FindingKind::Unsupported,
                words,
            );
        }
    }

    fn visit(&mut self, holder: MessageRef<'a>) {
        let Some((_, fields)) = ROUTES.iter().find(|(name, _)| *name == holder.type_name()) else {
            return;
        };
        if fields.is_empty() {
            return self.node(holder);
        }
        for &field in *fields {
            let listed = messages(holder, field)
                .enumerate()
                .map(|(index, inner)| (Some(index), inner));
            for (index, inner) in listed.chain(message(holder, field).map(|inner| (None, inner))) {
                self.place.push((field, index));
                self.visit(inner);
                self.place.pop();
            }
        }
    }

    fn node(&mut self, node: MessageRef<'a>) {
        let (name, target) = (text(node, "op"), self.target);
        if !target.ops.are_known() {
            return self
                .report
                .skip("ops and attrs, as the target has no op definitions");
        }
        if self.functions.contains(name) {
            return;
        }
        let Some(op) = target.ops.get(name) else {
            return self.unknown_op(node, name);
        };
        if let Some(deprecation) = message(op, "deprecation")
            && let version = integer(deprecation, "version")
            && self.producer_version >= version
        {
            let advice = Printable(text(deprecation, "explanation"));
            let words = format!(
                "op {} was removed in GraphDef version {version}: {advice}",
                Printable(name)
            );
            self.note(Some(node), "op", FindingKind::Unsupported, words);
        }

        let Some(given) = node.get("attr").ok().and_then(Value::as_map) else {
            return;
        };
        for (attr, value) in given
            .iter()
            .filter_map(|(key, value)| key.as_str().zip(value.as_message()))
        {
            // TensorFlow keeps these for its own notes, and no op declares them.
            if attr.starts_with('_') {
                continue;
            }
            match attrs::definition(op, attr) {
                None => self.unknown_attr(node, attr, value),
                Some(definition) => {
                    if let Some(objection) = attrs::objection(definition, value) {
                        self.note_attr(
                            node,
                            attr,
                            FindingKind::Unsupported,
                            format!("{objection} in {target}"),
                        );
                    }
                }
            }
        }
        for definition in
            messages(op, "attr").filter(|definition| !given.contains_key(text(*definition, "name")))
        {
            self.absent_attr(node, definition);
        }
    }

    fn unknown_op(&mut self, node: MessageRef<'a>, name: &'a str) {
        let has_it = |schema: &_| Ops::of(schema).get(name).is_some();
        let releases = self
            .unknown_ops
            .entry(name)
            .or_insert_with(|| Releases::matching(has_it));
        let (kind, words) = match releases.is_empty() {
            true => (
                FindingKind::CustomOp,
                "is custom: no bundled release has it".to_owned(),
            ),
            false => (
                FindingKind::Unsupported,
                format!("is not in {}, only in {releases}", self.target),
            ),
        };
        self.note(
            Some(node),
            "op",
            kind,
            format!("op {} {words}", Printable(name)),
        );
    }

    fn unknown_attr(&mut self, node: MessageRef<'a>, attr: &'a str, value: MessageRef<'_>) {
        // A graph that an old release reads wholly may still be the work of a newer one.
        let name = text(node, "op");
        let mut ops = self
            .producer
            .get(name)
            .into_iter()
            .chain(in_any_release(name).map(|op| op as MessageRef<'_>));
        let default = ops
            .find_map(|op| attrs::definition(op, attr))
            .and_then(|it| message(it, "default_value"));
        let (kind, words) = match default {
            Some(default) if default == value => {
                (FindingKind::Stripped, "it holds its default".to_owned())
            }
            Some(default) => (
                FindingKind::Dropped,
                format!("it differs from its default, {}", brief_attr(default)),
            ),
            None => (FindingKind::Dropped, "it has no known default".to_owned()),
        };
        self.note_attr(
            node,
            attr,
            kind,
            format!("is not in {}, and {words}", self.target),
        );
        self.edits.push(Edit {
            node: self.place.clone(),
            attr,
            value: None,
        });
    }

    /// An attr of the target's op that the node leaves out.
    fn absent_attr(&mut self, node: MessageRef<'a>, definition: MessageRef<'a>) {
        let (attr, target) = (text(definition, "name"), self.target);
        let produced = self
            .producer
            .get(text(node, "op"))
            .and_then(|op| attrs::definition(op, attr));
        match (
            produced.and_then(|it| message(it, "default_value")),
            message(definition, "default_value"),
        ) {
            (Some(old), new) if Some(old) != new => {
                let words = format!(
                    "is unset, which means {}, but not in {target}",
                    brief_attr(old)
                );
                let refused = attrs::objection(definition, old).is_some();
                self.note_attr(
                    node,
                    attr,
                    if refused {
                        FindingKind::Unsupported
                    } else {
                        FindingKind::DefaultWritten
                    },
                    words,
                );
                self.edits.push(Edit {
                    node: self.place.clone(),
                    attr,
                    value: Some(old),
                });
            }
            (None, None) => self.note_attr(
                node,
                attr,
                FindingKind::Unsupported,
                format!("is unset, and {target} requires it"),
            ),
            _ => {}
        }
    }

    fn note_attr(&mut self, node: MessageRef<'_>, attr: &str, kind: FindingKind, words: String) {
        let words = format!(
            "attr {} of {} {words}",
            Printable(attr),
            Printable(text(node, "op"))
        );
        self.note(
            Some(node),
            &format!("attr[{}]", Quoted(attr.as_bytes())),
            kind,
            words,
        );
    }

    fn note(
        &mut self,
        node: Option<MessageRef<'_>>,
        last_step: &str,
        kind: FindingKind,
        message: String,
    ) {
        let steps = self.place.iter().map(|(field, index)| {
            index.map_or(field.to_string(), |index| format!("{field}[{index}]"))
        });
        let root = Some(self.root_path.clone()).filter(|root| !root.is_empty());
        let path = root
            .into_iter()
            .chain(steps)
            .chain([last_step.to_owned()])
            .collect::<Vec<_>>()
            .join(".");
        let is_mended = matches!(kind, FindingKind::Stripped | FindingKind::DefaultWritten);
        let verdict = if is_mended {
            Verdict::Migratable
        } else {
            Verdict::Incompatible
        };
        let node = node.map(|node| text(node, "name").to_owned());
        self.report.add(Finding {
            node,
            ..Finding::new(path, message, kind, verdict)
        });
    }
}

/// What an `AttrValue` holds, without the name of the field that it is in.
fn brief_attr(value: MessageRef<'_>) -> String {
    value
        .fields()
        .next()
        .map_or("empty".to_owned(), |(_, held)| brief(held))
}
