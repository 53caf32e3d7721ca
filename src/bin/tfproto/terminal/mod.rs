//! Where output goes: files and standard output, notes on standard error, and progress.

pub mod destination;
pub mod faults;
pub mod printable;
pub mod progress;
pub mod report;
