//! A progress bar on standard error, for work that turns out to be long, and on a terminal only.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that is done sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);

/// The bar that other output has to make way for.
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Whether reading a record file shows a progress bar, should it take long.
#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    Shown,
    /// For results that stream to the terminal.
    Hidden,
}

/// Counts the bytes that are read from inputs. Dropping it takes the bar away.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// Starts on inputs of `total` bytes as stored, if that is known.
    pub fn start(total: Option<u64>) -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        let template = match total {
            Some(_) => {
                "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left"
            }
            None => "{spinner} {decimal_bytes}, {decimal_bytes_per_sec}",
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        let bar =
            ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style);
        Self(Some(bar))
    }

    /// Counts bytes that have been read, on any thread.
    pub fn advance(&self, bytes: u64) {
        let Some(bar) = &self.0 else { return };
        bar.inc(bytes);
        if bar.elapsed() > DELAY {
            shown().get_or_insert_with(|| {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.clone()
            });
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
            *shown() = None;
        }
    }
}

/// Runs `print` with the bar, if there is one, off the screen.
pub fn making_way<T>(print: impl FnOnce() -> T) -> T {
    match &*shown() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

fn shown() -> MutexGuard<'static, Option<ProgressBar>> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}
