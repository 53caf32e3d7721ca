//! Says in plain words what a file is that turned out to be no message.

use std::path::Path;

use memchr::memmem;

use super::fields::first_fault;
use super::outline::start_of;
use super::unrecognized;
use crate::checkpoint::{Checkpoint, PathKind};
use crate::records::{first_header, snappy};
use crate::wire::read_varint;
use crate::{Control, Error, ErrorKind};

const UNPACK: &str = "unpack it, and name the file or the SavedModel folder inside";
const DECOMPRESS: &str = "only gzip and zlib are read directly; decompress it first";
const READ_VARIABLES: &str = "{} reads the variables";
const CONVERT_TABLE: &str = "`tfproto convert` makes records of it, with --from if it is a pipe";
const FIND_GRAPH: &str = "the graph is in the saved_model.pb or the .meta file that goes with it";

/// Bytes that mark a kind of file.
struct Signature {
    offset: usize,
    bytes: &'static [u8],
    kind: &'static str,
    advice: Option<&'static str>,
}

const fn signature(bytes: &'static [u8], kind: &'static str) -> Signature {
    Signature {
        offset: 0,
        bytes,
        kind,
        advice: None,
    }
}

impl Signature {
    const fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    const fn advising(self, advice: &'static str) -> Self {
        Self {
            advice: Some(advice),
            ..self
        }
    }

    fn is_in(&self, bytes: &[u8]) -> bool {
        let rest = bytes.get(self.offset..);
        rest.is_some_and(|rest| rest.starts_with(self.bytes))
    }
}

const SIGNATURES: &[Signature] = &[
    signature(
        b"version https://git-lfs",
        "a Git LFS pointer, not the file that it stands for",
    )
    .advising("`git lfs pull` fetches the file"),
    signature(
        b"\x89HDF\r\n\x1A\n",
        "an HDF5 file, such as a Keras .h5 model",
    )
    .advising("Keras can load it and export a SavedModel"),
    signature(
        b"PK\x03\x04",
        "a zip archive, such as a .keras, .npz or PyTorch file",
    )
    .advising(UNPACK),
    signature(b"PK\x05\x06", "an empty zip archive"),
    signature(
        b"TFL3",
        "a TensorFlow Lite (TFLite) model, which is a FlatBuffer",
    )
    .at(4),
    signature(b"ustar", "a tar archive")
        .at(257)
        .advising(UNPACK),
    signature(b"7z\xBC\xAF\x27\x1C", "a 7-Zip archive").advising(UNPACK),
    signature(b"\xFD7zXZ\0", "compressed with xz").advising(DECOMPRESS),
    signature(b"\x28\xB5\x2F\xFD", "compressed with Zstandard").advising(DECOMPRESS),
    signature(b"1AY&SY", "compressed with bzip2")
        .at(4)
        .advising(DECOMPRESS),
    signature(b"\x1F\x8B\x08", "compressed twice").advising("take one layer off with gunzip"),
    signature(
        b"\xFF\x06\0\0sNaPpY",
        "compressed in Snappy's stream format",
    )
    .advising(DECOMPRESS),
    signature(b"PAR1\x15", "a Parquet table").advising(CONVERT_TABLE),
    signature(b"ARROW1", "an Arrow table").advising(CONVERT_TABLE),
    signature(b"\x93NUMPY", "a NumPy .npy array"),
    signature(b"GGUF", "a GGUF model"),
    signature(b"\0\0\0\0{\"", "a safetensors file").at(4),
    signature(b"\x80\x04\x95", "a Python pickle"),
    signature(b"\x89PNG\r\n", "a PNG image"),
    signature(b"\xFF\xD8\xFF", "a JPEG image"),
    signature(b"%PDF-", "a PDF document"),
    signature(b"\x7FELF", "a program or a shared library"),
];

/// How the sorted table ends that a checkpoint's index is.
const TABLE_FOOTER: [u8; 8] = 0xDB47_7524_8B80_FB57_u64.to_le_bytes();

pub fn identify(bytes: &[u8], name: &str) -> Option<Error> {
    if bytes.is_empty() {
        let advice = "with {} it is read as a message with no field set";
        return Some(this_is("empty").pointing_to(Control::Type, advice));
    }
    by_signature(bytes)
        .or_else(|| snappy::refuse_hadoop(bytes))
        .or_else(|| markup(bytes))
        .or_else(|| without_signature(bytes, name))
}

fn this_is(kind: &str) -> Error {
    unrecognized(format!("this is {kind}"))
}

