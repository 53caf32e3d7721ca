//! Packs the descriptors of all releases into two deflated blobs, and writes the table that
//! `src/schema/bundled.rs` finds them by.
//!
//! A file that several releases share is stored once. The latest release has a blob to itself, so
//! that the usual start-up inflates a tenth of the data.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;

use flate2::{Compression, write::DeflateEncoder};
use prost::Message;

use crate::Result;
use crate::releases::Release;

pub fn write(releases: &[Release], out_dir: &Path) -> Result<()> {
    let files = releases
        .iter()
        .map(Release::files)
        .collect::<Result<Vec<_>>>()?;
    let latest = files.last().ok_or("descriptors/ holds no release")?;
    let older = files.iter().flatten().filter(|file| !latest.contains(file));

    let mut places = HashMap::new();
    let mut table = String::from("static PACKS: [Pack; 2] = [\n");
    for (pack, members) in [latest.iter().collect::<Vec<_>>(), older.collect()]
        .into_iter()
        .enumerate()
    {
        // Versions of one file stand side by side, where deflate's short window can match them.
        let sorted = members
            .into_iter()
            .map(|file| Ok((base_name(file)?, file)))
            .collect::<Result<BTreeSet<_>>>()?;
        let mut deflater = DeflateEncoder::new(Vec::new(), Compression::best());
        let mut size = 0;
        for (_, file) in sorted {
            places.insert(file, format!("({pack}, {size}, {})", size + file.len()));
            deflater.write_all(file)?;
            size += file.len();
        }
        fs::write(
            out_dir.join(format!("descriptors{pack}.deflate")),
            deflater.finish()?,
        )?;
        writeln!(
            table,
            "    Pack::new(include_bytes!(\"descriptors{pack}.deflate\"), {size}),"
        )?;
    }

    writeln!(
        table,
        "];\nstatic RELEASES: [Release; {}] = [",
        releases.len()
    )?;
    for (release, files) in releases.iter().zip(&files) {
        let places: Vec<&str> = files.iter().map(|file| places[file].as_str()).collect();
        writeln!(
            table,
            "    Release::new({:?}, &[{}]),",
            release.version,
            places.join(", ")
        )?;
    }
    table.push_str("];\n");
    Ok(fs::write(out_dir.join("bundled.rs"), table)?)
}

fn base_name(file: &[u8]) -> Result<String> {
    #[derive(Message)]
    struct Named {
        #[prost(string, tag = "1")]
        name: String,
    }
    Ok(Named::decode(file)?
        .name
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_owned())
}
