//! `tfproto inspect`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueEnum;
use tfproto::MessageRef;
use tfproto::logs::ScalarReader;
use tfproto::records::Compression;
use tfproto::summary::{FileSummary, Summarizer, Summary};

use super::Outcome;
use crate::failure::{Failure, InFile, Result};
use crate::format::InputFormat;
use crate::input::{Bar, Input, InputArgs, Opened};
use crate::record_input::{Records, Selection};
use crate::render;
use crate::render::page::Page;
use crate::render::summary::csv::Csv;
use crate::terminal::destination::{Destination, ReportFile};
use crate::terminal::report;

/// Say what a file is, with a summary that suits its type
#[derive(clap::Args)]
pub struct Inspect {
    /// The files, or `-` for standard input. Timed steps are added up, and so are examples
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Export all scalars of an event file as CSV [default: if -o ends in .csv]
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// How many rows a ranking shows
    #[arg(long, value_name = "N", default_value_t = 10, conflicts_with_all = ["json", "csv"])]
    top: usize,
    #[command(flatten)]
    output: ReportFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Inspect {
    pub fn run(self) -> Result<Outcome> {
        let destination = self.output.destination();
        let is_named_csv = destination.has_extension("csv") && !self.output.is_json();
        if self.csv || is_named_csv {
            self.export_scalars(destination)?;
        } else {
            self.report(&self.summarize()?, destination)?;
        }
        Ok(Outcome::Success)
    }

    fn summarize(&self) -> Result<Vec<Summary>> {
        let mut summarizer = Summarizer::new();
        for file in &self.files {
            let (facts, input) =
                described(self.input.open_any(file, self.selection, Bar::Shown)?)?;
            summarizer.begin(facts);
            for_each_message(
                input,
                |message, binary| Ok(summarizer.add(message, binary)?),
            )?;
        }
        Ok(summarizer.finish())
    }

    fn report(&self, summaries: &[Summary], destination: Destination<'_>) -> Result<()> {
        for warning in summaries.iter().flat_map(|summary| &summary.warnings) {
            report::warning(&warning.clone().into());
        }
        if self.output.is_json() {
            return destination.write(|out| Ok(write_json(summaries, out)?));
        }
        let mut page = Page::new(destination, self.top);
        for summary in summaries {
            render::summary::print(summary, &mut page);
        }
        destination.write(|out| page.write(out))
    }

    fn export_scalars(&self, destination: Destination<'_>) -> Result<()> {
        destination.write(|out| {
            let mut csv = Csv::new(out, destination, self.files.len());
            for file in &self.files {
                let input = self
                    .input
                    .open_any(file, self.selection, destination.bar())?;
                write_scalars(input, &mut csv)?;
            }
            Ok(())
        })
    }
}

fn write_json(summaries: &[Summary], out: &mut dyn Write) -> io::Result<()> {
    for summary in summaries {
        // By way of a `Value`, which sorts the keys.
        writeln!(out, "{:#}", serde_json::to_value(summary)?)?;
    }
    Ok(())
}

fn write_scalars(input: Input, csv: &mut Csv<'_>) -> Result<()> {
    let (file, input) = described(input)?;
    let type_name = file.message_type.full_name();
    if type_name != "tensorflow.Event" {
        let message = format!("--csv exports the scalars of events, and this holds {type_name}");
        return Err(Failure::new(message).in_file(&file.name));
    }
    csv.begin_file(&file.name)?;
    let mut reader = ScalarReader::new();
    for_each_message(input, |event, _| {
        for scalar in reader.read(event)? {
            csv.write_row(&scalar)?;
        }
        Ok(())
    })
}

/// The input, with the facts of its file.
fn described(input: Input) -> Result<(FileSummary, Input)> {
    let name_of = |format: InputFormat| {
        let value = format.to_possible_value().expect("no format is hidden");
        value.get_name().to_owned()
    };
    let file = match input {
        Input::Message(Opened {
            ref message,
            format,
            ref source,
        }) => {
            let mut file = FileSummary::new(&source.name, message.message_type(), name_of(format));
            file.compression = source.compression;
            let metadata = source.path.as_ref().and_then(|path| path.metadata().ok());
            file.bytes = metadata.filter(|it| it.is_file()).map(|it| it.len());
            if source.compression == Compression::None && format != InputFormat::Hex {
                file.bytes.get_or_insert(source.bytes.len() as u64);
            }
            file
        }
        Input::Records(Records {
            ref payloads,
            ref decoder,
        }) => {
            let format = name_of(payloads.format);
            let mut file = FileSummary::new(&payloads.name, &decoder.message_type, format);
            file.compression = payloads.compression;
            file.bytes = payloads.size;
            file.records = Some(0);
            file
        }
        Input::Untyped(_, failure) => return Err(failure),
    };
    Ok((file, input))
}

/// Visits the one message or each record, with its binary form if it came in that.
fn for_each_message(
    input: Input,
    mut visit: impl FnMut(MessageRef<'_>, Option<&[u8]>) -> Result<()>,
) -> Result<()> {
    match input {
        Input::Message(Opened {
            message,
            format,
            source,
        }) => visit(
            message.as_view(),
            (!format.has_names()).then_some(&source.bytes),
        )
        .in_file(&source.name),
        Input::Records(Records {
            mut payloads,
            decoder,
        }) => {
            let is_binary = !payloads.format.has_names();
            payloads.try_for_each(|payload| {
                let payload = payload?;
                let visited = visit(
                    decoder.decode(&payload)?.as_view(),
                    is_binary.then_some(&payload.bytes),
                );
                visited.map_err(|failure| decoder.blame(payload.index, failure))
            })
        }
        Input::Untyped(_, failure) => Err(failure),
    }
}
