//! One tensor of a checkpoint: what the index says of it, and reading it from its pieces.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::shard::Span;
use super::slice::{self, Slice};
use super::{file, object_graph, of_tensor, v1};
use crate::error::{Error, ErrorKind, Result};
use crate::tensor::{DType, Shape, Statistics, Tensor, TensorType};
#[cfg(feature = "export")]
use crate::tensor::{Export, Source};

/// What a checkpoint's index says of one tensor. Only [`read`](Self::read) and
/// [`statistics`](Self::statistics) touch its data.
///
/// ```
/// let checkpoint = tfproto::checkpoint::Checkpoint::open("tests/fixtures/checkpoints/training")?;
/// let entry = checkpoint.entry("dense/kernel")?;
/// assert_eq!(entry.name(), "layer/kernel/.ATTRIBUTES/VARIABLE_VALUE");
/// assert_eq!(entry.tensor_type().to_string(), "float32[3, 2]");
/// assert_eq!(entry.byte_size(), Some(24));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone)]
pub struct Entry {
    name: String,
    pub(super) variable_name: Option<String>,
    ty: TensorType,
    shape: Vec<u64>,
    /// The file that lists it.
    index: Arc<Path>,
    /// They cover the shape, and only one that is the whole tensor may be empty. A fault in what
    /// the index says of them leaves the other tensors readable.
    pieces: Result<Vec<Piece>>,
}

/// A slice of a tensor, which may be all of it, and where its data is.
#[derive(Clone)]
pub(super) struct Piece {
    pub slice: Slice,
    pub place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    Shard(Span),
    V1(Arc<v1::File>),
}

impl Entry {
    /// The sizes of `shape` fit an `int64`, and its elements can be counted.
    pub(super) fn new(
        name: String,
        dtype: DType,
        shape: Vec<u64>,
        index: Arc<Path>,
        pieces: Result<Vec<Piece>>,
    ) -> Self {
        let dims: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
        Self {
            name,
            variable_name: None,
            ty: TensorType::new(dtype, Shape::new(dims)),
            pieces: pieces.and_then(|pieces| covering(pieces, &shape)),
            shape,
            index,
        }
    }

    /// Its key in the checkpoint. A byte that is not UTF-8 is spelt as in `\xff`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The variable's own name, if the object graph has one. Several variables may share it. A
    /// checkpoint of TensorFlow 1 has none, as there the key is the name.
    pub fn variable_name(&self) -> Option<&str> {
        self.variable_name.as_deref()
    }

    /// Whether this is no variable, but the string in which TensorFlow 2 keeps the serialized
    /// `TrackableObjectGraph`.
    pub fn is_object_graph(&self) -> bool {
        self.name == object_graph::KEY
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.ty.dtype()
    }

    /// The size of each dimension of the whole tensor.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The element type and the shape together.
    pub fn tensor_type(&self) -> &TensorType {
        &self.ty
    }

    /// How many elements the shape has.
    pub fn elements(&self) -> u64 {
        self.ty.shape().elements().unwrap_or(u64::MAX)
    }

    /// The bytes that its numbers take, or that its strings or variants take as they are stored.
    /// The index of a V1 checkpoint does not say the latter.
    pub fn byte_size(&self) -> Option<u64> {
        if let Some(width) = self.dtype().element_size() {
            return Some(self.elements().saturating_mul(width as u64));
        }
        let mut size = 0_u64;
        for piece in self.pieces.as_ref().ok()? {
            size = size.saturating_add(piece.span()?.size);
        }
        Some(size)
    }

    /// The masked CRC-32C that a bundle's index has for a tensor in one piece. It tells apart
    /// tensors that cannot be [`read`](Self::read), such as variants.
    pub fn checksum(&self) -> Option<u32> {
        match self.pieces.as_deref() {
            Ok([piece]) => Some(piece.span()?.checksum),
            _ => None,
        }
    }

    /// Reads the tensor, with its slices joined. It is an error if its data is missing or damaged,
    /// or if its dtype has no [values](DType::has_values).
    pub fn read(&self) -> Result<Tensor> {
        self.read_pieces().map_err(|error| self.blame(error))
    }

