//! Where results go. A file is replaced whole or not at all, and compressed if its name says so.

pub mod folder;
pub mod inputs;
pub mod new_folder;

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tfproto::ErrorKind;
use tfproto::records::{Compression, Compressor};
use tfproto::save::Replacement;

use self::inputs::Stamp;
use crate::args::format::inner_extension;
use crate::failure::{Failure, Result};
use crate::terminal::printable::TerminalSafe;
use crate::terminal::progress::Bar;
use crate::terminal::report;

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

// For a report that people read, or programs.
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
        let stamp = inputs::check(self)?;
        let write_to = |sink: &mut dyn Write| {
            if self.is_terminal() {
                let mut out = BufWriter::new(sink);
                let result = produce(&mut TerminalSafe(&mut out))?;
                out.flush()?;
                return Ok(result);
            }
            let mut out = Compressor::new(sink, compression);
            let result = produce(&mut out)?;
            out.finish()?;
            Ok(result)
        };
        let Self::File(path) = self else {
            return write_to(&mut stdout()?);
        };
        let written = if self.is_replaced() {
            replace(path, stamp, |mut file| write_to(&mut file))
        } else {
            let mut options = File::options();
            let file = options.write(true).append(is_descriptor(path)).open(path);
            file.map_err(Failure::from)
                .and_then(|mut file| write_to(&mut file))
        };
        written.map_err(|failure| match failure.kind() {
            Some(ErrorKind::Io) => failure.in_file(path.display()),
            _ => failure,
        })
    }

    /// A device, a pipe or a file that the shell holds open cannot be replaced, only written to.
    fn is_replaced(self) -> bool {
        self.path()
            .is_some_and(|path| !is_descriptor(path) && (path.is_file() || !path.exists()))
    }
}

/// If the old file was an input, it must still be as `as_read` says.
fn replace<T>(
    path: &Path,
    as_read: Option<Stamp>,
    produce: impl FnOnce(&File) -> Result<T>,
) -> Result<T> {
    let replacement = Replacement::begin(path)?;
    let result = produce(replacement.file())?;
    let warnings = match as_read {
        Some(stamp) => replacement.commit_if(|now| Stamp::of(now) == stamp)?,
        None => replacement.commit()?,
    };
    for warning in warnings {
        report::warning(&warning.into());
    }
    Ok(result)
}

fn is_descriptor(path: &Path) -> bool {
    let names = ["/dev/stderr", "/dev/fd", "/proc/self/fd"];
    names.iter().any(|start| path.starts_with(start))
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

/// The folder that `path` lies in. The parent of a bare name is empty, and cannot be opened.
pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
