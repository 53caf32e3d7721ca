//! The formats that tables are stored in.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::records::{Compression, starts_with_header};

pub(super) const ARROW_FILE_MARK: &[u8] = b"ARROW1";

/// How a table is stored.
///
/// ```
/// use tfproto::table::TableFormat;
///
/// assert_eq!(TableFormat::of_path("train.csv.gz"), Some(TableFormat::Csv));
/// assert_eq!(TableFormat::of_path("train.tfrecord"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TableFormat {
    /// Apache Parquet. It is written with Snappy.
    Parquet,
    /// Arrow's IPC format, also called Feather. It is written as a file, and read as a stream too.
    Arrow,
    /// Values with commas between them, under a header. Lists and structs are JSON.
    Csv,
    /// An object for each row, with numbers as numbers and text as text. It is only written.
    JsonLines,
}

impl TableFormat {
    /// The format that a file's name stands for. That is never [`JsonLines`](Self::JsonLines), as
    /// `.jsonl` also stands for messages in protobuf's JSON.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let mut path = path.as_ref();
        if Compression::of_path(path) != Compression::None {
            path = Path::new(path.file_stem()?);
        }
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "parquet" | "parq" | "pq" => Some(Self::Parquet),
            "arrow" | "arrows" | "feather" | "ipc" => Some(Self::Arrow),
            "csv" | "tsv" => Some(Self::Csv),
            _ => None,
        }
    }

    /// The format of a file that holds a table, by its first bytes or else by its name.
    pub fn of_file(path: impl AsRef<Path>) -> Option<Self> {
        let path = path.as_ref();
        let mut start = Vec::new();
        // Looking at a pipe would use its bytes up. A failure comes again when the file is read.
        if path.is_file() {
            _ = File::open(path).and_then(|file| file.take(12).read_to_end(&mut start));
        }
        if starts_with_header(&start) {
            None
        } else if start.starts_with(b"PAR1\x15") {
            Some(Self::Parquet)
        } else if start.starts_with(ARROW_FILE_MARK) {
            Some(Self::Arrow)
        } else {
            Self::of_path(path)
        }
    }
}

/// The format's usual name, such as `Parquet`.
impl fmt::Display for TableFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Parquet => "Parquet",
            Self::Arrow => "Arrow",
            Self::Csv => "CSV",
            Self::JsonLines => "JSON Lines",
        })
    }
}
