//! The logs module.