    /// The [statistics](Tensor::statistics) of the tensor, or `None` if it holds no numbers. Either
    /// way its checksums are verified, in as little memory as
    /// [`Checkpoint::verify`](super::Checkpoint::verify) takes.
    ///
    /// ```
    /// let checkpoint = tfproto::checkpoint::Checkpoint::open("tests/fixtures/checkpoints/dtypes")?;
    /// let statistics = checkpoint.entry("nonfinite")?.statistics()?.unwrap();
    /// assert_eq!((statistics.nans(), statistics.max()), (1, Some(4.0)));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn statistics(&self) -> Result<Option<Statistics>> {
        if self.dtype().element_size().is_none() {
            return self.verify().map(|()| None);
        }
        let mut total = Statistics::EMPTY;
        let mut add = |part: &Tensor| {
            total.merge(&part.statistics().unwrap_or(Statistics::EMPTY));
            Ok(())
        };
        // The order does not matter, so slices need not be joined.
        for piece in self.pieces().map_err(|error| self.blame(error))? {
            piece.for_each_part(self, &mut add)?;
        }
        Ok(Some(total))
    }

    /// Checks, without reading any data, that the index makes sense of the tensor and that its files
    /// are there and long enough.
    pub fn check_files(&self) -> Result<()> {
        let pieces = self.pieces().map_err(|error| self.blame(error))?;
        for span in pieces.iter().filter_map(Piece::span) {
            file::check_part(&span.file, span.offset, span.size)
                .map_err(|error| self.blame(file::blame(error, &span.file)))?;
        }
        Ok(())
    }

    /// The memory that [`statistics`](Self::statistics) takes, beyond a small buffer.
    pub(crate) fn working_memory(&self) -> u64 {
        match self.pieces.as_deref() {
            Ok([piece, ..]) if piece.span().is_none() => self.byte_size().unwrap_or(u64::MAX),
            _ => 0,
        }
    }

    pub(crate) fn verify(&self) -> Result<()> {
        let pieces = self.pieces().map_err(|error| self.blame(error))?;
        let verified = pieces.iter().try_for_each(|piece| piece.verify(self));
        verified.map_err(|error| self.blame(error))
    }

    /// The key without the ending that nearly all keys of TensorFlow 2 have.
    pub(crate) fn short_key(&self) -> &str {
        let short = self.name.strip_suffix("/.ATTRIBUTES/VARIABLE_VALUE");
        short.unwrap_or(&self.name)
    }

    fn pieces(&self) -> Result<&[Piece]> {
        self.pieces.as_deref().map_err(Error::clone)
    }

    fn read_pieces(&self) -> Result<Tensor> {
        let dtype = self.dtype();
        if !dtype.has_values() {
            let message = format!("the elements of a {} have no plain values", self.ty);
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        let pieces = self.pieces()?;
        if let [whole] = pieces {
            return whole.read(self);
        }
        // The whole gets its memory only once the slices have proved to be there.
        let tensors = pieces.iter().map(|piece| piece.read(self));
        let tensors: Vec<Tensor> = tensors.collect::<Result<_>>()?;
        let slices = pieces.iter().map(|piece| &piece.slice);
        if let Some(width) = dtype.element_size() {
            let parts: Vec<_> = slices.zip(tensors.iter().map(Tensor::numbers)).collect();
            let bytes = slice::join(&parts, &self.shape, width)?;
            Tensor::from_le_bytes(dtype, &self.shape, bytes.into())
        } else {
            let parts: Vec<_> = slices.zip(tensors.iter().map(Tensor::strings)).collect();
            Tensor::from_strings(&self.shape, slice::join(&parts, &self.shape, 1)?)
        }
    }

    /// Names the tensor, and the index unless another file is at fault.
    pub(super) fn blame(&self, error: Error) -> Error {
        of_tensor(error, &self.name).in_file(self.index.display())
    }
}

/// The pieces that hold anything, if they make up the whole.
fn covering(mut pieces: Vec<Piece>, shape: &[u64]) -> Result<Vec<Piece>> {
    if matches!(&pieces[..], [piece] if piece.slice.shape() == shape) {
        return Ok(pieces);
    }
    pieces.retain(|piece| piece.slice.elements() > 0);
    let slices: Vec<_> = pieces.iter().map(|piece| &piece.slice).collect();
    slice::check_cover(&slices, shape)?;
    Ok(pieces)
}

impl Piece {
    pub fn span(&self) -> Option<&Span> {
        match &self.place {
            Place::Shard(span) => Some(span),
            Place::V1(_) => None,
        }
    }

    fn read(&self, entry: &Entry) -> Result<Tensor> {
        let slice = &self.slice;
        let tensor = match &self.place {
            Place::Shard(span) => span.read(entry.dtype(), &slice.shape(), slice.elements()),
            Place::V1(file) => file.read(&entry.name, entry.dtype(), slice),
        };
        tensor.map_err(|error| self.blame(error))
    }

    /// Hands over the elements in order: a bundle's numbers a few at a time, and others at once.
    fn for_each_part(
        &self,
        entry: &Entry,
        visit: &mut dyn FnMut(&Tensor) -> Result<()>,
    ) -> Result<()> {
        // An error of `visit` is no fault of the checkpoint.
        let blame = |error| entry.blame(self.blame(error));
        match self.span() {
            Some(span) if entry.dtype().element_size().is_some() => {
                let mut parts = span.parts(entry.dtype()).map_err(blame)?;
                parts.try_for_each(|part| visit(&part.map_err(blame)?))
            }
            _ => visit(&self.read(entry).map_err(|error| entry.blame(error))?),
        }
    }

    fn verify(&self, entry: &Entry) -> Result<()> {
        let Some(span) = self.span() else {
            return self.read(entry).map(drop);
        };
        let verified = span.verify(entry.dtype(), self.slice.elements());
        verified.map_err(|error| self.blame(error))
    }

    fn blame(&self, error: Error) -> Error {
        match &self.place {
            Place::Shard(span) => file::blame(error, &span.file),
            Place::V1(file) => file::blame(error, file.path()),
        }
    }
}

#[cfg(feature = "export")]
impl Source for Entry {
    fn for_each_part(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()> {
        match self.pieces.as_deref() {
            Ok([whole]) => whole.for_each_part(self, visit),
            _ => visit(&self.read()?),
        }
    }
}

#[cfg(feature = "export")]
impl Export {
    /// Adds a tensor of a checkpoint under its key, as [`add`](Self::add) does. It is not kept in
    /// memory, but read as it is written.
    ///
    /// ```
    /// use tfproto::checkpoint::Checkpoint;
    /// use tfproto::tensor::{Export, ExportFormat};
    ///
    /// let checkpoint = Checkpoint::open("tests/fixtures/checkpoints/training")?;
    /// let mut export = Export::new(ExportFormat::Safetensors);
    /// export.add_variable(checkpoint.entry("dense/kernel")?)?;
    /// export.write(std::io::sink())?;
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn add_variable(&mut self, entry: &Entry) -> Result<()> {
        entry.check_files()?;
        let source = Arc::new(entry.clone());
        self.add_source(entry.name(), entry.dtype(), entry.shape(), source)
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry")
            .field("name", &self.name)
            .field("variable_name", &self.variable_name)
            .field("tensor_type", &format_args!("{}", self.ty))
            .finish_non_exhaustive()
    }
}
