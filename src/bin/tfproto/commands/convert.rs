//! `tfproto convert`.

use std::io::Write;
use std::path::PathBuf;

use super::Outcome;
use crate::args::output::{OutputArgs, write_record};
use crate::failure::{Failure, Result};
use crate::format::OutputFormat;
use crate::input::{Input, InputArgs, Untyped};
use crate::parallel::render_in_order;
use crate::record_input::{Payload, Payloads, Records, Selection};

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
        match self
            .input
            .open_any(&self.file, self.selection, self.output.destination().bar())?
        {
            Input::Message(opened) => self.output.write(opened.message.as_view(), format)?,
            Input::Records(mut records) => match format {
                OutputFormat::Text | OutputFormat::Jsonl | OutputFormat::Tfrecord => {
                    self.all(&mut records, format)?
                }
                _ => self.only_one(&mut records, format)?,
            },
            Input::Untyped(Untyped::Records(mut payloads), why) => {
                self.without_type(&mut payloads, format, why)?
            }
            Input::Untyped(_, why) => return Err(why),
        }
        Ok(Outcome::Success)
    }

    fn all(&self, Records { payloads, decoder }: &mut Records, format: OutputFormat) -> Result<()> {
        let output = &self.output;
        let render = |payload: &Payload, out: &mut Vec<u8>| {
            let message = decoder.decode(payload)?;
            let written = output.encode_record(payload.index, message.as_view(), format, out);
            written.map_err(|failure| decoder.blame(payload.index, failure))
        };
        output.write_with(format, |out| render_in_order(payloads, render, out))
    }

    /// For the formats that have no way to keep messages apart.
    fn only_one(&self, records: &mut Records, format: OutputFormat) -> Result<()> {
        let failure = match (records.next().transpose()?, records.payloads.next().transpose()?) {
            (Some((_, message)), None) => return self.output.write(message.as_view(), format),
            (None, _) => Failure::new("there is no record to convert"),
            _ => Failure::new("there are several records, and this format holds one message")
                .with_hint("convert them all with --to jsonl, text or tfrecord, or one with --skip N --limit 1"),
        };
        Err(failure.in_file(&records.payloads.name))
    }

    /// Records can be copied whatever they hold, and a file without any needs no type.
    fn without_type(
        &self,
        payloads: &mut Payloads,
        format: OutputFormat,
        why: Failure,
    ) -> Result<()> {
        if format == OutputFormat::Tfrecord && !self.output.canonical {
            let copy = |out: &mut dyn Write| {
                payloads.try_for_each(|payload| Ok(write_record(&payload?.bytes, out)?))
            };
            self.output.write_with(format, copy)
        } else if matches!(format, OutputFormat::Text | OutputFormat::Jsonl)
            && payloads.next().transpose()?.is_none()
        {
            self.output.write_with(format, |_| Ok(()))
        } else {
            Err(why)
        }
    }
}
