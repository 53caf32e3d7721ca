//! The buffers of one column while it is filled.
//!
//! A value is put at a row, and the rows that were passed over are padded only then. So a column
//! that a record lacks costs that record nothing, and neither do the columns inside it.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type, UInt32Type, UInt64Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, MapArray, PrimitiveArray,
    StringArray, StructArray, cast::AsArray, new_null_array,
};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field};

use crate::{Error, ErrorKind, Result};

/// What stands in a row that got no value.
#[derive(Clone, PartialEq)]
pub(super) enum Absent {
    Null,
    /// Zero, or something empty.
    Zero,
    /// The name of an enum's default.
    Text(Arc<str>),
}

/// Which of a builder's buffers are in use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// None: the column is not wanted.
    Skipped,
    Bool,
    Bits32,
    Bits64,
    Bytes,
    /// Also a map, which is a list of entries.
    List,
    Struct,
}

/// The buffers lie side by side and not in an enum, so that a push has no variant to check.
#[derive(Clone)]
pub(super) struct Builder {
    len: usize,
    layout: Layout,
    bits32: Vec<u32>,
    bits64: Vec<u64>,
    /// The values of a string or binary column, or one byte for each bool.
    bytes: Vec<u8>,
    /// Where each row starts among the bytes or the items.
    starts: Vec<i32>,
    /// The fields of a struct, or the items of a list.
    children: Vec<Builder>,
    nulls: Vec<Range<usize>>,
    absent: Absent,
    data_type: DataType,
}

impl Builder {
    /// A column of `data_type` in which all that is absent is null, at any depth.
    pub fn nullable(data_type: &DataType) -> Self {
        let children = match data_type {
            DataType::List(item) | DataType::Map(item, _) => vec![Self::nullable(item.data_type())],
            DataType::Struct(fields) => {
                let types = fields.iter().map(|field| field.data_type());
                types.map(Self::nullable).collect()
            }
            _ => Vec::new(),
        };
        Self::with_children(data_type.clone(), children)
    }

    pub fn skipped() -> Self {
        Self::nullable(&DataType::Null)
    }

    pub fn list(items: Self) -> Self {
        Self::with_children(
            DataType::new_list(items.data_type.clone(), true),
            vec![items],
        )
    }

    pub fn map(keys: Self, values: Self) -> Self {
        let key = Field::new("key", keys.data_type.clone(), false);
        let entry_type = DataType::Struct(vec![key, values.field("value")].into());
        let entries = Self::with_children(entry_type.clone(), vec![keys, values]);
        let entry = Field::new("entries", entry_type, false);
        Self::with_children(DataType::Map(entry.into(), false), vec![entries])
    }

    pub fn structure(members: Vec<(&str, Self)>) -> Self {
        let fields = members.iter().map(|(name, member)| member.field(name));
        let data_type = DataType::Struct(fields.collect());
        let children = members.into_iter().map(|(_, member)| member).collect();
        Self::with_children(data_type, children)
    }

    fn with_children(data_type: DataType, children: Vec<Self>) -> Self {
        let layout = match data_type {
            DataType::Boolean => Layout::Bool,
            DataType::Int32 | DataType::UInt32 | DataType::Float32 => Layout::Bits32,
            DataType::Int64 | DataType::UInt64 | DataType::Float64 => Layout::Bits64,
            DataType::Utf8 | DataType::Binary => Layout::Bytes,
            DataType::List(_) | DataType::Map(..) => Layout::List,
            DataType::Struct(_) => Layout::Struct,
            _ => Layout::Skipped,
        };
        Self {
            len: 0,
            layout,
            bits32: Vec::new(),
            bits64: Vec::new(),
            bytes: Vec::new(),
            starts: Vec::new(),
            children,
            nulls: Vec::new(),
            absent: Absent::Null,
            data_type,
        }
    }

    pub fn with_absent(self, absent: Absent) -> Self {
        Self { absent, ..self }
    }

    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    pub fn field(&self, name: &str) -> Field {
        Field::new(name, self.data_type.clone(), true)
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// How many buffers get longer with each row, whatever it holds.
    pub fn width(&self) -> usize {
        match self.layout {
            Layout::Skipped => 0,
            Layout::Struct => self.children.iter().map(Self::width).sum(),
            _ => 1,
        }
    }

    /// Makes `row` the next one to be pushed. It is `false` if that row has its value already.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn seek(&mut self, row: usize) -> bool {
        if self.len < row {
            self.pad_to(row);
        }
        self.len == row
    }

