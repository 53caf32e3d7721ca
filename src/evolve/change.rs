//! One difference between two schemas, and what it breaks.

use std::fmt;

use serde::Serialize;

/// One difference between two schemas. It serializes as `symbol`, `kind`, `breaks` and `description`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub(super) symbol: String,
    pub(super) kind: ChangeKind,
    pub(super) breaks: Vec<Break>,
    pub(super) description: String,
}

impl Change {
    /// The full name of what changed, as the old schema has it if it does. An enum value is
    /// `package.Enum.VALUE`.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// What sort of change it is.
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// What stops working. Empty for a safe change.
    pub fn breaks(&self) -> &[Break] {
        &self.breaks
    }

    /// Whether anything stops working.
    pub fn is_breaking(&self) -> bool {
        !self.breaks.is_empty()
    }

    /// The change in words, such as `renamed to jit_compile`.
    pub fn description(&self) -> &str {
        &self.description
    }
}

/// One line: the symbol, the description, and what breaks.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.symbol, self.description)?;
        let breaks: Vec<String> = self.breaks.iter().map(Break::to_string).collect();
        if breaks.is_empty() {
            Ok(())
        } else {
            write!(f, " [breaks {}]", breaks.join(", "))
        }
    }
}

/// What a [`Change`] can break.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Break {
    /// Binary data.
    Wire,
    /// The text format, as in `.pbtxt` files.
    Text,
    /// JSON.
    Json,
    /// The data still parses, but says something else: a default, presence or a oneof changed.
    Meaning,
}

impl Break {
    pub(super) const ENCODINGS: &[Self] = &[Self::Wire, Self::Text, Self::Json];
    pub(super) const NAMES: &[Self] = &[Self::Text, Self::Json];

    /// The breaks whose condition holds.
    pub(super) fn those(conditions: impl IntoIterator<Item = (Self, bool)>) -> Vec<Self> {
        conditions
            .into_iter()
            .filter(|(_, holds)| *holds)
            .map(|(it, _)| it)
            .collect()
    }
}

/// The name in lower case.
impl fmt::Display for Break {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The sorts of [`Change`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// A message type is new.
    MessageAdded,
    /// A message type is gone.
    MessageRemoved,
    /// A message type is gone, and a new one closely resembles it.
    MessageRenamed,
    /// A message type stays, and a new one is nearly a copy of it.
    MessageForked,
    /// A message became a legacy `MessageSet`, or ceased to be one.
    MessageSetChanged,
    /// An enum is new.
    EnumAdded,
    /// An enum is gone.
    EnumRemoved,
    /// An enum is gone, and a new one closely resembles it.
    EnumRenamed,
    /// An enum went from open to closed, or back.
    EnumClosednessChanged,
    /// An enum has a new value.
    EnumValueAdded,
    /// An enum value is gone.
    EnumValueRemoved,
    /// An enum value has another name.
    EnumValueRenamed,
    /// An enum value has another number.
    EnumValueRenumbered,
    /// A message has a new field, or a new extension.
    FieldAdded,
    /// A field is gone.
    FieldRemoved,
    /// A field has another name.
    FieldRenamed,
    /// A field has another number.
    FieldRenumbered,
    /// A field has another type.
    FieldTypeChanged,
    /// A field went between being singular, required, a list and a map.
    FieldLabelChanged,
    /// A field was marked `deprecated`, or the mark was taken off.
    DeprecationChanged,
    /// A number now stands for another field or value.
    NumberReused,
    /// A field gained or lost the difference between unset and set to its default.
    PresenceChanged,
    /// An unset field reads as another value.
    DefaultChanged,
    /// A field joined, left or changed its oneof.
    OneofChanged,
    /// A field has the same name, but another in JSON.
    JsonNameChanged,
    /// A type no longer promises to work in JSON, as when its file goes from proto3 to proto2.
    JsonSupportDropped,
    /// A string field began or ceased to insist on UTF-8.
    Utf8CheckChanged,
    /// A list of numbers went between packed and not, which every parser takes in its stride.
    PackingChanged,
    /// A reserved number or name is free to be used again.
    ReservationRemoved,
}

/// The name in snake case, such as `field_renamed`.
impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
