//! The words for an input whose type cannot be told.

use tfproto::MessageType;

use super::Sample;
use super::outline::Outline;
use super::wire::first_fault;
use crate::failure::Failure;
use crate::format::InputFormat;
use crate::render::figures::grouped;
use crate::terminal::printable::printable;

const MOST_LISTED: usize = 8;
const OWN_SCHEMA: &str =
    "if the type is not TensorFlow's own, give its .proto files or descriptors with --schema";

/// Names that start well-known files of other projects, and where their schemas are.
const OTHER_PROJECTS: [(&[&str], &str); 2] = [
    (
        &["train_config", "train_input_reader", "eval_config", "item"],
        "this looks like a file of the Object Detection API; give its object_detection/protos folder with --schema",
    ),
    (
        &[
            "model_config_list",
            "max_batch_size",
            "batch_timeout_micros",
            "prometheus_config",
            "platform_configs",
        ],
        "this looks like a file of TensorFlow Serving; give the tensorflow-serving-api wheel with --schema",
    ),
];

pub fn explain(
    sample: Sample<'_>,
    outlines: &[Outline<'_>],
    candidates: &[&MessageType],
) -> Failure {
    let subject = if sample.format.holds_records() {
        "the type of its records"
    } else {
        "its type"
    };
    let untold = |why: &str| Failure::new(format!("{subject} cannot be told: {why}"));
    if let Some(outline) = outlines
        .first()
        .filter(|outline| outline.fault.is_some() || candidates.is_empty())
    {
        return of_names(outline, sample.format, untold);
    }
    let fault = sample
        .messages
        .first()
        .filter(|_| outlines.is_empty())
        .and_then(|bytes| first_fault(bytes));
    match (candidates, fault) {
        _ if sample.messages.is_empty() => untold("there is no whole record"),
        _ if sample.messages.iter().all(|bytes| bytes.is_empty()) => {
            untold("no field is set").with_hint("name it with --type")
        }
        (_, Some(_)) if sample.format.holds_records() => {
            Failure::new("its records are not protobuf messages")
                .with_hint("`tfproto records` counts and verifies records whatever they hold")
        }
        (_, Some(offset)) => Failure::new(format!(
            "this is not a protobuf message, or it is damaged: no whole field starts at byte {}",
            grouped(offset as u64)
        )),
        ([], None) => untold("it is protobuf, but no known type fits it")
            .with_hint(OWN_SCHEMA)
            .with_hint("`tfproto show` prints its fields by number"),
        ([only], None) => untold(&format!("{only} fits, but that may be chance"))
            .with_hint(format!("if that is right, say so with --type {only}"))
            .with_hint(OWN_SCHEMA),
        _ => untold(&format!("{} types fit", candidates.len()))
            .with_hint(format!(
                "choose with --type: {}",
                listed(candidates.iter().map(ToString::to_string).collect())
            ))
            .with_hint(OWN_SCHEMA),
    }
}

fn of_names(
    outline: &Outline<'_>,
    format: InputFormat,
    untold: impl Fn(&str) -> Failure,
) -> Failure {
    if let Some((line, culprit)) = outline.fault {
        let format = if format == InputFormat::Text {
            "the text format"
        } else {
            "JSON"
        };
        return Failure::new(format!(
            "this is not a protobuf message in {format}: line {line} has {}",
            quoted(culprit)
        ));
    }
    let mut names = Vec::new();
    for name in outline.entries.iter().map(|entry| entry.name) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    if names.is_empty() {
        return untold("it has no fields").with_hint("name it with --type");
    }
    let project = OTHER_PROJECTS
        .iter()
        .find(|(marks, _)| marks.iter().any(|mark| names.contains(&mark.as_bytes())));
    let fields = listed(names.into_iter().map(quoted).collect());
    untold(&format!("no known type fits its fields ({fields})"))
        .with_hint(project.map_or(OWN_SCHEMA, |(_, hint)| hint))
        .with_hint("with --type, the error says which field does not fit")
}

fn quoted(text: &[u8]) -> String {
    format!(
        "`{}`",
        printable(&String::from_utf8_lossy(&text[..text.len().min(40)]))
    )
}

fn listed(items: Vec<String>) -> String {
    match items.split_at_checked(MOST_LISTED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
