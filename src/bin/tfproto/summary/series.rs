//! The course of a scalar over any number of steps, in constant memory.

use crate::render::figures;

/// When there are this many buckets, neighbours merge.
const MOST_BUCKETS: usize = 256;

#[derive(Default)]
pub struct Series {
    /// The mean and the count of each run of values. All runs but the last have `2^halvings`.
    buckets: Vec<(f64, u64)>,
    halvings: u32,
    pub last: f64,
    /// Of the values that are not NaN.
    pub range: Option<[f64; 2]>,
}

impl Series {
    pub fn push(&mut self, value: f64) {
        self.last = value;
        if !value.is_nan() {
            self.range = Some(
                self.range
                    .map_or([value; 2], |[low, high]| [low.min(value), high.max(value)]),
            );
        }
        if let Some(bucket) = self
            .buckets
            .last_mut()
            .filter(|(_, count)| *count < 1 << self.halvings)
        {
            *bucket = merged(&[*bucket, (value, 1)]);
            return;
        }
        if self.buckets.len() == MOST_BUCKETS {
            self.buckets = self.buckets.chunks(2).map(merged).collect();
            self.halvings += 1;
        }
        self.buckets.push((value, 1));
    }

    pub fn sparkline(&self, width: usize) -> String {
        let (length, width) = (self.buckets.len(), width.min(self.buckets.len()));
        let mean = |column: usize| {
            merged(&self.buckets[column * length / width..(column + 1) * length / width]).0
        };
        figures::sparkline(&(0..width).map(mean).collect::<Vec<_>>())
    }
}

/// The mean moves by differences, so that of equal values is exactly that value, and draws a flat line.
fn merged(buckets: &[(f64, u64)]) -> (f64, u64) {
    let join = |(mean, total): (f64, u64), (other, count): (f64, u64)| {
        (
            mean + (other - mean) * (count as f64 / (total + count) as f64),
            total + count,
        )
    };
    buckets.iter().copied().reduce(join).unwrap_or_default()
}
