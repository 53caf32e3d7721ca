//! Reads CSV as people and their programs save it.

mod cell;
mod guess;
mod parse;
mod rows;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef};

pub use self::cell::csv_cell;
pub(super) use self::cell::quoted;
use self::cell::{Look, without_apostrophe};
use self::guess::{Guess, ListsGuess};
use self::parse::CellParser;
use self::rows::{Row, Rows, TextCell};
use super::{BATCH_BYTES, Batches, Storage};
use crate::error::{Count, Printable};
use crate::table::builder::{Builder, Layout};
use crate::table::example_tags::{ExampleTags, FEATURE_LISTS};
use crate::table::notes::Notes;
use crate::table::{ColumnType, arrow_error, layout};
use crate::{Error, ErrorKind, MessageType, Result};

const HEADER_HINT: &str =
    "the first line has to name the columns, with no title or comment above it";

pub(in crate::table) struct CsvFile {
    storage: Storage,
    header: Header,
    /// The columns that have a name, as text.
    pub schema: SchemaRef,
}

/// The name of each column, which may be empty.
#[derive(Clone)]
struct Header(Vec<String>);

impl Header {
    fn new(row: &Row) -> Result<Self> {
        let name = |cell: TextCell<'_>| {
            let text = if cell.is_quoted {
                cell.text
            } else {
                cell.text.trim()
            };
            without_apostrophe(text).to_owned()
        };
        let header = Self(row.cells().map(name).collect());
        // Columns may be called 0, 1, 2, but hardly 0.5.
        let is_value = |cell: &TextCell<'_>| {
            cell.text.contains('.') && matches!(Look::of(cell.text), Look::Float)
        };
        if let Some(cell) = row.cells().find(is_value) {
            let message = format!(
                "`{}` is a number, and no name for a column",
                Printable(cell.text)
            );
            return Err(row
                .blame(Error::new(ErrorKind::Syntax, message))
                .with_hint(HEADER_HINT));
        }
        Ok(header)
    }

    /// The cells of `row` that are under a name.
    fn named_cells<'r>(&self, row: &'r Row) -> Result<impl Iterator<Item = TextCell<'r>>> {
        let names = &self.0;
        let malformed = |message| Err(row.blame(Error::new(ErrorKind::Syntax, message)));
        if row.len() < names.len() {
            return malformed(format!(
                "it has {} of the header's {} cells",
                row.len(),
                names.len()
            ));
        }
        // The row labels of pandas and R come first, and have no name.
        for (index, cell) in row.cells().enumerate().skip(1) {
            if names.get(index).is_none_or(String::is_empty) && !cell.text.trim().is_empty() {
                let text = Printable(cell.text);
                let error = malformed(format!("cell {}, `{text}`, is under no name", index + 1));
                return error.map_err(|error| {
                    error
                        .with_hint(HEADER_HINT)
                        .adding_hint("text with a separator in it needs quotes")
                });
            }
        }
        let cells = row.cells().zip(names);
        Ok(cells
            .filter(|(_, name)| !name.is_empty())
            .map(|(cell, _)| cell))
    }
}

impl CsvFile {
    pub fn open(storage: Storage) -> Result<Self> {
        let header = match Rows::new(&storage)?.next_row()? {
            Some(row) => Header::new(row)?,
            None => Header(Vec::new()),
        };
        let names = header.0.iter().filter(|name| !name.is_empty());
        let fields: Vec<_> = names
            .map(|name| Field::new(name, DataType::Utf8, true))
            .collect();
        if fields.is_empty() {
            let error = Error::new(ErrorKind::Syntax, "this CSV file has no header");
            return Err(error.with_hint(HEADER_HINT));
        }
        Ok(Self {
            storage,
            header,
            schema: Arc::new(Schema::new(fields)),
        })
    }

    /// The rows under the header.
    fn rows(&self) -> Result<Rows> {
        let mut rows = Rows::new(&self.storage)?;
        rows.next_row()?;
        Ok(rows)
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.schema.fields().iter().map(|field| field.name())
    }

