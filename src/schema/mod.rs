//! What message types exist, and what their fields are: [`Schema`] and the handles into it.

mod added;
#[cfg(feature = "typed")]
mod binding;
mod builder;
mod bundled;
mod companion;
mod compile;
mod defs;
mod descriptor;
mod embedded;
mod emit;
mod enum_type;
mod exported_pool;
mod features;
mod field;
mod index;
mod inferred;
mod kind;
mod layers;
mod limits;
mod message_type;
mod name;
mod origin;
mod outline;
mod plugin;
mod pool;
mod reachable;
mod table;
mod text_dialect;
mod validate;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use once_cell::race::OnceBox;
use once_cell::sync::OnceCell;
use prost_reflect::DescriptorPool;

pub(crate) use added::Added;
#[cfg(feature = "typed")]
pub(crate) use binding::{Binding, UNBOUND};
pub use builder::SchemaBuilder;
pub(crate) use bundled::minor_release;
pub use companion::Companion;
pub(crate) use compile::camel_case;
pub(crate) use defs::{
    DefaultValue, EnumDef, EnumId, FieldDef, MessageDef, MessageId, Shape, WellKnown,
};
pub(crate) use descriptor::File;
#[cfg(feature = "import")]
pub(crate) use descriptor::split_descriptor_set;
pub(crate) use emit::Way;
pub use enum_type::{EnumType, EnumValue};
pub use field::{Field, FieldKey, Oneof};
pub(crate) use inferred::{Class, FieldPlace, INFERRED_TYPE, Seen, Sketch, Word};
pub use kind::Kind;
pub use limits::Limits;
pub use message_type::MessageType;
pub(crate) use plugin::Plugin;
pub(crate) use table::{Action, Entry, Order, UNKNOWN_FIELD};
pub(crate) use text_dialect::TextDialect;

use crate::error::{Error, ErrorKind, Printable, Result};
use crate::wire::Writer;
use index::{Index, Symbol};
use origin::{Base, Origin};

/// A set of message and enum types: a bundled TensorFlow release, or descriptors loaded at run
/// time.
///
/// A schema is cheap to clone and to share between threads. Each type is compiled on first use.
///
/// ```
/// use tfproto::Schema;
///
/// let old = Schema::tensorflow("1.15")?.message("tensorflow.GraphDef")?;
/// let new = Schema::latest().message("GraphDef")?;
/// assert!(old.field("debug_info").is_err());
/// assert_eq!(new.field("debug_info")?.number(), 5);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone)]
pub struct Schema {
    types: Arc<Types>,
    limits: Limits,
}

struct Types {
    origin: Origin,
    index: Index,
    messages: Box<[OnceBox<MessageDef>]>,
    enums: Box<[OnceCell<EnumDef>]>,
    pool: OnceCell<DescriptorPool>,
    exported_pool: OnceCell<DescriptorPool>,
    /// These types together with those of each companion.
    with_companions: [OnceCell<Schema>; companion::COUNT],
}

/// A schema's message types, two pointers closer than through the schema, for a loop that looks up
/// many.
#[derive(Clone, Copy)]
pub(crate) struct MessageDefs<'a> {
    schema: &'a Schema,
    compiled: &'a [OnceBox<MessageDef>],
}

impl<'a> MessageDefs<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self, id: MessageId) -> &'a MessageDef {
        match self.compiled[id.0 as usize].get() {
            Some(def) => def,
            None => self.schema.compile_message(id),
        }
    }
}

impl Schema {
    /// The bundled schema of a TensorFlow release, such as `"2.15"`, `"2.15.1"`, `"v2.15"` or
    /// `"latest"`.
    ///
    /// The last patch of each minor release is bundled, and stands for all of its patches.
    pub fn tensorflow(release: &str) -> Result<Self> {
        bundled::find(release)
    }

    /// The schema of the newest bundled release.
    pub fn latest() -> Self {
        bundled::latest()
    }

