//! The view of a repeated field.

use super::new_value::{NewValue, Target};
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

    /// Whether an element equals `value`, which may be spelt in any way that
    /// [`ListMut::push`](super::ListMut::push) takes. Floats are compared by their bits.
    ///
    /// ```
    /// let ty = tfproto::Schema::latest().message("AttrValue.ListValue")?;
    /// let allowed = ty.parse_text("type: [DT_HALF, DT_FLOAT]")?;
    /// assert!(allowed.get("type")?.as_list().unwrap().contains("DT_FLOAT"));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn contains<'v>(self, value: impl Into<NewValue<'v>>) -> bool {
        let Ok(stored) = Target::new(self.schema, self.field, 0).element(value.into()) else {
            // What the list cannot hold is not in it.
            return false;
        };
        let wanted = Value::new(self.schema, self.field, stored.item());
        self.iter().any(|element| element == wanted)
    }

    /// The elements in order.
    #[inline]
    pub fn iter(self) -> ListIter<'a> {
        ListIter::new(self.field(), self.items.iter(self.field.kind))
    }
}

/// The elements of a [`List`].
#[derive(Clone)]
pub struct ListIter<'a> {
    schema: &'a Schema,
    field: &'a FieldDef,
    items: ItemIter<'a>,
}

impl<'a> ListIter<'a> {
    #[inline]
    pub(crate) fn new(field: Field<'a>, items: ItemIter<'a>) -> Self {
        Self {
            schema: field.schema,
            field: field.def,
            items,
        }
    }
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
