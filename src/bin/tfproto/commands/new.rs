//! `tfproto new`.

use super::Outcome;
use crate::args::edits::Edit;
use crate::args::format::OutputFormat;
use crate::args::output::OutputArgs;
use crate::args::schema::{LimitArgs, SchemaArgs};
use crate::failure::Result;
use crate::terminal::report;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tfproto new ConfigProto gpu_options.allow_growth=true --to c
  tfproto new RunOptions trace_level=FULL_TRACE -o options.pb")]
pub struct New {
    /// The message type, by its full name or a short one
    #[arg(value_name = "TYPE")]
    type_name: String,
    /// PATH=VALUE, or PATH+=VALUE to add to a list; a string needs no quotes
    #[arg(value_name = "EDIT")]
    edits: Vec<String>,
    #[command(flatten)]
    schema: SchemaArgs,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl New {
    pub fn run(self) -> Result<Outcome> {
        let ty = self
            .schema
            .message(&self.type_name, self.limits.limits()?)?;
        let schemas = self.schema.schemas()?;
        let mut message = ty.new_message();
        for edit in &self.edits {
            Edit::assignment(edit)?.apply_and_warn(&mut message, schemas)?;
        }
        if let Err(missing) = message.check_required() {
            report::warning(&missing.into());
        }
        let output = self.output.fresh(OutputFormat::Text)?;
        output.write(message.as_view())?;
        Ok(Outcome::Success)
    }
}
