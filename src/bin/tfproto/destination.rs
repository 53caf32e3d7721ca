//! Where results go. A file is replaced whole or not at all, and compressed if its name says so.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use flate2::write::{GzEncoder, ZlibEncoder};
use tfproto::ErrorKind;
use tfproto::records::Compression;

use crate::failure::{Failure, InFile, Result};
use crate::format::compression_of_path;
use crate::input::Bar;

#[derive(clap::Args)]
pub struct OutputFile {
    /// The file to write, which is left as it was if anything fails, and compressed if its name ends in .gz or
    /// .zz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputFile {
    pub fn destination(&self) -> Destination<'_> {
        self.output.as_deref().map_or(Destination::Stdout, Destination::new)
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
        if path == Path::new("-") { Self::Stdout } else { Self::File(path) }
    }

    pub fn path(self) -> Option<&'a Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn is_terminal(self) -> bool {
        match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::File(path) => {
                path.starts_with("/dev") && File::options().write(true).open(path).is_ok_and(|file| file.is_terminal())
            }
        }
    }

    /// Whether a progress bar can be shown while results stream here.
    pub fn bar(self) -> Bar {
        if self.is_terminal() { Bar::Hidden } else { Bar::Shown }
    }

    /// For output that is not text.
    pub fn refuse_terminal(self) -> Result<()> {
        match self.is_terminal() {
            true => Err(Failure::new("binary output is not written to a terminal")
                .with_hint("redirect it, or name a file with -o")),
            false => Ok(()),
        }
    }

    /// Has `produce` write the whole output, through a buffer.
    pub fn write<T>(self, produce: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        self.write_compressed(self.path().map_or(Compression::None, compression_of_path), produce)
    }

    /// As [`write`](Self::write), whatever the file's name suggests.
    pub fn write_compressed<T>(
        self,
        compression: Compression,
        produce: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let produce = |out: &mut dyn Write| compressing(compression, out, produce);
        let Self::File(path) = self else { return buffered(stdout()?, produce) };
        let written = match fs::metadata(path) {
            // A device or a pipe cannot be replaced, only written to.
            Ok(metadata) if !metadata.is_file() => {
                File::options().write(true).open(path).map_err(Failure::from).and_then(|file| buffered(file, produce))
            }
            existing => replace(path, existing.ok(), produce),
        };
        written.map_err(
            |failure| if failure.kind() == Some(ErrorKind::Io) { failure.in_file(path.display()) } else { failure },
        )
    }
}

/// Standard output without its line buffering, which would search all output for line ends.
#[cfg(unix)]
fn stdout() -> io::Result<File> {
    Ok(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?.into())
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

/// Writes a new file beside the one that `path` is or links to, and renames it over that.
fn replace<T>(
    path: &Path,
    existing: Option<fs::Metadata>,
    produce: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let target = follow_links(path)?;
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Unlike `tempfile`'s own way to make a file, this leaves the permissions to the umask.
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let mut file = tempfile::Builder::new().prefix(".tfproto").make_in(folder, create).in_file(path.display())?;
    if let Some(existing) = &existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; for anyone else it becomes theirs, as in any editor.
            let _ = fchown(file.as_file(), Some(existing.uid()), Some(existing.gid()));
        }
        file.as_file().set_permissions(existing.permissions())?;
    }
    let result = buffered(file.as_file_mut(), produce)?;
    if existing.is_some() {
        // The old content must not go before the new one is safe from a crash.
        file.as_file().sync_data()?;
    }
    file.persist(&target).map_err(io::Error::from)?;
    Ok(result)
}

/// The path that a chain of symbolic links ends at, whether or not a file is there.
fn follow_links(path: &Path) -> Result<PathBuf> {
    const LONGEST_CHAIN: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..LONGEST_CHAIN {
        let Ok(next) = fs::read_link(&path) else { return Ok(path) };
        path.set_file_name(next);
    }
    Err(io::Error::other("the symbolic links form a loop").into())
}
