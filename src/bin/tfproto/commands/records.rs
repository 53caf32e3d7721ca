//! `tfproto records`: the framing of TFRecord files, whatever their records hold.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tfproto::records::{Compression, Event, Fault, Scanner, Tally, Writer};

use super::Outcome;
use crate::args::input::{STANDARD_INPUT, is_stdin, name_of, shards, stored_size};
use crate::args::schema::{LimitArgs, SchemaArgs};
use crate::failure::{Failure, Result};
use crate::render::records::{describe_fault, describe_tally};
use crate::terminal::destination::{OutputFile, inputs};
use crate::terminal::printable::printable;
use crate::terminal::progress::{self, Progress};
use crate::terminal::report;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print how many whole records each file has
    Count(Files),
    /// Check every checksum, and name the record and offset of each fault
    Verify {
        /// Take for damage all that TensorFlow would not read to its end, such as a cut-off last record
        #[arg(long)]
        strict: bool,
        /// Also decode each record as this message type
        #[arg(long = "type", value_name = "NAME")]
        type_name: Option<String>,
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        schema: Box<SchemaArgs>,
    },
    /// Copy every whole record to one new file, leaving out the damaged ones
    Salvage {
        /// How to compress the output [default: gzip for -o *.gz, zlib for -o *.zz, else none]
        #[arg(long, value_name = "KIND")]
        compression: Option<CompressionName>,
        #[command(flatten)]
        files: Files,
    },
}

#[derive(clap::Args)]
pub struct Files {
    /// The files, plain, gzip, zlib or Snappy; shards (a folder, a pattern or NAME@N); or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    arguments: Vec<PathBuf>,
    /// The arguments, with the files of shards in their place.
    #[arg(skip)]
    inputs: Vec<PathBuf>,
    /// Why some arguments stand for no file.
    #[arg(skip)]
    unfound: Vec<tfproto::Error>,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum CompressionName {
    None,
    Gzip,
    Zlib,
}

impl From<CompressionName> for Compression {
    fn from(name: CompressionName) -> Self {
        match name {
            CompressionName::None => Self::None,
            CompressionName::Gzip => Self::Gzip,
            CompressionName::Zlib => Self::Zlib,
        }
    }
}

impl Action {
    pub fn run(mut self) -> Result<Outcome> {
        let (Action::Count(files) | Action::Verify { files, .. } | Action::Salvage { files, .. }) =
            &mut self;
        files.find_shards()?;
        let has_found = match &self {
            Action::Count(files) => count(files)?.damaged > 0,
            Action::Verify {
                strict,
                type_name,
                files,
                schema,
            } => {
                let mut scanner = files.scanner()?;
                if let Some(name) = type_name {
                    let ty = schema.message(name, files.limits.limits()?)?;
                    scanner = scanner.with_type(&ty);
                }
                let total = verify(files, &scanner)?;
                let is_irregular = total.cut_off > 0 || total.warned > 0;
                total.damaged > 0 || (*strict && is_irregular)
            }
            Action::Salvage { compression, files } => {
                let total = salvage(files, compression.map(Compression::from))?;
                report::note(format!("salvaged {}", describe_tally(total)));
                total.damaged > 0
            }
        };
        Ok(if has_found {
            Outcome::Finding
        } else {
            Outcome::Success
        })
    }
}

fn count(files: &Files) -> Result<Tally> {
    let scanner = files.scanner()?;
    let has_several = files.count() > 1;
    files.output.destination().write(|out| {
        let total = files.scan_all(&scanner, |name, finding| match finding {
            Finding::Fault(fault) => warn(name, &fault),
            Finding::Warning(_) => Ok(()),
            Finding::End(tally) if has_several => {
                print(out, &format!("{}\t{}", tally.records, printable(name)))
            }
            Finding::End(tally) => print(out, &tally.records.to_string()),
        })?;
        if has_several {
            print(out, &format!("{}\ttotal", total.records))?;
        }
        Ok(total)
    })
}

fn verify(files: &Files, scanner: &Scanner) -> Result<Tally> {
    files.output.destination().write(|out| {
        files.scan_all(scanner, |name, finding| {
            let words = match finding {
                Finding::Warning(warning) => {
                    report::warning(&warning.into());
                    return Ok(());
                }
                Finding::Fault(fault) if fault.is_cut() => return warn(name, &fault),
                Finding::Fault(fault) => describe_fault(&fault),
                Finding::End(tally) => describe_tally(tally),
            };
            print(out, &format!("{}: {words}", printable(name)))
        })
    })
}

fn salvage(files: &Files, compression: Option<Compression>) -> Result<Tally> {
    if let Some(error) = files.unfound.first() {
        return Err(error.clone().into());
    }
    let scanner = files.scanner()?;
    let destination = files.output.destination();
    destination.refuse_terminal()?;
    // Only a file that is named by itself, as one shard is never replaced by the records of all.
    for file in &files.arguments {
        inputs::allow_replacing(file, destination);
    }
    let compression = compression.unwrap_or(destination.compression());
    destination.write_compressed(compression, |out| {
        let mut writer = Writer::new(out);
        let mut total = Tally::default();
        for file in &files.inputs {
            total += scan(&scanner, file, |event| match event {
                Event::Record(payload) => writer.write(payload),
                Event::Fault(fault) => warn(&name_of(file), &fault),
                _ => Ok(()),
            })?;
        }
        writer.finish()?;
        Ok(total)
    })
}

/// What `count` and `verify` report of a file.
enum Finding {
    Fault(Fault),
    Warning(tfproto::Error),
    End(Tally),
}

impl Files {
    fn find_shards(&mut self) -> Result<()> {
        for argument in &self.arguments {
            match shards(argument) {
                Ok(None) => self.inputs.push(argument.clone()),
                Ok(Some(shards)) => {
                    if let Some(note) = shards.note() {
                        report::note(note);
                    }
                    self.inputs.extend_from_slice(shards.files());
                }
                Err(error) if self.arguments.len() == 1 => return Err(error.into()),
                Err(error) => self.unfound.push(error),
            }
        }
        Ok(())
    }

