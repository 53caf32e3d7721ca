//! `tfproto convert`.

use std::path::PathBuf;

use tfproto::open::Input;

use super::Outcome;
use crate::args::format::OutputFormat;
use crate::args::input::{InputArgs, Selection};
use crate::args::output::{OutputArgs, suggest_lossy, write_record};
use crate::failure::{Failure, Result};

/// Convert a file exactly from one format to another
#[derive(clap::Args)]
pub struct Convert {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: OutputArgs,
}

impl Convert {
    pub fn run(self) -> Result<Outcome> {
        let format = self.output.format(OutputFormat::Text);
        let bar = self.output.destination().bar();
        let input = self.input.open_any(&self.file, self.selection, bar)?;
        if !input.format().holds_records() {
            self.output.write(input.into_message()?.as_view(), format)?;
            return Ok(Outcome::Success);
        }
        let needs_no_type = format == OutputFormat::Tfrecord && !self.output.canonical;
        if needs_no_type && input.message_type().is_err() {
            self.copy_records(input)?;
        } else if format.holds_several() {
            self.convert_records(input, format)?;
        } else {
            self.convert_only_record(input, format)?;
        }
        Ok(Outcome::Success)
    }

    fn copy_records(&self, input: Input) -> Result<()> {
        let mut payloads = input.into_payloads();
        self.output.write_with(OutputFormat::Tfrecord, |out| {
            payloads.try_for_each(|payload| Ok(write_record(payload?.bytes(), out)?))
        })
    }

    fn convert_records(&self, input: Input, format: OutputFormat) -> Result<()> {
        let mut records = input.into_records()?;
        let output = &self.output;
        output.write_with(format, |out| {
            let written = records.write_each(out, |record, out| {
                output.encode_at(record.index(), record.message().as_view(), format, out)
            });
            written.map_err(suggest_lossy)
        })
    }

    /// For the formats that have no way to keep messages apart.
    fn convert_only_record(&self, input: Input, format: OutputFormat) -> Result<()> {
        let name = input.name().to_owned();
        let mut messages = input.into_messages()?;
        let Some(message) = messages.next().transpose()? else {
            return Err(Failure::new("there is no record to convert").in_file(name));
        };
        if messages.next().transpose()?.is_some() {
            let message = "there are several records, and this format holds one message";
            let hint = "convert them all with --to jsonl, text or tfrecord, \
                        or one with --skip N --limit 1";
            return Err(Failure::new(message).in_file(name).with_hint(hint));
        }
        self.output.write(message.as_view(), format)
    }
}
