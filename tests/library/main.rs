//! Tests of the library through its public API, in one binary, as each costs a link.

mod engine;
#[cfg(feature = "import")]
mod evolve;
mod interop;
mod paths;
mod records;
mod support;
mod text_edits;
#[cfg(feature = "typed")]
mod typed;
