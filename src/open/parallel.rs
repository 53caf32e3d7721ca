//! Turns records into output on all cores, and writes that in the order of the records.

use std::io::Write;
use std::sync::Arc;

use super::batch::Batch;
use super::faults::Fault;
use super::record::Origin;
use super::selected::Item;
use super::{Payloads, Record};
use crate::{Result, threads};

type Render<'a> = &'a (dyn Fn(&Record, &mut Vec<u8>) -> Result<()> + Sync);

pub(super) fn write_each(
    payloads: &mut Payloads,
    origin: &Origin,
    render: Render<'_>,
    out: &mut dyn Write,
) -> Result<()> {
    if payloads.has_ended {
        return Ok(());
    }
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
                faults.pass(fault)?;
            }
            Ok(out.write_all(&rendered.output[written..])?)
        },
    );
    let ended = payloads.end();
    written.and(ended)
}

#[derive(Default)]
struct Rendered {
    output: Vec<u8>,
    /// Each with how much of the output comes before it.
    faults: Vec<(usize, Fault)>,
    has_used_a_record: bool,
}

impl Batch {
    fn render(self, origin: &Origin, render: Render<'_>) -> Rendered {
        // A copy for each batch, so that threads do not contend for one reference count.
        let origin = Arc::new(origin.clone());
        let render_one = |item: Item, output: &mut Vec<u8>| {
            let record = origin.decode(item?).map_err(Fault::InRecord)?;
            render(&record, output).map_err(Fault::Fatal)
        };
        let mut rendered = Rendered::default();
        for item in self.items {
            let position = rendered.output.len();
            match render_one(item, &mut rendered.output) {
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
