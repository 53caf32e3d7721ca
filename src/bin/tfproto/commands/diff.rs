//! `tfproto diff`.

use std::path::{Path, PathBuf};

use tfproto::diff::{self, DiffOptions, Difference};
use tfproto::open::Input;

use super::Outcome;
use crate::args::input::{InputArgs, Selection};
use crate::failure::{Failure, Result};
use crate::render;
use crate::render::display::{Screen, detail};
use crate::terminal::destination::OutputFile;
use crate::terminal::progress::Bar;
use crate::terminal::report;

/// List the differences in content between two files, by path
#[derive(clap::Args)]
#[command(after_help = "\
Each line is one difference: `-` for what only A has, `+` for what only B has, `~` for a change.
Exit status: 0 if the files hold the same, 1 if they differ, 2 for an error.")]
pub struct Diff {
    /// The old file, which may be compressed; a SavedModel folder; or `-` for standard input
    a: PathBuf,
    /// The new file, in any format and of any release
    b: PathBuf,
    /// Leave out what a path selects, such as 'node[*].device'; repeatable
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// Let elements that are matched by name, such as a graph's nodes, stand in any order
    #[arg(long)]
    ignore_order: bool,
    /// Print values whole, in place of a summary
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
}

impl Diff {
    pub fn run(mut self) -> Result<Outcome> {
        let options = self.options()?;
        let [old, new] = self.open_both()?;
        self.check_types(&old, &new)?;
        let has_variables = |folder: &Path| folder.join("variables").is_dir();
        if has_variables(&self.a) || has_variables(&self.b) {
            report::note("the weights in a model's variables folder are not compared");
        }
        if old.format().holds_records() != new.format().holds_records() {
            let message = "one file holds records, and the other a single message";
            return Err(Failure::new(message));
        }
        if old.format().holds_records() {
            self.print(options.records(old.into_messages()?, new.into_messages()?))
        } else {
            let differences = options.messages(&old.into_message()?, &new.into_message()?)?;
            self.print(differences.into_iter().map(Ok))
        }
    }

    fn options(&self) -> Result<DiffOptions> {
        let mut options = DiffOptions::new()
            .ignore_order(self.ignore_order)
            .with_detail(detail(self.full));
        for path in &self.ignore {
            options = options.with_ignored(path.parse()?);
        }
        Ok(options)
    }

    fn print(
        &self,
        differences: impl Iterator<Item = tfproto::Result<Difference>>,
    ) -> Result<Outcome> {
        let destination = self.output.destination();
        let first_record = self.selection.skip.unwrap_or(0);
        let outcome = destination.write(|out| {
            let mut screen = Screen::new(out, destination);
            let mut outcome = Outcome::Success;
            for difference in differences {
                render::diff::write(&difference?, first_record, &mut screen)?;
                outcome = Outcome::Finding;
            }
            Ok(outcome)
        });
        match outcome {
            // Something was being written, so there is a difference.
            Err(failure) if failure.is_closed_pipe() => Ok(Outcome::Finding),
            other => other,
        }
    }

    fn check_types(&self, old: &Input, new: &Input) -> Result<()> {
        let old = old.message_type()?;
        let new = new.message_type()?;
        if diff::can_compare(old, new) {
            return Ok(());
        }
        let a = self.a.display();
        let b = self.b.display();
        let failure = Failure::new(format!("{a} is of type {old}, and {b} of type {new}"));
        Err(failure.with_hint("--type reads both as one type"))
    }

    fn open_both(&mut self) -> Result<[Input; 2]> {
        let a = self.a.clone();
        let b = self.b.clone();
        if a == Path::new("-") && b == Path::new("-") {
            return Err(Failure::new("only one of the files can be standard input"));
        }
        // What comes through a pipe can be read only once, so it waits for the other's type.
        if !can_reopen(&a) && can_reopen(&b) {
            let [new, old] = self.open_in_turn(&b, &a)?;
            return Ok([old, new]);
        }
        self.open_in_turn(&a, &b)
    }

    /// A file whose own type cannot be detected, as is usual for a small one, is read as the
    /// other's type.
    fn open_in_turn(&mut self, first: &Path, second: &Path) -> Result<[Input; 2]> {
        let is_type_given = self.input.type_name.is_some();
        let first_input = match self.open(first, None) {
            Ok(input) => input,
            Err(failure) if is_type_given || !can_reopen(first) => return Err(failure),
            Err(failure) => {
                let second_input = self.open(second, None).map_err(|_| failure)?;
                let first_input = self.open(first, Some(&second_input))?;
                return Ok([first_input, second_input]);
            }
        };
        if can_reopen(second) {
            match self.open(second, None) {
                Ok(second_input) => return Ok([first_input, second_input]),
                Err(failure) if is_type_given => return Err(failure),
                Err(_) => {}
            }
        }
        let second_input = self.open(second, Some(&first_input))?;
        Ok([first_input, second_input])
    }

    /// Fails for a file whose type is not known.
    fn open(&mut self, file: &Path, typed_like: Option<&Input>) -> Result<Input> {
        if let Some(other) = typed_like {
            let name = other.message_type()?.full_name();
            self.input.type_name.get_or_insert_with(|| name.into());
        }
        let input = self.input.open_any(file, &self.selection, Bar::Hidden)?;
        input.message_type()?;
        Ok(input)
    }
}

fn can_reopen(path: &Path) -> bool {
    path.is_file() || path.is_dir()
}
