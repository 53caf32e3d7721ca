//! What makes one type likelier than another before any content is weighed.

use std::path::Path;

use tfproto::MessageType;

/// The types that files usually hold, with the names that TensorFlow gives such files if those do
/// not simply spell the type.
pub const COMMON: [(&str, &[&str]); 25] = [
    ("tensorflow.GraphDef", &[]),
    ("tensorflow.SavedModel", &[]),
    ("tensorflow.MetaGraphDef", &[".meta"]),
    ("tensorflow.ConfigProto", &[]),
    ("tensorflow.Example", &[]),
    ("tensorflow.SequenceExample", &[]),
    ("tensorflow.Event", &["tfevents"]),
    ("tensorflow.Summary", &[]),
    ("tensorflow.RunMetadata", &[]),
    ("tensorflow.StepStats", &[]),
    ("tensorflow.RunOptions", &[]),
    ("tensorflow.RewriterConfig", &[]),
    ("tensorflow.TensorProto", &[]),
    ("tensorflow.OpList", &[]),
    ("tensorflow.KernelList", &[]),
    ("tensorflow.CheckpointState", &[]),
    ("tensorflow.FingerprintDef", &[]),
    ("tensorflow.TrackableObjectGraph", &[]),
    ("tensorflow.GraphDebugInfo", &[]),
    ("tensorflow.CondContextDef", &[]),
    ("tensorflow.WhileContextDef", &[]),
    ("tensorflow.profiler.XSpace", &[".xplane."]),
    (
        "third_party.tensorflow.python.keras.protobuf.SavedMetadata",
        &["keras_metadata"],
    ),
    ("xla.HloModuleProto", &[]),
    ("xla.HloProto", &[]),
];

/// The types that record files usually hold.
pub const COMMON_IN_RECORDS: [&str; 3] = [
    "tensorflow.Example",
    "tensorflow.SequenceExample",
    "tensorflow.Event",
];

/// The type in a `# proto-message:` line among the comments that a text file starts with.
pub fn declared_type(text: &[u8]) -> Option<&str> {
    let lines = text
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    let mut comments = lines.map_while(|line| line.strip_prefix(b"#"));
    let name = comments.find_map(|comment| comment.trim_ascii().strip_prefix(b"proto-message:"))?;
    str::from_utf8(name.trim_ascii()).ok()
}

/// Whether a file is named after a type, as `run_metadata.pb` is. The longer match is the better.
pub fn name_match(file: &str, ty: &MessageType) -> Option<usize> {
    let file = Path::new(file).file_name()?.to_str()?.to_ascii_lowercase();
    let common = COMMON.iter().find(|(name, _)| *name == ty.full_name());
    if let Some(mark) = common.and_then(|(_, marks)| marks.iter().find(|&mark| file.contains(mark)))
    {
        return Some(mark.len());
    }
    let stem = ty.name().trim_end_matches("Proto").trim_end_matches("Def");
    // A single word such as `data` or `model` is in too many names.
    let is_telling = common.is_some() || stem.matches(char::is_uppercase).count() > 1;
    (is_telling
        && file
            .replace(['_', '-'], "")
            .contains(&stem.to_ascii_lowercase()))
    .then_some(stem.len())
}
