//! `tfproto tensor`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use tfproto::MessageRef;

use super::Outcome;
use crate::failure::{Failure, InFile, Result};
use crate::graphs::{Constant, Graph, graphs_in};
use crate::input::InputArgs;
use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page, Table};
use crate::tensor::{Array, Detail, TensorType, npz};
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

impl TensorCommand {
    pub fn run(self) -> Result<Outcome> {
        let opened = self.input.open(&self.file)?;
        let (message, file) = (opened.message.as_view(), &opened.source.name);
        let mut constants = constants_in(message).in_file(file)?;
        if let Some(name) = &self.name {
            constants = vec![find(constants, name).in_file(file)?];
        }
        match (&self.output, &constants[..]) {
            (Some(path), _) => self.export(&constants, path, file)?,
            (None, [constant]) if self.name.is_some() || is_tensor(message) => {
                self.print(constant, file)?
            }
            (None, _) => list(&constants, file)?,
        }
        Ok(Outcome::Success)
    }

    fn print(&self, constant: &Constant<'_>, file: &str) -> Result<()> {
        let tensor = constant.tensor().in_file(file)?;
        Destination::Stdout.write(|out| {
            writeln!(out, "{}: {}", printable(&constant.name), tensor.ty)?;
            Ok(tensor.write_grid(
                if self.full {
                    Detail::Full
                } else {
                    Detail::Elided
                },
                out,
            )?)
        })?;
        if tensor.is_long() && !self.full {
            report::note(format!(
                "--full prints all {} elements",
                grouped(tensor.elements())
            ));
        }
        Ok(())
    }

