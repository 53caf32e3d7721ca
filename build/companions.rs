//! Packs each schema in `descriptors/companions/` into a deflated blob of its own, and writes the
//! table that `src/schema/companion.rs` finds them by.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;

use flate2::{Compression, write::DeflateEncoder};
use prost::Message;

use crate::Result;
use crate::releases::{FileDescriptorSet, Release, file_name};

pub const FOLDER: &str = "companions";

pub fn write(descriptors: &Path, releases: &[Release], out_dir: &Path) -> Result<()> {
    let folder = descriptors.join(FOLDER);
    let provenance = fs::read_to_string(folder.join("provenance.tsv"))?;
    let rows: Vec<&str> = provenance.lines().skip(1).collect();
    let tensorflow_files = tensorflow_files(releases)?;

    let mut table = format!("pub(super) const COUNT: usize = {};\n", rows.len());
    table.push_str("static COMPANIONS: [Companion; COUNT] = [\n");
    for (place, row) in rows.into_iter().enumerate() {
        let columns: Vec<&str> = row.split('\t').collect();
        let [name, version, packages, ..] = columns[..] else {
            return Err(format!("a companion's provenance lacks columns: {row}").into());
        };
        let packages: Vec<&str> = packages.split(',').collect();

        let stored = fs::read(folder.join(format!("{name}.binpb")))?;
        let set = without_files(&stored, &tensorflow_files)?;
        let mut deflater = DeflateEncoder::new(Vec::new(), Compression::best());
        deflater.write_all(&set)?;
        let blob = format!("{name}.deflate");
        fs::write(out_dir.join(&blob), deflater.finish()?)?;

        let pack = format!("Pack::deflated(include_bytes!({blob:?}), {})", set.len());
        writeln!(
            table,
            "    Companion::new({place}, {name:?}, {version:?}, &{packages:?}, {pack}),"
        )?;
    }
    table.push_str("];\n");
    fs::write(out_dir.join("companions.rs"), table)?;
    Ok(())
}

/// The names of the files that a companion gets from whichever release it is used with. Protobuf's
/// own are not among them, as a release has only those that it imports.
fn tensorflow_files(releases: &[Release]) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    for release in releases {
        for file in release.files()? {
            names.insert(file_name(&file)?);
        }
    }
    names.retain(|name| !name.starts_with("google/protobuf/"));
    Ok(names)
}

fn without_files(set: &[u8], unwanted: &HashSet<String>) -> Result<Vec<u8>> {
    let mut rest = FileDescriptorSet::default();
    for file in FileDescriptorSet::decode(set)?.file {
        if !unwanted.contains(&file_name(&file)?) {
            rest.file.push(file);
        }
    }
    Ok(rest.encode_to_vec())
}
