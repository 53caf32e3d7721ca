//! The features of Example and SequenceExample records: kind, length, range and how common each is.

use std::collections::BTreeMap;
use std::fmt;

use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::value_counts::ValueCounts;
use crate::error::Result;
use crate::message::MessageRef;
use crate::open::Record;
use crate::prelude::*;
use crate::tally::{entry, json_range, widen};
use crate::typed::tensorflow::feature::Kind as List;
use crate::typed::tensorflow::{self, Example, Feature, FeatureLists, SequenceExample};

/// The features of `Example` and `SequenceExample` records.
///
/// ```
/// use tfproto::summary::{FeatureKind, Summary};
///
/// let example = tfproto::Schema::latest().message("tensorflow.Example")?.parse_text(
///     "features { feature { key: 'ids' value { int64_list { value: [7, 2, 9] } } } }",
/// )?;
/// let examples = Summary::of(&example)?.examples.unwrap();
/// let ids = &examples.features["ids"].kinds[&FeatureKind::Int64];
/// assert_eq!((ids.length, ids.integers), (Some([3, 3]), Some([2, 9])));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Examples {
    /// How many examples there are.
    pub count: u64,
    /// An Example's features, or a SequenceExample's context, by name.
    pub features: BTreeMap<String, FeatureUsage>,
    /// A SequenceExample's feature lists, by name.
    pub feature_lists: BTreeMap<String, FeatureUsage>,
}

/// How [`Examples`] use one feature or feature list.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FeatureUsage {
    /// How many records have it.
    pub records: u64,
    /// The fewest and the most steps of a feature list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<[u64; 2]>,
    /// Its values, by their kind. A feature list without steps has none.
    pub kinds: BTreeMap<FeatureKind, FeatureValues>,
}

/// Which list a feature of [`Examples`] holds. It displays and serializes in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FeatureKind {
    /// `bytes_list`.
    Bytes,
    /// `float_list`.
    Float,
    /// `int64_list`.
    Int64,
    /// None. A parser takes this for a missing feature, so it conflicts with no other kind.
    Unset,
}

/// The values of one kind that a feature of [`Examples`] has. Each range is its lowest and its
/// highest number, or `None` if there are no such numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FeatureValues {
    /// How many records have the feature with this kind.
    pub records: u64,
    /// The range of the lengths of the lists.
    pub length: Option<[u64; 2]>,
    /// The range of the sizes of strings, in bytes.
    pub sizes: Option<[u64; 2]>,
    /// The range of integers.
    pub integers: Option<[i64; 2]>,
    /// The range of floats that are not NaN.
    pub floats: Option<[f32; 2]>,
    /// How many floats are NaN.
    pub nans: u64,
    /// The first record that has the feature with this kind, unless the example is no record.
    pub first: Option<RecordPlace>,
    /// The first record with a NaN.
    pub first_nan: Option<RecordPlace>,
    counts: ValueCounts,
    kind: FeatureKind,
    /// The last record that was counted, from 1, so that the steps of one list count once.
    last_record: u64,
}

/// Where one of [`Examples`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordPlace {
    /// The name of its file or shard.
    pub file: String,
    /// Its number there, from 0.
    pub record: u64,
}

/// The example that is being added.
#[derive(Clone, Copy)]
struct Current<'a> {
    /// From 1, among all examples.
    number: u64,
    record: Option<&'a Record>,
}

impl Current<'_> {
    fn place(self) -> Option<RecordPlace> {
        let record = self.record?;
        Some(RecordPlace {
            record: record.index()?,
            file: record.file_name(),
        })
    }
}

impl Examples {
    /// The features and feature lists that have more than one kind, which no parser can read.
    pub fn conflicts(&self) -> impl Iterator<Item = (&str, &FeatureUsage)> {
        let usages = self.features.iter().chain(&self.feature_lists);
        let conflicts = usages.filter(|(_, usage)| usage.has_conflict());
        conflicts.map(|(name, usage)| (name.as_str(), usage))
    }

    /// The values of each kind of each feature, and then of each feature list, with its name.
    pub fn values(&self) -> impl Iterator<Item = (&str, &FeatureValues)> {
        let usages = self.features.iter().chain(&self.feature_lists);
        usages.flat_map(|(name, usage)| usage.kinds.values().map(|values| (name.as_str(), values)))
    }

    pub(super) fn add(&mut self, message: MessageRef<'_>, record: Option<&Record>) -> Result<()> {
        self.count += 1;
        let current = Current {
            number: self.count,
            record,
        };
        if message.type_name() == "tensorflow.Example" {
            self.add_features(Example::from_dynamic(message)?.features(), current);
        } else {
            let sequence = SequenceExample::from_dynamic(message)?;
            self.add_features(sequence.context(), current);
            self.add_feature_lists(sequence.feature_lists(), current);
        }
        Ok(())
    }

    fn add_features(
        &mut self,
        features: tensorflow::Features<MessageRef<'_>>,
        current: Current<'_>,
    ) {
        for (name, feature) in features.feature() {
            let usage = entry(&mut self.features, name);
            usage.records += 1;
            usage.add(feature, current);
        }
    }

