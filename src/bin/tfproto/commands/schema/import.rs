//! `tfproto schema import`.

use std::path::PathBuf;

use super::export::write_descriptor_set;
use crate::args::output::OutputArgs;
use crate::args::schema::ImportArgs;
use crate::commands::Outcome;
use crate::failure::Result;

/// Make a self-contained FileDescriptorSet from any schema source, running nothing in it
#[derive(clap::Args)]
pub struct Import {
    /// A descriptor set, wheel, package folder, .proto file or folder, _pb2.py, .pb.go or .pb.cc
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    imports: ImportArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Import {
    pub fn run(self) -> Result<Outcome> {
        let release = self.imports.release()?;
        let builder = self.imports.builder(&self.sources, &release)?;
        write_descriptor_set(&builder.build()?, &self.output)
    }
}
