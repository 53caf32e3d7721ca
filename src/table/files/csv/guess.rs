//! Finds the type of a feature from the cells of its column.

use std::collections::BTreeMap;

use arrow_schema::{DataType, Field};
use serde_json::Value as Json;

use super::cell::Look;
use super::rows::TextCell;
use crate::error::{Count, Printable};
use crate::table::ColumnType;
use crate::table::column_type::{Element, Nesting};
use crate::table::notes::Notes;
use crate::{Control, Error, ErrorKind, Result};

/// A cell to show in a message.
struct Instance {
    line: u64,
    text: String,
}

impl Instance {
    fn note(slot: &mut Option<Self>, line: u64, text: &str) {
        slot.get_or_insert_with(|| Self {
            line,
            text: Printable(text).to_string(),
        });
    }
}

/// The narrowest type that holds some values, in the order of widening.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Items {
    #[default]
    Integers,
    Floats,
    Texts,
}

impl Items {
    fn add(&mut self, json: &Json) {
        let own = match json {
            Json::Array(items) => return items.iter().for_each(|item| self.add(item)),
            Json::Number(number) if number.is_f64() => Self::Floats,
            Json::String(text) if matches!(text.as_str(), "NaN" | "inf" | "-inf") => Self::Floats,
            Json::String(_) | Json::Object(_) => Self::Texts,
            _ => Self::Integers,
        };
        *self = own.max(*self);
    }

    fn column_type(self, nesting: Nesting) -> ColumnType {
        let element = match self {
            Self::Integers => Element::Int64,
            Self::Floats => Element::Float32,
            Self::Texts => Element::String,
        };
        ColumnType { element, nesting }
    }
}

#[derive(Default)]
pub(super) struct Guess {
    has_numbers: bool,
    has_lists: bool,
    items: Items,
    text: Option<Instance>,
    comma: Option<Instance>,
    missing: Option<Instance>,
    /// A cell with spaces around it, and no quotes to say that they are meant.
    padded: Option<Instance>,
}

impl Guess {
    pub fn add(&mut self, cell: TextCell<'_>, line: u64) {
        if !cell.is_quoted && cell.text.trim() != cell.text {
            Instance::note(&mut self.padded, line, cell.text);
        }
        let cell = cell.text;
        match Look::of(cell) {
            Look::Blank => {}
            Look::Bool(_) | Look::Integer => self.has_numbers = true,
            Look::Float => {
                self.has_numbers = true;
                self.items = self.items.max(Items::Floats);
            }
            Look::List(items) => {
                self.has_lists = true;
                items.iter().for_each(|item| self.items.add(item));
            }
            Look::Missing => Instance::note(&mut self.missing, line, cell),
            Look::NumberWithComma => Instance::note(&mut self.comma, line, cell),
            Look::Text => Instance::note(&mut self.text, line, cell),
        }
    }

    pub fn column_type(&self, name: &str, notes: &Notes) -> Result<ColumnType> {
        let name = Printable(name);
        let has_others = self.has_numbers || self.has_lists;
        if let Some(Instance { line, text }) = &self.text {
            if let Some(Instance { line, .. }) = self.padded {
                let line = Count(line);
                notes.add(format!(
                    "spaces around the text in `{name}` are kept, as on line {line}"
                ));
            }
            // Python's lists and NumPy's arrays are printed in brackets, but are no JSON.
            let is_in_brackets = text.starts_with('[') && text.ends_with(']');
            if has_others || self.comma.is_some() || is_in_brackets {
                let line = Count(*line);
                notes.add(format!("`{name}` is read as text, as line {line} has `{text}`, which is no number and no list in JSON"));
            }
            return Ok(Items::Texts.column_type(Nesting::Scalar));
        }
        if let Some(Instance { line, text }) = &self.comma {
            let message = format!(
                "line {}: `{text}` in `{name}` may be a number with a comma, or text",
                Count(*line)
            );
            let hint = "write numbers as 1234.5, or give the column's type with {}: \
                        string, or float32 for decimal commas in a file with semicolons";
            return Err(
                Error::new(ErrorKind::InvalidValue, message).pointing_to(Control::ColumnType, hint)
            );
        }
        if !has_others {
            return Ok(Items::Texts.column_type(Nesting::Scalar));
        }
        if let Some(Instance { text, .. }) = &self.missing {
            notes.add(format!("`{text}` in `{name}` counts as missing"));
        }
        let nesting = if self.has_lists {
            Nesting::List
        } else {
            Nesting::Scalar
        };
        Ok(self.items.column_type(nesting))
    }
}

/// For the column of feature lists, whose cells are objects.
#[derive(Default)]
pub(super) struct ListsGuess(BTreeMap<String, Items>);

impl ListsGuess {
    /// What is no object is refused later, as the rows are read.
    pub fn add(&mut self, cell: &str) {
        let lists: BTreeMap<String, Json> = serde_json::from_str(cell).unwrap_or_default();
        for (name, steps) in lists {
            self.0.entry(name).or_default().add(&steps);
        }
    }

    pub fn data_type(&self, given: &BTreeMap<String, ColumnType>) -> DataType {
        let field = |(name, items): (&String, &Items)| {
            let guessed = items.column_type(Nesting::ListOfLists);
            let element = given.get(name).unwrap_or(&guessed).element;
            Field::new(name, ColumnType { element, ..guessed }.data_type(), true)
        };
        DataType::Struct(self.0.iter().map(field).collect())
    }
}
