//! The executions that a StepStats records, read as TensorFlow's `timeline.py` reads them.

pub mod chrome;
mod label;
mod lanes;
pub mod tensors;

use std::collections::BTreeMap;

use tfproto::MessageRef;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::{NodeExecStats, RunMetadata, StepStats};

use crate::failure::Result;
use label::Label;

pub struct Step<'a> {
    pub devices: Vec<Device<'a>>,
}

pub struct Device<'a> {
    pub name: &'a str,
    pub thread_names: BTreeMap<u32, &'a str>,
    pub executions: Vec<Execution<'a>>,
}

/// One run of one node. Times are in microseconds.
pub struct Execution<'a> {
    pub label: Label<'a>,
    pub start: i64,
    pub duration: i64,
    pub stats: NodeExecStats<MessageRef<'a>>,
}

impl<'a> Step<'a> {
    /// `None` unless the message is a StepStats or a RunMetadata.
    pub fn of(message: MessageRef<'a>) -> Result<Option<Self>> {
        let stats = match message.type_name() {
            "tensorflow.StepStats" => StepStats::from_dynamic(message)?,
            "tensorflow.RunMetadata" => RunMetadata::from_dynamic(message)?.step_stats(),
            _ => return Ok(None),
        };
        let devices = stats.dev_stats().iter().map(|device| {
            let name = device.device();
            let executions = device.node_stats().iter().map(|stats| Execution {
                label: if runs_kernels(name) {
                    Label::of_kernel(stats)
                } else {
                    Label::of_node(stats)
                },
                start: stats.all_start_micros(),
                duration: stats.all_end_rel_micros(),
                stats,
            });
            Device {
                name,
                thread_names: device.thread_names().iter().collect(),
                executions: executions.collect(),
            }
        });
        Ok(Some(Self {
            devices: devices.collect(),
        }))
    }

    pub fn executions(&self) -> impl Iterator<Item = &Execution<'a>> {
        self.devices.iter().flat_map(|device| &device.executions)
    }
}

/// Whether a device is a GPU's own record of kernels and copies, and not the executor's of nodes.
pub fn runs_kernels(device: &str) -> bool {
    device.contains("/stream:") || device.contains("/memcpy")
}

impl Execution<'_> {
    pub fn end(&self) -> i64 {
        self.start.saturating_add(self.duration)
    }
}
