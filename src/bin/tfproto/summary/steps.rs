//! Where the time and memory of traced steps went. Times add up over steps; a peak is that of the worst step.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use tfproto::MessageRef;

use super::{Summary, entry};
use crate::failure::Result;
use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page};
use crate::trace::tensors::{Tensors, accumulate};
use crate::trace::{Device, Execution, Step, runs_kernels};

/// The record of a GPU's streams together, which repeats that of each stream.
const ALL_STREAMS: &str = "/stream:all";
/// The profiler's record of the host's threads, which repeats that of the executor.
const HOST_THREADS: &str = "/host:CPU";

#[derive(Default)]
pub struct Steps {
    count: u64,
    /// From the first start to the last end of each step.
    wall_micros: u64,
    devices: BTreeMap<String, Time>,
    nodes: BTreeMap<String, Time>,
    op_types: BTreeMap<String, Time>,
    allocators: BTreeMap<String, Peaks>,
}

#[derive(Default, Serialize)]
struct Time {
    runs: u64,
    micros: u64,
    /// Of a node.
    #[serde(skip_serializing_if = "String::is_empty")]
    op: String,
}

#[derive(Default, Serialize)]
struct Peaks {
    /// The most that the allocator is known to have held at once.
    peak_bytes: u64,
    /// The outputs that were alive at once, which is what `trace --memory` draws.
    peak_output_bytes: u64,
    /// The most that one run of one node held.
    peak_node_bytes: u64,
}

impl Summary for Steps {
    fn add(&mut self, message: MessageRef<'_>, _file: &str) -> Result<()> {
        let Some(step) = Step::of(message)? else {
            return Ok(());
        };
        self.count += 1;
        let start = step
            .executions()
            .map(|execution| execution.start)
            .min()
            .unwrap_or(0);
        let end = step.executions().map(Execution::end).max().unwrap_or(0);
        self.wall_micros = self
            .wall_micros
            .saturating_add(positive(end.saturating_sub(start)));
        self.add_times(&step);
        self.add_memory(&step);
        Ok(())
    }

    fn json(&self) -> Value {
        let list = |times| {
            let named = |(name, time): (&str, &Time)| {
                let mut json = json!(time);
                json["name"] = name.into();
                json
            };
            slowest_first(times)
                .into_iter()
                .map(named)
                .collect::<Value>()
        };
        json!({
            "steps": self.count,
            "wall_micros": self.wall_micros,
            "devices": list(&self.devices),
            "nodes": list(&self.nodes),
            "op_types": list(&self.op_types),
            "allocators": self.allocators,
        })
    }

    fn print(&self, page: &mut Page) {
        if self.nodes.is_empty() {
            return page.fact(
                "steps",
                "no node was timed; RunOptions(trace_level=FULL_TRACE) does that",
            );
        }
        let mut wall_time = figures::micros(self.wall_micros);
        if self.count > 1 {
            page.fact("steps", &grouped(self.count));
            wall_time += &format!(
                ", or {} a step",
                figures::micros(self.wall_micros / self.count)
            );
        }
        page.fact("wall time", &wall_time);

        let longest = self
            .devices
            .values()
            .map(|time| time.micros)
            .max()
            .unwrap_or(0);
        let columns = [
            Column::Short("device"),
            Column::Number("runs"),
            Column::Number("time"),
            Column::Fixed(""),
        ];
        page.ranking(
            "Time by device, summed over threads",
            columns,
            &slowest_first(&self.devices),
            |(name, time)| {
                [
                    name.to_string(),
                    grouped(time.runs),
                    figures::micros(time.micros),
                    figures::bar(time.micros, longest),
                ]
            },
        );
        print_slowest("Slowest op types", "op", &self.op_types, page);
        print_slowest("Slowest nodes", "node", &self.nodes, page);

        let mut allocators: Vec<_> = self
            .allocators
            .iter()
            .filter(|(_, peaks)| peaks.highest() > 0)
            .collect();
        allocators.sort_by_key(|(_, peaks)| Reverse(peaks.highest()));
        let columns = [
            Column::Short("allocator"),
            Column::Number("by one node"),
            Column::Number("live outputs"),
            Column::Number("allocated"),
            Column::Fixed(""),
        ];
        page.ranking("Peak memory", columns, &allocators, |(name, peaks)| {
            let [node, outputs, all] = [
                peaks.peak_node_bytes,
                peaks.peak_output_bytes,
                peaks.peak_bytes,
            ]
            .map(figures::bytes);
            [
                name.to_string(),
                node,
                outputs,
                all,
                figures::bar(peaks.highest(), allocators[0].1.highest()),
            ]
        });
    }
}

