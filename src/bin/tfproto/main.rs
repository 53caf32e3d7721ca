//! The `tfproto` program. It uses nothing but the library's public API.

mod args;
mod commands;
mod decompress;
mod detect;
mod failure;
mod format;
mod input;
mod literal;
mod query;
mod reachable;
mod record_input;
mod render;
mod source;
mod tensor;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use commands::{Command, Outcome};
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
    match Cli::parse().command.run() {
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
