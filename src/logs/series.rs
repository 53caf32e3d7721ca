//! The course of a scalar over any number of steps, in constant memory.

use crate::tally::widen;

/// When there are this many buckets, neighbours merge.
const MOST_BUCKETS: usize = 256;

/// The course of the scalars under one [`Tag`](super::Tag), which has at least one.
///
/// It takes constant memory, so it has means in place of single values; a
/// [`ScalarReader`](super::ScalarReader) gives those.
///
/// ```
/// let event = tfproto::Schema::latest().message("tensorflow.Event")?;
/// let mut run = tfproto::logs::Run::new();
/// for loss in [8, 4, 1, 3] {
///     let text = format!("summary {{ value {{ tag: 'loss' simple_value: {loss} }} }}");
///     run.add(&event.parse_text(text)?)?;
/// }
/// let series = run.tags()["loss"].series.as_ref().unwrap();
/// assert_eq!((series.last(), series.range()), (3.0, Some([1.0, 8.0])));
/// assert_eq!(series.means(2), [6.0, 2.0]);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Series {
    buckets: Vec<Bucket>,
    /// The count of values in every bucket but the last.
    bucket_size: u64,
    last: f64,
    range: Option<[f64; 2]>,
}

/// Values that follow one another.
#[derive(Clone, Copy, Debug)]
struct Bucket {
    mean: f64,
    count: u64,
}

impl Series {
    /// The value that was logged last.
    pub fn last(&self) -> f64 {
        self.last
    }

    /// The least and the greatest value, unless all are NaN.
    pub fn range(&self) -> Option<[f64; 2]> {
        self.range
    }

    /// Cuts the series into at most `count` stretches of about equal length, and gives the mean of
    /// each. That is not finite if one of the stretch's values is not.
    pub fn means(&self, count: usize) -> Vec<f64> {
        let buckets = self.buckets.len();
        let count = count.min(buckets);
        let mean_of = |stretch: usize| {
            let start = stretch * buckets / count;
            let end = (stretch + 1) * buckets / count;
            Bucket::join_all(&self.buckets[start..end]).mean
        };
        (0..count).map(mean_of).collect()
    }

    /// It is of no use until a value is pushed.
    pub(super) fn new() -> Self {
        Self {
            buckets: Vec::new(),
            bucket_size: 1,
            last: f64::NAN,
            range: None,
        }
    }

    pub(super) fn push(&mut self, value: f64) {
        self.last = value;
        widen(&mut self.range, value);

        let single = Bucket {
            mean: value,
            count: 1,
        };
        if let Some(open) = self.buckets.last_mut()
            && open.count < self.bucket_size
        {
            *open = open.join(single);
            return;
        }
        if self.buckets.len() == MOST_BUCKETS {
            self.buckets = self.buckets.chunks(2).map(Bucket::join_all).collect();
            self.bucket_size *= 2;
        }
        self.buckets.push(single);
    }
}

impl Bucket {
    /// The mean moves by a difference, so that the mean of equal values is exactly that value, and
    /// a constant series draws a flat line.
    fn join(self, other: Self) -> Self {
        let count = self.count + other.count;
        let weight = other.count as f64 / count as f64;
        Self {
            mean: self.mean + (other.mean - self.mean) * weight,
            count,
        }
    }

    fn join_all(buckets: &[Self]) -> Self {
        let joined = buckets.iter().copied().reduce(Self::join);
        joined.expect("a stretch has at least one bucket")
    }
}
