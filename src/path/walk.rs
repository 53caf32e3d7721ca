//! Visits every value of a message with its path: the walker under queries, checks and reports.

use std::ops::ControlFlow;

use crate::error::{Error, ErrorKind, Result};
use crate::message::{Body, Decoded, DynamicMessage, Item, MessageRef, Trail, Value};
use crate::schema::{Field, FieldDef, Kind, MessageDef, Plugin, Schema, Shape};

/// What a walk does after a visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// Go into the value if it is a message.
    Enter,
    /// As `Enter`, but if the value is an `Any`, or bytes in which TensorFlow keeps a message, visit
    /// that message instead, under the same path. One that cannot be read stays closed.
    Open,
    /// Go on with the next value.
    Skip,
    /// End the walk.
    Stop,
}

/// One value that a walk has reached: a singular field's, a list's element, or a map's value.
pub struct Visit<'a> {
    trail: &'a Trail<'a>,
    field: Option<Field<'a>>,
    value: Value<'a>,
    is_embedded: bool,
    /// The plugin whose summary the value is a part of.
    plugin: Option<&'static Plugin>,
}

impl<'a> Visit<'a> {
    /// The value's [`FieldPath`](super::FieldPath), which is spelt only when asked for.
    pub fn path(&self) -> String {
        self.trail.to_string()
    }

    /// The field that the value is of or in. The outermost message has none.
    pub fn field(&self) -> Option<Field<'a>> {
        self.field
    }

    /// The value.
    pub fn value(&self) -> Value<'a> {
        self.value
    }

    /// Whether this is a message that [`Flow::Open`] took out of the value visited just before.
    pub fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    fn embedded(&self, owner: MessageRef<'_>) -> Option<DynamicMessage> {
        match self.value {
            Value::Message(message) => message.unpack_any()?.ok(),
            Value::Bytes(bytes) => {
                let key = self.trail.nearest_key();
                let ty = self.field?.embedded_type_under(key, self.plugin)?;
                owner.open(&ty, bytes).ok()
            }
            _ => None,
        }
    }
}

impl std::fmt::Debug for Visit<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Visit")
            .field("path", &self.path())
            .field("value", &self.value)
            .finish()
    }
}

impl MessageRef<'_> {
    /// Visits this message, then every value that is set in it, depth first and in order of number.
    ///
    /// ```
    /// use tfproto::{Flow, Schema};
    ///
    /// let graph = Schema::latest().message("GraphDef")?.parse_text("node { input: ['a', 'b'] }")?;
    /// let mut strings = Vec::new();
    /// graph.walk(|visit| {
    ///     strings.extend(visit.value().as_str().map(|text| format!("{} = {text}", visit.path())));
    ///     Flow::Enter
    /// });
    /// assert_eq!(strings, ["node[0].input[0] = a", "node[0].input[1] = b"]);
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn walk(self, mut visitor: impl FnMut(&Visit<'_>) -> Flow) {
        let root = Visit {
            trail: &Trail::Root,
            field: None,
            value: Value::Message(self),
            is_embedded: false,
            plugin: None,
        };
        let _ = walk(self, &root, self.schema.limits().max_depth(), &mut visitor);
    }

    /// Whether this message or one inside it has unknown fields. For a whole message without
    /// edits, that is known from decoding.
    pub fn has_unknown_fields(self) -> bool {
        let mut found = false;
        self.for_each_message(&Trail::Root, &mut |_, message| {
            if found || !message.may_hold_unknown() {
                return false;
            }
            found = message.unknown_with_entries().next().is_some();
            !found
        });
        found
    }

    /// Whether this message or one inside it holds a number that its open enum has no name for, as
    /// a file from a later release may.
    pub fn has_unnamed_enum_values(self) -> bool {
        if let Body::Decoded(decoded) = self.body {
            return decoded_has_unnamed(self.schema, self.def, decoded);
        }
        let is_unnamed = |field: &FieldDef, item| match (field.kind, item) {
            (_, Item::Message(body)) => self.child(field, body).has_unnamed_enum_values(),
            (Kind::Enum, _) => self
                .schema
                .enum_def(field.enum_id())
                .position_of(item.bits() as i32)
                .is_none(),
            _ => false,
        };
        let mut stored = self.body.stored(self.def);
        stored.any(|(field, items)| {
            let may_hold_enums = field.kind == Kind::Enum || field.kind.is_message();
            may_hold_enums && items.iter(field.kind).any(|item| is_unnamed(field, item))
        })
    }

    /// Checks that every required field is set, here and in the messages inside. The error lists
    /// the paths of those that are not.
    pub fn check_required(self) -> Result<()> {
        const MOST_NAMED: usize = 20;
        let mut missing = Vec::new();
        if self.schema.has_met_required_fields() {
            self.for_each_message(&Trail::Root, &mut |trail, message| {
                let unset = message
                    .def
                    .fields
                    .iter()
                    .filter(|field| field.shape == Shape::Required && !message.body.has(field));
                missing.extend(unset.map(|field| Trail::Field(trail, field).to_string()));
                missing.len() <= MOST_NAMED
            });
        }
        if missing.is_empty() {
            return Ok(());
        }
        if missing.len() > MOST_NAMED {
            missing.truncate(MOST_NAMED);
            missing.push("and more".into());
        }
        let message = format!("required fields are not set: {}", missing.join(", "));
        Err(Error::new(ErrorKind::MissingRequired, message))
    }
}

