//! The flags that `table` and `convert` share for tables.

use std::path::Path;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use tfproto::table::{ColumnType, TableFormat};

use super::format::{FormatName, inner_extension};
use crate::failure::{Failure, Result};

#[derive(clap::Args, Default)]
pub struct ColumnTypes {
    /// The type of a feature's column: int64, float32, string, binary, or a list such as 'int64[]';
    /// repeatable [default: by its values]
    #[arg(long = "column-type", value_name = "NAME=TYPE", value_parser = parse_column_type)]
    pub all: Vec<(String, ColumnType)>,
}

fn parse_column_type(text: &str) -> Result<(String, ColumnType), String> {
    let (name, ty) = text.rsplit_once('=').ok_or("expected NAME=TYPE")?;
    let ty = ty
        .parse()
        .map_err(|error: tfproto::Error| error.to_string())?;
    Ok((name.to_owned(), ty))
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum TableFormatName {
    Csv,
    Jsonl,
    Parquet,
    Arrow,
}

impl From<TableFormatName> for TableFormat {
    fn from(name: TableFormatName) -> Self {
        match name {
            TableFormatName::Csv => Self::Csv,
            TableFormatName::Jsonl => Self::JsonLines,
            TableFormatName::Parquet => Self::Parquet,
            TableFormatName::Arrow => Self::Arrow,
        }
    }
}

/// The format of a table that is written to `path`.
pub fn format_for(path: &Path) -> Result<TableFormat> {
    let format = match inner_extension(path).as_deref() {
        Some("jsonl" | "ndjson") => Some(TableFormat::JsonLines),
        // These are only read: the one has tabs, and the other is a stream.
        Some("tsv" | "arrows") => None,
        _ if path.starts_with("/dev") => Some(TableFormat::Csv),
        _ => TableFormat::of_path(path),
    };
    format.ok_or_else(|| {
        let failure = Failure::new("this name stands for no format that tables are written in");
        let hint = "end it in .parquet, .arrow, .csv or .jsonl, or give the format with --to";
        failure.in_file(path.display()).with_hint(hint)
    })
}

/// A format of `convert`, in which `jsonl` is protobuf's JSON and so no table.
#[derive(Clone, Copy)]
pub enum MessagesOrTable<F> {
    Messages(F),
    Table(TableFormatName),
}

impl<F> MessagesOrTable<F> {
    pub fn messages(self) -> Option<F> {
        match self {
            Self::Messages(format) => Some(format),
            Self::Table(_) => None,
        }
    }

    pub fn table(self) -> Option<TableFormat> {
        match self {
            Self::Messages(_) => None,
            Self::Table(name) => Some(name.into()),
        }
    }
}

impl<F: FormatName> ValueEnum for MessagesOrTable<F> {
    fn value_variants<'a>() -> &'a [Self] {
        use TableFormatName::{Arrow, Csv, Parquet};
        let messages = F::value_variants().iter().cloned().map(Self::Messages);
        // A generic type can have no static of its own, and clap asks only a few times.
        Vec::from_iter(messages.chain([Parquet, Arrow, Csv].map(Self::Table))).leak()
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Messages(format) => format.to_possible_value(),
            Self::Table(name) => name.to_possible_value(),
        }
    }
}
