//! The ops that reach outside the computation. `contained.txt` has the other stateful ops, and the
//! tests hold both against the op lists of all bundled releases.

use super::FindingKind::{self, HiddenCode, Network, Python, ReadsFiles, WritesFiles};
use crate::MessageRef;
use crate::graph::OpDefs;
use crate::graph::reading::{messages, text};

pub(super) struct Rule {
    ops: &'static [&'static str],
    pub kind: FindingKind,
    /// The inputs and attrs that hold paths or addresses. Each op has one or more of them.
    targets: &'static [&'static str],
    pub exemption: Exemption,
}

/// When a node that runs the op is no finding.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exemption {
    Never,
    /// It is the saver's own save.
    Save,
    /// It is the saver's own restore.
    Restore,
    /// It fills a table from the model's assets.
    Asset,
    /// Its target is one of these, which name no file. One that ends in `://` is a prefix.
    Targets(&'static [&'static str]),
}

const fn rule(
    kind: FindingKind,
    ops: &'static [&'static str],
    targets: &'static [&'static str],
) -> Rule {
    Rule {
        ops,
        kind,
        targets,
        exemption: Exemption::Never,
    }
}

const EMPTY: Exemption = Exemption::Targets(&[""]);
const STANDARD_STREAMS: Exemption = Exemption::Targets(&[
    "",
    "stderr",
    "stdout",
    "log(info)",
    "log(warning)",
    "log(error)",
]);
const DESCRIPTORS_IN_MEMORY: Exemption = Exemption::Targets(&["", "local://", "bytes://"]);

#[rustfmt::skip]
static RULES: &[Rule] = &[
    // Checkpoints
    rule(WritesFiles, &["Save", "SaveSlices", "SaveV2"], &["filename", "prefix"])
        .unless(Exemption::Save),
    rule(WritesFiles, &["MergeV2Checkpoints"], &["checkpoint_prefixes", "destination_prefix"])
        .unless(Exemption::Save),
    rule(ReadsFiles, &["DTensorRestoreV2", "Restore", "RestoreSlice", "RestoreV2"],
        &["file_pattern", "prefix"]).unless(Exemption::Restore),
    rule(ReadsFiles, &["LoadAndRemapMatrix"], &["ckpt_path"]),

    // Whole files and vocabularies
    rule(WritesFiles, &["WriteFile"], &["filename"]),
    rule(ReadsFiles, &["InitializeTableFromTextFile", "InitializeTableFromTextFileV2", "ReadFile"],
        &["filename"]).unless(Exemption::Asset),
    rule(ReadsFiles, &["ExperimentalMatchingFilesDataset", "MatchingFiles", "MatchingFilesDataset"],
        &["pattern", "patterns"]),
    rule(ReadsFiles, &["GenerateVocabRemapping"], &["new_vocab_file", "old_vocab_file"]),
    rule(ReadsFiles, &["FixedUnigramCandidateSampler"], &["vocab_file"]).unless(EMPTY),
    rule(ReadsFiles, &["Skipgram"], &["filename"]),
    rule(ReadsFiles, &["ImmutableConst"], &["memory_region_name"]),
    rule(ReadsFiles, &["DecodeProtoV2", "EncodeProto"], &["descriptor_source"])
        .unless(DESCRIPTORS_IN_MEMORY),

    // Datasets
    rule(ReadsFiles, &["CSVDataset", "CSVDatasetV2", "ExperimentalCSVDataset",
        "ExperimentalLMDBDataset", "FixedLengthRecordDataset", "FixedLengthRecordDatasetV2",
        "LMDBDataset", "TFRecordDataset", "TFRecordDatasetV2", "TextLineDataset"],
        &["filenames"]).unless(Exemption::Asset),
    rule(ReadsFiles, &["ExperimentalSqlDataset", "SqlDataset"], &["data_source_name"]),
    rule(ReadsFiles, &["ListSnapshotChunksDataset", "LoadDataset", "SnapshotChunkDataset",
        "SnapshotDatasetReader"], &["chunk_file", "path", "shard_dir", "snapshot_path"]),
    rule(WritesFiles, &["CacheDataset", "CacheDatasetV2"], &["filename"]).unless(EMPTY),
    rule(WritesFiles, &["DatasetToTFRecord", "ExperimentalDatasetToTFRecord"], &["filename"]),
    rule(WritesFiles, &["SaveDataset", "SaveDatasetV2", "SnapshotDataset", "SnapshotDatasetV2"],
        &["path"]),

    // Readers, which get the names of their files from a queue
    rule(ReadsFiles, &["FixedLengthRecordReader", "FixedLengthRecordReaderV2", "LMDBReader",
        "TFRecordReader", "TFRecordReaderV2", "TextLineReader", "TextLineReaderV2",
        "WholeFileReader", "WholeFileReaderV2"], &[]),
    rule(ReadsFiles, &["ReaderRead", "ReaderReadUpTo", "ReaderReadUpToV2", "ReaderReadV2"],
        &["queue_handle"]),
    rule(ReadsFiles, &["RecordInput"], &["file_pattern"]),

    // Logs and debugging
    rule(WritesFiles, &["PrintV2"], &["output_stream"]).unless(STANDARD_STREAMS),
    rule(WritesFiles, &["CreateSummaryDbWriter", "CreateSummaryFileWriter"], &["db_uri", "logdir"]),
    rule(WritesFiles, &["ImportEvent", "StatsAggregatorSetSummaryWriter", "WriteAudioSummary",
        "WriteGraphSummary", "WriteHistogramSummary", "WriteImageSummary", "WriteRawProtoSummary",
        "WriteScalarSummary", "WriteSummary"], &[]),
    rule(WritesFiles, &["DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", "DebugNanCount",
        "DebugNumericSummary"], &["debug_urls"]).unless(EMPTY),
    rule(WritesFiles, &["DumpTensor"], &["log_dir_path", "file_name"]),
    rule(WritesFiles, &["CalibrationStatisticsSaver"], &["output_file_path"]),

    // TensorRT's engines
    rule(ReadsFiles, &["InitializeTRTResource"], &["filename"]).unless(Exemption::Asset),
    rule(WritesFiles, &["SerializeTRTResource"], &["filename"]),

    // Servers and services
    rule(Network, &["Rpc", "RpcClient", "RpcServer", "TryRpc"], &["address", "server_address"]),
    rule(Network, &["RpcCall", "RpcServerRegister", "RpcServerStart"], &[]),
    rule(Network, &["DataServiceDataset", "DataServiceDatasetV2", "DataServiceDatasetV3",
        "DataServiceDatasetV4", "RegisterDataset", "RegisterDatasetV2"], &["address"]),
    rule(Network, &["DistributedSave"], &["address", "directory"]),
    rule(Network, &["RemoteCall"], &["target"]),
    rule(Network, &["BigQueryReader", "GenerateBigQueryReaderPartitions"],
        &["project_id", "test_end_point"]),
    rule(Network, &["FileSystemSetConfiguration", "GcsConfigureBlockCache",
        "GcsConfigureCredentials"], &[]),

    // Code that is not in the graph
    rule(Python, &["EagerPyFunc", "PyFunc", "PyFuncStateless"], &[]),
    rule(HiddenCode, &["DatasetFromGraph", "MlirPassthroughOp", "RemoteFusedGraphExecute",
        "XlaCustomCall", "XlaCustomCallV2", "_TPUCompileMlir", "_XlaHostComputeMlir"], &[]),
];

