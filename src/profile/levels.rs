//! How many bytes an allocator holds over time.

/// Allocations and releases, in any order.
#[derive(Default)]
pub(super) struct Changes {
    /// Each is a time, and a count of bytes that is negative for a release.
    changes: Vec<(i64, i64)>,
}

/// The bytes that are held from a time on.
pub(super) struct Level {
    pub time: i64,
    pub bytes: i64,
}

impl Changes {
    pub fn push(&mut self, time: i64, bytes: i64) {
        self.changes.push((time, bytes));
    }

    /// The level after each change. At one instant releases come first, so no false peak arises.
    pub fn into_levels(mut self) -> impl Iterator<Item = Level> {
        self.changes.sort_unstable();
        let mut held = 0_i64;
        self.changes.into_iter().map(move |(time, change)| {
            held = held.saturating_add(change);
            Level { time, bytes: held }
        })
    }

    pub fn into_peak(self) -> i64 {
        let levels = self.into_levels();
        levels.map(|level| level.bytes).max().unwrap_or(0)
    }
}
