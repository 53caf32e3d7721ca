//! Where results go, and in which format. A file is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use flate2::write::{GzEncoder, ZlibEncoder};
use tfproto::records::{Compression, Writer};
use tfproto::{ErrorKind, JsonOptions, MessageRef, TextOptions};

use crate::failure::{Failure, InFile, Result};
use crate::format::{OutputFormat, compression_of_path};
use crate::input::Bar;
use crate::literal::{self, Syntax};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The format of the output [default: by the extension of -o]
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<OutputFormat>,
    /// The file to write, which is left as it was if anything fails, and compressed if its name ends in .gz or
    /// .zz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write binary as C++ does in its deterministic mode, with fields and map keys sorted
    #[arg(long)]
    pub canonical: bool,
    /// Allow output that drops data
    #[arg(long)]
    pub lossy: bool,
}

impl OutputArgs {
    pub fn destination(&self) -> Destination<'_> {
        Destination::new(self.output.as_deref())
    }

    pub fn format(&self, default: OutputFormat) -> OutputFormat {
        self.to.or_else(|| OutputFormat::of_path(self.output.as_deref()?)).unwrap_or(default)
    }

    /// Writes a message as the flags say.
    pub fn write(&self, message: MessageRef<'_>, default: OutputFormat) -> Result<()> {
        let format = self.format(default);
        self.write_with(format, |out| self.encode(message, format, out))
    }

    /// Has `produce` write output in `format`, which is compressed if the file's name says so.
    pub fn write_with(&self, format: OutputFormat, produce: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        if format.is_binary() {
            self.destination().refuse_terminal()?;
        }
        let compression = self.output.as_deref().map_or(Compression::None, compression_of_path);
        self.destination().write(|out| compressing(compression, out, produce))
    }

    pub fn encode(&self, message: MessageRef<'_>, format: OutputFormat, out: &mut dyn Write) -> Result<()> {
        let mut literal = |syntax| self.binary(message).and_then(|bytes| Ok(literal::write(&bytes, syntax, out)?));
        let written = match format {
            OutputFormat::Hex => literal(Syntax::Hex),
            OutputFormat::C => literal(Syntax::C),
            OutputFormat::Rust => literal(Syntax::Rust),
            OutputFormat::Go => literal(Syntax::Go),
            OutputFormat::Java => literal(Syntax::Java),
            OutputFormat::Python => literal(Syntax::Python),
            OutputFormat::Binary if self.canonical => self.binary(message).and_then(|bytes| Ok(out.write_all(&bytes)?)),
            OutputFormat::Tfrecord => self.binary(message).and_then(|bytes| write_record(&bytes, out)),
            OutputFormat::Binary => message.encode(out),
            OutputFormat::Text => message.write_text(out, TextOptions::new().lossy(self.lossy)),
            OutputFormat::Json | OutputFormat::Jsonl => {
                let json =
                    message.to_json_with(JsonOptions::new().pretty(format == OutputFormat::Json).lossy(self.lossy));
                json.and_then(|json| Ok(writeln!(out, "{json}")?))
            }
        };
        written.map_err(|error| match error.kind() {
            ErrorKind::DataLoss => Failure::from(error).with_hint("--lossy allows that"),
            _ => error.into(),
        })
    }

    fn binary(&self, message: MessageRef<'_>) -> tfproto::Result<Vec<u8>> {
        if self.canonical { message.encode_canonical() } else { message.encode_to_vec() }
    }
}

/// Has `produce` write to `out` through a compressor.
pub fn compressing(
    compression: Compression,
    out: &mut dyn Write,
    produce: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match compression {
        Compression::Gzip => {
            let mut encoder = GzEncoder::new(out, flate2::Compression::default());
            buffered(&mut encoder, produce)?;
            Ok(encoder.try_finish()?)
        }
        Compression::Zlib => {
            let mut encoder = ZlibEncoder::new(out, flate2::Compression::default());
            buffered(&mut encoder, produce)?;
            Ok(encoder.try_finish()?)
        }
        _ => produce(out),
    }
}

/// Appends one record to a plain TFRecord file.
pub fn write_record(payload: &[u8], out: &mut dyn Write) -> tfproto::Result<()> {
    let mut writer = Writer::new(Vec::new());
    writer.write(payload)?;
    Ok(out.write_all(&writer.finish()?)?)
}

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Stdout,
    File(&'a Path),
}

impl<'a> Destination<'a> {
    /// The destination for the value of `-o`.
    pub fn new(path: Option<&'a Path>) -> Self {
        path.filter(|path| *path != Path::new("-")).map_or(Self::Stdout, Self::File)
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
