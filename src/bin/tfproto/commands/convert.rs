//! `tfproto convert`.

use std::path::PathBuf;

use super::Outcome;
use crate::failure::Result;
use crate::format::OutputFormat;
use crate::input::{Input, InputArgs};
use crate::output::OutputArgs;
use crate::record_input::Selection;

/// Convert a file exactly from one format to another
#[derive(clap::Args)]
pub struct Convert {
    /// The file, which may be compressed; a SavedModel folder; or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: OutputArgs,
}

impl Convert {
    pub fn run(self) -> Result<Outcome> {
        match self.input.open_any(&self.file, self.selection, self.output.destination().bar())? {
            Input::Message(opened) => self.output.write(opened.message.as_view(), OutputFormat::Text)?,
            Input::Records(mut records) => self.output.destination().write(|out| {
                let format = self.output.format(OutputFormat::Text);
                records.try_for_each(|record| self.output.encode(record?.1.as_view(), format, out))
            })?,
            Input::Untyped(_, failure) => return Err(failure),
        }
        Ok(Outcome::Success)
    }
}
