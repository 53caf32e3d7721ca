//! Editing a repeated field.

use std::fmt;

use super::new_value::{NewValue, Target};
use super::storage::{Content, OwnedBody, Stored, number_width, remove_positions};
use super::{List, MessageMut};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::Field;

/// A repeated field borrowed for editing.
///
/// ```
/// let mut graph = tfproto::Schema::latest().message("GraphDef")?.new_message();
/// let mut nodes = graph.list_mut("node")?;
/// let mut node = nodes.push_message()?;
/// node.set("op", "Add")?;
/// node.list_mut("input")?.extend(["a", "b"])?;
/// assert_eq!(nodes.len(), 1);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct ListMut<'a> {
    target: Target<'a>,
    content: &'a mut Content,
}

impl<'a> ListMut<'a> {
    #[inline]
    pub(super) fn new(target: Target<'a>, content: &'a mut Content) -> Self {
        Self { target, content }
    }

    /// The field that the list is the value of.
    #[inline]
    pub fn field(&self) -> Field<'a> {
        Field::new(self.target.schema, self.target.field)
    }

    /// How many elements there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.as_view().len()
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The list, for reading.
    #[inline]
    pub fn as_view(&self) -> List<'_> {
        List {
            schema: self.target.schema,
            field: self.target.field,
            items: self.content.items(self.target.field),
        }
    }

    /// Adds an element at the end.
    #[inline]
    pub fn push<'v>(&mut self, value: impl Into<NewValue<'v>>) -> Result<()> {
        self.content
            .push(self.target.field, self.target.element(value.into())?);
        Ok(())
    }

    /// Adds elements at the end: all of them, or none if one does not suit the list.
    #[inline]
    pub fn extend<'v>(
        &mut self,
        values: impl IntoIterator<Item: Into<NewValue<'v>>>,
    ) -> Result<()> {
        self.try_extend(values.into_iter().map(|value| Ok(value.into())))
    }

    /// As [`extend`](Self::extend), for values that can fail to be made.
    #[inline]
    pub(crate) fn try_extend<'v>(
        &mut self,
        mut values: impl Iterator<Item = Result<NewValue<'v>>>,
    ) -> Result<()> {
        let length = self.len();
        match self.content.unshared(self.target.field) {
            Content::Numbers(bytes) => {
                bytes.reserve(values.size_hint().0 * number_width(self.target.field))
            }
            Content::Many(elements) => elements.reserve(values.size_hint().0),
            _ => {}
        }
        values
            .try_for_each(|value| self.push(value?))
            .inspect_err(|_| self.truncate(length))
    }

    /// Adds an empty message at the end, and lends it for editing.
    #[inline]
    pub fn push_message(&mut self) -> Result<MessageMut<'_>> {
        self.expect_messages()?;
        let index = self.len();
        self.content
            .push(self.target.field, Stored::Message(OwnedBody::Empty));
        Ok(MessageMut::inside(
            self.target,
            self.content.draft_at(index),
        ))
    }

    /// The message at `index`, for editing.
    pub fn message_mut(&mut self, index: usize) -> Result<MessageMut<'_>> {
        ListMut::new(self.target, self.content).into_message_mut(index)
    }

    /// As [`message_mut`](Self::message_mut), for as long as this list was borrowed.
    pub fn into_message_mut(self, index: usize) -> Result<MessageMut<'a>> {
        self.expect_messages()?;
        self.expect_index(index, self.len())?;
        let content = if self.content.can_change(index) {
            self.content
        } else {
            self.content.unshared(self.target.field)
        };
        Ok(MessageMut::inside(self.target, content.draft_at(index)))
    }

    /// Replaces the element at `index`.
    pub fn set<'v>(&mut self, index: usize, value: impl Into<NewValue<'v>>) -> Result<()> {
        self.expect_index(index, self.len())?;
        let element = self.target.element(value.into())?;
        match self.content {
            Content::Shared(shared) if shared.can_change(index) => {
                *shared.change(index, |_| Stored::Bits(0)) = element
            }
            _ => self.splice(index..index + 1, element),
        }
        Ok(())
    }

    /// Adds an element before the one at `index`, or at the end if `index` is the length.
    pub fn insert<'v>(&mut self, index: usize, value: impl Into<NewValue<'v>>) -> Result<()> {
        self.expect_index(index, self.len() + 1)?;
        self.splice(index..index, self.target.element(value.into())?);
        Ok(())
    }

    /// Drops the element at `index`.
    pub fn remove(&mut self, index: usize) -> Result<()> {
        self.expect_index(index, self.len())?;
        self.remove_all(&[index]);
        Ok(())
    }

    /// Drops the elements that fail a test, in one pass.
    pub fn retain(&mut self, mut keep: impl FnMut(super::Value<'_>) -> bool) {
        let dropped: Vec<usize> = (0..)
            .zip(self.as_view())
            .filter(|(_, value)| !keep(*value))
            .map(|(index, _)| index)
            .collect();
        self.remove_all(&dropped);
    }

    /// Drops all elements after the first `length`.
    pub fn truncate(&mut self, length: usize) {
        match self.content.unshared(self.target.field) {
            Content::Numbers(bytes) => {
                bytes.truncate(length.saturating_mul(number_width(self.target.field)))
            }
            Content::Many(elements) => elements.truncate(length),
            _ => {}
        }
    }

    /// Drops all elements.
    pub fn clear(&mut self) {
        *self.content = Content::empty_list(self.target.field);
    }

    /// Drops the elements at `indexes`, which are sorted and in range.
    pub(crate) fn remove_all(&mut self, indexes: &[usize]) {
        match self.content.unshared(self.target.field) {
            Content::Numbers(bytes) => {
                remove_positions(bytes, number_width(self.target.field), indexes)
            }
            Content::Many(elements) => remove_positions(elements, 1, indexes),
            _ => {}
        }
    }

    fn splice(&mut self, range: std::ops::Range<usize>, element: Stored) {
        let width = number_width(self.target.field);
        match self.content.unshared(self.target.field) {
            Content::Numbers(bytes) => {
                let number = element.item().bits().to_le_bytes().into_iter().take(width);
                bytes.splice(range.start * width..range.end * width, number);
            }
            Content::Many(elements) => _ = elements.splice(range, [element]),
            _ => {}
        }
    }

    #[inline]
    fn expect_messages(&self) -> Result<()> {
        match self.target.field.kind.is_message() {
            true => self.target.depth_inside().map(drop),
            false => Err(self.target.misuse("is not a list of messages")),
        }
    }

    fn expect_index(&self, index: usize, bound: usize) -> Result<()> {
        if index < bound {
            return Ok(());
        }
        let (name, length) = (&self.target.field.full_name, self.len());
        Err(Error::new(
            ErrorKind::NoMatch,
            format!("{name} has no index {index}; its length is {length}"),
        ))
    }
}

impl fmt::Debug for ListMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}