    fn count(&self) -> usize {
        self.inputs.len() + self.unfound.len()
    }

    fn scanner(&self) -> Result<Scanner> {
        let max_size = self.limits.limits()?.max_size();
        if self.inputs.iter().filter(|file| is_stdin(file)).count() > 1 {
            return Err(Failure::new("standard input can be read only once"));
        }
        let total_size = self.inputs.iter().map(|file| stored_size(file)).sum();
        let progress = Progress::start(total_size);
        let scanner = Scanner::new().with_max_size(max_size);
        Ok(scanner.on_progress(move |bytes| progress.advance(bytes)))
    }

    /// A file that cannot be read does not stop the others, but makes the whole an error.
    fn scan_all(
        &self,
        scanner: &Scanner,
        mut on_finding: impl FnMut(&str, Finding) -> tfproto::Result<()>,
    ) -> Result<Tally> {
        let mut total = Tally::default();
        for error in &self.unfound {
            report::error(&error.clone().into());
        }
        let mut unread = self.unfound.len();
        let mut on_event = |file: &Path, event| match event {
            Event::Fault(fault) => on_finding(&name_of(file), Finding::Fault(fault)),
            Event::Warning(warning) => on_finding(&name_of(file), Finding::Warning(warning)),
            Event::End(Ok(tally)) => {
                total += tally;
                on_finding(&name_of(file), Finding::End(tally))
            }
            Event::End(Err(error)) if self.count() == 1 => Err(error),
            Event::End(Err(error)) => {
                report::error(&error.into());
                unread += 1;
                Ok(())
            }
            _ => Ok(()),
        };
        for run in self.inputs.chunk_by(|a, b| !is_stdin(a) && !is_stdin(b)) {
            match run {
                [stdin] if is_stdin(stdin) => {
                    let end = scan(scanner, stdin, |event| on_event(stdin, event));
                    on_event(stdin, Event::End(end))?;
                }
                files => scanner.scan_files(files, &mut on_event)?,
            }
        }
        if unread > 0 {
            let files = self.count();
            let message = format!("{unread} of {files} files could not be read");
            return Err(Failure::new(message));
        }
        Ok(total)
    }
}

fn scan(
    scanner: &Scanner,
    file: &Path,
    on_event: impl FnMut(Event) -> tfproto::Result<()>,
) -> tfproto::Result<Tally> {
    if is_stdin(file) {
        scanner.scan(io::stdin(), STANDARD_INPUT, on_event)
    } else {
        scanner.scan_file(file, on_event)
    }
}

fn warn(name: &str, fault: &Fault) -> tfproto::Result<()> {
    report::warning(&Failure::new(describe_fault(fault)).in_file(name));
    Ok(())
}

/// Each line appears at once, as the next may be long in coming.
fn print(out: &mut dyn Write, line: &str) -> tfproto::Result<()> {
    progress::making_way(|| {
        writeln!(out, "{line}")?;
        Ok(out.flush()?)
    })
}
