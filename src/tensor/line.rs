//! A tensor on one line.

use std::fmt;

use super::{Element, Tensor};
use crate::error::Count;

/// How much of long data is put into words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// The first and last few values, and the start of each string.
    #[default]
    Elided,
    /// Every stored value. A long run of a tensor's last one is still given by its count.
    Full,
}

/// A tensor of up to this many elements is spelt out.
const SHORT: u64 = 8;
/// How many elements stand on each side of an elision.
const EDGE: u64 = 3;
/// How many bytes are kept of an elided string.
const STRING_START: usize = 48;

impl Element<'_> {
    /// As `Display` prints it, but a long string may be cut short.
    pub fn to_text(self, detail: Detail) -> String {
        match self {
            Self::String(bytes) if detail == Detail::Elided && bytes.len() > STRING_START => {
                format!("{}…", Self::String(&bytes[..STRING_START]))
            }
            whole => whole.to_string(),
        }
    }
}

impl Tensor {
    /// The values on one line, in row-major order and safe for a terminal: `7`, `[1.5, 0.5]` or
    /// `[0.0 × 1,000,000]`.
    ///
    /// ```
    /// use tfproto::tensor::{Detail, Tensor};
    ///
    /// let tensor = Tensor::from_slice(&[10], &Vec::from_iter(0..10))?;
    /// assert_eq!(tensor.values_text(Detail::Elided), "[0, 1, 2, …, 7, 8, 9]");
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn values_text(&self, detail: Detail) -> String {
        let text_at = |index| self.element(index).to_text(detail);
        if self.shape().is_empty() {
            return text_at(0);
        }
        let listed = if self.elements() <= SHORT {
            self.elements()
        } else {
            self.stored_elements()
        };

        let mut text = String::from("[");
        let mut push = |part: &str| {
            if text.len() > 1 {
                text += ", ";
            }
            text += part;
        };
        if detail == Detail::Elided && listed > SHORT {
            (0..EDGE).for_each(|index| push(&text_at(index)));
            push("…");
            (listed - EDGE..listed).for_each(|index| push(&text_at(index)));
        } else {
            (0..listed).for_each(|index| push(&text_at(index)));
        }
        if listed < self.elements() {
            // The last value that is listed counts as the first of its run.
            let run = self.elements() - listed + 1;
            text += &format!(" × {}", Count(run));
        }
        text + "]"
    }
}

/// The type and the elided values: `float32[2, 2] [-1.5, 0.5, 1.0, 3.0]`.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.values_text(Detail::Elided);
        write!(f, "{} {values}", self.tensor_type())
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({self})")
    }
}
