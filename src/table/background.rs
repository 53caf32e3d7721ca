//! Makes an iterator of work that hands over its results by a callback.

use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use crate::threads::STACK_SIZE;
use crate::{Error, ErrorKind, Result};

/// The results of work on a thread of its own, which keeps one result ahead. An error is the last
/// item.
pub(super) struct Background<T> {
    /// Dropping it stops the thread at its next result.
    results: Receiver<Result<T>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Background<T> {
    pub fn start(
        work: impl FnOnce(&mut dyn FnMut(T) -> Result<()>) -> Result<()> + Send + 'static,
    ) -> Self {
        let (sender, results) = sync_channel(1);
        let failure_sender = sender.clone();
        let run = move || {
            let outcome = work(&mut |result| sender.send(Ok(result)).map_err(|_| unwanted()));
            if let Err(error) = outcome {
                _ = sender.send(Err(error));
            }
        };
        let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn(run);
        let thread = thread
            .map_err(|error| failure_sender.send(Err(error.into())))
            .ok();
        Self { results, thread }
    }
}

impl<T> Iterator for Background<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Ok(result) = self.results.recv() {
            return Some(result);
        }
        // A panic must not pass for the end of the results.
        if let Err(panic) = self.thread.take()?.join() {
            std::panic::resume_unwind(panic);
        }
        None
    }
}

/// Ends the work early. Nobody is shown it.
pub(super) fn unwanted() -> Error {
    Error::new(ErrorKind::Io, "the results are no longer wanted")
}
