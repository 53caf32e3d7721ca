//! Ties the generated accessors to the fields of whatever schema a message has, once for each type.

use std::collections::HashSet;
use std::ops::ControlFlow;

use once_cell::sync::OnceCell;

use super::spec::{MessageSpec, OneofSpec};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Item, MessageRef, Trail};
use crate::schema::{Binding, Field, FieldDef, MessageDef, MessageId, Schema, Shape, UNBOUND};

#[inline(always)]
pub(super) fn binding<'a>(schema: &Schema, def: &'a MessageDef) -> &'a Binding {
    match def.binding.get() {
        Some(binding) => binding,
        None => bind(schema, def),
    }
}

#[cold]
fn bind<'a>(schema: &Schema, def: &'a MessageDef) -> &'a Binding {
    def.binding.get_or_init(|| {
        let spec = MessageSpec::of(def);
        let mut fields = vec![UNBOUND; spec.fields.len()];
        let mut retyped = Vec::new();
        for (slot, wanted) in (0..).zip(spec.fields) {
            match named(def, wanted.name) {
                Some(field) if wanted.covers(schema, field) => {
                    fields[usize::from(slot)] = field.index
                }
                Some(field) => retyped.push((field.index, slot)),
                None => {}
            }
        }
        Binding {
            oneofs: spec
                .oneofs
                .iter()
                .map(|oneof| members(def, oneof, &fields))
                .collect(),
            stand_ins: fields.iter().map(|_| OnceCell::new()).collect(),
            fields: fields.into(),
            retyped: retyped.into(),
            reaches_retyped: OnceCell::new(),
        }
    })
}

fn named<'a>(def: &'a MessageDef, name: &str) -> Option<&'a FieldDef> {
    def.fields
        .iter()
        .find(|field| !field.is_extension && *field.name == *name)
}

/// The members of a oneof: the fields that it has variants for, and the others of the schema's own
/// oneof. That is the one with the same name, or if it was renamed, the one with a known member.
fn members(def: &MessageDef, oneof: &OneofSpec, fields: &[u16]) -> Box<[Option<u16>]> {
    let slot_of = |index| {
        oneof
            .members
            .iter()
            .copied()
            .find(|&slot| fields[usize::from(slot)] == index)
    };
    let by_name = def.oneofs.iter().find(|own| *own.name == *oneof.name);
    let own = by_name.or_else(|| {
        def.oneofs
            .iter()
            .find(|own| own.members.iter().any(|&at| slot_of(at).is_some()))
    });
    let own_members = own.map_or(&[][..], |own| &own.members);
    let slot_of_member = |field: &FieldDef| match slot_of(field.index) {
        None if own_members.contains(&field.index) => Some(UNBOUND),
        slot => slot,
    };
    def.fields.iter().map(slot_of_member).collect()
}

/// The field for `slot`, if the schema has it with a type that the accessors can give.
#[inline(always)]
pub(super) fn field<'a>(schema: &Schema, def: &'a MessageDef, slot: usize) -> Option<&'a FieldDef> {
    def.fields
        .get(usize::from(binding(schema, def).fields[slot]))
}

/// The field for `slot`, or the error that says why it cannot be edited.
#[inline]
pub(super) fn editable_field<'a>(
    schema: &Schema,
    def: &'a MessageDef,
    slot: usize,
) -> Result<&'a FieldDef> {
    field(schema, def, slot).ok_or_else(|| unbound(schema, def, slot))
}

/// The bundled field that says what a `slot` reads as where the schema has no field for it.
#[cold]
pub(super) fn stand_in(schema: &Schema, def: &MessageDef, slot: usize) -> Field<'static> {
    *binding(schema, def).stand_ins[slot].get_or_init(|| {
        let wanted = &MessageSpec::of(def).fields[slot];
        let release = Schema::bundled(wanted.release.into());
        let field = release
            .message_id(&def.full_name)
            .and_then(|id| named(release.message_def(id), wanted.name));
        Field::new(
            release,
            field.expect("the accessor was generated from this release"),
        )
    })
}

