//! Rankings of where the time and the memory of traced steps went.

use std::cmp::Reverse;

use tfproto::profile::{MemoryPeaks, Profile, Timing};

use crate::render::figures::{self, grouped};
use crate::render::page::{Column, Page};

pub fn print(profile: &Profile, page: &mut Page) {
    let nodes = profile.nodes();
    if nodes.is_empty() {
        let advice = "no node was timed; RunOptions(trace_level=FULL_TRACE) does that";
        page.fact("steps", advice);
        return;
    }
    print_wall_time(profile, page);
    print_devices(&profile.devices(), page);
    print_slowest("Slowest op types", "op", &profile.op_types(), page);
    print_slowest("Slowest nodes", "node", &nodes, page);
    print_memory(profile, page);
}

fn print_wall_time(profile: &Profile, page: &mut Page) {
    let mut wall_time = figures::micros(profile.wall_micros());
    if profile.steps() > 1 {
        page.fact("steps", &grouped(profile.steps()));
        let each = figures::micros(profile.wall_micros() / profile.steps());
        wall_time += &format!(", or {each} a step");
    }
    page.fact("wall time", &wall_time);
}

fn print_devices(devices: &[&Timing], page: &mut Page) {
    let title = "Time by device, summed over threads";
    let columns = [
        Column::Short("device"),
        Column::Number("runs"),
        Column::Number("time"),
        Column::Fixed(""),
    ];
    page.ranking(title, columns, devices, |device| {
        [
            device.name.clone(),
            grouped(device.runs),
            figures::micros(device.micros),
            figures::bar(device.micros, devices[0].micros),
        ]
    });
}

fn print_slowest(title: &str, noun: &'static str, timings: &[&Timing], page: &mut Page) {
    let times = timings.iter().map(|timing| timing.micros);
    let total = times.fold(0, u64::saturating_add);
    let columns = [
        Column::Short(noun),
        Column::Number("runs"),
        Column::Number("time"),
        Column::Number(""),
        Column::Fixed(""),
    ];
    page.ranking(title, columns, timings, |timing| {
        [
            timing.name.clone(),
            grouped(timing.runs),
            figures::micros(timing.micros),
            figures::percent(timing.micros, total),
            figures::bar(timing.micros, timings[0].micros),
        ]
    });
}

fn print_memory(profile: &Profile, page: &mut Page) {
    let mut allocators: Vec<_> = profile.allocators().iter().collect();
    allocators.retain(|(_, peaks)| highest(peaks) > 0);
    allocators.sort_by_key(|(_, peaks)| Reverse(highest(peaks)));
    let most = allocators.first().map_or(0, |(_, peaks)| highest(peaks));
    let columns = [
        Column::Short("allocator"),
        Column::Number("by one node"),
        Column::Number("live outputs"),
        Column::Number("allocated"),
        Column::Fixed(""),
    ];
    page.ranking("Peak memory", columns, &allocators, |&(name, peaks)| {
        [
            name.clone(),
            figures::bytes(peaks.peak_node_bytes),
            figures::bytes(peaks.peak_output_bytes),
            figures::bytes(peaks.peak_bytes),
            figures::bar(highest(peaks), most),
        ]
    });
}

fn highest(peaks: &MemoryPeaks) -> u64 {
    peaks.peak_bytes.max(peaks.peak_output_bytes)
}
