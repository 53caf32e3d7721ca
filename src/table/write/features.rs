//! Writes rows as Examples or SequenceExamples, with a feature for each column.

use std::collections::BTreeMap;
use std::ops::Range;

use super::convert::{self, Rounding, misfit, out_of_range};
use super::messages::RowWriter;
use crate::error::Printable;
use crate::table::ColumnType;
use crate::table::cells::{Cell, Cells, Member, Values};
use crate::table::column_type::Element;
use crate::table::example_tags::{ExampleTags, FEATURE_LISTS, KEY, Tag, VALUE};
use crate::table::notes::Notes;
use crate::wire::{Frame, WireType, Writer, varint_len};
use crate::{Control, Error, ErrorKind, Result};

pub(super) struct FeatureWriter<'a> {
    tags: ExampleTags,
    features: Vec<Feature<'a>>,
    /// The struct of the feature lists, and its members.
    feature_lists: Option<(&'a Cells, Vec<Feature<'a>>)>,
}

/// A column of features, or of the steps of feature lists.
struct Feature<'a> {
    name: &'a str,
    /// The name as the key of a map's entry, with its tag and length.
    key: Vec<u8>,
    cells: &'a Cells,
    element: Element,
    rounding: Rounding,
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
                    let lists = lists.iter().map(|list| Feature::new(list, 2, types));
                    feature_lists = Some((&member.cells, sorted(lists.collect::<Result<_>>()?)?));
                }
                _ => features.push(Feature::new(member, 1, types)?),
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
            out.raw(&list.key);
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

impl<'a> Feature<'a> {
    /// The column may have up to `most_levels` of lists around its values.
    fn new(
        member: &'a Member,
        most_levels: usize,
        types: &BTreeMap<String, ColumnType>,
    ) -> Result<Self> {
        let Member { name, cells } = member;
        let mut values = &cells.values;
        for _ in 0..most_levels {
            if let Values::List(lists) = values {
                values = &lists.items.values;
            }
        }
        let own = match values {
            // A list that is always empty has no kind, and any will do.
            Values::Null | Values::Bool(_) | Values::Int(_) | Values::WideInt(_) => Element::Int64,
            Values::Float(_) | Values::Double(_) => Element::Float32,
            Values::Text(_) | Values::Binary(_) => Element::Binary,
            Values::List(_) | Values::Map(_) | Values::Struct(_) => return Err(too_deep(name)),
        };
        let mut key = Writer::default();
        key.delimited(number(KEY), name.as_bytes());
        Ok(Self {
            name,
            key: key.finish(),
            cells,
            element: types.get(name).map_or(own, |ty| ty.element),
            rounding: Rounding::new(true),
        })
    }

