//! The features of examples, with a row for each kind of each.

use std::collections::BTreeMap;

use tfproto::summary::{Examples, FeatureKind, FeatureUsage, FeatureValues};

use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page, Table};

const COLUMNS: [Column; 6] = [
    Column::Whole("name"),
    Column::Fixed("kind"),
    Column::Number("records"),
    Column::Fixed("steps"),
    Column::Fixed("length"),
    Column::Fixed("range"),
];

pub fn print(examples: &Examples, page: &mut Page) {
    let title = if examples.feature_lists.is_empty() {
        "Features"
    } else {
        "Context"
    };
    print_usages(title, &examples.features, examples.count, page);
    print_usages(
        "Feature lists",
        &examples.feature_lists,
        examples.count,
        page,
    );

    let conflicts: Vec<_> = examples.conflicts().collect();
    let columns = [Column::Whole(""), Column::Fixed("")];
    page.ranking(
        "Kinds that conflict",
        columns,
        &conflicts,
        |&(name, usage)| [name.to_owned(), conflict(usage)],
    );
}

fn print_usages(
    title: &str,
    usages: &BTreeMap<String, FeatureUsage>,
    all_records: u64,
    page: &mut Page,
) {
    if usages.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for (name, usage) in usages {
        let steps = span_of(usage.steps, grouped);
        // A feature list that never has a step has no kind either.
        if usage.kinds.is_empty() {
            rows.push([
                name.clone(),
                FeatureKind::Unset.to_string(),
                figures::percent(usage.records, all_records),
                steps.clone(),
                String::new(),
                String::new(),
            ]);
        }
        for (&kind, values) in &usage.kinds {
            rows.push([
                name.clone(),
                kind.to_string(),
                figures::percent(values.records, all_records),
                steps.clone(),
                span_of(values.length, grouped),
                range(kind, values),
            ]);
        }
    }
    page.heading(title);
    page.table(Table::new(COLUMNS, rows));
}

fn range(kind: FeatureKind, values: &FeatureValues) -> String {
    let range = match kind {
        FeatureKind::Bytes => span_of(values.sizes, figures::bytes),
        FeatureKind::Float => span_of(values.floats, |float| figures::rounded(float.into())),
        _ => span_of(values.integers, |integer| integer.to_string()),
    };
    match values.nans {
        0 => range,
        _ if range.is_empty() => "nan".to_owned(),
        nans => format!("{range}, {} nan", grouped(nans)),
    }
}

fn span_of<T>(range: Option<[T; 2]>, spell: impl Fn(T) -> String) -> String {
    match range {
        Some([low, high]) => figures::span(spell(low), spell(high)),
        None => String::new(),
    }
}

/// As in `float in 1 record, int64 in 9 records`.
fn conflict(usage: &FeatureUsage) -> String {
    let mut sides = Vec::new();
    for (&kind, values) in &usage.kinds {
        if kind != FeatureKind::Unset {
            let records = figures::counted(values.records, "record");
            sides.push(format!("{kind} in {records}"));
        }
    }
    sides.join(", ")
}
