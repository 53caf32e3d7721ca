//! The typed layer.

mod tour;
