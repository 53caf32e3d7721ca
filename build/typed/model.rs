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
        let minor = |release: &Release| {
            release
                .version
                .split('.')
                .take(2)
                .collect::<Vec<_>>()
                .join(".")
        };
        let mut model = Self {
            versions: releases.iter().map(minor).collect(),
            ..Self::default()
        };
        let first = model
            .versions
            .iter()
            .position(|version| version == FIRST_IN_ORDER);
        let first = first
            .ok_or_else(|| format!("the typed layer starts from TensorFlow {FIRST_IN_ORDER}"))?;
        for release in (0..=first).rev().chain(first + 1..releases.len()) {
            for file in releases[release].files()? {
                let file = FileDescriptorProto::decode(file.as_slice())?;
                model.add_scope(release, file.package(), &file.message_type, &file.enum_type)?;
            }
        }
        Ok(model)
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
        Path {
            name: self
                .modules
                .entry(modules.clone())
                .or_default()
                .claim(&name.to_upper_camel_case()),
            modules,
        }
    }

    fn add_oneofs(
        &mut self,
        release: usize,
        full_name: &str,
        proto: &DescriptorProto,
        message: &mut Message,
    ) {
        for member in proto.field.iter().filter(|field| !field.proto3_optional()) {
            let Some(declared) = member
                .oneof_index
                .map(|index| &proto.oneof_decl[index as usize])
            else {
                continue;
            };
            let name = declared.name();
            let at = message
                .oneofs
                .iter()
                .position(|oneof| oneof.name == name)
                .unwrap_or_else(|| {
                    let nested = self.modules.entry(names::modules(full_name)).or_default();
                    let suffix = if nested.has(&name.to_upper_camel_case()) {
                        "_one_of"
                    } else {
                        ""
                    };
                    message.oneofs.push(Oneof {
                        name: name.to_owned(),
                        path: self.claim_type(full_name, &format!("{name}{suffix}")),
                        getter: message.methods.claim(&name.to_snake_case()),
                        clearer: message
                            .methods
                            .claim(&Verb::Clear.method(&name.to_snake_case())),
                        members: Vec::new(),
                        releases: Releases::new(),
                        variants: Scope::of_variants(),
                    });
                    message.oneofs.len() - 1
                });
            let oneof = &mut message.oneofs[at];
            oneof.releases.insert(release);
            let is_member =
                |field: &Field| field.name == member.name() && matches!(field.shape, Shape::Single);
            if let Some(slot) = message.fields.iter().position(is_member)
                && oneof.members.iter().all(|(_, known)| *known != slot)
            {
                oneof.members.push((
                    oneof.variants.claim(&member.name().to_upper_camel_case()),
                    slot,
                ));
            }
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
        let known = self.fields.len();
        for declared in &proto.field {
            let at = self
                .fields
                .iter()
                .position(|field| field.name == declared.name())
                .unwrap_or(self.fields.len());
            if at == self.fields.len() {
                self.fields
                    .push(Field::new(release, full_name, proto, declared)?);
            }
            let field = &mut self.fields[at];
            field.releases.insert(release);
            if field.releases.last() == Some(&release) {
                field.deprecated = declared
                    .options
                    .as_ref()
                    .is_some_and(|options| options.deprecated());
            }
        }
        // Getters first, so that a field called `has_x` keeps its name beside a field `x`.
        for verb in Verb::ALL {
            for field in self.fields[known..]
                .iter_mut()
                .filter(|field| verb.suits(field))
            {
                field.methods.push((
                    verb,
                    self.methods
                        .claim(&verb.method(&field.name.to_snake_case())),
                ));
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
        let (shape, ty) = match owner
            .nested_type
            .iter()
            .find(is_entry)
            .map(|entry| &entry.field[..])
        {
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
        })
    }
}

impl Type {
    fn of(field: &FieldDescriptorProto) -> Result<Self> {
        match (field.r#type(), field.type_name().strip_prefix('.')) {
            (Kind::Enum, Some(name)) => Ok(Self::Enum(name.to_owned())),
            (Kind::Message | Kind::Group, Some(name)) => Ok(Self::Message(name.to_owned())),
            (kind, _) if field.type_name().is_empty() => Ok(Self::Scalar(kind)),
            _ => Err(format!(
                "the type `{}` of `{}` is not resolved",
                field.type_name(),
                field.name()
            )
            .into()),
        }
    }
}

impl Enum {
    fn add_values(&mut self, release: usize, proto: &EnumDescriptorProto) {
        self.releases.insert(release);
        for declared in &proto.value {
            match self
                .values
                .iter_mut()
                .find(|value| value.name == declared.name())
            {
                Some(value) => _ = value.releases.insert(release),
                None => self.values.push(EnumValue {
                    name: declared.name().to_owned(),
                    number: declared.number(),
                    variant: self
                        .variants
                        .claim(&names::variant(proto.name(), declared.name())),
                    releases: [release].into(),
                }),
            }
        }
    }
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.modules
            .iter()
            .try_for_each(|module| write!(f, "{module}::"))?;
        f.write_str(&self.name)
    }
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
