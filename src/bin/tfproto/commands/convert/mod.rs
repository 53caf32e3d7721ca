//! `tfproto convert`.

mod messages;
mod shards;
mod tables;

use std::path::PathBuf;

use tfproto::table::{Scan, TableFormat};

use self::tables::TableInput;
use super::Outcome;
use super::table::Inputs;
use crate::args::format::{InputFormat, OutputFormat};
use crate::args::input::{InputArgs, Selection, name_of};
use crate::args::output::OutputArgs;
use crate::args::table::{ColumnTypes, MessagesOrTable, format_for};
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub struct Convert {
    /// Files, which may be compressed; a SavedModel folder; Parquet, Arrow or CSV tables;
    /// shards of records or of a table (a folder, a pattern or NAME@N); or `-` for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    input: InputArgs<MessagesOrTable<InputFormat>>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: OutputArgs<MessagesOrTable<OutputFormat>>,
    #[command(flatten)]
    tables: TableArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tables")]
struct TableArgs {
    /// Spread the records of tables over N files, named as in OUT-00000-of-00008.tfrecord
    #[arg(long, value_name = "N", requires = "output", value_parser = clap::value_parser!(u32).range(1..100_000))]
    shards: Option<u32>,
    #[command(flatten)]
    column_types: ColumnTypes,
}

/// The flags, with the formats of tables taken out.
struct Conversion {
    files: Vec<PathBuf>,
    input: InputArgs,
    selection: Selection,
    output: OutputArgs,
    tables: TableArgs,
}

impl Convert {
    pub fn run(self) -> Result<Outcome> {
        let from = self.input.from;
        let to = self.output.to;
        let conversion = Conversion {
            files: self.files,
            input: self
                .input
                .with_format(from.and_then(MessagesOrTable::messages)),
            selection: self.selection,
            output: self
                .output
                .with_format(to.and_then(MessagesOrTable::messages)),
            tables: self.tables,
        };
        let table_output = match (to, conversion.output.destination().path()) {
            (Some(format), _) => format.table(),
            (None, Some(path)) if TableFormat::of_path(path).is_some() => Some(format_for(path)?),
            (None, _) => None,
        };
        match (conversion.table_inputs(from)?, table_output) {
            (Some(inputs), None) => conversion.read_tables(&inputs)?,
            (Some(_), Some(_)) => {
                return Err(Failure::new(
                    "a table is converted to records, and not to another table",
                ));
            }
            (None, _) if conversion.tables.shards.is_some() => {
                let failure =
                    Failure::new("--shards spreads the rows of tables, and no input is one");
                return Err(failure.with_hint(
                    "`tfproto table --rows . -o all.parquet` makes one that has all of the records",
                ));
            }
            (None, Some(format)) => conversion.write_table(format)?,
            (None, None) if !conversion.tables.column_types.all.is_empty() => {
                return Err(Failure::new(
                    "--column-type needs a table, as the input or the output",
                ));
            }
            (None, None) => conversion.convert_messages()?,
        }
        Ok(Outcome::Success)
    }
}

impl Conversion {
    /// The inputs, if they are tables.
    fn table_inputs(
        &self,
        from: Option<MessagesOrTable<InputFormat>>,
    ) -> Result<Option<Vec<TableInput>>> {
        let named = from.map(MessagesOrTable::table);
        if named == Some(None) {
            return Ok(None);
        }
        let mut tables = Vec::new();
        let mut other = None;
        for file in &self.files {
            match TableInput::find(file, named.flatten())? {
                Some(table) => tables.push(table),
                None => other = other.or(Some(file)),
            }
        }
        match other {
            None => Ok(Some(tables)),
            Some(_) if tables.is_empty() => Ok(None),
            Some(file) => {
                Err(Failure::new("this is no table, unlike another input").in_file(name_of(file)))
            }
        }
    }

    fn write_table(&self, format: TableFormat) -> Result<()> {
        let inputs = Inputs {
            files: &self.files,
            args: &self.input,
            selection: &self.selection,
            column_types: &self.tables.column_types,
        };
        let builder = Scan::builder().lossy(self.output.lossy);
        inputs.write(builder, format, self.output.destination())
    }
}
