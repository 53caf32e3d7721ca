//! TensorFlow's graphs: their nodes and functions, and the ops that nodes run.
//!
//! - A [`Graph`] walks over the nodes of a graph, function bodies included.
//! - A [`Constant`] is the tensor of a `Const` node, under a name that is unique.
//! - [`OpDefs`] has the op definitions of a release.
//!
//! All work on the messages of any release, and need no typed views.

pub(crate) mod attrs;
mod constants;
mod ops;
mod order;
pub(crate) mod reading;
mod scope;
mod walk;
pub(crate) mod wiring;

pub use constants::Constant;
pub use ops::OpDefs;
pub use walk::{Function, Graph, Node};
pub(crate) use walk::{Place, holds_nodes};
