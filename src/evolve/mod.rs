//! Living with more than one version of a schema: what changed between two, and whether data made
//! for one works with another.
//!
//! - [`snapshot`] gives a stable text form of a schema, for snapshot tests.
//! - [`diff`] lists the changes between two schemas, and what each breaks.
//! - A [`Target`] checks a message against another release, ops and attrs included, and migrates it there.
//! - A [`Checker`] does that for a whole file, whose writer is not known.
//! - A [`ModelCopy`] writes a whole SavedModel around a migrated message.
//! - [`new_wiring_faults`] finds what an edit has broken in a graph.

mod change;
mod compatibility;
mod counterpart;
mod diff;
mod file;
mod folder;
mod graph;
mod harmless;
mod releases;
mod report;
mod rewrite;
mod snapshot;
mod source;
mod spelling;
mod target;
mod wiring;

pub use change::{Break, Change, ChangeKind};
pub use diff::{diff, diff_reachable};
pub use file::{Checker, Migrated, Migration, Survey};
pub use folder::ModelCopy;
pub use releases::Releases;
pub use report::{Finding, FindingKind, Report, Verdict};
pub use snapshot::snapshot;
pub use source::proto_source;
pub use target::{MatchBy, Target};
pub use wiring::new_wiring_faults;
