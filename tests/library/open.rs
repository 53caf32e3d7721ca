//! Tests of open.
