//! Tensors as the arrays that they stand for, as `tf.make_ndarray` reads them.
//!
//! ```
//! use tfproto::{Schema, tensor::Tensor};
//!
//! let proto = Schema::latest().message("TensorProto")?.parse_text(
//!     "dtype: DT_FLOAT tensor_shape { dim { size: 3 } } float_val: [0.5, 2]",
//! )?;
//! let tensor = Tensor::from_proto(&proto)?;
//! assert_eq!(tensor.shape(), [3]);
//! assert_eq!(tensor.to_vec::<f32>()?, [0.5, 2.0, 2.0]);
//! # Ok::<(), tfproto::Error>(())
//! ```

mod compare;
mod convert;
mod dtype;
mod element;
#[cfg(feature = "export")]
mod export;
mod from_proto;
mod line;
mod minifloat;
mod shape;
mod statistics;
mod to_proto;

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

pub use compare::Changes;
pub use convert::{FromElement, IntoElement};
pub use dtype::DType;
use dtype::Encoding;
pub use element::Element;
#[cfg(feature = "typed")]
pub(crate) use element::json_float;
#[cfg(feature = "export")]
pub(crate) use export::Source;
#[cfg(feature = "export")]
pub use export::{Export, ExportFormat};
pub use line::Detail;
pub use shape::{Shape, TensorType};
pub use statistics::Statistics;

use crate::error::{Count, Error, ErrorKind, Printable, Result};
use crate::schema::Limits;

/// An array of numbers, bools or strings, with its element type and shape.
///
/// It shares its data with the message that it was read from, and is cheap to clone. A TensorProto
/// may leave out a tail that repeats one value. So does a `Tensor`: a huge shape costs no memory
/// until [`to_vec`](Self::to_vec) fills it out.
///
/// ```
/// use tfproto::{Schema, tensor::Tensor};
///
/// let tensor = Tensor::from_slice(&[2, 2], &[1_i64, 2, 3, 4])?;
/// assert_eq!(tensor.to_string(), "int64[2, 2] [1, 2, 3, 4]");
///
/// let proto = tensor.to_proto(&Schema::latest())?;
/// assert_eq!(Tensor::from_proto(&proto)?, tensor);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor {
    layout: Layout,
    values: Values,
    /// Their size bounds what `to_vec` adds to the stored values.
    limits: Limits,
    warnings: Vec<Error>,
}

/// A type whose elements can be decoded and counted.
#[derive(Clone)]
struct Layout {
    ty: TensorType,
    encoding: Encoding,
    sizes: Vec<u64>,
    elements: u64,
}

/// The values that are stored. If they are fewer than the elements, the last one repeats; if there
/// is none, all elements are zero.
#[derive(Clone)]
enum Values {
    /// Little-endian, one after the other, as in `tensor_content`.
    Numbers(Bytes),
    Strings(Arc<[Bytes]>),
}

/// Names a tensor in a sentence about it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    name: Option<&'a str>,
    ty: &'a TensorType,
}

impl Subject<'_> {
    fn invalid(self, predicate: impl fmt::Display) -> Error {
        Error::new(ErrorKind::InvalidValue, format!("{self} {predicate}"))
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "the tensor `{}` of {}", Printable(name), self.ty),
            None => write!(f, "a tensor of {}", self.ty),
        }
    }
}

impl Layout {
    fn of(subject: Subject<'_>) -> Result<Self> {
        let ty = subject.ty;
        let Some(encoding) = ty.dtype().encoding() else {
            return Err(subject.invalid("has no values that can be decoded"));
        };
        // `make_ndarray` takes a shape without a rank for a scalar's.
        let dims = ty.shape().dims().unwrap_or_default();
        let sizes: Result<Vec<u64>, _> = dims.iter().map(|&size| size.try_into()).collect();
        let Ok(sizes) = sizes else {
            return Err(subject.invalid("has a dimension of unknown size"));
        };
        let Some(elements) = shape::count_elements(dims) else {
            return Err(subject.invalid("has more elements than can be counted"));
        };
        Ok(Self {
            ty: ty.clone(),
            encoding,
            sizes,
            elements,
        })
    }

    fn new(dtype: DType, sizes: &[u64]) -> Result<Self> {
        let dims: Result<Vec<i64>, _> = sizes.iter().map(|&size| size.try_into()).collect();
        let Ok(dims) = dims else {
            let message = format!("a dimension of the shape {sizes:?} does not fit an int64");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        };
        let ty = &TensorType::new(dtype, Shape::new(dims));
        Self::of(Subject { name: None, ty })
    }

    fn subject(&self) -> Subject<'_> {
        Subject {
            name: None,
            ty: &self.ty,
        }
    }

    fn check_count(&self, given: usize) -> Result<()> {
        if given as u64 == self.elements {
            return Ok(());
        }
        let needed = Count(self.elements);
        let given = Count(given as u64);
        let predicate = format!("needs {needed} values, but has {given}");
        Err(self.subject().invalid(predicate))
    }

    /// The bytes that all elements take, if they are numbers.
    fn content_size(&self) -> u128 {
        u128::from(self.elements) * self.encoding.element_size() as u128
    }
}

