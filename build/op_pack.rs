// The layout of the packed op definitions, shared by `build/ops.rs` and `src/graph/ops.rs`.

#[derive(prost::Message)]
struct OpPack {
    #[prost(message, repeated, tag = "1")]
    ops: Vec<PackedOp>,
}

/// One version of one op.
#[derive(prost::Message)]
struct PackedOp {
    #[prost(string, tag = "1")]
    name: String,
    /// A serialized `OpDef`.
    #[prost(bytes = "bytes", tag = "2")]
    definition: prost::bytes::Bytes,
    /// The places, among the bundled releases, of those that define the op so.
    #[prost(uint32, repeated, tag = "3")]
    releases: Vec<u32>,
    /// Whether only the GPU builds of those releases have it.
    #[prost(bool, tag = "4")]
    needs_gpu_build: bool,
}
