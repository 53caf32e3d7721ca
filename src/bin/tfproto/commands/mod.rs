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

// `defer` builds the flags of only the command that runs, which shortens the start. Each summary
// therefore stands on its variant. A doc comment on a struct of flags would replace that summary.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Convert files exactly from one format to another, and tables to records
    Convert(convert::Convert),
    /// Print a file for people: embedded messages opened, tensors as values, long data elided
    Show(show::Show),
    /// Print the values at a path, one per line
    Get(get::Get),
    /// Edit a file, changing only what has to change
    Set(set::Set),
    /// Make a message from nothing
    New(new::New),
    /// List the differences in content between two files, models or checkpoints, by path
    Diff(diff::Diff),
    /// Say what a file is, with a summary that suits its type
    Inspect(inspect::Inspect),
    /// Show messages as a table, or write it as Parquet, Arrow, CSV or flat JSON Lines
    Table(table::TableCommand),
    /// List a model's variables and constants, print one, or export them
    Tensor(tensor::TensorCommand),
    /// Turn a profile, StepStats or RunMetadata into a Chrome trace, for Perfetto
    Trace(trace::TraceCommand),
    /// Draw a graph as DOT or Mermaid, or cut out a subgraph
    Graph(graph::GraphCommand),
    /// List what a model can do outside its computation: files, the network, Python
    Audit(audit::AuditCommand),
    /// Check whether a release can use a file: its fields, enum values, ops and attrs
    Check(check::Check),
    /// Rewrite a file for another release, and report each change
    Migrate(migrate::Migrate),
    #[command(subcommand)]
    Schema(schema::SchemaCommand),
    /// Count, verify or salvage the records of TFRecord and event files
    #[command(subcommand)]
    Records(records::Action),
    /// Print a shell's completions for this program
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

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_command_keeps_its_summary_once_its_flags_are_built() {
        let summaries = |program: &clap::Command| -> Vec<String> {
            let commands = program
                .get_subcommands()
                .filter(|it| it.get_name() != "help");
            commands
                .map(|it| it.get_about().unwrap().to_string())
                .collect()
        };
        let mut program = crate::Cli::command();
        let listed = summaries(&program);
        program.build();
        assert_eq!(summaries(&program), listed);
    }
}
