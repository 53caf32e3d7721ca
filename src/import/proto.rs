//! Compiles `.proto` files with protox, taking the imports that are not on disk from the schema so far.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use bytes::Bytes;
use protox::Compiler;
use protox::file::{File as ProtoxFile, FileResolver, GoogleFileResolver};

use super::{about_path, invalid};
use crate::error::Printable;
use crate::schema::{File, split_descriptor_set};
use crate::{Error, Result, SchemaBuilder};

/// A `.proto` file, and the folder that its name is relative to if nothing says otherwise.
pub(super) struct ProtoFile {
    pub path: PathBuf,
    pub default_root: PathBuf,
    /// Its content, if that has been read: a pipe gives it only once.
    pub source: Option<Vec<u8>>,
}

/// The descriptors of `protos`, and of their imports that are `.proto` files too.
pub(super) fn compile(
    protos: &[&ProtoFile],
    include_dirs: &[PathBuf],
    known: &SchemaBuilder,
) -> Result<Vec<File>> {
    let on_disk = locate(protos, include_dirs)?;
    let resolver = Resolver(Rc::new((on_disk, known.clone())));
    let on_disk = &resolver.0.0;

    let mut files = Vec::new();
    let mut take_files = |compiler: &Compiler| {
        for bytes in split_descriptor_set(&Bytes::from(compiler.encode_file_descriptor_set()))? {
            files.push(File::new(bytes)?);
        }
        Ok::<_, Error>(())
    };
    let mut compiler = Compiler::with_file_resolver(resolver.clone());
    for name in on_disk.keys().collect::<BTreeSet<_>>() {
        // One compiler cannot hold a type twice, as when a file redefines what another imports from
        // the base. So a failure only counts in a fresh one, and layering settles the clash.
        if open(&mut compiler, name).is_err() {
            let mut fresh = Compiler::with_file_resolver(resolver.clone());
            open(&mut fresh, name)?;
            take_files(&std::mem::replace(&mut compiler, fresh))?;
        }
    }
    take_files(&compiler)?;
    Ok(files)
}

fn open(compiler: &mut Compiler, name: &str) -> Result<()> {
    // protox's descriptor pool panics on some odd options.
    match catch_unwind(AssertUnwindSafe(|| compiler.open_file(name).map(drop))) {
        Ok(Ok(())) => Ok(()),
        Ok(Err(cause)) if cause.is_file_not_found() => Err(compile_error(&cause)
            .with_hint("add the folder that it is relative to as an include folder (-I)")),
        Ok(Err(cause)) => Err(compile_error(&cause)),
        Err(_) => Err(invalid(format!("{} cannot be compiled", Printable(name)))),
    }
}

/// protox puts the file, line and column in the `Debug` form only.
fn compile_error(cause: &protox::Error) -> Error {
    invalid(Printable(&format!("{cause:?}")).to_string())
}

/// The parsed files by the names that they go by: `protos`, and all that they import from disk.
///
/// An import is looked for in `include_dirs`, then in each folder above the importing file. A file
/// goes by the name that it is imported under; else by its path from a folder that served an import.
fn locate(protos: &[&ProtoFile], include_dirs: &[PathBuf]) -> Result<HashMap<String, ProtoxFile>> {
    let absolute = |path: &PathBuf| {
        std::path::absolute(path)
            .map_err(Error::from)
            .map_err(about_path(path))
    };
    let canonical = |path: &PathBuf| {
        fs::canonicalize(path)
            .map_err(Error::from)
            .map_err(about_path(path))
    };
    let mut roots = include_dirs
        .iter()
        .map(canonical)
        .collect::<Result<Vec<_>>>()?;
    let (mut given, mut sources) = (Vec::new(), HashMap::new());
    for ProtoFile {
        path,
        default_root,
        source,
    } in protos
    {
        // Only the folder is resolved, so that a link keeps its own name.
        let file_name = path.file_name().unwrap_or_default();
        let folder = canonical(&absolute(path)?.with_file_name(""))?;
        given.push((folder.join(file_name), canonical(default_root)?));
        sources.extend(
            source
                .as_ref()
                .map(|source| (folder.join(file_name), source)),
        );
    }
    let parse = |name: &str, path: &Path| match sources.get(path) {
        Some(source) => parse(name, path, source),
        None => parse(
            name,
            path,
            &fs::read(path)
                .map_err(Error::from)
                .map_err(about_path(path))?,
        ),
    };

    let mut paths: HashMap<String, PathBuf> = HashMap::new();
    let mut pending: Vec<PathBuf> = given.iter().map(|(path, _)| path.clone()).collect();
    while let Some(path) = pending.pop() {
        for import in &parse(&path.to_string_lossy(), &path)?
            .file_descriptor_proto()
            .dependency
        {
            let is_relative = Path::new(import)
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            let mut folders = roots
                .iter()
                .map(PathBuf::as_path)
                .chain(path.ancestors().skip(1));
            if is_relative
                && !paths.contains_key(import)
                && let Some(root) = folders
                    .find(|folder| folder.join(import).is_file())
                    .map(Path::to_owned)
            {
                paths.insert(import.clone(), root.join(import));
                pending.push(root.join(import));
                if !roots.contains(&root) {
                    roots.push(root);
                }
            }
        }
    }
    for (path, default_root) in given {
        if paths.values().any(|named| *named == path) {
            continue;
        }
        let relative = roots
            .iter()
            .chain([&default_root])
            .find_map(|root| path.strip_prefix(root).ok());
        let parts: Vec<_> = relative
            .unwrap_or(&path)
            .iter()
            .map(|part| part.to_string_lossy())
            .collect();
        if let Some(other) = paths.insert(parts.join("/"), path.clone()) {
            let clash = format!(
                "its name clashes with that of {}",
                Printable(&other.to_string_lossy())
            );
            let hint = "add a folder above both as an include folder (-I)";
            return Err(about_path(&path)(invalid(clash).with_hint(hint)));
        }
    }
    paths
        .into_iter()
        .map(|(name, path)| Ok((name.clone(), parse(&name, &path)?)))
        .collect()
}

fn parse(name: &str, path: &Path, source: &[u8]) -> Result<ProtoxFile> {
    // protoc lets comments be in any encoding.
    let source = String::from_utf8_lossy(source);
    let source = source.trim_start_matches('\u{feff}');
    ProtoxFile::from_source(name, source).map_err(|cause| {
        let declares_edition =
            |line: &str| line.trim().strip_prefix("edition").is_some_and(|rest| rest.trim().starts_with('='));
        if !source.lines().any(declares_edition) {
            return compile_error(&cause);
        }
        about_path(path)(invalid("a .proto file that declares an edition cannot be compiled here")).with_hint(
            "run `protoc --include_imports --descriptor_set_out=schema.binpb FILE.proto`, and load schema.binpb",
        )
    })
}

/// The files on disk, and the schema so far.
#[derive(Clone)]
struct Resolver(Rc<(HashMap<String, ProtoxFile>, SchemaBuilder)>);

impl FileResolver for Resolver {
    fn open_file(&self, name: &str) -> Result<ProtoxFile, protox::Error> {
        let (on_disk, known) = &*self.0;
        if let Some(file) = on_disk.get(name) {
            return Ok(file.clone());
        }
        GoogleFileResolver::new()
            .open_file(name)
            .or_else(|missing| Ok(known.importable(name).ok_or(missing)?.into()))
    }
}
