//! Reads the messages that both formats are described by, without the generated types.

use bytes::Bytes;

use super::malformed;
use crate::error::Result;
use crate::message::{DynamicMessage, MessageRef, Value};
use crate::schema::Schema;
use crate::tensor::{DType, Shape};

/// Both formats are at their first version.
const READER_VERSION: i64 = 1;

pub(super) fn decode(type_name: &str, bytes: Bytes) -> Result<DynamicMessage> {
    Schema::latest().message(type_name)?.decode(bytes)
}

/// The value of an integer or enum field.
pub(super) fn integer(message: MessageRef<'_>, field: &str) -> Result<i64> {
    Ok(match message.get(field)? {
        Value::Enum(value) => value.number().into(),
        other => other.as_i64().unwrap_or_default(),
    })
}

/// The value of an integer field that counts something.
pub(super) fn count(message: MessageRef<'_>, field: &str) -> Result<u64> {
    let value = integer(message, field)?;
    u64::try_from(value).map_err(|_| malformed(format!("its {field} is {value}")))
}

pub(super) fn text<'a>(message: MessageRef<'a>, field: &str) -> Result<&'a str> {
    Ok(message.get(field)?.as_str().unwrap_or_default())
}

/// The value of a message field, which has to be set.
pub(super) fn child<'a>(message: MessageRef<'a>, field: &str) -> Result<MessageRef<'a>> {
    match message.get(field)? {
        Value::Message(child) if message.has(field)? => Ok(child),
        _ => Err(malformed(format!(
            "its {} has no {field}",
            message.type_name()
        ))),
    }
}

pub(super) fn children<'a>(
    message: MessageRef<'a>,
    field: &str,
) -> Result<impl Iterator<Item = MessageRef<'a>> + use<'a>> {
    let list = message.get(field)?.as_list();
    Ok(list.into_iter().flatten().filter_map(Value::as_message))
}

/// What is stored are values, so a reference type stands for the type that it refers to.
pub(super) fn dtype(message: MessageRef<'_>, field: &str) -> Result<DType> {
    Ok(DType::from_number(integer(message, field)? as i32).base())
}

/// The sizes in the field `shape`, which are all known and whose product can be counted.
pub(super) fn sizes(message: MessageRef<'_>) -> Result<Vec<u64>> {
    let proto = message.get("shape")?.as_message();
    let shape = proto.map_or(Shape::UNKNOWN, Shape::from_proto);
    let sizes = shape.dims().and_then(|dims| {
        let sizes = dims.iter().map(|&size| u64::try_from(size).ok());
        sizes.collect::<Option<Vec<_>>>()
    });
    match sizes {
        Some(sizes) if shape.elements().is_some() => Ok(sizes),
        _ => Err(malformed(format!("no tensor can have its shape, {shape}"))),
    }
}

/// Refuses a file whose `VersionDef` says that it needs a later reader.
pub(super) fn check_version(message: MessageRef<'_>, field: &str) -> Result<()> {
    let Some(version) = message.get(field)?.as_message() else {
        return Ok(());
    };
    let needed = integer(version, "min_consumer")?;
    if needed > READER_VERSION {
        return Err(malformed(format!(
            "it needs a reader of version {needed} of the format, and this one reads version \
             {READER_VERSION}"
        )));
    }
    Ok(())
}
