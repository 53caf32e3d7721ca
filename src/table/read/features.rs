//! Puts the features of an `Example` or a `SequenceExample` into their columns.

use std::collections::BTreeSet;

use super::example::{ExampleReader, Values, Visitor};
use super::fields::whole_chunks;
use super::keys::{Keys, Order};
use super::pass::irregular;
use crate::error::Printable;
use crate::table::ColumnType;
use crate::table::builder::Builder;
use crate::table::column_type::{Element, Nesting};
use crate::{Control, Error, ErrorKind, Result};

/// The columns of the features, or of the feature lists.
#[derive(Clone, Default)]
pub(super) struct FeatureColumns {
    pub keys: Keys,
    pub types: Vec<ColumnType>,
    /// Whether features without a column are dropped. Otherwise they are an error.
    pub drops_others: bool,
}

impl FeatureColumns {
    /// Gives a feature a column unless it has one, and says which that is.
    pub fn add(&mut self, name: &str, ty: ColumnType) -> usize {
        self.keys.place(name.as_bytes()).unwrap_or_else(|| {
            self.types.push(ty);
            self.keys.add(name)
        })
    }

    pub fn builders(&self) -> impl Iterator<Item = (&str, Builder)> {
        let types = self.types.iter().enumerate();
        types.map(|(place, ty)| (self.keys.name(place), Builder::nullable(&ty.data_type())))
    }
}

/// What reading features carries from one record to the next.
#[derive(Default)]
pub(super) struct Memory {
    feature_order: Order,
    list_order: Order,
    /// The features that were met without a kind.
    pub without_kind: BTreeSet<String>,
}

/// Fills one row.
pub(super) struct FeatureRow<'a> {
    pub features: &'a FeatureColumns,
    pub feature_lists: &'a FeatureColumns,
    /// One for each feature, and then the struct of the feature lists.
    pub columns: &'a mut [Builder],
    pub row: usize,
    pub memory: &'a mut Memory,
}

impl Visitor for FeatureRow<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn feature(&mut self, reader: &ExampleReader<'_>, key: &[u8], feature: &[u8]) -> Result<()> {
        let Some(place) = self.memory.feature_order.place(&self.features.keys, key) else {
            if self.features.drops_others {
                return Ok(());
            }
            return match reader.values(feature)? {
                Values::None => self.note_no_kind(key),
                _ => Err(no_column(key)),
            };
        };
        let ty = &self.features.types[place];
        let column = &mut self.columns[place];
        if !column.seek(self.row) {
            return Err(irregular());
        }
        let values = reader.values(feature)?;
        if matches!(values, Values::None) {
            return self.note_no_kind(key);
        }
        let target = Target { key, ty };
        if ty.nesting != Nesting::Scalar {
            return target.push(reader, values, column.push_list());
        }
        target.push(reader, values, column)?;
        if column.len() != self.row + 1 {
            return Err(target.not_single(column.len() - self.row));
        }
        Ok(())
    }

    fn begin_feature_lists(&mut self) {
        let lists = &mut self.columns[self.features.types.len()];
        lists.seek(self.row);
        lists.push_struct();
    }

    fn feature_list(&mut self, reader: &ExampleReader<'_>, key: &[u8], list: &[u8]) -> Result<()> {
        let Some(place) = self.memory.list_order.place(&self.feature_lists.keys, key) else {
            if self.feature_lists.drops_others {
                return Ok(());
            }
            return Err(no_column(key));
        };
        let ty = &self.feature_lists.types[place];
        let column = &mut self.columns[self.features.types.len()].members()[place];
        if !column.seek(self.row) {
            return Err(irregular());
        }
        let steps = column.push_list();
        reader.each_step(list, |values| {
            if matches!(values, Values::None) {
                steps.push_absent();
                return Ok(());
            }
            Target { key, ty }.push(reader, values, steps.push_list())
        })
    }
}

impl FeatureRow<'_> {
    #[cold]
    fn note_no_kind(&mut self, key: &[u8]) -> Result<()> {
        let name = str::from_utf8(key).map_err(|_| irregular())?;
        if !self.memory.without_kind.contains(name) {
            self.memory.without_kind.insert(name.to_owned());
        }
        Ok(())
    }
}

/// The column that a feature's values go to.
#[derive(Clone, Copy)]
struct Target<'a> {
    key: &'a [u8],
    /// A copy would be stored as bytes and loaded as a word, which stalls the processor.
    ty: &'a ColumnType,
}

impl Target<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn push(
        self,
        reader: &ExampleReader<'_>,
        values: Values<'_>,
        column: &mut Builder,
    ) -> Result<()> {
        match (values, self.ty.element) {
            (Values::Bytes(mut list), Element::String | Element::Binary) => {
                let must_be_text = self.ty.element == Element::String;
                while let Some(value) = reader.next_bytes(&mut list)? {
                    if !reader.record.push_bytes(value, must_be_text, column) {
                        return Err(self.not_text());
                    }
                }
            }
            (Values::Floats(packed), Element::Float32) => match whole_chunks(packed)? {
                &[float] => column.push_bits(u32::from_le_bytes(float).into()),
                floats => column.extend_bits32(floats),
            },
            (Values::Int64s(packed), Element::Int64) => {
                reader.record.each_varint(packed, |bits| {
                    column.push_bits64(bits);
                    Ok(())
                })?;
            }
            _ => return Err(self.other_kind(values)),
        }
        Ok(())
    }

    #[cold]
    fn other_kind(self, values: Values<'_>) -> Error {
        let found = match values {
            Values::Int64s(_) => "integers",
            Values::Floats(_) => "floats",
            Values::Bytes(_) | Values::None => "bytes",
        };
        self.misfit(found)
            .pointing_to(Control::Columns, "leave it out with {}")
            .pointing_to(
                Control::Rows,
                "{} with the path `.` keeps features of any kind",
            )
    }

    #[cold]
    fn not_single(self, count: usize) -> Error {
        let list = ColumnType {
            nesting: Nesting::List,
            ..*self.ty
        };
        self.needs(list, &format!("{count} values"))
    }

    #[cold]
    fn not_text(self) -> Error {
        let binary = ColumnType {
            element: Element::Binary,
            ..*self.ty
        };
        self.needs(binary, "bytes that are not UTF-8")
    }

    fn needs(self, ty: ColumnType, found: &str) -> Error {
        let hint = format!("make it {ty} with {{}}");
        self.misfit(found).pointing_to(Control::ColumnType, &hint)
    }

    fn misfit(self, found: &str) -> Error {
        let name = String::from_utf8_lossy(self.key);
        let name = Printable(&name);
        let message = format!(
            "the feature `{name}` has {found}, but its column is {}",
            self.ty
        );
        Error::new(ErrorKind::InvalidValue, message)
    }
}

#[cold]
fn no_column(key: &[u8]) -> Error {
    let name = String::from_utf8_lossy(key);
    let message = format!(
        "the feature `{}` has no column, as the first records lack it",
        Printable(&name)
    );
    Error::new(ErrorKind::InvalidValue, message)
        .pointing_to(Control::ColumnType, "give it one with {}")
        .pointing_to(Control::Columns, "or name the features to keep with {}")
}
