//! Conversions to and from prost and prost-reflect.
//!
//! Their types appear nowhere else in this crate's API. Each supported version has a module of its
//! own, so that a later prost can be added without breaking the users of this one.

use crate::message::{MessageRef, Trail, Value};

/// prost 0.14, and prost-reflect 0.16 which goes with it.
///
/// ```
/// use tfproto::Schema;
/// use tfproto::interop::prost_0_14::{from_prost, to_prost};
///
/// #[derive(prost::Message)]
/// struct VersionDef {
///     #[prost(int32, tag = "1")]
///     producer: i32,
/// }
///
/// let ty = Schema::latest().message("tensorflow.VersionDef")?;
/// let mut versions = from_prost(&ty, &VersionDef { producer: 27 })?;
/// assert_eq!(to_prost::<VersionDef>(&versions)?.producer, 27);
///
/// versions.set("min_consumer", 12)?;
/// assert_eq!(to_prost::<VersionDef>(&versions).unwrap_err().path(), Some("min_consumer"));
/// # Ok::<(), tfproto::Error>(())
/// ```
pub mod prost_0_14 {
    use std::collections::HashSet;

    use prost::Message;
    use prost_reflect::{
        DescriptorPool, EnumDescriptor, ExtensionDescriptor, FieldDescriptor, FileDescriptor,
        MessageDescriptor, ReflectMessage,
    };
    pub use {prost, prost_reflect};

    use super::first_change;
    use crate::error::{Error, ErrorKind, Printable, Result};
    use crate::message::{DynamicMessage, MessageRef, Trail};
    use crate::schema::{EnumType, Field, MessageType, Schema};

    /// `message` as a `ty`. A prost message knows no names, so fields go by their numbers, and those
    /// that `ty` lacks are kept as unknown fields.
    pub fn from_prost(ty: &MessageType, message: &impl Message) -> Result<DynamicMessage> {
        ty.decode(message.encode_to_vec())
    }

