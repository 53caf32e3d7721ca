//! The rules of a schema that the engine relies on and prost-reflect does not check.

use prost::Message;

use super::descriptor::{EnumValueProto, FieldProto, invalid};
use super::index::Index;
use super::*;

/// Runs all checks and compiles every type, so that no later use of `schema` can fail.
pub(super) fn validate(schema: &Schema) -> Result<()> {
    let types = &schema.types;
    check_names(&types.index)?;
    schema.pool()?;
    for (id, cell) in (0..).map(EnumId).zip(&types.enums) {
        let def = cell.get_or_try_init(|| compile::enumeration(schema, id))?;
        if !def.closed && def.values.first().is_none_or(|(_, number)| *number != 0) {
            return Err(invalid(format!(
                "the open enum {} does not start at zero",
                def.full_name
            )));
        }
    }
    for (id, cell) in (0..).map(MessageId).zip(&types.messages) {
        let def = cell.get_or_try_init(|| compile::message(schema, id))?;
        check_message(schema, def)?;
    }
    Ok(())
}

/// Names are printed bare, in text, JSON and error messages, so they have to be identifiers.
fn check_names(index: &Index) -> Result<()> {
    for message in &index.messages {
        let check = |name: &str| check_name(index, message.file, name);
        message.full_name.split('.').try_for_each(check)?;
        check(&message.proto.name)?;
        for oneof in &message.proto.oneof_decl {
            check(&oneof.name)?;
        }
        for bytes in &message.proto.field {
            // Compiling the type reports a field that does not decode.
            if let Ok(field) = FieldProto::decode(&bytes[..]) {
                check(&field.name)?;
            }
        }
    }
    for enumeration in &index.enums {
        let check = |name: &str| check_name(index, enumeration.file, name);
        enumeration.full_name.split('.').try_for_each(check)?;
        check(&enumeration.proto.name)?;
        for bytes in &enumeration.proto.value {
            if let Ok(value) = EnumValueProto::decode(&bytes[..]) {
                check(&value.name)?;
            }
        }
    }
    for extension in &index.extensions {
        let check = |name: &str| check_name(index, extension.file, name);
        extension.full_name.split('.').try_for_each(check)?;
        check(&extension.proto.name)?;
    }
    Ok(())
}

fn check_name(index: &Index, file: usize, name: &str) -> Result<()> {
    let starts_well = name.starts_with(|c: char| !c.is_ascii_digit());
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if starts_well && name.bytes().all(is_word) {
        return Ok(());
    }
    let error = invalid(format!("`{}` is not a valid name", Printable(name)));
    Err(error.about(Printable(&index.files[file].name)))
}

fn check_message(schema: &Schema, def: &MessageDef) -> Result<()> {
    let mut neighbours = def.fields.windows(2);
    if let Some([first, second]) = neighbours.find(|pair| pair[0].number == pair[1].number) {
        return Err(invalid(format!(
            "{} and {} have the same number",
            first.full_name, second.full_name
        )));
    }
    if def.is_map_entry && !is_key_and_value(&def.fields) {
        return Err(invalid(format!(
            "the map entry {} is not just a key and a value",
            def.full_name
        )));
    }
    for field in &def.fields {
        let holds_entry = field.kind.is_message()
            && schema.types.index.messages[field.target as usize].is_map_entry();
        let fault = if field.oneof.is_some() && (field.is_repeated() || field.is_extension) {
            "cannot be in a oneof"
        } else if holds_entry && (field.shape != Shape::Map || field.is_extension) {
            "has a map's entry as its type, but is no map"
        } else if def.is_message_set
            && (field.kind != Kind::Message || field.is_repeated() || !field.is_extension)
        {
            "is in a message set, but is no optional message extension"
        } else if field.shape == Shape::Implicit && (field.closed_enum || !field.default.is_zero())
        {
            "has implicit presence, so it can have neither a default nor a closed enum"
        } else {
            continue;
        };
        return Err(invalid(format!("{} {fault}", field.full_name)));
    }
    Ok(())
}

fn is_key_and_value(fields: &[FieldDef]) -> bool {
    let plain = |field: &FieldDef, number, name: &str| {
        let is_singular =
            matches!(field.shape, Shape::Implicit | Shape::Explicit) && field.oneof.is_none();
        field.number == number
            && *field.name == *name
            && is_singular
            && !field.is_extension
            && field.kind != Kind::Group
    };
    let [key, value] = fields else {
        return false;
    };
    let can_be_key = !matches!(
        key.kind,
        Kind::Float | Kind::Double | Kind::Bytes | Kind::Enum | Kind::Message
    );
    plain(key, 1, "key") && plain(value, 2, "value") && key.default.is_zero() && can_be_key
}

impl DefaultValue {
    pub(crate) fn is_zero(&self) -> bool {
        match self {
            Self::Bits(bits) => *bits == 0,
            Self::Text(text) => text.is_empty(),
            Self::Bytes(bytes) => bytes.is_empty(),
        }
    }
}
