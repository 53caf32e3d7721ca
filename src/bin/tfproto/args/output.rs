//! Writes messages in the format that the flags ask for.

use std::io::Write;

use tfproto::records::Writer;
use tfproto::{Error, ErrorKind, JsonOptions, MessageRef, TextOptions};

use super::format::OutputFormat;
use crate::failure::{Failure, Result};
use crate::render::literal::{self, Syntax};
use crate::terminal::destination::{Destination, OutputFile};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The format of the output [default: by the extension of -o]
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<OutputFormat>,
    #[command(flatten)]
    file: OutputFile,
    /// Write binary as C++ does in its deterministic mode, with fields and map keys sorted
    #[arg(long)]
    pub canonical: bool,
    /// Allow output that drops data
    #[arg(long)]
    pub lossy: bool,
}

impl OutputArgs {
    pub fn destination(&self) -> Destination<'_> {
        self.file.destination()
    }

    pub fn format(&self, default: OutputFormat) -> OutputFormat {
        self.to
            .or_else(|| OutputFormat::of_path(self.destination().path()?))
            .unwrap_or(default)
    }

    /// As [`format`](Self::format), for records that are written one by one.
    pub fn record_format(&self, default: OutputFormat) -> Result<OutputFormat> {
        match self.format(default) {
            OutputFormat::Json => Ok(OutputFormat::Jsonl),
            format if format.holds_several() => Ok(format),
            _ => Err(Failure::new(
                "records are written as tfrecord, jsonl or text",
            )),
        }
    }

    /// Writes a message as the flags say.
    pub fn write(&self, message: MessageRef<'_>, default: OutputFormat) -> Result<()> {
        let format = self.format(default);
        self.write_with(format, |out| self.encode(message, format, out))
    }

    /// Has `produce` write output in `format`.
    pub fn write_with(
        &self,
        format: OutputFormat,
        produce: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        if format.is_binary() {
            self.destination().refuse_terminal()?;
        }
        self.destination().write(produce)
    }

    /// As [`encode`](Self::encode), for the record with this number.
    pub fn encode_record(
        &self,
        index: u64,
        message: MessageRef<'_>,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.encode_at(Some(index), message, format, out)
            .map_err(suggest_lossy)
    }

    pub fn encode(
        &self,
        message: MessageRef<'_>,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> Result<()> {
        self.encode_at(None, message, format, out)
            .map_err(suggest_lossy)
    }

    /// Writes a file's one message, or the record with the number `index`.
    pub fn encode_at(
        &self,
        index: Option<u64>,
        message: MessageRef<'_>,
        format: OutputFormat,
        out: &mut dyn Write,
    ) -> tfproto::Result<()> {
        let mut literal = |syntax| Ok(literal::write(&self.binary(message)?, syntax, out)?);
        match format {
            OutputFormat::Hex => literal(Syntax::Hex),
            OutputFormat::C => literal(Syntax::C),
            OutputFormat::Rust => literal(Syntax::Rust),
            OutputFormat::Go => literal(Syntax::Go),
            OutputFormat::Java => literal(Syntax::Java),
            OutputFormat::Python => literal(Syntax::Python),
            OutputFormat::Tfrecord => write_record(&self.binary(message)?, out),
            OutputFormat::Binary if self.canonical => Ok(out.write_all(&self.binary(message)?)?),
            OutputFormat::Binary => message.encode(out),
            OutputFormat::Text => {
                if let Some(index) = index {
                    writeln!(out, "# record {index}")?;
                }
                message.write_text(out, TextOptions::new().lossy(self.lossy))
            }
            OutputFormat::Json | OutputFormat::Jsonl => {
                let options = JsonOptions::new()
                    .pretty(format == OutputFormat::Json)
                    .lossy(self.lossy);
                Ok(writeln!(out, "{}", message.to_json_with(options)?)?)
            }
        }
    }

    fn binary(&self, message: MessageRef<'_>) -> tfproto::Result<Vec<u8>> {
        if self.canonical {
            message.encode_canonical()
        } else {
            message.encode_to_vec()
        }
    }
}

/// Appends one record to a plain TFRecord file.
pub fn write_record(payload: &[u8], out: &mut dyn Write) -> tfproto::Result<()> {
    let mut writer = Writer::new(Vec::new());
    writer.write(payload)?;
    Ok(out.write_all(&writer.finish()?)?)
}

/// For an error in writing a message.
pub fn suggest_lossy(error: Error) -> Failure {
    match error.kind() {
        ErrorKind::DataLoss => Failure::from(error).with_hint("--lossy allows that"),
        _ => error.into(),
    }
}
