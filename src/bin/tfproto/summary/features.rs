//! The features of Example and SequenceExample records: kind, length, range, and how many records have each.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use tfproto::MessageRef;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::{self, Example, Feature, SequenceExample};

use super::{Summary, entry, json_float};
use crate::failure::Result;
use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page, Table};

#[derive(Default)]
pub struct Features {
    records: u64,
    /// An Example's features, or a SequenceExample's context.
    features: BTreeMap<String, Usage>,
    feature_lists: BTreeMap<String, Usage>,
}

#[derive(Default)]
struct Usage {
    records: u64,
    /// Of a feature list.
    steps: Extent<usize>,
    kinds: BTreeMap<Kind, Values>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Bytes,
    Float,
    Int64,
    /// A parser takes this for a missing feature, so it conflicts with no other kind.
    Unset,
}

#[derive(Default)]
struct Values {
    records: u64,
    /// The number of the last record that was counted, from one.
    last_record: u64,
    length: Extent<usize>,
    /// The values, or the sizes of strings.
    integers: Extent<i64>,
    floats: Extent<f32>,
    nans: u64,
}

/// The lowest and the highest of some numbers.
#[derive(Clone, Copy, Default, Serialize)]
struct Extent<T>(Option<[T; 2]>);

impl<T: Copy + PartialOrd> Extent<T> {
    fn include(&mut self, value: T) {
        let [low, high] = self.0.get_or_insert([value; 2]);
        if value < *low {
            *low = value;
        } else if value > *high {
            *high = value;
        }
    }

    fn spell(self, spell: impl Fn(T) -> String) -> String {
        self.0
            .map(|[low, high]| figures::span(spell(low), spell(high)))
            .unwrap_or_default()
    }
}

impl Summary for Features {
    fn add(&mut self, message: MessageRef<'_>, _file: &str) -> Result<()> {
        self.records += 1;
        if message.type_name() == "tensorflow.Example" {
            self.add_features(Example::from_dynamic(message)?.features());
            return Ok(());
        }
        let sequence = SequenceExample::from_dynamic(message)?;
        self.add_features(sequence.context());
        for (name, list) in sequence.feature_lists().feature_list() {
            let usage = entry(&mut self.feature_lists, name);
            usage.records += 1;
            usage.steps.include(list.feature().len());
            list.feature()
                .iter()
                .for_each(|feature| usage.add(feature, self.records));
        }
        Ok(())
    }

    fn json(&self) -> Value {
        let describe = |usages: &BTreeMap<String, Usage>| {
            usages
                .iter()
                .map(|(name, usage)| (name, usage.json()))
                .collect::<Value>()
        };
        let conflicts: Vec<_> = self.conflicts().map(|(name, _)| name).collect();
        json!({ "features": describe(&self.features), "feature_lists": describe(&self.feature_lists), "conflicts": conflicts })
    }

    fn print(&self, page: &mut Page) {
        self.print_usages(
            if self.feature_lists.is_empty() {
                "Features"
            } else {
                "Context"
            },
            &self.features,
            page,
        );
        self.print_usages("Feature lists", &self.feature_lists, page);
        let conflicts: Vec<_> = self.conflicts().collect();
        page.ranking(
            "Kinds that conflict",
            [Column::Whole(""), Column::Fixed("")],
            &conflicts,
            |(name, usage)| {
                let kinds = usage.set_kinds().map(|(kind, values)| {
                    format!(
                        "{} in {}",
                        kind.name(),
                        figures::counted(values.records, "record")
                    )
                });
                [name.to_string(), kinds.collect::<Vec<_>>().join(", ")]
            },
        );
    }
}

impl Features {
    fn add_features(&mut self, features: tensorflow::Features<MessageRef<'_>>) {
        for (name, feature) in features.feature() {
            let usage = entry(&mut self.features, name);
            usage.records += 1;
            usage.add(feature, self.records);
        }
    }

    fn conflicts(&self) -> impl Iterator<Item = (&String, &Usage)> {
        self.features
            .iter()
            .chain(&self.feature_lists)
            .filter(|(_, usage)| usage.set_kinds().count() > 1)
    }

