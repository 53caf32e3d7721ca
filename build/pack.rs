//! Packs the descriptors of all releases into two blobs, and writes the table that
//! `src/schema/bundled.rs` finds them by.
//!
//! A file that several releases share is stored once. The latest release has a blob to itself,
//! which is not deflated, so that the usual start-up reads it in place.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;

use flate2::{Compression, write::DeflateEncoder};

use crate::Result;
use crate::releases::{Release, file_name};

pub fn write(releases: &[Release], out_dir: &Path) -> Result<()> {
    let files = releases
        .iter()
        .map(Release::files)
        .collect::<Result<Vec<_>>>()?;
    let latest = files.last().ok_or("descriptors/ holds no release")?;
    let older = files.iter().flatten().filter(|file| !latest.contains(file));

    let packs: [Vec<&Vec<u8>>; 2] = [latest.iter().collect(), older.collect()];

    // For each file, its pack and its range there, as Rust.
    let mut places = HashMap::new();
    let mut table = String::from("static PACKS: [Pack; 2] = [\n");
    for (pack, members) in packs.into_iter().enumerate() {
        // Versions of one file stand side by side, where deflate's short window can match them.
        let mut sorted = BTreeSet::new();
        for file in members {
            sorted.insert((base_name(file)?, file));
        }
        let mut blob = Vec::new();
        for (_, file) in sorted {
            let start = blob.len();
            blob.extend_from_slice(file);
            places.insert(file, format!("({pack}, {start}, {})", blob.len()));
        }
        let name = format!("descriptors{pack}.bin");
        let included = format!("include_bytes!({name:?})");
        if pack == 0 {
            fs::write(out_dir.join(&name), blob)?;
            writeln!(table, "    Pack::Plain({included}),")?;
        } else {
            let mut deflater = DeflateEncoder::new(Vec::new(), Compression::best());
            deflater.write_all(&blob)?;
            fs::write(out_dir.join(&name), deflater.finish()?)?;
            writeln!(table, "    Pack::deflated({included}, {}),", blob.len())?;
        }
    }
    table.push_str("];\n");

    writeln!(table, "static RELEASES: [Release; {}] = [", releases.len())?;
    for (release, files) in releases.iter().zip(&files) {
        let version = &release.version;
        let places: Vec<&str> = files.iter().map(|file| places[file].as_str()).collect();
        let places = places.join(", ");
        writeln!(table, "    Release::new({version:?}, &[{places}]),")?;
    }
    table.push_str("];\n");
    fs::write(out_dir.join("bundled.rs"), table)?;
    Ok(())
}

fn base_name(file: &[u8]) -> Result<String> {
    let path = file_name(file)?;
    let name = path.rsplit('/').next().unwrap_or_default();
    Ok(name.to_owned())
}