#[cold]
fn unbound(schema: &Schema, def: &MessageDef, slot: usize) -> Error {
    let wanted = &MessageSpec::of(def).fields[slot];
    let Some(field) = named(def, wanted.name) else {
        let message = format!(
            "{} has no field `{}` in {schema}",
            def.full_name, wanted.name
        );
        return Error::new(ErrorKind::UnknownName, message);
    };
    let found = declared_type(Field::new(schema, field));
    let message = format!(
        "{} is of type {found} in {schema}, but its accessors are for {wanted}",
        field.full_name
    );
    Error::new(ErrorKind::InvalidValue, message)
        .with_hint("reach this field through the dynamic message")
}

fn declared_type(field: Field<'_>) -> String {
    let element = if let Some((key, value)) = field.map_key_and_value() {
        format!("map<{}, {}>", declared_type(key), declared_type(value))
    } else if let Some(message) = field.message_type() {
        message.to_string()
    } else if let Some(enumeration) = field.enum_type() {
        enumeration.full_name().to_owned()
    } else {
        field.kind().to_string()
    };
    if field.is_list() {
        format!("repeated {element}")
    } else {
        element
    }
}

/// The type of the messages in a field, a list or a map's values.
fn inner_type(schema: &Schema, field: &FieldDef) -> Option<MessageId> {
    let field = if field.shape == Shape::Map {
        schema.message_def(field.message_id()).key_and_value().1
    } else {
        field
    };
    if field.kind.is_message() {
        Some(field.message_id())
    } else {
        None
    }
}

/// Whether a message of this type could hold something that its getters would miss.
#[inline]
pub(super) fn reaches_retyped(schema: &Schema, root: &MessageDef) -> bool {
    let known = &binding(schema, root).reaches_retyped;
    *known.get_or_init(|| search_for_retyped(schema, root))
}

/// This follows only bound fields, as only their types are sure to have a spec.
fn search_for_retyped(schema: &Schema, root: &MessageDef) -> bool {
    let mut pending = vec![root.id];
    let mut seen = HashSet::from([root.id]);
    while let Some(id) = pending.pop() {
        let def = schema.message_def(id);
        let binding = binding(schema, def);
        if !binding.retyped.is_empty() {
            return true;
        }
        for &index in &binding.fields {
            if index != UNBOUND
                && let Some(inner) = inner_type(schema, def.field(index))
                && seen.insert(inner)
            {
                pending.push(inner);
            }
        }
    }
    false
}

/// Checks that `message` is of the type `spec`, and that its getters miss nothing.
pub(super) fn check_cast(message: MessageRef<'_>, spec: &MessageSpec) -> Result<()> {
    if *message.def.full_name != *spec.name {
        let message = format!("a {} is not a {}", message.def.full_name, spec.name);
        return Err(Error::new(ErrorKind::InvalidValue, message));
    }
    check_readable(message)
}

/// Getters cannot fail, so a retyped field has to be unset, at any depth.
pub(super) fn check_readable(message: MessageRef<'_>) -> Result<()> {
    match find_retyped(message, &Trail::Root) {
        ControlFlow::Break(error) => Err(error),
        ControlFlow::Continue(()) => Ok(()),
    }
}

fn find_retyped(message: MessageRef<'_>, trail: &Trail<'_>) -> ControlFlow<Error> {
    let MessageRef { schema, def, body } = message;
    if !reaches_retyped(schema, def) {
        return ControlFlow::Continue(());
    }
    let binding = binding(schema, def);
    for &(index, slot) in &binding.retyped {
        let field = def.field(index);
        if body.has(field) {
            let error = unbound(schema, def, slot.into());
            return ControlFlow::Break(error.within(Trail::Field(trail, field)));
        }
    }
    let leads_on =
        |field: &FieldDef| field.kind.is_message() && binding.fields.contains(&field.index);
    message.try_for_each_child(trail, leads_on, |trail, _, field, item| match item {
        Item::Message(body) => find_retyped(message.child(field, body), trail),
        _ => ControlFlow::Continue(()),
    })
}
