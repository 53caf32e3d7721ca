//! Turns records into output on all cores, and writes that in the order of the records.

use std::io::Write;
use std::sync::Arc;

use super::record::Origin;
use super::{Payload, Payloads, Record};
use crate::Result;
use crate::threads::{self, Job};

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
    threads::map_in_order(
        std::iter::from_fn(|| Batch::take(payloads)),
        |batch| batch.render(origin, render),
        |rendered| {
            out.write_all(&rendered.output)?;
            rendered.outcome
        },
    )
}

#[derive(Default)]
struct Batch {
    payloads: Vec<Result<Payload>>,
    size: usize,
}

/// The output of a batch, up to the record that failed.
struct Rendered {
    output: Vec<u8>,
    outcome: Result<()>,
}

impl Batch {
    fn take(payloads: &mut Payloads) -> Option<Self> {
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
        let mut output = Vec::new();
        let outcome = self.payloads.into_iter().try_for_each(|payload| {
            let payload = payload?;
            let record = Record {
                message: origin.decode(&payload)?,
                payload,
                origin: Arc::clone(&origin),
            };
            let whole_records = output.len();
            render(&record, &mut output).inspect_err(|_| output.truncate(whole_records))
        });
        Rendered { output, outcome }
    }
}

impl Job for Batch {
    fn bytes_held(&self) -> usize {
        self.size
    }
}