    pub fn push_absent(&mut self) {
        self.pad_to(self.len + 1);
    }

    #[inline(never)]
    fn pad_to(&mut self, len: usize) {
        if let Absent::Text(text) = &self.absent {
            for _ in self.len..len {
                self.starts.push(self.bytes.len() as i32);
                self.bytes.extend_from_slice(text.as_bytes());
            }
        }
        match self.layout {
            Layout::Bool => self.bytes.resize(len, 0),
            Layout::Bits32 => self.bits32.resize(len, 0),
            Layout::Bits64 => self.bits64.resize(len, 0),
            Layout::Bytes | Layout::List => self.starts.resize(len, self.end() as i32),
            Layout::Struct | Layout::Skipped => {}
        }
        if matches!(self.absent, Absent::Null) {
            self.nulls.push(self.len..len);
        }
        self.len = len;
    }

    /// Where the last row ends among the bytes or the items.
    fn end(&self) -> usize {
        self.children.first().map_or(self.bytes.len(), Self::len)
    }

    /// Pushes a bool, or as many low bits as the column's numbers have.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push_bits(&mut self, bits: u64) {
        match self.layout {
            Layout::Bits64 => self.bits64.push(bits),
            Layout::Bits32 => self.bits32.push(bits as u32),
            _ => self.bytes.push(u8::from(bits != 0)),
        }
        self.len += 1;
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push_bits64(&mut self, bits: u64) {
        self.bits64.push(bits);
        self.len += 1;
    }

    /// Pushes little-endian numbers of four bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn extend_bits32(&mut self, numbers: &[[u8; 4]]) {
        let numbers = numbers.iter().map(|&number| u32::from_le_bytes(number));
        self.len += numbers.len();
        self.bits32.extend(numbers);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push_bytes(&mut self, value: &[u8]) {
        // An offset that wraps around is noticed in `finish`.
        self.starts.push(self.bytes.len() as i32);
        self.bytes.extend_from_slice(value);
        self.len += 1;
    }

