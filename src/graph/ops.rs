//! The op definitions of the bundled releases, which `build/ops.rs` embeds, inflated on first use.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::io::Read;

use bytes::Bytes;
use flate2::read::DeflateDecoder;
use once_cell::sync::{Lazy, OnceCell};
use prost::Message;

use super::reading::{messages, text};
use crate::{DynamicMessage, Error, ErrorKind, MessageRef, Result, Schema};

include!(concat!(env!("OUT_DIR"), "/graph_def_versions.rs"));
include!("../../build/op_pack.rs");

const PACKED: &str = "the build script packed these definitions";

/// One version of one op, which is decoded on first use.
struct Version {
    packed: PackedOp,
    decoded: OnceCell<DynamicMessage>,
}

/// Every version of each op, by the op's name.
static CATALOG: Lazy<HashMap<String, Vec<Version>>> = Lazy::new(|| {
    let deflated = include_bytes!(concat!(env!("OUT_DIR"), "/ops.deflate"));
    let mut bytes = Vec::new();
    let mut inflater = DeflateDecoder::new(&deflated[..]);
    inflater.read_to_end(&mut bytes).expect(PACKED);
    let pack = OpPack::decode(Bytes::from(bytes)).expect(PACKED);

    let mut catalog = HashMap::<_, Vec<_>>::new();
    for packed in pack.ops {
        let versions = catalog.entry(packed.name.clone()).or_default();
        versions.push(Version {
            packed,
            decoded: OnceCell::new(),
        });
    }
    catalog
});

/// Op definitions: those of a bundled release, and any that are added to them.
///
/// Each is a `tensorflow.OpDef`. Those of a release are messages of [`Schema::latest`], whichever
/// release it is, and have no documentation. They include the few that
/// [only its GPU build has](Self::needs_gpu_build).
///
/// ```
/// use tfproto::{Schema, graph::OpDefs};
///
/// let ops = OpDefs::of(&Schema::tensorflow("2.10")?);
/// let inputs = ops.get("MatMul").unwrap().get("input_arg")?.as_list().unwrap();
/// assert_eq!(inputs.len(), 2);
/// assert!(ops.iter().count() > 1000);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct OpDefs {
    /// The release's place among the bundled ones.
    release: Option<usize>,
    added: Option<HashMap<String, DynamicMessage>>,
}

impl OpDefs {
    /// The ops of the release that `schema` is, or is layered over. Any other schema has none.
    pub fn of(schema: &Schema) -> Self {
        Self {
            release: Schema::releases().position(|version| Some(version) == schema.release()),
            added: None,
        }
    }

    /// Adds the ops of a `tensorflow.OpList`, in place of any that have the same names.
    pub fn with_op_list<'a>(mut self, op_list: impl Into<MessageRef<'a>>) -> Result<Self> {
        let op_list = op_list.into();
        Self::expect_op_list(op_list)?;
        self.add(op_list);
        Ok(self)
    }

    pub(crate) fn expect_op_list(op_list: MessageRef<'_>) -> Result<()> {
        if op_list.type_name() == "tensorflow.OpList" {
            return Ok(());
        }
        let ty = op_list.message_type();
        let message = format!("op definitions come in a tensorflow.OpList, not a {ty}");
        Err(Error::new(ErrorKind::InvalidValue, message))
    }

    pub(crate) fn add(&mut self, op_list: MessageRef<'_>) {
        let added = self.added.get_or_insert_default();
        for op in messages(op_list, "op") {
            added.insert(text(op, "name").to_owned(), op.to_message());
        }
    }

    /// The definition of the op of that name.
    pub fn get(&self, name: &str) -> Option<MessageRef<'_>> {
        match self.added.as_ref().and_then(|added| added.get(name)) {
            Some(op) => Some(op.as_view()),
            None => bundled_op(self.release?, name),
        }
    }

    /// Whether the op is one that the release's GPU build has and its CPU build lacks. An op that
    /// was added is taken to be there in any build.
    ///
    /// ```
    /// let ops = tfproto::graph::OpDefs::of(&tfproto::Schema::tensorflow("2.13")?);
    /// assert!(ops.needs_gpu_build("TRTEngineOp"));
    /// assert!(!ops.needs_gpu_build("MatMul"));
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn needs_gpu_build(&self, name: &str) -> bool {
        let is_added = self.added.as_ref().is_some_and(|it| it.contains_key(name));
        let version = self.release.and_then(|release| version_in(release, name));
        !is_added && version.is_some_and(|it| it.packed.needs_gpu_build)
    }

    /// All definitions, in the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = MessageRef<'_>> {
        let added = self.added.iter().flat_map(HashMap::keys);
        let names: BTreeSet<_> = added.chain(CATALOG.keys()).collect();
        names.into_iter().filter_map(|name| self.get(name))
    }

    /// Whether there is anything to check a graph against.
    pub(crate) fn are_known(&self) -> bool {
        self.release.is_some() || self.added.is_some()
    }

    /// The release's `TF_GRAPH_DEF_VERSION`.
    pub(crate) fn graph_def_version(&self) -> Option<i64> {
        self.release.map(|release| GRAPH_DEF_VERSIONS[release])
    }

    /// The definition of an op in each bundled release that has one, newest first.
    pub(crate) fn in_any_release(name: &str) -> impl Iterator<Item = MessageRef<'static>> {
        let newest_first = (0..GRAPH_DEF_VERSIONS.len()).rev();
        newest_first.filter_map(move |release| bundled_op(release, name))
    }
}

impl fmt::Debug for OpDefs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let release = self.release.and_then(|place| Schema::releases().nth(place));
        f.debug_struct("OpDefs")
            .field("release", &release)
            .field("added", &self.added.as_ref().map_or(0, HashMap::len))
            .finish()
    }
}

fn version_in(release: usize, name: &str) -> Option<&'static Version> {
    let mut versions = CATALOG.get(name)?.iter();
    versions.find(|version| version.packed.releases.contains(&(release as u32)))
}

fn bundled_op(release: usize, name: &str) -> Option<MessageRef<'static>> {
    let version = version_in(release, name)?;
    let decoded = version.decoded.get_or_try_init(|| {
        let op_def = Schema::latest().message("tensorflow.OpDef")?;
        op_def.decode(version.packed.definition.clone())
    });
    Some(decoded.expect(PACKED).as_view())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_release_has_the_ops_that_were_dumped_from_it() {
        let op_list = Schema::latest().message("OpList").unwrap();
        for version in Schema::releases() {
            let ops = OpDefs::of(&Schema::tensorflow(version).unwrap());
            for (file, needs_gpu_build) in [("ops.binpb", false), ("gpu_ops.binpb", true)] {
                let root = env!("CARGO_MANIFEST_DIR");
                let dump = std::fs::read(format!("{root}/descriptors/{version}/{file}")).unwrap();
                let dump = op_list.decode(dump).unwrap();
                let mut dumped: Vec<_> = messages(dump.as_view(), "op").collect();
                dumped.sort_by_key(|op| text(*op, "name"));

                let bundled = ops
                    .iter()
                    .filter(|op| ops.needs_gpu_build(text(*op, "name")) == needs_gpu_build);
                assert!(bundled.eq(dumped), "{version}/{file}");
            }
        }
    }
}
