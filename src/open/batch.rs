//! Records in lots that are worth handing to a thread.

use super::selected::Item;
use crate::threads::Job;

const BATCH_BYTES: usize = 64 << 10;
const BATCH_RECORDS: usize = 1024;

#[derive(Default)]
pub(super) struct Batch {
    pub items: Vec<Item>,
    size: usize,
}

impl Batch {
    /// The next of `items`, unless there are no more.
    pub fn take(items: &mut impl Iterator<Item = Item>) -> Option<Self> {
        let mut batch = Self::default();
        for item in items {
            batch.size += item.as_ref().map_or(0, |payload| payload.bytes.len());
            batch.items.push(item);
            if batch.size >= BATCH_BYTES || batch.items.len() == BATCH_RECORDS {
                break;
            }
        }
        if batch.items.is_empty() {
            return None;
        }
        Some(batch)
    }
}

impl Job for Batch {
    fn bytes_held(&self) -> usize {
        self.size
    }
}
