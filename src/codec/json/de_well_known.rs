//! Reads the well-known types that have a JSON form of their own. In each function the message is
//! open already.

use std::fmt::Display;

use serde::de::value::MapDeserializer;
use serde::de::{IgnoredAny, MapAccess, SeqAccess};

use super::buffered::{Buffer, Key};
use super::de::{Reader, Seed, Want};
use super::de_scalar::Scalar;
use super::time::{parse_duration, parse_timestamp};
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::schema::WellKnown;

/// The fields of `google.protobuf.Value`, by index.
mod value {
    pub const NULL: u16 = 0;
    pub const NUMBER: u16 = 1;
    pub const STRING: u16 = 2;
    pub const BOOL: u16 = 3;
    pub const STRUCT: u16 = 4;
    pub const LIST: u16 = 5;
}

impl Reader<'_> {
    pub fn scalar_as_message(&mut self, scalar: Scalar<'_>) -> Result<()> {
        let def = self.out.def();
        let (time, example) = match (def.well_known, scalar) {
            (Some(WellKnown::Wrapper), _) => return self.scalar(def.field(0), scalar),
            (Some(WellKnown::Value), Scalar::Null) => {
                return self.scalar(def.field(value::NULL), Scalar::Integer(0));
            }
            (Some(WellKnown::Value), Scalar::Bool(_)) => {
                return self.scalar(def.field(value::BOOL), scalar);
            }
            (Some(WellKnown::Value), Scalar::Text(_)) => {
                return self.scalar(def.field(value::STRING), scalar);
            }
            (Some(WellKnown::Value), _) => return self.scalar(def.field(value::NUMBER), scalar),
            (Some(WellKnown::FieldMask), Scalar::Text(paths)) => {
                for path in paths.split(',').filter(|path| !path.is_empty()) {
                    let path = snake_case(path).ok_or_else(|| {
                        self.no_form(&scalar)
                            .with_hint("its paths are in camel case")
                    })?;
                    self.out.bytes(def.field(0), path.as_bytes());
                }
                return Ok(());
            }
            (Some(WellKnown::Timestamp), Scalar::Text(text)) => {
                (parse_timestamp(text), "2024-02-29T12:00:00.5Z")
            }
            (Some(WellKnown::Duration), Scalar::Text(text)) => (parse_duration(text), "1.5s"),
            _ => return Err(self.no_form(&scalar)),
        };
        let (seconds, nanos) = time.ok_or_else(|| {
            self.no_form(&scalar)
                .with_hint(format!("it looks like \"{example}\""))
        })?;
        self.out.number(def.field(0), seconds as u64);
        self.out.number(def.field(1), nanos as u64);
        Ok(())
    }

    pub fn array_as_message<'de, A: SeqAccess<'de>>(&mut self, array: A) -> Result<(), A::Error> {
        let def = self.out.def();
        match def.well_known {
            Some(WellKnown::ListValue) => self.read_array(Want::Field(def.field(0)), array),
            Some(WellKnown::Value) => self.read_array(Want::Field(def.field(value::LIST)), array),
            _ => Err(self.fail(self.no_form(&"an array"))),
        }
    }

    pub fn object_as_well_known<'de, A: MapAccess<'de>>(
        &mut self,
        well_known: WellKnown,
        object: A,
    ) -> Result<(), A::Error> {
        let def = self.out.def();
        match well_known {
            WellKnown::Any => self.any(object),
            WellKnown::Struct => self.read_object(Want::Field(def.field(0)), object),
            WellKnown::Value => self.read_object(Want::Field(def.field(value::STRUCT)), object),
            _ => Err(self.fail(self.no_form(&"an object"))),
        }
    }

    fn any<'de, A: MapAccess<'de>>(&mut self, mut object: A) -> Result<(), A::Error> {
        // Members before the type cannot be read yet, so they wait; then those after it have to as well.
        let limits = self.out.schema.limits();
        let buffer = Buffer {
            room: 2 * (limits.max_depth() - self.out.depth()) + 1,
        };
        let (mut url, mut waiting) = (None, Vec::new());
        while let Some(key) = object.next_key_seed(Key)? {
            if key != "@type" || url.is_some() {
                waiting.push((key.into_owned(), object.next_value_seed(buffer)?));
            } else if waiting.is_empty() {
                let url = object.next_value_seed(Key)?;
                return self.payload(&url, object);
            } else {
                url = Some(object.next_value_seed(Key)?);
            }
        }
        match url {
            Some(url) => self.payload(&url, MapDeserializer::new(waiting.into_iter())),
            None if waiting.is_empty() => Ok(()),
            None => Err(self.fail(Error::new(
                ErrorKind::InvalidValue,
                "an Any needs the key `@type`",
            ))),
        }
    }

    /// The members of an `Any` other than its type.
    fn payload<'de, A: MapAccess<'de>>(
        &mut self,
        url: &str,
        mut object: A,
    ) -> Result<(), A::Error> {
        let schema = self.out.schema;
        let def = schema.message_def(self.check(schema.resolve_url(url))?);
        self.out.bytes(self.out.def().field(0), url.as_bytes());
        let entered = self.out.enter_payload(def, None);
        self.check(entered)?;
        // `Empty` has no form of its own, but some writers give it an empty `value` as if it had.
        if def.well_known.is_none() && &*def.full_name != "google.protobuf.Empty" {
            return self.fields(object);
        }
        let mut has_value = false;
        while let Some(key) = object.next_key_seed(Key)? {
            if key == "value" && !std::mem::replace(&mut has_value, true) {
                object.next_value_seed(Seed(self, Want::Message))?;
            } else if self.options.ignore_unknown && key != "value" {
                object.next_value::<IgnoredAny>()?;
            } else {
                let message = format!(
                    "an Any with a {} has just one `value`, and no `{}` besides",
                    def.full_name,
                    Printable(&key)
                );
                return Err(self.fail(Error::new(ErrorKind::InvalidValue, message)));
            }
        }
        Ok(())
    }

    #[cold]
    fn no_form(&self, found: &dyn Display) -> Error {
        Error::new(
            ErrorKind::InvalidValue,
            format!("a {} cannot be {found}", self.out.def().full_name),
        )
    }
}

/// A field mask's path from its camel case, which has no underscore.
pub(super) fn snake_case(camel: &str) -> Option<String> {
    let lower = |c: char| {
        c.is_ascii_uppercase()
            .then_some('_')
            .into_iter()
            .chain([c.to_ascii_lowercase()])
    };
    (!camel.is_empty() && !camel.contains(['_', ',']))
        .then(|| camel.chars().flat_map(lower).collect())
}
