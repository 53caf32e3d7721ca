//! `tfproto records`: the framing of TFRecord files, whatever their records hold.

mod scan;

use std::io::{self, Write};
use std::path::PathBuf;

use tfproto::records::{Compression, Writer};

use super::Outcome;
use crate::failure::{Failure, Result};
use crate::format::compression_of_path;
use crate::output::Destination;
use crate::printable::printable;
use crate::progress;
use crate::report;
use crate::schema_args::LimitArgs;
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
    Count(Inputs),
    /// Check every checksum, and name the record and offset of each fault
    Verify {
        /// Take a cut-off last record for damage, and not for a log that is still being written
        #[arg(long)]
        strict: bool,
        #[command(flatten)]
        inputs: Inputs,
    },
    /// Copy every whole record to one new file, leaving out the damaged ones
    Salvage {
        /// The file to write, which is left as it was if anything fails [default: standard output]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// How to compress the output [default: gzip for -o *.gz, zlib for -o *.zz, else none]
        #[arg(long, value_name = "KIND")]
        compression: Option<CompressionName>,
        #[command(flatten)]
        inputs: Inputs,
    },
}

#[derive(clap::Args)]
struct Inputs {
    /// The files, plain, gzip or zlib; or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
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
        let (Action::Count(inputs) | Action::Verify { inputs, .. } | Action::Salvage { inputs, .. }) = &self.action;
        let scanner = Scanner::new(&inputs.files, inputs.limits.limits()?.max_size())?;
        let has_found = match &self.action {
            Action::Count(_) => count(&scanner)?.damaged > 0,
            Action::Verify { strict, .. } => {
                let total = verify(&scanner)?;
                total.damaged > 0 || (*strict && total.cut_off > 0)
            }
            Action::Salvage { output, compression, .. } => {
                let compression = match compression {
                    Some(CompressionName::None) => Compression::None,
                    Some(CompressionName::Gzip) => Compression::Gzip,
                    Some(CompressionName::Zlib) => Compression::Zlib,
                    None => output.as_deref().map_or(Compression::None, compression_of_path),
                };
                salvage(&scanner, Destination::new(output.as_deref()), compression)?.damaged > 0
            }
        };
        Ok(if has_found { Outcome::Finding } else { Outcome::Success })
    }
}

fn count(scanner: &Scanner) -> Result<Tally> {
    let has_several = scanner.files().len() > 1;
    let total = scanner.scan_all(|name, event| match event {
        Event::Fault(fault) => warn(name, &fault),
        Event::End(tally) if has_several => print(&format!("{}\t{}", tally.records, printable(name))),
        Event::End(tally) => print(&tally.records.to_string()),
    })?;
    if has_several {
        print(&format!("{}\ttotal", total.records))?;
    }
    Ok(total)
}

fn verify(scanner: &Scanner) -> Result<Tally> {
    scanner.scan_all(|name, event| match event {
        Event::Fault(fault) if fault.is_cut() => warn(name, &fault),
        Event::Fault(fault) => print(&format!("{}: {fault}", printable(name))),
        Event::End(tally) => print(&format!("{}: {tally}", printable(name))),
    })
}

fn salvage(scanner: &Scanner, destination: Destination<'_>, compression: Compression) -> Result<Tally> {
    destination.refuse_terminal()?;
    let total = destination.write(|out| {
        let (mut writer, mut total) = (Writer::with_compression(out, compression), Tally::default());
        for file in scanner.files() {
            let name = scan::name_of(file);
            total += scanner.scan(file, |payload| Ok(writer.write(payload)?), |fault| warn(&name, &fault))?;
        }
        writer.finish()?;
        Ok(total)
    })?;
    report::note(format!("salvaged {total}"));
    Ok(total)
}

fn warn(name: &str, fault: &Fault) -> Result<()> {
    report::warning(&Failure::new(fault.to_string()).in_file(name));
    Ok(())
}

fn print(line: &str) -> Result<()> {
    Ok(progress::making_way(|| writeln!(io::stdout(), "{line}"))?)
}
