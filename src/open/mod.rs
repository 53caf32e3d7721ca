//! The open module.
