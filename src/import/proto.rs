//! Compiles `.proto` files with protox. Imports that are not among them come from the schema so
//! far.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bytes::Bytes;
use miette::Diagnostic;
use protox::Compiler;
use protox::file::{File as ProtoxFile, FileResolver, GoogleFileResolver};

use super::locate::{ProtoFile, locate};
use super::{about_path, invalid};
use crate::error::{Excerpt, Printable};
use crate::schema::{File, split_descriptor_set};
use crate::{Error, Result, SchemaBuilder};

/// The descriptors of `protos`, and of their imports that are `.proto` files too.
pub(super) fn compile_files(
    protos: &[&ProtoFile],
    include_dirs: &[PathBuf],
    known: &SchemaBuilder,
) -> Result<Vec<File>> {
    let resolver = Resolver::new(locate(protos, include_dirs)?, known);
    let mut files = Vec::new();
    let mut compiler = Compiler::with_file_resolver(resolver.clone());
    for name in resolver.parsed.keys() {
        // One compiler cannot hold a type twice, as when a file redefines what another imports from
        // the base. So a failure only counts in a fresh one, and layering settles the clash.
        if open(&mut compiler, name, error_in_file).is_err() {
            let mut fresh = Compiler::with_file_resolver(resolver.clone());
            open(&mut fresh, name, error_in_file)?;
            files.extend(descriptors(&compiler)?);
            compiler = fresh;
        }
    }
    files.extend(descriptors(&compiler)?);
    Ok(files)
}

/// The descriptor of a `.proto` file that is not on disk.
pub(super) fn compile_string(name: &str, source: &str, known: &SchemaBuilder) -> Result<Vec<File>> {
    let source = source.trim_start_matches(BYTE_ORDER_MARK);
    let explain = |cause: &protox::Error| error_in_string(cause, name, source);
    let file = parse(name, Path::new(name), source, explain)?;
    let resolver = Resolver::new(BTreeMap::from([(name.to_owned(), file)]), known);
    let mut compiler = Compiler::with_file_resolver(resolver);
    open(&mut compiler, name, explain)?;
    descriptors(&compiler)
}

const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// Parses the content of the file at `path`, which goes by `name`.
pub(super) fn parse_file(name: &str, path: &Path, source: &[u8]) -> Result<ProtoxFile> {
    // protoc lets comments be in any encoding.
    let source = String::from_utf8_lossy(source);
    let source = source.trim_start_matches(BYTE_ORDER_MARK);
    parse(name, path, source, error_in_file)
}

fn parse(
    name: &str,
    path: &Path,
    source: &str,
    explain: impl Fn(&protox::Error) -> Error,
) -> Result<ProtoxFile> {
    const PROBLEM: &str = "a .proto file that declares an edition cannot be compiled here";
    const HINT: &str = "run `protoc --include_imports --descriptor_set_out=schema.binpb \
                        FILE.proto`, and load schema.binpb";
    match ProtoxFile::from_source(name, source) {
        Ok(file) => Ok(file),
        Err(_) if source.lines().any(declares_edition) => {
            Err(about_path(path)(invalid(PROBLEM)).with_hint(HINT))
        }
        Err(cause) => Err(explain(&cause)),
    }
}

fn declares_edition(line: &str) -> bool {
    let rest = line.trim().strip_prefix("edition");
    rest.is_some_and(|rest| rest.trim().starts_with('='))
}

fn open(
    compiler: &mut Compiler,
    name: &str,
    explain: impl Fn(&protox::Error) -> Error,
) -> Result<()> {
    // protox's descriptor pool panics on some odd options.
    match catch_unwind(AssertUnwindSafe(|| compiler.open_file(name).map(drop))) {
        Ok(Ok(())) => Ok(()),
        Ok(Err(cause)) => Err(explain(&cause)),
        Err(_) => Err(invalid(format!("{} cannot be compiled", Printable(name)))),
    }
}

/// The files that `compiler` was asked to open, without their imports.
fn descriptors(compiler: &Compiler) -> Result<Vec<File>> {
    let set = Bytes::from(compiler.encode_file_descriptor_set());
    let files = split_descriptor_set(&set)?;
    files.into_iter().map(File::new).collect()
}

fn error_in_file(cause: &protox::Error) -> Error {
    // protox puts the file, line and column in the `Debug` form only.
    let error = invalid(Printable(&format!("{cause:?}")).to_string());
    if cause.is_file_not_found() {
        return error.with_hint("add the folder that it is relative to as an include folder (-I)");
    }
    match cause.file() {
        Some(file) if is_at_end(cause) => error.about_file(file),
        _ => error,
    }
}

/// protox gives no place for a file that ends too early.
fn is_at_end(cause: &protox::Error) -> bool {
    cause.is_parse() && cause.labels().into_iter().flatten().next().is_none()
}

fn error_in_string(cause: &protox::Error, name: &str, source: &str) -> Error {
    let file = cause.file().unwrap_or(name);
    let mut error = invalid(Printable(&cause.to_string()).to_string()).in_file(file);
    if is_at_end(cause) {
        let end = source.trim_end().len();
        error = error.with_excerpt(Excerpt::new(source.as_bytes(), end..end));
    } else if file == name {
        // The fault comes last, after a related place such as an earlier definition.
        let mut places: Vec<_> = cause.labels().into_iter().flatten().collect();
        places.sort_by_key(|place| std::cmp::Reverse(place.offset()));
        for (index, place) in places.iter().enumerate() {
            let span = place.offset()..place.offset() + place.len();
            let mut excerpt = Excerpt::new(source.as_bytes(), span);
            if index > 0
                && let Some(label) = place.label()
            {
                excerpt = excerpt.labelled(Printable(label).to_string());
            }
            error = error.with_excerpt(excerpt);
        }
    }
    if cause.is_file_not_found() {
        error = error.with_hint("add that file, or a base that has it, before this one");
    }
    error
}

/// Gives protox the files that it asks for.
#[derive(Clone)]
struct Resolver {
    /// The files to compile, by name.
    parsed: Rc<BTreeMap<String, ProtoxFile>>,
    /// The schema so far.
    known: Rc<SchemaBuilder>,
}

impl Resolver {
    fn new(parsed: BTreeMap<String, ProtoxFile>, known: &SchemaBuilder) -> Self {
        Self {
            parsed: Rc::new(parsed),
            known: Rc::new(known.clone()),
        }
    }
}

impl FileResolver for Resolver {
    fn open_file(&self, name: &str) -> Result<ProtoxFile, protox::Error> {
        if let Some(file) = self.parsed.get(name) {
            return Ok(file.clone());
        }
        if let Ok(well_known) = GoogleFileResolver::new().open_file(name) {
            return Ok(well_known);
        }
        match self.known.importable(name) {
            Some(descriptor) => Ok(descriptor.into()),
            None => Err(protox::Error::file_not_found(name)),
        }
    }
}
