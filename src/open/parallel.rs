//! Turns records into output on all cores, and writes that in the order of the records.

use std::io::Write;
use std::sync::Arc;

use super::record::Origin;
use super::selected::Selected;
use super::{Payload, Payloads, Record};
use crate::threads::{self, Job};
use crate::{Error, Result};

/// Enough work to outweigh handing it to a thread.
const BATCH_BYTES: usize = 64 << 10;
const BATCH_RECORDS: usize = 1024;

type Render<'a> = &'a (dyn Fn(&Record, &mut Vec<u8>) -> Result<()> + Sync);

pub(super) fn write_each(
    payloads: &mut Payloads,
    origin: &Origin,
    render: Render<'_>,
    out: &mut dyn Write,
) -> Result<()> {
    let Payloads {
        selected, faults, ..
    } = payloads;
    let written = threads::map_in_order(
        std::iter::from_fn(|| Batch::take(selected)),
        |batch| batch.render(origin, render),
        |rendered| {
            faults.has_used_a_record |= rendered.has_used_a_record;
            let mut written = 0;
            for (position, fault) in rendered.faults {
                out.write_all(&rendered.output[written..position])?;
                written = position;
                match fault {
                    Fault::InFraming(fault) => faults.in_framing(fault)?,
                    Fault::InRecord(fault) => faults.in_record(fault)?,
                    Fault::InRendering(error) => return Err(error),
                }
            }
            Ok(out.write_all(&rendered.output[written..])?)
        },
    );
    selected.stop();
    let ended = payloads.end();
    written.and(ended)
}

#[derive(Default)]
struct Batch {
    payloads: Vec<Result<Payload>>,
    size: usize,
}

#[derive(Default)]
struct Rendered {
    output: Vec<u8>,
    /// Each with how much of the output comes before it.
    faults: Vec<(usize, Fault)>,
    has_used_a_record: bool,
}

enum Fault {
    InFraming(Error),
    InRecord(Error),
    InRendering(Error),
}

impl Batch {
    fn take(payloads: &mut Selected) -> Option<Self> {
        let mut batch = Self::default();
        for payload in payloads {
            batch.size += payload.as_ref().map_or(0, |payload| payload.bytes.len());
            batch.payloads.push(payload);
            if batch.size >= BATCH_BYTES || batch.payloads.len() == BATCH_RECORDS {
                break;
            }
        }
        if batch.payloads.is_empty() {
            return None;
        }
        Some(batch)
    }

    fn render(self, origin: &Origin, render: Render<'_>) -> Rendered {
        // A copy for each batch, so that threads do not contend for one reference count.
        let origin = Arc::new(origin.clone());
        let render_one = |payload: Result<Payload>, output: &mut Vec<u8>| {
            let payload = payload.map_err(Fault::InFraming)?;
            let record = origin.decode(payload).map_err(Fault::InRecord)?;
            render(&record, output).map_err(Fault::InRendering)
        };
        let mut rendered = Rendered::default();
        for payload in self.payloads {
            let position = rendered.output.len();
            match render_one(payload, &mut rendered.output) {
                Ok(()) => rendered.has_used_a_record = true,
                Err(fault) => {
                    rendered.output.truncate(position);
                    rendered.faults.push((position, fault));
                }
            }
        }
        rendered
    }
}

impl Job for Batch {
    fn bytes_held(&self) -> usize {
        self.size
    }
}