    fn print_usages(&self, title: &str, usages: &BTreeMap<String, Usage>, page: &mut Page) {
        if usages.is_empty() {
            return;
        }
        let count = |count: usize| grouped(count as u64);
        let mut rows = Vec::new();
        for (name, usage) in usages {
            let mut add_row = |kind: Kind, values: &Values| {
                let (share, steps) = (
                    figures::percent(values.records, self.records),
                    usage.steps.spell(count),
                );
                rows.push([
                    name.clone(),
                    kind.name().into(),
                    share,
                    steps,
                    values.length.spell(count),
                    values.range(kind),
                ]);
            };
            if usage.kinds.is_empty() {
                add_row(
                    Kind::Unset,
                    &Values {
                        records: usage.records,
                        ..Values::default()
                    },
                );
            }
            usage
                .kinds
                .iter()
                .for_each(|(&kind, values)| add_row(kind, values));
        }
        page.heading(title);
        let columns = [
            Column::Whole("name"),
            Column::Fixed("kind"),
            Column::Number("records"),
            Column::Fixed("steps"),
            Column::Fixed("length"),
            Column::Fixed("range"),
        ];
        page.table(Table::new(columns, rows));
    }
}

impl Usage {
    fn add(&mut self, feature: Feature<MessageRef<'_>>, record: u64) {
        use tensorflow::feature::Kind::{BytesList, FloatList, Int64List};
        match feature.kind() {
            Some(BytesList(list)) => {
                let values = self.count(Kind::Bytes, list.value().len(), record);
                list.value()
                    .iter()
                    .for_each(|bytes| values.integers.include(bytes.len() as i64));
            }
            Some(FloatList(list)) => {
                let values = self.count(Kind::Float, list.value().len(), record);
                list.value().iter().for_each(|value| {
                    if value.is_nan() {
                        values.nans += 1
                    } else {
                        values.floats.include(value)
                    }
                });
            }
            Some(Int64List(list)) => {
                let values = self.count(Kind::Int64, list.value().len(), record);
                list.value()
                    .iter()
                    .for_each(|value| values.integers.include(value));
            }
            _ => _ = self.count(Kind::Unset, 0, record),
        }
    }

    fn count(&mut self, kind: Kind, length: usize, record: u64) -> &mut Values {
        let values = self.kinds.entry(kind).or_default();
        values.records += u64::from(std::mem::replace(&mut values.last_record, record) != record);
        values.length.include(length);
        values
    }

    fn set_kinds(&self) -> impl Iterator<Item = (&Kind, &Values)> {
        self.kinds.iter().filter(|(kind, _)| **kind != Kind::Unset)
    }

    fn json(&self) -> Value {
        let kinds: Value = self
            .kinds
            .iter()
            .map(|(&kind, values)| (kind.name(), values.json(kind)))
            .collect();
        let mut json = json!({ "records": self.records, "kinds": kinds });
        if let Some(steps) = self.steps.0 {
            json["steps"] = json!(steps);
        }
        json
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Float => "float",
            Self::Int64 => "int64",
            Self::Unset => "unset",
        }
    }
}

impl Values {
    fn range(&self, kind: Kind) -> String {
        let range = match kind {
            Kind::Bytes => self.integers.spell(|size| figures::bytes(size as u64)),
            Kind::Float => self.floats.spell(|value| figures::rounded(value.into())),
            Kind::Int64 | Kind::Unset => self.integers.spell(|value| value.to_string()),
        };
        match self.nans {
            0 => range,
            _ if range.is_empty() => "nan".into(),
            nans => format!("{range}, {} nan", grouped(nans)),
        }
    }

    fn json(&self, kind: Kind) -> Value {
        let mut json = json!({ "records": self.records, "length": self.length });
        match kind {
            Kind::Bytes => json["sizes"] = json!(self.integers),
            Kind::Int64 => json["range"] = json!(self.integers),
            Kind::Float => {
                json["range"] = json!(
                    self.floats
                        .0
                        .map(|ends| ends.map(|end| json_float(end.into())))
                );
                json["nans"] = self.nans.into();
            }
            Kind::Unset => {}
        }
        json
    }
}
