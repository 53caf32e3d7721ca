//! The union of all releases' types. Releases are read in a fixed order and the first definition
//! of a name wins, so one more release can only add to what is here.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost::Message as _;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type as Kind};
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
};

use super::accessors::Verb;
use super::names::{self, Scope};
use crate::Result;
use crate::releases::Release;

/// The order starts here and goes down; later releases follow, going up.
const FIRST_IN_ORDER: &str = "2.22";

/// Places in the list of releases, which is oldest first.
pub type Releases = BTreeSet<usize>;

#[derive(Default)]
pub struct Model {
    /// Such as `2.15`.
    versions: Vec<String>,
    pub messages: BTreeMap<String, Message>,
    pub enums: BTreeMap<String, Enum>,
    modules: HashMap<Vec<String>, Scope>,
}

/// Where a type stands under `tfproto::typed`.
pub struct Path {
    pub modules: Vec<String>,
    pub name: String,
}

pub struct Message {
    pub path: Path,
    pub releases: Releases,
    pub fields: Vec<Field>,
    pub oneofs: Vec<Oneof>,
    methods: Scope,
}

pub struct Field {
    pub name: String,
    pub number: i32,
    pub shape: Shape,
    pub ty: Type,
    pub default: Option<String>,
    /// The release that all of the above comes from.
    pub defined_by: usize,
    pub releases: Releases,
    /// As the newest release that has the field says.
    pub deprecated: bool,
    pub methods: Vec<(Verb, String)>,
    /// The name of `into_x_mut`, if the field has an `x_mut`.
    pub consuming_method: Option<String>,
}

pub enum Shape {
    Single,
    List,
    Map(Type),
}

pub enum Type {
    Scalar(Kind),
    Enum(String),
    Message(String),
}

pub struct Oneof {
    pub name: String,
    pub path: Path,
    pub getter: String,
    pub clearer: String,
    /// Each variant's name, and its place among the message's fields.
    pub members: Vec<(String, usize)>,
    pub releases: Releases,
    variants: Scope,
}

pub struct Enum {
    pub path: Path,
    pub releases: Releases,
    pub values: Vec<EnumValue>,
    variants: Scope,
}

pub struct EnumValue {
    pub name: String,
    pub number: i32,
    pub variant: String,
    pub releases: Releases,
}

impl Model {
    pub fn union_of(releases: &[Release]) -> Result<Self> {
        let mut model = Self {
            versions: releases.iter().map(minor_version).collect(),
            ..Self::default()
        };
        let first = model
            .versions
            .iter()
            .position(|version| version == FIRST_IN_ORDER);
        let first = first
            .ok_or_else(|| format!("the typed layer starts from TensorFlow {FIRST_IN_ORDER}"))?;

        for place in (0..=first).rev() {
            model.add_release(place, &releases[place])?;
        }
        model.claim_last_names();

        // These names are then settled, and a later release cannot take them.
        for (place, release) in releases.iter().enumerate().skip(first + 1) {
            model.add_release(place, release)?;
            model.claim_last_names();
        }
        Ok(model)
    }

    fn add_release(&mut self, place: usize, release: &Release) -> Result<()> {
        for file in release.files()? {
            let file = FileDescriptorProto::decode(file.as_slice())?;
            self.add_scope(place, file.package(), &file.message_type, &file.enum_type)?;
        }
        Ok(())
    }

    /// Claims the names that yield to all other accessors so far.
    fn claim_last_names(&mut self) {
        for message in self.messages.values_mut() {
            message.methods.reserve_yielding_methods();
            for field in &mut message.fields {
                if field.consuming_method.is_none() && Verb::Mutate.suits(field) {
                    let wanted = format!("into_{}_mut", field.name.to_snake_case());
                    field.consuming_method = Some(message.methods.claim(&wanted));
                }
            }
        }
    }

