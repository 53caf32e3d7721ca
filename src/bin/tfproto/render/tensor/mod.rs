//! Tensors for people and for programs: a table of them, or the values of one.

pub mod grid;
pub mod json;

use tfproto::tensor::{Statistics, Tensor};
use tfproto::weights::Weight;

use super::figures::{self, counted, grouped};
use super::page::{Column, Page, Table};
use crate::terminal::destination::Destination;

/// One tensor of a [`listing`].
pub struct Row<'a> {
    pub weight: &'a Weight<'a>,
    /// The bytes that its elements take, if that is known.
    size: Option<u64>,
    /// Set if they were asked for, and then `None` for a tensor without numbers.
    pub statistics: Option<Option<Statistics>>,
    /// Set if they are to be part of the JSON.
    pub values: Option<Tensor>,
}

impl<'a> Row<'a> {
    pub fn new(weight: &'a Weight<'a>, size: Option<u64>) -> Self {
        Self {
            weight,
            size,
            statistics: None,
            values: None,
        }
    }

    fn variable_name(&self) -> Option<&str> {
        self.weight.entry()?.variable_name()
    }

    /// Cells that are empty in every row take no room.
    fn cells(&self) -> [String; 10] {
        let ty = self.weight.tensor_type();
        let statistics = self.statistics.as_ref().and_then(Option::as_ref);
        let number = |of: fn(&Statistics) -> Option<f64>| {
            let number = statistics.and_then(of);
            number.map(figures::rounded).unwrap_or_default()
        };
        let count =
            |of: fn(&Statistics) -> u64| statistics.map(of).map(grouped).unwrap_or_default();
        [
            self.size.map(figures::bytes).unwrap_or_default(),
            ty.dtype().to_string(),
            ty.shape().to_string(),
            number(Statistics::min),
            number(Statistics::max),
            number(Statistics::mean),
            count(Statistics::nans),
            count(Statistics::infinities),
            self.weight.name().to_owned(),
            self.variable_name().unwrap_or_default().to_owned(),
        ]
    }
}

/// A table of the variables and one of the constants. With no rows at all, the heading is of
/// variables if there is a checkpoint.
pub fn listing(rows: &[Row<'_>], has_checkpoint: bool) -> Page {
    let (variables, constants): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| row.weight.entry().is_some());
    let mut page = Page::new(Destination::Stdout, usize::MAX);
    if !variables.is_empty() || (rows.is_empty() && has_checkpoint) {
        print_table(&count_variables(&variables), &variables, &mut page);
    }
    if !constants.is_empty() || !has_checkpoint {
        let count = counted(constants.len() as u64, "constant");
        print_table(&count, &constants, &mut page);
    }
    page
}

fn count_variables(rows: &[&Row<'_>]) -> String {
    let count = rows.len() as u64;
    if rows.iter().any(|row| row.weight.is_object_graph()) {
        format!("{} and the object graph", counted(count - 1, "variable"))
    } else {
        counted(count, "variable")
    }
}

fn print_table(count: &str, rows: &[&Row<'_>], page: &mut Page) {
    let sizes = rows.iter().filter_map(|row| row.size);
    let total = figures::bytes(sizes.fold(0, u64::saturating_add));
    // Names come last, so that each tensor keeps to one line however long its name.
    let columns = [
        Column::Number("size"),
        Column::Fixed("dtype"),
        Column::Fixed("shape"),
        Column::Number("min"),
        Column::Number("max"),
        Column::Number("mean"),
        Column::Number("nan"),
        Column::Number("inf"),
        Column::Fixed("name"),
        Column::Fixed("variable"),
    ];
    page.heading(&format!("{count}, {total}"));
    page.table(Table::new(columns, rows.iter().map(|row| row.cells())));
}