/// `room` is how many more levels embedded messages may add; the outermost one is within the limit.
fn walk(
    owner: MessageRef<'_>,
    visit: &Visit<'_>,
    room: usize,
    visitor: &mut dyn FnMut(&Visit<'_>) -> Flow,
) -> ControlFlow<()> {
    let flow = visitor(visit);
    if flow == Flow::Open
        && let Some(message) = visit.embedded(owner)
        && let Some(decoded) = message.as_view().body.base()
        && decoded.arena.depth < room
    {
        let opened = Visit {
            value: Value::from(&message),
            is_embedded: true,
            ..*visit
        };
        return walk(owner, &opened, room - 1, visitor);
    }
    let message = match (flow, visit.value) {
        (Flow::Stop, _) => return ControlFlow::Break(()),
        (Flow::Enter | Flow::Open, Value::Message(message)) => message,
        _ => return ControlFlow::Continue(()),
    };
    let plugin = message.plugin(visit.plugin);
    let every_field = |_: &FieldDef| true;
    message.try_for_each_child(visit.trail, every_field, |trail, field, of, item| {
        let child = Visit {
            trail,
            field: Some(Field::new(message.schema, field)),
            value: Value::new(message.schema, of, item),
            is_embedded: false,
            plugin,
        };
        walk(message, &child, room.saturating_sub(1), visitor)
    })
}

/// [`MessageRef::has_unnamed_enum_values`], straight from the slots: commands ask it of every file.
fn decoded_has_unnamed(schema: &Schema, def: &MessageDef, message: Decoded<'_>) -> bool {
    let arena = message.arena;
    message.slots().iter().any(|slot| {
        // An unknown field has no definition.
        let Some(field) = def.fields.get(usize::from(slot.field())) else {
            return false;
        };
        if field.kind.is_message() {
            let inner = schema.message_def(field.message_id());
            return schema.may_hold_enums(inner)
                && decoded_has_unnamed(schema, inner, Decoded { arena, slot });
        }
        if field.kind != Kind::Enum {
            return false;
        }
        let names = schema.enum_def(field.enum_id());
        let is_unnamed = |bits: u64| names.position_of(bits as i32).is_none();
        if slot.is_plain() {
            is_unnamed(slot.bits())
        } else {
            arena.varints(slot).any(is_unnamed)
        }
    })
}
