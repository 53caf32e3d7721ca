//! The columns that a descriptor gives.

use arrow_schema::DataType;

use super::builder::{Absent, Builder};
use crate::schema::{FieldDef, MessageDef};
use crate::{Error, ErrorKind, Field, Kind, MessageType, Result, Value};

/// Arrow's readers refuse more than 64 levels, and a message in a map takes three.
const DEEPEST: usize = 16;
/// Types that refer to each other unfold to a number of columns that is exponential in the depth.
const MOST_COLUMNS: usize = 20_000;

/// An empty column for each field of `ty`.
pub(super) fn columns_of(ty: &MessageType) -> Result<Vec<Builder>> {
    if ty.def().is_message_set {
        let message = format!("{ty} is a MessageSet, which has no columns");
        return Err(Error::new(ErrorKind::InvalidValue, message));
    }
    let members = unfolded(|unfolding| unfolding.members(ty));
    Ok(members.into_iter().map(|(_, column)| column).collect())
}

/// An empty column for all that `field` holds.
pub(super) fn field_column(field: Field<'_>) -> Builder {
    unfolded(|unfolding| unfolding.field(field))
}

/// An empty column for single values of `field`.
pub(super) fn element_column(field: Field<'_>) -> Builder {
    unfolded(|unfolding| unfolding.element(field))
}

/// What `unfold` gives at the greatest depth that does not make too many columns.
fn unfolded<T>(unfold: impl Fn(&mut Unfolding) -> T) -> T {
    let mut deepest = DEEPEST;
    loop {
        let mut unfolding = Unfolding {
            around: Vec::new(),
            deepest,
            columns: 0,
        };
        let result = unfold(&mut unfolding);
        if unfolding.columns <= MOST_COLUMNS || deepest == 1 {
            return result;
        }
        deepest -= 1;
    }
}

struct Unfolding {
    /// The messages that the current field is inside of.
    around: Vec<MessageType>,
    deepest: usize,
    columns: usize,
}

impl Unfolding {
    fn members<'t>(&mut self, ty: &'t MessageType) -> Vec<(&'t str, Builder)> {
        self.around.push(ty.clone());
        let members = ty.fields().map(|field| (name_of(field), self.field(field)));
        let members = members.collect();
        self.around.pop();
        members
    }

    fn field(&mut self, field: Field<'_>) -> Builder {
        if let Some((key, value)) = field.map_key_and_value() {
            let keys = self.element(key).with_absent(Absent::Zero);
            let values = self.element(value).with_absent(default_of(value));
            return Builder::map(keys, values).with_absent(Absent::Zero);
        }
        let column = self.element(field);
        if field.is_list() {
            Builder::list(column).with_absent(Absent::Zero)
        } else if field.has_presence() {
            column
        } else {
            column.with_absent(default_of(field))
        }
    }

    fn element(&mut self, field: Field<'_>) -> Builder {
        self.columns += 1;
        if let Some(ty) = field.message_type().filter(|ty| self.unfolds(ty)) {
            return Builder::structure(self.members(&ty));
        }
        Builder::nullable(&match field.kind() {
            Kind::Bool => DataType::Boolean,
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => DataType::Int32,
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => DataType::Int64,
            Kind::Uint32 | Kind::Fixed32 => DataType::UInt32,
            Kind::Uint64 | Kind::Fixed64 => DataType::UInt64,
            Kind::Float => DataType::Float32,
            Kind::Double => DataType::Float64,
            Kind::String | Kind::Enum => DataType::Utf8,
            Kind::Bytes | Kind::Message | Kind::Group => DataType::Binary,
        })
    }

    /// Whether messages of `ty` become a struct here, rather than stay binary.
    fn unfolds(&self, ty: &MessageType) -> bool {
        let has_room = self.around.len() < self.deepest && self.columns <= MOST_COLUMNS;
        // Parquet has no struct without fields.
        let has_columns = ty.fields().len() > 0 && !ty.def().is_message_set;
        has_room && has_columns && !self.around.contains(ty)
    }
}

fn default_of(field: Field<'_>) -> Absent {
    match field.default_value() {
        Value::Enum(value) => Absent::Text(value.to_string().into()),
        _ => Absent::Zero,
    }
}

/// The name of a field's column. An extension's is `[full.name]`.
pub(super) fn name_of(field: Field<'_>) -> &str {
    if field.is_extension() {
        field.text_name()
    } else {
        field.name()
    }
}

/// The field that a column stands for: by the name that it is given here, or by that in JSON.
pub(super) fn field_named<'d>(def: &'d MessageDef, name: &str) -> Option<&'d FieldDef> {
    let name = name.as_bytes();
    def.field_by_name(name)
        .or_else(|| def.field_by_json_name(name))
}