    /// Such as `1.15 to 2.3, 2.9`.
    pub fn spell(&self, releases: &Releases) -> String {
        let releases: Vec<usize> = releases.iter().copied().collect();
        let runs = releases
            .chunk_by(|earlier, later| earlier + 1 == *later)
            .map(|run| match run {
                [first, .., last] => {
                    format!("{} to {}", self.versions[*first], self.versions[*last])
                }
                _ => self.versions[run[0]].clone(),
            });
        runs.collect::<Vec<_>>().join(", ")
    }

    fn add_scope(
        &mut self,
        release: usize,
        scope: &str,
        messages: &[DescriptorProto],
        enums: &[EnumDescriptorProto],
    ) -> Result<()> {
        for proto in messages.iter().filter(|proto| !is_map_entry(proto)) {
            let full_name = qualify(scope, proto.name());
            let mut message = self.messages.remove(&full_name).unwrap_or_else(|| Message {
                path: self.claim_type(scope, proto.name()),
                releases: Releases::new(),
                fields: Vec::new(),
                oneofs: Vec::new(),
                methods: Scope::of_methods(),
            });
            message.releases.insert(release);
            message.add_fields(release, &full_name, proto)?;
            self.add_scope(release, &full_name, &proto.nested_type, &proto.enum_type)?;
            self.add_oneofs(release, &full_name, proto, &mut message);
            self.messages.insert(full_name, message);
        }
        for proto in enums {
            let full_name = qualify(scope, proto.name());
            let mut enumeration = self.enums.remove(&full_name).unwrap_or_else(|| Enum {
                path: self.claim_type(scope, proto.name()),
                releases: Releases::new(),
                values: Vec::new(),
                variants: Scope::of_variants(),
            });
            enumeration.add_values(release, proto);
            self.enums.insert(full_name, enumeration);
        }
        Ok(())
    }

    fn claim_type(&mut self, scope: &str, name: &str) -> Path {
        let modules = names::modules(scope);
        let taken = self.modules.entry(modules.clone()).or_default();
        let name = taken.claim(&name.to_upper_camel_case());
        Path { modules, name }
    }

    fn add_oneofs(
        &mut self,
        release: usize,
        full_name: &str,
        proto: &DescriptorProto,
        message: &mut Message,
    ) {
        for member in proto.field.iter().filter(|field| !field.proto3_optional()) {
            let Some(index) = member.oneof_index else {
                continue;
            };
            let name = proto.oneof_decl[index as usize].name();
            let known = message.oneofs.iter().position(|oneof| oneof.name == name);
            let at = known.unwrap_or(message.oneofs.len());
            if known.is_none() {
                let oneof = self.new_oneof(full_name, name, &mut message.methods);
                message.oneofs.push(oneof);
            }

            let oneof = &mut message.oneofs[at];
            oneof.releases.insert(release);
            let is_member =
                |field: &Field| field.name == member.name() && matches!(field.shape, Shape::Single);
            if let Some(slot) = message.fields.iter().position(is_member)
                && oneof.members.iter().all(|(_, known)| *known != slot)
            {
                let variant = oneof.variants.claim(&member.name().to_upper_camel_case());
                oneof.members.push((variant, slot));
            }
        }
    }

    fn new_oneof(&mut self, owner: &str, name: &str, methods: &mut Scope) -> Oneof {
        let nested_types = self.modules.entry(names::modules(owner)).or_default();
        let is_taken = nested_types.has(&name.to_upper_camel_case());
        let suffix = if is_taken { "_one_of" } else { "" };
        let method = name.to_snake_case();
        Oneof {
            name: name.to_owned(),
            path: self.claim_type(owner, &format!("{name}{suffix}")),
            getter: methods.claim(&method),
            clearer: methods.claim(&Verb::Clear.method(&method)),
            members: Vec::new(),
            releases: Releases::new(),
            variants: Scope::of_variants(),
        }
    }
}

