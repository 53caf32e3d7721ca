//! Reading a message.

use super::storage::{Body, StoredFields};
use super::{DynamicMessage, UnknownField, Value};
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::schema::{Field, FieldDef, FieldKey, MessageDef, MessageType, Schema, Shape};

/// A borrowed message. It is `Copy`, and what it gives lives as long as the message does.
///
/// ```
/// let ty = tfproto::Schema::latest().message("ConfigProto")?;
/// let config = ty.parse_text("gpu_options { allow_growth: true }")?;
/// let gpu_options = config.get("gpu_options")?.as_message().unwrap();
/// assert_eq!(gpu_options.get("allow_growth")?.as_bool(), Some(true));
/// assert!(!gpu_options.has("visible_device_list")?);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct MessageRef<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) def: &'a MessageDef,
    pub(crate) body: Body<'a>,
}

impl<'a> MessageRef<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(schema: &'a Schema, def: &'a MessageDef, body: Body<'a>) -> Self {
        Self { schema, def, body }
    }

    /// The schema that the message's type belongs to.
    pub fn schema(self) -> &'a Schema {
        self.schema
    }

    /// The message's type.
    pub fn message_type(self) -> MessageType {
        self.schema.message_type(self.def.id)
    }

    /// The full name of the message's type.
    pub fn type_name(self) -> &'a str {
        &self.def.full_name
    }

    /// A field of the message's type, set or not.
    pub fn field(self, key: impl FieldKey) -> Result<Field<'a>> {
        Ok(Field::new(self.schema, self.def.resolve(key)?))
    }

    /// A field's value. An unset field reads as its default, and an unset message as an empty one.
    #[inline]
    pub fn get(self, key: impl FieldKey) -> Result<Value<'a>> {
        Ok(self.value_of(self.def.resolve(key)?))
    }

    #[inline]
    pub(crate) fn value_of(self, field: &'a FieldDef) -> Value<'a> {
        Value::of_field(self.schema, field, self.body, self.body.items(field))
    }

    /// Whether a field is set. Without presence, that is whether it is other than zero or empty.
    #[inline]
    pub fn has(self, key: impl FieldKey) -> Result<bool> {
        Ok(self.body.has(self.def.resolve(key)?))
    }

    /// The member of the named oneof that is set, if one is.
    pub fn which_oneof(self, name: &str) -> Result<Option<Field<'a>>> {
        let oneofs = self.def.oneofs.iter();
        let oneofs = oneofs.filter(|oneof| !oneof.members.is_empty());
        let Some(oneof) = oneofs.clone().find(|oneof| *oneof.name == *name) else {
            let message = format!("{} has no oneof `{}`", self.def.full_name, Printable(name));
            let error = Error::new(ErrorKind::UnknownName, message);
            return Err(error.suggesting(name, oneofs.map(|oneof| &*oneof.name)));
        };
        let mut members = oneof.members.iter().map(|&member| self.def.field(member));
        let chosen = members.find(|member| self.body.has(member));
        Ok(chosen.map(|member| Field::new(self.schema, member)))
    }

    /// The fields that are set, with their values, in order of number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fields(self) -> impl Iterator<Item = (Field<'a>, Value<'a>)> {
        Fields {
            schema: self.schema,
            owner: self.body,
            stored: self.body.stored(self.def),
        }
    }

    /// What the input held beyond the type's fields, in the order of its arrival. That includes
    /// values of the wrong wire type, and numbers that a closed enum has no name for.
    pub fn unknown_fields(self) -> impl Iterator<Item = UnknownField<'a>> {
        self.body
            .unknown(self.def)
            .map(|(number, payload)| UnknownField::new(number, payload))
    }

    /// Whether there is neither a set field nor an unknown one.
    pub fn is_empty(self) -> bool {
        self.fields().next().is_none() && self.unknown_fields().next().is_none()
    }

    /// An owned message with this content. It shares the storage, and so keeps the whole input
    /// alive; [`DynamicMessage::detach`] does not. Its own lists and maps are copied if they have
    /// been edited.
    pub fn to_message(self) -> DynamicMessage {
        DynamicMessage::from_body(self.message_type(), self.body.to_owned_body())
    }
}

struct Fields<'a> {
    schema: &'a Schema,
    owner: Body<'a>,
    stored: StoredFields<'a>,
}

impl<'a> Iterator for Fields<'a> {
    type Item = (Field<'a>, Value<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            // Most fields hold one decoded value, which needs no `Items`.
            if let Some((field, item)) = self.stored.next_if_single() {
                if field.shape == Shape::Implicit && item.is_zero(field.kind) {
                    continue;
                }
                let value = Value::new(self.schema, field, item);
                return Some((Field::new(self.schema, field), value));
            }
            let (field, items) = self.stored.next()?;
            if items.count_as_set(field) {
                let value = Value::of_field(self.schema, field, self.owner, items);
                return Some((Field::new(self.schema, field), value));
            }
        }
    }
}
