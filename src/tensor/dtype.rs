//! TensorFlow's element types: their names, how their bits are read, and where a TensorProto keeps
//! them.

use std::fmt;
use std::sync::OnceLock;

use super::minifloat::{MiniFloat, Specials};

/// The type of a tensor's elements: a `tensorflow.DataType`, whose numbers mean the same in every
/// release. It prints as its name in Python.
///
/// ```
/// use tfproto::tensor::DType;
///
/// assert_eq!(DType::from_number(19), DType::FLOAT16);
/// assert_eq!(DType::FLOAT16.to_string(), "float16");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DType(i32);

/// How the bits of an element are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Bool,
    Signed { bits: u32 },
    Unsigned { bits: u32 },
    Mini(MiniFloat),
    Float32,
    Float64,
    Complex64,
    Complex128,
    String,
}

pub(super) const FLOAT16: Encoding = mini(5, 10, 15, Specials::Ieee);
pub(super) const BFLOAT16: Encoding = mini(8, 7, 127, Specials::Ieee);
pub(super) const FLOAT8_E5M2: Encoding = mini(5, 2, 15, Specials::Ieee);
pub(super) const FLOAT8_E4M3FN: Encoding = mini(4, 3, 7, Specials::AllOnesIsNan);
pub(super) const FLOAT8_E4M3FNUZ: Encoding = mini(4, 3, 8, Specials::NegativeZeroIsNan);
pub(super) const FLOAT8_E5M2FNUZ: Encoding = mini(5, 2, 16, Specials::NegativeZeroIsNan);

/// A reference type has the number of its base type plus this.
const REFERENCE_OFFSET: i32 = 100;

const fn mini(exponent_bits: u32, mantissa_bits: u32, bias: i32, specials: Specials) -> Encoding {
    Encoding::Mini(MiniFloat {
        exponent_bits,
        mantissa_bits,
        bias,
        specials,
    })
}

/// Each type's name in Python and its encoding, at the index of its number.
const TYPES: [(&str, Option<Encoding>); 34] = [
    ("invalid", None),
    ("float32", Some(Encoding::Float32)),
    ("float64", Some(Encoding::Float64)),
    ("int32", Some(Encoding::Signed { bits: 32 })),
    ("uint8", Some(Encoding::Unsigned { bits: 8 })),
    ("int16", Some(Encoding::Signed { bits: 16 })),
    ("int8", Some(Encoding::Signed { bits: 8 })),
    ("string", Some(Encoding::String)),
    ("complex64", Some(Encoding::Complex64)),
    ("int64", Some(Encoding::Signed { bits: 64 })),
    ("bool", Some(Encoding::Bool)),
    ("qint8", Some(Encoding::Signed { bits: 8 })),
    ("quint8", Some(Encoding::Unsigned { bits: 8 })),
    ("qint32", Some(Encoding::Signed { bits: 32 })),
    ("bfloat16", Some(BFLOAT16)),
    ("qint16", Some(Encoding::Signed { bits: 16 })),
    ("quint16", Some(Encoding::Unsigned { bits: 16 })),
    ("uint16", Some(Encoding::Unsigned { bits: 16 })),
    ("complex128", Some(Encoding::Complex128)),
    ("float16", Some(FLOAT16)),
    ("resource", None),
    ("variant", None),
    ("uint32", Some(Encoding::Unsigned { bits: 32 })),
    ("uint64", Some(Encoding::Unsigned { bits: 64 })),
    ("float8_e5m2", Some(FLOAT8_E5M2)),
    ("float8_e4m3fn", Some(FLOAT8_E4M3FN)),
    ("float8_e4m3fnuz", Some(FLOAT8_E4M3FNUZ)),
    (
        "float8_e4m3b11fnuz",
        Some(mini(4, 3, 11, Specials::NegativeZeroIsNan)),
    ),
    ("float8_e5m2fnuz", Some(FLOAT8_E5M2FNUZ)),
    ("int4", Some(Encoding::Signed { bits: 4 })),
    ("uint4", Some(Encoding::Unsigned { bits: 4 })),
    ("int2", Some(Encoding::Signed { bits: 2 })),
    ("uint2", Some(Encoding::Unsigned { bits: 2 })),
    ("float4_e2m1fn", Some(mini(2, 1, 1, Specials::None))),
];

impl DType {
    /// `DT_INVALID`, which is what an unset `dtype` reads as.
    pub const INVALID: Self = Self(0);
    /// `DT_BOOL`.
    pub const BOOL: Self = Self(10);
    /// `DT_INT8`.
    pub const INT8: Self = Self(6);
    /// `DT_INT16`.
    pub const INT16: Self = Self(5);
    /// `DT_INT32`.
    pub const INT32: Self = Self(3);
    /// `DT_INT64`.
    pub const INT64: Self = Self(9);
    /// `DT_UINT8`.
    pub const UINT8: Self = Self(4);
    /// `DT_UINT16`.
    pub const UINT16: Self = Self(17);
    /// `DT_UINT32`.
    pub const UINT32: Self = Self(22);
    /// `DT_UINT64`.
    pub const UINT64: Self = Self(23);
    /// `DT_HALF`.
    pub const FLOAT16: Self = Self(19);
    /// `DT_BFLOAT16`.
    pub const BFLOAT16: Self = Self(14);
    /// `DT_FLOAT`.
    pub const FLOAT32: Self = Self(1);
    /// `DT_DOUBLE`.
    pub const FLOAT64: Self = Self(2);
    /// `DT_COMPLEX64`.
    pub const COMPLEX64: Self = Self(8);
    /// `DT_COMPLEX128`.
    pub const COMPLEX128: Self = Self(18);
    /// `DT_STRING`.
    pub const STRING: Self = Self(7);
    pub(crate) const VARIANT: Self = Self(21);

