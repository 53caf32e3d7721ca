//! An event file: its tags, their steps, and the course of each scalar.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tfproto::MessageRef;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::Event;

use super::scalars::{Plugins, Sample};
use super::series::Series;
use super::{Summary, entry, json_float};
use crate::failure::Result;
use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page, Table};

const SPARKLINE_WIDTH: usize = 20;

#[derive(Default)]
pub struct Events {
    writer: String,
    /// The wall times of the earliest and the latest summary, in seconds.
    period: Option<[f64; 2]>,
    /// How many events hold each thing other than a summary.
    others: BTreeMap<String, u64>,
    plugins: Plugins,
    tags: BTreeMap<String, Tag>,
}

#[derive(Default)]
struct Tag {
    kind: String,
    count: u64,
    first_step: i64,
    last_step: i64,
    series: Option<Series>,
}

impl Summary for Events {
    fn add(&mut self, message: MessageRef<'_>, _file: &str) -> Result<()> {
        let event = Event::from_dynamic(message)?;
        if event.has_source_metadata() {
            event
                .source_metadata()
                .writer()
                .clone_into(&mut self.writer);
        }
        if !event.has_summary() {
            if let Some(what) = message
                .which_oneof("what")?
                .filter(|_| !event.has_file_version())
            {
                *entry(&mut self.others, what.name()) += 1;
            }
            return Ok(());
        }
        let time = event.wall_time();
        self.period = Some(
            self.period
                .map_or([time; 2], |[start, end]| [start.min(time), end.max(time)]),
        );
        for value in event.summary().value() {
            let sample = self.plugins.read(value)?;
            entry(&mut self.tags, sample.tag).add(sample, event.step());
        }
        Ok(())
    }

    fn json(&self) -> Value {
        let tags: Value = self
            .tags
            .iter()
            .map(|(name, tag)| (name, tag.json()))
            .collect();
        let period = self.period.map(|times| times.map(json_float));
        json!({ "writer": self.writer, "wall_times": period, "other_events": self.others, "tags": tags })
    }

    fn print(&self, page: &mut Page) {
        page.fact("written by", &self.writer);
        page.fact(
            "spans",
            &self
                .period
                .map(|[start, end]| figures::micros(((end - start) * 1e6) as u64))
                .unwrap_or_default(),
        );
        let others: Vec<_> = self
            .others
            .iter()
            .map(|(what, count)| format!("{} {what}", grouped(*count)))
            .collect();
        page.fact("also holds", &others.join(", "));

        let (mut scalars, mut rest) = (Vec::new(), Vec::new());
        for (name, tag) in &self.tags {
            let (name, count, steps) = (
                name.clone(),
                grouped(tag.count),
                figures::span(tag.first_step, tag.last_step),
            );
            match &tag.series {
                Some(series) => scalars.push([
                    name,
                    count,
                    steps,
                    figures::rounded(series.last),
                    series.sparkline(SPARKLINE_WIDTH),
                ]),
                None => rest.push([name, count, steps, tag.kind.clone()]),
            }
        }
        let (tag, count, steps) = (
            Column::Whole("tag"),
            Column::Number("count"),
            Column::Fixed("steps"),
        );
        if !scalars.is_empty() {
            page.heading("Scalars");
            page.table(Table::new(
                [tag, count, steps, Column::Number("last"), Column::Fixed("")],
                scalars,
            ));
        }
        if !rest.is_empty() {
            page.heading("Other summaries");
            page.table(Table::new([tag, count, steps, Column::Short("kind")], rest));
        }
    }
}

impl Tag {
    fn add(&mut self, sample: Sample<'_>, step: i64) {
        if self.count == 0 {
            (self.kind, self.first_step) = (sample.kind.to_owned(), step);
        }
        self.count += 1;
        self.last_step = step;
        if let Some(value) = sample.scalar.and_then(|scalar| scalar.as_f64()) {
            self.series.get_or_insert_default().push(value);
        }
    }

    fn json(&self) -> Value {
        let Self {
            kind,
            count,
            first_step,
            last_step,
            series,
        } = self;
        let mut json = json!({ "kind": kind, "count": count, "first_step": first_step, "last_step": last_step });
        if let Some(series) = series {
            json["last_value"] = json_float(series.last);
            json["range"] = json!(series.range.map(|ends| ends.map(json_float)));
        }
        json
    }
}