    /// The versions of the bundled releases, oldest first.
    pub fn releases() -> impl DoubleEndedIterator<Item = &'static str> + ExactSizeIterator {
        bundled::versions()
    }

    /// The schema that a serialized `FileDescriptorSet` describes. Well-known types that the set
    /// imports but lacks are supplied.
    pub fn from_descriptor_set(set: impl AsRef<[u8]>) -> Result<Self> {
        Self::builder().add_descriptor_set(set)?.build()
    }

    /// Starts a schema made of several sources, perhaps over a bundled release.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::default()
    }

    /// The version of the bundled release that this schema is, or is layered over.
    pub fn release(&self) -> Option<&'static str> {
        self.base()?.bundled_version()
    }

    /// The same types, with other limits for the messages that are read or built through them.
    #[must_use]
    pub fn with_limits(&self, limits: Limits) -> Self {
        Self {
            types: Arc::clone(&self.types),
            limits,
        }
    }

    /// The limits on this schema's messages.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The message type with a full name such as `tensorflow.GraphDef`, or with a short one such
    /// as `GraphDef`. Among types that share a short name `tensorflow.X` wins; any other clash is
    /// an error that lists the choices.
    pub fn message(&self, name: &str) -> Result<MessageType> {
        let names = self.message_names();
        let id = self.find("message type", name, names, |name| self.message_id(name))?;
        Ok(self.message_type(id))
    }

    /// The enum type with a full or short name, found as in [`message`](Self::message).
    pub fn enum_type(&self, name: &str) -> Result<EnumType<'_>> {
        let names = self.types.index.enums.iter().map(|entry| &*entry.full_name);
        let id = self.find("enum", name, names, |name| self.enum_id(name))?;
        Ok(EnumType::new(self, id))
    }

    /// All message types, nested ones too, but not the entry types behind map fields.
    pub fn messages(&self) -> impl Iterator<Item = MessageType> {
        let entries = self.types.index.messages.iter().enumerate();
        entries
            .filter(|(_, entry)| !entry.is_map_entry())
            .map(|(id, _)| self.message_type(MessageId(id as u32)))
    }

    /// All enum types, nested ones too.
    pub fn enums(&self) -> impl Iterator<Item = EnumType<'_>> {
        (0..self.types.enums.len()).map(|id| EnumType::new(self, EnumId(id as u32)))
    }

    /// The schema as a serialized `FileDescriptorSet`, each file with its original bytes.
    pub fn to_descriptor_set(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        for file in self.files() {
            writer.delimited(1, &file.bytes);
        }
        writer.finish()
    }

    fn new(origin: Origin, index: Index) -> Self {
        let messages = index.messages.iter().map(|_| OnceBox::new()).collect();
        let enums = index.enums.iter().map(|_| OnceCell::new()).collect();
        let types = Types {
            origin,
            index,
            messages,
            enums,
            pool: OnceCell::new(),
            exported_pool: OnceCell::new(),
            with_companions: Default::default(),
        };
        Self {
            types: Arc::new(types),
            limits: Limits::new(),
        }
    }

    /// What the schema is, or is layered over.
    fn base(&self) -> Option<&Base> {
        self.types.origin.base()
    }

    /// Whether it is a bundled release or an added schema, or is layered over one.
    pub(crate) fn has_base(&self) -> bool {
        self.base().is_some()
    }

    /// The bundled release with this place among [`releases`](Self::releases).
    #[cfg(feature = "typed")]
    pub(crate) fn bundled(place: usize) -> &'static Self {
        bundled::at(place)
    }

    /// The files, each after those that it imports.
    pub(crate) fn files(&self) -> &[File] {
        &self.types.index.files
    }

    /// prost-reflect's view of the schema. A loaded schema has passed through it already; a
    /// bundled one did when it was imported, and is spared the time until someone asks.
    pub(crate) fn pool(&self) -> Result<&DescriptorPool> {
        self.refuse_inferred("a descriptor pool")?;
        self.types
            .pool
            .get_or_try_init(|| pool::build(self.files()))
    }

    /// As [`pool`](Self::pool), fit for reading and writing messages as well.
    pub(crate) fn exported_pool(&self) -> Result<&DescriptorPool> {
        self.refuse_inferred("a descriptor pool")?;
        self.types
            .exported_pool
            .get_or_try_init(|| exported_pool::build(self))
    }

    /// The full name of each message type, map entries too.
    fn message_names(&self) -> impl Iterator<Item = &str> + Clone {
        let messages = self.types.index.messages.iter();
        messages.map(|message| &*message.full_name)
    }

    pub(crate) fn message_id(&self, full_name: &str) -> Option<MessageId> {
        match self.types.index.symbol(full_name)? {
            Symbol::Message(id) => Some(id),
            Symbol::Enum(_) => None,
        }
    }

    pub(crate) fn enum_id(&self, full_name: &str) -> Option<EnumId> {
        match self.types.index.symbol(full_name)? {
            Symbol::Enum(id) => Some(id),
            Symbol::Message(_) => None,
        }
    }

    /// As [`message`](Self::message), but a type of another package never stands in.
    pub(crate) fn message_by_full_name(&self, full_name: &str) -> Result<MessageType> {
        let Some(id) = self.message_id(full_name) else {
            let message = format!("{self} has no message type `{}`", Printable(full_name));
            return Err(Error::new(ErrorKind::UnknownName, message));
        };
        Ok(self.message_type(id))
    }

    /// As [`message`](Self::message), among `types` of other schemas. Of several that have one
    /// full name, the first counts.
    pub(crate) fn choose_message(&self, name: &str, types: &[MessageType]) -> Result<MessageType> {
        let names: BTreeSet<&str> = types.iter().map(MessageType::full_name).collect();
        let exact = |name: &str| types.iter().find(|ty| ty.full_name() == name).cloned();
        self.find("message type", name, names.iter().copied(), exact)
    }

    pub(crate) fn message_type(&self, id: MessageId) -> MessageType {
        MessageType::new(self.clone(), id)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn message_def(&self, id: MessageId) -> &MessageDef {
        self.message_defs().get(id)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn message_defs(&self) -> MessageDefs<'_> {
        MessageDefs {
            schema: self,
            compiled: &self.types.messages,
        }
    }

    /// Whether a type that has been used so far has a required field. If none has, no message lacks
    /// one.
    pub(crate) fn has_met_required_fields(&self) -> bool {
        let compiled = self.types.messages.iter().filter_map(OnceBox::get);
        let mut fields = compiled.flat_map(|def| &def.fields);
        fields.any(|field| field.shape == Shape::Required)
    }

    #[cold]
    fn compile_message(&self, id: MessageId) -> &MessageDef {
        self.types.messages[id.0 as usize]
            .get_or_init(|| compile::message(self, id).expect(compile::VALIDATED))
    }

    #[inline]
    pub(crate) fn enum_def(&self, id: EnumId) -> &EnumDef {
        self.types.enums[id.0 as usize]
            .get_or_init(|| compile::enumeration(self, id).expect(compile::VALIDATED))
    }

    /// Looks a full or short `name` up among `full_names`, which are those of every `what`.
    fn find<'a, T>(
        &self,
        what: &str,
        name: &str,
        full_names: impl Iterator<Item = &'a str> + Clone,
        exact: impl Fn(&str) -> Option<T>,
    ) -> Result<T> {
        let name = name.strip_prefix('.').unwrap_or(name);
        if let Some(found) = exact(name).or_else(|| exact(&format!("tensorflow.{name}"))) {
            return Ok(found);
        }
        let suffix = format!(".{name}");
        let choices: Vec<&str> = full_names
            .clone()
            .filter(|full_name| full_name.ends_with(&suffix))
            .collect();
        if let [only] = choices[..]
            && let Some(found) = exact(only)
        {
            return Ok(found);
        }
        let shown = Printable(name);
        if !choices.is_empty() {
            let error = Error::new(
                ErrorKind::UnknownName,
                format!("`{shown}` names several types"),
            );
            let error = error.with_hint(format!("choose one of {}", choices.join(", ")));
            return Err(error.with_candidates(choices));
        }
        let error = Error::new(
            ErrorKind::UnknownName,
            format!("{self} has no {what} `{shown}`"),
        );
        // Compare short names, so that a wrong package is no obstacle, but suggest a full one.
        let near = crate::error::closest(short_name(name), full_names.clone().map(short_name));
        let namesakes = full_names.filter(|full_name| Some(short_name(full_name)) == near);
        match namesakes.min_by_key(|full_name| strsim::osa_distance(name, full_name)) {
            Some(meant) => Err(error.with_suggestion(meant)),
            None => Err(error),
        }
    }
}

/// The last part of a dotted name.
fn short_name(full_name: &str) -> &str {
    full_name
        .rsplit_once('.')
        .map_or(full_name, |(_, name)| name)
}

/// All but the last part of a dotted name.
fn scope_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(scope, _)| scope)
}

/// Two schemas are equal if one is a clone of the other, whatever their limits.
impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.types, &other.types)
    }
}

impl Eq for Schema {}

/// The schema as a sentence would name it, such as `TensorFlow 2.15.1`.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.types.origin.fmt(f)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({self})")
    }
}
