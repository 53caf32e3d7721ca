//! Which accessors a field gets, and the one line of Rust that each of them is.

use prost_reflect::prost_types::field_descriptor_proto::Type as Kind;

use super::model::{Field, Model, Shape, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Get,
    Has,
    Set,
    Clear,
    Mutate,
    Take,
}

impl Verb {
    pub const ALL: [Self; 6] = [
        Self::Get,
        Self::Has,
        Self::Set,
        Self::Clear,
        Self::Mutate,
        Self::Take,
    ];

    pub fn suits(self, field: &Field) -> bool {
        let is_single = matches!(field.shape, Shape::Single);
        let is_message = matches!(field.ty, Type::Message(_));
        match self {
            Self::Get | Self::Clear => true,
            // Also without presence, as another schema may give the field one.
            Self::Has => is_single,
            Self::Set => !matches!(field.shape, Shape::Map(_)),
            Self::Mutate => is_message || !is_single,
            Self::Take => is_single && (is_message || field.ty.is_string()),
        }
    }

    pub fn method(self, field: &str) -> String {
        match self {
            Self::Get => field.to_owned(),
            Self::Has => format!("has_{field}"),
            Self::Set => format!("set_{field}"),
            Self::Clear => format!("clear_{field}"),
            Self::Mutate => format!("{field}_mut"),
            Self::Take => format!("take_{field}"),
        }
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Get | Self::Has)
    }

    /// How the accessor's documentation starts.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Get => "Reads",
            Self::Has => "Tests for",
            Self::Set => "Sets",
            Self::Clear => "Unsets",
            Self::Mutate => "Edits",
            Self::Take => "Takes out",
        }
    }

    /// The accessor after its name: its signature, and the function of the runtime that it calls.
    pub fn definition(self, model: &Model, field: &Field, slot: usize) -> String {
        let element = model.element(&field.ty);
        let reads = |output: &str, call: &str| {
            format!("(&'s self) -> {output} {{ {call}(&self.0, {slot}) }}")
        };
        let edits = |output: &str, call: &str| {
            format!("(&mut self) -> {output} {{ {call}(&mut self.0, {slot}) }}")
        };
        let sets = |input: &str, call: &str| {
            format!(
                "(&mut self, value: {input}) -> Result<()> {{ {call}(&mut self.0, {slot}, value) }}"
            )
        };
        match (self, &field.shape, &field.ty) {
            (Self::Get, Shape::Single, ty) => reads(&model.borrowed(ty, "", "'o"), "get"),
            (Self::Get, Shape::List, _) => reads(&format!("List<'o, {element}>"), "list"),
            (Self::Get, Shape::Map(key), _) => {
                let key = model.element(key);
                reads(&format!("Map<'o, {key}, {element}>"), "map")
            }
            (Self::Has, ..) => reads("bool", "has"),
            (Self::Set, Shape::List, _) => sets(
                &format!("impl IntoIterator<Item: IntoValue<{element}>>"),
                "set_list",
            ),
            (Self::Set, _, Type::Scalar(Kind::String)) => sets("&str", "set::<str>"),
            (Self::Set, _, Type::Scalar(Kind::Bytes) | Type::Message(_)) => {
                sets(&format!("impl IntoValue<{element}>"), "set")
            }
            (Self::Set, ..) => sets(&element, "set_plain"),
            (Self::Clear, ..) => format!("(&mut self) {{ clear(&mut self.0, {slot}) }}"),
            (Self::Mutate, ..) => {
                let (output, call) = field.mutable_view(model, "'_");
                edits(&output, call)
            }
            (Self::Take, _, Type::Scalar(Kind::String)) => edits("Option<String>", "take_text"),
            (Self::Take, _, Type::Scalar(_)) => edits("Option<Bytes>", "take_bytes"),
            (Self::Take, ..) => edits(&format!("Option<{element}>"), "take_message"),
        }
    }
}

