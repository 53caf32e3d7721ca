//! Pairs the elements of a list before edits with those after them.
//!
//! This is a longest common subsequence with one more rule: among equally long ones, the one that
//! also pairs the most changed elements wins. An ordinary diff may read `[1, 0, 0]` to `[0, 0, 0]`
//! as a removal and an addition, which would move every comment; here it is one changed value.

/// The largest table to fill. Each cell costs a comparison of two elements.
const MOST_CELLS: usize = 1 << 22;

/// How many removals may be made up for by additions, and still be found.
const MOST_SLACK: usize = 256;

/// Positions in the old list and the new one, both rising. `is_same` takes such a pair.
pub(super) fn pair_up(
    old_count: usize,
    new_count: usize,
    is_same: impl Fn(usize, usize) -> bool,
) -> Vec<(usize, usize)> {
    // Most edits leave all but a few elements at either end alone.
    let shorter = old_count.min(new_count);
    let head = (0..shorter).take_while(|&at| is_same(at, at)).count();
    let tail = (1..=shorter - head)
        .take_while(|&back| is_same(old_count - back, new_count - back))
        .count();
    let middle = Lists {
        old_count: old_count - head - tail,
        new_count: new_count - head - tail,
        is_same: |old, new| is_same(head + old, head + new),
    };

    let mut pairs: Vec<_> = (0..head).map(|at| (at, at)).collect();
    for (old, new) in middle.pairs() {
        pairs.push((head + old, head + new));
    }
    for back in (1..=tail).rev() {
        pairs.push((old_count - back, new_count - back));
    }
    pairs
}

struct Lists<F> {
    old_count: usize,
    new_count: usize,
    is_same: F,
}

/// The best that can be made of the lists from one pair of positions on, and its first step.
#[derive(Clone, Copy, Default)]
struct Cell {
    score: Score,
    step: Step,
}

/// The fields are in the order of their weight.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Score {
    same: u32,
    changed: u32,
}

#[derive(Clone, Copy, Default)]
enum Step {
    #[default]
    Pair,
    Remove,
    Insert,
}

impl<F: Fn(usize, usize) -> bool> Lists<F> {
    fn pairs(&self) -> Vec<(usize, usize)> {
        let shorter = self.old_count.min(self.new_count);
        if shorter == 0 {
            return Vec::new();
        }
        let widest = MOST_CELLS / (self.old_count + 1);
        let least_width = self.old_count.abs_diff(self.new_count) + 1;
        match widest.checked_sub(least_width) {
            Some(room) => self.best_pairs((room / 2).min(shorter).min(MOST_SLACK)),
            None => self.greedy_pairs(),
        }
    }

    /// Fills the table only in a band around its diagonal, which is wider by `slack` on each side
    /// than the lists' lengths demand.
    fn best_pairs(&self, slack: usize) -> Vec<(usize, usize)> {
        let most_behind = self.old_count.saturating_sub(self.new_count) + slack;
        let most_ahead = self.new_count.saturating_sub(self.old_count) + slack;
        let width = most_behind + 1 + most_ahead;
        let place = |old: usize, new: usize| old * width + (new + most_behind - old);

        // The cells at the end of either list keep their score of zero.
        let mut table = vec![Cell::default(); (self.old_count + 1) * width];
        for old in (0..self.old_count).rev() {
            let first = old.saturating_sub(most_behind);
            let last = (old + most_ahead).min(self.new_count - 1);
            for new in (first..=last).rev() {
                let mut best = Cell {
                    score: table[place(old + 1, new + 1)].score,
                    step: Step::Pair,
                };
                if (self.is_same)(old, new) {
                    best.score.same += 1;
                } else {
                    best.score.changed += 1;
                }
                let mut consider = |step, next: usize| {
                    let score = table[next].score;
                    if score > best.score {
                        best = Cell { score, step };
                    }
                };
                if old < new + most_behind {
                    consider(Step::Remove, place(old + 1, new));
                }
                if new < old + most_ahead {
                    consider(Step::Insert, place(old, new + 1));
                }
                table[place(old, new)] = best;
            }
        }

        let mut pairs = Vec::new();
        let mut old = 0;
        let mut new = 0;
        while old < self.old_count && new < self.new_count {
            match table[place(old, new)].step {
                Step::Pair => {
                    pairs.push((old, new));
                    old += 1;
                    new += 1;
                }
                Step::Remove => old += 1,
                Step::Insert => new += 1,
            }
        }
        pairs
    }

    /// For long lists that differ much in length: skips the elements of the longer list that the
    /// other lacks, and takes all other differences for changes.
    fn greedy_pairs(&self) -> Vec<(usize, usize)> {
        let is_same = &self.is_same;
        // Lists with nothing in common would take quadratic time.
        let mut searches_left = 64;
        let mut pairs = Vec::new();
        let mut old = 0;
        let mut new = 0;
        while old < self.old_count && new < self.new_count {
            if searches_left > 0 && !is_same(old, new) {
                let old_left = self.old_count - old;
                let new_left = self.new_count - new;
                let mut removals = 1..=old_left.saturating_sub(new_left);
                let mut insertions = 1..=new_left.saturating_sub(old_left);
                if let Some(skipped) = removals.find(|skip| is_same(old + skip, new)) {
                    old += skipped;
                } else if let Some(skipped) = insertions.find(|skip| is_same(old, new + skip)) {
                    new += skipped;
                } else {
                    searches_left -= 1;
                }
            }
            pairs.push((old, new));
            old += 1;
            new += 1;
        }
        pairs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many elements are paired with an equal one.
    fn same_count(old: &[usize], new: &[usize]) -> usize {
        let pairs = pair_up(old.len(), new.len(), |mine, theirs| {
            old[mine] == new[theirs]
        });
        assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
        let same = pairs
            .iter()
            .filter(|&&(mine, theirs)| old[mine] == new[theirs]);
        same.count()
    }

    #[test]
    fn every_element_that_stays_is_found() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let old: Vec<usize> = (0..random.usize(..12)).collect();
            let mut new = old.clone();
            new.retain(|_| random.bool());
            let staying = new.len();
            for added in 100..100 + random.usize(..6) {
                new.insert(random.usize(..=new.len()), added);
            }
            assert_eq!(same_count(&old, &new), staying, "{old:?} to {new:?}");
        }
    }

    #[test]
    fn long_lists_that_differ_much_in_length_are_paired_too() {
        let all: Vec<usize> = (0..10_000).collect();
        let some: Vec<usize> = (1..10_000).step_by(3).collect();
        assert_eq!(same_count(&all, &some), some.len());
        assert_eq!(same_count(&some, &all), some.len());
    }
}