    pub fn count_rows(&self) -> Result<u64> {
        let mut rows = self.rows()?;
        let mut count = 0;
        while rows.next_row()?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    pub fn into_batches(
        self,
        ty: &MessageType,
        given: &BTreeMap<String, ColumnType>,
        notes: &Notes,
    ) -> Result<Batches> {
        let types = match ExampleTags::of(ty) {
            Some(tags) if !self.has_fields_of_example()? => {
                self.feature_types(tags, given, notes)?
            }
            _ => self.field_types(ty)?,
        };
        if self.header.0[0].is_empty() {
            notes.add("left out the first column, which has no name".into());
        }
        let fields = self
            .names()
            .zip(types)
            .map(|(name, ty)| Field::new(name, ty, true));
        let rows = self.rows()?;
        let parser = |_| CellParser {
            takes_decimal_commas: rows.delimiter == b';',
            has_rounded: false,
        };
        let mut reader = BatchReader {
            schema: Arc::new(Schema::new(Vec::from_iter(fields))),
            parsers: self.names().map(parser).collect(),
            rows,
            header: self.header,
            notes: notes.clone(),
        };
        Ok(Box::new(std::iter::from_fn(move || {
            reader.read().transpose()
        })))
    }

    /// Whether Examples were written with a column for each field, and not for each feature.
    fn has_fields_of_example(&self) -> Result<bool> {
        let is_field =
            |name: &String| ["features", "context", FEATURE_LISTS].contains(&name.as_str());
        let is_map = |cell: TextCell<'_>| {
            [r#"{"feature":{"#, r#"{"feature_list":{"#]
                .iter()
                .any(|start| cell.text.starts_with(start))
        };
        Ok(self.names().all(is_field)
            && self
                .rows()?
                .next_row()?
                .is_some_and(|row| row.cells().any(is_map)))
    }

    /// A column that is no field stays text, to be refused or dropped as in any other table.
    fn field_types(&self, ty: &MessageType) -> Result<Vec<DataType>> {
        let columns = layout::columns_of(ty)?;
        let type_of = |name: &String| match layout::field_named(ty.def(), name) {
            Some(field) => columns[usize::from(field.index)].data_type().clone(),
            None => DataType::Utf8,
        };
        Ok(self.names().map(type_of).collect())
    }

    /// Takes a pass over the file.
    fn feature_types(
        &self,
        tags: ExampleTags,
        given: &BTreeMap<String, ColumnType>,
        notes: &Notes,
    ) -> Result<Vec<DataType>> {
        let is_lists = |name: &str| name == FEATURE_LISTS && tags.sequence.is_some();
        let mut guesses: Vec<_> = self.names().map(|_| Guess::default()).collect();
        let mut lists = ListsGuess::default();
        let mut rows = self.rows()?;
        while let Some(row) = rows.next_row()? {
            let columns = self.names().zip(&mut guesses);
            for (cell, (name, guess)) in self.header.named_cells(row)?.zip(columns) {
                if is_lists(name) {
                    lists.add(cell.text);
                } else {
                    guess.add(cell, row.line);
                }
            }
        }
        let type_of = |(name, guess): (&String, Guess)| match given.get(name) {
            _ if is_lists(name) => Ok(lists.data_type(given)),
            Some(ty) => Ok(ty.data_type()),
            None => Ok(guess.column_type(name, notes)?.data_type()),
        };
        self.names().zip(guesses).map(type_of).collect()
    }
}

struct BatchReader {
    schema: SchemaRef,
    header: Header,
    rows: Rows,
    parsers: Vec<CellParser>,
    notes: Notes,
}

impl BatchReader {
    fn read(&mut self) -> Result<Option<RecordBatch>> {
        let fields = self.schema.fields();
        let mut columns: Vec<_> = fields
            .iter()
            .map(|field| Builder::nullable(field.data_type()))
            .collect();
        let has_numbers = columns
            .iter()
            .any(|it| matches!(it.layout(), Layout::Bits32 | Layout::Bits64));
        let mut count = 0;
        let mut size = 0;
        while size < BATCH_BYTES
            && let Some(row) = self.rows.next_row()?
        {
            // From a writer that quotes even numbers, quotes around nothing do not mean empty text.
            let quotes_all = has_numbers && row.cells().all(|cell| cell.is_quoted);
            for (place, mut cell) in self.header.named_cells(row)?.enumerate() {
                cell.is_quoted &= !quotes_all;
                let pushed = self.parsers[place].push(cell, &mut columns[place]);
                pushed.map_err(|error| row.blame(error).within(Printable(fields[place].name())))?;
            }
            count += 1;
            size += row.size();
        }
        if count == 0 {
            self.add_notes();
            return Ok(None);
        }
        let arrays = columns.into_iter().map(|column| column.finish(count));
        let batch = RecordBatch::try_new(Arc::clone(&self.schema), arrays.collect::<Result<_>>()?);
        batch.map(Some).map_err(arrow_error)
    }

    fn add_notes(&self) {
        match self.rows.blank_rows {
            0 => {}
            1 => self.notes.add("passed over a row without values".into()),
            count => self
                .notes
                .add(format!("passed over {} rows without values", Count(count))),
        }
        for (field, parser) in self.schema.fields().iter().zip(&self.parsers) {
            if parser.has_rounded {
                self.notes.add_rounding(field.name());
            }
        }
    }
}
