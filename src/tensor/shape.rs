//! What a tensor, a placeholder or a signature declares: an element type, and a shape that may be
//! partly unknown.

use std::fmt;

use serde::Serialize;

use super::DType;
use crate::message::{MessageRef, Value};

/// A shape, of which some sizes or even the rank may be unknown. It prints as `[-1, 28]`.
///
/// ```
/// use tfproto::{Schema, tensor::Shape};
///
/// let ty = Schema::latest().message("TensorShapeProto")?;
/// let shape = Shape::from_proto(&ty.parse_text("dim { size: -1 } dim { size: 28 }")?);
/// assert_eq!(shape.dims(), Some(&[-1, 28][..]));
/// assert_eq!(shape.elements(), None);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Shape(Option<Vec<i64>>);

impl Shape {
    /// The shape of which not even the rank is known.
    pub const UNKNOWN: Self = Self(None);

    /// A shape from the size of each dimension, which is -1 where it is unknown.
    pub fn new(dims: impl Into<Vec<i64>>) -> Self {
        Self(Some(dims.into()))
    }

    /// Reads a TensorShapeProto. Any other message gives [`UNKNOWN`](Self::UNKNOWN).
    pub fn from_proto<'a>(proto: impl Into<MessageRef<'a>>) -> Self {
        let proto = proto.into();
        let Ok(Value::List(dims)) = proto.get("dim") else {
            return Self::UNKNOWN;
        };
        if dims.is_empty() && proto.has("unknown_rank").unwrap_or(false) {
            return Self::UNKNOWN;
        }
        let size_of = |dim: Value<'_>| dim.as_message()?.get("size").ok()?.as_i64();
        Self(dims.iter().map(size_of).collect())
    }

    /// The size of each dimension, negative where it is unknown; `None` if the rank is unknown.
    pub fn dims(&self) -> Option<&[i64]> {
        self.0.as_deref()
    }

    /// How many elements there are, if that is known and fits a `u64`.
    pub fn elements(&self) -> Option<u64> {
        count_elements(self.dims()?)
    }
}

pub(super) fn count_elements(dims: &[i64]) -> Option<u64> {
    // The other sizes do not matter then, however large or unknown they are.
    if dims.contains(&0) {
        return Some(0);
    }
    let mut product = 1_u64;
    for &size in dims {
        product = product.checked_mul(size.try_into().ok()?)?;
    }
    Some(product)
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(dims) = self.dims() else {
            return f.write_str("[unknown rank]");
        };
        let sizes: Vec<_> = dims.iter().map(i64::to_string).collect();
        write!(f, "[{}]", sizes.join(", "))
    }
}

/// An element type and a shape.
///
/// ```
/// use tfproto::tensor::{DType, Shape, TensorType};
///
/// let images = TensorType::new(DType::UINT8, Shape::new([-1, 28, 28]));
/// assert_eq!(images.to_string(), "uint8[-1, 28, 28]");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct TensorType {
    dtype: DType,
    shape: Shape,
}

impl TensorType {
    /// The type of tensors with these elements and this shape.
    pub fn new(dtype: DType, shape: Shape) -> Self {
        Self { dtype, shape }
    }

    /// What the `dtype` and `tensor_shape` of a TensorProto or a TensorInfo declare, whether or not
    /// any values agree.
    pub fn from_proto<'a>(proto: impl Into<MessageRef<'a>>) -> Self {
        let proto = proto.into();
        let dtype = match proto.get("dtype") {
            Ok(Value::Enum(dtype)) => DType::from_number(dtype.number()),
            _ => DType::INVALID,
        };
        let shape = match proto.get("tensor_shape") {
            Ok(Value::Message(shape)) => Shape::from_proto(shape),
            _ => Shape::UNKNOWN,
        };
        Self { dtype, shape }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.dtype, self.shape)
    }
}
