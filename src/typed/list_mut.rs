//! Editing a repeated field whose element type is known.

use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;

use super::List;
use super::element::{Element, IntoValue, Store, read};
use super::form::Newtype;
use crate::error::Result;
use crate::message::{self, DynamicMessage, MessageMut};

/// A repeated field borrowed for editing. An edit that fails changes no value.
///
/// ```
/// use tfproto::prelude::*;
/// use tfproto::typed::tensorflow::GraphDef;
///
/// let mut graph = GraphDef::new();
/// let mut nodes = graph.node_mut()?;
/// let mut node = nodes.push_message()?;
/// node.set_op("Add")?;
/// node.input_mut()?.extend(["a", "b"])?;
/// assert_eq!(graph.node().len(), 1);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct ListMut<'a, T: ?Sized> {
    list: message::ListMut<'a>,
    element: PhantomData<fn(&T)>,
}

impl<'a, T: Element + ?Sized> ListMut<'a, T> {
    #[inline]
    pub(super) fn new(list: message::ListMut<'a>) -> Self {
        Self {
            list,
            element: PhantomData,
        }
    }

    /// The list, for reading.
    #[inline]
    pub fn as_view(&self) -> List<'_, T> {
        List::new(self.list.as_view())
    }

    /// How many elements there are.
    pub fn len(&self) -> usize {
        self.as_view().len()
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.as_view().is_empty()
    }

    /// Whether an element equals `value`; see [`List::contains`].
    pub fn contains(&self, value: impl IntoValue<T>) -> bool {
        self.as_view().contains(value)
    }

    /// Adds an element at the end.
    #[inline]
    pub fn push(&mut self, value: impl IntoValue<T>) -> Result<()> {
        self.list.push(value.prepare(self.list.field())?)
    }

    /// Adds elements at the end, such as a slice of numbers: all of them, or none if one does not fit.
    #[inline]
    pub fn extend(&mut self, values: impl IntoIterator<Item: IntoValue<T>>) -> Result<()> {
        let field = self.list.field();
        self.list
            .try_extend(values.into_iter().map(|value| value.prepare(field)))
    }

    /// Replaces the element at `index`.
    pub fn set(&mut self, index: usize, value: impl IntoValue<T>) -> Result<()> {
        self.list.set(index, value.prepare(self.list.field())?)
    }

    /// Replaces each element with what `replace` makes of it: all of them, or none if one does not
    /// fit. Messages are better edited in place, through [`iter_mut`](Self::iter_mut).
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::NodeDef;
    ///
    /// let mut node = NodeDef::parse_text("input: ['a', 'b']")?;
    /// node.input_mut()?.replace_each(|input| format!("import/{input}"))?;
    /// assert_eq!(node.input().to_vec(), ["import/a", "import/b"]);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn replace_each<V: IntoValue<T>>(
        &mut self,
        mut replace: impl FnMut(T::Ref<'_>) -> V,
    ) -> Result<()> {
        let values: Vec<V> = self.as_view().iter().map(&mut replace).collect();
        self.list
            .replace_all(|list| ListMut::<T>::new(list).extend(values))
    }

    /// Adds an element before the one at `index`, or at the end if `index` is the length.
    pub fn insert(&mut self, index: usize, value: impl IntoValue<T>) -> Result<()> {
        self.list.insert(index, value.prepare(self.list.field())?)
    }

    /// Drops the element at `index`.
    pub fn remove(&mut self, index: usize) -> Result<()> {
        self.list.remove(index)
    }

    /// Takes out the last element.
    pub fn pop(&mut self) -> Option<T::Owned> {
        let field = self.list.field();
        let last = self.len().checked_sub(1)?;
        let element = read(field, self.list.as_view().items.get(field.kind(), last)?);
        self.truncate(last);
        Some(element)
    }

    /// Exchanges the elements at two indexes.
    pub fn swap(&mut self, first: usize, second: usize) -> Result<()> {
        self.list.swap(first, second)
    }

    /// Sorts integers, strings or bytes in rising order.
    pub fn sort(&mut self)
    where
        for<'e> T::Ref<'e>: Ord,
    {
        self.sort_by(|left, right| left.cmp(&right));
    }

    /// Sorts by a comparison. Elements that compare equal keep their order.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::GraphDef;
    ///
    /// let mut graph = GraphDef::parse_text("node { name: 'b' } node { name: 'a' }")?;
    /// graph.node_mut()?.sort_by(|left, right| left.name().cmp(right.name()));
    /// assert_eq!(graph.node().first().unwrap().name(), "a");
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn sort_by(&mut self, mut compare: impl for<'e> FnMut(T::Ref<'e>, T::Ref<'e>) -> Ordering) {
        self.list
            .sort_items_by(|field, left, right| compare(read(field, left), read(field, right)));
    }

    /// Sorts by a key. As with a slice, a key that borrows from its element takes
    /// [`sort_by`](Self::sort_by).
    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(T::Ref<'_>) -> K) {
        self.sort_by(|left, right| key(left).cmp(&key(right)));
    }

    /// Drops the elements that fail a test, in one pass.
    pub fn retain(&mut self, mut keep: impl FnMut(T::Ref<'_>) -> bool) {
        let mut dropped = Vec::new();
        for (index, element) in self.as_view().iter().enumerate() {
            if !keep(element) {
                dropped.push(index);
            }
        }
        self.list.remove_all(&dropped);
    }

    /// Drops all elements after the first `length`.
    pub fn truncate(&mut self, length: usize) {
        self.list.truncate(length);
    }

    /// Drops all elements.
    pub fn clear(&mut self) {
        self.list.clear();
    }
}

