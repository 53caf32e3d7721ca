//! The typed layer.

mod collections;
mod enums;
mod families;
mod messages;
mod naming;
mod releases;
#[cfg(feature = "import")]
mod run_time_schemas;
mod stability;
mod tour;

use tfproto::Schema;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn release(version: &str) -> Schema {
    Schema::tensorflow(version).unwrap()
}
