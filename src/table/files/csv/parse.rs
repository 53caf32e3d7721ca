//! Reads the text of cells as the values of a column.

use std::borrow::Cow;

use arrow_schema::DataType;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value as Json;

use super::cell::{Look, without_apostrophe};
use super::rows::TextCell;
use crate::error::Printable;
use crate::table::builder::{Builder, Layout};
use crate::{Error, ErrorKind, Kind, Result};

#[derive(Default)]
pub(super) struct CellParser {
    pub takes_decimal_commas: bool,
    /// Whether a number had more digits than its float keeps.
    pub has_rounded: bool,
}

impl CellParser {
    pub fn push(&mut self, cell: TextCell<'_>, column: &mut Builder) -> Result<()> {
        if cell.text.is_empty() && !cell.is_quoted {
            column.push_absent();
            return Ok(());
        }
        if column.layout() == Layout::Bytes {
            return self.push_scalar(without_apostrophe(cell.text), column);
        }
        let is_nested = matches!(column.layout(), Layout::List | Layout::Struct);
        let text = cell.text.trim();
        match Look::of(text) {
            Look::Blank | Look::Missing => column.push_absent(),
            Look::List(items) => self.push_json(&Json::Array(items), column)?,
            _ if is_nested && text.starts_with(['[', '{']) => {
                let json = serde_json::from_str(text).map_err(|_| expected("JSON", text))?;
                self.push_json(&json, column)?;
            }
            // A single value stands for a list of one.
            _ if column.layout() == Layout::List => self.push(cell, column.push_list())?,
            Look::NumberWithComma if self.takes_decimal_commas => {
                let pushed = self.push_scalar(&text.replace(',', "."), column);
                pushed.map_err(|_| expected(kind_of(column.data_type()), text))?;
            }
            _ => self.push_scalar(text, column)?,
        }
        Ok(())
    }

    fn push_json(&mut self, json: &Json, column: &mut Builder) -> Result<()> {
        match (json, column.data_type().clone()) {
            (Json::Null, _) => column.push_absent(),
            (Json::Array(elements), DataType::List(_)) => {
                let items = column.push_list();
                for element in elements {
                    self.push_json(element, items)?;
                }
            }
            (Json::Object(object), DataType::Map(..)) => {
                let entries = column.push_list();
                for (key, value) in object {
                    let entry = entries.push_struct();
                    self.push_scalar(key, &mut entry[0])?;
                    self.push_json(value, &mut entry[1])?;
                }
            }
            (Json::Object(object), DataType::Struct(fields)) => {
                let row = column.len();
                let members = column.push_struct();
                for (name, value) in object {
                    let Some((place, _)) = fields.find(name) else {
                        let message = format!("there is no field `{}`", Printable(name));
                        let names = fields.iter().map(|field| field.name().as_str());
                        return Err(
                            Error::new(ErrorKind::UnknownName, message).suggesting(name, names)
                        );
                    };
                    members[place].seek(row);
                    let pushed = self.push_json(value, &mut members[place]);
                    pushed.map_err(|error| error.within(Printable(name)))?;
                }
            }
            (Json::Array(_) | Json::Object(_), other) => {
                return Err(expected(kind_of(&other), &json.to_string()));
            }
            (scalar, _) => {
                let text = scalar
                    .as_str()
                    .map_or_else(|| Cow::Owned(scalar.to_string()), Cow::Borrowed);
                self.push_scalar(&text, column)?;
            }
        }
        Ok(())
    }

    fn push_scalar(&mut self, text: &str, column: &mut Builder) -> Result<()> {
        let bits = match column.data_type() {
            DataType::Utf8 => {
                column.push_bytes(text.as_bytes());
                return Ok(());
            }
            DataType::Binary => {
                let bytes = STANDARD
                    .decode(text)
                    .map_err(|_| expected("bytes in base64", text))?;
                column.push_bytes(&bytes);
                return Ok(());
            }
            DataType::Float32 => self.float(text).map(|float| float.to_bits().into()),
            DataType::Float64 => double(text).map(f64::to_bits),
            DataType::Boolean => integer(text, Kind::Uint32).filter(|&bits| bits <= 1),
            DataType::Int32 => integer(text, Kind::Int32),
            DataType::Int64 => integer(text, Kind::Int64),
            DataType::UInt32 => integer(text, Kind::Uint32),
            DataType::UInt64 => integer(text, Kind::Uint64),
            _ => None,
        };
        column.push_bits(bits.ok_or_else(|| expected(kind_of(column.data_type()), text))?);
        Ok(())
    }

    fn float(&mut self, text: &str) -> Option<f32> {
        let exact = double(text)?;
        let nearest = text.parse().unwrap_or(exact as f32);
        if !self.has_rounded && f64::from(nearest) != exact && exact.is_finite() {
            // No float is 0.1, but nothing is lost if the nearest one is printed so.
            self.has_rounded = nearest.to_string().parse() != Ok(exact);
        }
        (nearest.is_finite() == exact.is_finite()).then_some(nearest)
    }
}

fn double(text: &str) -> Option<f64> {
    let Ok(number) = text.parse::<f64>() else {
        return bool(text).map(f64::from);
    };
    let overflows = number.is_infinite() && text.contains(|it: char| it.is_ascii_digit());
    (!overflows).then_some(number)
}

fn integer(text: &str, kind: Kind) -> Option<u64> {
    // pandas writes integers so if their column has a gap.
    let digits = text.strip_suffix(".0").unwrap_or(text);
    kind.integer_bits(digits.parse().ok().or_else(|| bool(text).map(i128::from))?)
}

fn bool(text: &str) -> Option<bool> {
    match Look::of(text) {
        Look::Bool(value) => Some(value),
        _ => None,
    }
}

fn kind_of(data_type: &DataType) -> &'static str {
    match data_type {
        DataType::Boolean => "true or false",
        DataType::Int32 => "an int32",
        DataType::Int64 => "an int64",
        DataType::UInt32 => "a uint32",
        DataType::UInt64 => "a uint64",
        DataType::Float32 => "a float",
        DataType::Float64 => "a double",
        DataType::List(_) => "a list",
        DataType::Map(..) | DataType::Struct(_) => "an object",
        _ => "text",
    }
}

fn expected(what: &str, found: &str) -> Error {
    let message = format!("expected {what}, found `{}`", Printable(found));
    Error::new(ErrorKind::InvalidValue, message)
}
