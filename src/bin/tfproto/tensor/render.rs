//! A tensor on one line.

use std::fmt;

use super::Tensor;
use crate::render::figures::grouped;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// The first and last few values, and the start of each string.
    Elided,
    /// Every stored value. A long run of the last one is still given by its count.
    Full,
}

/// A tensor of up to this many elements is spelt out.
const SHORT: u64 = 8;
/// How many elements stand on each side of an elision.
pub(super) const EDGE: u64 = 3;
const ELIDED_STRING_BYTES: usize = 48;

impl Tensor<'_> {
    /// The type and the values in row-major order: `float32[2, 2] [-1.5, 0.5, 1.0, 3.0]`, `int64[] 7`,
    /// `float32[1000, 1000] [0.0 × 1,000,000]`. It is safe for a terminal.
    pub fn line(&self, detail: Detail) -> impl fmt::Display {
        Line {
            tensor: self,
            detail,
            with_type: true,
        }
    }

    /// [`Self::line`] without the type.
    pub fn values_line(&self, detail: Detail) -> impl fmt::Display {
        Line {
            tensor: self,
            detail,
            with_type: false,
        }
    }

    pub(super) fn spell(&self, index: u64, detail: Detail) -> String {
        match detail {
            Detail::Elided => format!("{:.ELIDED_STRING_BYTES$}", self.get(index)),
            Detail::Full => self.get(index).to_string(),
        }
    }
}

struct Line<'t, 'a> {
    tensor: &'t Tensor<'a>,
    detail: Detail,
    with_type: bool,
}

impl fmt::Display for Line<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            tensor,
            detail,
            with_type,
        } = *self;
        if with_type {
            write!(f, "{} ", tensor.ty)?;
        }
        if tensor.sizes.is_empty() {
            return f.write_str(&tensor.spell(0, detail));
        }
        let listed = if tensor.elements <= SHORT {
            tensor.elements
        } else {
            tensor.distinct()
        };
        let gap = if detail == Detail::Elided && listed > SHORT {
            EDGE..listed - EDGE
        } else {
            listed..listed
        };
        f.write_str("[")?;
        for index in (0..gap.start).chain(gap.end..listed) {
            let separator = if index == gap.end { ", …, " } else { ", " };
            write!(
                f,
                "{}{}",
                if index == 0 { "" } else { separator },
                tensor.spell(index, detail)
            )?;
        }
        if listed < tensor.elements {
            write!(f, " × {}", grouped(tensor.elements - listed + 1))?;
        }
        f.write_str("]")
    }
}
