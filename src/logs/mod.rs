//! What TensorBoard's event files log.
//!
//! Both ways to read them take one `Event` at a time and keep none, so a log of any length can
//! stream past. A [`Run`] sums up each tag, and a [`ScalarReader`] gives every scalar.
//!
//! ```
//! use tfproto::logs::Run;
//!
//! let mut run = Run::new();
//! for event in tfproto::open("tests/fixtures/training.tfevents")?.into_messages()? {
//!     run.add(&event?)?;
//! }
//! assert_eq!(run.tags()["loss"].last_step, 2900);
//! # Ok::<(), tfproto::Error>(())
//! ```

mod plugins;
mod run;
mod scalars;
mod series;

pub use run::{Run, Tag};
pub use scalars::{Scalar, ScalarReader};
pub use series::Series;
