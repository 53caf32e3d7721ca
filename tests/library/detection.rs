//! How often detection is right, on real messages whose types are known from where they stand.

use std::collections::BTreeMap;
use std::io::Cursor;

use tfproto::open::{Format, OpenOptions};
use tfproto::{DynamicMessage, ErrorKind, Flow, Schema};

use crate::support::fixture;

/// Files that TensorFlow wrote, with their types.
const FILES: [(&str, &str); 12] = [
    ("config.pb", "ConfigProto"),
    ("rewriter_config.pb", "RewriterConfig"),
    ("consts.pb", "GraphDef"),
    ("compat/plain_function.pb", "GraphDef"),
    ("tf2.10/graph.pb", "GraphDef"),
    ("tiny_saved_model/saved_model.pb", "SavedModel"),
    ("control_flow_v1.meta.pb", "MetaGraphDef"),
    ("tf2.10/step_stats.pb", "StepStats"),
    ("example.pb", "Example"),
    ("cond_context_0.pb", "CondContextDef"),
    ("while_context_0.pb", "WhileContextDef"),
    ("object_graph.pb", "TrackableObjectGraph"),
];

fn files() -> impl Iterator<Item = DynamicMessage> {
    FILES.into_iter().map(|(file, name)| {
        let ty = Schema::latest().message(name).unwrap();
        ty.decode(fixture(file)).unwrap()
    })
}

/// The largest message of each type that stands inside those files, unless it is tiny.
fn parts() -> Vec<DynamicMessage> {
    let mut largest: BTreeMap<String, (usize, DynamicMessage)> = BTreeMap::new();
    for file in files() {
        file.walk(|visit| {
            if let Some(part) = visit.value().as_message() {
                let size = part.encode_to_vec().unwrap().len();
                let name = part.message_type().full_name().to_owned();
                if size > largest.get(&name).map_or(100, |(size, _)| *size) {
                    largest.insert(name, (size, part.to_message()));
                }
            }
            Flow::Enter
        });
    }
    largest.into_values().map(|(_, part)| part).collect()
}

fn spelt(message: &DynamicMessage, format: Format) -> Vec<u8> {
    match format {
        Format::Text => message.to_text().into(),
        Format::Json => message.to_json().unwrap().into(),
        _ => message.encode_to_vec().unwrap(),
    }
}

#[derive(Debug, Default)]
struct Score {
    right: usize,
    unsure: Vec<String>,
    wrong: Vec<String>,
}

/// Detects each message without a name to go by.
fn score(messages: impl IntoIterator<Item = DynamicMessage>, format: Format) -> Score {
    let options = OpenOptions::new().with_schema(&Schema::latest());
    let mut score = Score::default();
    for message in messages {
        let ty = message.message_type();
        match options.read(Cursor::new(spelt(&message, format)), "input") {
            Ok(input) if input.message_type().unwrap() == ty && input.format() == format => {
                score.right += 1;
            }
            Ok(input) => score.wrong.push(format!("{ty} as {input:?}")),
            Err(error) if error.kind() == ErrorKind::Unrecognized => {
                score.unsure.push(ty.to_string());
            }
            Err(error) => score.wrong.push(format!("{ty}: {error}")),
        }
    }
    println!("{format}: {score:?}");
    score
}

#[test]
fn every_whole_file_is_detected_in_every_format() {
    for format in [Format::Binary, Format::Text, Format::Json] {
        let score = score(files(), format);
        assert_eq!(score.right, FILES.len(), "{format}: {score:?}");
    }
}

#[test]
fn most_parts_of_files_are_detected_by_their_names_and_none_is_mistaken() {
    for format in [Format::Text, Format::Json] {
        let score = score(parts(), format);
        assert!(score.wrong.is_empty(), "{format}: {score:?}");
        assert!(score.right >= 4 * score.unsure.len(), "{format}: {score:?}");
    }
}

/// Numbers say far less than names, and many inner types have the shape of another.
#[test]
fn binary_parts_are_detected_or_refused_but_hardly_mistaken() {
    let score = score(parts(), Format::Binary);
    assert!(score.right >= score.unsure.len(), "{score:?}");
    assert!(10 * score.wrong.len() <= score.right, "{score:?}");
}

#[test]
fn noise_is_never_a_message() {
    let mut random = fastrand::Rng::with_seed(7);
    let options = OpenOptions::new().with_schema(&Schema::latest());
    for _ in 0..50 {
        let length = random.usize(8..400);
        let noise: Vec<u8> = (0..length).map(|_| random.u8(..)).collect();
        let opened = options.read(Cursor::new(noise.clone()), "input");
        assert!(opened.is_err(), "{noise:?} is {opened:?}");
    }
}
