//! Repeated fields whose element type is known.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::element::{Element, IntoValue, Raw, Read, Store};
use super::form::Newtype;
use crate::error::Result;
use crate::message::{self, DynamicMessage, ItemIter, MessageMut};
use crate::schema::Field;

/// The elements of a repeated field. Length and indexing take constant time.
///
/// ```
/// use tfproto::prelude::*;
/// use tfproto::typed::tensorflow::NodeDef;
///
/// let node = NodeDef::parse_text("input: ['a', 'b']")?;
/// assert_eq!(node.input().get(1), Some("b"));
/// assert_eq!(node.input().to_vec(), ["a", "b"]);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct List<'a, T: ?Sized> {
    list: message::List<'a>,
    element: PhantomData<fn(&T)>,
}

impl<'a, T: Element + ?Sized> List<'a, T> {
    #[inline]
    pub(super) fn new(list: message::List<'a>) -> Self {
        Self {
            list,
            element: PhantomData,
        }
    }

    /// How many elements there are.
    #[inline]
    pub fn len(self) -> usize {
        self.list.len()
    }

    /// Whether there is no element.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.list.is_empty()
    }

    /// The element at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<T::Ref<'a>> {
        let field = self.list.field();
        self.list
            .items
            .get(field.kind(), index)
            .map(|item| Read::read(Raw { field, item }))
    }

    /// The first element.
    pub fn first(self) -> Option<T::Ref<'a>> {
        self.get(0)
    }

    /// The last element.
    pub fn last(self) -> Option<T::Ref<'a>> {
        self.get(self.len().checked_sub(1)?)
    }

    /// The elements in order.
    #[inline]
    pub fn iter(self) -> ListIter<'a, T> {
        let field = self.list.field();
        ListIter {
            field,
            items: self.list.items.iter(field.kind()),
            element: PhantomData,
        }
    }

    /// All elements at once, which for numbers of fixed width is as quick as a copy.
    pub fn to_vec(self) -> Vec<T::Ref<'a>> {
        let field = self.list.field();
        let read = |bits| {
            Read::read(Raw {
                field,
                item: message::Item::Bits(bits),
            })
        };
        match self.list.items {
            message::Items::Fixed32(numbers) => numbers
                .iter()
                .map(|n| read(u32::from_le_bytes(*n).into()))
                .collect(),
            message::Items::Fixed64(numbers) => numbers
                .iter()
                .map(|n| read(u64::from_le_bytes(*n)))
                .collect(),
            _ => self.iter().collect(),
        }
    }
}

impl<T: ?Sized> Clone for List<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for List<'_, T> {}

impl<T: ?Sized> PartialEq for List<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl<'a, T: Element<Ref<'a>: fmt::Debug> + ?Sized> fmt::Debug for List<'a, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl<'a, T: Element + ?Sized> IntoIterator for List<'a, T> {
    type Item = T::Ref<'a>;
    type IntoIter = ListIter<'a, T>;

    #[inline]
    fn into_iter(self) -> ListIter<'a, T> {
        self.iter()
    }
}

/// The elements of a [`List`].
pub struct ListIter<'a, T: ?Sized> {
    field: Field<'a>,
    items: ItemIter<'a>,
    element: PhantomData<fn(&T)>,
}

impl<'a, T: Element + ?Sized> Iterator for ListIter<'a, T> {
    type Item = T::Ref<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.items.next().map(|item| {
            Read::read(Raw {
                field: self.field,
                item,
            })
        })
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.items.nth(skipped).map(|item| {
            Read::read(Raw {
                field: self.field,
                item,
            })
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<T: Element + ?Sized> DoubleEndedIterator for ListIter<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.items.next_back().map(|item| {
            Read::read(Raw {
                field: self.field,
                item,
            })
        })
    }
}

impl<T: Element + ?Sized> ExactSizeIterator for ListIter<'_, T> {}

impl<T: Element + ?Sized> FusedIterator for ListIter<'_, T> {}

impl<T: ?Sized> Clone for ListIter<'_, T> {
    fn clone(&self) -> Self {
        Self {
            items: self.items.clone(),
            ..*self
        }
    }
}

impl<'a, T: Element<Ref<'a>: fmt::Debug> + ?Sized> fmt::Debug for ListIter<'a, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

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

    /// Adds an element before the one at `index`, or at the end if `index` is the length.
    pub fn insert(&mut self, index: usize, value: impl IntoValue<T>) -> Result<()> {
        self.list.insert(index, value.prepare(self.list.field())?)
    }

    /// Drops the element at `index`.
    pub fn remove(&mut self, index: usize) -> Result<()> {
        self.list.remove(index)
    }

    /// Drops the elements that fail a test, in one pass.
    pub fn retain(&mut self, mut keep: impl FnMut(T::Ref<'_>) -> bool) {
        let dropped = self
            .as_view()
            .iter()
            .enumerate()
            .filter_map(|(index, value)| (!keep(value)).then_some(index));
        let dropped: Vec<usize> = dropped.collect();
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

impl<T: Newtype<Form = DynamicMessage>> ListMut<'_, T> {
    /// Adds an empty message at the end, and lends it for editing.
    #[inline]
    pub fn push_message(&mut self) -> Result<T::With<MessageMut<'_>>> {
        self.list.push_message().map(Newtype::wrap)
    }

    /// The message at `index`, for editing.
    pub fn message_mut(&mut self, index: usize) -> Result<T::With<MessageMut<'_>>> {
        self.list.message_mut(index).map(Newtype::wrap)
    }
}

impl<T: ?Sized> fmt::Debug for ListMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.list.fmt(f)
    }
}
