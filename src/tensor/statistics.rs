//! The range and the mean of a tensor's numbers.

use super::Tensor;

/// What the numbers of a tensor amount to. The range and the mean are those of the finite ones.
///
/// ```
/// let tensor = tfproto::tensor::Tensor::from_slice(&[3], &[1.0, f64::NAN, 4.0])?;
/// let statistics = tensor.statistics().unwrap();
/// assert_eq!(statistics.mean(), Some(2.5));
/// assert_eq!(statistics.nans(), 1);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Statistics {
    finite: u64,
    nans: u64,
    infinities: u64,
    min: f64,
    max: f64,
    small_sum: f64,
    huge_sum: f64,
}

/// Numbers of this size are summed apart, divided by `SCALE`, so that no sum overflows.
const HUGE: f64 = 1e280;
/// A power of two, by which division is exact, and more than any count of elements.
const SCALE: f64 = (1_u128 << 65) as f64;

impl Tensor {
    /// The statistics of the elements as `f64`, with a bool as 0 or 1; `None` for strings and
    /// complex numbers. A tail that is not stored takes no time.
    pub fn statistics(&self) -> Option<Statistics> {
        if !self.layout.encoding.is_real() {
            return None;
        }
        let mut statistics = Statistics {
            finite: 0,
            nans: 0,
            infinities: 0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
            small_sum: 0.0,
            huge_sum: 0.0,
        };
        let stored = self.stored_elements();
        for index in 0..stored {
            let is_last = index + 1 == stored;
            let count = if is_last { self.elements() - index } else { 1 };
            statistics.add(self.element(index).as_f64()?, count);
        }
        Some(statistics)
    }
}

impl Statistics {
    fn add(&mut self, number: f64, count: u64) {
        if number.is_nan() {
            self.nans += count;
            return;
        }
        if number.is_infinite() {
            self.infinities += count;
            return;
        }
        self.finite += count;
        self.min = self.min.min(number);
        self.max = self.max.max(number);
        if number.abs() < HUGE {
            self.small_sum += number * count as f64;
        } else {
            self.huge_sum += number / SCALE * count as f64;
        }
    }

    /// The least finite number, if there is one.
    pub fn min(&self) -> Option<f64> {
        (self.finite > 0).then_some(self.min)
    }

    /// The greatest finite number, if there is one.
    pub fn max(&self) -> Option<f64> {
        (self.finite > 0).then_some(self.max)
    }

    /// The mean of the finite numbers, if there is one.
    pub fn mean(&self) -> Option<f64> {
        if self.finite == 0 {
            return None;
        }
        let count = self.finite as f64;
        Some(self.small_sum / count + self.huge_sum / count * SCALE)
    }

    /// How many elements are NaN.
    pub fn nans(&self) -> u64 {
        self.nans
    }

    /// How many elements are infinite, of either sign.
    pub fn infinities(&self) -> u64 {
        self.infinities
    }
}
