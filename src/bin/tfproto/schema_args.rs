//! The flags that choose a schema and its limits.

use std::path::PathBuf;

use tfproto::{Limits, Schema};

use crate::failure::{InFile, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Schema")]
pub struct SchemaArgs {
    /// The TensorFlow release, such as 2.15 [default: the newest that reads the file wholly]
    #[arg(long, value_name = "RELEASE")]
    tf: Option<String>,
    /// A descriptor set to layer over the release; repeatable
    #[arg(long = "schema", value_name = "SOURCE", env = "TFPROTO_SCHEMA")]
    sources: Vec<PathBuf>,
}

impl SchemaArgs {
    /// Whether the flags ask for one schema, and leave no choice among releases.
    pub fn is_pinned(&self) -> bool {
        self.tf.is_some() || !self.sources.is_empty()
    }

    /// The schema that the flags name; without any, the latest release.
    pub fn load(&self) -> Result<Schema> {
        let release = self.tf.as_deref().map_or_else(|| Ok(Schema::latest()), Schema::tensorflow)?;
        if self.sources.is_empty() {
            return Ok(release);
        }
        let mut builder = Schema::builder().base(&release);
        for source in &self.sources {
            builder = builder
                .add_descriptor_set(std::fs::read(source).in_file(source.display())?)
                .in_file(source.display())?;
        }
        Ok(builder.build()?)
    }

    /// The schemas to try a file with, the likeliest first. Each is loaded when it is reached.
    pub fn candidates(&self) -> Result<impl Iterator<Item = Schema> + use<>> {
        let older = Schema::releases().rev().skip(1).take(if self.is_pinned() { 0 } else { usize::MAX });
        Ok(std::iter::once(self.load()?).chain(older.filter_map(|release| Schema::tensorflow(release).ok())))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// How many levels deep messages may nest; 500 at most
    #[arg(long, value_name = "N", default_value_t = Limits::new().max_depth())]
    max_depth: usize,
    /// The size of the largest message or record, also after decompression
    #[arg(long, value_name = "BYTES", default_value_t = Limits::new().max_size())]
    max_size: usize,
}

impl LimitArgs {
    pub fn limits(&self) -> Result<Limits> {
        Ok(Limits::new().with_max_depth(self.max_depth)?.with_max_size(self.max_size)?)
    }
}
