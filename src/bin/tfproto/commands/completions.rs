//! `tfproto completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Outcome;
use crate::failure::Result;
use crate::terminal::destination::Destination;

/// Print a shell's completions for this program
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        // clap_complete panics where a write fails, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut crate::Cli::command(),
            "tfproto",
            &mut script,
        );
        Destination::Stdout.write(|out| Ok(out.write_all(&script)?))?;
        Ok(Outcome::Success)
    }
}
