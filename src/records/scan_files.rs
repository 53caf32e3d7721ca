//! Scans files on all cores: several at a time, and a large plain one in pieces.
//!
//! A file is cut at headers that are found by searching, and so may lie inside a payload. But the
//! first piece starts with a record, and a piece of whole records ends where the next record starts.
//! So if every piece is valid, all cuts were true ones. If not, the file is scanned in one go.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Take};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Event, Scanner, Tally, first_header};
use crate::threads::{self, Job};
use crate::{Error, ErrorKind, Result};

/// A smaller piece is checked before a thread would be of use. It is also how far a header is
/// looked for.
const SMALLEST_PIECE: u64 = 1 << 20;
/// A file with more faults waits for its turn to report them, so that memory stays constant.
const MOST_FAULTS_KEPT: usize = 64;

/// What a thread does of one file.
enum Task {
    Whole,
    Piece {
        range: Range<u64>,
        is_last: bool,
        /// Shared by the pieces of a file, so that a fault in one stops the others.
        has_failed: Arc<AtomicBool>,
    },
    /// Nothing, as a pipe cannot be read a second time.
    Leave,
}

impl Job for (&Path, Task) {}

enum Outcome {
    /// The faults and warnings of a file, and its end.
    Whole(Vec<Event>, Result<Tally>),
    /// The records of a piece, if all are valid.
    Piece {
        tally: Option<Tally>,
        is_last: bool,
    },
    Left,
}

impl Scanner {
    /// Scans `files` on all cores, and hands their faults, warnings and ends to `on_event` in the order of
    /// the files, until that fails. A file that cannot be read does not stop the others.
    pub fn scan_files(
        &self,
        files: &[impl AsRef<Path>],
        mut on_event: impl FnMut(&Path, Event) -> Result<()>,
    ) -> Result<()> {
        let threads_per_file = threads::count() / files.len().max(1);
        let jobs = files.iter().map(AsRef::as_ref).flat_map(|file| {
            let tasks = tasks(file, threads_per_file);
            tasks.into_iter().map(move |task| (file, task))
        });
        // The sum of the current file's pieces so far.
        let mut pieces = Some(Tally::default());
        threads::map_in_order(
            jobs,
            |(file, task)| (file, self.work(file, task)),
            |(file, outcome)| match outcome {
                Outcome::Whole(events, end) => {
                    for event in events {
                        on_event(file, event)?;
                    }
                    on_event(file, Event::End(end))
                }
                Outcome::Piece { tally, is_last } => {
                    match (&mut pieces, tally) {
                        (Some(sum), Some(tally)) => *sum += tally,
                        _ => pieces = None,
                    }
                    if !is_last {
                        return Ok(());
                    }
                    match pieces.replace(Tally::default()) {
                        Some(sum) => on_event(file, Event::End(Ok(sum))),
                        None => self.scan_in_turn(file, &mut on_event),
                    }
                }
                Outcome::Left => self.scan_in_turn(file, &mut on_event),
            },
        )
    }

    /// As [`scan`](Self::scan), for a file.
    pub fn scan_file(
        &self,
        file: impl AsRef<Path>,
        on_event: impl FnMut(Event) -> Result<()>,
    ) -> Result<Tally> {
        let name = file.as_ref().display().to_string();
        let input = open(file.as_ref()).map_err(|error| error.in_file(&name))?;
        self.scan(input, &name, on_event)
    }

    /// Scans a file on this thread, and reports each fault as it is met.
    fn scan_in_turn(
        &self,
        file: &Path,
        on_event: &mut impl FnMut(&Path, Event) -> Result<()>,
    ) -> Result<()> {
        let mut reported = Ok(());
        let end = self.scan_file(file, |event| {
            if !matches!(event, Event::Record(_)) {
                reported = on_event(file, event);
            }
            reported.clone()
        });
        reported?;
        on_event(file, Event::End(end))
    }

    fn work(&self, file: &Path, task: Task) -> Outcome {
        match task {
            Task::Whole => self.scan_ahead(file),
            Task::Piece {
                range,
                is_last,
                has_failed,
            } => {
                let tally = self.count_if_valid(file, range, &has_failed);
                has_failed.fetch_or(tally.is_none(), Relaxed);
                Outcome::Piece { tally, is_last }
            }
            Task::Leave => Outcome::Left,
        }
    }

    /// Scans a file before its turn has come.
    fn scan_ahead(&self, file: &Path) -> Outcome {
        let mut events = Vec::new();
        let end = self.scan_file(file, |event| {
            if !matches!(event, Event::Record(_)) {
                events.push(event);
            }
            match events.get(MOST_FAULTS_KEPT) {
                Some(Event::Fault(one_too_many)) => Err(one_too_many.error().clone()),
                _ => Ok(()),
            }
        });
        if events.len() > MOST_FAULTS_KEPT {
            return Outcome::Left;
        }
        Outcome::Whole(events, end)
    }

    fn count_if_valid(
        &self,
        file: &Path,
        piece: Range<u64>,
        has_failed: &AtomicBool,
    ) -> Option<Tally> {
        let mut tally = Tally::default();
        for record in self.reader(open_piece(file, piece)?).ok()? {
            // Where a fault is does not matter here, as the file is then scanned again.
            let record = record.and_then(|payload| self.check_type(payload, 0, 0));
            if record.is_err() || has_failed.load(Relaxed) {
                return None;
            }
            tally.records += 1;
        }
        Some(tally)
    }
}

fn open(file: &Path) -> Result<File> {
    if file.is_dir() {
        let error = Error::new(ErrorKind::Unrecognized, "this is a folder");
        return Err(error.with_hint("name the record files in it"));
    }
    Ok(File::open(file)?)
}

fn tasks(file: &Path, threads: usize) -> Vec<Task> {
    let Some(metadata) = file.metadata().ok().filter(|it| it.is_file()) else {
        return vec![Task::Leave];
    };
    let size = metadata.len();
    let pieces = (size / SMALLEST_PIECE).min(threads as u64);
    let is_plain = || header_after(file, 0) == Some(0);
    if pieces < 2 || !is_plain() {
        return vec![Task::Whole];
    }

    let starts = (0..pieces).filter_map(|piece| header_after(file, size / pieces * piece));
    let cuts: Vec<u64> = starts.chain([size]).collect();
    if cuts.len() <= 2 {
        return vec![Task::Whole];
    }
    let has_failed = Arc::new(AtomicBool::new(false));
    let piece = |ends: &[u64]| Task::Piece {
        range: ends[0]..ends[1],
        is_last: ends[1] == size,
        has_failed: Arc::clone(&has_failed),
    };
    cuts.windows(2).map(piece).collect()
}

fn header_after(file: &Path, start: u64) -> Option<u64> {
    let mut bytes = Vec::with_capacity(SMALLEST_PIECE as usize);
    let mut stretch = open_piece(file, start..start + SMALLEST_PIECE)?;
    stretch.read_to_end(&mut bytes).ok()?;
    Some(start + first_header(&bytes)? as u64)
}

fn open_piece(file: &Path, piece: Range<u64>) -> Option<Take<File>> {
    let mut file = File::open(file).ok()?;
    file.seek(SeekFrom::Start(piece.start)).ok()?;
    Some(file.take(piece.end - piece.start))
}