    /// `message` as the prost type `M`. Fields go by their numbers.
    ///
    /// prost drops the fields that `M` lacks, and the sign of `-0.0`. If anything would change,
    /// that is an error which names the field. To accept it, have `M` decode the message's bytes.
    pub fn to_prost<'a, M: Message + Default>(message: impl Into<MessageRef<'a>>) -> Result<M> {
        fill(M::default(), std::any::type_name::<M>(), message.into())
    }

    /// `message` as a `ty`, which has to have the same full name.
    ///
    /// If the two sides' descriptors differ, the message is converted by the names of its fields, as
    /// in [`DynamicMessage::merge`]. That loads the descriptors on each call; a `ty` from
    /// [`schema_from_pool`] spares the time.
    pub fn from_reflect(
        ty: &MessageType,
        message: &prost_reflect::DynamicMessage,
    ) -> Result<DynamicMessage> {
        let descriptor = message.descriptor();
        if descriptor.full_name() != ty.full_name() {
            let message = format!("a {} is not a {ty}", Printable(descriptor.full_name()));
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        if declares_the_same(ty.schema().exported_pool()?, descriptor.parent_file()) {
            return from_prost(ty, message);
        }
        let schema = schema_from_pool(descriptor.parent_pool())?.with_limits(ty.schema().limits());
        let mut converted = ty.new_message();
        converted.merge(&from_prost(&schema.message(ty.full_name())?, message)?)?;
        Ok(converted)
    }

    /// `message` as prost-reflect's dynamic message, described by the [`descriptor_pool`] of its schema.
    ///
    /// It is an error if that cannot hold all of it, such as `-0.0` or a string that is not UTF-8.
    pub fn to_reflect<'a>(
        message: impl Into<MessageRef<'a>>,
    ) -> Result<prost_reflect::DynamicMessage> {
        let message = message.into();
        let empty =
            prost_reflect::DynamicMessage::new(message_descriptor(&message.message_type())?);
        fill(empty, "prost-reflect", message)
    }

    /// The schema of all files in `pool`.
    pub fn schema_from_pool(pool: &DescriptorPool) -> Result<Schema> {
        Schema::from_descriptor_set(pool.encode_to_vec())
    }

    /// All of `schema`, as prost-reflect describes it. It is built on first use.
    ///
    /// prost-reflect has no editions, so it sees such a file as proto2, with the same fields packed,
    /// delimited and required. Every other singular field then seems to have presence. Custom
    /// options are left out; [`Schema::to_descriptor_set`] has the files as they were.
    pub fn descriptor_pool(schema: &Schema) -> Result<DescriptorPool> {
        schema.exported_pool().cloned()
    }

    /// prost-reflect's descriptor of a message type.
    pub fn message_descriptor(ty: &MessageType) -> Result<MessageDescriptor> {
        let found = ty
            .schema()
            .exported_pool()?
            .get_message_by_name(ty.full_name());
        found.ok_or_else(|| undescribed("a message type", ty.full_name()))
    }

    /// prost-reflect's descriptor of an enum type.
    pub fn enum_descriptor(ty: EnumType<'_>) -> Result<EnumDescriptor> {
        let found = ty
            .schema()
            .exported_pool()?
            .get_enum_by_name(ty.full_name());
        found.ok_or_else(|| undescribed("an enum", ty.full_name()))
    }

    /// prost-reflect's descriptor of a field. An extension has an [`extension_descriptor`] instead.
    pub fn field_descriptor(field: Field<'_>) -> Result<FieldDescriptor> {
        let found = message_descriptor(&field.containing_type())?.get_field(field.number());
        found.ok_or_else(|| undescribed("an ordinary field", field.full_name()))
    }

    /// prost-reflect's descriptor of a field that is an extension.
    pub fn extension_descriptor(field: Field<'_>) -> Result<ExtensionDescriptor> {
        let found = message_descriptor(&field.containing_type())?.get_extension(field.number());
        found.ok_or_else(|| undescribed("an extension", field.full_name()))
    }

    fn undescribed(what: &str, name: &str) -> Error {
        Error::new(ErrorKind::UnknownName, format!("{name} is not {what}"))
    }

    /// Has `target` read `message`, and checks that it would write the same content back.
    fn fill<M: Message>(mut target: M, target_name: &str, message: MessageRef<'_>) -> Result<M> {
        let sent = bytes::Bytes::from(message.encode_to_vec()?);
        target.merge(sent.clone()).map_err(|cause| {
            let cause = cause.to_string();
            let text = format!(
                "{target_name} cannot read this {}: {}",
                message.type_name(),
                Printable(&cause)
            );
            Error::new(ErrorKind::InvalidValue, text)
        })?;
        let returned = target.encode_to_vec();
        if returned == sent {
            return Ok(target);
        }
        // Other bytes may still hold the same content.
        let returned = message.message_type().decode(returned)?;
        let Some(path) = first_change(message, returned.as_view(), &Trail::Root) else {
            return Ok(target);
        };
        let type_name = message.type_name();
        let text = format!("{target_name} would drop or change a part of this {type_name}");
        let error = Error::new(ErrorKind::DataLoss, text).within(path);
        Err(error.with_hint("to accept that, have it decode the message's bytes"))
    }

    /// Whether `pool` declares just what `root` and its imports do, so that numbers mean the same in both.
    fn declares_the_same(pool: &DescriptorPool, root: FileDescriptor) -> bool {
        if root.parent_pool() == pool {
            return true;
        }
        let mut pending = vec![root];
        let mut seen = HashSet::new();
        while let Some(file) = pending.pop() {
            let Some(ours) = pool.get_file_by_name(file.name()) else {
                return false;
            };
            let ours = ours.file_descriptor_proto();
            let theirs = file.file_descriptor_proto();
            if ours.message_type != theirs.message_type || ours.enum_type != theirs.enum_type {
                return false;
            }
            for import in file.dependencies() {
                if seen.insert(import.name().to_owned()) {
                    pending.push(import);
                }
            }
        }
        true
    }
}

/// The path of the first field in which two messages of one type differ. If they differ only in
/// their unknown fields, that is their own path.
fn first_change(
    before: MessageRef<'_>,
    after: MessageRef<'_>,
    trail: &Trail<'_>,
) -> Option<String> {
    if before == after {
        return None;
    }
    for field in &before.def.fields {
        let old = before.value_of(field);
        let new = after.value_of(field);
        if old != new || before.body.has(field) != after.body.has(field) {
            let trail = Trail::Field(trail, field);
            return Some(change_inside(old, new, &trail).unwrap_or_else(|| trail.to_string()));
        }
    }
    Some(trail.to_string())
}

/// The first change in a message, or in a list of them.
fn change_inside(old: Value<'_>, new: Value<'_>, trail: &Trail<'_>) -> Option<String> {
    match (old, new) {
        (Value::Message(old), Value::Message(new)) => first_change(old, new, trail),
        (Value::List(old), Value::List(new)) => {
            let mut pairs = old.iter().zip(new).enumerate();
            pairs.find_map(|(index, (old, new))| {
                change_inside(old, new, &Trail::Index(trail, index))
            })
        }
        _ => None,
    }
}
