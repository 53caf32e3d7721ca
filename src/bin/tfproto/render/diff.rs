//! A line for each difference.
