//! Tensors as NumPy's files.

mod npy;
mod npz;
mod rehearsal;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::io::Write;

use npy::Array;

use super::{DType, Tensor};
use crate::error::{Control, Error, ErrorKind, Printable, Result};
use crate::schema::Limits;

/// Named tensors, to be written as an `.npy` or `.npz` file that `numpy.load` reads without
/// `allow_pickle`. It needs the feature `export`.
///
/// ```
/// use tfproto::tensor::{Export, Tensor};
///
/// let mut export = Export::new();
/// export.add("dense/bias", Tensor::from_slice(&[2], &[0.5_f32, 1.5])?)?;
/// let mut file = Vec::new();
/// export.write_npz(&mut file)?;
/// assert!(file.starts_with(b"PK"));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Export {
    entries: Vec<Entry>,
    names: HashSet<String>,
    /// What would be lost, each as the object of a sentence.
    losses: Vec<String>,
    is_lossy: bool,
    limits: Limits,
}

#[derive(Clone)]
struct Entry {
    name: String,
    array: Array,
}

impl Export {
    /// An export without tensors, which allows no loss.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows losses, which become [warnings](Self::warnings): tensors that are
    /// [left out](Self::leave_out), and NUL bytes at the end of a string.
    #[must_use]
    pub fn lossy(mut self, lossy: bool) -> Self {
        self.is_lossy = lossy;
        self
    }

    /// A few bytes of input can stand for more than a disk holds, so repeated values and padding
    /// may add no more than the [size limit](Limits::max_size).
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Adds a tensor. It is an error if the name is taken, or if NumPy could not load the shape.
    pub fn add(&mut self, name: &str, tensor: Tensor) -> Result<()> {
        let shown = Printable(name);
        let array = Array::new(tensor);
        if !array.has_loadable_shape() {
            let ty = array.tensor.tensor_type();
            let message = format!("`{shown}` is {ty}, too large a shape for NumPy");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        if !self.names.insert(name.to_owned()) {
            let message = format!("the export has a tensor `{shown}` already");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        if array.loses_trailing_nuls() {
            self.losses.push(format!(
                "the NUL bytes that end strings of `{shown}`, which NumPy takes for padding"
            ));
        }
        let name = name.to_owned();
        self.entries.push(Entry { name, array });
        Ok(())
    }

    /// Counts as a loss a tensor that cannot be added, as its dtype
    /// [has no values](DType::has_values).
    pub fn leave_out(&mut self, name: &str, dtype: DType) {
        let name = Printable(name);
        self.losses
            .push(format!("`{name}`, as NumPy has no {dtype}"));
    }

    /// Fails if the export is over its limit, or has a loss that is not allowed. Writing does this
    /// first; call it to know before a file is made.
    pub fn check(&self) -> Result<()> {
        self.check_filling()?;
        if self.losses.is_empty() || self.is_lossy {
            return Ok(());
        }
        let message = format!("the export would lose {}", self.losses.join("; "));
        let error = Error::new(ErrorKind::DataLoss, message);
        Err(error.pointing_to(Control::Lossy, "{} allows that"))
    }

    fn check_filling(&self) -> Result<()> {
        let limit = self.limits.max_size() as u64;
        let fillings = self.entries.iter().map(|entry| entry.array.filling());
        let total = fillings.fold(0, u64::saturating_add);
        let largest = self
            .entries
            .iter()
            .max_by_key(|entry| entry.array.filling());
        match largest {
            Some(largest) if total > limit => {
                let message = format!(
                    "filling out shapes would add {}, which is over the limit of {}; \
                     the largest is `{}`, {}",
                    rounded_size(total),
                    rounded_size(limit),
                    Printable(&largest.name),
                    largest.array.tensor.tensor_type()
                );
                Err(Error::new(ErrorKind::LimitExceeded, message))
            }
            _ => Ok(()),
        }
    }

    /// One warning for each loss.
    pub fn warnings(&self) -> Vec<Error> {
        let warn = |loss| Error::new(ErrorKind::DataLoss, format!("the export loses {loss}"));
        self.losses.iter().map(warn).collect()
    }

    /// Each dtype of the export that NumPy lacks, with the wider one that holds its values exactly.
    pub fn widenings(&self) -> Vec<(DType, DType)> {
        let mut widenings = BTreeSet::new();
        for Entry { array, .. } in &self.entries {
            if let Some(wider) = array.widened_to {
                widenings.insert((array.tensor.dtype(), wider));
            }
        }
        widenings.into_iter().collect()
    }

    /// Each name, with its key in an `.npz` file. The two are the same for TensorFlow's own names.
    /// One that could lead out of the folder that the archive is unpacked in, or that ends in
    /// `.npy`, is percent-encoded.
    pub fn keys(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let names = self.entries.iter().map(|entry| entry.name.as_str());
        names.map(|name| (name, npz::key(name)))
    }

    /// Writes an `.npy` file, for which the export has to have exactly one tensor.
    pub fn write_npy(&self, mut out: impl Write) -> Result<()> {
        let [entry] = &self.entries[..] else {
            let count = self.entries.len();
            let message = format!("an .npy file holds one array, and the export has {count}");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        };
        self.check()?;
        entry.array.write(&mut out)?;
        Ok(out.flush()?)
    }

    /// Writes an `.npz` file of all tensors, which can be read as a stream too.
    pub fn write_npz(&self, mut out: impl Write) -> Result<()> {
        self.check()?;
        npz::write(&self.entries, &mut out)?;
        Ok(out.flush()?)
    }
}

/// A count of bytes in a unit that keeps it short: `4.0 TB`.
fn rounded_size(bytes: u64) -> String {
    let thousands = bytes.max(1).ilog10() / 3;
    if thousands == 0 {
        return format!("{bytes} B");
    }
    let prefix = ['k', 'M', 'G', 'T', 'P', 'E'][thousands as usize - 1];
    format!(
        "{:.1} {prefix}B",
        bytes as f64 / 1000_u64.pow(thousands) as f64
    )
}

impl fmt::Debug for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Export")
            .field("tensors", &self.entries.len())
            .field("losses", &self.losses.len())
            .finish_non_exhaustive()
    }
}
