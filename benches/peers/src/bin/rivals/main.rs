//! The worker for the peers that are written in Rust, and for memcpy.

include!(concat!(env!("OUT_DIR"), "/with_type.rs"));

mod buffa_views;
mod prost_generated;
mod prost_reflection;
mod values;

use std::hint::black_box;

use tfproto_peers::{Job, Result, output, serve};
use values::Checksum;

fn main() -> Result {
    let job = Job::from_arguments()?;
    match job.peer.as_str() {
        "buffa" => buffa_views::run(&job),
        "memcpy" => memcpy(&job),
        "prost" => prost_generated::run(&job),
        "prost-reflect" => prost_reflection::run(&job),
        other => Err(format!("no peer is called {other}").into()),
    }
}

/// The limit: each message copied into memory that is already there.
fn memcpy(job: &Job) -> Result {
    let mut copy = Vec::new();
    let mut copy_of = |input: &[u8]| {
        copy.clear();
        copy.extend_from_slice(input);
        black_box(&copy);
    };
    serve(
        &job.inputs,
        |input| Ok(&input[..]).inspect(|input| copy_of(input)),
        output,
    )
}
