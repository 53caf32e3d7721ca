//! Writes an edited message as JSON in the manner of the JSON that it was read from.

use memchr::memmem;

use super::{Format, Record};
use crate::codec::source::{as_utf8, encoded_like};
use crate::{AsMessage, Error, ErrorKind, Flow, JsonOptions, Result};

impl Record {
    /// `edited` as JSON that can take this record's place in its file.
    ///
    /// If nothing has changed, those are the record's own bytes. Otherwise they keep its encoding,
    /// its line ends, the white space around it, whether it takes one line or many, and which of
    /// their two names fields go by. All else is as `options` say.
    ///
    /// ```
    /// use tfproto::JsonOptions;
    /// use tfproto::open::OpenOptions;
    ///
    /// let json = "{\"wall_time\": 1.5}\r\n";
    /// let record = OpenOptions::new().with_type("Event").read(json.as_bytes(), "log")?.into_record()?;
    /// let mut event = record.message().clone();
    /// event.set("step", 2)?;
    /// let patched = record.patch_json(&event, JsonOptions::new())?;
    /// assert_eq!(patched, b"{\"wall_time\":1.5,\"step\":\"2\"}\r\n");
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn patch_json(&self, edited: &impl AsMessage, options: JsonOptions) -> Result<Vec<u8>> {
        if !matches!(self.format(), Format::Json | Format::JsonLines) {
            let message = format!("it is in the format {}, not in JSON", self.format());
            return Err(self.blame(Error::new(ErrorKind::InvalidValue, message)));
        }
        let source = as_utf8(self.bytes())?;
        let object = source.trim_ascii();
        let start = source.len() - source.trim_ascii_start().len();
        let style = options
            .pretty(object.contains(&b'\n'))
            .proto_names(self.has_proto_names(object));

        let mut json = edited.as_message().to_json_with(style)?;
        // Unlike `==`, this takes a NaN to be unchanged.
        if json == self.message.to_json_with(style)? {
            return Ok(self.bytes().to_vec());
        }
        if memmem::find(object, b"\r\n").is_some() {
            json = json.replace('\n', "\r\n");
        }
        let before = &source[..start];
        let after = &source[start + object.len()..];
        let patched = [before, json.as_bytes(), after].concat();
        Ok(encoded_like(self.bytes(), &patched))
    }

    /// A record without a field that has two names goes by the others of its file.
    fn has_proto_names(&self, json: &[u8]) -> bool {
        let of_file = &self.origin.has_proto_names;
        let Some(json_name) = self.first_field_with_two_names() else {
            return of_file.get().copied().unwrap_or(false);
        };
        let key = format!("\"{json_name}\"");
        let has_proto_names = memmem::find(json, key.as_bytes()).is_none();
        of_file.get_or_init(|| has_proto_names);
        has_proto_names
    }

    fn first_field_with_two_names(&self) -> Option<String> {
        let mut json_name = None;
        self.message.walk(|visit| match visit.field() {
            Some(field) if field.name() != field.json_name() => {
                json_name = Some(field.json_name().to_owned());
                Flow::Stop
            }
            _ => Flow::Enter,
        });
        json_name
    }
}
