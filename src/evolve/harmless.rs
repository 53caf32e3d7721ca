//! The attrs and fields that cannot change a result, so that a release which lacks one does as well
//! without it.
//!
//! Add only what `scripts/try_harmless.py` has tried: it has a real release run a model of a later
//! one, migrated, and compares the results.

/// Why a migration may leave these out, as words to follow "and".
pub(super) const REASON: &str = "it cannot change a result";

/// Each attr, and the ops on which it is harmless.
const ATTRS: &[(&str, &[&str])] = &[
    // What error messages call a variable.
    ("debug_name", &["VarHandleOp"]),
    // What the profiler calls a step of an input pipeline.
    (
        "metadata",
        &[
            "BatchDatasetV2",
            "CacheDatasetV2",
            "ConcatenateDataset",
            "FilterDataset",
            "FlatMapDataset",
            "InterleaveDataset",
            "MapDataset",
            "PaddedBatchDatasetV2",
            "ParallelMapDatasetV2",
            "PrefetchDataset",
            "RangeDataset",
            "ReduceDataset",
            "RepeatDataset",
            "ShardDataset",
            "SkipDataset",
            "TakeDataset",
            "TensorDataset",
            "TensorSliceDataset",
            "UnbatchDataset",
            "ZipDataset",
        ],
    ),
];

const FIELDS: &[&str] = &[
    // The name of the program that wrote a log.
    "tensorflow.Event.source_metadata",
    // The Python stack at which each node was made.
    "tensorflow.GraphDef.debug_info",
    // The results of type and shape inference, which a release without the fields does not use.
    "tensorflow.NodeDef.experimental_type",
    "tensorflow.OpDef.ArgDef.handle_data",
];

pub(super) fn is_harmless_attr(op: &str, attr: &str) -> bool {
    let mut attrs = ATTRS.iter();
    attrs.any(|(name, ops)| *name == attr && ops.contains(&op))
}

pub(super) fn is_harmless_field(full_name: &str) -> bool {
    FIELDS.contains(&full_name)
}
