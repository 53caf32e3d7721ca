//! Writes timelines in the Trace Event Format, which Perfetto and `chrome://tracing` open.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::lanes::Lanes;
use super::tensors::Tensors;
use super::timeline::{Device, Execution, Timeline};
use crate::error::Result;

/// How to write a Chrome trace, which Perfetto and `chrome://tracing` open.
///
/// Each device is a process, each run of a node a slice, and each tensor that passes between
/// threads an arrow.
///
/// ```
/// use tfproto::profile::{Timeline, TraceOptions};
///
/// let step = tfproto::Schema::latest().message("StepStats")?.parse_text(
///     "dev_stats { device: 'cpu' node_stats { node_name: 'y' all_end_rel_micros: 5 } }",
/// )?;
/// let mut json = Vec::new();
/// TraceOptions::new().memory(true).write(&[Timeline::from_message(&step)?], &mut json)?;
/// assert!(json.starts_with(br#"{"traceEvents":["#));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct TraceOptions {
    memory: bool,
}

impl TraceOptions {
    /// Slices and arrows, without memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to add a counter of the bytes of live tensors that each allocator holds.
    #[must_use]
    pub fn memory(mut self, memory: bool) -> Self {
        self.memory = memory;
        self
    }

    /// Writes one trace, in which the timelines share their devices and one time axis. The writer
    /// needs no buffer of its own.
    pub fn write(&self, timelines: &[Timeline<'_>], mut writer: impl Write) -> Result<()> {
        Ok(self.write_trace(timelines, &mut writer)?)
    }

    fn write_trace(&self, timelines: &[Timeline<'_>], out: &mut dyn Write) -> io::Result<()> {
        let mut trace = Trace::begin(out)?;
        if self.memory {
            trace.name_process(ALLOCATORS.pid, "Allocators")?;
        }
        trace.add_processes(timelines)?;
        for timeline in timelines {
            let slices = trace.add_slices(timeline)?;
            let tensors = Tensors::of(timeline);
            trace.add_arrows(&tensors, &slices)?;
            if self.memory {
                trace.add_counters(&tensors)?;
            }
        }
        trace.end()
    }
}

/// A row of the viewer: a thread of a process.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Track {
    pid: usize,
    tid: u32,
}

const ALLOCATORS: Track = Track { pid: 0, tid: 0 };

#[derive(Serialize)]
struct Event<'a> {
    #[serde(flatten)]
    phase: Phase,
    name: &'a str,
    #[serde(flatten)]
    track: Track,
}

