#![no_main]

#[path = "../../tests/library/checkpoint/forge.rs"]
mod forge;

use std::sync::LazyLock;

use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    forge::read_forged(FOLDER.path(), input);
});
