//! Draws a uniform sample of records in one pass, with a reservoir (Vitter's Algorithm R).

use fastrand::Rng;

use super::Payload;
use super::selected::{Item, Items};
use crate::Bytes;

/// Yields each fault as it is met, and after the last record the sample, in the input's order.
pub(super) struct Sampling {
    /// `None` once all are read.
    items: Option<Items>,
    size: u64,
    random: Rng,
    seen: u64,
    /// Each with how many records came before it.
    reservoir: Vec<(u64, Payload)>,
}

impl Sampling {
    pub fn new(items: Items, size: u64, seed: u64) -> Self {
        Self {
            items: Some(items),
            size,
            random: Rng::with_seed(seed),
            seen: 0,
            reservoir: Vec::new(),
        }
    }

    fn offer(&mut self, mut payload: Payload) {
        let position = self.seen;
        self.seen += 1;
        let slot = if position < self.size {
            position
        } else {
            self.random.u64(..=position)
        };
        if slot >= self.size {
            return;
        }
        // A payload shares a buffer with its neighbours, all of which it would keep in memory.
        payload.bytes = Bytes::copy_from_slice(&payload.bytes);
        match self.reservoir.get_mut(slot as usize) {
            Some(taken) => *taken = (position, payload),
            None => self.reservoir.push((position, payload)),
        }
    }
}

impl Iterator for Sampling {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        while let Some(items) = &mut self.items {
            match items.next() {
                Some(Ok(payload)) => self.offer(payload),
                Some(Err(fault)) => return Some(Err(fault)),
                None => {
                    self.items = None;
                    // Backwards, as they are taken from the end.
                    self.reservoir
                        .sort_unstable_by_key(|(position, _)| std::cmp::Reverse(*position));
                }
            }
        }
        self.reservoir.pop().map(|(_, payload)| Ok(payload))
    }
}