    /// Pushes the first `len` bytes of `word`, by copying all and cutting off the excess.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push_start_of<const N: usize>(&mut self, word: &[u8; N], len: usize) {
        let end = self.bytes.len() + len;
        self.push_bytes(word);
        self.bytes.truncate(end);
    }

    /// Makes room for `times` as much as there is, which spares growing step by step.
    pub fn reserve(&mut self, times: usize) {
        self.bits32.reserve(self.bits32.len() * times);
        self.bits64.reserve(self.bits64.len() * times);
        self.bytes.reserve(self.bytes.len() * times);
        self.starts.reserve(self.starts.len() * times);
        for child in &mut self.children {
            child.reserve(times);
        }
    }

    /// Pushes a list, which has all that is pushed to its [`items`](Self::items) until the next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn push_list(&mut self) -> &mut Self {
        let items = &mut self.children[0];
        self.starts.push(items.len as i32);
        self.len += 1;
        items
    }

    #[inline]
    pub fn items(&mut self) -> &mut Self {
        &mut self.children[0]
    }

    /// Pushes a struct. Its members' values belong at the row that it gets.
    #[inline]
    pub fn push_struct(&mut self) -> &mut [Self] {
        self.len += 1;
        &mut self.children
    }

    #[inline]
    pub fn members(&mut self) -> &mut [Self] {
        &mut self.children
    }

    /// Whether the last entry of a map may have the key of an earlier one. A long map is not
    /// searched, as that would take quadratic time.
    pub fn may_repeat_key(&mut self) -> bool {
        const MOST_SEARCHED: usize = 32;
        let first = self.starts[self.len - 1] as usize;
        let count = self.end();
        let keys = &mut self.children[0].children[0];
        keys.seek(count);
        let last = count - 1;
        last - first > MOST_SEARCHED || (first..last).any(|row| keys.are_equal(row, last))
    }

    fn are_equal(&self, row: usize, other: usize) -> bool {
        let bytes_at = |row: usize| {
            let end = self
                .starts
                .get(row + 1)
                .map_or(self.bytes.len(), |&end| end as usize);
            self.bytes.get(self.starts[row] as usize..end)
        };
        match self.layout {
            Layout::Bytes => bytes_at(row) == bytes_at(other),
            Layout::Bits32 => self.bits32[row] == self.bits32[other],
            Layout::Bits64 => self.bits64[row] == self.bits64[other],
            _ => self.bytes[row] == self.bytes[other],
        }
    }

    /// Takes back the rows from `len` on.
    pub fn truncate(&mut self, len: usize) {
        if self.len <= len {
            return;
        }
        match self.layout {
            Layout::Bool => self.bytes.truncate(len),
            Layout::Bytes => self.bytes.truncate(self.starts[len] as usize),
            Layout::List => self.children[0].truncate(self.starts[len] as usize),
            _ => self
                .children
                .iter_mut()
                .for_each(|member| member.truncate(len)),
        }
        self.bits32.truncate(len);
        self.bits64.truncate(len);
        self.starts.truncate(len);
        while self.nulls.pop_if(|nulls| nulls.start >= len).is_some() {}
        if let Some(nulls) = self.nulls.last_mut() {
            nulls.end = nulls.end.min(len);
        }
        self.len = len;
    }

    /// The array of `len` rows.
    pub fn finish(mut self, len: usize) -> Result<ArrayRef> {
        if self.len == 0 && self.absent == Absent::Null {
            return Ok(new_null_array(&self.data_type, len));
        }
        self.seek(len);
        let nulls = self.null_buffer();
        Ok(match self.data_type.clone() {
            DataType::Boolean => {
                let values = BooleanBuffer::collect_bool(len, |row| self.bytes[row] != 0);
                Arc::new(BooleanArray::new(values, nulls))
            }
            DataType::Int32 => numbers::<Int32Type>(self.bits32.into(), nulls),
            DataType::UInt32 => numbers::<UInt32Type>(self.bits32.into(), nulls),
            DataType::Float32 => numbers::<Float32Type>(self.bits32.into(), nulls),
            DataType::Int64 => numbers::<Int64Type>(self.bits64.into(), nulls),
            DataType::UInt64 => numbers::<UInt64Type>(self.bits64.into(), nulls),
            DataType::Float64 => numbers::<Float64Type>(self.bits64.into(), nulls),
            DataType::Utf8 => {
                let array = StringArray::try_new(self.offsets()?, self.bytes.into(), nulls);
                Arc::new(array.map_err(super::arrow_error)?)
            }
            DataType::Binary => {
                Arc::new(BinaryArray::new(self.offsets()?, self.bytes.into(), nulls))
            }
            DataType::List(item) => Arc::new(ListArray::new(
                item,
                self.offsets()?,
                self.finish_items()?,
                nulls,
            )),
            DataType::Map(entry, is_sorted) => {
                let offsets = self.offsets()?;
                let entries = self.finish_items()?.as_struct().clone();
                let array = MapArray::try_new(entry, offsets, entries, nulls, is_sorted);
                Arc::new(array.map_err(super::arrow_error)?)
            }
            DataType::Struct(fields) => {
                let members = self.children.into_iter().map(|member| member.finish(len));
                let members = members.collect::<Result<_>>()?;
                let array = StructArray::try_new_with_length(fields, members, nulls, len);
                Arc::new(array.map_err(super::arrow_error)?)
            }
            other => new_null_array(&other, len),
        })
    }

    fn finish_items(mut self) -> Result<ArrayRef> {
        let count = self.end();
        self.children.swap_remove(0).finish(count)
    }

    fn offsets(&mut self) -> Result<OffsetBuffer<i32>> {
        let Ok(end) = i32::try_from(self.end()) else {
            let message = "one message has over 2 GiB for one column, which Arrow cannot hold";
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        };
        self.starts.push(end);
        Ok(OffsetBuffer::new(std::mem::take(&mut self.starts).into()))
    }

    fn null_buffer(&self) -> Option<NullBuffer> {
        if self.nulls.is_empty() {
            return None;
        }
        let mut is_valid = BooleanBufferBuilder::new(self.len);
        for nulls in &self.nulls {
            is_valid.append_n(nulls.start - is_valid.len(), true);
            is_valid.append_n(nulls.len(), false);
        }
        is_valid.append_n(self.len - is_valid.len(), true);
        Some(NullBuffer::new(is_valid.finish()))
    }
}

fn numbers<T: ArrowPrimitiveType>(bits: Buffer, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(bits.into(), nulls))
}
