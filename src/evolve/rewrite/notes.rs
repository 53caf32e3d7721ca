//! Turns a remark into a finding, with the verdict that it has in its place.

use super::{Place, Rewriter};
use crate::evolve::{Finding, FindingKind, Verdict};

impl Rewriter<'_> {
    pub(super) fn note(&mut self, place: Place<'_>, kind: FindingKind, words: String) {
        use FindingKind::*;
        let reads_names = self.target.reads_names;
        let (kind, verdict) = match kind {
            // A target skips the numbers that it does not know, but not the names.
            Dropped | Stripped if place.is_advisory => (Stripped, migratable_if(reads_names)),
            Unrecognized if place.is_advisory => (kind, Verdict::Compatible),
            Dropped | Unsupported | CustomOp | Unrecognized | Wiring | Damaged => {
                (kind, Verdict::Incompatible)
            }
            GpuOp => (kind, Verdict::Compatible),
            Renamed => (kind, migratable_if(reads_names)),
            Renumbered => (kind, migratable_if(!reads_names)),
            Converted | Stripped | DefaultWritten | Ambiguous => (kind, Verdict::Migratable),
        };
        self.record(place, kind, words, verdict);
    }

    /// A conversion that the target may be able to do without.
    pub(super) fn note_conversion(&mut self, place: Place<'_>, words: String, is_needed: bool) {
        let verdict = migratable_if(is_needed);
        self.record(place, FindingKind::Converted, words, verdict);
    }

    pub(super) fn record(
        &mut self,
        place: Place<'_>,
        kind: FindingKind,
        words: String,
        verdict: Verdict,
    ) {
        let path = place.trail.to_string();
        self.report.add(Finding::new(path, words, kind, verdict));
    }
}

fn migratable_if(needs_migration: bool) -> Verdict {
    if needs_migration {
        Verdict::Migratable
    } else {
        Verdict::Compatible
    }
}
