//! `tfproto diff`.

use std::path::{Path, PathBuf};

use tfproto::diff::{Comparison, DiffOptions};
use tfproto::open::Input;

use super::Outcome;
use crate::args::checkpoint;
use crate::args::input::{InputArgs, Selection, is_stdin};
use crate::failure::{Failure, Result};
use crate::render;
use crate::render::display::{Screen, detail};
use crate::terminal::destination::ReportFile;
use crate::terminal::progress::Bar;
use crate::terminal::report;

#[derive(clap::Args)]
#[command(after_help = "\
Each line is one difference: `-` for what only A has, `+` for what only B has, `~` for a change.
Exit status: 0 if the files hold the same, 1 if they differ, 2 for an error.")]
pub struct Diff {
    /// The old file, which may be compressed; a SavedModel folder; a checkpoint; or `-` for standard input
    a: PathBuf,
    /// The new file, in any format and of any release
    b: PathBuf,
    /// Leave out what a path selects, such as 'node[*].device'; repeatable
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// Let elements that are matched by name, such as a graph's nodes, stand in any order
    #[arg(long)]
    ignore_order: bool,
    /// Let the names that TensorFlow generates for each export be no difference
    #[arg(long)]
    ignore_generated_names: bool,
    /// Print values whole, in place of a summary
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: ReportFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Diff {
    pub fn run(mut self) -> Result<Outcome> {
        let old = self.a.clone();
        let new = self.b.clone();
        if is_stdin(&old) && is_stdin(&new) {
            return Err(Failure::new("only one of the files can be standard input"));
        }
        checkpoint::protect(&old);
        checkpoint::protect(&new);
        let options = self.options()?;
        let comparison = options.paths_with(old, new, |file, ty| self.open(file, ty))?;
        comparison.notes().iter().for_each(report::note);
        match self.print(comparison) {
            Ok(false) => Ok(Outcome::Success),
            Ok(true) => Ok(Outcome::Finding),
            // Nobody has seen the end, so the files must not pass for equal.
            Err(failure) if failure.is_closed_pipe() => Ok(Outcome::Finding),
            Err(failure) => Err(failure),
        }
    }

    fn options(&self) -> Result<DiffOptions> {
        let mut options = DiffOptions::new()
            .ignore_order(self.ignore_order)
            .ignore_generated_names(self.ignore_generated_names)
            .with_detail(detail(self.full));
        for path in &self.ignore {
            options = options.with_ignored(path.parse()?);
        }
        Ok(options)
    }

    /// `other_type` is that of the other file, and counts only if the flags name none.
    fn open(&mut self, file: &Path, other_type: Option<&str>) -> Result<Input> {
        if let Some(name) = other_type {
            self.input.type_name.get_or_insert_with(|| name.into());
        }
        self.input.open_any(file, &self.selection, Bar::Hidden)
    }

    /// Says whether there was a difference.
    fn print(&self, comparison: Comparison) -> Result<bool> {
        let destination = self.output.destination();
        destination.write(|out| {
            if self.output.is_json() {
                return Ok(render::diff::write_json(comparison, out)?);
            }
            let mut screen = Screen::new(out, destination);
            let mut has_any = false;
            for difference in comparison {
                render::diff::write(&difference?, &mut screen)?;
                has_any = true;
            }
            Ok(has_any)
        })
    }
}
