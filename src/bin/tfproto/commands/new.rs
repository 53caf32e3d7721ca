//! `tfproto new`.

use super::Outcome;
use crate::args::edits::Edit;
use crate::args::output::OutputArgs;
use crate::args::schema::{LimitArgs, SchemaArgs};
use crate::failure::Result;
use crate::format::OutputFormat;
use crate::terminal::report;

/// Make a message from nothing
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
        let limits = self.limits.limits()?;
        let mut types = self
            .schema
            .candidates()?
            .map(|schema| schema.with_limits(limits).message(&self.type_name));
        let ty = match types.next().expect("there is always a schema") {
            Ok(ty) => ty,
            Err(error) => {
                let ty = types.find_map(|ty| ty.ok()).ok_or(error)?;
                report::note(format!(
                    "using {}, the newest release that has {ty}",
                    ty.schema()
                ));
                ty
            }
        };
        let mut message = ty.new_message();
        for edit in &self.edits {
            let (edit, before) = (Edit::assignment(edit)?, message.clone());
            edit.apply(&mut message)
                .map_err(|error| edit.explain(error, &ty, &self.schema))?;
            edit.displaced(&before, &message).inspect(report::warning);
        }
        if let Err(missing) = message.check_required() {
            report::warning(&missing.into());
        }
        self.output.write(message.as_view(), OutputFormat::Text)?;
        Ok(Outcome::Success)
    }
}
