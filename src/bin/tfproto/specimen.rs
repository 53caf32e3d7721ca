//! The messages of a file as `check` and `migrate` need them: one or many, each kept with its source,
//! since a file does not say which release wrote it and has to be read as several would.

use std::path::Path;

use tfproto::evolve::Report;
use tfproto::{Bytes, DynamicMessage, Error, Flow, MessageType, Schema, Value};

use crate::detect::first_numbered_field;
use crate::failure::{Failure, Result};
use crate::format::{InputFormat, narrowed};
use crate::input::{Bar, Input, InputArgs};
use crate::record_input::{Records, Selection};
use crate::render::figures::grouped;

/// The file's one message, or its records.
pub struct Specimens {
    pub name: String,
    pub ty: MessageType,
    pub format: InputFormat,
    pub messages: Box<dyn Iterator<Item = Result<Specimen>>>,
}

pub struct Specimen {
    pub message: DynamicMessage,
    pub format: InputFormat,
    pub bytes: Bytes,
    /// Its number, if it is a record.
    pub record: Option<u64>,
}

impl Specimens {
    pub fn open(input: &InputArgs, file: &Path, selection: Selection, bar: Bar) -> Result<Self> {
        match input.open_any(file, selection, bar)? {
            Input::Message(opened) => {
                let (name, ty, format) = (
                    opened.source.name,
                    opened.message.message_type().clone(),
                    opened.format,
                );
                let only = Specimen {
                    message: opened.message,
                    format,
                    bytes: opened.source.bytes,
                    record: None,
                };
                Ok(Self {
                    name,
                    ty,
                    format,
                    messages: Box::new([Ok(only)].into_iter()),
                })
            }
            Input::Records(Records { payloads, decoder }) => {
                let (name, ty, format) = (
                    payloads.name.clone(),
                    decoder.message_type.clone(),
                    payloads.format,
                );
                let records = payloads.map(move |payload| {
                    let payload = payload?;
                    Ok(Specimen {
                        message: decoder.decode(&payload)?,
                        format,
                        bytes: payload.bytes,
                        record: Some(payload.index),
                    })
                });
                Ok(Self {
                    name,
                    ty,
                    format,
                    messages: Box::new(records),
                })
            }
            Input::Untyped(_, failure) => Err(failure),
        }
    }
}

impl Specimen {
    /// The message as another schema reads it, with its warnings, if that schema has the type.
    pub fn read_with(
        &self,
        schema: &Schema,
    ) -> Option<tfproto::Result<(DynamicMessage, Vec<Error>)>> {
        let own = self.message.message_type();
        let ty = schema
            .with_limits(own.schema().limits())
            .message(own.full_name())
            .ok()?;
        (ty.full_name() == own.full_name()).then(|| self.format.read(&ty, &self.bytes))
    }

    /// The message as `schema` reads it, if that has a name for every field and enum value in it, embedded ones too.
    pub fn read_wholly(&self, schema: &Schema) -> Option<DynamicMessage> {
        let (message, warnings) = self.read_with(schema)?.ok()?;
        let mut is_whole = warnings.is_empty() && !message.as_view().has_unknown_fields();
        message.walk(|visit| {
            is_whole &= match visit.value() {
                Value::Message(inner) => !visit.is_embedded() || !inner.has_unknown_fields(),
                Value::Enum(value) => value.name().is_some(),
                _ => true,
            };
            if is_whole { Flow::Open } else { Flow::Stop }
        });
        is_whole.then_some(message)
    }

    /// A field that the message's text gives by its number, as tfproto prints unknown ones.
    pub fn numbered_field(&self) -> Option<u32> {
        (self.format == InputFormat::Text).then(|| first_numbered_field(&narrowed(&self.bytes)))?
    }

    /// Adds the report on this message to that on its file.
    pub fn add_report(&self, own: Report, total: &mut Report) {
        match self.record {
            Some(number) => total.add_record(number, own),
            None => *total = own,
        }
    }

    /// Says which file, and which record, a failure is about.
    pub fn blame(&self, file: &str, failure: Failure) -> Failure {
        match self.record {
            Some(number) => failure.in_file(format_args!("record {} of {file}", grouped(number))),
            None => failure.in_file(file),
        }
    }
}
