//! `tfproto schema show`.

use tfproto::{Schema, evolve};

use crate::args::schema::SchemaArgs;
use crate::commands::Outcome;
use crate::failure::Result;
use crate::terminal::destination::OutputFile;

/// List the types, search them, or print one as .proto source
#[derive(clap::Args)]
pub struct Show {
    /// A message or an enum to print; any other text lists the types whose names contain it
    name: Option<String>,
    #[command(flatten)]
    output: OutputFile,
    #[command(flatten)]
    schema: SchemaArgs,
}

impl Show {
    pub fn run(self) -> Result<Outcome> {
        let text = match &self.name {
            Some(name) => self.source_or_matches(name)?,
            None => type_names(&self.schema.load()?).concat(),
        };
        self.output
            .destination()
            .write(|out| Ok(out.write_all(text.as_bytes())?))?;
        Ok(Outcome::Success)
    }

    fn source_or_matches(&self, name: &str) -> Result<String> {
        let schema = self.schema.load()?;
        let no_such_type = match evolve::proto_source(&schema, name) {
            Ok(source) => return Ok(source),
            Err(error) => error,
        };
        let (names, short_name) = (type_names(&schema), format!(".{name}\n"));
        if names.iter().any(|line| line.ends_with(&short_name)) {
            return Err(no_such_type.into());
        }
        // A type that the latest release has dropped is still worth showing.
        if let Some(source) = self
            .schema
            .candidates()?
            .find_map(|older| evolve::proto_source(&older, name).ok())
        {
            return Ok(source);
        }
        let wanted = name.to_lowercase();
        let matches: String = names
            .into_iter()
            .filter(|line| line.to_lowercase().contains(&wanted))
            .collect();
        if matches.is_empty() {
            Err(no_such_type.into())
        } else {
            Ok(matches)
        }
    }
}

/// A line for each message and enum, sorted.
fn type_names(schema: &Schema) -> Vec<String> {
    let enums = schema.enums().map(|ty| format!("{}\n", ty.full_name()));
    let mut lines: Vec<_> = schema
        .messages()
        .map(|ty| format!("{ty}\n"))
        .chain(enums)
        .collect();
    lines.sort();
    lines
}
