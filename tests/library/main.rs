//! Tests of the library through its public API, in one binary, as each costs a link.

#[cfg(feature = "import")]
mod evolve;
mod records;
#[cfg(feature = "typed")]
mod typed;
