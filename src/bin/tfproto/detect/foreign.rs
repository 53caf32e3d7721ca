//! Says in plain words what a file is that turned out to be no message.

use memchr::memmem;
use tfproto::records::starts_with_header;

use super::wire::first_fault;
use crate::failure::Failure;

const UNPACK: &str = "unpack it, and name the file or the SavedModel folder inside";
const DECOMPRESS: &str = "only gzip and zlib are read directly; decompress it first";
const FIND_GRAPH: &str = "the graph is in the saved_model.pb or the .meta file that goes with it";

/// An offset, the bytes there, what they stand for, and what to do.
const SIGNATURES: [(usize, &[u8], &str, Option<&str>); 19] = [
    (
        0,
        b"version https://git-lfs",
        "a Git LFS pointer, not the file that it stands for",
        Some("`git lfs pull` fetches the file"),
    ),
    (
        0,
        b"\x89HDF\r\n\x1A\n",
        "an HDF5 file, such as a Keras .h5 model",
        Some("Keras can load it and export a SavedModel"),
    ),
    (
        0,
        b"PK\x03\x04",
        "a zip archive, such as a .keras, .npz or PyTorch file",
        Some(UNPACK),
    ),
    (0, b"PK\x05\x06", "an empty zip archive", None),
    (
        4,
        b"TFL3",
        "a TensorFlow Lite (TFLite) model, which is a FlatBuffer",
        None,
    ),
    (257, b"ustar", "a tar archive", Some(UNPACK)),
    (0, b"7z\xBC\xAF\x27\x1C", "a 7-Zip archive", Some(UNPACK)),
    (0, b"\xFD7zXZ\0", "compressed with xz", Some(DECOMPRESS)),
    (
        0,
        b"\x28\xB5\x2F\xFD",
        "compressed with Zstandard",
        Some(DECOMPRESS),
    ),
    (4, b"1AY&SY", "compressed with bzip2", Some(DECOMPRESS)),
    (
        0,
        b"\x1F\x8B\x08",
        "compressed twice",
        Some("take one layer off with gunzip"),
    ),
    (0, b"\x93NUMPY", "a NumPy .npy array", None),
    (0, b"GGUF", "a GGUF model", None),
    (4, b"\0\0\0\0{\"", "a safetensors file", None),
    (0, b"\x80\x04\x95", "a Python pickle", None),
    (0, b"\x89PNG\r\n", "a PNG image", None),
    (0, b"\xFF\xD8\xFF", "a JPEG image", None),
    (0, b"%PDF-", "a PDF document", None),
    (0, b"\x7FELF", "a program or a shared library", None),
];

/// How the sorted table ends that a checkpoint's index is.
const TABLE_FOOTER: [u8; 8] = 0xDB47_7524_8B80_FB57_u64.to_le_bytes();

pub fn identify(bytes: &[u8], name: &str) -> Option<Failure> {
    if bytes.is_empty() {
        return Some(
            Failure::new("this is empty")
                .with_hint("with --type it is read as a message with no field set"),
        );
    }
    let (what, hint) = by_signature(bytes)
        .or_else(|| markup(bytes))
        .or_else(|| without_signature(bytes, name))?;
    Some(Failure {
        hints: hint.into_iter().map(String::from).collect(),
        ..Failure::new(format!("this is {what}"))
    })
}

type Identity = (&'static str, Option<&'static str>);

fn by_signature(bytes: &[u8]) -> Option<Identity> {
    let found = SIGNATURES.iter().find(|(at, signature, ..)| {
        bytes
            .get(*at..)
            .is_some_and(|rest| rest.starts_with(signature))
    });
    found.map(|&(.., what, hint)| (what, hint))
}

fn markup(bytes: &[u8]) -> Option<Identity> {
    let start = super::outline::start_of(bytes)
        .trim_ascii_start()
        .to_ascii_lowercase();
    let has = |tag: &str| start.starts_with(b"<") && memmem::find(&start, tag.as_bytes()).is_some();
    if ["<!doctype html", "<html", "<head", "<body"]
        .into_iter()
        .any(has)
    {
        Some((
            "an HTML page",
            Some(
                "a download may have saved the page about the file; look for a link to the raw file",
            ),
        ))
    } else {
        has("<?xml").then_some((
            "an XML document",
            Some("a download that failed may have saved the server's answer"),
        ))
    }
}

fn without_signature(bytes: &[u8], name: &str) -> Option<Identity> {
    if bytes.ends_with(&TABLE_FOOTER) {
        return Some((
            "the index of a checkpoint, which is a table of its tensors",
            Some(FIND_GRAPH),
        ));
    }
    let checkpoint_data = (
        "the data file of a checkpoint, which holds the raw values of variables",
        Some(FIND_GRAPH),
    );
    if name
        .rsplit_once(".data-")
        .is_some_and(|(_, shard)| shard.contains("-of-"))
    {
        return Some(checkpoint_data);
    }
    first_fault(bytes)?;
    if bytes.windows(12).take(1 << 20).any(starts_with_header) {
        let hint = "`tfproto records salvage` keeps the whole records";
        Some(("a TFRecord file whose start is damaged", Some(hint)))
    } else if memmem::find(bytes, b"/.ATTRIBUTES/VARIABLE_VALUE").is_some()
        && !starts_as_message(bytes)
    {
        Some(checkpoint_data)
    } else {
        is_floats(bytes).then_some((
            "raw numbers, as in the data file of a checkpoint",
            Some(FIND_GRAPH),
        ))
    }
}

/// A model or an object graph that is cut off also holds the keys of a checkpoint.
fn starts_as_message(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0x08, 0x01, 0x12, ..]
            | [0x0A, ..]
            | [b'\t'..=b'~', b'\t'..=b'~', b'\t'..=b'~', b'\t'..=b'~', ..]
    )
}

/// Whether the start reads as 32-bit floats of the size that weights have.
fn is_floats(bytes: &[u8]) -> bool {
    let floats = || {
        bytes
            .as_chunks()
            .0
            .iter()
            .take(256)
            .map(|&float| f32::from_le_bytes(float).abs())
    };
    let is_text = bytes
        .iter()
        .take(1024)
        .all(|byte| (b'\t'..=b'~').contains(byte));
    !is_text
        && floats().any(|float| float > 0.0)
        && floats().all(|float| float == 0.0 || (1e-9..1e4).contains(&float))
}
