//! The features of examples, with a row for each kind of each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tfproto::display::quoted;
use tfproto::summary::{Examples, FeatureKind, FeatureUsage, FeatureValues, RecordPlace};
use tfproto::tensor::Detail;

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

    print_counts(examples, page);
    print_nans(examples, page);
    print_conflicts(examples, page);
}

fn print_counts(examples: &Examples, page: &mut Page) {
    // Values that do not recur are few only because the records are.
    let recurs = |counts: &Vec<(String, u64)>| counts.iter().any(|&(_, count)| count > 1);
    let counted: Vec<_> = examples
        .values()
        .filter(|(_, values)| values.records > 1)
        .filter_map(|(name, values)| Some((name, values.counts().filter(recurs)?)))
        .collect();
    if counted.is_empty() {
        return;
    }
    page.heading("Features with few values");
    let (shown, rest) = page.split(&counted);
    for (name, counts) in shown {
        let spell = |(value, count): &(String, u64)| {
            format!("{} ({})", spell_value(value), grouped(*count))
        };
        let mut items: Vec<String> = counts.iter().map(spell).collect();
        items[0] = format!("{name}: {}", items[0]);
        page.enumeration(&items);
    }
    page.remainder(rest.len());
}

/// Bare, unless it could be mistaken for the punctuation around it.
fn spell_value(value: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || "+-._/".contains(it);
    if !value.is_empty() && value.chars().all(is_plain) {
        value.to_owned()
    } else {
        quoted(value.as_bytes(), Detail::Full)
    }
}

fn print_nans(examples: &Examples, page: &mut Page) {
    let firsts: Vec<_> = examples
        .values()
        .filter_map(|(name, values)| Some((name, values.first_nan.as_ref()?)))
        .collect();
    let columns = [Column::Whole(""), Column::Whole("")];
    page.ranking("First NaN", columns, &firsts, |&(name, place)| {
        [name.to_owned(), spell_place(place)]
    });
}

fn print_conflicts(examples: &Examples, page: &mut Page) {
    let conflicts: Vec<_> = examples.conflicts().collect();
    let columns = [Column::Whole(""), Column::Fixed("")];
    page.ranking(
        "Kinds that conflict",
        columns,
        &conflicts,
        |&(name, usage)| [name.to_owned(), conflict(usage)],
    );
    let (shown, _) = page.split(&conflicts);
    for (name, usage) in shown {
        if let Some((kind, values)) = rarest_kind(usage)
            && let Some(place) = &values.first
        {
            page.paragraph(&format!("{name} is first {kind} in {}", spell_place(place)));
        }
    }
}

/// The one that is likeliest to be the mistake. Of two that are as rare, that is the later.
fn rarest_kind(usage: &FeatureUsage) -> Option<(&FeatureKind, &FeatureValues)> {
    let kinds = usage.kinds.iter();
    let set = kinds.filter(|(kind, _)| **kind != FeatureKind::Unset);
    set.min_by_key(|(_, values)| {
        let place = values.first.as_ref();
        (
            values.records,
            Reverse(place.map(|it| (&it.file, it.record))),
        )
    })
}

fn spell_place(place: &RecordPlace) -> String {
    format!("record {} of {}", place.record, place.file)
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
