//! Which format an output gets where `--to` does not say.

use std::path::Path;

use tfproto::open::{Format, Input};

use super::format::{OutputFormat, inner_extension};
use crate::failure::{Failure, Result};
use crate::terminal::report;

/// Extensions that promise a format which no command writes a message in.
const FOREIGN_EXTENSIONS: [&str; 30] = [
    "arrow",
    "avro",
    "bz2",
    "ckpt",
    "csv",
    "dot",
    "h5",
    "hdf5",
    "html",
    "jpg",
    "keras",
    "npy",
    "npz",
    "onnx",
    "parquet",
    "pdf",
    "pkl",
    "png",
    "proto",
    "pt",
    "pth",
    "safetensors",
    "svg",
    "tflite",
    "toml",
    "xml",
    "yaml",
    "yml",
    "zip",
    "zst",
];

/// What a command writes where nothing else decides.
#[derive(Clone, Copy, PartialEq)]
pub enum Fallback {
    /// The command's usual format. If that is text, a file gets it with a note.
    Usual(OutputFormat),
    /// The format of the input.
    Unchanged(OutputFormat),
    /// A value on each line, which is text, and also a CSV file of one column.
    Lines,
}

impl Fallback {
    pub fn format(self) -> OutputFormat {
        match self {
            Self::Usual(format) | Self::Unchanged(format) => format,
            Self::Lines => OutputFormat::Text,
        }
    }
}

/// The input that an output is made from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub input: &'a Input,
    pub is_replaced: bool,
}

/// The format for the file `path`, by the first of these rules that applies.
pub fn choose(path: &Path, origin: Option<Origin<'_>>, fallback: Fallback) -> Result<OutputFormat> {
    if let Some(format) = OutputFormat::of_path(path) {
        return Ok(format);
    }
    // Records as text could not be read back.
    if let Some(Origin { input, is_replaced }) = origin
        && input.format().holds_records()
    {
        if is_replaced {
            return Ok(input.format().into());
        }
        if Format::is_shard_name(path) && foreign_extension(path).is_none() {
            return Ok(OutputFormat::Tfrecord);
        }
    }
    if let Some(extension) = foreign_extension(path)
        && (fallback, extension) != (Fallback::Lines, "csv")
    {
        // An `.onnx` file that was read with its schema is a message like any other.
        let input = origin.map(|origin| origin.input);
        let is_alike = |input: &&Input| foreign_extension(input.name().as_ref()) == Some(extension);
        return match input.filter(is_alike) {
            Some(input) => Ok(input.format().into()),
            None => Err(refuse(path, extension)),
        };
    }
    let is_device = path.starts_with("/dev") || path.starts_with("/proc");
    if fallback == Fallback::Usual(OutputFormat::Text) && !is_device {
        report::note(format!(
            "{} gets text, as its name stands for no format; --to chooses another",
            path.display()
        ));
    }
    Ok(fallback.format())
}

fn foreign_extension(path: &Path) -> Option<&'static str> {
    let extension = inner_extension(path)?;
    FOREIGN_EXTENSIONS.into_iter().find(|it| *it == extension)
}

fn refuse(path: &Path, extension: &str) -> Failure {
    let message = format!("this command does not write .{extension} files");
    let mut failure = Failure::new(message).in_file(path.display());
    if matches!(extension, "npy" | "npz" | "safetensors") {
        failure = failure.with_hint("`tfproto tensor` exports tensors");
    }
    if matches!(extension, "arrow" | "csv" | "parquet") {
        failure = failure.with_hint("`tfproto table` writes tables");
    }
    failure.with_hint("to write a message under this name all the same, give its format with --to")
}
