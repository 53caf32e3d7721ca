//! Writes rows as Examples or SequenceExamples, with a feature for each column.

use std::collections::BTreeMap;

use super::feature::{Feature, number};
use super::messages::RowWriter;
use crate::error::Printable;
use crate::table::ColumnType;
use crate::table::cells::{Cells, Member, Values};
use crate::table::example_tags::{ExampleTags, FEATURE_LISTS, Tag, VALUE};
use crate::table::notes::Notes;
use crate::wire::{Frame, Writer};
use crate::{Error, ErrorKind, Result};

pub(super) struct FeatureWriter<'a> {
    tags: ExampleTags,
    features: Vec<Feature<'a>>,
    /// The struct of the feature lists, and its members.
    feature_lists: Option<(&'a Cells, Vec<Feature<'a>>)>,
}

/// Whether the columns of an Example are its own fields, as its descriptor gives them.
pub(super) fn has_fields_for_columns(members: &[Member]) -> bool {
    members.iter().any(|member| {
        let Values::Struct(inner) = &member.cells.values else {
            return false;
        };
        let is_map = |inner: &Member| match &inner.cells.values {
            Values::Map(entries) | Values::List(entries) => {
                matches!(entries.items.values, Values::Struct(_))
            }
            _ => false,
        };
        matches!(&inner[..], [only] if only.name.starts_with("feature") && is_map(only))
    })
}

impl<'a> FeatureWriter<'a> {
    pub fn new(
        tags: ExampleTags,
        members: &'a [Member],
        types: &BTreeMap<String, ColumnType>,
    ) -> Result<Self> {
        let mut features = Vec::new();
        let mut feature_lists = None;
        for member in members {
            match &member.cells.values {
                Values::Struct(lists)
                    if member.name == FEATURE_LISTS && tags.sequence.is_some() =>
                {
                    let lists = lists.iter().map(|list| Feature::new(&tags, list, 2, types));
                    feature_lists = Some((&member.cells, sorted(lists.collect::<Result<_>>()?)?));
                }
                _ => features.push(Feature::new(&tags, member, 1, types)?),
            }
        }
        Ok(Self {
            tags,
            features: sorted(features)?,
            feature_lists,
        })
    }

    fn write_features(&self, row: usize, out: &mut Writer) -> Result<()> {
        // Most records need two bytes for this length.
        let frame = out.open(number(self.tags.features), 0x80);
        for feature in self.features.iter().filter(|it| !it.cells.is_null(row)) {
            let written = feature.write_entry(&self.tags, row, out);
            written.map_err(|error| error.within(Printable(feature.name)))?;
        }
        out.close(frame);
        Ok(())
    }

    fn write_feature_lists(&self, row: usize, out: &mut Writer) -> Result<()> {
        let (Some(tags), Some((cells, lists))) = (self.tags.sequence, &self.feature_lists) else {
            return Ok(());
        };
        if cells.is_null(row) {
            return Ok(());
        }
        let frame = open(tags.feature_lists, out);
        for list in lists.iter().filter(|it| !it.cells.is_null(row)) {
            let entry = open(tags.feature_list, out);
            list.write_key(out);
            let value = open(VALUE, out);
            let written = list.write_steps(&self.tags, tags.step, row, out);
            written.map_err(|error| error.within(Printable(list.name)).within(FEATURE_LISTS))?;
            out.close(value);
            out.close(entry);
        }
        out.close(frame);
        Ok(())
    }
}

impl RowWriter for FeatureWriter<'_> {
    fn write(&self, row: usize, out: &mut Writer) -> Result<()> {
        let is_without_context = self.tags.sequence.is_some() && self.features.is_empty();
        if !is_without_context {
            self.write_features(row, out)?;
        }
        self.write_feature_lists(row, out)
    }

    fn add_notes(&self, notes: &Notes) {
        let lists = self.feature_lists.iter().flat_map(|(_, lists)| lists);
        for feature in self.features.iter().chain(lists) {
            feature.rounding.add_note(feature.name, notes);
        }
    }
}

/// In the order of their names, as deterministic serialization has them.
fn sorted(mut features: Vec<Feature<'_>>) -> Result<Vec<Feature<'_>>> {
    features.sort_by_key(|feature| feature.name);
    if let Some(pair) = features
        .windows(2)
        .find(|pair| pair[0].name == pair[1].name)
    {
        let message = format!("two columns are called `{}`", Printable(pair[0].name));
        return Err(Error::new(ErrorKind::InvalidValue, message));
    }
    Ok(features)
}

fn open(tag: Tag, out: &mut Writer) -> Frame {
    out.open(number(tag), 0)
}
