//! `tfproto records`: the framing of TFRecord files, whatever their records hold.

mod pieces;
mod scan;

use std::io::Write;
use std::path::PathBuf;

use tfproto::records::{Compression, Writer};

use super::Outcome;
use crate::args::schema::LimitArgs;
use crate::failure::{Failure, Result};
use crate::terminal::destination::OutputFile;
use crate::terminal::printable::printable;
use crate::terminal::progress;
use crate::terminal::report;
use scan::{Event, Fault, Scanner, Tally};

/// Count, verify or salvage the records of TFRecord and event files
#[derive(clap::Args)]
pub struct Records {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print how many whole records each file has
    Count(Files),
    /// Check every checksum, and name the record and offset of each fault
    Verify {
        /// Take a cut-off last record for damage, and not for a log that is still being written
        #[arg(long)]
        strict: bool,
        #[command(flatten)]
        files: Files,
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
struct Files {
    /// The files, plain, gzip or zlib; or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CompressionName {
    None,
    Gzip,
    Zlib,
}

impl Records {
    pub fn run(self) -> Result<Outcome> {
        let (Action::Count(files) | Action::Verify { files, .. } | Action::Salvage { files, .. }) =
            &self.action;
        let scanner = Scanner::new(&files.inputs, files.limits.limits()?.max_size())?;
        let destination = files.output.destination();
        let has_found = match &self.action {
            Action::Count(_) => destination.write(|out| count(&scanner, out))?.damaged > 0,
            Action::Verify { strict, .. } => {
                let total = destination.write(|out| verify(&scanner, out))?;
                total.damaged > 0 || (*strict && total.cut_off > 0)
            }
            Action::Salvage { compression, .. } => {
                destination.refuse_terminal()?;
                let salvage = |out: &mut dyn Write| salvage(&scanner, out);
                let total = match compression {
                    Some(CompressionName::None) => {
                        destination.write_compressed(Compression::None, salvage)
                    }
                    Some(CompressionName::Gzip) => {
                        destination.write_compressed(Compression::Gzip, salvage)
                    }
                    Some(CompressionName::Zlib) => {
                        destination.write_compressed(Compression::Zlib, salvage)
                    }
                    None => destination.write(salvage),
                }?;
                report::note(format!("salvaged {total}"));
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

fn count(scanner: &Scanner, out: &mut dyn Write) -> Result<Tally> {
    let has_several = scanner.files().len() > 1;
    let total = scanner.scan_all(|name, event| match event {
        Event::Fault(fault) => warn(name, &fault),
        Event::End(tally) if has_several => {
            print(out, &format!("{}\t{}", tally.records, printable(name)))
        }
        Event::End(tally) => print(out, &tally.records.to_string()),
    })?;
    if has_several {
        print(out, &format!("{}\ttotal", total.records))?;
    }
    Ok(total)
}

fn verify(scanner: &Scanner, out: &mut dyn Write) -> Result<Tally> {
    scanner.scan_all(|name, event| match event {
        Event::Fault(fault) if fault.is_cut() => warn(name, &fault),
        Event::Fault(fault) => print(out, &format!("{}: {fault}", printable(name))),
        Event::End(tally) => print(out, &format!("{}: {tally}", printable(name))),
    })
}

fn salvage(scanner: &Scanner, out: &mut dyn Write) -> Result<Tally> {
    let (mut writer, mut total) = (Writer::new(out), Tally::default());
    for file in scanner.files() {
        let name = scan::name_of(file);
        total += scanner.scan(
            file,
            |payload| Ok(writer.write(payload)?),
            |fault| warn(&name, &fault),
        )?;
    }
    writer.finish()?;
    Ok(total)
}

fn warn(name: &str, fault: &Fault) -> Result<()> {
    report::warning(&Failure::new(fault.to_string()).in_file(name));
    Ok(())
}

/// Each line appears at once, as the next may be long in coming.
fn print(out: &mut dyn Write, line: &str) -> Result<()> {
    Ok(progress::making_way(|| {
        writeln!(out, "{line}").and_then(|()| out.flush())
    })?)
}
