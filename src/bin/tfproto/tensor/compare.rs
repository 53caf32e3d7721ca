//! How the elements of two tensors differ.

use std::fmt;

use super::{Element, Tensor};
use crate::render::figures::{counted, grouped};

/// Prints as `3 of 1,024 elements changed, by at most 0.5`.
#[derive(Debug, PartialEq)]
pub struct Changes {
    pub changed: u64,
    pub elements: u64,
    /// `None` for strings and bools. NaN if a number became a NaN, or the reverse.
    pub largest: Option<f64>,
}

impl Tensor<'_> {
    /// `None` if the dtypes or shapes differ. How each tensor is stored does not matter.
    pub fn compare(&self, other: &Tensor<'_>) -> Option<Changes> {
        if self.ty != other.ty {
            return None;
        }
        let mut changes = Changes {
            changed: 0,
            elements: self.elements,
            largest: None,
        };
        let distinct = self.distinct().max(other.distinct());
        for index in 0..distinct {
            let (old, new) = (self.get(index), other.get(index));
            if old != new {
                // The last pair stands for all that follow it.
                changes.changed += if index + 1 == distinct {
                    self.elements - index
                } else {
                    1
                };
                // In this order a NaN without a sign is above every number.
                let distances = changes
                    .largest
                    .into_iter()
                    .chain(old.distance(new).map(f64::abs));
                changes.largest = distances.max_by(f64::total_cmp);
            }
        }
        Some(changes)
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} of {} changed",
            grouped(self.changed),
            counted(self.elements, "element")
        )?;
        match self.largest {
            Some(largest) if largest.is_nan() => f.write_str(", to or from nan"),
            // Seven digits are enough, where they can hold the number.
            Some(largest) if (largest as f32).is_normal() => {
                write!(f, ", by at most {}", Element::Float32(largest as f32))
            }
            Some(largest) => write!(f, ", by at most {}", Element::Float64(largest)),
            None => Ok(()),
        }
    }
}
