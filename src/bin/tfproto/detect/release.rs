//! Finds the newest release that reads a sample wholly. Older ones are loaded only if it takes them.

use hashbrown::HashSet;
use tfproto::{Bytes, DynamicMessage, Error, ErrorKind, Limits, MessageType, Schema};

use super::Sample;
use crate::reachable::reachable;

/// Above this size it is quicker to find out that a release knows nothing new than to read with it.
const WORTH_COMPARING: usize = 128 << 10;

/// A sample as one type reads it.
pub struct Reading {
    pub ty: MessageType,
    /// With the warnings that they gave rise to.
    pub messages: tfproto::Result<(Vec<DynamicMessage>, Vec<Error>)>,
}

impl Reading {
    fn new(ty: MessageType, sample: Sample<'_>) -> Self {
        let read = || {
            let (mut messages, mut all_warnings) = (Vec::new(), Vec::new());
            for bytes in sample.messages {
                let (message, warnings) = sample.format.read(&ty, bytes)?;
                messages.push(message);
                all_warnings.extend(warnings);
            }
            Ok((messages, all_warnings))
        };
        Self {
            messages: read(),
            ty,
        }
    }

    /// Whether the type has a field for all of the sample.
    pub fn knows_all_fields(&self) -> bool {
        self.messages.as_ref().is_ok_and(|(messages, warnings)| {
            warnings.is_empty()
                && !messages
                    .iter()
                    .any(|message| message.as_view().has_unknown_fields())
        })
    }

    /// Whether the sample was read, and sets no field.
    pub fn is_empty(&self) -> bool {
        self.messages
            .as_ref()
            .is_ok_and(|(messages, _)| messages.iter().all(|message| message.as_view().is_empty()))
    }

    fn is_whole(&self) -> bool {
        let mut messages = self.messages.iter().flat_map(|(messages, _)| messages);
        self.knows_all_fields()
            && !messages.any(|message| message.as_view().has_unnamed_enum_values())
    }

    fn may_depend_on_release(&self) -> bool {
        let kind = self.messages.as_ref().err().map(Error::kind);
        matches!(
            kind,
            None | Some(ErrorKind::UnknownName | ErrorKind::InvalidValue)
        )
    }
}

/// The reading of the first schema that knows all of the sample, or else of the first that has the type.
pub fn best_reading(
    name: &str,
    sample: Sample<'_>,
    schemas: impl Iterator<Item = Schema>,
    limits: Limits,
) -> tfproto::Result<Reading> {
    let mut schemas = schemas.map(|schema| schema.with_limits(limits));
    let newest = schemas.next().unwrap_or_else(Schema::latest);
    // A short name that is ambiguous stays so, though an older release may have just one such type.
    let is_ambiguous = || newest.messages().filter(|ty| ty.name() == name).count() > 1;
    let ty = newest.message(name).or_else(|error| match is_ambiguous() {
        true => Err(error),
        false => schemas
            .find_map(|schema| schema.message(name).ok())
            .ok_or(error),
    })?;
    let first = Reading::new(ty, sample);
    let is_pinned = schemas.size_hint().1 == Some(0);
    if is_pinned
        || !first.may_depend_on_release()
        || first.is_whole()
        || is_wholly_the_users(&first.ty)
    {
        return Ok(first);
    }

    // The type of an `Any`'s payload is in no vocabulary.
    let names_payloads =
        |text: &Bytes| memchr::memmem::find(text, b"type.googleapis.com/").is_some();
    let compares = sample.messages.iter().map(Bytes::len).sum::<usize>() > WORTH_COMPARING
        && !(sample.format.has_names() && sample.messages.iter().any(names_payloads));
    let mut failed = Vec::from_iter(compares.then(|| vocabulary(&first.ty)));
    for ty in schemas.filter_map(|schema| schema.message(name).ok()) {
        if compares {
            let words = vocabulary(&ty);
            if failed.iter().any(|known| words.is_subset(known)) {
                continue;
            }
            failed.push(words);
        }
        let reading = Reading::new(ty, sample);
        if reading.is_whole() {
            return Ok(reading);
        }
    }
    Ok(first)
}

/// Whether nothing that a message of `root` can hold comes from the release under its schema.
fn is_wholly_the_users(root: &MessageType) -> bool {
    let Some(Ok(release)) = root.schema().release().map(Schema::tensorflow) else {
        return false;
    };
    let of_messages = release.messages().map(|ty| ty.file_name().to_owned());
    let files: HashSet<_> = of_messages
        .chain(release.enums().map(|ty| ty.file_name().to_owned()))
        .collect();
    !reachable(root).iter().any(|ty| {
        let mut enums = ty.fields().filter_map(|field| field.enum_type());
        files.contains(ty.file_name()) || enums.any(|names| files.contains(names.file_name()))
    })
}

/// Every field and enum value that a message of `root` can hold, at any depth.
fn vocabulary(root: &MessageType) -> HashSet<String> {
    let mut words = HashSet::new();
    for field in reachable(root).iter().flat_map(MessageType::fields) {
        let inner = field.message_type();
        let shape = (
            field.number(),
            field.kind(),
            field.is_list(),
            inner.as_ref().map(MessageType::full_name),
        );
        words.insert(format!("{} {shape:?}", field.full_name()));
        let values = field
            .enum_type()
            .into_iter()
            .flat_map(|names| names.values());
        words.extend(values.map(|value| format!("{} {value:?}", field.full_name())));
    }
    words
}
