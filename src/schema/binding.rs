//! Where a type keeps what ties it to code that was compiled against its name.
//!
//! The typed layer numbers the fields that it has accessors for; these numbers are its *slots*. It
//! fills in a binding on first use, and from then on finds a field without looking up a name.

use once_cell::sync::OnceCell;

use super::Field;

/// Stands for a field that the schema lacks, or for one that has no slot.
pub(crate) const UNBOUND: u16 = u16::MAX;

pub(crate) struct Binding {
    /// The index of each slot's field.
    pub fields: Box<[u16]>,
    /// For a slot that has no field here, the bundled one that supplies its default.
    pub stand_ins: Box<[OnceCell<Field<'static>>]>,
    /// The index and the slot of each field whose type its accessors cannot give.
    pub retyped: Box<[(u16, u16)]>,
    /// For each oneof that has accessors, and then for each field by index: its slot, if it is a
    /// member.
    pub oneofs: Box<[Box<[Option<u16>]>]>,
    /// Whether this type, or one that its accessors lead to, has a retyped field.
    pub reaches_retyped: OnceCell<bool>,
}
