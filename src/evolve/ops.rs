//! The op definitions of the bundled releases, which `build/ops.rs` embeds, inflated on first use.

use std::collections::HashMap;
use std::io::Read;

use bytes::Bytes;
use flate2::read::DeflateDecoder;
use once_cell::sync::{Lazy, OnceCell};
use prost::Message;

use super::reading::{messages, text};
use crate::{DynamicMessage, MessageRef, Schema};

include!(concat!(env!("OUT_DIR"), "/graph_def_versions.rs"));
include!("../../build/op_pack.rs");

const PACKED: &str = "the build script packed these definitions";

/// Every version of each op, with the message decoded on first use.
type Catalog = HashMap<String, Vec<(PackedOp, OnceCell<DynamicMessage>)>>;

static CATALOG: Lazy<Catalog> = Lazy::new(|| {
    let mut bytes = Vec::new();
    let deflated = include_bytes!(concat!(env!("OUT_DIR"), "/ops.deflate"));
    DeflateDecoder::new(&deflated[..])
        .read_to_end(&mut bytes)
        .expect(PACKED);
    let mut catalog = Catalog::new();
    for op in OpPack::decode(Bytes::from(bytes)).expect(PACKED).ops {
        catalog
            .entry(op.name.clone())
            .or_default()
            .push((op, OnceCell::new()));
    }
    catalog
});

/// The ops that something knows: those of a bundled release, and those of any `OpList`s.
#[derive(Clone, Default)]
pub(super) struct Ops {
    /// The release's place among the bundled ones.
    release: Option<usize>,
    listed: Option<HashMap<String, DynamicMessage>>,
}

impl Ops {
    /// The ops of the release that `schema` is, or is layered over.
    pub fn of(schema: &Schema) -> Self {
        Self {
            release: Schema::releases().position(|version| Some(version) == schema.release()),
            listed: None,
        }
    }

    pub fn add(&mut self, op_list: MessageRef<'_>) {
        let definitions =
            messages(op_list, "op").map(|op| (text(op, "name").to_owned(), op.to_message()));
        self.listed.get_or_insert_default().extend(definitions);
    }

    /// Whether there is anything to check a graph against.
    pub fn are_known(&self) -> bool {
        self.release.is_some() || self.listed.is_some()
    }

    /// The `OpDef` of that name.
    pub fn get(&self, name: &str) -> Option<MessageRef<'_>> {
        let listed = self.listed.as_ref().and_then(|listed| listed.get(name));
        listed
            .map(DynamicMessage::as_view)
            .or_else(|| bundled_op(self.release?, name))
    }

    /// The release's `TF_GRAPH_DEF_VERSION`.
    pub fn graph_def_version(&self) -> Option<i64> {
        self.release.map(|release| GRAPH_DEF_VERSIONS[release])
    }
}

/// The `OpDef` of that name in each bundled release that has one, newest first.
pub(super) fn in_any_release(name: &str) -> impl Iterator<Item = MessageRef<'static>> {
    (0..GRAPH_DEF_VERSIONS.len())
        .rev()
        .filter_map(move |release| bundled_op(release, name))
}

fn bundled_op(release: usize, name: &str) -> Option<MessageRef<'static>> {
    let (op, decoded) = CATALOG
        .get(name)?
        .iter()
        .find(|(op, _)| op.releases.contains(&(release as u32)))?;
    let decode = || {
        Schema::latest()
            .message("tensorflow.OpDef")?
            .decode(op.definition.clone())
    };
    Some(decoded.get_or_try_init(decode).expect(PACKED).as_view())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_release_has_the_ops_that_were_dumped_from_it() {
        let op_list = Schema::latest().message("OpList").unwrap();
        for (release, version) in Schema::releases().enumerate() {
            let dump = std::fs::read(format!(
                "{}/descriptors/{version}/ops.binpb",
                env!("CARGO_MANIFEST_DIR")
            ))
            .unwrap();
            let dump = op_list.decode(dump).unwrap();
            let mut count = 0;
            for op in messages(dump.as_view(), "op") {
                assert_eq!(bundled_op(release, text(op, "name")), Some(op), "{version}");
                count += 1;
            }
            assert_eq!(
                CATALOG
                    .keys()
                    .filter(|name| bundled_op(release, name).is_some())
                    .count(),
                count,
                "{version}"
            );
        }
    }
}
