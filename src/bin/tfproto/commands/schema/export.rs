//! `tfproto schema export`.

use tfproto::Schema;

use crate::args::output::OutputArgs;
use crate::args::schema::SchemaArgs;
use crate::commands::Outcome;
use crate::failure::Result;
use crate::format::OutputFormat;

/// Write the selected schema as a FileDescriptorSet
#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    schema: SchemaArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Export {
    pub fn run(self) -> Result<Outcome> {
        write_descriptor_set(&self.schema.load()?, &self.output)
    }
}

pub fn write_descriptor_set(schema: &Schema, output: &OutputArgs) -> Result<Outcome> {
    /// A set of one file, `x`, which only imports the well-known file that describes descriptor sets.
    const IMPORTER: &[u8] = b"\x0a\x25\x0a\x01x\x1a\x20google/protobuf/descriptor.proto";
    let ty = Schema::from_descriptor_set(IMPORTER)?.message("google.protobuf.FileDescriptorSet")?;
    output.write(
        ty.decode(schema.to_descriptor_set())?.as_view(),
        OutputFormat::Binary,
    )?;
    Ok(Outcome::Success)
}
