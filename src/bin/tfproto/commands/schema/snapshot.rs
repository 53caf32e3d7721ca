//! `tfproto schema snapshot`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use similar::TextDiff;
use tfproto::evolve;
use tfproto::open::read_text;

use crate::args::input::is_stdin;
use crate::args::schema::SchemaArgs;
use crate::commands::Outcome;
use crate::failure::{Failure, InFile, Result};
use crate::terminal::destination::{Destination, OutputFile};
use crate::terminal::printable::printable;
use crate::terminal::report;

/// Write a stable text form of the selected schema, or compare it with a saved one
///
/// With --schema, the snapshot has the sources and what they import, not the rest of TensorFlow.
#[derive(clap::Args)]
pub struct Snapshot {
    /// Compare with this saved snapshot, and exit with 1 if they differ
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    check: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    schema: SchemaArgs,
}

impl Snapshot {
    pub fn run(self) -> Result<Outcome> {
        let current = evolve::snapshot(&self.schema.load_sources_alone()?);
        let Some(path) = &self.check else {
            self.output
                .destination()
                .write(|out| Ok(out.write_all(current.as_bytes())?))?;
            return Ok(Outcome::Success);
        };
        let saved = read_snapshot(path, &current).in_file(path.display())?;
        if saved == current {
            return Ok(Outcome::Success);
        }
        let diff = TextDiff::from_lines(&saved, &current);
        let diff = diff
            .unified_diff()
            .context_radius(2)
            .header(&path.to_string_lossy(), "the schema")
            .to_string();
        Destination::Stdout.write(|out| {
            for line in diff.lines() {
                writeln!(out, "{}", printable(line))?;
            }
            Ok(())
        })?;
        report::note(format!(
            "the schema differs from {}; to accept that, write it again with -o",
            path.display()
        ));
        Ok(Outcome::Finding)
    }
}

/// The saved snapshot, whatever its line ends. It must start as `current` does.
fn read_snapshot(path: &Path, current: &str) -> Result<String> {
    let text = if is_stdin(path) {
        read_text(io::stdin())?
    } else {
        read_text(File::open(path)?)?
    };
    let text = text.replace("\r\n", "\n");
    let saved = without_front_matter(&text);
    let header = current.lines().next().unwrap_or_default();
    if saved.lines().next() != Some(header) {
        let failure = Failure::new(format!(
            "it is no snapshot, or one of another format: its first line is not `{header}`"
        ));
        return Err(failure.with_hint("`tfproto schema snapshot -o FILE` writes a new one"));
    }
    Ok(format!("{}\n", saved.trim_end()))
}

/// insta starts its snapshots with a block between two lines of dashes.
fn without_front_matter(text: &str) -> &str {
    let parts = text
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---\n"));
    match parts {
        Some((_, body)) => body,
        None => text,
    }
}
