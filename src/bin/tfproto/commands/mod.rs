//! The commands, one file each.

mod audit;
mod check;
mod completions;
mod convert;
mod diff;
mod get;
mod graph;
mod inspect;
mod migrate;
mod new;
mod records;
mod schema;
mod set;
mod show;
mod table;
mod tensor;
mod trace;

use crate::failure::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Convert(convert::Convert),
    Show(show::Show),
    Get(get::Get),
    Set(set::Set),
    New(new::New),
    Diff(diff::Diff),
    Inspect(inspect::Inspect),
    Table(table::TableCommand),
    Tensor(tensor::TensorCommand),
    Trace(trace::TraceCommand),
    Graph(graph::GraphCommand),
    Audit(audit::AuditCommand),
    Check(check::Check),
    Migrate(migrate::Migrate),
    #[command(subcommand)]
    Schema(schema::SchemaCommand),
    Records(records::Records),
    Completions(completions::Completions),
}

/// How a command ends that met no error.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Success,
    /// Files differ, a file is not compatible, records are damaged, a path matches nothing.
    Finding,
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Convert(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Get(command) => command.run(),
            Self::Set(command) => command.run(),
            Self::New(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Table(command) => command.run(),
            Self::Tensor(command) => command.run(),
            Self::Trace(command) => command.run(),
            Self::Graph(command) => command.run(),
            Self::Audit(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Migrate(command) => command.run(),
            Self::Schema(command) => command.run(),
            Self::Records(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
