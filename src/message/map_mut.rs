//! Editing a map field.

use std::fmt;

use super::new_value::{NewValue, Target};
use super::storage::{Body, Content, Draft, Entries, Item, OwnedBody, Stored};
use super::{Map, MessageMut, Value};
use crate::error::Result;

/// A map field borrowed for editing. New keys go to the end, and old ones keep their place.
///
/// ```
/// let mut node = tfproto::Schema::latest().message("NodeDef")?.new_message();
/// let mut attrs = node.map_mut("attr")?;
/// attrs.message_mut("T")?.set("type", "DT_FLOAT")?;
/// assert!(attrs.as_view().contains_key("T"));
/// assert!(attrs.remove("T"));
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct MapMut<'a> {
    target: Target<'a>,
    owner: &'a mut Draft,
}

impl<'a> MapMut<'a> {
    #[inline]
    pub(super) fn new(target: Target<'a>, owner: &'a mut Draft) -> Self {
        Self { target, owner }
    }

    /// How many keys there are.
    pub fn len(&self) -> usize {
        self.as_view().len()
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> bool {
        self.as_view().is_empty()
    }

    /// The map, for reading.
    pub fn as_view(&self) -> Map<'_> {
        Map::new(
            self.target.schema,
            self.target.field,
            Body::Draft(self.owner),
        )
    }

    /// Sets the value under `key`.
    pub fn insert<'k, 'v>(
        &mut self,
        key: impl Into<NewValue<'k>>,
        value: impl Into<NewValue<'v>>,
    ) -> Result<()> {
        let (keys, values) = self.target.key_and_value()?;
        let (key, value) = (keys.element(key.into())?, values.element(value.into())?);
        match find(self.target, self.owner, key.item()) {
            (content, Some(position)) => {
                _ = content.draft_at(position).replace(
                    keys.schema,
                    values.field,
                    Content::One(value),
                )
            }
            (content, None) => _ = entries(content).push(keys.field, entry(key, value)),
        }
        Ok(())
    }

    /// The message under `key`, for editing. A key that is new gets an empty one.
    #[inline]
    pub fn message_mut<'k>(&mut self, key: impl Into<NewValue<'k>>) -> Result<MessageMut<'_>> {
        MapMut::new(self.target, self.owner).into_message_mut(key)
    }

    /// As [`message_mut`](Self::message_mut), for as long as this map was borrowed.
    pub fn into_message_mut<'k>(self, key: impl Into<NewValue<'k>>) -> Result<MessageMut<'a>> {
        let (keys, values) = self.target.key_and_value()?;
        if !values.field.kind.is_message() {
            return Err(self.target.misuse("is not a map of messages"));
        }
        values.depth_inside()?;
        let key = keys.element(key.into())?;
        let (content, found) = find(self.target, self.owner, key.item());
        let position = found.unwrap_or_else(|| {
            entries(content).push(keys.field, entry(key, Stored::Message(OwnedBody::Empty)))
        });
        Ok(MessageMut::inside(
            values,
            content
                .draft_at(position)
                .message_mut(keys.schema, values.field),
        ))
    }

    /// Drops `key`, and says whether it was there. To keep the order, this takes time linear in
    /// the size of the map; [`retain`](Self::retain) drops many keys at that cost.
    pub fn remove<'k>(&mut self, key: impl Into<Value<'k>>) -> bool {
        let key = key.into();
        self.as_view().contains_key(key) && self.remove_all([key]) > 0
    }

    /// Drops the entries that fail a test of their key and value, in one pass.
    pub fn retain(&mut self, mut keep: impl FnMut(Value<'_>, Value<'_>) -> bool) {
        let dropped: Vec<usize> = (0..)
            .zip(self.as_view())
            .filter(|(_, (key, value))| !keep(*key, *value))
            .map(|(position, _)| position)
            .collect();
        if !dropped.is_empty() {
            entries(self.owner.thaw(self.target.schema, self.target.field)).remove(&dropped);
        }
    }

    /// Drops all entries.
    pub fn clear(&mut self) {
        self.owner
            .replace(self.target.schema, self.target.field, Content::Cleared);
    }

    /// Drops these keys, and says how many were there.
    pub(crate) fn remove_all<'k>(&mut self, keys: impl IntoIterator<Item = Value<'k>>) -> usize {
        let key_target = Target::new(
            self.target.schema,
            self.target.message_def().key_and_value().0,
            0,
        );
        let entries = entries(self.owner.thaw(self.target.schema, self.target.field));
        let position = |key| entries.find(key_target.field, key_target.key(key)?);
        let mut positions: Vec<usize> = keys.into_iter().filter_map(position).collect();
        positions.sort_unstable();
        positions.dedup();
        if !positions.is_empty() {
            entries.remove(&positions);
        }
        positions.len()
    }
}

/// The map's content, ready for a change to the entry for `key` or for a new one, and that entry's position.
#[inline]
fn find<'a>(
    map: Target<'_>,
    owner: &'a mut Draft,
    key: Item<'_>,
) -> (&'a mut Content, Option<usize>) {
    let key_field = map.message_def().key_and_value().0;
    if owner.base().is_some()
        && owner
            .content(map.field)
            .is_none_or(|content| matches!(content, Content::Shared(_)))
    {
        let position = Map::new(map.schema, map.field, Body::Draft(owner))
            .position(Value::new(map.schema, key_field, key));
        if position.is_some_and(|position| owner.share(map.schema, map.field).can_change(position))
        {
            return (owner.share(map.schema, map.field), position);
        }
    }
    let content = owner.thaw(map.schema, map.field);
    let position = entries(content).find(key_field, key);
    (content, position)
}

#[inline]
fn entry(key: Stored, value: Stored) -> Stored {
    Stored::Message(OwnedBody::Draft(Draft::entry(key, value).into()))
}

#[inline]
fn entries(content: &mut Content) -> &mut Entries {
    match content {
        Content::Map(entries) => entries,
        _ => unreachable!("a map thaws into its entries"),
    }
}

impl fmt::Debug for MapMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_view().fmt(f)
    }
}
