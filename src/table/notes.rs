//! What a person should know of a conversion, gathered from all threads.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::Printable;

/// Clones share their notes. Each is kept once, in an order that does not depend on timing.
#[derive(Clone, Default)]
pub(super) struct Notes(Arc<Mutex<BTreeSet<String>>>);

impl Notes {
    pub fn add(&self, note: String) {
        self.lock().insert(note);
    }

    pub fn add_rounding(&self, column: &str) {
        self.add(format!(
            "values of `{}` were rounded to fit floats",
            Printable(column)
        ));
    }

    pub fn to_vec(&self) -> Vec<String> {
        self.lock().iter().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
