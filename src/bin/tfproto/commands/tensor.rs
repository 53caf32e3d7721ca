//! `tfproto tensor`.

use std::path::{Path, PathBuf};
use std::slice;

use tfproto::MessageRef;
use tfproto::graph::Constant;
use tfproto::tensor::{Export, Tensor};

use super::Outcome;
use crate::args::input::InputArgs;
use crate::failure::{Failure, InFile, Result};
use crate::render::display::detail;
use crate::render::figures::{counted, grouped};
use crate::render::tensor::{Row, grid, listing};
use crate::terminal::destination::Destination;
use crate::terminal::printable::printable;
use crate::terminal::report;

/// List a graph's constants, print one, or export them for NumPy
#[derive(clap::Args)]
pub struct TensorCommand {
    /// A GraphDef, MetaGraphDef, SavedModel or TensorProto; `-` for standard input
    file: PathBuf,
    /// The constant's node; one in a function is NODE@FUNCTION
    name: Option<String>,
    /// Export to OUT.npy (one constant) or OUT.npz (the named one, or all)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print every element of a large tensor
    #[arg(long, conflicts_with = "output")]
    full: bool,
    /// Allow an export that leaves out what NumPy cannot hold
    #[arg(long, requires = "output")]
    lossy: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, PartialEq)]
enum ExportFormat {
    Npy,
    Npz,
}

impl TensorCommand {
    pub fn run(self) -> Result<Outcome> {
        let input = self.input.open(&self.file)?;
        let file = &input.name().to_owned();
        let message = input.into_message()?;
        let message = message.as_view();

        let all = constants_in(message).in_file(file)?;
        let chosen = match &self.name {
            Some(name) => slice::from_ref(find(&all, name).in_file(file)?),
            None => &all,
        };
        // A graph that happens to have one constant is still listed.
        let means_one = self.name.is_some() || message.type_name() == "tensorflow.TensorProto";
        if let Some(path) = &self.output {
            self.export(chosen, path, file)?;
        } else if means_one {
            self.print(&chosen[0], file)?;
        } else {
            list(chosen, file)?;
        }
        Ok(Outcome::Success)
    }

    fn print(&self, constant: &Constant<'_>, file: &str) -> Result<()> {
        let tensor = read(constant, file)?;
        let name = printable(constant.name());
        Destination::Stdout.write(|out| {
            writeln!(out, "{name}: {}", tensor.tensor_type())?;
            Ok(grid::write(&tensor, detail(self.full), out)?)
        })?;
        if grid::is_long(&tensor) && !self.full {
            let elements = grouped(tensor.elements());
            report::note(format!("--full prints all {elements} elements"));
        }
        Ok(())
    }

    fn export(&self, constants: &[Constant<'_>], path: &Path, file: &str) -> Result<()> {
        let format = ExportFormat::of(path, constants.len())?;
        if format == ExportFormat::Npy && constants.len() != 1 {
            let count = counted(constants.len() as u64, "constant");
            let message = format!("an .npy file holds one array, and {file} has {count}");
            let hint = "name a constant, or write all to an .npz file";
            return Err(Failure::new(message).with_hint(hint));
        }
        let export = self.gather(constants, file).in_file(file)?;
        for warning in export.warnings() {
            report::warning(&warning.into());
        }

        let destination = Destination::new(path);
        destination.refuse_terminal()?;
        destination.write(|out| match format {
            ExportFormat::Npy => Ok(export.write_npy(out)?),
            ExportFormat::Npz => Ok(export.write_npz(out)?),
        })?;
        note_adaptations(&export, format);
        Ok(())
    }

    /// The export of the constants, once it is sure that it can be written.
    fn gather(&self, constants: &[Constant<'_>], file: &str) -> Result<Export> {
        let limits = self.input.limits.limits()?;
        let mut export = Export::new().lossy(self.lossy).with_limits(limits);
        for constant in constants {
            let dtype = constant.tensor_type().dtype();
            // To leave out the only constant would be no export at all, so that is an error.
            if !dtype.has_values() && constants.len() > 1 {
                export.leave_out(constant.name(), dtype);
            } else {
                export.add(constant.name(), read(constant, file)?)?;
            }
        }
        export.check()?;
        Ok(export)
    }
}

impl ExportFormat {
    /// By the output's extension, or without one by how many constants there are.
    fn of(path: &Path, constants: usize) -> Result<Self> {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("npy") => Ok(Self::Npy),
            Some(extension) if extension.eq_ignore_ascii_case("npz") => Ok(Self::Npz),
            Some(_) => Err(Failure::new(
                "the name of the output has to end in .npy or .npz",
            )),
            None if constants == 1 => Ok(Self::Npy),
            None => Ok(Self::Npz),
        }
    }
}

fn constants_in(message: MessageRef<'_>) -> Result<Vec<Constant<'_>>> {
    Constant::all_in(message).ok_or_else(|| {
        let hint =
            "`tensor` reads a GraphDef, MetaGraphDef, SavedModel, RunMetadata or TensorProto";
        Failure::new(format!("a {} holds no graph", message.type_name())).with_hint(hint)
    })
}

fn find<'c, 'a>(constants: &'c [Constant<'a>], name: &str) -> Result<&'c Constant<'a>> {
    Constant::find(constants, name).map_err(|error| {
        if error.hint().is_some() {
            return error.into();
        }
        Failure::from(error).with_hint("without a name, `tensor` lists them")
    })
}

/// The constant's values, having reported their warnings.
fn read(constant: &Constant<'_>, file: &str) -> Result<Tensor> {
    let tensor = constant.tensor().in_file(file)?;
    for warning in tensor.warnings() {
        report::warning(&warning.clone().in_file(file).into());
    }
    Ok(tensor)
}

/// Says where the file differs from the constants, though nothing is lost.
fn note_adaptations(export: &Export, format: ExportFormat) {
    for (dtype, wider) in export.widenings() {
        report::note(format!(
            "NumPy has no {dtype}, so it is widened to {wider}, exactly"
        ));
    }
    if format != ExportFormat::Npz {
        return;
    }
    for (name, key) in export.keys() {
        if key != name {
            report::note(format!(
                "`{name}` is no safe name in an archive, so its key is `{key}`"
            ));
        }
    }
}

fn list(constants: &[Constant<'_>], file: &str) -> Result<()> {
    let mut rows = Vec::new();
    for constant in constants {
        rows.push(Row {
            name: constant.name(),
            ty: constant.tensor_type(),
            size: size_of(constant, file),
        });
    }
    let page = listing(&rows);
    Destination::Stdout.write(|out| page.write(out))
}

/// The bytes that the elements take, if they are plain values. A malformed constant gets a warning.
fn size_of(constant: &Constant<'_>, file: &str) -> Option<u64> {
    if !constant.tensor_type().dtype().has_values() {
        return None;
    }
    match read(constant, file) {
        Ok(tensor) => Some(tensor.byte_size()),
        Err(failure) => {
            report::warning(&failure);
            None
        }
    }
}
