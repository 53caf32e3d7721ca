//! Turns records into output on all cores, and writes that in the order of the records.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};

use crate::failure::{Failure, Result};
use crate::record_input::Payload;

/// Enough work to outweigh handing it to a thread.
const BATCH_BYTES: usize = 64 << 10;
const BATCH_RECORDS: usize = 1024;
/// No more is read ahead, so that large records do not multiply by the number of cores.
const MOST_BYTES_AHEAD: usize = 16 << 20;
/// As much as the main thread has, for messages nested as deeply as the limit can allow.
const STACK_SIZE: usize = 8 << 20;

/// The output of a batch, up to the record that failed.
type Rendered = (Vec<u8>, Result<()>);

/// Writes what `render` makes of each record. On a failure, all records before it have been written.
pub fn render_in_order(
    mut payloads: impl Iterator<Item = Result<Payload>>,
    render: impl Fn(&Payload, &mut Vec<u8>) -> Result<()> + Sync,
    out: &mut dyn Write,
) -> Result<()> {
    let render = |batch: Batch| {
        let mut output = Vec::new();
        let outcome = batch.payloads.into_iter().try_for_each(|payload| {
            let whole = output.len();
            render(&payload?, &mut output).inspect_err(|_| output.truncate(whole))
        });
        (output, outcome)
    };
    let mut write =
        |(output, outcome): Rendered| out.write_all(&output).map_err(Failure::from).and(outcome);
    let mut batches = std::iter::from_fn(|| Batch::take(&mut payloads)).peekable();

    // A small file is done before any thread would be of use.
    batches
        .next()
        .map_or(Ok(()), |first| write(render(first)))?;
    let threads = batches
        .peek()
        .map(|_| core_count())
        .filter(|&cores| cores > 1)
        .unwrap_or(0);
    thread::scope(|scope| {
        let workers: Vec<Worker> = (0..threads)
            .map_while(|_| Worker::start(scope, &render))
            .collect();
        if workers.is_empty() {
            return batches.try_for_each(|batch| write(render(batch)));
        }
        let (mut pending, mut bytes_ahead) = (VecDeque::<(&Worker, usize)>::new(), 0);
        for (batch, worker) in batches.zip(workers.iter().cycle()) {
            bytes_ahead += batch.size;
            pending.push_back((worker, batch.size));
            worker.batches.send(batch).expect(Worker::STAYS);
            while (pending.len() > 4 * workers.len() || bytes_ahead > MOST_BYTES_AHEAD)
                && let Some((oldest, size)) = pending.pop_front()
            {
                bytes_ahead -= size;
                write(oldest.results.recv().expect(Worker::STAYS))?;
            }
        }
        pending
            .into_iter()
            .try_for_each(|(worker, _)| write(worker.results.recv().expect(Worker::STAYS)))
    })
}

#[derive(Default)]
struct Batch {
    payloads: Vec<Result<Payload>>,
    size: usize,
}

impl Batch {
    fn take(payloads: &mut impl Iterator<Item = Result<Payload>>) -> Option<Self> {
        let mut batch = Self::default();
        for payload in payloads {
            batch.size += payload.as_ref().map_or(0, |payload| payload.bytes.len());
            batch.payloads.push(payload);
            if batch.size >= BATCH_BYTES || batch.payloads.len() == BATCH_RECORDS {
                break;
            }
        }
        (!batch.payloads.is_empty()).then_some(batch)
    }
}

struct Worker {
    batches: Sender<Batch>,
    results: Receiver<Rendered>,
}

impl Worker {
    const STAYS: &str = "a worker runs until it is dropped";

    /// `None` if the system has no thread to spare.
    fn start<'s>(
        scope: &'s Scope<'s, '_>,
        render: &'s (impl Fn(Batch) -> Rendered + Sync),
    ) -> Option<Self> {
        let ((batches, inbox), (outbox, results)) = (channel(), channel());
        let work = move || {
            inbox
                .into_iter()
                .try_for_each(|batch| outbox.send(render(batch)).ok())
        };
        thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(scope, work)
            .ok()?;
        Some(Self { batches, results })
    }
}

/// How many threads to work on: one for each core, but under `ulimit -v` no more than leave most of the address space to the data:
/// glibc sets aside up to 128 MiB of it for each thread that allocates.
pub fn core_count() -> usize {
    const ADDRESS_SPACE_PER_THREAD: usize = 512 << 20;
    let limits = std::fs::read_to_string("/proc/self/limits").unwrap_or_default();
    let limit = limits.lines().find_map(|line| {
        line.strip_prefix("Max address space")?
            .split_whitespace()
            .next()
    });
    let affordable = limit
        .and_then(|limit| limit.parse().ok())
        .unwrap_or(usize::MAX)
        / ADDRESS_SPACE_PER_THREAD;
    thread::available_parallelism()
        .map_or(1, usize::from)
        .min(affordable)
        .max(1)
}
