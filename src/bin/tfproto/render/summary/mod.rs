//! The pages of `inspect`.
