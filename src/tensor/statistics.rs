//! The range and the mean of a tensor's numbers.

use super::dtype::Encoding;
use super::{DType, Element, Tensor};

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

/// So many numbers are taken side by side, so that no addition waits for the one before it.
const LANES: usize = 8;
/// So many numbers are summed up at once, and gone through again if one of them is unusual.
const BLOCK: usize = 2048;

impl Tensor {
    /// The statistics of the elements as `f64`, with a bool as 0 or 1; `None` for strings. A tail
    /// that is not stored takes no time.
    ///
    /// Complex numbers have no range and no mean here. As in NumPy, one counts as NaN if either
    /// part is, and as infinite if either part is.
    pub fn statistics(&self) -> Option<Statistics> {
        let encoding = self.layout.encoding;
        if encoding == Encoding::String {
            return None;
        }
        let mut statistics = Statistics::EMPTY;
        // The last stored element is taken with the tail that repeats it.
        if let Some(last) = self.stored_elements().checked_sub(1) {
            let others = &self.numbers()[..last as usize * encoding.element_size()];
            statistics.add_stored(self.dtype(), encoding, others);
            statistics.add_element(self.element(last), self.elements() - last);
        }
        Some(statistics)
    }
}

impl Statistics {
    /// Those of no numbers.
    pub(crate) const EMPTY: Self = Self {
        finite: 0,
        nans: 0,
        infinities: 0,
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        small_sum: 0.0,
        huge_sum: 0.0,
    };

    /// Takes in the numbers of another part of the same tensor.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.finite += other.finite;
        self.nans += other.nans;
        self.infinities += other.infinities;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.small_sum += other.small_sum;
        self.huge_sum += other.huge_sum;
    }

    /// Each type that weights commonly have gets a loop of its own.
    fn add_stored(&mut self, dtype: DType, encoding: Encoding, bytes: &[u8]) {
        let table = dtype.float_table();
        match encoding {
            Encoding::Float32 => self.add_all(bytes, f32::from_le_bytes),
            Encoding::Float64 => self.add_all(bytes, f64::from_le_bytes),
            Encoding::Mini(_) if encoding.width() == 2 => {
                self.add_all(bytes, |bits| table[usize::from(u16::from_le_bytes(bits))]);
            }
            Encoding::Mini(_) => self.add_all(bytes, |[bits]| table[usize::from(bits)]),
            Encoding::Signed { bits: 8 } => self.add_all(bytes, i8::from_le_bytes),
            Encoding::Unsigned { bits: 8 } => self.add_all(bytes, u8::from_le_bytes),
            Encoding::Signed { bits: 32 } => self.add_all(bytes, i32::from_le_bytes),
            Encoding::Signed { bits: 64 } => {
                self.add_all(bytes, |bits| i64::from_le_bytes(bits) as f64);
            }
            _ => {
                for stored in bytes.chunks_exact(encoding.element_size()) {
                    self.add_element(Element::from_le_bytes(encoding, stored), 1);
                }
            }
        }
    }

    fn add_all<const WIDTH: usize, T>(
        &mut self,
        bytes: &[u8],
        decode: impl Fn([u8; WIDTH]) -> T + Copy,
    ) where
        T: Copy + PartialOrd + Into<f64>,
    {
        let (numbers, _) = bytes.as_chunks();
        for block in numbers.chunks(BLOCK) {
            let (rows, mut one_by_one) = block.as_chunks();
            match Self::of_usual(rows, decode) {
                Some(statistics) => self.merge(&statistics),
                None => one_by_one = block,
            }
            for &number in one_by_one {
                self.add(decode(number).into(), 1);
            }
        }
    }

    /// The statistics of some numbers, unless one is NaN, infinite or [huge](HUGE). The loop does
    /// not look out for those, as the results give them away.
    fn of_usual<const WIDTH: usize, T>(
        rows: &[[[u8; WIDTH]; LANES]],
        decode: impl Fn([u8; WIDTH]) -> T + Copy,
    ) -> Option<Self>
    where
        T: Copy + PartialOrd + Into<f64>,
    {
        let mut lows = [decode(rows.first()?[0]); LANES];
        let mut highs = lows;
        let mut sums = [0.0; LANES];
        // Each is one instruction. `min` and `max` are several, as they mind NaNs.
        let lesser = |a: T, b: T| if a < b { a } else { b };
        let greater = |a: T, b: T| if a > b { a } else { b };
        for row in rows {
            for lane in 0..LANES {
                let number = decode(row[lane]);
                lows[lane] = lesser(lows[lane], number);
                highs[lane] = greater(highs[lane], number);
                sums[lane] += number.into();
            }
        }
        let statistics = Self {
            finite: (rows.len() * LANES) as u64,
            min: lows.into_iter().map(T::into).reduce(f64::min)?,
            max: highs.into_iter().map(T::into).reduce(f64::max)?,
            small_sum: sums.iter().sum(),
            ..Self::EMPTY
        };
        let is_small = -HUGE < statistics.min && statistics.max < HUGE;
        (is_small && statistics.small_sum.is_finite()).then_some(statistics)
    }

    fn add_element(&mut self, element: Element<'_>, count: u64) {
        match element {
            Element::Complex64(parts) => self.add_complex(parts.map(f64::from), count),
            Element::Complex128(parts) => self.add_complex(parts, count),
            other => {
                if let Some(number) = other.as_f64() {
                    self.add(number, count);
                }
            }
        }
    }

    fn add_complex(&mut self, [real, imaginary]: [f64; 2], count: u64) {
        if real.is_nan() || imaginary.is_nan() {
            self.nans += count;
        }
        if real.is_infinite() || imaginary.is_infinite() {
            self.infinities += count;
        }
    }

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
        let mean = self.small_sum / count + self.huge_sum / count * SCALE;
        // Rounding in the sum must not take the mean out of the range.
        Some(mean.clamp(self.min, self.max))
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
