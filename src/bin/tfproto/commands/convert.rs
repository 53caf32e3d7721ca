//! `tfproto convert`.

use std::path::PathBuf;

use super::Outcome;
use crate::failure::Result;
use crate::format::OutputFormat;
use crate::input::InputArgs;
use crate::output::OutputArgs;

/// Convert a file exactly from one format to another
#[derive(clap::Args)]
pub struct Convert {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Convert {
    pub fn run(self) -> Result<Outcome> {
        let opened = self.input.open(&self.file)?;
        self.output.write(opened.message.as_view(), OutputFormat::Text)?;
        Ok(Outcome::Success)
    }
}
