//! How two messages differ in content.
//!
//! ```
//! let ty = tfproto::Schema::latest().message("GraphDef")?;
//! let old = ty.parse_text("node { name: 'a' op: 'Abs' }")?;
//! let new = ty.parse_text("node { name: 'b' } node { name: 'a' op: 'Neg' }")?;
//!
//! let mut lines = Vec::new();
//! for difference in tfproto::diff::messages(&old, &new)? {
//!     lines.push(format!("{}: {difference}", difference.path()));
//! }
//! assert_eq!(
//!     lines,
//!     [r#"node[name=a].op: "Abs" -> "Neg""#, r#"node[name=b]: added { name: "b" }"#]
//! );
//! # Ok::<(), tfproto::Error>(())
//! ```
//!
//! Elements that have a name, such as a graph's nodes, are matched by it, and others by content.
//! Embedded messages are compared field by field, and tensors by their values. The order of a
//! map, how a tensor is stored and the bits of a NaN make no difference; presence and unknown
//! fields do. The messages may be of two releases, whose fields are matched by name.

mod assert;
mod differ;
mod difference;
mod ignore;
mod lists;
mod pairing;
mod wording;

#[doc(hidden)]
pub use assert::mismatch as __mismatch;
use differ::Differ;
pub use difference::{Difference, DifferenceKind};

use crate::error::{Error, ErrorKind, Result};
use crate::message::{DynamicMessage, MessageRef};
use crate::path::FieldPath;
use crate::schema::{Field, MessageType};
use crate::tensor::Detail;

/// The differences between two messages of any form; see [`DiffOptions::messages`].
pub fn messages<'a, 'b>(
    old: impl Into<MessageRef<'a>>,
    new: impl Into<MessageRef<'b>>,
) -> Result<Vec<Difference>> {
    DiffOptions::new().messages(old, new)
}

/// Whether two types are one, which a release may have moved or renamed: `toco.TocoFlags` lives on
/// as `tflite.ConverterFlags`, with most of its fields.
pub fn can_compare(old: &MessageType, new: &MessageType) -> bool {
    if old.name() == new.name() {
        return true;
    }
    let is_kept = |field: &Field<'_>| {
        let successor = new.field(field.number());
        successor.is_ok_and(|successor| successor.name() == field.name())
    };
    let kept = old.fields().filter(is_kept).count();
    let most = old.fields().len().max(new.fields().len());
    2 * kept > most
}

/// What counts as a difference, and how fully each is described.
///
/// ```
/// use tfproto::diff::DiffOptions;
///
/// let ty = tfproto::Schema::latest().message("GraphDef")?;
/// let old = ty.parse_text("node { name: 'a' } node { name: 'b' }")?;
/// let new = ty.parse_text("node { name: 'b' device: '/CPU:0' } node { name: 'a' }")?;
///
/// let options = DiffOptions::new().ignore_order(true).with_ignored("node[*].device".parse()?);
/// assert!(options.messages(&old, &new)?.is_empty());
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct DiffOptions {
    ignored: Vec<FieldPath>,
    ignores_order: bool,
    detail: Detail,
}

impl DiffOptions {
    /// The defaults: all content counts, and long data is summarised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out what `path` selects, beside any earlier paths. Its names need only suit one of
    /// the two messages, as releases differ.
    #[must_use]
    pub fn with_ignored(mut self, path: FieldPath) -> Self {
        self.ignored.push(path);
        self
    }

    /// Lets elements that are matched by name, such as a graph's nodes, stand in any order.
    #[must_use]
    pub fn ignore_order(mut self, ignore: bool) -> Self {
        self.ignores_order = ignore;
        self
    }

    /// With [`Detail::Full`], values are described entirely, and each changed number of a list is
    /// a difference of its own.
    #[must_use]
    pub fn with_detail(mut self, detail: Detail) -> Self {
        self.detail = detail;
        self
    }

