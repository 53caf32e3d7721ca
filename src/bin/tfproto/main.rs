//! The `tfproto` program. It uses nothing but the library's public API.

mod args;
mod commands;
mod failure;
mod query;
mod render;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use commands::{Command, Outcome};
use terminal::destination::inputs;
use terminal::report;

/// Open, query, edit and diff TensorFlow's protocol buffers, without TensorFlow
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 for success, 1 for a finding (such as files that differ), 2 for an error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    protect_inputs(&matches);
    match cli.command.run() {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::from(1),
        // Whoever closed the pipe has seen enough.
        Err(failure) if failure.is_closed_pipe() => ExitCode::SUCCESS,
        Err(failure) => {
            report::error(&failure);
            ExitCode::from(2)
        }
    }
}

/// Every path on a command line is an input, but for that of `-o`.
fn protect_inputs(matches: &ArgMatches) {
    for id in matches.ids().filter(|id| *id != "output") {
        if let Ok(Some(paths)) = matches.try_get_many::<PathBuf>(id.as_str()) {
            paths.for_each(|path| inputs::protect(path));
        }
    }
    if let Some((_, matches)) = matches.subcommand() {
        protect_inputs(matches);
    }
}
