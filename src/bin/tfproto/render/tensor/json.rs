//! What `tensor --json` prints.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use tfproto::checkpoint::Checkpoint;
use tfproto::tensor::{Statistics, Tensor, TensorType};

use super::Row;
use crate::failure::Result;

#[derive(Serialize)]
struct Report<'a> {
    /// The prefix, which for a training folder says which checkpoint was read.
    checkpoint: Option<String>,
    tensors: Vec<Item<'a>>,
}

#[derive(Serialize)]
struct Item<'a> {
    name: &'a str,
    kind: &'static str,
    variable_name: Option<&'a str>,
    #[serde(flatten)]
    tensor_type: TensorType,
    bytes: Option<u64>,
    #[serde(flatten)]
    figures: Option<Figures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Values<'a>>,
}

#[derive(Serialize)]
struct Figures {
    min: Option<f64>,
    max: Option<f64>,
    mean: Option<f64>,
    nan: u64,
    inf: u64,
}

/// The elements in row-major order, which are not gathered in memory.
struct Values<'a>(&'a Tensor);

pub fn write(checkpoint: Option<&Checkpoint>, rows: &[Row<'_>], out: &mut dyn Write) -> Result<()> {
    let report = Report {
        checkpoint: checkpoint.map(|it| it.prefix().display().to_string()),
        tensors: rows.iter().map(Item::of).collect(),
    };
    serde_json::to_writer_pretty(&mut *out, &report).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

impl<'a> Item<'a> {
    fn of(row: &'a Row<'_>) -> Self {
        let statistics = row.statistics.as_ref();
        Self {
            name: row.weight.name(),
            kind: match row.weight.entry() {
                Some(_) => "variable",
                None => "constant",
            },
            variable_name: row.variable_name(),
            tensor_type: row.weight.tensor_type(),
            bytes: row.size,
            figures: statistics.map(|statistics| Figures::of(statistics.as_ref())),
            values: row.values.as_ref().map(Values),
        }
    }
}

impl Figures {
    fn of(statistics: Option<&Statistics>) -> Self {
        Self {
            min: statistics.and_then(Statistics::min),
            max: statistics.and_then(Statistics::max),
            mean: statistics.and_then(Statistics::mean),
            nan: statistics.map_or(0, Statistics::nans),
            inf: statistics.map_or(0, Statistics::infinities),
        }
    }
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(tensor) = self;
        serializer.collect_seq((0..tensor.elements()).map(|index| tensor.get(index)))
    }
}
