//! Chooses what to say about each type of message, and which files add up.

use super::control_flow::Context;
use super::settings::settings_in;
use super::sizes::SizeCounter;
use super::{Examples, FileSummary, Model, Summary};
use crate::error::Result;
use crate::logs::Run;
use crate::message::MessageRef;
use crate::profile::{Profile, Timeline};
use crate::schema::MessageType;

/// Summarizes several inputs. Timed steps share one [`Summary`], and so do shards of examples;
/// every other input gets its own.
#[derive(Debug, Default)]
pub struct Summarizer {
    drafts: Vec<Draft>,
    current: usize,
}

impl Summarizer {
    /// A summarizer of no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts on the next file.
    pub fn begin(&mut self, file: FileSummary) {
        let topic = Topic::of_file(&file);
        let shared = |draft: &Draft| draft.topic == topic && topic.spans_files();
        let index = match self.drafts.iter().position(shared) {
            Some(index) => index,
            None => {
                self.drafts.push(Draft::new(&file.message_type, topic));
                self.drafts.len() - 1
            }
        };
        self.drafts[index].summary.files.push(file);
        self.current = index;
    }

    /// Adds a message of the file that was begun last, with its binary form if it came in that.
    pub fn add(&mut self, message: MessageRef<'_>, binary: Option<&[u8]>) -> Result<()> {
        let draft = &mut self.drafts[self.current];
        match binary {
            Some(binary) => draft.add_message(message, binary)?,
            None => draft.add_message(message, &message.encode_to_vec()?)?,
        }
        let file = draft.summary.files.last_mut().expect("a file was begun");
        file.records = file.records.map(|count| count + 1);
        for warning in &mut draft.summary.warnings {
            *warning = warning.clone().in_file(&file.name);
        }
        Ok(())
    }

    /// The summaries, in the order of their first inputs.
    pub fn finish(self) -> Vec<Summary> {
        self.drafts.into_iter().map(Draft::finish).collect()
    }
}

pub(super) fn of_message(message: MessageRef<'_>) -> Result<Summary> {
    let mut draft = Draft::new(&message.message_type(), Topic::of(message.type_name()));
    draft.add_message(message, &message.encode_to_vec()?)?;
    Ok(draft.finish())
}

/// What there is to say about a type, besides the sizes of its fields.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Topic {
    Model,
    ControlFlow,
    Settings,
    Profile,
    Examples,
    Events,
    SizesOnly,
}

impl Topic {
    fn of(type_name: &str) -> Self {
        match type_name.split_once('.').unwrap_or_default() {
            ("tensorflow", "SavedModel" | "MetaGraphDef" | "GraphDef") => Self::Model,
            ("tensorflow", "CondContextDef" | "WhileContextDef" | "ControlFlowContextDef") => {
                Self::ControlFlow
            }
            (
                "tensorflow",
                "ConfigProto" | "RewriterConfig" | "GPUOptions" | "GraphOptions" | "RunOptions",
            ) => Self::Settings,
            ("toco" | "tflite", "TocoFlags" | "ConverterFlags" | "ModelFlags") => Self::Settings,
            ("tensorflow", "StepStats" | "RunMetadata") => Self::Profile,
            ("tensorflow", "Example" | "SequenceExample") => Self::Examples,
            ("tensorflow", "Event") => Self::Events,
            _ => Self::SizesOnly,
        }
    }

    fn of_file(file: &FileSummary) -> Self {
        match Self::of(file.message_type.full_name()) {
            // These describe one message, and do not add up over records.
            Self::Model | Self::ControlFlow | Self::Settings if file.records.is_some() => {
                Self::SizesOnly
            }
            topic => topic,
        }
    }

    fn spans_files(self) -> bool {
        matches!(self, Self::Profile | Self::Examples)
    }
}

/// A summary that messages are still being added to.
#[derive(Debug)]
struct Draft {
    topic: Topic,
    summary: Summary,
    sizes: SizeCounter,
}

impl Draft {
    fn new(message_type: &MessageType, topic: Topic) -> Self {
        let mut summary = Summary::empty(message_type.clone());
        // What adds up is there even if a file turns out to have no records.
        match topic {
            Topic::Profile => summary.profile = Some(Profile::new()),
            Topic::Examples => summary.examples = Some(Examples::default()),
            Topic::Events => summary.events = Some(Run::new()),
            Topic::Model | Topic::ControlFlow | Topic::Settings | Topic::SizesOnly => {}
        }
        Self {
            topic,
            summary,
            sizes: SizeCounter::default(),
        }
    }

    fn add_message(&mut self, message: MessageRef<'_>, binary: &[u8]) -> Result<()> {
        self.sizes.add(message.message_type(), binary);
        let summary = &mut self.summary;
        match self.topic {
            Topic::Model => summary.model = Some(Model::of(message, &mut summary.warnings)?),
            Topic::ControlFlow => {
                summary.control_flow = Some(Vec::from_iter(Context::of(message)?))
            }
            Topic::Settings => summary.settings = Some(settings_in(message)),
            Topic::Profile => {
                // A step without timings needs no warning here, as its profile shows that.
                let timeline = Timeline::from_message(message)?;
                summary.profile.get_or_insert_default().add(&timeline);
            }
            Topic::Examples => summary.examples.get_or_insert_default().add(message)?,
            Topic::Events => summary.events.get_or_insert_default().add(message)?,
            Topic::SizesOnly => {}
        }
        Ok(())
    }

    fn finish(self) -> Summary {
        Summary {
            unknown_bytes: self.sizes.unknown_bytes(),
            sizes: self.sizes.sizes(),
            ..self.summary
        }
    }
}
