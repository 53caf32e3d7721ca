//! The one way that commands open a message: its bytes, then its format, type and release.

use std::path::Path;

use tfproto::{DynamicMessage, Error, ErrorKind, Limits, MessageType, Schema};

use crate::failure::{Failure, Result};
use crate::format::InputFormat;
use crate::report;
use crate::schema_args::{LimitArgs, SchemaArgs};
use crate::source::{Source, Stream};

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// The message type, by its full name or a short one
    #[arg(long = "type", value_name = "NAME")]
    pub type_name: Option<String>,
    /// The format of the input [default: detected]
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<InputFormat>,
    #[command(flatten)]
    pub schema: SchemaArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

/// A message, and where it came from.
pub struct Opened {
    pub message: DynamicMessage,
    pub format: InputFormat,
    pub source: Source,
}

/// A message as one schema reads it.
struct Reading {
    message: DynamicMessage,
    format: InputFormat,
    warnings: Vec<Error>,
}

impl Reading {
    fn new(ty: &MessageType, format: InputFormat, source: &Source) -> tfproto::Result<Self> {
        let (message, warnings) = match format {
            InputFormat::Binary => (ty.decode(source.bytes.clone())?, Vec::new()),
            InputFormat::Text => ty.parse_text_with_warnings(&source.bytes)?,
            InputFormat::Json => (ty.parse_json(&source.bytes)?, Vec::new()),
        };
        Ok(Self { message, format, warnings })
    }
}

impl Opened {
    /// The same input as another schema reads it, with its warnings, if that schema has the type.
    pub fn read_with(&self, schema: &Schema) -> Option<tfproto::Result<(DynamicMessage, Vec<Error>)>> {
        let own = self.message.message_type();
        let ty = schema.with_limits(own.schema().limits()).message(own.full_name()).ok()?;
        let reading = (ty.full_name() == own.full_name()).then(|| Reading::new(&ty, self.format, &self.source))?;
        Some(reading.map(|reading| (reading.message, reading.warnings)))
    }
}

impl InputArgs {
    /// Reads the message in a file, and reports what there is to note or to warn of.
    pub fn open(&self, file: &Path) -> Result<Opened> {
        let limits = self.limits.limits()?;
        let mut source = Stream::open(file)?.read(limits.max_size())?;
        let Reading { message, format, warnings } = self.best_reading(&mut source, limits)?;

        let schema = message.message_type().schema();
        if !self.schema.is_pinned() && *schema != Schema::latest() {
            report::note(format!("reading {} with {schema}, the newest release that knows all of it", source.name));
        }
        for warning in warnings.into_iter().chain(message.check_required().err()) {
            report::warning(&Failure::from(warning).in_file(&source.name));
        }
        Ok(Opened { message, format, source })
    }

    /// The reading of the newest release that knows all of the input, or else of the newest that has the type.
    fn best_reading(&self, source: &mut Source, limits: Limits) -> Result<Reading> {
        let name = self
            .type_name
            .as_deref()
            .ok_or_else(|| Failure::new("the message type is not known").with_hint("name it with --type"))?;
        let (mut no_such_type, mut fallback) = (None, None);
        for schema in self.schema.candidates()? {
            let reading = match schema.with_limits(limits).message(name) {
                Ok(ty) => self.read_as(&ty, source),
                Err(error) => {
                    no_such_type.get_or_insert(error);
                    continue;
                }
            };
            let may_depend_on_release =
                |error: &Error| matches!(error.kind(), ErrorKind::UnknownName | ErrorKind::InvalidValue);
            let is_final = reading.as_ref().is_err_and(|error| fallback.is_none() && !may_depend_on_release(error));
            match reading {
                Ok(reading) if reading.warnings.is_empty() && !reading.message.as_view().has_unknown_fields() => {
                    return Ok(reading);
                }
                _ => _ = fallback.get_or_insert(reading),
            }
            if is_final {
                break;
            }
        }
        match (fallback, no_such_type) {
            (Some(reading), _) => {
                reading.map_err(|error| source.damaged_zlib.take().unwrap_or_else(|| explain(error, source)))
            }
            (None, error) => Err(error.map_or_else(|| Failure::new("there is no schema"), Failure::from)),
        }
    }

    fn read_as(&self, ty: &MessageType, source: &Source) -> tfproto::Result<Reading> {
        let read = |&format: &InputFormat| Reading::new(ty, format, source);
        let formats = if self.from.is_some() { self.from.as_slice() } else { InputFormat::guesses(&source.bytes) };
        // A less likely format has to explain every byte: broken text can pass for unknown binary fields.
        let is_convincing = |reading: &Reading| !reading.message.as_view().has_unknown_fields();
        read(&formats[0]).or_else(|error| formats[1..].iter().flat_map(read).find(is_convincing).ok_or(error))
    }
}

fn explain(error: Error, source: &Source) -> Failure {
    let is_too_deep = error.kind() == ErrorKind::LimitExceeded && error.message().contains("levels");
    let failure = Failure::from(error).in_file(&source.name);
    if is_too_deep {
        failure.with_hint(format!("--max-depth raises the limit, to {} at most", Limits::DEPTH_CEILING))
    } else {
        failure
    }
}
