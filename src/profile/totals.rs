//! Adds up the time and the memory of steps.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use super::levels::Changes;
use super::tensors::Tensors;
use super::timeline::{Device, Execution, Timeline};
use crate::tally::entry;

/// The record of a GPU's streams together, which repeats that of each stream.
const ALL_STREAMS: &str = "/stream:all";
/// The profiler's record of the host's threads, which repeats that of the executor.
const HOST_THREADS: &str = "/host:CPU";
/// A part of the name of every device that the executor records.
const EXECUTOR: &str = "/job:";

/// The time and the memory of any number of steps. Times add up, and a peak is that of the worst
/// step. It serializes as an object with a key for each getter.
///
/// ```
/// use tfproto::profile::{Profile, Timeline};
///
/// let step = tfproto::Schema::latest().message("StepStats")?.parse_text(
///     "dev_stats { device: 'cpu' node_stats {
///        node_name: 'y' timeline_label: 'y = Relu(x)' all_end_rel_micros: 5
///        memory { allocator_name: 'host' peak_bytes: 64 }
///      } }",
/// )?;
/// let mut profile = Profile::new();
/// profile.add(&Timeline::from_message(&step)?);
/// profile.add(&Timeline::from_message(&step)?);
///
/// let node = profile.nodes()[0];
/// assert_eq!((node.op.as_str(), node.runs, node.micros), ("Relu", 2, 10));
/// assert_eq!(profile.allocators()["host"].peak_bytes, 64);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Profile {
    steps: u64,
    wall_micros: u64,
    devices: Timings,
    nodes: Timings,
    op_types: Timings,
    allocators: BTreeMap<String, MemoryPeaks>,
}

/// How often a device, a type of op or a node of a [`Profile`] ran, and for how long.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// The name of the device, the op or the node. On a GPU a node only launches its kernels, so
    /// their time is listed apart, under a name that ends in ` (kernel)`.
    pub name: String,
    /// The op of a node; empty for a device or a type of op.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub op: String,
    /// The count of executions.
    pub runs: u64,
    /// Their time in microseconds, summed over threads.
    pub micros: u64,
}

/// The most memory that an allocator of a [`Profile`] held at once, by three measures.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct MemoryPeaks {
    /// As far as the allocator's own records show.
    pub peak_bytes: u64,
    /// For outputs that were alive together, which is what the counters of a trace draw.
    pub peak_output_bytes: u64,
    /// For one run of one node.
    pub peak_node_bytes: u64,
}

impl Profile {
    /// A profile of no steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a step.
    pub fn add(&mut self, timeline: &Timeline<'_>) {
        self.steps += 1;
        self.wall_micros = self.wall_micros.saturating_add(wall_micros(timeline));
        self.add_times(timeline);
        self.add_allocations(timeline);
        self.add_live_outputs(timeline);
    }

    /// How many steps were added.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The microseconds from the first start to the last end of each step, together.
    pub fn wall_micros(&self) -> u64 {
        self.wall_micros
    }

    /// The time on each device, longest first.
    pub fn devices(&self) -> Vec<&Timing> {
        self.devices.slowest_first()
    }

    /// The time of each node, longest first. A run that two devices record counts once.
    pub fn nodes(&self) -> Vec<&Timing> {
        self.nodes.slowest_first()
    }

    /// The time of [`nodes`](Self::nodes) by their type of op, longest first.
    pub fn op_types(&self) -> Vec<&Timing> {
        self.op_types.slowest_first()
    }

    /// The peaks of each allocator, by its name.
    pub fn allocators(&self) -> &BTreeMap<String, MemoryPeaks> {
        &self.allocators
    }

    fn add_times(&mut self, timeline: &Timeline<'_>) {
        let overlap = Overlap::of(timeline);
        for device in &timeline.devices {
            let total = self.devices.named(device.name);
            for execution in &device.executions {
                total.add(execution);
            }
            if !overlap.repeats_another(device) {
                self.add_nodes(device);
            }
        }
    }

    fn add_nodes(&mut self, device: &Device<'_>) {
        let suffix = if device.runs_kernels() {
            " (kernel)"
        } else {
            ""
        };
        for execution in &device.executions {
            let op = op_of(execution);
            let op_type = self.op_types.named(&format!("{op}{suffix}"));
            op_type.add(execution);

            let node_name = execution.label.node;
            let node = self.nodes.named(&format!("{node_name}{suffix}"));
            node.add(execution);
            op.clone_into(&mut node.op);
        }
    }

