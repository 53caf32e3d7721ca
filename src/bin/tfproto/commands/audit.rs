//! `tfproto audit`.

use std::path::PathBuf;

use tfproto::graph::Audit;
use tfproto::saved_model::ModelFolder;

use super::Outcome;
use crate::args::input::InputArgs;
use crate::failure::{Failure, Result};
use crate::render;
use crate::render::page::Page;
use crate::terminal::destination::{ReportFile, inputs};
use crate::terminal::report;

#[derive(clap::Args)]
#[command(
    after_help = "The status is 1 if there are findings. A clean audit is no proof that a model is safe."
)]
pub struct AuditCommand {
    /// A SavedModel folder; a file with a SavedModel, MetaGraphDef or GraphDef; or `-` for
    /// standard input
    model: PathBuf,
    #[command(flatten)]
    report: ReportFile,
    #[command(flatten)]
    input: InputArgs,
}

impl AuditCommand {
    pub fn run(self) -> Result<Outcome> {
        let input = self.input.open(&self.model)?;
        let name = input.name().to_owned();
        if let Some(folder) = input.path().and_then(ModelFolder::around) {
            inputs::protect(folder.path());
        }
        let audit = Audit::of_input(input)?;
        for warning in &audit.warnings {
            report::warning(&Failure::from(warning.clone()).in_file(&name));
        }

        let destination = self.report.destination();
        let written = destination.write(|out| {
            if self.report.is_json() {
                serde_json::to_writer_pretty(&mut *out, &audit).map_err(std::io::Error::from)?;
                return Ok(writeln!(out)?);
            }
            let mut page = Page::new(destination, usize::MAX);
            render::audit::write(&audit, &mut page);
            page.write(out)
        });
        match written {
            // A reader that has seen enough must not turn findings into success.
            Err(failure) if !failure.is_closed_pipe() => Err(failure),
            _ if audit.findings.is_empty() => Ok(Outcome::Success),
            _ => Ok(Outcome::Finding),
        }
    }
}
