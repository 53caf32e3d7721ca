//! `tfproto schema diff`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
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
        // A source that is only a part of a release is taken as an edit of the release on the other side.
        let old = self
            .imports
            .release_or_source(&self.old, named_release(&self.new)?.as_ref())?;
        let new = self
            .imports
            .release_or_source(&self.new, named_release(&self.old)?.as_ref())?;
        let changes = match &self.type_name {
            Some(name) => evolve::diff_reachable(&old.message(name)?, &new),
            None => evolve::diff(&old, &new),
        };
        self.output
            .destination()
            .write(|out| match self.output.is_json() {
                true => Ok(writeln!(out, "{:#}", json!({ "changes": changes }))?),
                false => write_lists(&changes, out),
            })?;
        Ok(if changes.iter().any(Change::is_breaking) {
            Outcome::Finding
        } else {
            Outcome::Success
        })
    }
}

fn write_lists(changes: &[Change], out: &mut dyn Write) -> Result<()> {
    let (breaking, safe): (Vec<_>, Vec<_>) =
        changes.iter().partition(|change| change.is_breaking());
    for (title, list) in [("Breaking changes", breaking), ("Safe changes", safe)] {
        if !list.is_empty() {
            writeln!(out, "{title} ({}):", list.len())?;
            list.iter()
                .try_for_each(|change| writeln!(out, "  {change}"))?;
        }
    }
    if changes.is_empty() {
        writeln!(out, "No changes.")?;
    }
    Ok(())
}