impl Steps {
    fn add_times(&mut self, step: &Step<'_>) {
        let has = |part: &str| step.devices.iter().any(|device| device.name.contains(part));
        let (has_all_streams, has_executor) = (has(ALL_STREAMS), has("/job:"));
        let is_repeat = |device: &Device<'_>| match device.name {
            HOST_THREADS => has_executor,
            name => has_all_streams && runs_kernels(name) && !name.contains(ALL_STREAMS),
        };
        for device in &step.devices {
            let total = entry(&mut self.devices, device.name);
            device
                .executions
                .iter()
                .for_each(|execution| total.add(execution));
            // On a GPU a node only launches its kernels, so their time is listed apart from its own.
            let suffix = if runs_kernels(device.name) {
                " (kernel)"
            } else {
                ""
            };
            for execution in device.executions.iter().filter(|_| !is_repeat(device)) {
                let label = &execution.label;
                let op = label
                    .op
                    .or_else(|| Some(label.node.rsplit_once(':')?.1))
                    .unwrap_or("unknown");
                let node = self
                    .nodes
                    .entry(format!("{}{suffix}", label.node))
                    .or_default();
                node.add(execution);
                op.clone_into(&mut node.op);
                self.op_types
                    .entry(format!("{op}{suffix}"))
                    .or_default()
                    .add(execution);
            }
        }
    }

    fn add_memory(&mut self, step: &Step<'_>) {
        let highest = |levels: &[(i64, i64)]| {
            positive(levels.iter().map(|&(_, level)| level).max().unwrap_or(0))
        };
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for used in step
            .executions()
            .flat_map(|execution| execution.stats.memory())
        {
            let peaks = entry(&mut self.allocators, used.allocator_name());
            peaks.peak_node_bytes = peaks.peak_node_bytes.max(positive(used.peak_bytes()));
            peaks.peak_bytes = peaks
                .peak_bytes
                .max(peaks.peak_node_bytes)
                .max(positive(used.allocator_bytes_in_use()));
            let records = used
                .allocation_records()
                .iter()
                .map(|record| (record.alloc_micros(), record.alloc_bytes()));
            changes
                .entry(used.allocator_name())
                .or_default()
                .extend(records);
        }
        for (allocator, mut changes) in changes {
            accumulate(&mut changes);
            let peaks = entry(&mut self.allocators, allocator);
            peaks.peak_bytes = peaks.peak_bytes.max(highest(&changes));
        }
        for (allocator, levels) in Tensors::of(step).levels() {
            let peaks = entry(&mut self.allocators, allocator);
            peaks.peak_output_bytes = peaks.peak_output_bytes.max(highest(&levels));
        }
    }
}

impl Time {
    fn add(&mut self, execution: &Execution<'_>) {
        self.runs += 1;
        self.micros = self.micros.saturating_add(positive(execution.duration));
    }
}

impl Peaks {
    fn highest(&self) -> u64 {
        self.peak_bytes.max(self.peak_output_bytes)
    }
}

fn positive(number: i64) -> u64 {
    number.try_into().unwrap_or(0)
}

fn slowest_first(times: &BTreeMap<String, Time>) -> Vec<(&str, &Time)> {
    let mut times: Vec<_> = times
        .iter()
        .map(|(name, time)| (name.as_str(), time))
        .collect();
    times.sort_by_key(|(_, time)| Reverse(time.micros));
    times
}

fn print_slowest(title: &str, noun: &'static str, times: &BTreeMap<String, Time>, page: &mut Page) {
    let times = slowest_first(times);
    let total = times
        .iter()
        .map(|(_, time)| time.micros)
        .fold(0, u64::saturating_add);
    let columns = [
        Column::Short(noun),
        Column::Number("runs"),
        Column::Number("time"),
        Column::Number(""),
        Column::Fixed(""),
    ];
    page.ranking(
        title,
        columns,
        &times,
        |&(name, &Time { runs, micros, .. })| {
            let bar = figures::bar(micros, times[0].1.micros);
            [
                name.to_owned(),
                grouped(runs),
                figures::micros(micros),
                figures::percent(micros, total),
                bar,
            ]
        },
    );
}