    /// The lengths are worked out first, as five of them nest around a single value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_entry(&self, tags: &ExampleTags, row: usize, out: &mut Writer) -> Result<()> {
        let (values, rows) = values_at(self.cells, row);
        let sizes = self.measure(values, rows.clone())?;
        header(tags.feature, self.key.len() + framed(sizes.feature()), out);
        out.raw(&self.key);
        header(VALUE, sizes.feature(), out);
        self.write_feature(tags, sizes, values, rows, out)
    }

    fn write_steps(
        &self,
        tags: &ExampleTags,
        step_tag: Tag,
        row: usize,
        out: &mut Writer,
    ) -> Result<()> {
        let (steps, step_rows) = values_at(self.cells, row);
        for step in step_rows {
            // A step keeps its place, as a feature without a kind.
            if steps.is_null(step) {
                header(step_tag, 0, out);
                continue;
            }
            let (values, rows) = values_at(steps, step);
            let sizes = self.measure(values, rows.clone())?;
            header(step_tag, sizes.feature(), out);
            self.write_feature(tags, sizes, values, rows, out)?;
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn measure(&self, values: &Cells, rows: Range<usize>) -> Result<Sizes> {
        if values.has_nulls() && rows.clone().any(|row| values.is_null(row)) {
            return Err(misfit(Cell::Null, "a value"));
        }
        let mut size = 0;
        match (self.element, &values.values) {
            (Element::Float32, _) => size = rows.len() * size_of::<f32>(),
            (Element::Int64, Values::Int(ints)) => {
                size = ints[rows].iter().map(|&int| varint_len(int as u64)).sum();
            }
            (Element::Int64, _) => {
                for row in rows {
                    size += varint_len(int64(values.get(row))?);
                }
            }
            (Element::String | Element::Binary, _) => {
                for row in rows {
                    size += framed(convert::bytes(values.get(row))?.len());
                }
                return Ok(Sizes {
                    packed: 0,
                    list: size,
                });
            }
        }
        let list = if size == 0 { 0 } else { framed(size) };
        Ok(Sizes { packed: size, list })
    }

    /// Writes the fields of a `Feature`. Values of the feature's own type need no conversion.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_feature(
        &self,
        tags: &ExampleTags,
        sizes: Sizes,
        values: &Cells,
        rows: Range<usize>,
        out: &mut Writer,
    ) -> Result<()> {
        let tags = match self.element {
            Element::Int64 => tags.int64s,
            Element::Float32 => tags.floats,
            Element::String | Element::Binary => tags.bytes,
        };
        header(tags.list, sizes.list, out);
        if sizes.packed > 0 {
            header(tags.value, sizes.packed, out);
        }
        match (self.element, &values.values) {
            (Element::Int64, Values::Int(ints)) => {
                ints[rows].iter().for_each(|&int| out.varint(int as u64));
            }
            (Element::Int64, _) => {
                for row in rows {
                    out.varint(int64(values.get(row))?);
                }
            }
            (Element::Float32, Values::Float(floats)) => {
                floats[rows]
                    .iter()
                    .for_each(|float| out.raw(&float.to_le_bytes()));
            }
            (Element::Float32, _) => {
                for row in rows {
                    out.raw(&self.rounding.float(values.get(row))?.to_le_bytes());
                }
            }
            (_, Values::Text(strings) | Values::Binary(strings)) => {
                for row in rows {
                    out.delimited_span(number(tags.value), &strings.bytes, strings.span(row));
                }
            }
            // Measuring has refused any other value.
            _ => {}
        }
        Ok(())
    }
}

/// The sizes of the contents of the fields inside a `Feature`.
#[derive(Clone, Copy)]
struct Sizes {
    /// Zero if there are no numbers.
    packed: usize,
    list: usize,
}

impl Sizes {
    #[inline]
    fn feature(self) -> usize {
        framed(self.list)
    }
}

/// The items of the list at `row`. A single value stands for a list of one.
#[cfg_attr(not(debug_assertions), inline(always))]
fn values_at(cells: &Cells, row: usize) -> (&Cells, Range<usize>) {
    match &cells.values {
        Values::List(lists) => (&lists.items, lists.span(row)),
        _ => (cells, row..row + 1),
    }
}

fn int64(cell: Cell<'_>) -> Result<u64> {
    let value = i64::try_from(convert::integer(cell)?);
    Ok(value.map_err(|_| out_of_range(cell, "int64"))? as u64)
}

/// The size of a field whose contents have `size` bytes.
#[inline]
fn framed(size: usize) -> usize {
    let length = if size < 0x80 {
        1
    } else {
        varint_len(size as u64)
    };
    size_of::<Tag>() + length + size
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn header(tag: Tag, size: usize, out: &mut Writer) {
    out.tag_and_varint(number(tag), WireType::Delimited, size as u64);
}

fn open(tag: Tag, out: &mut Writer) -> Frame {
    out.open(number(tag), 0)
}

#[inline]
fn number(tag: Tag) -> u32 {
    u32::from(tag >> 3)
}

fn too_deep(name: &str) -> Error {
    let message = format!(
        "the column `{}` is nested more deeply than a feature, which is a value or a list of values",
        Printable(name)
    );
    let hint = "flatten it, or name a type that has a field for it with {}";
    Error::new(ErrorKind::InvalidValue, message).pointing_to(Control::Type, hint)
}
