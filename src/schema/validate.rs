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
        check_message(
            schema,
            cell.get_or_try_init(|| compile::message(schema, id))?,
        )?;
    }
    Ok(())
}

/// Names are printed bare, in text, JSON and error messages, so they have to be identifiers.
fn check_names(index: &Index) -> Result<()> {
    for message in &index.messages {
        let check = |name: &str| check_name(index, message.file, name);
        message.full_name.split('.').try_for_each(check)?;
        check(&message.proto.name)?;
        message
            .proto
            .oneof_decl
            .iter()
            .try_for_each(|oneof| check(&oneof.name))?;
        let mut fields = message
            .proto
            .field
            .iter()
            .filter_map(|field| FieldProto::decode(&field[..]).ok());
        fields.try_for_each(|field| check(&field.name))?;
    }
    for enumeration in &index.enums {
        let check = |name: &str| check_name(index, enumeration.file, name);
        enumeration.full_name.split('.').try_for_each(check)?;
        check(&enumeration.proto.name)?;
        let mut values = enumeration
            .proto
            .value
            .iter()
            .filter_map(|value| EnumValueProto::decode(&value[..]).ok());
        values.try_for_each(|value| check(&value.name))?;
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
    if starts_well
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        return Ok(());
    }
    Err(
        invalid(format!("`{}` is not a valid name", Printable(name)))
            .about(Printable(&index.files[file].name)),
    )
}

fn check_message(schema: &Schema, def: &MessageDef) -> Result<()> {
    if let Some([first, second]) = def
        .fields
        .windows(2)
        .find(|pair| pair[0].number == pair[1].number)
    {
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
    matches!(fields, [key, value] if plain(key, 1, "key") && plain(value, 2, "value") && key.default.is_zero()
        && !matches!(key.kind, Kind::Float | Kind::Double | Kind::Bytes | Kind::Enum | Kind::Message))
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
