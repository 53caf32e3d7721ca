//! `tfproto tensor`.

mod export;

use std::path::PathBuf;
use std::slice;

use tfproto::tensor::{Statistics, Tensor};
use tfproto::weights::{Model, Weight, Weights};

use super::Outcome;
use crate::args::checkpoint;
use crate::args::input::InputArgs;
use crate::failure::{Failure, InFile, Result};
use crate::render::display::detail;
use crate::render::figures::grouped;
use crate::render::tensor::{Row, grid, json, listing};
use crate::terminal::destination::Destination;
use crate::terminal::printable::printable;
use crate::terminal::report;

#[derive(clap::Args)]
pub struct TensorCommand {
    /// A SavedModel, a checkpoint, a training folder, a graph or a TensorProto; `-` for standard input
    file: PathBuf,
    /// A variable's key or own name, or a constant's node; one in a function is NODE@FUNCTION
    name: Option<String>,
    /// Export to OUT.npy (one tensor), or OUT.npz or OUT.safetensors (the named one, or all); with --json, the file for the report
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Give the range and the mean of each tensor, and count its NaNs and infinities
    #[arg(long, conflicts_with = "full")]
    stats: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    /// Print every element of a large tensor
    #[arg(long)]
    full: bool,
    /// Allow an export that leaves out what its format cannot hold
    #[arg(long, requires = "output", conflicts_with = "json")]
    lossy: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl TensorCommand {
    pub fn run(self) -> Result<Outcome> {
        let export_path = self.output.as_deref().filter(|_| !self.json);
        if export_path.is_some() && (self.stats || self.full) {
            let failure = Failure::new("--stats and --full are for a report, and -o exports");
            return Err(failure.with_hint("with --json, -o names the file for the report"));
        }
        let model = self.open()?;
        let weights = model.weights()?;
        let named = match &self.name {
            Some(name) => Some(find(&weights, name, &model)?),
            // A graph that happens to have one constant is still listed.
            None if is_lone_tensor(&model) => weights.all().first().cloned(),
            None => None,
        };

        if let Some(path) = export_path {
            let chosen = named.as_ref().map_or(weights.all(), slice::from_ref);
            self.export(&model, chosen, path)?;
        } else if let Some(weight) = &named {
            self.show_one(&model, weight)?;
        } else {
            self.list(&model, &weights)?;
        }
        Ok(Outcome::Success)
    }

    fn open(&self) -> Result<Model> {
        let kind = self.input.detect_checkpoint(&self.file)?;
        let model = Model::open_with(&self.file, kind, |file| self.input.open(file))?;
        if let Some(checkpoint) = model.checkpoint() {
            checkpoint::admit(&self.file, checkpoint);
        }
        if let Some(note) = model.note() {
            report::note(note);
        }
        Ok(model)
    }

    fn show_one(&self, model: &Model, weight: &Weight<'_>) -> Result<()> {
        if self.stats {
            let mut row = Row::new(weight, size_of(weight, model));
            row.statistics = Some(weight.statistics().in_file(model.name())?);
            return self.print_rows(model, &[row]);
        }
        let tensor = read(weight, model)?;
        if self.json {
            return self.print_as_json(model, weight, tensor);
        }
        let name = printable(weight.name());
        Destination::Stdout.write(|out| {
            writeln!(out, "{name}: {}", tensor.tensor_type())?;
            Ok(grid::write(&tensor, detail(self.full), out)?)
        })?;
        if grid::is_long(&tensor) && !self.full {
            note_full(&tensor);
        }
        Ok(())
    }

    fn print_as_json(&self, model: &Model, weight: &Weight<'_>, tensor: Tensor) -> Result<()> {
        let size = weight.entry().and_then(|entry| entry.byte_size());
        let mut row = Row::new(weight, size.or(Some(tensor.byte_size())));
        // JSON has no way to abbreviate a run, so a tiny input could fill a disk.
        let repeats = tensor.elements() - tensor.stored_elements();
        if self.full && repeats > self.input.limits.limits()?.max_size() as u64 {
            let repeats = grouped(repeats);
            let message = format!("its last value repeats {repeats} times, too often for JSON");
            let failure = Failure::new(message).in_file(model.name());
            return Err(failure.with_hint("without --json, the run is printed as a count"));
        }
        if self.full || tensor.elements() <= grid::MANY {
            row.values = Some(tensor);
        } else {
            note_full(&tensor);
        }
        self.print_rows(model, &[row])
    }

    fn list(&self, model: &Model, weights: &Weights<'_>) -> Result<()> {
        let new_row = |weight| Row::new(weight, size_of(weight, model));
        let mut rows: Vec<Row<'_>> = weights.all().iter().map(new_row).collect();
        if self.stats {
            for (row, statistics) in rows.iter_mut().zip(weights.statistics()) {
                row.statistics = Some(passing_constants(row.weight, statistics)?);
            }
        } else {
            warn_of_absent_data(weights);
        }
        self.print_rows(model, &rows)?;
        if let Some(advice) = model.advice_on_variables() {
            report::note(format!("these are only the constants; {advice}"));
        }
        Ok(())
    }

    fn print_rows(&self, model: &Model, rows: &[Row<'_>]) -> Result<()> {
        let path = self.output.as_deref();
        let destination = path.map_or(Destination::Stdout, Destination::new);
        destination.write(|out| {
            if self.json {
                return json::write(model.checkpoint(), rows, out);
            }
            listing(rows, model.checkpoint().is_some()).write(out)
        })
    }
}

fn find<'a>(weights: &Weights<'a>, name: &str, model: &Model) -> Result<Weight<'a>> {
    weights.find(name).map_err(|error| {
        let has_hint = error.hint().is_some();
        let mut failure = Failure::from(error).in_file(model.name());
        if !has_hint {
            failure = failure.with_hint("without a name, `tensor` lists them");
        }
        failure.hints.extend(model.advice_on_variables());
        failure
    })
}

