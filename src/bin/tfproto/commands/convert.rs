//! `tfproto convert`.

use std::path::PathBuf;

use tfproto::open::Input;

use super::Outcome;
use crate::args::format::OutputFormat;
use crate::args::input::{InputArgs, Selection};
use crate::args::output::{Output, OutputArgs, suggest_lossy, write_record};
use crate::failure::{Failure, Result};

/// Convert a file exactly from one format to another
#[derive(clap::Args)]
pub struct Convert {
    /// The file, which may be compressed; a SavedModel folder; shards (a folder, a pattern or NAME@N); or `-` for standard input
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
        let bar = self.output.destination().bar();
        let input = self.input.open_any(&self.file, &self.selection, bar)?;
        let output = self.output.converting(&input)?;
        let needs_no_type = output.format == OutputFormat::Tfrecord && !self.output.canonical;
        if !input.format().holds_records() {
            output.write(input.into_message()?.as_view())?;
        } else if needs_no_type && input.message_type().is_err() {
            copy_records(input, &output)?;
        } else if output.format.holds_several() {
            convert_records(input, &output)?;
        } else {
            convert_only_record(input, &output)?;
        }
        Ok(Outcome::Success)
    }
}

fn copy_records(input: Input, output: &Output<'_>) -> Result<()> {
    let mut payloads = input.into_payloads();
    output.write_with(|out| {
        for payload in &mut payloads {
            write_record(payload?.bytes(), out)?;
        }
        output.refuse_to_drop(payloads.faults_passed())
    })
}

fn convert_records(input: Input, output: &Output<'_>) -> Result<()> {
    let mut records = input.into_records()?;
    output.write_with(|out| {
        let written = records.write_each(out, |record, out| {
            output.encode_record(record, record.message().as_view(), out)
        });
        written.map_err(suggest_lossy)?;
        output.refuse_to_drop(records.faults_passed())
    })
}

/// For the formats that have no way to keep messages apart.
fn convert_only_record(input: Input, output: &Output<'_>) -> Result<()> {
    let name = input.name().to_owned();
    let mut records = input.into_records()?;
    let Some(record) = records.next().transpose()? else {
        return Err(Failure::new("there is no record to convert").in_file(name));
    };
    if records.next().transpose()?.is_some() {
        let message = "there are several records, and this format holds one message";
        let hint = "convert them all with --to jsonl, text or tfrecord, \
                    or one with --skip N --limit 1";
        return Err(Failure::new(message).in_file(name).with_hint(hint));
    }
    output.refuse_to_drop(records.faults_passed())?;
    output.write(record.message().as_view())
}
