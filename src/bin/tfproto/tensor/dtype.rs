//! TensorFlow's element types: their names, how their bits are read, and where a TensorProto keeps them.

use std::fmt;

use tfproto::typed::tensorflow::DataType;

use super::minifloat::{MiniFloat, Specials};

/// A `tensorflow.DataType` by its number, which means the same in every release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DType(pub i32);

/// How the bits of an element are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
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

pub const FLOAT16: Encoding = mini(5, 10, 15, Specials::Ieee);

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
    ("bfloat16", Some(mini(8, 7, 127, Specials::Ieee))),
    ("qint16", Some(Encoding::Signed { bits: 16 })),
    ("quint16", Some(Encoding::Unsigned { bits: 16 })),
    ("uint16", Some(Encoding::Unsigned { bits: 16 })),
    ("complex128", Some(Encoding::Complex128)),
    ("float16", Some(FLOAT16)),
    ("resource", None),
    ("variant", None),
    ("uint32", Some(Encoding::Unsigned { bits: 32 })),
    ("uint64", Some(Encoding::Unsigned { bits: 64 })),
    ("float8_e5m2", Some(mini(5, 2, 15, Specials::Ieee))),
    ("float8_e4m3fn", Some(mini(4, 3, 7, Specials::AllOnesIsNan))),
    (
        "float8_e4m3fnuz",
        Some(mini(4, 3, 8, Specials::NegativeZeroIsNan)),
    ),
    (
        "float8_e4m3b11fnuz",
        Some(mini(4, 3, 11, Specials::NegativeZeroIsNan)),
    ),
    (
        "float8_e5m2fnuz",
        Some(mini(5, 2, 16, Specials::NegativeZeroIsNan)),
    ),
    ("int4", Some(Encoding::Signed { bits: 4 })),
    ("uint4", Some(Encoding::Unsigned { bits: 4 })),
    ("int2", Some(Encoding::Signed { bits: 2 })),
    ("uint2", Some(Encoding::Unsigned { bits: 2 })),
    ("float4_e2m1fn", Some(mini(2, 1, 1, Specials::None))),
];

impl DType {
    fn is_reference(self) -> bool {
        self.0 > REFERENCE_OFFSET
    }

    fn entry(self) -> Option<(&'static str, Option<Encoding>)> {
        let base = if self.is_reference() {
            self.0 - REFERENCE_OFFSET
        } else {
            self.0
        };
        TYPES.get(usize::try_from(base).ok()?).copied()
    }

    /// `None` for a type whose elements are no plain values, such as `resource`.
    pub fn encoding(self) -> Option<Encoding> {
        self.entry()?.1
    }
}

impl From<DataType> for DType {
    fn from(dtype: DataType) -> Self {
        Self(dtype.number())
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entry() {
            Some((name, _)) => write!(f, "{name}{}", if self.is_reference() { "_ref" } else { "" }),
            None => write!(f, "dtype {}", self.0),
        }
    }
}

impl serde::Serialize for DType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Encoding {
    /// The bytes of one number in `tensor_content`. Types narrower than a byte are not packed there.
    pub fn width(self) -> usize {
        match self {
            Self::Bool | Self::String => 1,
            Self::Signed { bits } | Self::Unsigned { bits } => bits.div_ceil(8) as usize,
            Self::Mini(format) => format.bits().div_ceil(8) as usize,
            Self::Float32 | Self::Complex64 => 4,
            Self::Float64 | Self::Complex128 => 8,
        }
    }

    /// How many numbers make one element.
    pub fn parts(self) -> usize {
        if matches!(self, Self::Complex64 | Self::Complex128) {
            2
        } else {
            1
        }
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
