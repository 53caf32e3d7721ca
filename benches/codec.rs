//! The design's workloads beside prost-reflect, with the ratios at the end.
//!
//! `TFPROTO_TEST_DATA` names the folder that holds `corpus/`; without it, small fixtures stand in.
//! `scripts/benchmark.py` measures against upb, C++ and generated code too.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput};
use prost::Message;
use prost_reflect::DescriptorPool;
use tfproto::{Bytes, Schema, records};

/// The name, the type, the file in the corpus, and the fixture that stands in for it.
const WORKLOADS: [(&str, &str, &str, &str); 4] = [
    ("config", "tensorflow.ConfigProto", "config.pb", "config.pb"),
    (
        "step-stats",
        "tensorflow.StepStats",
        "step_stats.pb",
        "tf2.10/step_stats.pb",
    ),
    (
        "saved-model",
        "tensorflow.SavedModel",
        "densenet121/saved_model.pb",
        "tiny_saved_model/saved_model.pb",
    ),
    (
        "examples",
        "tensorflow.Example",
        "examples.tfrecord",
        "example.pb",
    ),
];

/// Left out of the mean, as next to nothing of it is read.
const BIG_GRAPH: &str = "big-graph";

fn main() -> tfproto::Result<()> {
    let corpus =
        std::env::var_os("TFPROTO_TEST_DATA").map(|data| PathBuf::from(data).join("corpus"));
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    let mut bench = Bench {
        criterion: criterion.sample_size(10).configure_from_args(),
        best: BTreeMap::new(),
    };
    for (name, ty, file, fixture) in WORKLOADS {
        let path = corpus
            .as_ref()
            .map_or_else(|| fixtures.join(fixture), |corpus| corpus.join(file));
        bench.workload(name, ty, &messages_in(&path)?)?;
    }
    bench.workload(BIG_GRAPH, "tensorflow.GraphDef", &[big_graph()?])?;
    println!(
        "Times as fast as prost-reflect, best sample against best, on {}:",
        corpus.unwrap_or(fixtures).display()
    );
    ["decode", "encode"]
        .into_iter()
        .for_each(|operation| bench.print_ratios(operation));
    Ok(())
}

fn messages_in(path: &Path) -> tfproto::Result<Vec<Bytes>> {
    let bytes = std::fs::read(path)?;
    if records::starts_with_header(&bytes) {
        records::Reader::new(&bytes[..])?.collect()
    } else {
        Ok(vec![bytes.into()])
    }
}

/// A hundred constants of a megabyte each.
fn big_graph() -> tfproto::Result<Bytes> {
    let mut graph = Schema::latest().message("GraphDef")?.new_message();
    let mut nodes = graph.list_mut("node")?;
    let weights = Bytes::from(vec![0x3F; 1_000_000]);
    for index in 0..100 {
        let mut node = nodes.push_message()?;
        node.set("name", format!("weights_{index}"))?;
        node.map_mut("attr")?
            .message_mut("value")?
            .message_mut("tensor")?
            .set("tensor_content", weights.clone())?;
    }
    Ok(graph.encode_to_vec()?.into())
}

struct Bench {
    criterion: Criterion,
    /// The fewest seconds for a pass, by operation, workload and library.
    best: BTreeMap<[&'static str; 3], f64>,
}

impl Bench {
    fn workload(
        &mut self,
        name: &'static str,
        type_name: &str,
        inputs: &[Bytes],
    ) -> tfproto::Result<()> {
        let ty = Schema::latest().message(type_name)?;
        let pool = DescriptorPool::decode(&ty.schema().to_descriptor_set()[..])
            .expect("a bundled schema is valid");
        let descriptor = pool
            .get_message_by_name(type_name)
            .expect("the pool has the schema's types");
        let our_decode = |input: &Bytes| ty.decode(input.clone()).expect("the workload is valid");
        let their_decode = |input: &Bytes| {
            prost_reflect::DynamicMessage::decode(descriptor.clone(), input.clone())
                .expect("the workload is valid")
        };
        let size = inputs.iter().map(Bytes::len).sum();
        self.measure(["decode", name, "tfproto"], size, inputs, our_decode);
        self.measure(
            ["decode", name, "prost-reflect"],
            size,
            inputs,
            their_decode,
        );

        let (ours, theirs): (Vec<_>, Vec<_>) = inputs
            .iter()
            .map(|input| (our_decode(input), their_decode(input)))
            .unzip();
        assert!(
            ty.decode(theirs[0].encode_to_vec())? == ours[0],
            "the two read {name} differently"
        );
        self.measure(
            ["encode", name, "tfproto"],
            size,
            &ours,
            tfproto::DynamicMessage::encode_canonical,
        );
        self.measure(
            ["encode", name, "prost-reflect"],
            size,
            &theirs,
            Message::encode_to_vec,
        );
        Ok(())
    }

    fn measure<I, O>(
        &mut self,
        key: [&'static str; 3],
        size: usize,
        inputs: &[I],
        work: impl Fn(&I) -> O,
    ) {
        let mut group = self.criterion.benchmark_group(key[..2].join("/"));
        group
            .throughput(Throughput::BytesDecimal(size as u64))
            .bench_function(key[2], |bencher| {
                bencher.iter_custom(|passes| {
                    let start = Instant::now();
                    (0..passes)
                        .for_each(|_| inputs.iter().for_each(|input| drop(black_box(work(input)))));
                    let elapsed = start.elapsed();
                    let best = self.best.entry(key).or_insert(f64::INFINITY);
                    *best = best.min(elapsed.as_secs_f64() / passes as f64);
                    elapsed
                });
            });
    }

    fn print_ratios(&self, operation: &'static str) {
        let ratio = |name| {
            Some(
                self.best.get(&[operation, name, "prost-reflect"])?
                    / self.best.get(&[operation, name, "tfproto"])?,
            )
        };
        let names = WORKLOADS.map(|(name, ..)| name);
        let product: Option<f64> = names.into_iter().map(ratio).product();
        let ratios = names.into_iter().map(|name| (name, ratio(name)));
        let cells = ratios.chain([
            ("geometric mean", product.map(|product| product.powf(0.25))),
            (BIG_GRAPH, ratio(BIG_GRAPH)),
        ]);
        let cells: Vec<_> = cells
            .filter_map(|(name, ratio)| Some(format!("{name} {:.1}", ratio?)))
            .collect();
        println!("  {operation}: {}", cells.join(", "));
    }
}
