//! Follows a path through a message, one step at a time for all places at once.

use super::operand::Operand;
use super::syntax::{FieldPath, Step};
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::message::{DynamicMessage, Item, Items, Map, MessageRef, Stored, Trail, Value};
use crate::schema::{Field, FieldDef, MessageId, Shape, WellKnown};

/// One place that a [`FieldPath`] selects. It shares the storage of the message that it is in.
#[derive(Clone)]
pub struct Match {
    /// The message that the place is directly in; for a map's value, the entry.
    owner: DynamicMessage,
    spot: Spot,
    path: String,
    pub(super) presence: Presence,
    pub(super) route: Vec<Hop>,
    /// How many levels `owner` lies inside the outermost or the nearest embedded message.
    pub(super) depth: usize,
}

#[derive(Clone, Copy)]
enum Spot {
    Owner,
    Field(u16),
    Element(u16, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    Found,
    /// Under a map key or a oneof's member that is not there, but which an edit can add.
    Missing,
    /// Stands in for elements that are not there, so that the rest of the path is still checked.
    Nowhere,
}

/// One move on the way to a place.
#[derive(Clone)]
pub(super) enum Hop {
    Field(u16),
    Index(usize),
    Key(Stored),
    /// Into the message that the bytes hold.
    Open(MessageId),
}

impl FieldPath {
    /// The places that this path selects; see [`MessageRef::select`].
    pub fn select(&self, message: &DynamicMessage) -> Result<Vec<Match>> {
        let mut matches = self.follow(message)?;
        matches.retain(|place| place.presence == Presence::Found);
        Ok(matches)
    }

    /// All places, also those that are not there.
    pub(super) fn follow(&self, message: &DynamicMessage) -> Result<Vec<Match>> {
        let (owner, path, route) = (message.clone(), String::new(), Vec::new());
        let mut places = vec![Match {
            owner,
            spot: Spot::Owner,
            path,
            presence: Presence::Found,
            route,
            depth: 0,
        }];
        let mut is_broad = false;
        for step in &self.steps {
            let (mut next, mut misfits) = (Vec::new(), Misfits::default());
            for place in places {
                misfits.tolerate(place.step(step, is_broad, &mut next))?;
            }
            misfits.unless(!next.is_empty())?;
            is_broad |= *step == Step::All;
            places = next;
        }
        Ok(places)
    }
}

/// Embedded messages differ in type, and a name need only suit some of them.
#[derive(Default)]
struct Misfits(Option<Error>);

impl Misfits {
    fn tolerate<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.kind() == ErrorKind::UnknownName => {
                // The type that has a similar name is the one that was meant.
                let suggests = |error: &Error| error.suggestion().is_some();
                self.0 = self
                    .0
                    .take()
                    .filter(|first| suggests(first) || !suggests(&error))
                    .or(Some(error));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn unless(self, some_suited: bool) -> Result<()> {
        self.0.filter(|_| !some_suited).map_or(Ok(()), Err)
    }
}

impl Match {
    /// The place's own path, with an index or a key for each `*` and condition.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The value there, which is the default if the field is not [set](Self::is_set).
    pub fn value(&self) -> Value<'_> {
        let owner = self.owner.as_view();
        match self.spot {
            Spot::Owner => Value::Message(owner),
            Spot::Field(index) => owner.value_of(owner.def.field(index)),
            Spot::Element(index, _) => Value::new(
                owner.schema,
                owner.def.field(index),
                self.item(owner.def.field(index)),
            ),
        }
    }

    /// The field that the value is of or in; for a map's value, the entry's `value` field. The
    /// outermost message has none.
    pub fn field(&self) -> Option<Field<'_>> {
        let (Spot::Field(index) | Spot::Element(index, _)) = self.spot else {
            return None;
        };
        Some(Field::new(
            self.owner.message_type().schema(),
            self.owner.message_type().def().field(index),
        ))
    }

    /// Whether the value stands in the message, and is not just the default of an unset field.
    pub fn is_set(&self) -> bool {
        let owner = self.owner.as_view();
        self.presence == Presence::Found
            && !matches!(self.spot, Spot::Field(index) if !owner.def.is_map_entry && !owner.body.has(owner.def.field(index)))
    }

