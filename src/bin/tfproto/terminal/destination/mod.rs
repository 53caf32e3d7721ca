//! Where results go. A file is replaced whole or not at all, and compressed if its name says so.

mod replace;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use flate2::write::{GzEncoder, ZlibEncoder};
use tfproto::ErrorKind;
use tfproto::records::Compression;

use crate::args::format::inner_extension;
use crate::failure::{Failure, Result};
use crate::terminal::printable::TerminalSafe;
use crate::terminal::progress::Bar;

#[derive(clap::Args)]
pub struct OutputFile {
    /// The file to write, which is left as it was if anything fails, and compressed if its name ends in .gz or
    /// .zz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputFile {
    pub fn destination(&self) -> Destination<'_> {
        self.output
            .as_deref()
            .map_or(Destination::Stdout, Destination::new)
    }
}

/// For a report that people read, or programs.
#[derive(clap::Args)]
pub struct ReportFile {
    /// Report as JSON [default: if -o ends in .json]
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    file: OutputFile,
}

impl ReportFile {
    pub fn destination(&self) -> Destination<'_> {
        self.file.destination()
    }

    pub fn is_json(&self) -> bool {
        self.json || self.destination().has_extension("json")
    }
}

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Stdout,
    File(&'a Path),
}

impl<'a> Destination<'a> {
    /// The destination for the value of `-o`.
    pub fn new(path: &'a Path) -> Self {
        let is_stdout = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]
            .map(Path::new)
            .contains(&path);
        if is_stdout {
            Self::Stdout
        } else {
            Self::File(path)
        }
    }

    pub fn path(self) -> Option<&'a Path> {
        if let Self::File(path) = self {
            Some(path)
        } else {
            None
        }
    }

    /// Whether the file's name ends in this, but for that of a compression.
    pub fn has_extension(self, extension: &str) -> bool {
        self.path()
            .and_then(inner_extension)
            .is_some_and(|own| own == extension)
    }

    pub fn is_terminal(self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::File(path) => {
                path.starts_with("/dev")
                    && File::options()
                        .write(true)
                        .open(path)
                        .is_ok_and(|file| file.is_terminal())
            }
        }
    }

    /// Whether a progress bar can be shown while results stream here.
    pub fn bar(self) -> Bar {
        if self.is_terminal() {
            Bar::Hidden
        } else {
            Bar::Shown
        }
    }

    /// For output that is not text.
    pub fn refuse_terminal(self) -> Result<()> {
        if !self.is_terminal() {
            return Ok(());
        }
        let failure = Failure::new("binary output is not written to a terminal");
        Err(failure.with_hint("redirect it, or name a file with -o"))
    }

    /// The compression that the file's name asks for.
    pub fn compression(self) -> Compression {
        self.path().map_or(Compression::None, Compression::of_path)
    }

    /// Has `produce` write the whole output, through a buffer.
    pub fn write<T>(self, produce: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        self.write_compressed(self.compression(), produce)
    }

    /// As [`write`](Self::write), whatever the file's name suggests.
    pub fn write_compressed<T>(
        self,
        compression: Compression,
        produce: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let produce = |out: &mut dyn Write| {
            if self.is_terminal() {
                produce(&mut TerminalSafe(out))
            } else {
                compressing(compression, out, produce)
            }
        };
        let Self::File(path) = self else {
            return buffered(stdout()?, produce);
        };
        let is_descriptor = ["/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|start| path.starts_with(start));
        let written = match fs::metadata(path) {
            // A device, a pipe or a file that the shell holds open cannot be replaced, only written to.
            Ok(metadata) if !metadata.is_file() || is_descriptor => {
                let file = File::options().write(true).append(is_descriptor).open(path);
                file.map_err(Failure::from)
                    .and_then(|file| buffered(file, produce))
            }
            existing => replace::replace(path, existing.ok(), |file| buffered(file, produce)),
        };
        written.map_err(|failure| {
            if failure.kind() == Some(ErrorKind::Io) {
                failure.in_file(path.display())
            } else {
                failure
            }
        })
    }
}

/// Standard output without its line buffering, which would search all output for line ends.
#[cfg(unix)]
fn stdout() -> io::Result<File> {
    Ok(std::os::fd::AsFd::as_fd(&io::stdout())
        .try_clone_to_owned()?
        .into())
}

#[cfg(not(unix))]
fn stdout() -> io::Result<io::StdoutLock<'static>> {
    Ok(io::stdout().lock())
}

fn compressing<T>(
    compression: Compression,
    out: &mut dyn Write,
    produce: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    match compression {
        Compression::Gzip => {
            let mut encoder = GzEncoder::new(out, flate2::Compression::default());
            let result = buffered(&mut encoder, produce)?;
            Ok(encoder.try_finish().map(|()| result)?)
        }
        Compression::Zlib => {
            let mut encoder = ZlibEncoder::new(out, flate2::Compression::default());
            let result = buffered(&mut encoder, produce)?;
            Ok(encoder.try_finish().map(|()| result)?)
        }
        _ => produce(out),
    }
}

fn buffered<T>(sink: impl Write, produce: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut out = BufWriter::with_capacity(1 << 16, sink);
    let result = produce(&mut out)?;
    out.flush()?;
    Ok(result)
}
