//! The typed layer.

mod collections;
mod conveniences;
mod enums;
mod families;
mod messages;
mod naming;
mod releases;
#[cfg(feature = "import")]
mod run_time_schemas;
mod stability;
mod tour;

use crate::support::{fixture, release};
