//! Sums up the events of a run: its tags, their steps, and the course of each scalar.

use std::collections::BTreeMap;

use serde::ser::{SerializeMap, SerializeStruct};
use serde::{Serialize, Serializer};

use super::plugins::{Plugins, Sample};
use super::series::Series;
use crate::error::{Error, Result};
use crate::message::MessageRef;
use crate::prelude::*;
use crate::tally::{entry, json_float, json_range, widen};
use crate::typed::tensorflow::Event;

/// What the events of one run have logged. It serializes as an object with a key for each getter.
///
/// ```
/// use tfproto::prelude::*;
/// use tfproto::typed::tensorflow::Event;
///
/// let mut run = tfproto::logs::Run::new();
/// run.add(&Event::parse_text("step: 7 summary { value { tag: 'input' image {} } }")?)?;
///
/// let tag = &run.tags()["input"];
/// assert_eq!((tag.kind.as_str(), tag.count, tag.last_step), ("images", 1, 7));
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Run {
    writer: String,
    wall_times: Option<[f64; 2]>,
    other_events: BTreeMap<String, u64>,
    tags: BTreeMap<String, Tag>,
    plugins: Plugins,
}

/// What a [`Run`] has logged under one name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tag {
    /// TensorBoard's name for the plugin that shows the first value, such as `scalars` or `images`.
    pub kind: String,
    /// How many values were logged.
    pub count: u64,
    /// The step of the value that was logged first.
    pub first_step: i64,
    /// The step of the value that was logged last, which after a restart need not be the highest.
    pub last_step: i64,
    /// The values that are scalars, if any are. It serializes as `last_value` and `range`.
    pub series: Option<Series>,
}

impl Run {
    /// A run of no events.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next `Event`, typed or dynamic.
    ///
    /// Another type is an error, and so is an invalid tensor that claims to be a scalar.
    pub fn add<'a>(&mut self, event: impl Into<MessageRef<'a>>) -> Result<()> {
        self.add_event(Event::from_dynamic(event.into())?)
    }

    /// The library that wrote the events; empty if they do not say.
    pub fn writer(&self) -> &str {
        &self.writer
    }

    /// The times of the earliest and the latest summary, in seconds since 1970.
    pub fn wall_times(&self) -> Option<[f64; 2]> {
        self.wall_times
    }

    /// How many events hold something other than a summary, by its field, such as `graph_def`.
    pub fn other_events(&self) -> &BTreeMap<String, u64> {
        &self.other_events
    }

    /// What the summaries hold, by tag.
    pub fn tags(&self) -> &BTreeMap<String, Tag> {
        &self.tags
    }

    /// What was odd about the scalars so far, such as an integer that is out of its dtype's range:
    /// once for each tag.
    pub fn warnings(&self) -> &[Error] {
        self.plugins.warnings()
    }

    fn add_event(&mut self, event: Event<MessageRef<'_>>) -> Result<()> {
        if event.has_source_metadata() {
            self.writer = event.source_metadata().writer().to_owned();
        }
        if event.has_summary() {
            return self.add_summary(event);
        }
        // Every file starts with its version, which is not worth a mention.
        if event.has_file_version() {
            return Ok(());
        }
        if let Some(field) = event.as_dynamic().which_oneof("what")? {
            *entry(&mut self.other_events, field.name()) += 1;
        }
        Ok(())
    }

    fn add_summary(&mut self, event: Event<MessageRef<'_>>) -> Result<()> {
        widen(&mut self.wall_times, event.wall_time());
        for value in event.summary().value() {
            let sample = self.plugins.read(value)?;
            entry(&mut self.tags, sample.tag).add(&sample, event.step());
        }
        Ok(())
    }
}

impl Tag {
    fn add(&mut self, sample: &Sample<'_, '_>, step: i64) {
        if self.count == 0 {
            self.kind = sample.kind.to_owned();
            self.first_step = step;
        }
        self.count += 1;
        self.last_step = step;
        if let Some(number) = sample.number {
            let series = self.series.get_or_insert_with(Series::new);
            series.push(number.nearest);
        }
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Run", 4)?;
        object.serialize_field("writer", &self.writer)?;
        object.serialize_field("wall_times", &json_range(self.wall_times))?;
        object.serialize_field("other_events", &self.other_events)?;
        object.serialize_field("tags", &self.tags)?;
        object.end()
    }
}

impl Serialize for Tag {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("kind", &self.kind)?;
        object.serialize_entry("count", &self.count)?;
        object.serialize_entry("first_step", &self.first_step)?;
        object.serialize_entry("last_step", &self.last_step)?;
        if let Some(series) = &self.series {
            object.serialize_entry("last_value", &json_float(series.last()))?;
            object.serialize_entry("range", &json_range(series.range()))?;
        }
        object.end()
    }
}
