//! The flags that choose a schema and its limits.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use tfproto::{Limits, Schema, SchemaBuilder};

use crate::failure::Result;

/// Whether sources, built with just their imports, are a release of TensorFlow rather than a part of one.
fn is_whole_release(sources: &Schema) -> bool {
    let core_types = [
        "SavedModel",
        "Event",
        "Example",
        "ConfigProto",
        "CheckpointState",
    ];
    let has = |name: &&&str| sources.message(&format!("tensorflow.{name}")).is_ok();
    sources.release().is_none() && core_types.iter().filter(has).count() >= core_types.len() - 1
}

/// Whether sources, built with just their imports, have their own form of a type of `release`.
fn redefines(sources: &Schema, release: &Schema) -> bool {
    sources
        .messages()
        .filter(|own| !own.file_name().starts_with("google/protobuf/"))
        .any(|own| {
            let bundled = release
                .message(own.full_name())
                .ok()
                .filter(|it| it.full_name() == own.full_name());
            bundled.is_some_and(|bundled| bundled.file_descriptor() != own.file_descriptor())
        })
}

/// Where the imports of schema sources come from.
#[derive(clap::Args)]
#[command(next_help_heading = "Schema")]
pub struct ImportArgs {
    /// The TensorFlow release, such as 2.15 [default: the latest, or the newest that reads the file wholly]
    #[arg(long, value_name = "RELEASE")]
    tf: Option<String>,
    /// A folder that the imports of .proto files are relative to; repeatable
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    include_dirs: Vec<PathBuf>,
}

impl ImportArgs {
    /// The release that `--tf` names, or the latest.
    pub fn release(&self) -> Result<Schema> {
        Ok(self
            .tf
            .as_deref()
            .map_or_else(|| Ok(Schema::latest()), Schema::tensorflow)?)
    }

    /// A builder of `sources` and what they import from `release`.
    pub fn builder(&self, sources: &[PathBuf], release: &Schema) -> Result<SchemaBuilder> {
        Ok(Schema::builder()
            .imports_from(release)
            .add_sources(sources, &self.include_dirs)?)
    }

    /// The schema that an argument names. A source that is less than a whole release
    /// is layered over `--tf` or `whole`; without `whole` it comes with just those imports.
    pub fn release_or_source(&self, argument: &Path, whole: Option<&Schema>) -> Result<Schema> {
        if let Some(release) = named_release(argument)? {
            return Ok(release);
        }
        let base = whole
            .filter(|_| self.tf.is_none())
            .cloned()
            .map_or_else(|| self.release(), Ok)?;
        let builder = self.builder(&[argument.to_owned()], &base)?;
        let alone = builder.clone().build()?;
        Ok(if whole.is_some() && !is_whole_release(&alone) {
            builder.base(&base).build()?
        } else {
            alone
        })
    }
}