    fn export(&self, constants: &[Constant<'_>], path: &Path, file: &str) -> Result<()> {
        let destination = Destination::new(path);
        let is_archive = match path
            .extension()
            .map(|extension| extension.to_ascii_lowercase())
        {
            Some(extension) if extension == "npz" => true,
            Some(extension) if extension == "npy" => false,
            None => constants.len() != 1,
            Some(_) => {
                return Err(Failure::new(
                    "the name of the output has to end in .npy or .npz",
                ));
            }
        };
        if !is_archive && constants.len() != 1 {
            let count = figures::counted(constants.len() as u64, "constant");
            return Err(Failure::new(format!(
                "an .npy file holds one array, and {file} has {count}"
            ))
            .with_hint("name a constant, or write all to an .npz file"));
        }
        let arrays = self.arrays(constants).in_file(file)?;
        destination.refuse_terminal()?;
        destination.write(|out| match &arrays[..] {
            [(_, array)] if !is_archive => Ok(array.write(out)?),
            _ => Ok(npz::write(
                arrays.iter().map(|(name, array)| (npz::key(name), array)),
                out,
            )?),
        })?;

        let widened = arrays
            .iter()
            .filter_map(|(_, array)| Some((array.tensor.ty.dtype, array.widened_to?)));
        for (dtype, wider) in widened.collect::<BTreeSet<_>>() {
            report::note(format!(
                "NumPy has no {dtype}, so it is widened to {wider}, exactly"
            ));
        }
        for (name, _) in arrays
            .iter()
            .filter(|(name, _)| is_archive && npz::key(name) != *name)
        {
            report::note(format!(
                "`{name}` is no safe name in an archive, so its key is `{}`",
                npz::key(name)
            ));
        }
        Ok(())
    }

    /// The arrays to export, once it is sure that they can be.
    fn arrays<'a>(&self, constants: &'a [Constant<'a>]) -> Result<Vec<(&'a str, Array<'a>)>> {
        let (mut arrays, mut losses) = (Vec::new(), Vec::new());
        for constant @ Constant { name, value } in constants {
            let dtype = TensorType::of(*value).dtype;
            if dtype.encoding().is_none() && constants.len() > 1 {
                losses.push(format!("`{name}`, as NumPy has no {dtype}"));
                continue;
            }
            let array = Array::new(constant.tensor()?);
            if !array.has_loadable_shape() {
                return Err(Failure::new(format!(
                    "`{name}` is {}, too large a shape for NumPy",
                    array.tensor.ty
                )));
            }
            if array.loses_trailing_nuls() {
                losses.push(format!(
                    "the NUL bytes that end strings of `{name}`, which NumPy takes for padding"
                ));
            }
            arrays.push((name.as_str(), array));
        }
        check_filling(&arrays, self.input.limits.limits()?.max_size() as u64)?;
        if !losses.is_empty() && !self.lossy {
            return Err(
                Failure::new(format!("the export would lose {}", losses.join("; ")))
                    .with_hint("--lossy allows that"),
            );
        }
        for loss in losses {
            report::warning(&Failure::new(format!("the export loses {loss}")));
        }
        Ok(arrays)
    }
}

/// A few bytes of input can stand for more than a disk holds.
fn check_filling(arrays: &[(&str, Array<'_>)], limit: u64) -> Result<()> {
    let filling = arrays
        .iter()
        .map(|(_, array)| array.filling())
        .fold(0, u64::saturating_add);
    match arrays.iter().max_by_key(|(_, array)| array.filling()) {
        Some((name, array)) if filling > limit => Err(Failure::new(format!(
            "filling out shapes would add {}, which is over the limit of {}; the largest is `{name}`, {}",
            figures::bytes(filling),
            figures::bytes(limit),
            array.tensor.ty
        ))),
        _ => Ok(()),
    }
}

fn is_tensor(message: MessageRef<'_>) -> bool {
    message.type_name() == "tensorflow.TensorProto"
}

/// The constants under names that differ: the second of a name is `name#2`.
fn constants_in(message: MessageRef<'_>) -> Result<Vec<Constant<'_>>> {
    if is_tensor(message) {
        return Ok(vec![Constant {
            name: "tensor".into(),
            value: message,
        }]);
    }
    let graphs = graphs_in(message)?.ok_or_else(|| {
        Failure::new(format!("a {} holds no graph", message.type_name())).with_hint(
            "`tensor` reads a GraphDef, MetaGraphDef, SavedModel, RunMetadata or TensorProto",
        )
    })?;
    let mut constants: Vec<_> = graphs.into_iter().flat_map(Graph::constants).collect();
    let mut uses = HashMap::new();
    for Constant { name, .. } in &mut constants {
        while let count @ 2.. = *uses
            .entry(name.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1_usize)
        {
            *name += &format!("#{count}");
        }
    }
    Ok(constants)
}

/// Takes a tensor's name for its node's, and a node's alone if just one function has it.
fn find<'a>(mut constants: Vec<Constant<'a>>, wanted: &str) -> Result<Constant<'a>> {
    let node = wanted.strip_suffix(":0").unwrap_or(wanted);
    if let Some(index) = constants.iter().position(|constant| constant.name == node) {
        return Ok(constants.swap_remove(index));
    }
    let (mut in_functions, others): (Vec<_>, Vec<_>) = constants
        .into_iter()
        .partition(|constant| constant.name.split('@').next() == Some(node));
    match &in_functions[..] {
        [_] => Ok(in_functions.remove(0)),
        [first, ..] => Err(Failure::new(format!(
            "{} functions have a constant `{node}`",
            in_functions.len()
        ))
        .with_hint(format!("add the function, as in `{}`", first.name))),
        [] => {
            let likeness = others.iter().map(|other| {
                (
                    strsim::normalized_levenshtein(node, &other.name),
                    &other.name,
                )
            });
            let nearest = likeness
                .filter(|(likeness, _)| *likeness > 0.5)
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let hint = nearest.map_or("without a name, `tensor` lists them".into(), |(_, name)| {
                format!("did you mean `{name}`?")
            });
            Err(Failure::new(format!("there is no constant `{wanted}`")).with_hint(hint))
        }
    }
}

fn list(constants: &[Constant<'_>], file: &str) -> Result<()> {
    let mut total = 0_u64;
    let rows = constants.iter().map(|constant| {
        let ty = TensorType::of(constant.value);
        let size = constant.size(file);
        total = total.saturating_add(size.unwrap_or(0));
        [
            size.map(figures::bytes).unwrap_or_default(),
            ty.dtype.to_string(),
            ty.shape.to_string(),
            constant.name.clone(),
        ]
    });
    // Names come last, so that each constant keeps to one line however long its name.
    let columns = [
        Column::Number("size"),
        Column::Fixed("dtype"),
        Column::Fixed("shape"),
        Column::Fixed("name"),
    ];
    let table = Table::new(columns, rows);
    let mut page = Page::new(Destination::Stdout, usize::MAX);
    page.heading(&format!(
        "{}, {}",
        figures::counted(constants.len() as u64, "constant"),
        figures::bytes(total)
    ));
    page.table(table);
    Destination::Stdout.write(|out| page.write(out))
}
