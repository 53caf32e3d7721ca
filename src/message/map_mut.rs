//! Editing a map field.

use super::new_value::{NewValue, Target};
use super::storage::{Body, Content, Draft, Entries, Item, OwnedBody, RawMap, Stored};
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
        let key = keys.element(key.into())?;
        let value = values.element(value.into())?;
        self.put(key, value);
        Ok(())
    }

    /// Sets the value under each key: all of them, or none if one does not suit the map.
    ///
    /// ```
    /// let mut config = tfproto::Schema::latest().message("ConfigProto")?.new_message();
    /// let mut counts = config.map_mut("device_count")?;
    /// counts.extend([("CPU", 4), ("GPU", 0)])?;
    /// assert_eq!(counts.len(), 2);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn extend<'k, 'v>(
        &mut self,
        entries: impl IntoIterator<Item = (impl Into<NewValue<'k>>, impl Into<NewValue<'v>>)>,
    ) -> Result<()> {
        let (keys, values) = self.target.key_and_value()?;
        let mut checked = Vec::new();
        for (key, value) in entries {
            checked.push((keys.element(key.into())?, values.element(value.into())?));
        }
        for (key, value) in checked {
            self.put(key, value);
        }
        Ok(())
    }

    #[inline]
    fn put(&mut self, key: Stored, value: Stored) {
        let (key_field, value_field) = self.target.message_def().key_and_value();
        let (content, found) = find(self.target, self.owner, key.wire_item());
        if let Some(position) = found {
            let entry = content.draft_at(position);
            entry.replace(self.target.schema, value_field, Content::One(value));
        } else {
            entries(content).push(key_field, Draft::entry(key, value));
        }
    }

    /// The message under `key`, for editing, if there is one. Unlike
    /// [`message_mut`](Self::message_mut), this adds no key.
    ///
    /// ```
    /// let ty = tfproto::Schema::latest().message("NodeDef")?;
    /// let mut node = ty.parse_text("attr { key: 'T' value { type: DT_FLOAT } }")?;
    /// let mut attrs = node.map_mut("attr")?;
    /// if let Some(mut attr) = attrs.get_mut("T")? {
    ///     attr.set("type", "DT_HALF")?;
    /// }
    /// assert!(attrs.get_mut("dtype")?.is_none());
    /// assert_eq!(attrs.len(), 1);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn get_mut<'k>(&mut self, key: impl Into<Value<'k>>) -> Result<Option<MessageMut<'_>>> {
        self.expect_messages()?;
        let key = key.into();
        if !self.as_view().contains_key(key) {
            return Ok(None);
        }
        self.message_mut(key).map(Some)
    }

    /// The message under `key`, for editing. A key that is new gets an empty one.
    #[inline]
    pub fn message_mut<'k>(&mut self, key: impl Into<NewValue<'k>>) -> Result<MessageMut<'_>> {
        MapMut::new(self.target, self.owner).into_message_mut(key)
    }

    /// As [`message_mut`](Self::message_mut), for as long as this map was borrowed.
    pub fn into_message_mut<'k>(self, key: impl Into<NewValue<'k>>) -> Result<MessageMut<'a>> {
        self.expect_messages()?;
        let (keys, values) = self.target.key_and_value()?;
        values.depth_inside()?;
        let key = keys.element(key.into())?;
        let (content, found) = find(self.target, self.owner, key.wire_item());
        let position = found.unwrap_or_else(|| {
            let value = Stored::Message(OwnedBody::Empty);
            entries(content).push(keys.field, Draft::entry(key, value))
        });
        let entry = content.draft_at(position);
        let draft = entry.message_mut(values.schema, values.field);
        Ok(MessageMut::inside(values, draft))
    }

    #[inline]
    fn expect_messages(&self) -> Result<()> {
        let (_, value_field) = self.target.message_def().key_and_value();
        if !value_field.kind.is_message() {
            return Err(self.target.misuse("is not a map of messages"));
        }
        Ok(())
    }

    /// Drops `key`, and says whether it was there. To keep the order, this takes time linear in
    /// the size of the map; [`retain`](Self::retain) drops many keys at that cost.
    pub fn remove<'k>(&mut self, key: impl Into<Value<'k>>) -> bool {
        let key = key.into();
        self.as_view().contains_key(key) && self.remove_all([key]) > 0
    }

    /// Drops the entries that fail a test of their key and value, in one pass.
    pub fn retain(&mut self, mut keep: impl FnMut(Value<'_>, Value<'_>) -> bool) {
        let mut dropped = Vec::new();
        for (position, (key, value)) in self.as_view().iter().enumerate() {
            if !keep(key, value) {
                dropped.push(position);
            }
        }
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
        let (key_field, _) = self.target.message_def().key_and_value();
        let key_target = Target::new(self.target.schema, key_field, 0);
        let entries = entries(self.owner.thaw(self.target.schema, self.target.field));
        let position = |key| entries.find(key_field, key_target.key(key)?);
        let mut positions: Vec<usize> = keys.into_iter().filter_map(position).collect();
        positions.sort_unstable();
        positions.dedup();
        if !positions.is_empty() {
            entries.remove(&positions);
        }
        positions.len()
    }
}

/// The map's content, ready for a change to the entry for `key` or for a new one, and that
/// entry's position.
#[inline]
fn find<'a>(
    map: Target<'_>,
    owner: &'a mut Draft,
    key: Item<'_>,
) -> (&'a mut Content, Option<usize>) {
    let (key_field, _) = map.message_def().key_and_value();
    let is_in_arena = match owner.content(map.field) {
        None => owner.base().is_some(),
        Some(content) => matches!(content, Content::Shared(_)),
    };
    // A few entries of a decoded map can change without a copy of the others.
    if is_in_arena {
        let view = RawMap::new(map.schema, map.field, Body::Draft(owner));
        if let Some(position) = view.position(key)
            && owner.share(map.schema, map.field).can_change(position)
        {
            return (owner.share(map.schema, map.field), Some(position));
        }
    }
    let content = owner.thaw(map.schema, map.field);
    let position = entries(content).find(key_field, key);
    (content, position)
}

#[inline]
fn entries(content: &mut Content) -> &mut Entries {
    match content {
        Content::Map(entries) => entries,
        _ => unreachable!("a map thaws into its entries"),
    }
}
