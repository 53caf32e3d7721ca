//! The flags that choose a schema and its limits.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use tfproto::open::Schemas;
use tfproto::{Limits, MessageType, Schema, SchemaBuilder};

use super::store;
use crate::failure::Result;
use crate::terminal::destination::inputs;
use crate::terminal::report;

// Where the imports of schema sources come from.
#[derive(clap::Args)]
#[command(next_help_heading = "Schema")]
pub struct ImportArgs {
    /// The TensorFlow release, such as 2.15 [default: the latest, or the newest that reads the file entirely]
    #[arg(long, value_name = "RELEASE")]
    tf: Option<String>,
    /// A folder that the imports of .proto files are relative to; repeatable
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    include_dirs: Vec<PathBuf>,
}

impl ImportArgs {
    /// The release that `--tf` names, or the latest.
    pub fn release(&self) -> Result<Schema> {
        match &self.tf {
            Some(release) => store::find(release),
            None => Ok(Schema::latest()),
        }
    }

    /// Whether `--tf` is given.
    pub fn names_release(&self) -> bool {
        self.tf.is_some()
    }

    /// A builder of `sources` and what they import from `release`.
    pub fn builder(&self, sources: &[PathBuf], release: &Schema) -> Result<SchemaBuilder> {
        let mut builder = Schema::builder().imports_from(release);
        let mut paths = Vec::new();
        for source in sources {
            match added_name(source) {
                Some(name) => {
                    let set = store::find(name)?.to_descriptor_set();
                    builder = builder.add_descriptor_set(set)?;
                }
                None => paths.push(source),
            }
        }
        let builder = builder.add_sources(paths, &self.include_dirs)?;
        for warning in builder.warnings() {
            report::warning(&warning.clone().into());
        }
        Ok(builder)
    }

    /// The schema that an argument names. A source that is less than a whole release
    /// is layered over `--tf` or `whole`; without `whole` it comes with just those imports.
    pub fn release_or_source(&self, argument: &Path, whole: Option<&Schema>) -> Result<Schema> {
        if let Some(release) = named_release(argument)? {
            return Ok(release);
        }
        let base = match whole {
            Some(whole) if self.tf.is_none() => whole.clone(),
            _ => self.release()?,
        };
        let builder = self.builder(&[argument.to_owned()], &base)?;
        let alone = builder.clone().build()?;
        if whole.is_none() || Schemas::is_whole_release(&alone) {
            return Ok(alone);
        }
        Ok(builder.base(&base).build()?)
    }
}

/// The argument, if it is the name of an added schema and of no file.
fn added_name(argument: &Path) -> Option<&str> {
    let name = argument.to_str()?;
    (!argument.exists() && store::contains(name)).then_some(name)
}

/// The release or the added schema that an argument names, if it is no file's name.
pub fn named_release(argument: &Path) -> Result<Option<Schema>> {
    let Some(name) = argument.to_str() else {
        return Ok(None);
    };
    let is_version = |text: &str| {
        let mut major_and_minor = text.split('.').take(2);
        major_and_minor.all(|part| part.parse::<u32>().is_ok()) && !text.contains('/')
    };
    let is_release = if is_version(name) {
        !argument.is_file()
    } else {
        // These are also common names for a folder of .proto files.
        let is_tag = name.strip_prefix('v').is_some_and(is_version);
        (is_tag || name == "latest") && !argument.exists()
    };
    if !is_release && added_name(argument).is_none() {
        return Ok(None);
    }
    Ok(Some(store::find(name)?))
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
    loaded: OnceCell<Schemas>,
}

impl SchemaArgs {
    fn sources(&self) -> Vec<PathBuf> {
        if self.sources.is_empty()
            && let Some(list) = std::env::var_os("TFPROTO_SCHEMA")
        {
            let paths = std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty());
            return paths.inspect(|path| inputs::protect(path)).collect();
        }
        self.sources.clone()
    }

    /// The schemas to try a file with, the likeliest first.
    pub fn schemas(&self) -> Result<&Schemas> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let release = self.imports.release()?;
        let mut schemas = match self.imports.tf {
            Some(_) => Schemas::only(&release),
            None => Schemas::all(),
        };
        if let Some(store) = store::if_any() {
            schemas = schemas.with_store(store);
        }
        let sources = self.sources();
        if !sources.is_empty() {
            schemas = schemas.with_sources(self.imports.builder(&sources, &release)?)?;
        }
        Ok(self.loaded.get_or_init(|| schemas))
    }

    /// The schema that the flags name; without any, the latest release.
    pub fn load(&self) -> Result<Schema> {
        Ok(self.schemas()?.newest().clone())
    }

    /// The type of this name, from the newest schema that has it, with a note if that is an old
    /// release or an added schema.
    pub fn message(&self, name: &str, limits: Limits) -> Result<MessageType> {
        let schemas = self.schemas()?;
        let ty = schemas.message(name)?;
        let schema = ty.schema();
        if schema != schemas.newest() && schema.companion().is_none() {
            report::note(match schema.added_name() {
                Some(added) => format!("using the added schema {added}, which has {ty}"),
                None => format!("using {schema}, the newest release that has {ty}"),
            });
        }
        Ok(schema.with_limits(limits).message(ty.full_name())?)
    }

    /// The sources and just what they import; without any, the release.
    pub fn load_sources_alone(&self) -> Result<Schema> {
        let sources = self.sources();
        let release = self.imports.release()?;
        if sources.is_empty() {
            return Ok(release);
        }
        Ok(self.imports.builder(&sources, &release)?.build()?)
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
        report::note(format!(
            "--max-depth is lowered to its ceiling of {}",
            Limits::DEPTH_CEILING
        ));
    }
    Ok(depth.min(Limits::DEPTH_CEILING))
}
