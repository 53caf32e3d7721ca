//! prost-reflect's dynamic messages, with `Bytes` that share the input.

use bytes::Bytes;
use prost::Message;
use prost_reflect::text_format::FormatOptions;
use prost_reflect::{
    DescriptorPool, DynamicMessage, FieldDescriptor, MapKey, MessageDescriptor, ReflectMessage,
    Value,
};
use tfproto_peers::{EDITED, Job, Result, checksum, output, serve};

use crate::Checksum;

pub fn run(job: &Job) -> Result {
    let pool = DescriptorPool::decode(job.schema.as_slice())?;
    let ty = pool
        .get_message_by_name(&job.type_name)
        .ok_or("the schema has no such type")?;
    let decode =
        |input: &Bytes| -> Result<_> { Ok(DynamicMessage::decode(ty.clone(), input.clone())?) };
    let encode = |message: DynamicMessage| Ok(message.encode_to_vec());
    let as_protoc = FormatOptions::new().pretty(true).expand_any(false);
    match job.row.as_str() {
        "decode" => serve(&job.inputs, decode, encode),
        "read" => serve(
            &job.inputs,
            |input| Ok(decode(input)?.checksum()),
            checksum::evidence,
        ),
        "encode" => serve(
            &job.prepare(decode)?,
            |message| Ok(message.encode_to_vec()),
            output,
        ),
        "edit" => {
            let steps: Vec<_> = job
                .edit_path
                .split(['.', '[', ']'])
                .filter(|step| !step.is_empty())
                .collect();
            let work = |input| {
                let mut root = Value::Message(decode(input)?);
                edit(&mut root, &steps).ok_or("the field to edit is missing")?;
                Ok(root
                    .as_message()
                    .map(Message::encode_to_vec)
                    .unwrap_or_default())
            };
            serve(&job.inputs, work, output)
        }
        "build" => {
            let plans = job.prepare(|input| Ok(Plan::of(&decode(input)?)))?;
            serve(&plans, |plan| encode(plan.build()), output)
        }
        "print-text" => serve(
            &job.prepare(decode)?,
            |message| Ok(message.to_text_format_with_options(&as_protoc)),
            output,
        ),
        "parse-text" => serve(
            &job.texts()?,
            |text| Ok(DynamicMessage::parse_text_format(ty.clone(), text)?),
            encode,
        ),
        "print-json" => serve(
            &job.prepare(decode)?,
            |message| Ok(serde_json::to_vec(message)?),
            output,
        ),
        "parse-json" => {
            let parse = |text| {
                Ok(DynamicMessage::deserialize(
                    ty.clone(),
                    &mut serde_json::Deserializer::from_str(text),
                )?)
            };
            serve(&job.texts()?, |&text| parse(text), encode)
        }
        _ => Ok(()),
    }
}

fn edit(root: &mut Value, steps: &[&str]) -> Option<()> {
    let target = steps.iter().try_fold(root, |value, step| match value {
        Value::Message(message) => message.get_field_by_name_mut(step),
        Value::List(list) => list.get_mut(step.parse::<usize>().ok()?),
        Value::Map(map) => map.get_mut(&MapKey::String(step.to_string())),
        _ => None,
    })?;
    *target = if target.as_str().is_some() {
        Value::String(EDITED.into())
    } else {
        Value::Bytes(EDITED.into())
    };
    Some(())
}

/// What a program that builds a message has at hand: the fields, already looked up, and their values.
struct Plan {
    ty: MessageDescriptor,
    fields: Vec<(FieldDescriptor, Part)>,
}

enum Part {
    Scalar(Value),
    Message(Plan),
    List(Vec<Part>),
    Map(Vec<(MapKey, Part)>),
}

impl Plan {
    fn of(message: &DynamicMessage) -> Self {
        Self {
            ty: message.descriptor(),
            fields: message
                .fields()
                .map(|(field, value)| (field, Part::of(value)))
                .collect(),
        }
    }

    fn build(&self) -> DynamicMessage {
        let mut message = DynamicMessage::new(self.ty.clone());
        self.fields
            .iter()
            .for_each(|(field, part)| message.set_field(field, part.build()));
        message
    }
}

impl Part {
    fn of(value: &Value) -> Self {
        match value {
            Value::Message(message) => Self::Message(Plan::of(message)),
            Value::List(list) => Self::List(list.iter().map(Self::of).collect()),
            Value::Map(map) => Self::Map(
                map.iter()
                    .map(|(key, value)| (key.clone(), Self::of(value)))
                    .collect(),
            ),
            scalar => Self::Scalar(scalar.clone()),
        }
    }

    fn build(&self) -> Value {
        match self {
            Self::Scalar(scalar) => scalar.clone(),
            Self::Message(plan) => Value::Message(plan.build()),
            Self::List(list) => Value::List(list.iter().map(Self::build).collect()),
            Self::Map(map) => Value::Map(
                map.iter()
                    .map(|(key, part)| (key.clone(), part.build()))
                    .collect(),
            ),
        }
    }
}

impl Checksum for DynamicMessage {
    fn checksum(&self) -> u64 {
        checksum::message(self.fields().map(|(_, value)| value.checksum()))
    }
}

impl Checksum for Value {
    fn checksum(&self) -> u64 {
        match self {
            Self::Bool(value) => value.checksum(),
            Self::I32(value) | Self::EnumNumber(value) => value.checksum(),
            Self::I64(value) => value.checksum(),
            Self::U32(value) => value.checksum(),
            Self::U64(value) => value.checksum(),
            Self::F32(value) => value.checksum(),
            Self::F64(value) => value.checksum(),
            Self::String(value) => value.checksum(),
            Self::Bytes(value) => value.checksum(),
            Self::Message(value) => value.checksum(),
            Self::List(values) => values.checksum(),
            Self::Map(entries) => checksum::map(
                entries
                    .iter()
                    .map(|(key, value)| (key.checksum(), value.checksum())),
            ),
        }
    }
}

impl Checksum for MapKey {
    fn checksum(&self) -> u64 {
        match self {
            Self::String(key) => key.checksum(),
            number => Value::from(number.clone()).checksum(),
        }
    }
}
