//! What `-o` does, alike in every command.

use std::fs;
use std::io::Read;

use flate2::read::GzDecoder;
use tempfile::TempDir;

use crate::support::{command, success};

#[test]
fn a_file_gets_what_would_be_printed_and_is_compressed_if_its_name_says_so() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("out.gz");
    for line in [
        "convert config.pb",
        "show config.pb",
        "get config.pb gpu_options",
        "set config.pb allow_soft_placement=true",
        "new ConfigProto allow_soft_placement=true",
        "diff tf1.15/graph.pb tf2.10/graph.pb",
        "inspect config.pb",
        "trace tf2.10/step_stats.pb",
        "check config.pb --target 2.15",
        "migrate compat/maxpool.pb --target 1.15",
        "records count records/damaged.tfrecord",
        "records verify records/damaged.tfrecord",
        "records salvage records/damaged.tfrecord",
        "schema show VersionDef",
        "schema diff 2.14 2.15",
        "schema export",
        "schema snapshot",
    ] {
        let printed = command(line).output().unwrap();
        let written = command(line).arg("-o").arg(&file).output().unwrap();
        assert_eq!((written.status.code(), written.stdout.len()), (printed.status.code(), 0), "{line}");
        let mut inflated = Vec::new();
        GzDecoder::new(&fs::read(&file).unwrap()[..]).read_to_end(&mut inflated).expect(line);
        assert!(!inflated.is_empty() && inflated == printed.stdout, "{line}");
    }
    success(command("schema snapshot --check").arg(&file).output().unwrap());
}
