//! Lists what an output format cannot hold, so that nothing is dropped unasked.

use crate::error::{Count, Error, ErrorKind, Result};
use crate::message::Trail;

/// How many places an error names before it only counts.
const MOST_NAMED: usize = 20;

#[derive(Default)]
pub(super) struct Losses {
    named: Vec<String>,
    count: usize,
}

impl Losses {
    /// Notes that `what`, in the message at `trail`, would be lost.
    pub fn add(&mut self, trail: &Trail<'_>, what: std::fmt::Arguments<'_>) {
        self.count += 1;
        if self.named.len() < MOST_NAMED {
            let path = trail.to_string();
            let place = if path.is_empty() {
                "the outermost message"
            } else {
                &path
            };
            self.named.push(format!("{what} in {place}"));
        }
    }

    /// An error that lists the losses, if there are any.
    pub fn refuse(self, format: &str) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let mut list = self.named.join("\n  ");
        let unnamed = self.count - self.named.len();
        if unnamed > 0 {
            list += &format!("\n  and {} more", Count(unnamed as u64));
        }
        Err(Error::new(
            ErrorKind::DataLoss,
            format!("{format} cannot hold all of this message; it would lose\n  {list}"),
        ))
    }
}
