//! Turns one type's descriptor into its compiled form, with every feature resolved per field.

use once_cell::sync::OnceCell;
use prost::Message;
use prost_reflect::Kind as PoolKind;

use super::defs::{OneofDef, Reserved};
use super::descriptor::{EnumValueProto, FieldProto, MessageProto, RangeProto, invalid};
use super::emit::Emit;
use super::features::{Features, Presence};
use super::index::{Declared, Symbol, qualify};
use super::name::Name;
use super::table::{MAX_FIELDS, Table};
use super::*;
use crate::escape::unescape;

/// Why compiling on first use cannot fail.
pub(super) const VALIDATED: &str =
    "a loaded schema is compiled entirely when it is built, and a bundled one by the tests";

pub(super) fn message(schema: &Schema, id: MessageId) -> Result<Box<MessageDef>> {
    let declared = &schema.types.index.messages[id.0 as usize];
    let proto = &declared.proto;
    if proto.field.len() > MAX_FIELDS || proto.oneof_decl.len() > MAX_FIELDS {
        return Err(invalid(format!(
            "{} has more than {MAX_FIELDS} fields",
            declared.full_name
        )));
    }
    let mut fields = Vec::with_capacity(proto.field.len());
    for bytes in &proto.field {
        let field = FieldProto::decode(&bytes[..]).map_err(|cause| invalid(cause.to_string()))?;
        let oneof = field
            .oneof_index
            .and_then(|index| proto.oneof_decl.get(index as usize));
        let features = oneof.map_or(declared.features, |oneof| {
            declared.features.with(&oneof.options.features)
        });
        let source = FieldSource {
            schema,
            owner: id,
            file: declared.file,
            features,
            proto: &field,
        };
        // An inferred type lists its extensions among its fields, by their full names.
        let is_listed_extension = source.is_extension() && schema.is_inferred();
        let scope = if is_listed_extension {
            ""
        } else {
            &*declared.full_name
        };
        fields.push(source.compile(qualify(scope, &field.name))?);
    }
    if !proto.extension_range.is_empty() {
        for extension in &schema.types.index.extensions {
            if extendee(schema, extension) != Some(id) {
                continue;
            }
            let source = FieldSource {
                schema,
                owner: id,
                file: extension.file,
                features: extension.features,
                proto: &extension.proto,
            };
            fields.push(source.compile(extension.full_name.clone())?);
        }
    }
    if fields.len() > MAX_FIELDS {
        return Err(invalid(format!(
            "{} has more than {MAX_FIELDS} fields and extensions",
            declared.full_name
        )));
    }
    fields.sort_by_key(|field| field.number);
    for (index, field) in (0..).zip(&mut fields) {
        field.index = index;
    }
    let inclusive = |range: &RangeProto| range.start..=range.end.saturating_sub(1);
    let reserved_numbers = proto.reserved_range.iter().map(inclusive);
    Ok(Box::new(MessageDef {
        table: Table::new(&fields),
        id,
        is_map_entry: proto.options.map_entry,
        supports_json: declared.features.supports_json,
        is_message_set: proto.options.message_set_wire_format,
        well_known: well_known(&declared.full_name, &fields),
        full_name: declared.full_name.clone(),
        oneofs: oneofs(proto, &fields),
        reserved: Reserved {
            names: proto.reserved_name.clone(),
            numbers: reserved_numbers.collect(),
        },
        extension_numbers: proto.extension_range.iter().map(inclusive).collect(),
        fields: fields.into(),
        #[cfg(feature = "typed")]
        binding: OnceCell::new(),
        may_hold_enums: OnceCell::new(),
        names: OnceCell::new(),
        json_names: OnceCell::new(),
    }))
}