/// How the library makes a tensor of data that it has read elsewhere.
impl Tensor {
    /// A tensor of numbers or bools from all of its elements, as `tensor_content` holds them.
    pub(crate) fn from_le_bytes(dtype: DType, shape: &[u64], bytes: Bytes) -> Result<Self> {
        let layout = Layout::new(dtype, shape)?;
        if layout.encoding == Encoding::String {
            return Err(layout.subject().invalid("does not hold numbers"));
        }
        let needed = layout.content_size();
        let given = bytes.len();
        if needed != given as u128 {
            let predicate = format!("needs {needed} bytes, but has {given}");
            return Err(layout.subject().invalid(predicate));
        }
        Ok(Self::new(layout, Values::Numbers(bytes)))
    }

    /// A tensor of strings from all of its elements.
    pub(crate) fn from_strings(shape: &[u64], strings: Vec<Bytes>) -> Result<Self> {
        let layout = Layout::new(DType::STRING, shape)?;
        layout.check_count(strings.len())?;
        Ok(Self::new(layout, Values::Strings(strings.into())))
    }

    /// The stored numbers, as `tensor_content` holds them; none in a tensor of strings.
    pub(crate) fn numbers(&self) -> &[u8] {
        self.values.numbers()
    }

    /// The stored strings; none in a tensor of numbers.
    pub(crate) fn strings(&self) -> &[Bytes] {
        self.values.strings()
    }

    fn new(layout: Layout, values: Values) -> Self {
        Self {
            layout,
            values,
            limits: Limits::new(),
            warnings: Vec::new(),
        }
    }
}

impl Tensor {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.layout.ty.dtype()
    }

    /// The size of each dimension. A scalar has none.
    pub fn shape(&self) -> &[u64] {
        &self.layout.sizes
    }

    /// The element type and the shape together.
    pub fn tensor_type(&self) -> &TensorType {
        &self.layout.ty
    }

    /// How many elements the shape has.
    pub fn elements(&self) -> u64 {
        self.layout.elements
    }

    /// How many elements come before the tail that is not stored, as it only repeats the last of
    /// them. A tensor of zeros that stores nothing counts its first.
    pub fn stored_elements(&self) -> u64 {
        let stored = self.values.len(self.layout.encoding) as u64;
        stored.max(1).min(self.elements())
    }

    /// The bytes that all elements would take in memory, or `u64::MAX` if that is less.
    pub fn byte_size(&self) -> u64 {
        let Values::Strings(strings) = &self.values else {
            return self.layout.content_size().try_into().unwrap_or(u64::MAX);
        };
        let stored: usize = strings.iter().map(Bytes::len).sum();
        let repeats = self.elements() - self.stored_elements();
        let repeated_size = strings.last().map_or(0, Bytes::len) as u64;
        let tail = repeats.saturating_mul(repeated_size);
        tail.saturating_add(stored as u64)
    }

    /// What was odd about the TensorProto that the tensor was read from.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The element at an index in row-major order. [`to_vec`](Self::to_vec) is faster for many.
    ///
    /// ```
    /// use tfproto::tensor::{Element, Tensor};
    ///
    /// let tensor = Tensor::from_slice(&[2], &[true, false])?;
    /// assert_eq!(tensor.get(1), Some(Element::Bool(false)));
    /// assert_eq!(tensor.get(2), None);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn get(&self, index: u64) -> Option<Element<'_>> {
        (index < self.elements()).then(|| self.element(index))
    }

    /// As [`get`](Self::get), for an index that is known to be in range.
    fn element(&self, index: u64) -> Element<'_> {
        let last = self.stored_elements().saturating_sub(1);
        let position = index.min(last) as usize;
        match &self.values {
            Values::Strings(strings) => {
                Element::String(strings.get(position).map_or(&[], |string| string))
            }
            Values::Numbers(bytes) => {
                let encoding = self.layout.encoding;
                let stored = bytes.chunks_exact(encoding.element_size()).nth(position);
                Element::from_le_bytes(encoding, stored.unwrap_or_default())
            }
        }
    }

    /// Whether it has several elements, each stored and in range. Data of another type hardly does
    /// that by chance.
    pub(crate) fn fills_its_shape(&self) -> bool {
        self.is_dense() && self.warnings.is_empty()
    }

    /// Whether it has several elements, and each is stored.
    fn is_dense(&self) -> bool {
        self.elements() > 1 && self.stored_elements() == self.elements()
    }
}

impl Values {
    /// How many elements are stored.
    fn len(&self, encoding: Encoding) -> usize {
        match self {
            Self::Numbers(bytes) => bytes.len() / encoding.element_size(),
            Self::Strings(strings) => strings.len(),
        }
    }

    /// The bytes of the stored numbers; none in a tensor of strings.
    fn numbers(&self) -> &[u8] {
        match self {
            Self::Numbers(bytes) => bytes,
            Self::Strings(_) => &[],
        }
    }

    /// The stored strings; none in a tensor of numbers.
    fn strings(&self) -> &[Bytes] {
        match self {
            Self::Numbers(_) => &[],
            Self::Strings(strings) => strings,
        }
    }
}
