//! `tfproto schema diff`.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;
use tfproto::Schema;
use tfproto::evolve::{self, Change};

use crate::args::schema::{ImportArgs, named_release};
use crate::commands::Outcome;
use crate::failure::Result;
use crate::terminal::destination::ReportFile;

/// List the changes between two releases or schema sources, and what each breaks
#[derive(clap::Args)]
pub struct Diff {
    /// A release such as 2.10, or a schema source
    old: PathBuf,
    /// A release such as 2.15, or a schema source
    new: PathBuf,
    /// Only the changes that a message of this type can meet
    #[arg(long = "type", value_name = "NAME")]
    type_name: Option<String>,
    #[command(flatten)]
    output: ReportFile,
    #[command(flatten)]
    imports: ImportArgs,
}

impl Diff {
    pub fn run(self) -> Result<Outcome> {
        let old = self.load(&self.old, &self.new)?;
        let new = self.load(&self.new, &self.old)?;
        let changes = match &self.type_name {
            Some(name) => evolve::diff_reachable(&old.message(name)?, &new),
            None => evolve::diff(&old, &new),
        };
        self.output.destination().write(|out| {
            if self.output.is_json() {
                Ok(writeln!(out, "{:#}", json!({ "changes": changes }))?)
            } else {
                write_lists(&changes, out)
            }
        })?;
        if changes.iter().any(Change::is_breaking) {
            Ok(Outcome::Finding)
        } else {
            Ok(Outcome::Success)
        }
    }

    /// A source that is only a part of a release is taken as an edit of the release on the other
    /// side.
    fn load(&self, side: &Path, other_side: &Path) -> Result<Schema> {
        let release = named_release(other_side)?;
        self.imports.release_or_source(side, release.as_ref())
    }
}

fn write_lists(changes: &[Change], out: &mut dyn Write) -> Result<()> {
    let (breaking, safe): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| change.is_breaking());
    for (title, list) in [("Breaking changes", breaking), ("Safe changes", safe)] {
        if !list.is_empty() {
            writeln!(out, "{title} ({}):", list.len())?;
            for change in list {
                writeln!(out, "  {change}")?;
            }
        }
    }
    if changes.is_empty() {
        writeln!(out, "No changes.")?;
    }
    Ok(())
}