    /// The type with this number in `tensorflow.DataType`, which may be one of a later release.
    pub const fn from_number(number: i32) -> Self {
        Self(number)
    }

    /// The type's number in `tensorflow.DataType`.
    pub const fn number(self) -> i32 {
        self.0
    }

    /// Whether a [`Tensor`](super::Tensor) can hold such elements. It cannot hold a `resource` or
    /// a `variant`.
    pub fn has_values(self) -> bool {
        self.encoding().is_some()
    }

    /// The bytes of one element, if it is a number or a bool.
    pub(crate) fn element_size(self) -> Option<usize> {
        let encoding = self.encoding()?;
        (encoding != Encoding::String).then(|| encoding.element_size())
    }

    /// The bytes that change places with the byte order: those of one part of a complex number.
    pub(crate) fn number_size(self) -> usize {
        self.encoding().map_or(1, Encoding::width)
    }

    pub(super) fn encoding(self) -> Option<Encoding> {
        let (_, encoding) = self.entry()?;
        encoding
    }

    /// For a float of 16 bits or fewer, the value of each pattern of its bytes; for any other type
    /// nothing. Looking a value up is several times as fast as working it out.
    pub(super) fn float_table(self) -> &'static [f32] {
        static TABLES: [OnceLock<Vec<f32>>; TYPES.len()] = [const { OnceLock::new() }; TYPES.len()];
        let (Some(index), Some(Encoding::Mini(format))) = (self.index(), self.encoding()) else {
            return &[];
        };
        let patterns = 0..1 << format.bits().next_multiple_of(8);
        TABLES[index].get_or_init(|| patterns.map(|bits| format.widen(bits)).collect())
    }

    fn is_reference(self) -> bool {
        self.0 > REFERENCE_OFFSET
    }

    fn entry(self) -> Option<(&'static str, Option<Encoding>)> {
        TYPES.get(self.index()?).copied()
    }

    /// The type that it refers to, if it is a reference type, and otherwise itself.
    pub(crate) fn base(self) -> Self {
        let referred = Self(self.0.saturating_sub(REFERENCE_OFFSET));
        if self.is_reference() && !referred.is_reference() {
            referred
        } else {
            self
        }
    }

    /// Where its [base](Self::base) would be in [`TYPES`].
    fn index(self) -> Option<usize> {
        usize::try_from(self.base().0).ok()
    }
}

#[cfg(feature = "typed")]
impl From<crate::typed::tensorflow::DataType> for DType {
    fn from(dtype: crate::typed::tensorflow::DataType) -> Self {
        Self(dtype.number())
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entry() {
            Some((name, _)) if self.is_reference() => write!(f, "{name}_ref"),
            Some((name, _)) => f.write_str(name),
            None => write!(f, "dtype {}", self.0),
        }
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl serde::Serialize for DType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Encoding {
    /// The bits of one number that count.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool | Self::String => 8,
            Self::Signed { bits } | Self::Unsigned { bits } => bits,
            Self::Mini(format) => format.bits(),
            Self::Float32 | Self::Complex64 => 32,
            Self::Float64 | Self::Complex128 => 64,
        }
    }

    /// The bytes of one number in `tensor_content`. Types narrower than a byte are not packed.
    pub fn width(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// How many numbers make one element.
    pub fn parts(self) -> usize {
        match self {
            Self::Complex64 | Self::Complex128 => 2,
            _ => 1,
        }
    }

    /// The bytes of one element in `tensor_content`.
    pub fn element_size(self) -> usize {
        self.width() * self.parts()
    }

    /// The field of TensorProto that lists the values where `tensor_content` is empty.
    pub fn list_field(self) -> &'static str {
        match self {
            Self::Bool => "bool_val",
            Self::Signed { bits: 64 } => "int64_val",
            Self::Unsigned { bits: 64 } => "uint64_val",
            Self::Unsigned { bits: 32 } => "uint32_val",
            Self::Signed { .. } | Self::Unsigned { .. } => "int_val",
            Self::Mini(format) if format.bits() == 16 => "half_val",
            Self::Mini(_) => "float8_val",
            Self::Float32 => "float_val",
            Self::Float64 => "double_val",
            Self::Complex64 => "scomplex_val",
            Self::Complex128 => "dcomplex_val",
            Self::String => "string_val",
        }
    }
}
