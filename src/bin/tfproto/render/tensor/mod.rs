//! Tensors for people: a table of them, or the values of one.

pub mod grid;

use tfproto::tensor::TensorType;

use super::figures;
use super::page::{Column, Page, Table};
use crate::terminal::destination::Destination;

/// One tensor of a [`listing`].
pub struct Row<'a> {
    pub name: &'a str,
    pub ty: TensorType,
    /// The bytes that its elements take, if they can be read.
    pub size: Option<u64>,
}

pub fn listing(rows: &[Row<'_>]) -> Page {
    let sizes = rows.iter().filter_map(|row| row.size);
    let total = figures::bytes(sizes.fold(0, u64::saturating_add));
    let count = figures::counted(rows.len() as u64, "constant");

    // Names come last, so that each constant keeps to one line however long its name.
    let columns = [
        Column::Number("size"),
        Column::Fixed("dtype"),
        Column::Fixed("shape"),
        Column::Fixed("name"),
    ];
    let cells = |row: &Row<'_>| {
        [
            row.size.map(figures::bytes).unwrap_or_default(),
            row.ty.dtype().to_string(),
            row.ty.shape().to_string(),
            row.name.to_owned(),
        ]
    };
    let mut page = Page::new(Destination::Stdout, usize::MAX);
    page.heading(&format!("{count}, {total}"));
    page.table(Table::new(columns, rows.iter().map(cells)));
    page
}
