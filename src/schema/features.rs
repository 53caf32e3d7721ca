//! Edition features. proto2 and proto3 are two presets of them, so nothing else asks for a syntax.

use super::descriptor::{FeatureSet, FileProto, invalid};
use crate::error::{Printable, Result};

#[derive(Clone, Copy)]
pub(super) struct Features {
    pub presence: Presence,
    pub closed_enums: bool,
    pub packed: bool,
    pub checked_utf8: bool,
    pub delimited_messages: bool,
    pub supports_json: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Explicit,
    Implicit,
    Required,
}

const PROTO2: Features = Features {
    presence: Presence::Explicit,
    closed_enums: true,
    packed: false,
    checked_utf8: false,
    delimited_messages: false,
    supports_json: false,
};
/// Edition 2024 changed nothing that bears on the data.
const EDITION_2023: Features = Features {
    closed_enums: false,
    packed: true,
    checked_utf8: true,
    supports_json: true,
    ..PROTO2
};
const PROTO3: Features = Features {
    presence: Presence::Implicit,
    ..EDITION_2023
};

impl Features {
    pub fn of_file(file: &FileProto) -> Result<Self> {
        let unsupported = |what: String| Err(invalid(format!("{} {what}", Printable(&file.name))));
        // The numbers are those of the enum `Edition`, which has values for proto2 and proto3 too.
        let preset = match (file.syntax.as_deref(), file.edition) {
            (None | Some("" | "proto2"), _) | (Some("editions"), 998) => PROTO2,
            (Some("proto3"), _) | (Some("editions"), 999) => PROTO3,
            // 2023, 2024, and the unstable edition that the conformance suite uses.
            (Some("editions"), 1000 | 1001 | 9999) => EDITION_2023,
            (Some("editions"), edition) => {
                return unsupported(format!(
                    "has edition number {edition}; editions 2023 and 2024 are supported"
                ));
            }
            (Some(syntax), _) => {
                return unsupported(format!("has the unknown syntax `{}`", Printable(syntax)));
            }
        };
        Ok(preset.with(&file.options.features))
    }

    /// These features as `set` overrides them. The numbers are those of `FeatureSet`'s enums.
    pub fn with(self, set: &FeatureSet) -> Self {
        const CLOSED: i32 = 2;
        const PACKED: i32 = 1;
        const VERIFY: i32 = 2;
        const DELIMITED: i32 = 2;
        const ALLOW: i32 = 1;
        // Zero is a feature that is not set.
        let choose = |value: i32, yes: i32, inherited: bool| {
            if value == 0 { inherited } else { value == yes }
        };
        Self {
            presence: match set.field_presence {
                1 => Presence::Explicit,
                2 => Presence::Implicit,
                3 => Presence::Required,
                _ => self.presence,
            },
            closed_enums: choose(set.enum_type, CLOSED, self.closed_enums),
            packed: choose(set.repeated_field_encoding, PACKED, self.packed),
            checked_utf8: choose(set.utf8_validation, VERIFY, self.checked_utf8),
            delimited_messages: choose(set.message_encoding, DELIMITED, self.delimited_messages),
            supports_json: choose(set.json_format, ALLOW, self.supports_json),
        }
    }
}
