//! One form for the many Arrow types that mean the same.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, DecimalType, Float16Type, Float32Type,
    Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type,
    UInt64Type,
};
use arrow_array::{Array, ArrowPrimitiveType, GenericByteArray, GenericByteViewArray, RecordBatch};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

use super::arrow_error;
use crate::error::Printable;
use crate::{Error, ErrorKind, Result};

pub(super) struct Cells {
    nulls: Option<NullBuffer>,
    pub values: Values,
}

pub(super) enum Values {
    /// Of Arrow's type that has only nulls.
    Null,
    Bool(BooleanBuffer),
    Int(ScalarBuffer<i64>),
    /// Of types that go beyond `i64`.
    WideInt(Vec<i128>),
    Float(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    Text(Strings),
    Binary(Strings),
    List(Lists),
    /// Its items are structs of `key` and `value`.
    Map(Lists),
    Struct(Vec<Member>),
}

pub(super) struct Member {
    pub name: String,
    pub cells: Cells,
}

pub(super) struct Strings {
    offsets: Vec<usize>,
    pub bytes: Buffer,
}

pub(super) struct Lists {
    offsets: Vec<usize>,
    pub items: Box<Cells>,
}

/// The value of one cell.
#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f32),
    Double(f64),
    /// It is UTF-8.
    Text(&'a [u8]),
    Binary(&'a [u8]),
    List(&'a Lists),
    Map(&'a Lists),
    Struct(&'a [Member]),
}

impl Strings {
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    fn of_offsets<T: ByteArrayType>(array: &GenericByteArray<T>) -> Self {
        Self {
            offsets: widened(array.value_offsets()),
            bytes: array.values().clone(),
        }
    }

    fn of_views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Self {
        let mut offsets = vec![0];
        let mut bytes = Vec::new();
        for value in array {
            bytes.extend_from_slice(value.map_or(&[], AsRef::<[u8]>::as_ref));
            offsets.push(bytes.len());
        }
        let bytes = bytes.into();
        Self { offsets, bytes }
    }
}

impl Lists {
    /// The rows of the items that are in the list at `row`.
    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }

    /// A slice of a list still has all items, of which only its own are converted.
    fn new(mut offsets: Vec<usize>, items: &dyn Array) -> Result<Self> {
        let first = offsets[0];
        offsets.iter_mut().for_each(|offset| *offset -= first);
        let own = items.slice(first, offsets[offsets.len() - 1]);
        let items = Box::new(Cells::new(&own)?);
        Ok(Self { offsets, items })
    }
}

impl Member {
    pub fn new(name: &str, array: &dyn Array) -> Result<Self> {
        let cells = Cells::new(array).map_err(|error| error.within(Printable(name)))?;
        let name = name.to_owned();
        Ok(Self { name, cells })
    }

    pub fn all_of(batch: &RecordBatch) -> Result<Vec<Self>> {
        let columns = batch.schema_ref().fields().iter().zip(batch.columns());
        columns
            .map(|(field, array)| Self::new(field.name(), array))
            .collect()
    }
}

impl Cells {
    fn new(array: &dyn Array) -> Result<Self> {
        if let Some(dictionary) = array.as_any_dictionary_opt() {
            let values = arrow_select::take::take(dictionary.values(), dictionary.keys(), None);
            return Self::new(&values.map_err(arrow_error)?);
        }
        Ok(Self {
            nulls: array.logical_nulls().filter(|nulls| nulls.null_count() > 0),
            values: Values::new(array)?,
        })
    }

    #[inline]
    pub fn has_nulls(&self) -> bool {
        self.nulls.is_some()
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self, row: usize) -> Cell<'_> {
        if self.is_null(row) {
            return Cell::Null;
        }
        match &self.values {
            Values::Null => Cell::Null,
            Values::Bool(values) => Cell::Bool(values.value(row)),
            Values::Int(values) => Cell::Int(values[row].into()),
            Values::WideInt(values) => Cell::Int(values[row]),
            Values::Float(values) => Cell::Float(values[row]),
            Values::Double(values) => Cell::Double(values[row]),
            Values::Text(strings) => Cell::Text(&strings.bytes[strings.span(row)]),
            Values::Binary(strings) => Cell::Binary(&strings.bytes[strings.span(row)]),
            Values::List(lists) => Cell::List(lists),
            Values::Map(entries) => Cell::Map(entries),
            Values::Struct(members) => Cell::Struct(members),
        }
    }
}

impl Values {
    fn new(array: &dyn Array) -> Result<Self> {
        let evenly = |size: i32| (0..=array.len()).map(|row| row * size as usize).collect();
        Ok(match array.data_type() {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Bool(array.as_boolean().values().clone()),
            DataType::Int8 => Self::Int(converted::<Int8Type, _, _>(array)),
            DataType::Int16 => Self::Int(converted::<Int16Type, _, _>(array)),
            DataType::Int32 => Self::Int(converted::<Int32Type, _, _>(array)),
            DataType::Int64 => Self::Int(array.as_primitive::<Int64Type>().values().clone()),
            DataType::UInt8 => Self::Int(converted::<UInt8Type, _, _>(array)),
            DataType::UInt16 => Self::Int(converted::<UInt16Type, _, _>(array)),
            DataType::UInt32 => Self::Int(converted::<UInt32Type, _, _>(array)),
            DataType::UInt64 => Self::WideInt(converted::<UInt64Type, _, _>(array)),
            DataType::Float16 => Self::Float(converted::<Float16Type, _, _>(array)),
            DataType::Float32 => Self::Float(array.as_primitive::<Float32Type>().values().clone()),
            DataType::Float64 => Self::Double(array.as_primitive::<Float64Type>().values().clone()),
            &DataType::Decimal32(_, scale) => decimals::<Decimal32Type>(array, scale),
            &DataType::Decimal64(_, scale) => decimals::<Decimal64Type>(array, scale),
            &DataType::Decimal128(_, scale) => decimals::<Decimal128Type>(array, scale),
            DataType::Utf8 => Self::Text(Strings::of_offsets(array.as_string::<i32>())),
            DataType::LargeUtf8 => Self::Text(Strings::of_offsets(array.as_string::<i64>())),
            DataType::Utf8View => Self::Text(Strings::of_views(array.as_string_view())),
            DataType::Binary => Self::Binary(Strings::of_offsets(array.as_binary::<i32>())),
            DataType::LargeBinary => Self::Binary(Strings::of_offsets(array.as_binary::<i64>())),
            DataType::BinaryView => Self::Binary(Strings::of_views(array.as_binary_view())),
            &DataType::FixedSizeBinary(size) => Self::Binary(Strings {
                offsets: evenly(size),
                bytes: array.as_fixed_size_binary().values().clone(),
            }),
            DataType::List(_) => {
                let lists = array.as_list::<i32>();
                Self::List(Lists::new(widened(lists.value_offsets()), lists.values())?)
            }
            DataType::LargeList(_) => {
                let lists = array.as_list::<i64>();
                Self::List(Lists::new(widened(lists.value_offsets()), lists.values())?)
            }
            &DataType::FixedSizeList(_, size) => Self::List(Lists::new(
                evenly(size),
                array.as_fixed_size_list().values(),
            )?),
            DataType::Map(..) => {
                let maps = array.as_map();
                let mut entries = Lists::new(widened(maps.value_offsets()), maps.entries())?;
                // Writers differ in what they call the two.
                if let Self::Struct(members) = &mut entries.items.values {
                    for (member, name) in members.iter_mut().zip(["key", "value"]) {
                        member.name = name.into();
                    }
                }
                Self::Map(entries)
            }
            DataType::Struct(fields) => {
                let members = fields.iter().zip(array.as_struct().columns());
                let members = members.map(|(field, member)| Member::new(field.name(), member));
                Self::Struct(members.collect::<Result<_>>()?)
            }
            other => {
                let message = format!("no field can hold {}", Printable(&other.to_string()));
                let hint = "cast the column to a number or a string, or drop it";
                return Err(Error::new(ErrorKind::InvalidValue, message).with_hint(hint));
            }
        })
    }
}

fn widened(offsets: &[impl ArrowNativeType]) -> Vec<usize> {
    offsets.iter().map(|offset| offset.as_usize()).collect()
}

fn converted<T, Wide, All>(array: &dyn Array) -> All
where
    T: ArrowPrimitiveType<Native: Into<Wide>>,
    All: FromIterator<Wide>,
{
    let values = array.as_primitive::<T>().values();
    values.iter().map(|&value| value.into()).collect()
}

/// In SQL, a literal such as `1.5` is a decimal, and so is a sum of integers.
fn decimals<T: DecimalType<Native: Into<i128>>>(array: &dyn Array, scale: i8) -> Values {
    let digits: Vec<i128> = converted::<T, _, _>(array);
    if scale == 0 {
        return Values::WideInt(digits);
    }
    let unit = 10_f64.powi(scale.into());
    Values::Double(digits.iter().map(|&digits| digits as f64 / unit).collect())
}