    /// If the value is an `Any`, or bytes in which TensorFlow keeps a message: that message, or why
    /// it cannot be read.
    pub fn embedded(&self) -> Option<Result<DynamicMessage>> {
        match self.value() {
            Value::Message(message) => message.unpack_any(),
            Value::Bytes(bytes) => Some(
                self.embedded_type()?
                    .and_then(|id| self.owner.as_view().open(id, bytes)),
            ),
            _ => None,
        }
    }

    /// The key of the nearest map entry around the place, as [`Field::embedded_type`] takes it.
    pub fn map_key(&self) -> Option<&str> {
        let key = self.route.iter().rev().find_map(|hop| {
            if let Hop::Key(key) = hop {
                Some(key)
            } else {
                None
            }
        });
        key.map(|key| key.item().text())
    }

    /// The type of the message in this bytes field, or in each element of it.
    pub(super) fn embedded_type(&self) -> Option<Result<MessageId>> {
        let (owner, field) = (self.owner.as_view(), self.field()?.def);
        if owner.def.well_known == Some(WellKnown::Any) && field.index == 1 {
            return Some(
                owner
                    .schema
                    .resolve_url(owner.body.item(owner.def.field(0)).text()),
            );
        }
        owner
            .schema
            .embedded_in(field, self.map_key().map(str::as_bytes))
            .map(Ok)
    }

    /// Whether this stands in for an embedded message that is not there, so that its type cannot be told.
    fn is_opaque(&self) -> bool {
        let Some(field) = self.field().filter(|_| self.presence != Presence::Found) else {
            return false;
        };
        match self.value() {
            Value::Message(message) => message.def.well_known == Some(WellKnown::Any),
            _ => {
                self.embedded_type().is_none()
                    && field.schema.all_embedded_in(field.def).next().is_some()
            }
        }
    }

    pub(super) fn is_element(&self) -> bool {
        matches!(self.spot, Spot::Element(..))
    }

    fn position(&self) -> usize {
        if let Spot::Element(_, position) = self.spot {
            position
        } else {
            0
        }
    }

