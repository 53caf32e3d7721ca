//! What `inspect` says about a file: what it is, a summary that suits its type, and its size by field.

mod control_flow;
mod events;
mod features;
mod graph;
mod identity;
mod model;
pub mod scalars;
mod series;
mod settings;
mod signature;
mod sizes;
mod steps;
mod wiring;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tfproto::MessageRef;

pub use identity::Identity;
use sizes::Sizes;

use crate::failure::Result;
use crate::render::figures;
use crate::render::page::Page;

/// What there is to say about messages of some type. It keeps none of them, so records can stream past.
trait Summary {
    /// `file` is for warnings.
    fn add(&mut self, message: MessageRef<'_>, file: &str) -> Result<()>;
    /// An object, whose keys join those of the report.
    fn json(&self) -> Value;
    fn print(&self, page: &mut Page);
}

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Model,
    ControlFlow,
    Settings,
    Steps,
    Features,
    Events,
}

impl Topic {
    fn of(file: &Identity) -> Option<Self> {
        let topic = match file.type_name.split_once('.')? {
            ("tensorflow", "StepStats" | "RunMetadata") => return Some(Self::Steps),
            ("tensorflow", "Example" | "SequenceExample") => return Some(Self::Features),
            ("tensorflow", "Event") => return Some(Self::Events),
            ("tensorflow", "SavedModel" | "MetaGraphDef" | "GraphDef") => Self::Model,
            ("tensorflow", "CondContextDef" | "WhileContextDef" | "ControlFlowContextDef") => {
                Self::ControlFlow
            }
            (
                "tensorflow",
                "ConfigProto" | "RewriterConfig" | "GPUOptions" | "GraphOptions" | "RunOptions",
            )
            | ("toco" | "tflite", "TocoFlags" | "ConverterFlags" | "ModelFlags") => Self::Settings,
            _ => return None,
        };
        // These describe one message, and do not add up.
        file.records.is_none().then_some(topic)
    }

    fn summary(self) -> Box<dyn Summary> {
        match self {
            Self::Model => Box::<model::Model>::default(),
            Self::ControlFlow => Box::<control_flow::ControlFlow>::default(),
            Self::Settings => Box::<settings::Settings>::default(),
            Self::Steps => Box::<steps::Steps>::default(),
            Self::Features => Box::<features::Features>::default(),
            Self::Events => Box::<events::Events>::default(),
        }
    }
}

/// The reports on a run of files. Timed steps share one, and so do shards of examples.
#[derive(Default)]
pub struct Reports(Vec<Report>);

pub struct Report {
    files: Vec<Identity>,
    topic: Option<Topic>,
    summary: Option<Box<dyn Summary>>,
    sizes: Sizes,
}

impl Reports {
    /// The report that the messages of `file` are to be added to.
    pub fn begin(&mut self, file: Identity) -> &mut Report {
        let topic = Topic::of(&file);
        let adds_up = matches!(topic, Some(Topic::Steps | Topic::Features));
        let index = self
            .0
            .iter()
            .position(|report| adds_up && report.topic == topic)
            .unwrap_or_else(|| {
                self.0.push(Report {
                    files: Vec::new(),
                    topic,
                    summary: topic.map(Topic::summary),
                    sizes: Sizes::default(),
                });
                self.0.len() - 1
            });
        self.0[index].files.push(file);
        &mut self.0[index]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Report> {
        self.0.iter()
    }
}

impl Report {
    /// Adds a message of the latest file. `binary` is what it was decoded from, if it was.
    pub fn add(&mut self, message: MessageRef<'_>, binary: Option<&[u8]>) -> Result<()> {
        let file = self.files.last_mut().expect("a report begins with a file");
        file.records = file.records.map(|count| count + 1);
        match binary {
            Some(binary) => self.sizes.add(message.message_type(), binary),
            None => self
                .sizes
                .add(message.message_type(), &message.encode_to_vec()?),
        }
        self.summary
            .as_mut()
            .map_or(Ok(()), |summary| summary.add(message, &file.file))
    }

    pub fn json(&self) -> Value {
        let mut report = self
            .summary
            .as_ref()
            .map_or(json!({}), |summary| summary.json());
        let first = &self.files[0];
        report["type"] = json!(first.type_name);
        report["format"] = json!(first.format);
        report["release"] = json!(first.release);
        if let Some(records) = identity::records_in(&self.files) {
            report["records"] = records.into();
        }
        report["files"] = json!(self.files);
        report["unknown_bytes"] = self.sizes.unknown().into();
        report["size_by_field"] = self.sizes.json();
        report
    }

    pub fn print(&self, page: &mut Page) {
        identity::print(&self.files, page);
        if let bytes @ 1.. = self.sizes.unknown() {
            page.fact(
                "unknown",
                &format!("{} in fields that this schema lacks", figures::bytes(bytes)),
            );
        }
        if let Some(summary) = &self.summary {
            summary.print(page);
        }
        self.sizes.print(page);
    }
}

/// JSON has no number for NaN or an infinity, so those are strings, as in ProtoJSON.
fn json_float(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}

/// The entry under `key`, whose text is copied only when it is new.
fn entry<'m, V: Default>(map: &'m mut BTreeMap<String, V>, key: &str) -> &'m mut V {
    if !map.contains_key(key) {
        map.insert(key.to_owned(), V::default());
    }
    map.get_mut(key).expect("it was just inserted")
}
