//! Writes steps in the Trace Event Format, which Perfetto and `chrome://tracing` open.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::lanes::Lanes;
use super::tensors::Tensors;
use super::{Device, Execution, Step};

const ALLOCATORS: Track = Track { pid: 0, tid: 0 };

/// A row of the viewer: a thread of a process.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Track {
    pid: usize,
    tid: u32,
}

#[derive(Serialize)]
struct Event<'a> {
    #[serde(flatten)]
    phase: Phase,
    name: &'a str,
    #[serde(flatten)]
    track: Track,
}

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

/// A device, which the viewer shows as a process. Steps share it, and so line up on one time axis.
struct Process {
    pid: usize,
    /// `None` if the device names its threads: then those are shown.
    lanes: Option<Lanes>,
}

pub struct Trace<'a, 'o> {
    out: &'o mut dyn Write,
    processes: BTreeMap<&'a str, Process>,
    named_tracks: BTreeSet<Track>,
    events: u64,
}

impl<'a, 'o> Trace<'a, 'o> {
    pub fn write(steps: &[Step<'a>], with_memory: bool, out: &'o mut dyn Write) -> io::Result<()> {
        write!(out, r#"{{"traceEvents":["#)?;
        let mut trace = Self {
            out,
            processes: BTreeMap::new(),
            named_tracks: BTreeSet::new(),
            events: 0,
        };
        if with_memory {
            trace.name("process_name", ALLOCATORS, "Allocators")?;
        }
        trace.add_processes(steps)?;
        for step in steps {
            let mut placed = Vec::new();
            for device in &step.devices {
                for execution in &device.executions {
                    placed.push((execution, trace.execution(device, execution)?));
                }
            }
            let tensors = Tensors::of(step);
            trace.arrows(&tensors, &placed)?;
            if with_memory {
                trace.counters(&tensors)?;
            }
        }
        writeln!(trace.out, "\n]}}")
    }

    fn add_processes(&mut self, steps: &[Step<'a>]) -> io::Result<()> {
        let devices = || steps.iter().flat_map(|step| &step.devices);
        let mut loads = BTreeMap::<_, (usize, bool)>::new();
        for device in devices() {
            let (executions, has_thread_names) = loads.entry(device.name).or_default();
            *executions += device.executions.len();
            *has_thread_names |= !device.thread_names.is_empty();
        }
        for device in devices() {
            let Some((executions, has_thread_names)) = loads.remove(device.name) else {
                continue;
            };
            // The same number and name as in TensorFlow's timeline.
            let pid = 2 * self.processes.len() + 1;
            self.name(
                "process_name",
                Track { pid, tid: 0 },
                &format!("{} Compute", device.name),
            )?;
            self.processes.insert(
                device.name,
                Process {
                    pid,
                    lanes: (!has_thread_names).then(|| Lanes::new(executions)),
                },
            );
        }
        Ok(())
    }

    fn execution(&mut self, device: &Device<'a>, execution: &Execution<'a>) -> io::Result<Track> {
        let Process { pid, lanes } = self
            .processes
            .get_mut(device.name)
            .expect("every device has a process");
        let (tid, noun) = match lanes {
            Some(lanes) => (lanes.occupy(execution.start, execution.end()), "lane"),
            None => (execution.stats.thread_id(), "thread"),
        };
        let track = Track { pid: *pid, tid };
        if self.named_tracks.insert(track) {
            let name = device
                .thread_names
                .get(&tid)
                .map_or_else(|| format!("{noun} {tid}"), |&name| name.to_owned());
            self.name("thread_name", track, &name)?;
        }
        let op = execution.label.op.unwrap_or("unknown");
        let mut args = json!({ "name": execution.label.node, "op": op });
        for (index, input) in execution.label.inputs().enumerate() {
            args[format!("input{index}")] = input.into();
        }
        self.emit(
            op,
            track,
            Phase::Complete {
                cat: "Op",
                ts: execution.start,
                dur: execution.duration,
                args,
            },
        )?;
        Ok(track)
    }

    /// Within a lane, order says enough.
    fn arrows(
        &mut self,
        tensors: &Tensors<'_>,
        placed: &[(&Execution<'_>, Track)],
    ) -> io::Result<()> {
        for transfer in &tensors.transfers {
            let ((producer, from), (consumer, to)) =
                (placed[transfer.producer], placed[transfer.consumer]);
            if from != to {
                let (cat, id) = ("DataFlow", self.events);
                self.emit(
                    transfer.tensor,
                    from,
                    Phase::FlowStart {
                        cat,
                        ts: producer.end(),
                        id,
                    },
                )?;
                self.emit(
                    transfer.tensor,
                    to,
                    Phase::FlowStep {
                        cat,
                        ts: consumer.start,
                        id,
                    },
                )?;
            }
        }
        Ok(())
    }

    fn counters(&mut self, tensors: &Tensors<'_>) -> io::Result<()> {
        for (allocator, levels) in tensors.levels() {
            for (ts, bytes) in levels {
                self.emit(
                    allocator,
                    ALLOCATORS,
                    Phase::Counter {
                        cat: "Memory",
                        ts,
                        args: json!({ allocator: bytes }),
                    },
                )?;
            }
        }
        Ok(())
    }

    fn name(&mut self, what: &str, track: Track, name: &str) -> io::Result<()> {
        self.emit(
            what,
            track,
            Phase::Metadata {
                args: json!({ "name": name }),
            },
        )
    }

    fn emit(&mut self, name: &str, track: Track, phase: Phase) -> io::Result<()> {
        writeln!(self.out, "{}", if self.events == 0 { "" } else { "," })?;
        self.events += 1;
        Ok(serde_json::to_writer(
            &mut *self.out,
            &Event { phase, name, track },
        )?)
    }
}
