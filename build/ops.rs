//! Packs the op definitions of all releases into one deflated blob, each distinct definition once,
//! and lists each release's GraphDef version, for `src/graph/ops.rs`.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::{Compression, write::DeflateEncoder};
use prost::Message;

use crate::Result;
use crate::releases::Release;

include!("op_pack.rs");

#[derive(Message)]
struct OpList {
    #[prost(bytes = "vec", repeated, tag = "1")]
    op: Vec<Vec<u8>>,
}

#[derive(Message)]
struct OpDef {
    #[prost(string, tag = "1")]
    name: String,
}

pub fn write(releases: &[Release], out_dir: &Path) -> Result<()> {
    let mut deflater = DeflateEncoder::new(Vec::new(), Compression::default());
    deflater.write_all(&pack(releases)?.encode_to_vec())?;
    fs::write(out_dir.join("ops.deflate"), deflater.finish()?)?;

    let versions: Vec<i64> = releases
        .iter()
        .map(graph_def_version)
        .collect::<Result<_>>()?;
    let count = versions.len();
    let table = format!("const GRAPH_DEF_VERSIONS: [i64; {count}] = {versions:?};\n");
    fs::write(out_dir.join("graph_def_versions.rs"), table)?;
    Ok(())
}

fn pack(releases: &[Release]) -> Result<OpPack> {
    // In order of name, so that the versions of an op are within deflate's window of each other.
    let mut versions = BTreeMap::<_, Vec<u32>>::new();
    for (place, release) in (0..).zip(releases) {
        for (file, needs_gpu_build) in [("ops.binpb", false), ("gpu_ops.binpb", true)] {
            let op_list = OpList::decode(release.read(file)?.as_slice())?;
            for definition in op_list.op {
                let name = OpDef::decode(definition.as_slice())?.name;
                let version = (name, definition, needs_gpu_build);
                versions.entry(version).or_default().push(place);
            }
        }
    }
    let mut ops = Vec::new();
    for ((name, definition, needs_gpu_build), releases) in versions {
        ops.push(PackedOp {
            name,
            definition: definition.into(),
            releases,
            needs_gpu_build,
        });
    }
    Ok(OpPack { ops })
}

/// The second column of the release's row in `provenance.tsv`.
fn graph_def_version(release: &Release) -> Result<i64> {
    let provenance = fs::read_to_string(release.folder.with_file_name("provenance.tsv"))?;
    let row = provenance
        .lines()
        .find_map(|line| line.strip_prefix(&release.version)?.strip_prefix('\t'));
    let row = row.ok_or_else(|| format!("provenance.tsv has no row for {}", release.version))?;
    Ok(row.split('\t').next().unwrap_or_default().parse()?)
}
