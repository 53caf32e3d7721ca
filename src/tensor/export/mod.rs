//! Tensors as NumPy's and safetensors' files.

mod array;
mod npy;
mod npz;
mod rehearsal;
mod safetensors;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::io::Write;
use std::sync::Arc;

use array::Array;
pub(crate) use array::Source;

use super::{DType, Layout, Tensor};
use crate::error::{Control, Count, Error, ErrorKind, Printable, Result};
use crate::schema::Limits;

/// The kind of file that an [`Export`] makes. `numpy.load` needs no `allow_pickle` for NumPy's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExportFormat {
    /// NumPy's file of one array.
    Npy,
    /// NumPy's archive of arrays, which can be read as a stream too.
    Npz,
    /// It keeps bfloat16 and float8 as they are, and has no strings and no complex128.
    Safetensors,
}

impl ExportFormat {
    /// Whether it can hold the values of `dtype`, if need be in a wider type.
    pub fn holds(self, dtype: DType) -> bool {
        match self {
            Self::Npy | Self::Npz => dtype.has_values(),
            Self::Safetensors => safetensors::holds(dtype),
        }
    }

    /// The name of the library that the format is from.
    pub fn library(self) -> &'static str {
        match self {
            Self::Npy | Self::Npz => "NumPy",
            Self::Safetensors => "safetensors",
        }
    }
}

/// Named tensors, to be written as one file. It needs the feature `export`.
///
/// ```
/// use tfproto::tensor::{Export, ExportFormat, Tensor};
///
/// let mut export = Export::new(ExportFormat::Npz);
/// export.add("dense/bias", Tensor::from_slice(&[2], &[0.5_f32, 1.5])?)?;
/// let mut file = Vec::new();
/// export.write(&mut file)?;
/// assert!(file.starts_with(b"PK"));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone)]
pub struct Export {
    format: ExportFormat,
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

/// An error names no more losses than this.
const LOSSES_NAMED: usize = 5;

impl Export {
    /// An export without tensors, which allows no loss.
    pub fn new(format: ExportFormat) -> Self {
        Self {
            format,
            entries: Vec::new(),
            names: HashSet::new(),
            losses: Vec::new(),
            is_lossy: false,
            limits: Limits::new(),
        }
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

    /// The kind of file that it makes.
    pub fn format(&self) -> ExportFormat {
        self.format
    }

    /// Adds a tensor. It is an error if the name is taken, or if the format cannot
    /// [hold](ExportFormat::holds) the dtype or the shape.
    pub fn add(&mut self, name: &str, tensor: Tensor) -> Result<()> {
        self.check_dtype(name, tensor.dtype())?;
        let layout = tensor.layout.clone();
        let stored = tensor.stored_elements();
        let array = Array::new(self.format, layout, stored, Arc::new(tensor))?;
        self.add_array(name, array)
    }

    /// As [`add`](Self::add), for a tensor that is read only as it is written.
    pub(crate) fn add_source(
        &mut self,
        name: &str,
        dtype: DType,
        shape: &[u64],
        source: Arc<dyn Source>,
    ) -> Result<()> {
        self.check_dtype(name, dtype)?;
        let layout = Layout::new(dtype, shape)?;
        let stored = layout.elements;
        let array = Array::new(self.format, layout, stored, source)?;
        self.add_array(name, array)
    }

    fn check_dtype(&self, name: &str, dtype: DType) -> Result<()> {
        if self.format.holds(dtype) {
            return Ok(());
        }
        let library = self.format.library();
        let name = Printable(name);
        let message = format!("`{name}` cannot be exported, as {library} has no {dtype}");
        Err(Error::new(ErrorKind::InvalidValue, message))
    }

    fn add_array(&mut self, name: &str, array: Array) -> Result<()> {
        let shown = Printable(name);
        if !array.has_loadable_shape() {
            let ty = &array.layout.ty;
            let library = self.format.library();
            let message = format!("`{shown}` is {ty}, too large a shape for {library}");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        if !self.names.insert(name.to_owned()) {
            let message = format!("the export has a tensor `{shown}` already");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        if self.format == ExportFormat::Safetensors && name == safetensors::RESERVED_NAME {
            let loss = format!("`{shown}`, as safetensors has its own use for that name");
            self.losses.push(loss);
            return Ok(());
        }
        if array.has_trailing_nuls {
            self.losses.push(format!(
                "the NUL bytes that end strings of `{shown}`, which NumPy takes for padding"
            ));
        }
        let name = name.to_owned();
        self.entries.push(Entry { name, array });
        Ok(())
    }

    /// Counts as a loss a tensor that cannot be added, as the format does not
    /// [hold](ExportFormat::holds) its dtype.
    pub fn leave_out(&mut self, name: &str, dtype: DType) {
        let name = Printable(name);
        let library = self.format.library();
        let loss = format!("`{name}`, as {library} has no {dtype}");
        self.losses.push(loss);
    }

    /// Fails if the export is over its limit, has a loss that is not allowed, or is to be an `.npy`
    /// file and has not exactly one tensor. Writing does this first; call it to know before a file
    /// is made.
    pub fn check(&self) -> Result<()> {
        let count = self.entries.len();
        if self.format == ExportFormat::Npy && count != 1 {
            let message = format!("an .npy file holds one array, and the export has {count}");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        self.check_filling()?;
        self.check_losses()
    }

    fn check_losses(&self) -> Result<()> {
        if self.losses.is_empty() || self.is_lossy {
            return Ok(());
        }
        let (named, others) = self.losses.split_at(self.losses.len().min(LOSSES_NAMED));
        let mut message = format!("the export would lose {}", named.join("; "));
        if !others.is_empty() {
            message += &format!("; and {} more", Count(others.len() as u64));
        }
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
                    largest.array.layout.ty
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

    /// Each dtype of the export that the format lacks, with the wider one that holds its values
    /// exactly.
    pub fn widenings(&self) -> Vec<(DType, DType)> {
        let mut widenings = BTreeSet::new();
        for Entry { array, .. } in &self.entries {
            if let Some(wider) = array.widened_to {
                widenings.insert((array.layout.ty.dtype(), wider));
            }
        }
        widenings.into_iter().collect()
    }

    /// Each name, with its key in the file. The two differ only in an `.npz` file, and not for
    /// TensorFlow's own names: one that could lead out of the folder that the archive is unpacked
    /// in, or that ends in `.npy`, is percent-encoded.
    pub fn keys(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let names = self.entries.iter().map(|entry| entry.name.as_str());
        names.map(|name| match self.format {
            ExportFormat::Npz => (name, npz::key(name)),
            ExportFormat::Npy | ExportFormat::Safetensors => (name, name.into()),
        })
    }

    /// Writes the file. If a variable turns out to be damaged, the file is left incomplete.
    pub fn write(&self, mut out: impl Write) -> Result<()> {
        self.check()?;
        match self.format {
            ExportFormat::Npy => npy::write(&self.entries[0].array, &mut out)?,
            ExportFormat::Npz => npz::write(&self.entries, &mut out)?,
            ExportFormat::Safetensors => safetensors::write(&self.entries, &mut out)?,
        }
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
            .field("format", &self.format)
            .field("tensors", &self.entries.len())
            .field("losses", &self.losses.len())
            .finish_non_exhaustive()
    }
}