fn by_signature(bytes: &[u8]) -> Option<Error> {
    let signature = SIGNATURES.iter().find(|signature| signature.is_in(bytes))?;
    let error = this_is(signature.kind);
    Some(match signature.advice {
        Some(advice) => error.with_hint(advice),
        None => error,
    })
}

fn markup(bytes: &[u8]) -> Option<Error> {
    let start = start_of(bytes).trim_ascii_start().to_ascii_lowercase();
    if !start.starts_with(b"<") {
        return None;
    }
    let has = |tag: &&str| memmem::find(&start, tag.as_bytes()).is_some();
    if ["<!doctype html", "<html", "<head", "<body"]
        .iter()
        .any(has)
    {
        let advice =
            "a download may have saved the page about the file; look for a link to the raw file";
        return Some(this_is("an HTML page").with_hint(advice));
    }
    if has(&"<?xml") {
        let advice = "a download that failed may have saved the server's answer";
        return Some(this_is("an XML document").with_hint(advice));
    }
    None
}

fn without_signature(bytes: &[u8], name: &str) -> Option<Error> {
    const CHECKPOINT_DATA: &str =
        "the data file of a checkpoint, which holds the raw values of variables";
    let of_checkpoint = |kind| Some(not_a_message(kind));
    if bytes.ends_with(&TABLE_FOOTER) {
        if starts_as_v1_checkpoint(bytes) {
            return of_checkpoint("a V1 checkpoint, which is a table of tensors");
        }
        return of_checkpoint("the index of a checkpoint, which is a table of its tensors");
    }
    let shard = name.rsplit_once(".data-").map(|(_, shard)| shard);
    if shard.is_some_and(|shard| shard.contains("-of-")) {
        return of_checkpoint(CHECKPOINT_DATA);
    }

    // The signs that follow are too weak for data that is well-formed protobuf.
    first_fault(bytes)?;
    if first_header(&bytes[..bytes.len().min(1 << 20)]).is_some() {
        let error = this_is("a TFRecord file whose start is damaged");
        return Some(error.pointing_to(Control::Salvage, "{} keeps the whole records"));
    }
    if memmem::find(bytes, b"/.ATTRIBUTES/VARIABLE_VALUE").is_some() && !starts_as_message(bytes) {
        return of_checkpoint(CHECKPOINT_DATA);
    }
    if starts_as_weights(bytes) {
        return of_checkpoint("raw numbers, as in the data file of a checkpoint");
    }
    None
}

/// The error for a checkpoint or a part of one, where a message was asked for.
fn not_a_message(kind: &str) -> Error {
    this_is(kind)
        .pointing_to(Control::Variables, READ_VARIABLES)
        .adding_hint(FIND_GRAPH)
}

/// Says what reads `path` if it names a checkpoint, and has failed to open before its content
/// could show that: as a prefix, as a folder, or by its size.
pub fn point_to_variables(error: Error, path: &Path) -> Error {
    let is_identified = path.is_file() && error.kind() == ErrorKind::Unrecognized;
    match Checkpoint::detect(path) {
        Some(PathKind::Checkpoint) if !path.exists() => {
            not_a_message("the prefix of a checkpoint").in_file(path.display())
        }
        Some(PathKind::Checkpoint | PathKind::TrainingFolder) if !is_identified => {
            error.pointing_to(Control::Variables, READ_VARIABLES)
        }
        _ => error,
    }
}

/// The first row of its table has an empty key, and a value that starts with a message. An index
/// has a number there.
fn starts_as_v1_checkpoint(bytes: &[u8]) -> bool {
    let value = read_varint(bytes, 2).and_then(|(_, start)| bytes.get(start));
    bytes.starts_with(&[0, 0]) && value == Some(&0x0A)
}

/// A model or an object graph that is cut off also holds the keys of a checkpoint.
fn starts_as_message(bytes: &[u8]) -> bool {
    const SAVED_MODEL: &[u8] = b"\x08\x01\x12";
    const OBJECT_GRAPH: &[u8] = b"\x0A";
    let is_text = bytes.get(..4).is_some_and(is_ascii_text);
    is_text || bytes.starts_with(SAVED_MODEL) || bytes.starts_with(OBJECT_GRAPH)
}

/// Whether the start reads as 32-bit floats of the size that weights have.
fn starts_as_weights(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1024)];
    let (floats, _) = start.as_chunks();
    let sizes = || floats.iter().map(|&it| f32::from_le_bytes(it).abs());
    !is_ascii_text(start)
        && sizes().any(|size| size > 0.0)
        && sizes().all(|size| size == 0.0 || (1e-9..1e4).contains(&size))
}

fn is_ascii_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| (b'\t'..=b'~').contains(byte))
}