impl Model {
    /// The Rust type that stands for `ty` in a list or a map.
    pub fn element(&self, ty: &Type) -> String {
        match ty {
            Type::Enum(name) => self.enums[name].path.to_string(),
            Type::Message(name) => self.messages[name].path.to_string(),
            Type::Scalar(kind) => scalar(*kind).0.to_owned(),
        }
    }

    /// What reading a `ty` gives. `root` leads to the packages.
    pub fn borrowed(&self, ty: &Type, root: &str, lifetime: &str) -> String {
        let element = self.element(ty);
        match ty {
            Type::Scalar(Kind::String | Kind::Bytes) => format!("&{lifetime} {element}"),
            Type::Scalar(_) => element,
            Type::Enum(_) => format!("{root}{element}"),
            Type::Message(_) => format!("{root}{element}<crate::MessageRef<{lifetime}>>"),
        }
    }
}

/// A scalar's Rust type, and its variant of the runtime's `Type`.
fn scalar(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Bool => ("bool", "Bool"),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => ("i32", "I32"),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => ("i64", "I64"),
        Kind::Uint32 | Kind::Fixed32 => ("u32", "U32"),
        Kind::Uint64 | Kind::Fixed64 => ("u64", "U64"),
        Kind::Float => ("f32", "F32"),
        Kind::Double => ("f64", "F64"),
        Kind::String => ("str", "Text"),
        Kind::Bytes => ("[u8]", "Bytes"),
        Kind::Enum | Kind::Message | Kind::Group => unreachable!("these have a type's name"),
    }
}

impl Type {
    /// Whether it is text or bytes.
    pub fn is_string(&self) -> bool {
        matches!(self, Self::Scalar(Kind::String | Kind::Bytes))
    }

    /// As a value of the runtime's `Type`.
    pub fn spec(&self) -> String {
        match self {
            Self::Scalar(kind) => scalar(*kind).1.to_owned(),
            Self::Enum(name) => format!("Enum({name:?})"),
            Self::Message(name) => format!("Message({name:?})"),
        }
    }

    fn proto_name(&self) -> String {
        match self {
            Self::Scalar(kind) => format!("{kind:?}").to_lowercase(),
            Self::Enum(name) | Self::Message(name) => name.clone(),
        }
    }
}

impl Field {
    /// What `x_mut` returns, and the function of the runtime that makes it.
    fn mutable_view(&self, model: &Model, lifetime: &str) -> (String, &'static str) {
        let element = model.element(&self.ty);
        let (view, call) = match &self.shape {
            Shape::Single => (format!("{element}<MessageMut<{lifetime}>>"), "message_mut"),
            Shape::List => (format!("ListMut<{lifetime}, {element}>"), "list_mut"),
            Shape::Map(key) => {
                let key = model.element(key);
                (format!("MapMut<{lifetime}, {key}, {element}>"), "map_mut")
            }
        };
        (format!("Result<{view}>"), call)
    }

    /// `into_x_mut` after its name. It stands in an impl for the newtype around a `MessageMut<'a>`.
    pub fn consuming_definition(&self, model: &Model, slot: usize) -> String {
        let (output, call) = self.mutable_view(model, "'a");
        format!("(self) -> {output} {{ into_{call}(self.0, {slot}) }}")
    }

    /// As a `.proto` file declares the field.
    pub fn declaration(&self) -> String {
        let ty = match &self.shape {
            Shape::Single => self.ty.proto_name(),
            Shape::List => format!("repeated {}", self.ty.proto_name()),
            Shape::Map(key) => format!("map<{}, {}>", key.proto_name(), self.ty.proto_name()),
        };
        let declaration = format!("{ty} {} = {}", self.name, self.number);
        let Some(default) = &self.default else {
            return declaration;
        };
        // Escaped, so that no default can end the comment or the code span that it stands in.
        let default = default.escape_default().to_string().replace('`', "\\x60");
        format!("{declaration} [default = {default}]")
    }
}
