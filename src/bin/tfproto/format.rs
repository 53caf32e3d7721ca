//! The formats that `--from` and `--to` name.

use std::path::Path;

use tfproto::{Bytes, DynamicMessage, Error, MessageType};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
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

impl InputFormat {
    /// Whether fields and enum values go by their names, rather than by their numbers.
    pub fn has_names(self) -> bool {
        matches!(self, Self::Text | Self::Json | Self::Jsonl)
    }

    pub fn holds_records(self) -> bool {
        matches!(self, Self::Jsonl | Self::Tfrecord)
    }

    /// Reads one message, or one record, with its warnings. For `Hex` that is the bytes which the digits stand for.
    pub fn read(self, ty: &MessageType, bytes: &Bytes) -> tfproto::Result<(DynamicMessage, Vec<Error>)> {
        match self {
            Self::Binary | Self::Hex | Self::Tfrecord => Ok((ty.decode(bytes.clone())?, Vec::new())),
            Self::Text => ty.parse_text_with_warnings(bytes),
            Self::Json | Self::Jsonl => Ok((ty.parse_json(bytes)?, Vec::new())),
        }
    }

    /// The formats that `bytes` could be in, the likeliest first.
    pub fn guesses(bytes: &[u8]) -> &'static [Self] {
        let start = &bytes[..bytes.len().min(4096)];
        let is_wide =
            matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, _, ..] | [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..]);
        let mut visible = start.iter().filter(|byte| byte.is_ascii_graphic());
        if !is_wide && start.iter().any(|&byte| byte < b' ' && !b"\t\n\x0B\x0C\r".contains(&byte)) {
            &[Self::Binary, Self::Text]
        } else if visible.next() == Some(&b'{') {
            &[Self::Json, Self::Binary]
        } else {
            &[Self::Text, Self::Binary]
        }
    }
}

impl OutputFormat {
    /// Whether the output would garble a terminal.
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Binary | Self::Tfrecord)
    }

    /// The format that a file's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "pb" | "binpb" | "bin" | "meta" => Some(Self::Binary),
            "pbtxt" | "txtpb" | "textproto" | "prototxt" | "pbtext" | "txt" | "config" => Some(Self::Text),
            "json" => Some(Self::Json),
            "hex" => Some(Self::Hex),
            "c" | "h" | "inc" => Some(Self::C),
            "rs" => Some(Self::Rust),
            "go" => Some(Self::Go),
            "java" => Some(Self::Java),
            "py" => Some(Self::Python),
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            "tfrecord" | "tfrecords" | "tfrec" | "record" => Some(Self::Tfrecord),
            _ => None,
        }
    }
}

impl From<InputFormat> for OutputFormat {
    fn from(format: InputFormat) -> Self {
        match format {
            InputFormat::Binary => Self::Binary,
            InputFormat::Text => Self::Text,
            InputFormat::Json => Self::Json,
            InputFormat::Jsonl => Self::Jsonl,
            InputFormat::Hex => Self::Hex,
            InputFormat::Tfrecord => Self::Tfrecord,
        }
    }
}
