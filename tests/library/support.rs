//! Where the tests find their files and schemas.

use std::path::{Path, PathBuf};

use tfproto::{DynamicMessage, Schema};

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixtures().join(name)).unwrap()
}

/// A file or folder of the test data that is too large for the repository.
pub fn test_data(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("TFPROTO_TEST_DATA").expect("TFPROTO_TEST_DATA names the test data");
    std::path::absolute(folder).unwrap().join(name)
}

#[cfg(any(feature = "import", feature = "typed"))]
pub fn release(version: &str) -> Schema {
    Schema::tensorflow(version).unwrap()
}

/// A message of the latest release.
pub fn parse(ty: &str, text: impl AsRef<[u8]>) -> DynamicMessage {
    Schema::latest()
        .message(ty)
        .unwrap()
        .parse_text(text)
        .unwrap()
}