    fn add_feature_lists(&mut self, lists: FeatureLists<MessageRef<'_>>, current: Current<'_>) {
        for (name, list) in lists.feature_list() {
            let usage = entry(&mut self.feature_lists, name);
            usage.records += 1;
            widen(&mut usage.steps, list.feature().len() as u64);
            for feature in list.feature() {
                usage.add(feature, current);
            }
        }
    }
}

impl FeatureUsage {
    fn add(&mut self, feature: Feature<MessageRef<'_>>, current: Current<'_>) {
        match feature.kind() {
            Some(List::BytesList(list)) => {
                let values = self.count_list(FeatureKind::Bytes, list.value().len(), current);
                for bytes in list.value() {
                    widen(&mut values.sizes, bytes.len() as u64);
                    values.counts.add_bytes(bytes);
                }
            }
            Some(List::FloatList(list)) => {
                let values = self.count_list(FeatureKind::Float, list.value().len(), current);
                for float in list.value() {
                    if float.is_nan() {
                        values.count_nan(current);
                    }
                    values.counts.add_float(float);
                    widen(&mut values.floats, float);
                }
            }
            Some(List::Int64List(list)) => {
                let values = self.count_list(FeatureKind::Int64, list.value().len(), current);
                for integer in list.value() {
                    widen(&mut values.integers, integer);
                    values.counts.add_integer(integer);
                }
            }
            _ => {
                self.count_list(FeatureKind::Unset, 0, current);
            }
        }
    }

    fn count_list(
        &mut self,
        kind: FeatureKind,
        length: usize,
        current: Current<'_>,
    ) -> &mut FeatureValues {
        let values = self.kinds.entry(kind);
        let values = values.or_insert_with(|| FeatureValues::new(kind, current.place()));
        if values.last_record != current.number {
            values.last_record = current.number;
            values.records += 1;
        }
        widen(&mut values.length, length as u64);
        values
    }

    fn has_conflict(&self) -> bool {
        let kinds = self.kinds.keys();
        kinds.filter(|&&kind| kind != FeatureKind::Unset).count() > 1
    }
}

impl FeatureValues {
    /// Each value as text, lowest first, with how often it occurs. `None` if there are more than 20,
    /// or if one is a string that is long or not UTF-8. NaNs are not among them.
    pub fn counts(&self) -> Option<Vec<(String, u64)>> {
        self.counts.sorted()
    }

    fn count_nan(&mut self, current: Current<'_>) {
        if self.nans == 0 {
            self.first_nan = current.place();
        }
        self.nans += 1;
    }

    fn new(kind: FeatureKind, first: Option<RecordPlace>) -> Self {
        Self {
            records: 0,
            length: None,
            sizes: None,
            integers: None,
            floats: None,
            nans: 0,
            first,
            first_nan: None,
            counts: ValueCounts::default(),
            kind,
            last_record: 0,
        }
    }
}

impl fmt::Display for FeatureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bytes => "bytes",
            Self::Float => "float",
            Self::Int64 => "int64",
            Self::Unset => "unset",
        })
    }
}

impl Serialize for FeatureKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for Examples {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let conflicts: Vec<_> = self.conflicts().map(|(name, _)| name).collect();
        let mut object = serializer.serialize_struct("Examples", 6)?;
        object.serialize_field("features", &self.features)?;
        object.serialize_field("feature_lists", &self.feature_lists)?;
        object.serialize_field("conflicts", &conflicts)?;

        let mut first_of_kinds = Vec::new();
        let mut first_nans = Vec::new();
        let mut value_counts = Vec::new();
        for (feature, values) in self.values() {
            let kind = values.kind;
            let describe = |place: &RecordPlace| {
                let RecordPlace { file, record } = place;
                json!({ "feature": feature, "kind": kind, "file": file, "record": record })
            };
            if conflicts.contains(&feature) {
                first_of_kinds.extend(values.first.as_ref().map(describe));
            }
            first_nans.extend(values.first_nan.as_ref().map(describe));
            if let Some(counts) = values.counts().filter(|it| !it.is_empty()) {
                let counts = BTreeMap::from_iter(counts);
                value_counts.push(json!({ "feature": feature, "kind": kind, "counts": counts }));
            }
        }
        object.serialize_field("first_of_kinds", &first_of_kinds)?;
        object.serialize_field("first_nans", &first_nans)?;
        object.serialize_field("value_counts", &value_counts)?;
        object.end()
    }
}

/// Only what applies to the kind, with `range` for integers and floats alike.
impl Serialize for FeatureValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("records", &self.records)?;
        object.serialize_entry("length", &self.length)?;
        match self.kind {
            FeatureKind::Bytes => object.serialize_entry("sizes", &self.sizes)?,
            FeatureKind::Int64 => object.serialize_entry("range", &self.integers)?,
            FeatureKind::Float => {
                object.serialize_entry("range", &json_range(self.floats))?;
                object.serialize_entry("nans", &self.nans)?;
            }
            FeatureKind::Unset => {}
        }
        object.end()
    }
}
