//! Checks one large plain file on several cores.
//!
//! The file is cut at headers that are found by searching, and so may lie inside a payload. But the
//! first piece starts with a record, and a piece of whole records ends where the next record starts.
//! So if every piece is sound, all cuts were true ones. If not, the file is scanned in one go.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Take};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use tfproto::records::{Reader, starts_with_header};

use crate::terminal::progress::Progress;

/// A smaller piece is checked before a thread would be of use. It is also how far a header is looked for.
const SMALLEST_PIECE: u64 = 1 << 20;

/// How many records the file has, if it is worth cutting for so many `threads` and all of it is sound.
pub fn count_if_sound(
    path: &Path,
    threads: usize,
    max_size: usize,
    progress: &Progress,
) -> Option<u64> {
    let size = path.metadata().ok().filter(|about| about.is_file())?.len();
    let cuts = cuts(path, size, (size / SMALLEST_PIECE).min(threads as u64))?;
    let has_failed = AtomicBool::new(false);
    let count = |piece: Range<u64>| {
        let input = open(path, piece).map(|input| progress.track(input));
        let records = input
            .and_then(|input| Reader::new(input).ok())
            .map(|it| it.with_max_size(max_size));
        let next = |count, record: tfproto::Result<_>| {
            (record.is_ok() && !has_failed.load(Relaxed)).then_some(count + 1)
        };
        let count = records.and_then(|mut records| records.try_fold(0, next));
        has_failed.fetch_or(count.is_none(), Relaxed);
        count
    };
    let total = thread::scope(|scope| {
        let start = |ends: &[u64]| {
            let (count, piece) = (&count, ends[0]..ends[1]);
            thread::Builder::new()
                .spawn_scoped(scope, move || count(piece))
                .ok()
        };
        let counters: Vec<_> = cuts.windows(2).map(start).collect();
        counters
            .into_iter()
            .map(|counter| counter?.join().ok()?)
            .sum::<Option<u64>>()
    });
    if total.is_none() {
        progress.expect_more(size);
    }
    total
}

/// The ends of up to `pieces` pieces, if the file is plain and makes more than one.
fn cuts(path: &Path, size: u64, pieces: u64) -> Option<Vec<u64>> {
    if pieces < 2 || header_after(path, 0)? != 0 {
        return None;
    }
    let starts = (0..pieces).filter_map(|piece| header_after(path, size / pieces * piece));
    Some(starts.chain([size]).collect::<Vec<_>>()).filter(|cuts| cuts.len() > 2)
}

fn header_after(path: &Path, start: u64) -> Option<u64> {
    let mut bytes = Vec::with_capacity(SMALLEST_PIECE as usize);
    open(path, start..start + SMALLEST_PIECE)?
        .read_to_end(&mut bytes)
        .ok()?;
    // The upper half of a length is zero, which spares nearly every position the checksum.
    let at = bytes
        .windows(12)
        .position(|header| header[4..8] == [0; 4] && starts_with_header(header))?;
    Some(start + at as u64)
}

fn open(path: &Path, piece: Range<u64>) -> Option<Take<File>> {
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(piece.start)).ok()?;
    Some(file.take(piece.end - piece.start))
}
