//! Reports the records that a command goes past.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tfproto::Error;

use super::report;
use crate::failure::Failure;
use crate::render::figures::counted;

/// More would bury all else that a command says.
const MOST_LISTED: u64 = 20;

/// The faults of one input. What sums them up is printed on drop, so that it follows the output.
#[derive(Default)]
pub struct FaultReport {
    cut_off: OnceLock<Error>,
    skipped: AtomicU64,
    file: OnceLock<String>,
}

impl FaultReport {
    pub fn cut_off(&self, fault: Error) {
        self.cut_off.get_or_init(|| fault);
    }

    pub fn skip(&self, fault: Error) {
        self.file
            .get_or_init(|| fault.file().unwrap_or_default().to_owned());
        if self.skipped.fetch_add(1, Relaxed) < MOST_LISTED {
            report::warning(&fault.into());
        }
    }
}

impl Drop for FaultReport {
    fn drop(&mut self) {
        if let Some(fault) = self.cut_off.take() {
            report::warning(&fault.into());
        }
        let Some(file) = self.file.get() else { return };
        let skipped = *self.skipped.get_mut();
        let total = format!("skipped {}", counted(skipped, "bad record"));
        let mut warning = Failure::new(total).in_file(file);
        if skipped > MOST_LISTED {
            warning = warning.with_hint("`tfproto records verify --type NAME` lists them all");
        }
        report::warning(&warning);
    }
}
