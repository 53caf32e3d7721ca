//! Converts the value of a cell for a field, or says why the field cannot hold it.

use std::cell::Cell as Flag;

use crate::error::Printable;
use crate::table::cells::Cell;
use crate::table::notes::Notes;
use crate::{Control, Error, ErrorKind, Result};

/// What becomes of a number that a float cannot hold exactly.
pub(super) struct Rounding {
    is_allowed: bool,
    has_happened: Flag<bool>,
}

impl Rounding {
    pub fn new(is_allowed: bool) -> Self {
        Self {
            is_allowed,
            has_happened: Flag::new(false),
        }
    }

    pub fn add_note(&self, column: &str, notes: &Notes) {
        if self.has_happened.get() {
            notes.add_rounding(column);
        }
    }

    fn round(&self, cell: Cell<'_>, target: &str) -> Result<()> {
        if !self.is_allowed {
            let message = format!("a {target} cannot hold {} exactly", describe(cell));
            let error = Error::new(ErrorKind::DataLoss, message);
            return Err(error.pointing_to(Control::Lossy, "{} rounds it"));
        }
        self.has_happened.set(true);
        Ok(())
    }

    pub fn double(&self, cell: Cell<'_>) -> Result<f64> {
        match cell {
            Cell::Double(value) => Ok(value),
            Cell::Float(value) => Ok(value.into()),
            Cell::Int(value) => {
                let nearest = value as f64;
                if nearest as i128 != value {
                    self.round(cell, "double")?;
                }
                Ok(nearest)
            }
            _ => Err(misfit(cell, "a number")),
        }
    }

    pub fn float(&self, cell: Cell<'_>) -> Result<f32> {
        if let Cell::Float(value) = cell {
            return Ok(value);
        }
        let exact = self.double(cell)?;
        let nearest = exact as f32;
        if nearest.is_infinite() && exact.is_finite() {
            return Err(out_of_range(cell, "float"));
        }
        if f64::from(nearest) != exact && !exact.is_nan() {
            self.round(cell, "float")?;
        }
        Ok(nearest)
    }
}

pub(super) fn integer(cell: Cell<'_>) -> Result<i128> {
    match cell {
        Cell::Int(value) => Ok(value),
        Cell::Bool(value) => Ok(value.into()),
        // pandas makes floats of a column of integers as soon as one is missing.
        Cell::Float(value) if value.fract() == 0.0 => Ok(value as i128),
        Cell::Double(value) if value.fract() == 0.0 => Ok(value as i128),
        _ => Err(misfit(cell, "an integer")),
    }
}

pub(super) fn bytes(cell: Cell<'_>) -> Result<&[u8]> {
    match cell {
        Cell::Text(bytes) | Cell::Binary(bytes) => Ok(bytes),
        _ => Err(misfit(cell, "text or bytes")),
    }
}

#[cold]
pub(super) fn misfit(cell: Cell<'_>, expected: &str) -> Error {
    let message = match cell {
        Cell::Null => "this list has a null, which a repeated field cannot hold".to_owned(),
        _ => format!("expected {expected}, found {}", describe(cell)),
    };
    Error::new(ErrorKind::InvalidValue, message)
}

#[cold]
pub(super) fn out_of_range(cell: Cell<'_>, target: impl std::fmt::Display) -> Error {
    let message = format!("{} is out of the range of {target}", describe(cell));
    Error::new(ErrorKind::InvalidValue, message)
}

fn describe(cell: Cell<'_>) -> String {
    match cell {
        Cell::Null => "null".into(),
        Cell::Bool(value) => value.to_string(),
        Cell::Int(value) => value.to_string(),
        Cell::Float(value) => format!("{value:?}"),
        Cell::Double(value) => format!("{value:?}"),
        Cell::Text(text) => format!("the text `{}`", Printable(&String::from_utf8_lossy(text))),
        Cell::Binary(_) => "bytes".into(),
        Cell::List(_) => "a list".into(),
        Cell::Map(_) => "a map".into(),
        Cell::Struct(_) => "a struct".into(),
    }
}
