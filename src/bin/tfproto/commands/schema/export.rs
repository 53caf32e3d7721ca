//! `tfproto schema export`.

use tfproto::Schema;

use crate::args::format::OutputFormat;
use crate::args::output::OutputArgs;
use crate::args::schema::SchemaArgs;
use crate::commands::Outcome;
use crate::failure::Result;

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
    // A schema has a well-known file only if one of its own imports it.
    const IMPORTER: &str = r#"import "google/protobuf/descriptor.proto";"#;
    let descriptors = Schema::builder()
        .add_proto("importer.proto", IMPORTER)?
        .build()?;
    let set_type = descriptors.message("google.protobuf.FileDescriptorSet")?;
    let set = set_type.decode(schema.to_descriptor_set())?;
    output.fresh(OutputFormat::Binary)?.write(set.as_view())?;
    Ok(Outcome::Success)
}
