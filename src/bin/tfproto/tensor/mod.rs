//! A TensorProto as the array that it stands for, as `tf.make_ndarray` reads it. Elements are decoded
//! where they lie, so a huge shape that one value fills costs no memory.

mod dtype;
mod element;
mod minifloat;
mod shape;
mod values;

use std::fmt;

use tfproto::MessageRef;

pub use dtype::DType;
use dtype::Encoding;
pub use element::Element;
pub use shape::Shape;
use values::Values;

use crate::failure::{Failure, Result};

/// A tensor's element type and shape, which print as `float32[2, 3]`.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct TensorType {
    pub dtype: DType,
    pub shape: Shape,
}

impl TensorType {
    /// What a TensorProto says of itself, whether or not its values agree.
    pub fn of(proto: MessageRef<'_>) -> Self {
        let dtype = proto
            .get("dtype")
            .ok()
            .and_then(|dtype| dtype.as_enum())
            .map_or(0, |dtype| dtype.number());
        let shape = proto
            .get("tensor_shape")
            .ok()
            .and_then(|shape| shape.as_message());
        Self {
            dtype: DType(dtype),
            shape: shape.map_or(Shape(None), Shape::of),
        }
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.dtype, self.shape)
    }
}

pub struct Tensor<'a> {
    encoding: Encoding,
    elements: u64,
    values: Values<'a>,
}

impl<'a> Tensor<'a> {
    /// Fails if the data disagrees with the shape, or the elements are no plain values (`resource`, `variant`).
    pub fn new(proto: MessageRef<'a>) -> Result<Self> {
        Self::read(proto, format_args!("a tensor"))
    }

    /// As [`Self::new`], with a name for the error.
    pub fn named(proto: MessageRef<'a>, name: &str) -> Result<Self> {
        Self::read(proto, format_args!("the tensor `{name}`"))
    }

    fn read(proto: MessageRef<'a>, subject: fmt::Arguments<'_>) -> Result<Self> {
        let ty = TensorType::of(proto);
        let invalid = |predicate: &str| Failure::new(format!("{subject} of {ty} {predicate}"));
        let encoding = ty
            .dtype
            .encoding()
            .ok_or_else(|| invalid("has no values that can be decoded"))?;
        let sizes: Result<Vec<u64>, _> = ty
            .shape
            .0
            .iter()
            .flatten()
            .map(|&size| size.try_into())
            .collect();
        let sizes = sizes.map_err(|_| invalid("has a dimension of unknown size"))?;
        // `make_ndarray` takes a shape without a rank for a scalar's.
        let elements = if sizes.is_empty() {
            Some(1)
        } else {
            ty.shape.elements()
        };
        let elements = elements.ok_or_else(|| invalid("has more elements than can be counted"))?;
        let values =
            Values::of(proto, encoding, elements).map_err(|predicate| invalid(&predicate))?;
        Ok(Self {
            encoding,
            elements,
            values,
        })
    }

    /// How many elements the shape has.
    pub fn elements(&self) -> u64 {
        self.elements
    }

    /// Whether it has several elements, and each is stored. Data of another type hardly does that by chance.
    pub fn fills_its_shape(&self) -> bool {
        self.elements > 1 && self.distinct() == self.elements
    }

    /// The bytes that the elements would take in memory.
    pub fn size(&self) -> u64 {
        let Some(last) = self.strings().last() else {
            let size = if self.encoding == Encoding::String {
                0
            } else {
                self.encoding.width() * self.encoding.parts()
            };
            return self.elements.saturating_mul(size as u64);
        };
        let stored: usize = self.strings().iter().map(|string| string.len()).sum();
        (self.elements - self.distinct())
            .saturating_mul(last.len() as u64)
            .saturating_add(stored as u64)
    }

    /// The strings that are stored; none in a tensor of numbers.
    fn strings(&self) -> &[&'a [u8]] {
        if let Values::Strings(strings) = &self.values {
            strings
        } else {
            &[]
        }
    }

    /// How many elements come before the tail that only repeats the last of them.
    fn distinct(&self) -> u64 {
        (self.values.len(self.encoding).max(1) as u64).min(self.elements)
    }

    /// Where the element at `index` is stored: a short list repeats its last value.
    fn position(&self, index: u64) -> usize {
        index.min(self.distinct().saturating_sub(1)) as usize
    }

    /// The element at an index in row-major order.
    pub fn get(&self, index: u64) -> Element<'a> {
        self.values.get(self.encoding, self.position(index))
    }
}
