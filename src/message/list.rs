//! The view of a repeated field.

use std::fmt;

use super::storage::{ItemIter, Items};
use super::value::Value;
use crate::schema::{Field, FieldDef, Schema};

/// The elements of a repeated field. Length and indexing take constant time.
///
/// ```
/// let node = tfproto::Schema::latest().message("NodeDef")?.parse_text("input: ['a', 'b']")?;
/// let inputs = node.get("input")?.as_list().unwrap();
/// assert_eq!(inputs.iter().filter_map(|input| input.as_str()).collect::<Vec<_>>(), ["a", "b"]);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct List<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) field: &'a FieldDef,
    pub(crate) items: Items<'a>,
}

impl<'a> List<'a> {
    /// The field that the list is the value of.
    pub fn field(self) -> Field<'a> {
        Field::new(self.schema, self.field)
    }

    /// How many elements there are.
    #[inline]
    pub fn len(self) -> usize {
        self.items.len()
    }

    /// Whether there is no element.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The element at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<Value<'a>> {
        self.items
            .get(self.field.kind, index)
            .map(|item| Value::new(self.schema, self.field, item))
    }

    /// The elements in order.
    #[inline]
    pub fn iter(self) -> ListIter<'a> {
        ListIter {
            schema: self.schema,
            field: self.field,
            items: self.items.iter(self.field.kind),
        }
    }
}

/// The elements of a [`List`].
#[derive(Clone)]
pub struct ListIter<'a> {
    schema: &'a Schema,
    field: &'a FieldDef,
    items: ItemIter<'a>,
}

impl<'a> Iterator for ListIter<'a> {
    type Item = Value<'a>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Value<'a>> {
        self.items
            .next()
            .map(|item| Value::new(self.schema, self.field, item))
    }

    fn nth(&mut self, skipped: usize) -> Option<Value<'a>> {
        self.items
            .nth(skipped)
            .map(|item| Value::new(self.schema, self.field, item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl DoubleEndedIterator for ListIter<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.items
            .next_back()
            .map(|item| Value::new(self.schema, self.field, item))
    }
}

impl ExactSizeIterator for ListIter<'_> {}

impl<'a> IntoIterator for List<'a> {
    type Item = Value<'a>;
    type IntoIter = ListIter<'a>;

    #[inline]
    fn into_iter(self) -> ListIter<'a> {
        self.iter()
    }
}

impl fmt::Debug for List<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl fmt::Debug for ListIter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
