//! Goes through record files to their ends, past any damage, and several files at a time.

use std::fmt;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use tfproto::records::Reader;
use tfproto::{Bytes, Error, ErrorKind, Limits};

use super::pieces::count_if_sound;
use crate::failure::{Failure, InFile, Result};
use crate::parallel::core_count;
use crate::render::figures::counted;
use crate::source::Stream;
use crate::terminal::progress::Progress;
use crate::terminal::report;

/// How many events a file may get ahead of the output, which keeps memory constant.
const BACKLOG: usize = 64;

pub struct Scanner<'a> {
    files: &'a [PathBuf],
    max_size: usize,
    progress: Progress,
}

pub enum Event {
    Fault(Fault),
    End(Tally),
}

/// A stretch of a file that yields no record.
pub struct Fault {
    error: Error,
    length: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub records: u64,
    pub damaged: u64,
    pub cut_off: u64,
}

impl<'a> Scanner<'a> {
    pub fn new(files: &'a [PathBuf], max_size: usize) -> Result<Self> {
        if files.iter().filter(|file| is_stdin(file)).count() > 1 {
            return Err(Failure::new("standard input can be read only once"));
        }
        let size = |file: &PathBuf| {
            Some(
                file.metadata()
                    .ok()
                    .filter(|about| about.is_file() && !is_stdin(file))?
                    .len(),
            )
        };
        Ok(Self {
            files,
            max_size,
            progress: Progress::start(files.iter().map(size).sum()),
        })
    }

    pub fn files(&self) -> &[PathBuf] {
        self.files
    }

    /// Hands over each whole record and each fault of one file.
    pub fn scan(
        &self,
        file: &Path,
        mut on_record: impl FnMut(Bytes) -> Result<()>,
        mut on_fault: impl FnMut(Fault) -> Result<()>,
    ) -> Result<Tally> {
        let name = name_of(file);
        if file.is_dir() && !is_stdin(file) {
            return Err(Failure::new("this is a folder")
                .in_file(name)
                .with_hint("name the record files in it"));
        }
        let input = self.progress.track(Stream::open(file)?.reader);
        let mut reader = Reader::new(input)
            .in_file(&name)?
            .with_max_size(self.max_size)
            .salvage();
        let (mut tally, mut next) = (Tally::default(), reader.next());
        while let Some(item) = next {
            match item {
                Ok(payload) => {
                    tally.records += 1;
                    on_record(payload)?;
                    next = reader.next();
                }
                Err(error) if self.is_fatal(&error) => {
                    return Err(Failure::from(error).in_file(name));
                }
                Err(error) => {
                    // Only what follows tells how far a fault reaches.
                    let start = reader.offset();
                    next = reader.next();
                    // The reader's only hint is that the file does not start like a record file.
                    if next.is_none() && error.hint().is_some() {
                        return Err(Failure::new(
                            "this is not a TFRecord file: it has no sound record",
                        )
                        .in_file(name));
                    }
                    let fault = Fault {
                        error,
                        length: reader.offset() - start,
                    };
                    *(if fault.is_cut() {
                        &mut tally.cut_off
                    } else {
                        &mut tally.damaged
                    }) += 1;
                    on_fault(fault)?;
                }
            }
        }
        Ok(tally)
    }

    /// Whether an error is about the machine or the user's own limit, and so no finding about the file.
    fn is_fatal(&self, error: &Error) -> bool {
        let is_lowered = self.max_size < Limits::SIZE_CEILING;
        error.kind() == ErrorKind::Io || (error.kind() == ErrorKind::LimitExceeded && is_lowered)
    }

    /// Scans the files on all cores, and hands over the events in the order of the files.
    ///
    /// A file that cannot be read does not stop the others, but makes the whole an error.
    pub fn scan_all(&self, mut on_event: impl FnMut(&str, Event) -> Result<()>) -> Result<Tally> {
        let (senders, receivers): (Vec<_>, Vec<_>) =
            self.files.iter().map(|_| sync_channel(BACKLOG)).unzip();
        let queue = Mutex::new(self.files.iter().zip(senders));
        let cores = core_count();
        let work = || {
            let next = || queue.lock().ok()?.next();
            std::iter::from_fn(next)
                .all(|(file, events)| self.scan_into(file, cores / self.files.len(), &events))
        };
        thread::scope(|scope| {
            for _ in 0..cores.min(self.files.len()) {
                scope.spawn(work);
            }
            let (mut total, mut unread) = (Tally::default(), 0);
            for (name, events) in self.files.iter().map(|file| name_of(file)).zip(receivers) {
                for event in events {
                    match event {
                        Ok(event) => {
                            if let Event::End(tally) = event {
                                total += tally;
                            }
                            on_event(&name, event)?;
                        }
                        Err(failure) if self.files.len() == 1 => return Err(failure),
                        Err(failure) => {
                            report::error(&failure);
                            unread += 1;
                        }
                    }
                }
            }
            match unread {
                0 => Ok(total),
                _ => Err(Failure::new(format!(
                    "{unread} of {} files could not be read",
                    self.files.len()
                ))),
            }
        })
    }

    /// Tells whether anyone is still listening.
    fn scan_into(&self, file: &Path, threads: usize, events: &SyncSender<Result<Event>>) -> bool {
        let send = |event| {
            events
                .send(event)
                .map_err(|_| Failure::new("the output has ended"))
        };
        let sound =
            (!is_stdin(file)).then(|| count_if_sound(file, threads, self.max_size, &self.progress));
        let tally = match sound.flatten() {
            Some(records) => Ok(Tally {
                records,
                ..Tally::default()
            }),
            None => self.scan(file, |_| Ok(()), |fault| send(Ok(Event::Fault(fault)))),
        };
        send(tally.map(Event::End)).is_ok()
    }
}

fn is_stdin(file: &Path) -> bool {
    file == Path::new("-")
}

pub fn name_of(file: &Path) -> String {
    if is_stdin(file) {
        "standard input".into()
    } else {
        file.display().to_string()
    }
}

impl Fault {
    pub fn is_cut(&self) -> bool {
        self.error.kind() == ErrorKind::Truncated
    }
}

/// The offset has no separators, as it is there to be pasted into other tools.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, at offset {}",
            self.error.message(),
            self.error.offset().unwrap_or_default()
        )?;
        if self.is_cut() || self.length == 0 {
            Ok(())
        } else {
            write!(f, " ({} skipped)", counted(self.length, "byte"))
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.records, "record"))?;
        match (self.damaged, self.cut_off) {
            (0, 0) => f.write_str(", all sound"),
            (0, cut_off) => write!(f, ", {cut_off} cut off"),
            (damaged, 0) => write!(f, ", {}", counted(damaged, "fault")),
            (damaged, cut_off) => write!(f, ", {}, {cut_off} cut off", counted(damaged, "fault")),
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.damaged += other.damaged;
        self.cut_off += other.cut_off;
    }
}