/// The release that an argument names, if it looks like a version and is no file's name.
pub fn named_release(argument: &Path) -> Result<Option<Schema>> {
    let is_version = |text: &&str| {
        text.split('.')
            .take(2)
            .all(|part| part.parse::<u32>().is_ok())
    };
    let version = argument
        .to_str()
        .filter(is_version)
        .filter(|text| !text.contains('/') && !argument.is_file());
    Ok(version.map(Schema::tensorflow).transpose()?)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Schema")]
pub struct SchemaArgs {
    /// Types to layer over the release: a descriptor set, wheel, package folder, .proto file or folder,
    /// _pb2.py, .pb.go or .pb.cc; repeatable [env: TFPROTO_SCHEMA, a list like PATH]
    #[arg(long = "schema", value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    pub imports: ImportArgs,
    /// Reading a wheel takes long enough to do it only once.
    #[arg(skip)]
    loaded: OnceCell<Loaded>,
}

struct Loaded {
    newest: Schema,
    sources: Sources,
    /// The other releases that may have written a file, newest first, each with its schema once that is built.
    older: Vec<(&'static str, OnceCell<Option<Schema>>)>,
}

enum Sources {
    None,
    Layer(SchemaBuilder),
    /// A whole release, which is not mixed with another unless `--tf` asks for that.
    Whole(Schema),
}

impl Sources {
    fn over(&self, release: &Schema) -> Result<Schema> {
        Ok(match self {
            Self::None => release.clone(),
            Self::Layer(builder) => builder.clone().base(release).build()?,
            Self::Whole(schema) => schema.clone(),
        })
    }
}

impl SchemaArgs {
    fn sources(&self) -> Vec<PathBuf> {
        match std::env::var_os("TFPROTO_SCHEMA").filter(|_| self.sources.is_empty()) {
            Some(list) => std::env::split_paths(&list)
                .filter(|path| !path.as_os_str().is_empty())
                .collect(),
            None => self.sources.clone(),
        }
    }

    /// Whether the flags ask for one schema, and leave no choice among releases.
    pub fn is_pinned(&self) -> Result<bool> {
        Ok(self.loaded()?.older.is_empty())
    }

    /// The schema that the flags name; without any, the latest release.
    pub fn load(&self) -> Result<Schema> {
        Ok(self.loaded()?.newest.clone())
    }

    fn loaded(&self) -> Result<&Loaded> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let (sources, release) = (self.sources(), self.imports.release()?);
        let builder = (!sources.is_empty())
            .then(|| self.imports.builder(&sources, &release))
            .transpose()?;
        let alone = builder
            .clone()
            .filter(|_| self.imports.tf.is_none())
            .map(SchemaBuilder::build)
            .transpose()?;
        let only_adds = |alone: &Schema| !is_whole_release(alone) && !redefines(alone, &release);
        let is_open = self.imports.tf.is_none() && alone.as_ref().is_none_or(only_adds);
        let sources = match (alone.filter(is_whole_release), builder) {
            (Some(whole), _) => Sources::Whole(whole),
            (None, builder) => builder.map_or(Sources::None, Sources::Layer),
        };
        let older = Schema::releases()
            .rev()
            .skip(1)
            .filter(|_| is_open)
            .map(|it| (it, OnceCell::new()))
            .collect();
        let loaded = Loaded {
            newest: sources.over(&release)?,
            sources,
            older,
        };
        Ok(self.loaded.get_or_init(|| loaded))
    }

    /// The sources over `release`.
    pub fn layered_over(&self, release: &Schema) -> Result<Schema> {
        self.loaded()?.sources.over(release)
    }

    /// The sources and just what they import; without any, the release.
    pub fn load_sources_alone(&self) -> Result<Schema> {
        let (sources, release) = (self.sources(), self.imports.release()?);
        Ok(if sources.is_empty() {
            release
        } else {
            self.imports.builder(&sources, &release)?.build()?
        })
    }

    /// The schemas to try a file with, the likeliest first. Each is loaded when it is reached.
    pub fn candidates(&self) -> Result<impl Iterator<Item = Schema>> {
        let loaded = self.loaded()?;
        let build = |version| loaded.sources.over(&Schema::tensorflow(version).ok()?).ok();
        let older = loaded
            .older
            .iter()
            .filter_map(move |(version, schema)| schema.get_or_init(|| build(version)).clone());
        Ok(std::iter::once(loaded.newest.clone()).chain(older))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// How many levels deep messages may nest; 200 at most
    #[arg(long, value_name = "N", value_parser = parse_depth, default_value_t = Limits::new().max_depth())]
    max_depth: usize,
    /// The size of the largest message or record, also after decompression
    #[arg(long, value_name = "BYTES", default_value_t = Limits::new().max_size())]
    max_size: usize,
}

impl LimitArgs {
    pub fn limits(&self) -> Result<Limits> {
        Ok(Limits::new()
            .with_max_depth(self.max_depth)?
            .with_max_size(self.max_size)?)
    }
}

/// Whoever asks for more than the ceiling wants as much as can be had, which may well be enough.
fn parse_depth(text: &str) -> Result<usize, std::num::ParseIntError> {
    let depth: usize = text.parse()?;
    if depth > Limits::DEPTH_CEILING {
        crate::terminal::report::note(format!(
            "--max-depth is lowered to its ceiling of {}",
            Limits::DEPTH_CEILING
        ));
    }
    Ok(depth.min(Limits::DEPTH_CEILING))
}
