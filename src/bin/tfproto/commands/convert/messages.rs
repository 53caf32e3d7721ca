//! From messages to messages in another format.

use std::io::Write;

use tfproto::MessageType;
use tfproto::open::Input;

use super::Conversion;
use crate::args::format::OutputFormat;
use crate::args::output::{Output, suggest_lossy, write_record};
use crate::failure::{Failure, Result};

impl Conversion {
    pub(super) fn convert_messages(&self) -> Result<()> {
        let bar = self.output.destination().bar();
        let open = |file| self.input.open_any(file, &self.selection, bar);
        let first = open(&self.files[0])?;
        if self.files.len() == 1 {
            return self.convert_one(first);
        }
        let output = self.output.joining(&first)?;
        if !output.format.holds_several() {
            let failure =
                Failure::new("there are several inputs, and this format holds one message");
            return Err(failure.with_hint("join them with --to jsonl, text or tfrecord"));
        }
        let others = self.files[1..].iter().map(|file| open(file));
        let mut common_type = None;
        output.write_with(|out| {
            for input in std::iter::once(Ok(first)).chain(others) {
                let input = input?;
                require_type(&input, &mut common_type)?;
                self.append(input, &output, out)?;
            }
            Ok(())
        })
    }

    fn convert_one(&self, input: Input) -> Result<()> {
        let output = self.output.converting(&input)?;
        if !input.format().holds_records() {
            output.write(input.into_message()?.as_view())
        } else if output.format.holds_several() {
            output.write_with(|out| self.append(input, &output, out))
        } else {
            convert_only_record(input, &output)
        }
    }

    fn append(&self, input: Input, output: &Output<'_>, out: &mut dyn Write) -> Result<()> {
        let needs_no_type = output.format == OutputFormat::Tfrecord && !self.output.canonical;
        if needs_no_type && input.format().holds_records() && input.message_type().is_err() {
            return copy_records(input, output, out);
        }
        let mut records = input.into_records()?;
        let written = records.write_each(out, |record, out| {
            output.encode_record(record, record.message().as_view(), out)
        });
        written.map_err(suggest_lossy)?;
        output.refuse_to_drop(records.faults_passed())
    }
}

/// A file of several types could not be read again.
fn require_type(input: &Input, common: &mut Option<MessageType>) -> Result<()> {
    let Ok(ty) = input.message_type() else {
        return Ok(());
    };
    let common = common.get_or_insert_with(|| ty.clone());
    if common.full_name() == ty.full_name() {
        return Ok(());
    }
    let failure = Failure::new(format!(
        "this holds {ty}, but an input before it holds {common}"
    ));
    Err(failure
        .in_file(input.name())
        .with_hint("if they are of one type, name it with --type"))
}

fn copy_records(input: Input, output: &Output<'_>, out: &mut dyn Write) -> Result<()> {
    let mut payloads = input.into_payloads();
    for payload in &mut payloads {
        write_record(payload?.bytes(), out)?;
    }
    output.refuse_to_drop(payloads.faults_passed())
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