    fn items(&self, field: &FieldDef) -> Items<'_> {
        self.owner.as_view().body.items(field)
    }

    fn item<'a>(&'a self, field: &'a FieldDef) -> Item<'a> {
        self.items(field)
            .get(field.kind, self.position())
            .unwrap_or_else(|| Item::default_of(field))
    }

    /// `is_broad` says whether a `[*]` came before.
    fn step(self, step: &Step, is_broad: bool, next: &mut Vec<Self>) -> Result<()> {
        let whole = self
            .field()
            .filter(|field| field.def.is_repeated() && !self.is_element());
        let outcome = match (step, whole) {
            (Step::Field(name), None) => {
                let is_opaque = self.is_opaque();
                return match self.into_field(name, is_broad) {
                    Err(_) if is_opaque => Ok(()),
                    place => place.map(|place| next.push(place)),
                };
            }
            (Step::Field(name), Some(field)) => {
                let example = if field.is_map() { "KEY" } else { "0" };
                let hint = format!(
                    "choose among its values, as in `{0}[{example}].{name}` or `{0}[*].{name}`",
                    field.name()
                );
                Err(misfit(format!(
                    "{} is a {}",
                    field.full_name(),
                    if field.is_map() { "map" } else { "list" }
                ))
                .with_hint(hint))
            }
            (_, Some(field)) => self.choose(field.def, step, next),
            (_, None) => Err(misfit(
                "only a list or a map can be followed by `[…]`".into(),
            )),
        };
        outcome.map_err(|error| error.within(&self.path))
    }

    fn into_field(mut self, name: &str, is_broad: bool) -> Result<Self> {
        self.enter(name).map_err(|error| error.within(&self.path))?;
        let def = self.owner.message_type().def();
        let field = def
            .resolve(name)
            .map_err(|error| error.within(&self.path))?;
        self.path += &format!(
            "{}{}",
            if self.path.is_empty() { "" } else { "." },
            Trail::Field(&Trail::Root, field)
        );
        self.route.push(Hop::Field(field.index));
        self.spot = Spot::Field(field.index);
        let body = self.owner.as_view().body;
        if let Some(oneof) = field.oneof.filter(|_| !body.has(field)) {
            let is_taken = def.oneofs[usize::from(oneof)]
                .members
                .iter()
                .any(|&member| body.has(def.field(member)));
            // `attr[*].type=…` is not meant to turn every attr into a type.
            self.presence = self.presence.max(if is_broad && is_taken {
                Presence::Nowhere
            } else {
                Presence::Missing
            });
        }
        Ok(self)
    }

    /// Makes the value the owner, opening it where that is the only way to a field called `name`.
    fn enter(&mut self, name: &str) -> Result<()> {
        if let Some(field) = self.field() {
            let (owner, depth, opened) = match self.embedded_type().transpose()? {
                Some(id) => (
                    self.owner
                        .as_view()
                        .open(id, self.item(field.def).bytes())?,
                    0,
                    Some(Hop::Open(id)),
                ),
                None if field.def.kind.is_message() => (
                    DynamicMessage::share(
                        field.schema,
                        field.def,
                        self.items(field.def),
                        self.position(),
                    ),
                    self.depth + 1,
                    None,
                ),
                None => {
                    let message = format!(
                        "{} is of type {}, which has no field `{}`",
                        field.full_name(),
                        field.kind(),
                        Printable(name)
                    );
                    return Err(Error::new(ErrorKind::UnknownName, message));
                }
            };
            (self.owner, self.depth, self.spot) = (owner, depth, Spot::Owner);
            self.route.extend(opened);
        }
        let owner = self.owner.as_view();
        if owner.def.well_known == Some(WellKnown::Any)
            && owner.def.field_by_name(name.as_bytes()).is_none()
            && !owner.is_empty()
        {
            let limits = owner.schema.limits();
            if self
                .route
                .iter()
                .filter(|hop| matches!(hop, Hop::Open(_)))
                .count()
                >= limits.max_depth()
            {
                return Err(limits.too_deep());
            }
            self.route.push(Hop::Field(1));
            self.spot = Spot::Field(1);
            return self.enter(name);
        }
        Ok(())
    }

    /// Adds the elements or values of the repeated `field` that `step` chooses.
    fn choose(&self, field: &FieldDef, step: &Step, next: &mut Vec<Self>) -> Result<()> {
        let (owner, before) = (self.owner.as_view(), next.len());
        let map = (field.shape == Shape::Map).then(|| Map::new(owner.schema, field, owner.body));
        let length = self.items(field).len();
        let positions = || {
            map.map_or_else(
                || (0..length).collect::<Vec<_>>(),
                |map| map.entries().positions().collect(),
            )
        };
        match (step, map) {
            (Step::Key(key), Some(map)) => {
                let key = Operand::parse_literal(owner.schema, map.key_and_value().0, key)?;
                next.push(match map.position(key.value()) {
                    Some(position) => self.element(field, position, Presence::Found),
                    None => self.entry(key.holder().clone(), Presence::Missing),
                });
            }
            (Step::Key(index), None) => {
                let position = parse_index(field, index).map(|index| {
                    if index < 0 {
                        index + length as i64
                    } else {
                        index
                    }
                })?;
                let position = usize::try_from(position)
                    .ok()
                    .filter(|&position| position < length);
                next.extend(
                    position.map(|position| self.element(field, position, Presence::Found)),
                );
            }
            (Step::Where(path, literal), _) => {
                let mut condition = Condition {
                    path,
                    literal,
                    expected: None,
                };
                let stand_in = self.element(field, length, Presence::Nowhere);
                if !stand_in.is_opaque() {
                    condition.holds(&stand_in.message()?)?;
                }
                let (mut misfits, mut some_suited) = (Misfits::default(), false);
                for position in positions() {
                    let holds = misfits.tolerate(condition.holds_at(self, field, position))?;
                    some_suited |= holds.is_some();
                    if holds == Some(true) {
                        next.push(self.element(field, position, Presence::Found));
                    }
                }
                misfits.unless(some_suited)?;
            }
            _ => next.extend(
                positions()
                    .into_iter()
                    .map(|position| self.element(field, position, Presence::Found)),
            ),
        }
        if next.len() == before {
            next.push(self.element(field, length, Presence::Nowhere));
        }
        Ok(())
    }

    fn element(&self, field: &FieldDef, position: usize, presence: Presence) -> Self {
        if field.shape == Shape::Map {
            return self.entry(
                DynamicMessage::share(
                    self.owner.as_view().schema,
                    field,
                    self.items(field),
                    position,
                ),
                presence,
            );
        }
        let index = if presence == Presence::Found {
            position.to_string()
        } else {
            "*".into()
        };
        let place = self.further(
            self.owner.clone(),
            Hop::Index(position),
            format_args!("[{index}]"),
            presence,
        );
        Self {
            spot: Spot::Element(field.index, position),
            ..place
        }
    }

    fn entry(&self, entry: DynamicMessage, presence: Presence) -> Self {
        let (view, key_field) = (entry.as_view(), entry.as_view().def.field(0));
        let key = view.body.item(key_field);
        let step = if presence == Presence::Nowhere {
            "[*]".into()
        } else {
            Trail::Key(&Trail::Root, key_field.kind, key).to_string()
        };
        let place = self.further(
            entry.clone(),
            Hop::Key(key.into()),
            format_args!("{step}"),
            presence,
        );
        Self {
            spot: Spot::Field(1),
            depth: self.depth + 1,
            ..place
        }
    }

    fn further(
        &self,
        owner: DynamicMessage,
        hop: Hop,
        step: std::fmt::Arguments<'_>,
        presence: Presence,
    ) -> Self {
        let mut route = Vec::with_capacity(self.route.len() + 4);
        route.extend(self.route.iter().cloned().chain([hop]));
        let presence = presence.max(self.presence);
        Self {
            owner,
            spot: self.spot,
            path: format!("{}{step}", self.path),
            presence,
            route,
            depth: self.depth,
        }
    }

    /// The message that the value is, or holds as bytes.
    fn message(mut self) -> Result<DynamicMessage> {
        match self
            .field()
            .is_some_and(|field| field.def.kind.is_message())
            || self.embedded_type().is_some()
        {
            true => self.enter("value").map(|()| self.owner),
            false => Err(
                misfit("only messages can be chosen by `field=value`".into())
                    .with_hint("quote a key that has a `=`"),
            ),
        }
    }
}

