//! Writes the well-known types that have a JSON form of their own.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::ser::At;
use super::time::{format_duration, format_timestamp};
use crate::error::{Error, ErrorKind, Printable};
use crate::message::{Item, MessageRef};
use crate::schema::{Kind, WellKnown, camel_case};

impl At<'_> {
    pub(super) fn well_known<S: Serializer>(
        self,
        well_known: WellKnown,
        message: MessageRef<'_>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let (first, body) = (message.def.field(0), message.body);
        let time = || {
            (
                body.item(first).bits() as i64,
                body.item(message.def.field(1)).bits() as i32,
            )
        };
        let (text, fault) = match well_known {
            WellKnown::Any => return self.any(message, serializer),
            WellKnown::Wrapper | WellKnown::Struct | WellKnown::ListValue => {
                return self.whole(first, body.items(first), serializer);
            }
            WellKnown::Value => match body.populated(message.def).next() {
                Some((field, _))
                    if field.kind == Kind::Double
                        && !f64::from_bits(body.item(field).bits()).is_finite() =>
                {
                    (None, "a number that is not finite")
                }
                Some((field, _)) if field.kind != Kind::Enum => {
                    return self.single(field, body.item(field), serializer);
                }
                _ => return serializer.serialize_unit(),
            },
            WellKnown::Timestamp => (
                format_timestamp(time().0, time().1),
                "a time outside the years 1 to 9999, or odd nanoseconds",
            ),
            WellKnown::Duration => (
                format_duration(time().0, time().1),
                "more than 10,000 years, or odd nanoseconds",
            ),
            WellKnown::FieldMask => {
                let paths: Option<Vec<_>> = body
                    .items(first)
                    .iter(first.kind)
                    .map(Item::text)
                    .map(json_path)
                    .collect();
                (
                    paths.map(|paths| paths.join(",")),
                    "a path that is not in snake case",
                )
            }
        };
        let message = || {
            format!(
                "JSON has no form for a {} with {fault}",
                message.def.full_name
            )
        };
        serializer.serialize_str(
            &text.ok_or_else(|| self.fail(Error::new(ErrorKind::InvalidValue, message())))?,
        )
    }

    fn any<S: Serializer>(self, any: MessageRef<'_>, serializer: S) -> Result<S::Ok, S::Error> {
        let url = any.body.item(any.def.field(0)).text();
        let payload = match any.unpack_any().filter(|_| any.fields().next().is_some()) {
            Some(Ok(payload)) => payload,
            Some(Err(error)) => {
                let why = if error.kind() == ErrorKind::UnknownName {
                    "whose type the schema lacks"
                } else {
                    "which is damaged"
                };
                self.lose(format_args!("the Any of `{}`, {why},", Printable(url)));
                return serializer.serialize_map(Some(0))?.end();
            }
            None => return serializer.serialize_map(Some(0))?.end(),
        };
        let (at, payload) = (
            At {
                depth: self.depth + 1,
                ..self
            },
            payload.as_view(),
        );
        let limits = self.context.schema.limits();
        if at.depth + payload.body.base().map_or(0, |base| base.arena.depth) > limits.max_depth() {
            return Err(self.fail(limits.too_deep()));
        }
        let has_own_form = payload.def.well_known.is_some();
        let mut object = serializer.serialize_map(Some(
            1 + if has_own_form {
                1
            } else {
                at.count_fields(payload)
            },
        ))?;
        object.serialize_entry("@type", url)?;
        if has_own_form {
            object.serialize_entry("value", &Payload(at, payload))?;
        } else {
            at.note_unknown(payload);
            at.fields(payload, &mut object)?;
        }
        object.end()
    }
}

/// A field mask's path in camel case, if that leads back to it.
fn json_path(path: &str) -> Option<String> {
    Some(camel_case(path))
        .filter(|camel| super::de_well_known::snake_case(camel).is_some_and(|snake| snake == path))
}

struct Payload<'a>(At<'a>, MessageRef<'a>);

impl Serialize for Payload<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.message(self.1, serializer)
    }
}
