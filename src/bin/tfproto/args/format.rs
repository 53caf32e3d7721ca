//! The formats that `--from` and `--to` name.

use std::path::Path;

use tfproto::open::Format;
use tfproto::records::Compression;

/// What a `--from` or a `--to` can take.
pub trait FormatName: clap::ValueEnum + Send + Sync + 'static {}

impl<F: clap::ValueEnum + Send + Sync + 'static> FormatName for F {}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum InputFormat {
    Binary,
    Text,
    Json,
    Jsonl,
    Hex,
    Tfrecord,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum OutputFormat {
    Binary,
    Text,
    Json,
    Jsonl,
    Tfrecord,
    Hex,
    C,
    Rust,
    Go,
    Java,
    Python,
}

impl OutputFormat {
    /// Whether the output would garble a terminal.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Binary | Self::Tfrecord)
    }

    /// Whether it has a way to keep several messages apart.
    pub fn holds_several(self) -> bool {
        matches!(self, Self::Text | Self::Jsonl | Self::Tfrecord)
    }

    /// The format that a file's name stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match inner_extension(path).as_deref() {
            Some("c" | "h" | "inc") => Some(Self::C),
            Some("rs") => Some(Self::Rust),
            Some("go") => Some(Self::Go),
            Some("java") => Some(Self::Java),
            Some("py") => Some(Self::Python),
            _ => Format::of_path(path).map(Self::from),
        }
    }
}

impl From<InputFormat> for Format {
    fn from(format: InputFormat) -> Self {
        match format {
            InputFormat::Binary => Self::Binary,
            InputFormat::Text => Self::Text,
            InputFormat::Json => Self::Json,
            InputFormat::Jsonl => Self::JsonLines,
            InputFormat::Hex => Self::Hex,
            InputFormat::Tfrecord => Self::TfRecord,
        }
    }
}

impl From<Format> for OutputFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Binary => Self::Binary,
            Format::Json => Self::Json,
            Format::JsonLines => Self::Jsonl,
            Format::Hex => Self::Hex,
            Format::TfRecord => Self::Tfrecord,
            // Any message can be written as text.
            _ => Self::Text,
        }
    }
}

/// A file's extension in lower case, or the one before that of a compression.
pub fn inner_extension(path: &Path) -> Option<String> {
    let uncompressed = match Compression::of_path(path) {
        Compression::None => path,
        _ => Path::new(path.file_stem()?),
    };
    Some(uncompressed.extension()?.to_str()?.to_ascii_lowercase())
}
