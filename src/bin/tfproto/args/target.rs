//! What `check` and `migrate` share: the target that the flags describe, and how findings are listed.

use std::path::{Path, PathBuf};

use tfproto::evolve::{Finding, Report, Target};
use tfproto::{DynamicMessage, MessageType, Schema, Value};

use crate::args::schema::named_release;
use crate::failure::{Failure, InFile, Result};
use crate::input::InputArgs;
use crate::render::figures::grouped;
use crate::source::Stream;
use crate::specimen::Specimens;
use crate::terminal::printable::printable;

#[derive(clap::Args)]
#[group(skip)]
pub struct TargetArgs {
    /// An OpList, binary or text, with custom ops or those of a release that is not bundled; repeatable
    #[arg(long, value_name = "FILE")]
    ops: Vec<PathBuf>,
    /// The type that the target has in place of the file's, such as tflite.ConverterFlags
    #[arg(long, value_name = "NAME")]
    target_type: Option<String>,
}

/// Makes targets for one file.
pub struct Targets<'a> {
    input: &'a InputArgs,
    ty: MessageType,
    reads_names: bool,
    op_lists: Vec<DynamicMessage>,
    target_type: Option<&'a str>,
}

impl TargetArgs {
    pub fn has_ops(&self) -> bool {
        !self.ops.is_empty()
    }

    pub fn for_file<'a>(&'a self, input: &'a InputArgs, file: &Specimens) -> Result<Targets<'a>> {
        let op_lists = self
            .ops
            .iter()
            .map(|path| read_op_list(path).in_file(path.display()))
            .collect::<Result<_>>()?;
        let (ty, reads_names) = (file.ty.clone(), file.format.has_names());
        Ok(Targets {
            input,
            ty,
            reads_names,
            op_lists,
            target_type: self.target_type.as_deref(),
        })
    }
}

fn read_op_list(path: &Path) -> Result<DynamicMessage> {
    let ty = Schema::latest().message("tensorflow.OpList")?;
    let bytes = Stream::open(path)?
        .read(ty.schema().limits().max_size())?
        .bytes;
    let op_list = ty
        .parse_text(&bytes)
        .or_else(|_| ty.decode(bytes))
        .ok()
        .filter(|list| {
            let is_op = |op: Value<'_>| {
                op.as_message()
                    .is_some_and(|op| op.has("name").unwrap_or_default())
            };
            let ops = list.get("op").ok().and_then(|ops| ops.as_list());
            list.unknown_fields().next().is_none() && ops.is_some_and(|ops| ops.iter().all(is_op))
        });
    op_list.ok_or_else(|| {
        Failure::new("it is not an OpList").with_hint("scripts/dump_ops.py writes one")
    })
}

impl Targets<'_> {
    /// Whether the file goes to a type of its own type's name.
    pub fn keep_type(&self) -> bool {
        self.target_type.is_none()
    }

    /// The schema that `--target` names.
    pub fn schema(&self, name: &Path) -> Result<Schema> {
        match named_release(name)? {
            Some(release) => self.with_own_types(&release),
            None => {
                // Apart from the release that supplied its imports, whose ops are not the target's.
                let source = self.input.schema.imports.release_or_source(name, None)?;
                Ok(Schema::from_descriptor_set(source.to_descriptor_set())?
                    .with_limits(self.input.limits.limits()?))
            }
        }
    }

    /// The release, under the `--schema` sources if the file's type is theirs and not TensorFlow's.
    pub fn with_own_types(&self, release: &Schema) -> Result<Schema> {
        let name = self.target_type.unwrap_or(self.ty.full_name());
        let is_tensorflows = || {
            Schema::releases()
                .flat_map(Schema::tensorflow)
                .any(|it| it.message(name).is_ok())
        };
        let schema = if release.message(name).is_ok() || is_tensorflows() {
            release.clone()
        } else {
            self.input.schema.layered_over(release)?
        };
        Ok(schema.with_limits(self.input.limits.limits()?))
    }

    pub fn target(&self, schema: &Schema) -> Result<Target> {
        let target = Target::new(schema).reads_names(self.reads_names);
        let target = self.op_lists.iter().try_fold(target, Target::with_ops)?;
        Ok(self
            .target_type
            .into_iter()
            .try_fold(target, Target::with_type)?)
    }
}

/// A line for each distinct finding, with its first place and how many it has.
pub fn finding_lines(report: &Report) -> Vec<String> {
    let line = |(first, count): (&Finding, usize)| {
        let node = first.node().map(|name| format!("node {}", printable(name)));
        let more = (count > 1).then(|| format!("and {} more", grouped(count as u64 - 1)));
        let details: Vec<_> = node.into_iter().chain(more).collect();
        if details.is_empty() {
            first.to_string()
        } else {
            format!("{first} ({})", details.join(" "))
        }
    };
    report.grouped().into_iter().map(line).collect()
}
