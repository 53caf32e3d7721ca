//! Writes the cells of one column as features.

use std::collections::BTreeMap;
use std::ops::Range;

use super::convert::{self, Rounding, misfit, out_of_range};
use crate::error::Printable;
use crate::table::ColumnType;
use crate::table::cells::{Cell, Cells, Member, Values};
use crate::table::column_type::Element;
use crate::table::example_tags::{ExampleTags, KEY, ListTags, Tag, VALUE};
use crate::wire::{WireType, Writer, varint_len};
use crate::{Control, Error, ErrorKind, Result};

/// A single value that is shorter than this has all that comes before it prepared.
const SHORT: usize = 32;

/// A column of features, or of the steps of feature lists.
pub(super) struct Feature<'a> {
    pub name: &'a str,
    pub cells: &'a Cells,
    pub rounding: Rounding,
    element: Element,
    /// For each size of a single short value, all of its entry that comes before it.
    prefixes: Vec<u8>,
    /// Where those start. It is empty for a column of lists.
    prefix_starts: Vec<usize>,
}

impl<'a> Feature<'a> {
    /// The column may have up to `most_levels` of lists around its values.
    pub fn new(
        tags: &ExampleTags,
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
        let mut feature = Self {
            name,
            cells,
            rounding: Rounding::new(true),
            element: types.get(name).map_or(own, |ty| ty.element),
            prefixes: Vec::new(),
            prefix_starts: Vec::new(),
        };
        if !matches!(cells.values, Values::List(_)) {
            feature.prepare_prefixes(tags);
        }
        Ok(feature)
    }

    /// One number and one string look alike on the wire: each is the contents of one field.
    fn prepare_prefixes(&mut self, tags: &ExampleTags) {
        let list_tags = self.list_tags(tags);
        let mut out = Writer::default();
        for size in 0..SHORT {
            self.prefix_starts.push(out.len());
            let list = framed(size);
            self.begin_entry(tags, framed(list), &mut out);
            header(list_tags.list, list, &mut out);
            header(list_tags.value, size, &mut out);
        }
        self.prefix_starts.push(out.len());
        self.prefixes = out.finish();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_prefix(&self, size: usize, out: &mut Writer) {
        out.raw_span(
            &self.prefixes,
            self.prefix_starts[size]..self.prefix_starts[size + 1],
        );
    }

    /// Writes the map's entry for `row`. Most are one short value, which takes two copies.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_entry(&self, tags: &ExampleTags, row: usize, out: &mut Writer) -> Result<()> {
        match (self.element, &self.cells.values) {
            (Element::Int64, Values::Int(ints)) => {
                self.write_prefix(varint_len(ints[row] as u64), out);
                out.varint(ints[row] as u64);
            }
            (Element::Float32, Values::Float(floats)) => {
                self.write_prefix(size_of::<f32>(), out);
                out.raw(&floats[row].to_le_bytes());
            }
            (
                Element::String | Element::Binary,
                Values::Text(strings) | Values::Binary(strings),
            ) if strings.span(row).len() < SHORT => {
                self.write_prefix(strings.span(row).len(), out);
                out.raw_span(&strings.bytes, strings.span(row));
            }
            _ => self.write_any_entry(tags, row, out)?,
        }
        Ok(())
    }

    /// The lengths are worked out first, as five of them nest around the values.
    fn write_any_entry(&self, tags: &ExampleTags, row: usize, out: &mut Writer) -> Result<()> {
        let (values, rows) = values_at(self.cells, row);
        let sizes = self.measure(values, rows.clone())?;
        self.begin_entry(tags, sizes.feature(), out);
        self.write_feature(tags, sizes, values, rows, out)
    }

    /// Writes all that comes before the fields of a `Feature` of `size` bytes.
    #[inline]
    fn begin_entry(&self, tags: &ExampleTags, size: usize, out: &mut Writer) {
        header(tags.feature, framed(self.name.len()) + framed(size), out);
        self.write_key(out);
        header(VALUE, size, out);
    }

    #[inline]
    pub fn write_key(&self, out: &mut Writer) {
        out.delimited(number(KEY), self.name.as_bytes());
    }

    #[inline]
    fn list_tags(&self, tags: &ExampleTags) -> ListTags {
        match self.element {
            Element::Int64 => tags.int64s,
            Element::Float32 => tags.floats,
            Element::String | Element::Binary => tags.bytes,
        }
    }

    pub fn write_steps(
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
            (_, Values::Text(strings) | Values::Binary(strings)) => {
                let list = rows.map(|row| framed(strings.span(row).len())).sum();
                return Ok(Sizes { packed: 0, list });
            }
            _ if rows.is_empty() => {}
            _ => return Err(misfit(values.get(rows.start), "text or bytes")),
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
        let tags = self.list_tags(tags);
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
    if size < 0x80 {
        out.raw(&[tag, size as u8]);
    } else {
        out.tag_and_varint(number(tag), WireType::Delimited, size as u64);
    }
}

#[inline]
pub(super) fn number(tag: Tag) -> u32 {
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
