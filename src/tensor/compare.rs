//! How the elements of two tensors differ.

use std::fmt;

use super::{Element, Tensor};
use crate::error::Count;

/// How many elements differ between two tensors, and by how much.
///
/// ```
/// use tfproto::tensor::Tensor;
///
/// let old = Tensor::from_slice(&[3], &[1.0, 2.0, 3.0])?;
/// let new = Tensor::from_slice(&[3], &[1.0, 2.5, 3.0])?;
/// let changes = old.compare(&new).unwrap();
/// assert_eq!(changes.largest(), Some(0.5));
/// assert_eq!(changes.to_string(), "1 of 3 elements changed, by at most 0.5");
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    changed: u64,
    elements: u64,
    largest: Option<f64>,
}

impl Changes {
    /// No change yet, among so many elements.
    pub(crate) fn among(elements: u64) -> Self {
        Self {
            changed: 0,
            elements,
            largest: None,
        }
    }

    /// Counts elements that have each changed by `distance`.
    pub(crate) fn add(&mut self, count: u64, distance: Option<f64>) {
        self.changed += count;
        let Some(distance) = distance.map(f64::abs) else {
            return;
        };
        // In this order a NaN without a sign is above every number.
        let is_largest = |largest| distance.total_cmp(&largest).is_gt();
        if self.largest.is_none_or(is_largest) {
            self.largest = Some(distance);
        }
    }

    /// How many elements differ.
    pub fn changed(&self) -> u64 {
        self.changed
    }

    /// The largest distance between two numbers that differ; `None` for strings and bools. It is
    /// NaN if a number became a NaN, or the reverse.
    pub fn largest(&self) -> Option<f64> {
        self.largest
    }
}

impl Tensor {
    /// How the elements differ from those of `other`; `None` if the dtypes or shapes differ. How
    /// each tensor is stored does not matter.
    pub fn compare(&self, other: &Tensor) -> Option<Changes> {
        if self.tensor_type() != other.tensor_type() {
            return None;
        }
        let mut changes = Changes::among(self.elements());
        // Most of a model's weights are unchanged, and bytes compare far faster than elements.
        if self.numbers() == other.numbers() && self.strings() == other.strings() {
            return Some(changes);
        }
        let stored = self.stored_elements().max(other.stored_elements());
        for index in 0..stored {
            let old = self.element(index);
            let new = other.element(index);
            if old == new {
                continue;
            }
            // The last pair stands for all that follow it.
            let is_last = index + 1 == stored;
            let count = if is_last { self.elements() - index } else { 1 };
            changes.add(count, old.distance(new));
        }
        Some(changes)
    }
}

/// Tensors are equal if their types and their [elements](Element) are, however each is stored.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        let changes = self.compare(other);
        changes.is_some_and(|changes| changes.changed == 0)
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changed = Count(self.changed);
        let elements = Count(self.elements);
        let plural = if self.elements == 1 { "" } else { "s" };
        write!(f, "{changed} of {elements} element{plural} changed")?;
        match self.largest {
            None => Ok(()),
            Some(largest) if largest.is_nan() => f.write_str(", to or from nan"),
            // Seven digits are enough, where they can hold the number.
            Some(largest) if (largest as f32).is_normal() => {
                write!(f, ", by at most {}", Element::Float32(largest as f32))
            }
            Some(largest) => write!(f, ", by at most {}", Element::Float64(largest)),
        }
    }
}