    /// The differences between two messages of any form, in the order of their fields.
    ///
    /// It is an error if their types [cannot be compared](can_compare), or if an ignored path
    /// suits neither.
    pub fn messages<'a, 'b>(
        &self,
        old: impl Into<MessageRef<'a>>,
        new: impl Into<MessageRef<'b>>,
    ) -> Result<Vec<Difference>> {
        let old = old.into().to_message();
        let new = new.into().to_message();
        self.compare(Some(old), Some(new), None)
    }

    /// The differences between two streams of records, which are compared in turn and read only as
    /// far as needed. A record that only one stream has is added or removed. An error is the last
    /// item.
    ///
    /// ```
    /// use tfproto::diff::{DiffOptions, DifferenceKind};
    ///
    /// let ty = tfproto::Schema::latest().message("Event")?;
    /// let old = ["step: 1"].map(|text| ty.parse_text(text));
    /// let new = ["step: 1", "step: 2"].map(|text| ty.parse_text(text));
    /// for difference in DiffOptions::new().records(old, new) {
    ///     let difference = difference?;
    ///     assert_eq!(difference.record(), Some(1));
    ///     assert_eq!(difference.kind(), DifferenceKind::Added);
    /// }
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn records<E, Old, New>(
        &self,
        old: Old,
        new: New,
    ) -> impl Iterator<Item = Result<Difference, E>> + use<E, Old, New>
    where
        E: From<Error>,
        Old: IntoIterator<Item = Result<DynamicMessage, E>>,
        New: IntoIterator<Item = Result<DynamicMessage, E>>,
    {
        RecordDifferences {
            options: self.clone(),
            old: old.into_iter().fuse(),
            new: new.into_iter().fuse(),
            next_record: 0,
            pending: Vec::new().into_iter(),
            has_ended: false,
        }
    }

    /// Either message may be missing, as a record can be.
    fn compare(
        &self,
        mut old: Option<DynamicMessage>,
        mut new: Option<DynamicMessage>,
        record: Option<u64>,
    ) -> Result<Vec<Difference>> {
        if let (Some(old), Some(new)) = (&old, &new) {
            check_types(old.message_type(), new.message_type())?;
        }
        for path in &self.ignored {
            ignore::leave_out(path, old.iter_mut().chain(&mut new))?;
        }
        Ok(Differ::new(self, record).run(old.as_ref(), new.as_ref()))
    }
}

fn check_types(old: &MessageType, new: &MessageType) -> Result<()> {
    if can_compare(old, new) {
        return Ok(());
    }
    let message = format!("a {old} cannot be compared with a {new}");
    Err(Error::new(ErrorKind::InvalidValue, message))
}

struct RecordDifferences<Old, New> {
    options: DiffOptions,
    old: Old,
    new: New,
    next_record: u64,
    /// What is left of the last pair's differences.
    pending: std::vec::IntoIter<Difference>,
    has_ended: bool,
}

impl<E, Old, New> RecordDifferences<Old, New>
where
    E: From<Error>,
    Old: Iterator<Item = Result<DynamicMessage, E>>,
    New: Iterator<Item = Result<DynamicMessage, E>>,
{
    fn compare_next_pair(&mut self) -> Result<(), E> {
        let old = self.old.next().transpose()?;
        let new = self.new.next().transpose()?;
        self.has_ended = old.is_none() && new.is_none();
        let differences = self.options.compare(old, new, Some(self.next_record))?;
        self.pending = differences.into_iter();
        self.next_record += 1;
        Ok(())
    }
}

impl<E, Old, New> Iterator for RecordDifferences<Old, New>
where
    E: From<Error>,
    Old: Iterator<Item = Result<DynamicMessage, E>>,
    New: Iterator<Item = Result<DynamicMessage, E>>,
{
    type Item = Result<Difference, E>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.has_ended {
            if let Some(difference) = self.pending.next() {
                return Some(Ok(difference));
            }
            if let Err(error) = self.compare_next_pair() {
                self.has_ended = true;
                return Some(Err(error));
            }
        }
        None
    }
}
