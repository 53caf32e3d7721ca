//! What becomes of a fault in a record file: an error, or a report and then the next record.

use super::options::OnFault;
use crate::error::Count;
use crate::{Control, Error, ErrorKind, Result};

/// What stands in the place of a record.
pub(super) enum Fault {
    InFraming(Error),
    /// The record does not decode.
    InRecord(Error),
    /// What the caller asked for cannot be done with it, and so it is never skipped.
    Fatal(Error),
}

#[derive(Default)]
pub(super) struct Faults {
    on_cut_off: Option<OnFault>,
    on_bad: Option<OnFault>,
    cut_off: u64,
    skipped: u64,
    pub has_used_a_record: bool,
}

impl Faults {
    pub fn new(on_cut_off: Option<OnFault>, on_bad: Option<OnFault>) -> Self {
        Self {
            on_cut_off,
            on_bad,
            ..Self::default()
        }
    }

    pub fn passed(&self) -> u64 {
        self.cut_off + self.skipped
    }

    /// Reports a fault, or hands it back if the caller does not allow it.
    pub fn pass(&mut self, fault: Fault) -> Result<()> {
        match fault {
            Fault::InFraming(fault) => self.in_framing(fault),
            Fault::InRecord(fault) => self.in_record(fault),
            Fault::Fatal(error) => Err(error),
        }
    }

    fn in_framing(&mut self, fault: Error) -> Result<()> {
        match (fault.kind(), &self.on_cut_off) {
            (ErrorKind::Truncated, Some(report)) => {
                report(fault);
                self.cut_off += 1;
                Ok(())
            }
            // The machine or a limit stands in the way, and what follows may be out of reach.
            (ErrorKind::Io | ErrorKind::LimitExceeded, _) => Err(fault),
            (ErrorKind::Malformed, _) if self.on_bad.is_none() => {
                Err(fault.pointing_to(Control::Salvage, "{} keeps the whole records"))
            }
            _ => self.in_record(fault),
        }
    }

    fn in_record(&mut self, fault: Error) -> Result<()> {
        let Some(report) = &self.on_bad else {
            return Err(fault);
        };
        report(fault);
        self.skipped += 1;
        Ok(())
    }

    /// Skipping must not make a file of nothing but bad records pass for an empty one.
    pub fn at_end(&self, file: &str) -> Result<()> {
        if self.has_used_a_record || self.skipped == 0 {
            return Ok(());
        }
        let message = format!("no record could be used, of {} tried", Count(self.skipped));
        Err(Error::new(ErrorKind::Malformed, message).in_file(file))
    }
}
