//! Sets of bundled releases, and their short spelling as ranges.

use std::fmt;

use crate::Schema;

/// Some of the bundled releases, oldest first.
///
/// ```
/// use tfproto::evolve::Releases;
///
/// let with_toco = Releases::matching(|schema| schema.message("toco.ModelFlags").is_ok());
/// assert_eq!(with_toco.to_string(), "1.15 to 2.17");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Releases(Vec<&'static str>);

impl Releases {
    /// The releases whose schema passes `test`.
    pub fn matching(mut test: impl FnMut(&Schema) -> bool) -> Self {
        let passing = bundled().filter(|schema| test(schema));
        Self(passing.filter_map(|schema| schema.release()).collect())
    }

    /// The full versions, such as `2.15.1`.
    pub fn versions(&self) -> impl DoubleEndedIterator<Item = &'static str> + ExactSizeIterator {
        self.0.iter().copied()
    }

    /// Whether there is no release in the set.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The schema of each bundled release, oldest first.
pub(super) fn bundled() -> impl DoubleEndedIterator<Item = Schema> {
    Schema::releases().filter_map(|version| Schema::tensorflow(version).ok())
}

/// Runs of releases, such as `1.15, 2.1 to 2.22`, or `none`.
impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.pad("none");
        }
        let all: Vec<_> = Schema::releases().collect();
        let mut runs = Vec::new();
        for run in all.split(|version| !self.0.contains(version)) {
            match run {
                [] => {}
                [only] => runs.push(minor(only).to_owned()),
                [first, .., last] => runs.push(format!("{} to {}", minor(first), minor(last))),
            }
        }
        f.pad(&runs.join(", "))
    }
}

/// `2.15` from `2.15.1`.
fn minor(version: &str) -> &str {
    version.rsplit_once('.').map_or(version, |(minor, _)| minor)
}