impl Message {
    fn add_fields(
        &mut self,
        release: usize,
        full_name: &str,
        proto: &DescriptorProto,
    ) -> Result<()> {
        let first_new = self.fields.len();
        for declared in &proto.field {
            let name = declared.name();
            let known = self.fields.iter().position(|field| field.name == name);
            let at = known.unwrap_or(self.fields.len());
            if known.is_none() {
                let field = Field::new(release, full_name, proto, declared)?;
                self.fields.push(field);
            }

            let field = &mut self.fields[at];
            field.releases.insert(release);
            if field.releases.last() == Some(&release) {
                let options = declared.options.as_ref();
                field.deprecated = options.is_some_and(|options| options.deprecated());
            }
        }
        // Getters first, so that a field called `has_x` keeps its name beside a field `x`.
        for verb in Verb::ALL {
            for field in &mut self.fields[first_new..] {
                if verb.suits(field) {
                    let wanted = verb.method(&field.name.to_snake_case());
                    field.methods.push((verb, self.methods.claim(&wanted)));
                }
            }
        }
        Ok(())
    }
}

impl Field {
    fn new(
        release: usize,
        scope: &str,
        owner: &DescriptorProto,
        proto: &FieldDescriptorProto,
    ) -> Result<Self> {
        let is_entry = |nested: &&DescriptorProto| {
            is_map_entry(nested) && proto.type_name() == format!(".{scope}.{}", nested.name())
        };
        let entry = owner.nested_type.iter().find(is_entry);
        let (shape, ty) = match entry.map(|entry| &entry.field[..]) {
            Some([key, value]) => (Shape::Map(Type::of(key)?), Type::of(value)?),
            _ if proto.label() == Label::Repeated => (Shape::List, Type::of(proto)?),
            _ => (Shape::Single, Type::of(proto)?),
        };
        Ok(Self {
            name: proto.name().to_owned(),
            number: proto.number(),
            shape,
            ty,
            default: proto
                .default_value
                .clone()
                .filter(|default| !default.is_empty()),
            defined_by: release,
            releases: Releases::new(),
            deprecated: false,
            methods: Vec::new(),
            consuming_method: None,
        })
    }
}

impl Type {
    fn of(field: &FieldDescriptorProto) -> Result<Self> {
        match (field.r#type(), field.type_name().strip_prefix('.')) {
            (Kind::Enum, Some(name)) => Ok(Self::Enum(name.to_owned())),
            (Kind::Message | Kind::Group, Some(name)) => Ok(Self::Message(name.to_owned())),
            (kind, _) if field.type_name().is_empty() => Ok(Self::Scalar(kind)),
            _ => {
                let subject = format!("the type `{}` of `{}`", field.type_name(), field.name());
                Err(format!("{subject} is not resolved").into())
            }
        }
    }
}

impl Enum {
    fn add_values(&mut self, release: usize, proto: &EnumDescriptorProto) {
        self.releases.insert(release);
        for declared in &proto.value {
            let name = declared.name();
            if let Some(known) = self.values.iter_mut().find(|value| value.name == name) {
                known.releases.insert(release);
                continue;
            }
            self.values.push(EnumValue {
                name: name.to_owned(),
                number: declared.number(),
                variant: self.variants.claim(&names::variant(proto.name(), name)),
                releases: [release].into(),
            });
        }
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for module in &self.modules {
            write!(f, "{module}::")?;
        }
        f.write_str(&self.name)
    }
}

/// Such as `2.15`.
fn minor_version(release: &Release) -> String {
    let numbers: Vec<&str> = release.version.split('.').take(2).collect();
    numbers.join(".")
}

fn is_map_entry(proto: &DescriptorProto) -> bool {
    proto
        .options
        .as_ref()
        .is_some_and(|options| options.map_entry())
}

fn qualify(scope: &str, name: &str) -> String {
    if scope.is_empty() {
        name.to_owned()
    } else {
        format!("{scope}.{name}")
    }
}
