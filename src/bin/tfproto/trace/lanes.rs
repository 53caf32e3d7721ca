//! Puts each execution in the first lane that is free, so that none overlap in a viewer.

/// A binary tree in an array. Each leaf holds the time until which a lane is busy, and each inner
/// node the earliest below it, so a search takes logarithmic time however many lanes are in use.
pub struct Lanes(Vec<i64>);

impl Lanes {
    /// Enough lanes for this many executions.
    pub fn new(executions: usize) -> Self {
        Self(vec![i64::MIN; 2 * executions.next_power_of_two()])
    }

    pub fn occupy(&mut self, start: i64, end: i64) -> u32 {
        let (tree, mut node) = (&mut self.0, 1);
        let first_leaf = tree.len() / 2;
        while node < first_leaf {
            node = if tree[2 * node] < start {
                2 * node
            } else {
                2 * node + 1
            };
        }
        let lane = (node - first_leaf) as u32;
        tree[node] = end;
        while node > 1 {
            node /= 2;
            tree[node] = tree[2 * node].min(tree[2 * node + 1]);
        }
        lane
    }
}
