//! The tensor module.
