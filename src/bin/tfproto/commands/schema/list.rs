//! `tfproto schema list`.

use tfproto::Schema;

use crate::commands::Outcome;
use crate::failure::Result;
use crate::terminal::destination::Destination;

/// List the bundled TensorFlow releases
#[derive(clap::Args)]
pub struct List {}

impl List {
    pub fn run(self) -> Result<Outcome> {
        Destination::Stdout.write(|out| {
            for version in Schema::releases() {
                let schema = Schema::tensorflow(version)?;
                let messages = schema.messages().count();
                let enums = schema.enums().count();
                writeln!(out, "{version:<8}{messages} messages, {enums} enums")?;
            }
            Ok(Outcome::Success)
        })
    }
}
