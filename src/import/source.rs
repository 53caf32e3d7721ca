//! Detects what a schema source is, by its content where that is enough, and reads what it holds.

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;

use bytes::Bytes;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::locate::ProtoFile;
use super::{about_path, generated, gunzip, invalid, read_bounded};
use crate::error::Printable;
use crate::schema::{File, split_descriptor_set};
use crate::{Error, Result};

const PYTHON_ENDING: &str = "_pb2.py";
const GENERATED_ENDINGS: [&str; 3] = [PYTHON_ENDING, ".pb.go", ".pb.cc"];
const KINDS: &str = "a schema source is a descriptor set, a wheel, a package folder, \
                     a .proto file or folder, or protoc's _pb2.py, .pb.go or .pb.cc";

/// What one source holds.
#[derive(Default)]
pub(super) struct Contents {
    pub descriptors: Vec<File>,
    /// `.proto` files, which can be compiled only once their imports are at hand.
    pub protos: Vec<ProtoFile>,
    /// The `.proto` files that have generated code beside them.
    pub originals: Vec<ProtoFile>,
    /// The descriptors in that code, which may predate an edit of its source.
    pub derived: Vec<File>,
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self> {
        let mut contents = Self::default();
        if path.is_dir() {
            // Before 2.2, TensorFlow's package was a stub with all of its content next door.
            let core = path.with_file_name("tensorflow_core");
            let is_stub = path.ends_with("tensorflow") && core.is_dir();
            contents.add_folder(if is_stub { &core } else { path })?;
        } else {
            contents.add_file(path).map_err(about_path(path))?;
        }
        if contents.is_empty() {
            let hint = match path.extension() {
                Some(extension) if extension == "h" => {
                    "a C++ header has none: give the .pb.cc that goes with it"
                }
                _ => KINDS,
            };
            let error = invalid("it holds no descriptor").with_hint(hint);
            return Err(about_path(path)(error));
        }
        Ok(contents)
    }

    fn is_empty(&self) -> bool {
        self.descriptors.is_empty() && self.protos.is_empty() && self.originals.is_empty()
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut file = fs::File::open(path)?;
        let mut magic = Vec::new();
        file.by_ref().take(4).read_to_end(&mut magic)?;
        if magic == b"PK\x03\x04" {
            return self.add_wheel(file);
        }
        let bytes = gunzip(read_bounded(magic.chain(file))?)?;
        if is_binary(&bytes) {
            let files =
                split_descriptor_set(&bytes.into()).map_err(|error| error.with_hint(KINDS))?;
            return files.into_iter().try_for_each(|file| self.add(file));
        }
        let is_named_proto = has_ending(path, ".proto");
        if !is_named_proto {
            self.add_generated(&bytes)?;
        }
        if self.descriptors.is_empty() && (is_named_proto || looks_like_proto(&bytes)) {
            let default_root = std::path::absolute(path)?.with_file_name("");
            self.protos.push(ProtoFile {
                path: path.to_owned(),
                default_root,
                source: Some(bytes),
            });
        }
        Ok(())
    }

    fn add_wheel(&mut self, file: impl Read + Seek) -> Result<()> {
        let damaged = |cause| invalid(format!("the wheel cannot be read: {cause}"));
        let mut wheel = ZipArchive::new(std::io::BufReader::new(file)).map_err(damaged)?;
        for index in 0..wheel.len() {
            let name = wheel.name_for_index(index).transpose().map_err(damaged)?;
            let name = name.unwrap_or_default().into_owned();
            if !name.ends_with(PYTHON_ENDING) {
                continue;
            }
            let about_entry = |error: Error| error.about(Printable(&name));
            let entry = wheel.by_index(index).map_err(damaged);
            let source = entry.and_then(read_bounded).map_err(about_entry)?;
            self.add_generated(&source).map_err(about_entry)?;
        }
        self.sort();
        Ok(())
    }

    /// Takes all generated code and all `.proto` files, and pairs those that belong together.
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let is_hidden =
            |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        let entries = WalkDir::new(folder)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        for entry in entries.filter_entry(|entry| !is_hidden(entry) && !is_foreign(entry.path())) {
            let path = entry.map_err(std::io::Error::from)?.into_path();
            let is_generated = GENERATED_ENDINGS
                .iter()
                .any(|ending| has_ending(&path, ending));
            if is_generated && path.is_file() {
                let source = fs::read(&path).map_err(|cause| about_path(&path)(cause.into()))?;
                self.add_generated(&source).map_err(about_path(&path))?;
            } else if has_ending(&path, ".proto") && path.is_file() {
                self.protos.push(ProtoFile {
                    path,
                    default_root: folder.to_owned(),
                    source: None,
                });
            }
        }
        self.pair_with_generated_code(folder);
        self.sort();
        Ok(())
    }

    /// Moves each `.proto` file that has generated code to `originals`, and that code to `derived`.
    fn pair_with_generated_code(&mut self, folder: &Path) {
        for proto in std::mem::take(&mut self.protos) {
            // A descriptor is named by the end of its source's path.
            let names = self.descriptors.iter().map(|file| &file.name);
            let matching = names.filter(|name| proto.path.ends_with(name));
            let Some(name) = matching.max_by_key(|name| name.len()).cloned() else {
                self.protos.push(proto);
                continue;
            };
            let levels = Path::new(&name).components().count();
            let root = proto.path.ancestors().nth(levels).unwrap_or(folder);
            self.originals.push(ProtoFile {
                // The root may be the empty path, which is no folder to the system.
                default_root: Path::new(".").join(root),
                ..proto
            });
            let generated = self.descriptors.extract_if(.., |file| file.name == name);
            self.derived.extend(generated);
        }
    }

    /// Makes the result the same for a wheel and for its installed form.
    fn sort(&mut self) {
        self.descriptors.sort_by(|a, b| a.name.cmp(&b.name));
    }

    fn add_generated(&mut self, source: &[u8]) -> Result<()> {
        for descriptor in generated::descriptors(source)? {
            self.add(descriptor.into())?;
        }
        Ok(())
    }

    fn add(&mut self, bytes: Bytes) -> Result<()> {
        self.descriptors.push(File::new(bytes)?);
        Ok(())
    }
}

/// Protobuf's own files, which are supplied where they are imported, and a Python package's
/// `include` folder, which has the sources of its C++ dependencies.
fn is_foreign(path: &Path) -> bool {
    path.ends_with("google/protobuf")
        || (path.ends_with("include") && path.with_file_name("__init__.py").exists())
}

/// Every descriptor has a tag that is a control character, and no source code has one.
fn is_binary(bytes: &[u8]) -> bool {
    let is_tag = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    bytes.iter().take(4096).any(is_tag)
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.as_os_str()
        .as_encoded_bytes()
        .ends_with(ending.as_bytes())
}

fn looks_like_proto(source: &[u8]) -> bool {
    let starts = |line: &[u8]| {
        ["syntax", "edition", "message "]
            .iter()
            .any(|word| line.starts_with(word.as_bytes()))
    };
    source.split(|&byte| byte == b'\n').any(starts)
}