pub(super) fn enumeration(schema: &Schema, id: EnumId) -> Result<EnumDef> {
    let Declared {
        full_name,
        features,
        proto,
        ..
    } = &schema.types.index.enums[id.0 as usize];
    let decode = |bytes: &bytes::Bytes| match EnumValueProto::decode(&bytes[..]) {
        Ok(value) => Ok((value.name.into_boxed_str(), value.number)),
        Err(cause) => Err(invalid(cause.to_string())),
    };
    let values = proto
        .value
        .iter()
        .map(decode)
        .collect::<Result<Box<[_]>>>()?;
    let mut by_number: Vec<_> = values.iter().map(|(_, number)| *number).zip(0..).collect();
    // Of the aliases of one number, the first to be declared stays.
    by_number.sort_unstable();
    by_number.dedup_by_key(|(number, _)| *number);
    let reserved_numbers = proto
        .reserved_range
        .iter()
        .map(|range| range.start..=range.end);
    Ok(EnumDef {
        full_name: full_name.clone(),
        closed: features.closed_enums,
        supports_json: features.supports_json,
        reserved: Reserved {
            names: proto.reserved_name.clone(),
            numbers: reserved_numbers.collect(),
        },
        #[cfg(feature = "typed")]
        binding: OnceCell::new(),
        by_number: by_number.into(),
        by_name: values
            .iter()
            .map(|(name, _)| name.as_bytes().into())
            .zip(0..)
            .collect(),
        values,
    })
}

/// The oneofs by their index in the descriptor. One that only wraps a proto3 `optional` has no
/// members.
fn oneofs(proto: &MessageProto, fields: &[FieldDef]) -> Box<[OneofDef]> {
    let members = |index| {
        fields
            .iter()
            .filter(|field| field.oneof == Some(index))
            .map(|field| field.index)
            .collect()
    };
    (0..)
        .zip(&proto.oneof_decl)
        .map(|(index, oneof)| OneofDef {
            name: (*oneof.name).into(),
            members: members(index),
        })
        .collect()
}

/// The type that an extension extends. protoc writes absolute names; the pool resolves any other.
fn extendee(schema: &Schema, extension: &Declared<FieldProto>) -> Option<MessageId> {
    if let Some(name) = extension.proto.extendee.strip_prefix('.') {
        return schema.message_id(name);
    }
    let pool = schema.pool().ok()?;
    let resolved = pool.get_extension_by_name(&extension.full_name)?;
    schema.message_id(resolved.containing_message().full_name())
}

/// A type is only taken for a well-known one if it has that one's fields, as the codecs rely on
/// them.
fn well_known(full_name: &str, fields: &[FieldDef]) -> Option<WellKnown> {
    use Kind::*;
    let name = full_name.strip_prefix("google.protobuf.")?;
    let first_kind = fields.first()?.kind;
    // The shape that all of its fields have, and their kinds in order of number.
    let (well_known, shape, kinds): (_, _, &[Kind]) = match name {
        "Any" => (WellKnown::Any, Shape::Implicit, &[String, Bytes]),
        "Duration" => (WellKnown::Duration, Shape::Implicit, &[Int64, Int32]),
        "Timestamp" => (WellKnown::Timestamp, Shape::Implicit, &[Int64, Int32]),
        "FieldMask" => (WellKnown::FieldMask, Shape::List, &[String]),
        "ListValue" => (WellKnown::ListValue, Shape::List, &[Message]),
        "Struct" => (WellKnown::Struct, Shape::Map, &[Message]),
        "Value" => (
            WellKnown::Value,
            Shape::Explicit,
            &[Enum, Double, String, Bool, Message, Message],
        ),
        "DoubleValue" | "FloatValue" | "Int64Value" | "UInt64Value" | "Int32Value"
        | "UInt32Value" | "BoolValue" | "StringValue" | "BytesValue"
            if !first_kind.is_message() =>
        {
            (WellKnown::Wrapper, Shape::Implicit, &[first_kind])
        }
        _ => return None,
    };
    let expected = (1..)
        .zip(kinds)
        .map(|(number, &kind)| (number, kind, shape));
    let found = fields
        .iter()
        .map(|field| (field.number, field.kind, field.shape));
    found.eq(expected).then_some(well_known)
}