fn is_lone_tensor(model: &Model) -> bool {
    let type_name = model.message().map(|it| it.as_view().type_name());
    type_name == Some("tensorflow.TensorProto")
}

/// The values, having reported their warnings.
fn read(weight: &Weight<'_>, model: &Model) -> Result<Tensor> {
    let tensor = weight.read().in_file(model.name())?;
    for warning in tensor.warnings() {
        report::warning(&warning.clone().in_file(model.name()).into());
    }
    Ok(tensor)
}

/// The bytes that the elements take, if that is known. A malformed constant gets a warning.
fn size_of(weight: &Weight<'_>, model: &Model) -> Option<u64> {
    if let Some(entry) = weight.entry() {
        return entry.byte_size();
    }
    if !weight.tensor_type().dtype().has_values() {
        return None;
    }
    match read(weight, model) {
        Ok(tensor) => Some(tensor.byte_size()),
        Err(failure) => {
            report::warning(&failure);
            None
        }
    }
}

/// A damaged variable is an error. A malformed constant has had its warning from [`size_of`].
fn passing_constants(
    weight: &Weight<'_>,
    statistics: tfproto::Result<Option<Statistics>>,
) -> Result<Option<Statistics>> {
    match weight.entry() {
        Some(_) => Ok(statistics?),
        None => Ok(statistics.unwrap_or_default()),
    }
}

/// A list needs only the index, but should not pass for a sign that the data is there.
fn warn_of_absent_data(weights: &Weights<'_>) {
    let entries = weights.all().iter().filter_map(Weight::entry);
    // Opening the checkpoint has warned of the object graph.
    let variables = entries.filter(|entry| !entry.is_object_graph());
    let mut faults = variables.filter_map(|entry| entry.check_files().err());
    if let Some(first) = faults.next() {
        report::warning(&first.into());
        let others = faults.count() as u64;
        if others > 0 {
            report::note(format!("{} more cannot be read either", grouped(others)));
        }
    }
}

fn note_full(tensor: &Tensor) {
    let elements = grouped(tensor.elements());
    report::note(format!("--full prints all {elements} elements"));
}
