//! Words and tables for people, made of the values that the library returns.

pub mod audit;
pub mod diff;
pub mod display;
pub mod figures;
pub mod findings;
pub mod literal;
pub mod page;
pub mod records;
pub mod summary;
pub mod table;
pub mod tensor;
