//! TensorFlow's graphs: their nodes and functions, and the ops that nodes run.
//!
//! - A [`Graph`] walks over the nodes of a graph, function bodies included.
//! - A [`Constant`] is the tensor of a `Const` node, under a name that is unique.
//! - [`OpDefs`] has the op definitions of a release.
//! - An [`Audit`] lists the nodes that reach outside the computation.
//! - [`DrawOptions`] make a [`Drawing`] of a graph, and a [`Subgraph`] is a part that is cut out.
//!
//! All work on the messages of any release, and need no typed views.

pub(crate) mod attrs;
mod audit;
mod constants;
mod drawing;
mod links;
mod ops;
mod order;
pub(crate) mod reading;
mod scope;
mod select;
mod subgraph;
mod walk;
pub(crate) mod wiring;

pub use audit::{Audit, Finding, FindingKind};
pub use constants::Constant;
pub use drawing::{DrawOptions, Drawing};
pub use ops::OpDefs;
pub use subgraph::Subgraph;
pub use walk::{Function, Graph, Node};
pub(crate) use walk::{Place, holds_nodes};
