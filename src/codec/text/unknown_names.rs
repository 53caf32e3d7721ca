//! Reads a text on past the names that its type lacks, to list them all.

use std::collections::HashMap;
use std::ops::Range;

use super::parse::Parser;
use crate::codec::source::as_utf8;
use crate::error::{Error, ErrorKind, Result};
use crate::message::DynamicMessage;
use crate::schema::MessageType;

/// Finding a name's line costs a pass over the text. One with more is of some other type anyway.
const MOST_NAMES: usize = 1000;

/// A text's message, without what its type has no name for.
pub(crate) struct PartialText {
    pub message: DynamicMessage,
    pub warnings: Vec<Error>,
    /// In the order of the text.
    pub unknown_names: Vec<UnknownName>,
}

/// A field, extension, enum value or type of an `Any` that a text has and the schema lacks.
pub(crate) struct UnknownName {
    /// What strict parsing says of its first use, with the line, column and path.
    pub error: Error,
    /// How often the text has it, in this message or enum type.
    pub count: usize,
}

#[derive(Default)]
pub(super) struct UnknownNames {
    names: Vec<UnknownName>,
    /// The place in `names` of each error's message, which spells both the type and the name.
    places: HashMap<String, usize>,
}

impl MessageType {
    /// As [`parse_text_with_warnings`](Self::parse_text_with_warnings), but an unknown name is
    /// listed and skipped, with all that is inside its value. Any other fault is still an error.
    pub(crate) fn parse_text_skipping_unknown(&self, text: &[u8]) -> Result<PartialText> {
        let source = as_utf8(text)?;
        let mut unknown = UnknownNames::default();
        let mut parser = Parser::of_text(self, &source);
        parser.unknown_names = Some(&mut unknown);
        let (message, warnings) = parser.read()?;
        Ok(PartialText {
            message,
            warnings,
            unknown_names: unknown.names,
        })
    }
}

impl Parser<'_, '_, '_> {
    /// Lists `error`, which is about `span`, if it is for an unknown name and those are collected.
    /// Says whether it did.
    pub(super) fn collect_unknown(&mut self, error: &Error, span: &Range<usize>) -> bool {
        let Some(unknown) = &mut self.unknown_names else {
            return false;
        };
        if let Some(&place) = unknown.places.get(error.message()) {
            unknown.names[place].count += 1;
            return true;
        }
        if error.kind() != ErrorKind::UnknownName || unknown.names.len() == MOST_NAMES {
            return false;
        }
        unknown
            .places
            .insert(error.message().into(), unknown.names.len());
        let error = self
            .out
            .locate(self.lexer.point(error.clone(), span.clone()));
        unknown.names.push(UnknownName { error, count: 1 });
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Schema;

    fn read(ty: &str, text: &str) -> Result<PartialText> {
        let ty = Schema::latest().message(ty)?;
        ty.parse_text_skipping_unknown(text.as_bytes())
    }

    #[test]
    fn every_unknown_name_is_listed_at_its_first_place() {
        let text = "node { name: 'a' future: [1, 2] }\n\
                    node { future { inner: <x: 'y'> } op: 'B' }\n\
                    node { attr { key: 'T' value { type: DT_FUTURE } } }\n\
                    [some.extension]: -1.5\n\
                    versions { producer: 7 future: true }";
        let read = read("GraphDef", text).unwrap();
        let mut found = Vec::new();
        for UnknownName { error, count } in &read.unknown_names {
            found.push((error.line().unwrap(), error.path(), *count));
        }
        let expected = [
            (1, Some("node[0]"), 2),
            (3, Some("node[2].attr[T].type"), 1),
            (4, None, 1),
            (5, Some("versions"), 1),
        ];
        assert_eq!(found, expected);

        let known = "node { name: 'a' } node { op: 'B' } node { attr { key: 'T' value {} } } \
                     versions { producer: 7 }";
        assert_eq!(
            read.message,
            read.message.message_type().parse_text(known).unwrap()
        );
        assert!(read.warnings.is_empty());
    }

    #[test]
    fn the_unknown_type_of_an_any_is_listed() {
        let read = read(
            "MetaInfoDef",
            "any_info { [a.b/no.Such] { x: 1 } } tags: 'serve'",
        )
        .unwrap();
        assert_eq!(read.unknown_names.len(), 1);
        assert_eq!(read.message.to_text(), "any_info {\n}\ntags: \"serve\"\n");
    }

    #[test]
    fn other_faults_stay_errors() {
        for text in [
            "future: 1 producer: 'x'",
            "future: 1 producer: 1.5",
            "future {",
        ] {
            let error = read("VersionDef", text).err().unwrap();
            assert_ne!(error.kind(), ErrorKind::UnknownName, "{text}");
        }
    }
}
