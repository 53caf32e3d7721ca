//! The first rows of a table, for a terminal.

use unicode_width::UnicodeWidthStr;

use super::page::{Page, shortened};
use crate::terminal::printable::printable;

const WIDEST_CELL: usize = 40;
const GAP: &str = "  ";

/// A name and the cells under it, all of one width.
struct Column {
    lines: Vec<String>,
    width: usize,
}

impl Column {
    fn new<'a>(name: &str, cells: impl Iterator<Item = &'a str> + Clone) -> Self {
        let is_numeric = cells
            .clone()
            .all(|cell| cell.is_empty() || cell.parse::<f64>().is_ok());
        // A name stays whole, to be copied into --columns.
        let mut lines = vec![printable(name).into_owned()];
        lines.extend(cells.map(|cell| shortened(&printable(cell), WIDEST_CELL)));
        let width = lines.iter().map(|line| line.width()).max().unwrap_or(0);
        for line in &mut lines {
            let padding = " ".repeat(width - line.width());
            let place = if is_numeric { 0 } else { line.len() };
            line.insert_str(place, &padding);
        }
        Self { lines, width }
    }
}

/// Columns that do not fit beside the others go on in a block below.
pub fn print<'a>(names: impl Iterator<Item = &'a str>, rows: &[Vec<String>], page: &mut Page) {
    let mut block: Vec<Column> = Vec::new();
    for (index, name) in names.enumerate() {
        let column = Column::new(name, rows.iter().map(|row| row[index].as_str()));
        let used: usize = block.iter().map(|column| column.width + GAP.len()).sum();
        if used + column.width > page.width() {
            print_block(&std::mem::take(&mut block), page);
        }
        block.push(column);
    }
    print_block(&block, page);
}

fn print_block(columns: &[Column], page: &mut Page) {
    let Some(first) = columns.first() else {
        return;
    };
    let line = |index: usize| {
        let cells: Vec<_> = columns.iter().map(|it| it.lines[index].as_str()).collect();
        cells.join(GAP)
    };
    page.heading(line(0).trim_end());
    for index in 1..first.lines.len() {
        page.row(&line(index));
    }
}
