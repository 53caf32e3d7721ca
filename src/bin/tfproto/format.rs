//! The formats that `--from` and `--to` name.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum InputFormat {
    Binary,
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum OutputFormat {
    Binary,
    Text,
    Json,
}

impl InputFormat {
    /// Whether fields and enum values go by their names, rather than by their numbers.
    pub fn has_names(self) -> bool {
        matches!(self, Self::Text | Self::Json)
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
    /// The format that a file's extension stands for.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "pb" | "binpb" | "bin" | "meta" => Some(Self::Binary),
            "pbtxt" | "txtpb" | "textproto" | "prototxt" | "pbtext" | "txt" | "config" => Some(Self::Text),
            "json" => Some(Self::Json),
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
        }
    }
}