impl<'a, T: Newtype<Form = DynamicMessage>> ListMut<'a, T> {
    /// Adds an empty message at the end, and lends it for editing.
    #[inline]
    pub fn push_message(&mut self) -> Result<T::With<MessageMut<'_>>> {
        self.list.push_message().map(Newtype::wrap)
    }

    /// As [`push_message`](Self::push_message), for as long as this list was borrowed.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::GraphDef;
    ///
    /// let mut graph = GraphDef::new();
    /// let mut node = graph.node_mut()?.into_push_message()?;
    /// node.set_name("x")?;
    /// node.set_op("Placeholder")?;
    /// assert_eq!(graph, GraphDef::parse_text("node { name: 'x' op: 'Placeholder' }")?);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    #[inline]
    pub fn into_push_message(self) -> Result<T::With<MessageMut<'a>>> {
        self.list.into_push_message().map(Newtype::wrap)
    }

    /// The message at `index`, for editing.
    pub fn message_mut(&mut self, index: usize) -> Result<T::With<MessageMut<'_>>> {
        self.list.message_mut(index).map(Newtype::wrap)
    }

    /// As [`message_mut`](Self::message_mut), for as long as this list was borrowed.
    pub fn into_message_mut(self, index: usize) -> Result<T::With<MessageMut<'a>>> {
        self.list.into_message_mut(index).map(Newtype::wrap)
    }

    /// Each message in turn, for editing.
    ///
    /// ```
    /// use tfproto::prelude::*;
    /// use tfproto::typed::tensorflow::GraphDef;
    ///
    /// let mut graph = GraphDef::parse_text("node { device: '/GPU:0' } node { device: '/GPU:1' }")?;
    /// for mut node in graph.node_mut()?.iter_mut()? {
    ///     node.clear_device();
    /// }
    /// assert!(graph.node().iter().all(|node| node.device().is_empty()));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn iter_mut(
        &mut self,
    ) -> Result<impl DoubleEndedIterator<Item = T::With<MessageMut<'_>>> + ExactSizeIterator> {
        Ok(self.list.iter_mut()?.map(Newtype::wrap))
    }
}

impl<T: ?Sized> fmt::Debug for ListMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list.fmt(f)
    }
}