/// Where a node has a path or an address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operand {
    Input(usize),
    Attr(&'static str),
}

impl Rule {
    const fn unless(mut self, exemption: Exemption) -> Self {
        self.exemption = exemption;
        self
    }

    pub fn of(op: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.ops.contains(&op))
    }

    /// Where the nodes of `op` have their targets. Empty if they have none of their own.
    pub fn operands(&self, op: &str) -> Vec<Operand> {
        let definition = OpDefs::in_any_release(op).next();
        definition.map_or(Vec::new(), |definition| self.operands_in(definition))
    }

    fn operands_in(&self, definition: MessageRef<'_>) -> Vec<Operand> {
        let position = |field, name| {
            messages(definition, field).position(|member| text(member, "name") == name)
        };
        let mut operands = Vec::new();
        for &name in self.targets {
            if let Some(index) = position("input_arg", name) {
                operands.push(Operand::Input(index));
            } else if position("attr", name).is_some() {
                operands.push(Operand::Attr(name));
            }
        }
        operands
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Schema;
    use crate::graph::reading::is_set;

    fn contained() -> BTreeSet<&'static str> {
        let lines = include_str!("contained.txt").lines();
        let names = lines.filter(|line| !line.starts_with('#'));
        names.flat_map(str::split_whitespace).collect()
    }

    /// Some ops that touch files are not marked stateful, but their arguments give them away.
    fn is_suspect(op: MessageRef<'_>) -> bool {
        const WORDS: [&str; 11] = [
            "address",
            "dir",
            "directory",
            "file",
            "filename",
            "filenames",
            "logdir",
            "path",
            "uri",
            "url",
            "urls",
        ];
        let members = messages(op, "input_arg").chain(messages(op, "attr"));
        let mut words = members.flat_map(|member| text(member, "name").split('_'));
        is_set(op, "is_stateful") || words.any(|word| WORDS.contains(&word))
    }

    fn unclassed(ops: &OpDefs) -> Vec<&str> {
        let contained = contained();
        let suspects = ops.iter().filter(|op| is_suspect(*op));
        let names = suspects.map(|op| text(op, "name"));
        let is_unclassed = |name: &&str| Rule::of(name).is_none() && !contained.contains(name);
        names.filter(is_unclassed).collect()
    }

    #[test]
    fn every_op_that_could_reach_outside_is_classed() {
        for release in Schema::releases() {
            let ops = OpDefs::of(&Schema::tensorflow(release).unwrap());
            let unclassed = unclassed(&ops);
            assert!(
                unclassed.is_empty(),
                "give these ops of {release} a rule, or a place in contained.txt: {unclassed:?}"
            );
        }
    }

    #[test]
    fn a_new_op_with_state_or_a_path_is_noticed() {
        let op_list = Schema::latest().message("OpList").unwrap().parse_text(
            r#"op { name: "NewReader" attr { name: "vocab_file" } }
               op { name: "NewSum" input_arg { name: "x" } }
               op { name: "NewWriter" is_stateful: true }"#,
        );
        let ops = OpDefs::of(&Schema::latest()).with_op_list(&op_list.unwrap());
        assert_eq!(unclassed(&ops.unwrap()), ["NewReader", "NewWriter"]);
    }

    #[test]
    fn no_op_is_classed_twice() {
        let mut seen = contained();
        for op in RULES.iter().flat_map(|rule| rule.ops) {
            assert!(seen.insert(op), "{op}");
        }
    }

    #[test]
    fn each_op_has_its_targets_in_the_same_place_in_every_release() {
        for rule in RULES {
            for op in rule.ops {
                assert!(OpDefs::in_any_release(op).next().is_some(), "{op}");
                let operands = rule.operands(op);
                assert_eq!(operands.is_empty(), rule.targets.is_empty(), "{op}");
                for definition in OpDefs::in_any_release(op) {
                    assert_eq!(rule.operands_in(definition), operands, "{op}");
                }
            }
        }
    }
}
