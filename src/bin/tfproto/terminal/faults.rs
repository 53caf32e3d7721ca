//! Reports the records that a command goes past.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tfproto::Error;

use super::report;
use crate::failure::Failure;
use crate::render::figures::counted;

/// More would bury all else that a command says.
const MOST_LISTED: u64 = 20;

/// The faults of one input. What sums them up is printed on drop, so that it follows the output.
pub struct FaultReport {
    input: String,
    faults: Mutex<Faults>,
}

#[derive(Default)]
struct Faults {
    /// Each shard can have one.
    cut_off: Vec<Error>,
    skipped: u64,
}

impl FaultReport {
    pub fn new(input: String) -> Self {
        let faults = Mutex::default();
        Self { input, faults }
    }

    pub fn cut_off(&self, fault: Error) {
        self.faults().cut_off.push(fault);
    }

    pub fn skip(&self, fault: Error) {
        let mut faults = self.faults();
        faults.skipped += 1;
        if faults.skipped <= MOST_LISTED {
            report::warning(&fault.into());
        }
    }

    fn faults(&self) -> MutexGuard<'_, Faults> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for FaultReport {
    fn drop(&mut self) {
        let Faults { cut_off, skipped } = std::mem::take(&mut *self.faults());
        for fault in cut_off {
            report::warning(&fault.into());
        }
        if skipped == 0 {
            return;
        }
        let total = format!("skipped {}", counted(skipped, "bad record"));
        let mut warning = Failure::new(total).in_file(&self.input);
        if skipped > MOST_LISTED {
            warning = warning.with_hint("`tfproto records verify --type NAME` lists them all");
        }
        report::warning(&warning);
    }
}
