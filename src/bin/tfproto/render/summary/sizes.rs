//! The size of each field, as a tree.

use tfproto::summary::Size;

use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page, Table};

const COLUMNS: [Column; 5] = [
    Column::Short("field"),
    Column::Number("count"),
    Column::Number("size"),
    Column::Number(""),
    Column::Fixed(""),
];

pub fn print(types: &[Size], page: &mut Page) {
    for whole in types.iter().filter(|whole| whole.bytes > 0) {
        let mut title = "Size by field".to_owned();
        if types.len() > 1 {
            title += &format!(" of {}", whole.name);
        }
        page.heading(&format!(
            "{title} ({} in binary)",
            figures::bytes(whole.bytes)
        ));

        let (shown, rest) = page.split(&whole.fields);
        let mut rows = Vec::new();
        add_rows(shown, 0, whole.bytes, &mut rows);
        page.table(Table::new(COLUMNS, rows));
        page.remainder(rest.len());
    }
}

fn add_rows(fields: &[Size], depth: usize, whole: u64, rows: &mut Vec<[String; 5]>) {
    for field in fields {
        rows.push([
            "  ".repeat(depth) + &field.name,
            grouped(field.count),
            figures::bytes(field.bytes),
            figures::percent(field.bytes, whole),
            figures::bar(field.bytes, whole),
        ]);
        add_rows(&field.fields, depth + 1, whole, rows);
    }
}
