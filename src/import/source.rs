//! Tells what a schema source is, by its content where that can tell, and reads what it holds.

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;

use bytes::Bytes;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::proto::ProtoFile;
use super::{about_path, generated, gunzip, invalid, read_bounded};
use crate::error::Printable;
use crate::schema::{File, split_descriptor_set};
use crate::{Error, Result};

const PYTHON_ENDING: &str = "_pb2.py";
const GENERATED_ENDINGS: [&str; 3] = [PYTHON_ENDING, ".pb.go", ".pb.cc"];
const KINDS: &str = "a schema source is a descriptor set, a wheel, a package folder, a .proto file or folder, \
                     or protoc's _pb2.py, .pb.go or .pb.cc";

/// What one source holds.
#[derive(Default)]
pub(super) struct Contents {
    pub descriptors: Vec<File>,
    /// `.proto` files, which can be compiled only once their imports are at hand.
    pub protos: Vec<ProtoFile>,
    /// More `.proto` files, and the descriptors that were generated from those, perhaps before an edit.
    pub originals: Vec<ProtoFile>,
    pub derived: Vec<File>,
}

impl Contents {
    pub fn read(path: &Path) -> Result<Self> {
        let mut contents = Self::default();
        if path.is_dir() {
            // Before 2.2, TensorFlow's package was a stub with all of its content next door.
            let core = path.with_file_name("tensorflow_core");
            contents.add_folder(if path.ends_with("tensorflow") && core.is_dir() {
                &core
            } else {
                path
            })?;
        } else {
            contents.add_file(path).map_err(about_path(path))?;
        }
        if contents.descriptors.is_empty()
            && contents.protos.is_empty()
            && contents.originals.is_empty()
        {
            let hint = match path.extension() {
                Some(extension) if extension == "h" => {
                    "a C++ header has none: give the .pb.cc that goes with it"
                }
                _ => KINDS,
            };
            return Err(about_path(path)(
                invalid("it holds no descriptor").with_hint(hint),
            ));
        }
        Ok(contents)
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut file = fs::File::open(path)?;
        let mut magic = Vec::new();
        file.by_ref().take(4).read_to_end(&mut magic)?;
        if magic == b"PK\x03\x04" {
            return self.add_wheel(file);
        }
        let bytes = gunzip(read_bounded(magic.chain(file))?)?;
        // Every descriptor has a tag that is a control character, and no source code has one.
        if bytes
            .iter()
            .take(4096)
            .any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
        {
            let files =
                split_descriptor_set(&bytes.into()).map_err(|error| error.with_hint(KINDS))?;
            return files.into_iter().try_for_each(|file| self.add(file));
        }
        if !has_ending(path, ".proto") {
            self.add_generated(&bytes)?;
        }
        if self.descriptors.is_empty() && (has_ending(path, ".proto") || looks_like_proto(&bytes)) {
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
            let name = wheel
                .name_for_index(index)
                .transpose()
                .map_err(damaged)?
                .unwrap_or_default()
                .into_owned();
            if name.ends_with(PYTHON_ENDING) {
                let source = wheel
                    .by_index(index)
                    .map_err(damaged)
                    .and_then(read_bounded);
                source
                    .and_then(|source| self.add_generated(&source))
                    .map_err(|error| error.about(Printable(&name)))?;
            }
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
            let path = entry
                .map_err(|cause| Error::from(std::io::Error::from(cause)))?
                .into_path();
            if GENERATED_ENDINGS
                .iter()
                .any(|ending| has_ending(&path, ending))
                && path.is_file()
            {
                let source = fs::read(&path).map_err(Error::from);
                source
                    .and_then(|source| self.add_generated(&source))
                    .map_err(about_path(&path))?;
            } else if has_ending(&path, ".proto") && path.is_file() {
                self.protos.push(ProtoFile {
                    path,
                    default_root: folder.to_owned(),
                    source: None,
                });
            }
        }
        for proto in std::mem::take(&mut self.protos) {
            let names = self
                .descriptors
                .iter()
                .map(|file| &file.name)
                .filter(|name| proto.path.ends_with(name));
            let Some(name) = names.max_by_key(|name| name.len()).cloned() else {
                self.protos.push(proto);
                continue;
            };
            let root = proto
                .path
                .ancestors()
                .nth(Path::new(&name).components().count());
            self.originals.push(ProtoFile {
                default_root: Path::new(".").join(root.unwrap_or(folder)),
                ..proto
            });
            self.derived
                .extend(self.descriptors.extract_if(.., |file| file.name == name));
        }
        self.sort();
        Ok(())
    }

    /// Makes the result the same for a wheel and for its installed form.
    fn sort(&mut self) {
        self.descriptors.sort_by(|a, b| a.name.cmp(&b.name));
    }

    fn add_generated(&mut self, source: &[u8]) -> Result<()> {
        generated::descriptors(source)?
            .into_iter()
            .try_for_each(|bytes| self.add(bytes.into()))
    }

    fn add(&mut self, bytes: Bytes) -> Result<()> {
        self.descriptors.push(File::new(bytes)?);
        Ok(())
    }
}

/// Protobuf's own files, which are supplied where they are imported, and a Python package's `include`
/// folder, which has the sources of its C++ dependencies.
fn is_foreign(path: &Path) -> bool {
    path.ends_with("google/protobuf")
        || (path.ends_with("include") && path.with_file_name("__init__.py").exists())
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
