//! Repeated fields whose element type is known.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::element::{Element, IntoValue, read};
use crate::message::{self, Item, ItemIter, Items, brief_list};
use crate::schema::{Field, Kind};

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
        let item = self.list.items.get(field.kind(), index)?;
        Some(read(field, item))
    }

    /// The first element.
    pub fn first(self) -> Option<T::Ref<'a>> {
        self.get(0)
    }

    /// The last element.
    pub fn last(self) -> Option<T::Ref<'a>> {
        self.get(self.len().checked_sub(1)?)
    }

    /// Whether an element equals `value`. Floats are compared by their bits.
    pub fn contains(self, value: impl IntoValue<T>) -> bool {
        let value = value.prepare(self.list.field());
        value.is_ok_and(|value| self.list.contains(value))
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
        let number = |bits| read(field, Item::Bits(bits));
        match self.list.items {
            Items::Fixed32(numbers) => numbers
                .iter()
                .map(|bytes| number(u32::from_le_bytes(*bytes).into()))
                .collect(),
            Items::Fixed64(numbers) => numbers
                .iter()
                .map(|bytes| number(u64::from_le_bytes(*bytes)))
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
        Some(read(self.field, self.items.next()?))
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        Some(read(self.field, self.items.nth(skipped)?))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<T: Element + ?Sized> DoubleEndedIterator for ListIter<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        Some(read(self.field, self.items.next_back()?))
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
        if self.field.kind() == Kind::Enum {
            // By the names of the variants, which the dynamic list does not know.
            return brief_list(f, self.clone());
        }
        message::ListIter::new(self.field, self.items.clone()).fmt(f)
    }
}