/// The format's kinds of event, with its names: category, timestamp and duration in microseconds.
#[derive(Serialize)]
#[serde(tag = "ph")]
enum Phase {
    #[serde(rename = "M")]
    Metadata { args: Value },
    #[serde(rename = "X")]
    Complete {
        cat: &'static str,
        ts: i64,
        dur: i64,
        args: Value,
    },
    #[serde(rename = "s")]
    FlowStart { cat: &'static str, ts: i64, id: u64 },
    #[serde(rename = "t")]
    FlowStep { cat: &'static str, ts: i64, id: u64 },
    #[serde(rename = "C")]
    Counter {
        cat: &'static str,
        ts: i64,
        args: Value,
    },
}

/// A device, which the viewer shows as a process.
struct Process {
    pid: usize,
    /// `None` if the device names its threads: then those are shown.
    lanes: Option<Lanes>,
}

/// What a device does over all timelines.
#[derive(Default)]
struct Load {
    executions: usize,
    has_thread_names: bool,
}

/// Where an execution was drawn.
struct Slice {
    track: Track,
    start: i64,
    end: i64,
}

/// A trace that is being written.
struct Trace<'a, 'o> {
    out: BufWriter<&'o mut dyn Write>,
    processes: BTreeMap<&'a str, Process>,
    named_tracks: BTreeSet<Track>,
    events_written: u64,
}

impl<'a, 'o> Trace<'a, 'o> {
    fn begin(out: &'o mut dyn Write) -> io::Result<Self> {
        let mut out = BufWriter::new(out);
        out.write_all(br#"{"traceEvents":["#)?;
        Ok(Self {
            out,
            processes: BTreeMap::new(),
            named_tracks: BTreeSet::new(),
            events_written: 0,
        })
    }

    fn end(mut self) -> io::Result<()> {
        self.out.write_all(b"\n]}\n")?;
        self.out.flush()
    }

    /// Makes a process of each device, in the order in which they first appear.
    fn add_processes(&mut self, timelines: &[Timeline<'a>]) -> io::Result<()> {
        let devices = timelines.iter().flat_map(|timeline| &timeline.devices);
        let mut loads = BTreeMap::<_, Load>::new();
        for device in devices.clone() {
            let load = loads.entry(device.name).or_default();
            load.executions += device.executions.len();
            load.has_thread_names |= !device.thread_names.is_empty();
        }
        for device in devices {
            if self.processes.contains_key(device.name) {
                continue;
            }
            // The same number and name as in TensorFlow's timeline.
            let pid = 2 * self.processes.len() + 1;
            self.name_process(pid, &format!("{} Compute", device.name))?;
            let load = &loads[device.name];
            let lanes = if load.has_thread_names {
                None
            } else {
                Some(Lanes::new(load.executions))
            };
            self.processes.insert(device.name, Process { pid, lanes });
        }
        Ok(())
    }

    /// Gives the slices in the order of [`Timeline::executions`].
    fn add_slices(&mut self, timeline: &Timeline<'a>) -> io::Result<Vec<Slice>> {
        let mut slices = Vec::new();
        for device in &timeline.devices {
            for execution in &device.executions {
                let track = self.choose_track(device, execution)?;
                self.add_slice(track, execution)?;
                slices.push(Slice {
                    track,
                    start: execution.start,
                    end: execution.end(),
                });
            }
        }
        Ok(slices)
    }

    /// Also names the track, if it is new.
    fn choose_track(
        &mut self,
        device: &Device<'a>,
        execution: &Execution<'a>,
    ) -> io::Result<Track> {
        let process = self.processes.get_mut(device.name);
        let Process { pid, lanes } = process.expect("every device has a process");
        let tid = match lanes {
            Some(lanes) => lanes.occupy(execution.start, execution.end()),
            None => execution.stats.thread_id(),
        };
        let track = Track { pid: *pid, tid };
        if self.named_tracks.insert(track) {
            let name = match device.thread_names.get(&tid) {
                Some(&name) => name.to_owned(),
                None if lanes.is_some() => format!("lane {tid}"),
                None => format!("thread {tid}"),
            };
            let args = json!({ "name": name });
            self.emit("thread_name", track, Phase::Metadata { args })?;
        }
        Ok(track)
    }

    fn add_slice(&mut self, track: Track, execution: &Execution<'a>) -> io::Result<()> {
        let label = &execution.label;
        let op = label.op.unwrap_or("unknown");
        let mut args = json!({ "name": label.node, "op": op });
        for (index, input) in label.inputs().enumerate() {
            args[format!("input{index}")] = input.into();
        }
        let phase = Phase::Complete {
            cat: "Op",
            ts: execution.start,
            dur: execution.duration,
            args,
        };
        self.emit(op, track, phase)
    }

    fn add_arrows(&mut self, tensors: &Tensors<'_>, slices: &[Slice]) -> io::Result<()> {
        const CATEGORY: &str = "DataFlow";
        for transfer in &tensors.transfers {
            let from = &slices[transfer.producer];
            let to = &slices[transfer.consumer];
            // Within a track, order says enough.
            if from.track == to.track {
                continue;
            }
            // An id joins the two ends, and any number serves that no other arrow has.
            let id = self.events_written;
            let tail = Phase::FlowStart {
                cat: CATEGORY,
                ts: from.end,
                id,
            };
            let head = Phase::FlowStep {
                cat: CATEGORY,
                ts: to.start,
                id,
            };
            self.emit(transfer.tensor, from.track, tail)?;
            self.emit(transfer.tensor, to.track, head)?;
        }
        Ok(())
    }

    fn add_counters(&mut self, tensors: &Tensors<'_>) -> io::Result<()> {
        for (allocator, changes) in tensors.changes_by_allocator() {
            for level in changes.into_levels() {
                let phase = Phase::Counter {
                    cat: "Memory",
                    ts: level.time,
                    args: json!({ allocator: level.bytes }),
                };
                self.emit(allocator, ALLOCATORS, phase)?;
            }
        }
        Ok(())
    }

    fn name_process(&mut self, pid: usize, name: &str) -> io::Result<()> {
        let track = Track { pid, tid: 0 };
        let args = json!({ "name": name });
        self.emit("process_name", track, Phase::Metadata { args })
    }

    /// Writes an event on a line of its own.
    fn emit(&mut self, name: &str, track: Track, phase: Phase) -> io::Result<()> {
        if self.events_written > 0 {
            self.out.write_all(b",")?;
        }
        self.out.write_all(b"\n")?;
        serde_json::to_writer(&mut self.out, &Event { phase, name, track })?;
        self.events_written += 1;
        Ok(())
    }
}