    /// A step may lack any of the figures, so the peak is the highest of those that it has.
    fn add_allocations(&mut self, timeline: &Timeline<'_>) {
        let mut recorded = BTreeMap::<_, Changes>::new();
        let executions = timeline.executions();
        for used in executions.flat_map(|execution| execution.stats.memory()) {
            let peaks = entry(&mut self.allocators, used.allocator_name());
            raise(&mut peaks.peak_node_bytes, used.peak_bytes());
            raise(&mut peaks.peak_bytes, used.peak_bytes());
            raise(&mut peaks.peak_bytes, used.allocator_bytes_in_use());

            let changes = recorded.entry(used.allocator_name()).or_default();
            for record in used.allocation_records() {
                changes.push(record.alloc_micros(), record.alloc_bytes());
            }
        }
        for (allocator, changes) in recorded {
            let peaks = entry(&mut self.allocators, allocator);
            raise(&mut peaks.peak_bytes, changes.into_peak());
        }
    }

    fn add_live_outputs(&mut self, timeline: &Timeline<'_>) {
        for (allocator, changes) in Tensors::of(timeline).changes_by_allocator() {
            let peaks = entry(&mut self.allocators, allocator);
            raise(&mut peaks.peak_output_bytes, changes.into_peak());
        }
    }
}

/// The times of [`Profile::nodes`], with each device's apart.
#[cfg(feature = "table")]
#[derive(Default)]
pub(crate) struct NodesByDevice(BTreeMap<String, Profile>);

#[cfg(feature = "table")]
impl NodesByDevice {
    pub fn add(&mut self, timeline: &Timeline<'_>) {
        let overlap = Overlap::of(timeline);
        for device in &timeline.devices {
            if !overlap.repeats_another(device) {
                entry(&mut self.0, device.name).add_nodes(device);
            }
        }
    }

    /// Each node with its device, longest first.
    pub fn slowest_first(&self) -> Vec<(&str, &Timing)> {
        let mut nodes = Vec::new();
        for (device, profile) in &self.0 {
            nodes.extend(
                profile
                    .nodes()
                    .into_iter()
                    .map(|node| (device.as_str(), node)),
            );
        }
        nodes.sort_by_key(|(_, node)| Reverse(node.micros));
        nodes
    }
}

impl Serialize for Profile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Profile", 6)?;
        object.serialize_field("steps", &self.steps)?;
        object.serialize_field("wall_micros", &self.wall_micros)?;
        object.serialize_field("devices", &self.devices())?;
        object.serialize_field("nodes", &self.nodes())?;
        object.serialize_field("op_types", &self.op_types())?;
        object.serialize_field("allocators", &self.allocators)?;
        object.end()
    }
}

impl Timing {
    fn add(&mut self, execution: &Execution<'_>) {
        self.runs += 1;
        self.micros = self.micros.saturating_add(unsigned(execution.duration));
    }
}

#[derive(Clone, Debug, Default)]
struct Timings(BTreeMap<String, Timing>);

impl Timings {
    fn named(&mut self, name: &str) -> &mut Timing {
        let timing = entry(&mut self.0, name);
        if timing.name.is_empty() {
            timing.name = name.to_owned();
        }
        timing
    }

    /// Equal times stay in the order of their names.
    fn slowest_first(&self) -> Vec<&Timing> {
        let mut timings: Vec<_> = self.0.values().collect();
        timings.sort_by_key(|timing| Reverse(timing.micros));
        timings
    }
}

/// Which records a step has that others would repeat.
struct Overlap {
    has_all_streams: bool,
    has_executor: bool,
}

impl Overlap {
    fn of(timeline: &Timeline<'_>) -> Self {
        let has_device = |part: &str| {
            let mut devices = timeline.devices.iter();
            devices.any(|device| device.name.contains(part))
        };
        Self {
            has_all_streams: has_device(ALL_STREAMS),
            has_executor: has_device(EXECUTOR),
        }
    }

    fn repeats_another(&self, device: &Device<'_>) -> bool {
        if device.name == HOST_THREADS {
            return self.has_executor;
        }
        let is_one_stream = device.runs_kernels() && !device.name.contains(ALL_STREAMS);
        is_one_stream && self.has_all_streams
    }
}

fn wall_micros(timeline: &Timeline<'_>) -> u64 {
    let starts = timeline.executions().map(|execution| execution.start);
    let first_start = starts.min().unwrap_or(0);
    let last_end = timeline.executions().map(Execution::end).max().unwrap_or(0);
    unsigned(last_end.saturating_sub(first_start))
}

fn op_of<'a>(execution: &Execution<'a>) -> &'a str {
    if let Some(op) = execution.label.op {
        return op;
    }
    // The host's threads have no call in their labels, but names of the form `node:op`.
    match execution.label.node.rsplit_once(':') {
        Some((_, op)) => op,
        None => "unknown",
    }
}

fn raise(peak: &mut u64, bytes: i64) {
    *peak = unsigned(bytes).max(*peak);
}

/// A negative time or size counts as none.
fn unsigned(number: i64) -> u64 {
    number.try_into().unwrap_or(0)
}
