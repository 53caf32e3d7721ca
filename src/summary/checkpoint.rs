//! What lies beside a graph: the variables in a checkpoint, and a SavedModel's assets.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use super::contents::LARGEST_KEPT;
use crate::checkpoint::{Checkpoint, Damage, Entry};
use crate::saved_model::Asset;
use crate::tensor::{DType, TensorType};
use crate::weights::Weights;

/// Variables of more bytes than this take too long to read for a summary.
const QUICKLY_READ: u64 = 256_000_000;

/// The variables of a checkpoint. The object graph does not count as one.
///
/// ```
/// use tfproto::{checkpoint::Checkpoint, summary::CheckpointSummary};
///
/// let summary = CheckpointSummary::of(&Checkpoint::open("tests/fixtures/checkpoints/dtypes")?);
/// assert_eq!(summary.nonfinite.unwrap()[0].name, "nonfinite");
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckpointSummary {
    /// The [prefix](Checkpoint::prefix).
    pub prefix: String,
    /// The [files](Checkpoint::files).
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// How many variables there are.
    pub variables: u64,
    /// The bytes that they take.
    pub bytes: u64,
    /// The elements of those that hold numbers or bools, an optimizer's state included.
    pub parameters: u64,
    /// The same for each dtype.
    pub parameters_by_dtype: BTreeMap<DType, u64>,
    /// The hundred largest, largest first.
    pub largest: Vec<SizedVariable>,
    /// Those that hold NaN or an infinity; `None` if there are over 256 MB, which are not read.
    pub nonfinite: Option<Vec<NonFinite>>,
    /// Those that cannot be read. Over 256 MB, only a missing or cut file is noticed. They
    /// serialize as their keys.
    #[serde(serialize_with = "serialize_keys")]
    pub damaged: Vec<Damage>,
}

/// One of the largest variables of a [`CheckpointSummary`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SizedVariable {
    /// Its key.
    pub name: String,
    /// Its key without `/.ATTRIBUTES/VARIABLE_VALUE`, which names it too.
    #[serde(skip)]
    pub short_key: String,
    /// Its [own name](Entry::variable_name).
    pub variable_name: Option<String>,
    /// Its element type and shape.
    #[serde(flatten)]
    pub tensor_type: TensorType,
    /// Its [size](Entry::byte_size); 0 if that is unknown.
    pub bytes: u64,
}

/// A variable of a [`CheckpointSummary`] that holds NaN or an infinity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NonFinite {
    /// Its key.
    pub name: String,
    /// How many elements are NaN.
    #[serde(rename = "nan")]
    pub nans: u64,
    /// How many elements are infinite.
    #[serde(rename = "inf")]
    pub infinities: u64,
}

/// A file that the SavedModel of a [`Summary`](super::Summary) names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AssetSummary {
    /// Its name in the folder `assets`.
    pub name: String,
    /// Its size, if it is a file.
    pub bytes: Option<u64>,
    /// Whether it [is missing](Asset::is_missing).
    #[serde(rename = "missing")]
    pub is_missing: bool,
}

impl CheckpointSummary {
    /// Counts the variables, and reads them if that is quick.
    pub fn of(checkpoint: &Checkpoint) -> Self {
        let mut summary = Self {
            prefix: checkpoint.prefix().display().to_string(),
            files: checkpoint.files().to_vec(),
            variables: 0,
            bytes: 0,
            parameters: 0,
            parameters_by_dtype: BTreeMap::new(),
            largest: Vec::new(),
            nonfinite: None,
            damaged: Vec::new(),
        };
        let entries = checkpoint.entries().iter();
        let mut variables: Vec<_> = entries.filter(|it| !it.is_object_graph()).collect();
        for variable in &variables {
            summary.count(variable);
        }
        variables.sort_by_key(|variable| Reverse(variable.byte_size()));
        let largest = variables.into_iter().take(LARGEST_KEPT);
        summary.largest = largest.map(SizedVariable::of).collect();

        if summary.bytes <= QUICKLY_READ {
            summary.read_values(checkpoint);
        } else {
            let damage_of = |entry| Some(Damage::new(entry, entry.check_files().err()?));
            summary.damaged = checkpoint.entries().iter().filter_map(damage_of).collect();
        }
        summary
    }

    fn count(&mut self, variable: &Entry) {
        self.variables += 1;
        self.bytes = self.bytes.saturating_add(variable.byte_size().unwrap_or(0));
        if variable.dtype().element_size().is_some() {
            let of_dtype = self
                .parameters_by_dtype
                .entry(variable.dtype())
                .or_default();
            *of_dtype = of_dtype.saturating_add(variable.elements());
            self.parameters = self.parameters.saturating_add(variable.elements());
        }
    }

    fn read_values(&mut self, checkpoint: &Checkpoint) {
        let results = Weights::new(Some(checkpoint), Vec::new()).statistics();
        let mut nonfinite = Vec::new();
        for (entry, result) in checkpoint.entries().iter().zip(results) {
            match result {
                Ok(Some(statistics)) if statistics.nans() > 0 || statistics.infinities() > 0 => {
                    nonfinite.push(NonFinite {
                        name: entry.name().to_owned(),
                        nans: statistics.nans(),
                        infinities: statistics.infinities(),
                    });
                }
                Ok(_) => {}
                Err(error) => self.damaged.push(Damage::new(entry, error)),
            }
        }
        self.nonfinite = Some(nonfinite);
    }
}

impl SizedVariable {
    fn of(entry: &Entry) -> Self {
        Self {
            name: entry.name().to_owned(),
            short_key: entry.short_key().to_owned(),
            variable_name: entry.variable_name().map(str::to_owned),
            tensor_type: entry.tensor_type().clone(),
            bytes: entry.byte_size().unwrap_or(0),
        }
    }
}

impl AssetSummary {
    pub(super) fn of(asset: &Asset) -> Self {
        let metadata = asset.path().and_then(|path| path.metadata().ok());
        Self {
            name: asset.name().to_owned(),
            bytes: metadata.filter(|it| it.is_file()).map(|it| it.len()),
            is_missing: asset.is_missing(),
        }
    }
}

fn serialize_keys<S: Serializer>(damaged: &[Damage], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(damaged.iter().map(Damage::name))
}
