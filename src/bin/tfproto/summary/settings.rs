//! What a configuration sets, each beside the default that its release has.

use serde_json::json;
use tfproto::{Field, Flow, MessageRef, Value};

use super::{Summary, json_float};
use crate::failure::Result;
use crate::render::page::{Column, Page, Table};
use crate::tensor::Element;

#[derive(Default)]
pub struct Settings {
    schema: String,
    settings: Vec<Setting>,
}

struct Setting {
    place: Place,
    /// One value, unless it is a list; none for a message, whose fields follow it.
    values: Vec<Spelling>,
    is_list: bool,
    /// `None` for what is simply absent until it is set: a message, a list, a map's entry.
    default: Option<Spelling>,
    is_deprecated: bool,
}

struct Place {
    path: String,
    /// Where the last step of the path starts.
    name_start: usize,
    depth: usize,
}

struct Spelling {
    text: String,
    json: serde_json::Value,
}

impl Summary for Settings {
    fn add(&mut self, message: MessageRef<'_>, _file: &str) -> Result<()> {
        self.schema = message.schema().to_string();
        let mut sections = Vec::<String>::new();
        message.walk(|visit| {
            let (Some(field), path) = (visit.field(), visit.path()) else {
                return Flow::Enter;
            };
            while sections
                .pop_if(|section| !path.starts_with(section.as_str()))
                .is_some()
            {}
            let place = Place {
                depth: sections.len(),
                name_start: sections.last().map_or(0, String::len),
                path,
            };
            match Spelling::of(visit.value()) {
                Some(value) => self.add_value(place, field, value),
                None => {
                    sections.push(format!("{}.", place.path));
                    self.settings.push(Setting::new(place, field, Vec::new()));
                }
            }
            Flow::Enter
        });
        Ok(())
    }

    fn json(&self) -> serde_json::Value {
        json!({ "settings": self.settings.iter().filter_map(Setting::json).collect::<Vec<_>>() })
    }

    fn print(&self, page: &mut Page) {
        page.heading(&format!("Settings, and their defaults in {}", self.schema));
        if self.settings.is_empty() {
            return page.paragraph("Nothing is set.");
        }
        let columns = [
            Column::Whole("field"),
            Column::Whole("value"),
            Column::Fixed("default"),
        ];
        page.table(Table::new(columns, self.settings.iter().map(Setting::row)));
    }
}

impl Settings {
    /// The elements of a list of plain values join in one setting.
    fn add_value(&mut self, place: Place, field: Field<'_>, value: Spelling) {
        let setting = Setting::new(place, field, vec![value]);
        match self
            .settings
            .last_mut()
            .filter(|last| last.place.path == setting.place.path)
        {
            Some(list) => list.values.extend(setting.values),
            None => self.settings.push(setting),
        }
    }
}

impl Setting {
    fn new(mut place: Place, field: Field<'_>, values: Vec<Spelling>) -> Self {
        let is_message = field.message_type().is_some();
        let is_list = field.is_list() && !is_message;
        if let Some(index) = place.path.rfind('[').filter(|_| is_list) {
            place.path.truncate(index);
        }
        let default = Spelling::of(field.default_value()).filter(|_| !is_message);
        Self {
            place,
            values,
            is_list,
            default,
            is_deprecated: field.is_deprecated(),
        }
    }

    fn json(&self) -> Option<serde_json::Value> {
        let first = self.values.first()?.json.clone();
        let value = if self.is_list {
            self.values.iter().map(|value| value.json.clone()).collect()
        } else {
            first
        };
        let default = self.default.as_ref().map(|default| &default.json);
        Some(
            json!({ "path": self.place.path, "value": value, "default": default, "deprecated": self.is_deprecated }),
        )
    }

    fn row(&self) -> [String; 3] {
        let Place {
            path,
            name_start,
            depth,
        } = &self.place;
        let values = self
            .values
            .iter()
            .map(|value| value.text.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        [
            "  ".repeat(*depth)
                + &path[*name_start..]
                + if self.is_deprecated {
                    " (deprecated)"
                } else {
                    ""
                },
            if self.is_list {
                format!("[{values}]")
            } else {
                values
            },
            self.default
                .as_ref()
                .map(|default| default.text.clone())
                .unwrap_or_default(),
        ]
    }
}

impl Spelling {
    /// `None` for a value that is made of others.
    fn of(value: Value<'_>) -> Option<Self> {
        let plain = |json: serde_json::Value| Self {
            text: json.to_string(),
            json,
        };
        let float = |element: Element<'_>| {
            // By way of its text, so that a float of 0.1 is 0.1 as a double too.
            let text = element.to_string();
            Some(Self {
                json: json_float(text.parse().ok()?),
                text,
            })
        };
        match value {
            Value::Bool(value) => Some(plain(value.into())),
            Value::F32(value) => float(Element::Float32(value)),
            Value::F64(value) => float(Element::Float64(value)),
            Value::Enum(value) => Some(Self {
                text: value.to_string(),
                json: value.to_string().into(),
            }),
            Value::String(text) => Some(Self {
                text: Element::String(text.as_bytes()).to_string(),
                json: text.into(),
            }),
            Value::Bytes(bytes) => Some(Self {
                text: Element::String(bytes).to_string(),
                json: bytes.escape_ascii().to_string().into(),
            }),
            Value::Message(message) => message.is_empty().then(|| plain(json!({}))),
            _ => value
                .as_i64()
                .map(Into::into)
                .or(value.as_u64().map(Into::into))
                .map(plain),
        }
    }
}