/// A field's descriptor, with what it gets from its surroundings.
struct FieldSource<'a> {
    schema: &'a Schema,
    owner: MessageId,
    file: usize,
    features: Features,
    proto: &'a FieldProto,
}

impl FieldSource<'_> {
    fn compile(&self, full_name: Box<str>) -> Result<FieldDef> {
        let proto = self.proto;
        let index = &self.schema.types.index;
        let features = self.features.with(&proto.options.features);
        let is_extension = self.is_extension();
        let (kind, target) = self.kind_and_target(&full_name, features)?;
        let shape = self.shape(kind, target, features);
        let json_name = match &proto.json_name {
            _ if is_extension => format!("[{full_name}]"),
            Some(json_name) => json_name.clone(),
            None => camel_case(&proto.name),
        };
        let Some(default) = self.default(kind, target) else {
            return Err(invalid(format!(
                "{full_name} has a default that is no {kind}"
            )));
        };
        // The oneof around a proto3 `optional` only gives it presence.
        let oneof = if proto.proto3_optional {
            None
        } else {
            proto.oneof_index.map(|index| index as u16)
        };
        let may_pack = shape == Shape::List && kind.is_number();
        let packed = may_pack && proto.options.packed.unwrap_or(features.packed);
        let text_separator = if kind.is_message() { b" {" } else { b": " };
        Ok(FieldDef {
            number: proto.number as u32,
            // This is set once the fields are sorted.
            index: 0,
            kind,
            shape,
            packed,
            emit: Emit::new(kind, shape, packed),
            checked_utf8: kind == Kind::String && features.checked_utf8,
            closed_enum: kind == Kind::Enum && index.enums[target as usize].features.closed_enums,
            oneof,
            target,
            owner: self.owner,
            is_extension,
            deprecated: proto.options.deprecated,
            default,
            name: (*proto.name).into(),
            text_name: Name::new(&self.text_name(&full_name, kind, target), text_separator),
            json_name: Name::new(&json_name, b"\":"),
            full_name,
        })
    }

    fn is_extension(&self) -> bool {
        !self.proto.extendee.is_empty()
    }

    fn declared(&self, message: u32) -> &Declared<MessageProto> {
        &self.schema.types.index.messages[message as usize]
    }

    /// The field's kind, and the id of its message or enum type, or else zero.
    fn kind_and_target(&self, full_name: &str, features: Features) -> Result<(Kind, u32)> {
        // A descriptor that names a type may leave the kind out.
        let declared_kind = Kind::from_descriptor(self.proto.r#type);
        match (self.target(full_name), declared_kind) {
            (Some(Symbol::Message(MessageId(id))), None | Some(Kind::Message | Kind::Group)) => {
                // Maps and their values keep a length prefix, whatever the features say.
                let is_in_map =
                    self.declared(id).is_map_entry() || self.declared(self.owner.0).is_map_entry();
                if features.delimited_messages && !is_in_map {
                    Ok((Kind::Group, id))
                } else {
                    Ok((declared_kind.unwrap_or(Kind::Message), id))
                }
            }
            (Some(Symbol::Enum(EnumId(id))), None | Some(Kind::Enum)) => Ok((Kind::Enum, id)),
            (None, Some(kind))
                if self.proto.type_name.is_empty() && !kind.is_message() && kind != Kind::Enum =>
            {
                Ok((kind, 0))
            }
            _ => Err(invalid(format!(
                "{full_name} has no type, or two that disagree"
            ))),
        }
    }

    fn shape(&self, kind: Kind, target: u32, features: Features) -> Shape {
        let holds_entries = kind == Kind::Message && self.declared(target).is_map_entry();
        let always_has_presence = kind.is_message()
            || self.proto.oneof_index.is_some()
            || self.proto.proto3_optional
            || self.is_extension();
        match (self.proto.label, features.presence) {
            (FieldProto::REPEATED, _) if holds_entries => Shape::Map,
            (FieldProto::REPEATED, _) => Shape::List,
            (FieldProto::REQUIRED, _) | (_, Presence::Required) => Shape::Required,
            (_, Presence::Implicit) if !always_has_presence => Shape::Implicit,
            _ => Shape::Explicit,
        }
    }

    /// The type that the field names. protoc writes absolute names; the pool resolves any other.
    fn target(&self, full_name: &str) -> Option<Symbol> {
        let index = &self.schema.types.index;
        if self.proto.type_name.is_empty() {
            return None;
        }
        if let Some(name) = self.proto.type_name.strip_prefix('.') {
            return index.symbol(name);
        }
        let pool = self.schema.pool().ok()?;
        let kind = match pool.get_extension_by_name(full_name) {
            Some(extension) => extension.kind(),
            None => {
                let owner =
                    pool.get_message_by_name(&index.messages[self.owner.0 as usize].full_name)?;
                owner.get_field_by_name(&self.proto.name)?.kind()
            }
        };
        match kind {
            PoolKind::Message(message) => index.symbol(message.full_name()),
            PoolKind::Enum(enumeration) => index.symbol(enumeration.full_name()),
            _ => None,
        }
    }

    fn text_name(&self, full_name: &str, kind: Kind, target: u32) -> String {
        if self.is_extension() {
            // An item of a message set that is declared inside its own type goes by that type's
            // name.
            let owner = self.declared(self.owner.0);
            if owner.proto.options.message_set_wire_format && kind.is_message() {
                let item = &self.declared(target).full_name;
                if **item == *scope_of(full_name) {
                    return format!("[{item}]");
                }
            }
            return format!("[{full_name}]");
        }
        if kind == Kind::Group {
            // An edition's delimited field goes by its type's name only if proto2 could have
            // declared it.
            let ty = self.declared(target);
            let is_like_proto2 = ty.file == self.file
                && ty.proto.name.to_ascii_lowercase() == self.proto.name
                && scope_of(&ty.full_name) == scope_of(full_name);
            if is_like_proto2 {
                return ty.proto.name.clone();
            }
        }
        self.proto.name.clone()
    }

    /// `None` if the declared default does not suit `kind`.
    fn default(&self, kind: Kind, target: u32) -> Option<DefaultValue> {
        let bits = match (kind, self.proto.default_value.as_deref()) {
            (Kind::String, text) => {
                return Some(DefaultValue::Text(text.unwrap_or_default().into()));
            }
            (Kind::Bytes, text) => {
                let mut bytes = Vec::new();
                unescape(text.unwrap_or_default().as_bytes(), &mut bytes).ok()?;
                return Some(DefaultValue::Bytes(bytes.into()));
            }
            // A text does not show which value is the default, and zero has no name.
            (Kind::Enum, _) if self.schema.is_inferred() => 0,
            (Kind::Enum, name) => {
                let enumeration = self.schema.enum_def(EnumId(target));
                let number = match name {
                    Some(name) => enumeration.number_of(name.as_bytes())?,
                    None => enumeration.values.first()?.1,
                };
                number as u64
            }
            (_, None) => 0,
            (Kind::Bool, Some(text)) => text.parse::<bool>().ok()?.into(),
            (Kind::Float, Some(text)) => (text.parse::<f64>().ok()? as f32).to_bits().into(),
            (Kind::Double, Some(text)) => text.parse::<f64>().ok()?.to_bits(),
            (_, Some(text)) => kind.integer_bits(text.parse().ok()?)?,
        };
        Some(DefaultValue::Bits(bits))
    }
}

/// The JSON name of a field that declares none: underscores go, and raise the next letter.
pub(crate) fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let mut camel = String::from(words.next().unwrap_or_default());
    for word in words {
        let mut chars = word.chars();
        if let Some(first) = chars.next() {
            camel.push(first.to_ascii_uppercase());
        }
        camel.push_str(chars.as_str());
    }
    camel
}