/// The `path=literal` of a selector.
struct Condition<'a> {
    path: &'a FieldPath,
    literal: &'a [u8],
    expected: Option<Operand>,
}

impl Condition<'_> {
    fn holds_at(&mut self, list: &Match, field: &FieldDef, position: usize) -> Result<bool> {
        // The usual `node[name=x]` needs no allocation per element.
        if let ([Step::Field(name)], Some(expected), Shape::List) =
            (&self.path.steps[..], &self.expected, field.shape)
            && let Some(Item::Message(body)) = list.items(field).get(field.kind, position)
        {
            let element: MessageRef<'_> = list.owner.as_view().child(field, body);
            if let Some(own) = element
                .def
                .field_by_name(name.as_bytes())
                .filter(|own| expected.is_for(own) && !own.is_repeated() && own.oneof.is_none())
            {
                return Ok(element.value_of(own) == expected.value());
            }
        }
        self.holds(&list.element(field, position, Presence::Found).message()?)
    }

    fn holds(&mut self, message: &DynamicMessage) -> Result<bool> {
        for place in self.path.follow(message)? {
            let Some(field) = place.field() else { continue };
            let expected = match self
                .expected
                .take()
                .filter(|expected| expected.is_for(field.def))
            {
                Some(expected) => expected,
                None => Operand::parse_literal(field.schema, field.def, self.literal)?,
            };
            let expected = self.expected.insert(expected).element()?;
            let is_equal = match place.value() {
                Value::List(list) => list.iter().any(|element| element == expected),
                value => value == expected,
            };
            if is_equal && place.presence == Presence::Found {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn parse_index(list: &FieldDef, index: &[u8]) -> Result<i64> {
    let index = String::from_utf8_lossy(index);
    index.parse().map_err(|_| {
        let error = misfit(format!("{} is a list, and `{}` is no index", list.full_name, Printable(&index)));
        let is_slice = index.contains(':') && index.chars().all(|c| c.is_ascii_digit() || ":- ".contains(c));
        if is_slice || index.contains(['!', '<', '>', '=']) {
            error.with_hint("elements are chosen by one index, by `*` or by `FIELD=VALUE`: there is no slice and no other comparison")
        } else if list.kind.is_message() {
            error.with_hint(format!("to choose by a field, write `{}[name={}]`", list.name, Printable(&index)))
        } else {
            error
        }
    })
}

fn misfit(message: String) -> Error {
    Error::new(ErrorKind::Syntax, message)
}

impl std::fmt::Debug for Match {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Match")
            .field("path", &self.path)
            .field("value", &self.value())
            .finish()
    }
}
