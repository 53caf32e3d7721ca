//! The executions that a StepStats records, read as TensorFlow's `timeline.py` reads them.

use std::collections::BTreeMap;
use std::fmt;

use super::label::Label;
use crate::error::{Error, ErrorKind, Result};
use crate::message::MessageRef;
use crate::prelude::*;
use crate::typed::tensorflow::{DeviceStepStats, NodeExecStats, RunMetadata, StepStats};

/// What ran on each device during one step, and when. It borrows the message that says so.
///
/// ```
/// use tfproto::prelude::*;
/// use tfproto::profile::Timeline;
/// use tfproto::typed::tensorflow::RunMetadata;
///
/// let untraced = RunMetadata::new();
/// let timeline = Timeline::from_message(&untraced)?;
/// assert_eq!(timeline.warnings()[0].message(), "no node was timed");
/// # Ok::<(), tfproto::Error>(())
/// ```
pub struct Timeline<'a> {
    pub(super) devices: Vec<Device<'a>>,
    warnings: Vec<Error>,
}

pub(super) struct Device<'a> {
    pub name: &'a str,
    pub thread_names: BTreeMap<u32, &'a str>,
    pub executions: Vec<Execution<'a>>,
}

/// One run of one node. Times are in microseconds.
pub(super) struct Execution<'a> {
    pub label: Label<'a>,
    pub start: i64,
    pub duration: i64,
    pub stats: NodeExecStats<MessageRef<'a>>,
}

impl<'a> Timeline<'a> {
    /// Reads a `StepStats` or a `RunMetadata`, typed or dynamic. Any other type is an error.
    pub fn from_message(message: impl Into<MessageRef<'a>>) -> Result<Self> {
        let stats = step_stats(message.into())?;
        let mut timeline = Self {
            devices: stats.dev_stats().iter().map(Device::read).collect(),
            warnings: Vec::new(),
        };
        if timeline.executions().next().is_none() {
            let warning = Error::new(ErrorKind::NoMatch, "no node was timed")
                .with_hint("run the step with RunOptions(trace_level=FULL_TRACE)");
            timeline.warnings.push(warning);
        }
        Ok(timeline)
    }

    /// What makes it less useful than it may seem, such as that the step was not traced.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The executions of one device after another.
    pub(super) fn executions(&self) -> impl Iterator<Item = &Execution<'a>> {
        self.devices.iter().flat_map(|device| &device.executions)
    }
}

impl fmt::Debug for Timeline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timeline")
            .field("devices", &self.devices.len())
            .field("executions", &self.executions().count())
            .finish()
    }
}

fn step_stats(message: MessageRef<'_>) -> Result<StepStats<MessageRef<'_>>> {
    match message.type_name() {
        "tensorflow.StepStats" => StepStats::from_dynamic(message),
        "tensorflow.RunMetadata" => Ok(RunMetadata::from_dynamic(message)?.step_stats()),
        other => {
            let problem = format!("a {other} is no step with timings");
            Err(Error::new(ErrorKind::InvalidValue, problem)
                .with_hint("timings are read from a StepStats or a RunMetadata"))
        }
    }
}

impl<'a> Device<'a> {
    fn read(stats: DeviceStepStats<MessageRef<'a>>) -> Self {
        let mut device = Self {
            name: stats.device(),
            thread_names: stats.thread_names().iter().collect(),
            executions: Vec::new(),
        };
        let label_of = if device.runs_kernels() {
            Label::of_kernel
        } else {
            Label::of_node
        };
        for stats in stats.node_stats() {
            device.executions.push(Execution {
                label: label_of(stats),
                start: stats.all_start_micros(),
                duration: stats.all_end_rel_micros(),
                stats,
            });
        }
        device
    }

    /// Whether this is a GPU's own record of kernels and copies, and not the executor's of nodes.
    pub fn runs_kernels(&self) -> bool {
        self.name.contains("/stream:") || self.name.contains("/memcpy")
    }
}

impl Execution<'_> {
    pub fn end(&self) -> i64 {
        self.start.saturating_add(self.duration)
    }
}
