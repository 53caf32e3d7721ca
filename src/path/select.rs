//! Follows a path through a message, one step at a time for all places at once.

use super::inferred::presence_of_unset;
use super::nearby::point_below;
use super::operand::Operand;
use super::place::{ANY_VALUE, Hop, Match, Presence, Spot};
use super::selector::Selector;
use super::syntax::{FieldPath, Step};
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::message::{AsMessage, DynamicMessage, Map, Trail};
use crate::schema::{Field, FieldDef, Shape, WellKnown};

impl FieldPath {
    /// The places that this path selects in a message of any form; see
    /// [`MessageRef::select`](crate::MessageRef::select).
    pub fn select(&self, message: &(impl AsMessage + ?Sized)) -> Result<Vec<Match>> {
        let mut matches = self.follow(message.to_dynamic(), 0)?;
        matches.retain(|place| place.presence == Presence::Found);
        Ok(matches)
    }

    /// All places, also those that are not there, in a message that lies `depth` levels deep.
    pub(super) fn follow(&self, message: DynamicMessage, depth: usize) -> Result<Vec<Match>> {
        let mut places = vec![Match {
            owner: message,
            spot: Spot::Owner,
            path: String::new(),
            presence: Presence::Found,
            route: Vec::new(),
            depth,
            plugin: None,
        }];
        let mut reach = Reach::Narrow;
        for step in &self.steps {
            let mut next = Vec::new();
            let mut misfits = Misfits::default();
            for place in places {
                misfits.tolerate(place.step(step, reach, &mut next))?;
            }
            if next.is_empty() {
                misfits.report()?;
            }
            if *step == Step::All {
                reach = Reach::Broad;
            }
            places = next;
        }
        Ok(places)
    }
}

/// Whether a path has had a `[*]` so far.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Narrow,
    Broad,
}

/// Embedded messages differ in type, and a name need only suit some of them.
#[derive(Default)]
struct Misfits(Option<Error>);

impl Misfits {
    fn tolerate<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.kind() == ErrorKind::UnknownName => {
                // The type that has a similar name is the one that was meant.
                let is_better =
                    |kept: &Error| kept.suggestion().is_none() && error.suggestion().is_some();
                if self.0.as_ref().is_none_or(is_better) {
                    self.0 = Some(error);
                }
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// For when the name suited none of them.
    fn report(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

impl Match {
    /// Adds the places that `step` leads to from here.
    fn step(self, step: &Step, reach: Reach, next: &mut Vec<Self>) -> Result<()> {
        let whole = self
            .field()
            .filter(|field| field.def.is_repeated() && !self.is_element());
        let outcome = match (step, whole) {
            (Step::Field(name), None) if self.is_for_another_plugin(name) => return Ok(()),
            (Step::Field(name), None) => {
                let is_opaque = self.is_opaque();
                match self.into_field(name, reach) {
                    Ok(place) => next.push(place),
                    Err(_) if is_opaque => {}
                    Err(error) => return Err(error),
                }
                return Ok(());
            }
            (Step::Field(name), Some(field)) => match self.only_element(field.def) {
                Some(element) => return element.step(step, reach, next),
                None => Err(needs_selector(field, name)),
            },
            (_, Some(field)) => self.choose(field.def, step, next),
            (_, None) if self.is_inferred() && !self.is_element() => {
                self.chosen_as_element(step).map(|place| next.push(place))
            }
            (_, None) => Err(misfit(
                "only a list or a map can be followed by `[…]`".into(),
            )),
        };
        outcome.map_err(|error| error.within(&self.path))
    }

    fn into_field(mut self, name: &str, reach: Reach) -> Result<Self> {
        self.enter(name).map_err(|error| error.within(&self.path))?;
        if let Some(payload) = self.payload_before(name) {
            return self.into_field(&payload, reach)?.into_field(name, reach);
        }
        let ty = self.owner.message_type();
        let def = ty.def();
        let field = def
            .resolve(name)
            .map_err(|error| point_below(error, ty, name).within(&self.path))?;
        if !self.path.is_empty() {
            self.path.push('.');
        }
        self.path += &Trail::Field(&Trail::Root, field).to_string();
        self.route.push(Hop::Field(field.index));
        self.spot = Spot::Field(field.index);

        let body = self.owner.as_view().body;
        if let Some(oneof) = field.oneof
            && !body.has(field)
        {
            let members = &def.oneofs[usize::from(oneof)].members;
            let is_taken = members.iter().any(|&member| body.has(def.field(member)));
            // `attr[*].type=…` is not meant to turn every attr into a type.
            let presence = if reach == Reach::Broad && is_taken {
                Presence::Nowhere
            } else {
                Presence::Missing
            };
            self.presence = self.presence.max(presence);
        } else if self.is_inferred() && !body.has(field) {
            self.presence = self.presence.max(presence_of_unset(field, reach));
        }
        Ok(self)
    }

    /// Makes the value the owner, opening it where that is the only way to a field called `name`.
    fn enter(&mut self, name: &str) -> Result<()> {
        if let Some(field) = self.field() {
            if let Some(ty) = self.embedded_type().transpose()? {
                let bytes = self.item(field.def).bytes();
                self.owner = self.owner.as_view().open(&ty, bytes)?;
                self.depth = 0;
                self.route.push(Hop::Open(ty));
            } else if field.def.kind.is_message() {
                let items = self.items(field.def);
                self.owner = DynamicMessage::share(field.schema, field.def, items, self.position());
                self.depth += 1;
            } else {
                let message = format!(
                    "{} is of type {}, which has no field `{}`",
                    field.full_name(),
                    field.kind(),
                    Printable(name)
                );
                return Err(Error::new(ErrorKind::UnknownName, message));
            }
            self.spot = Spot::Owner;
        }

        let owner = self.owner.as_view();
        self.plugin = owner.plugin(self.plugin);
        let is_inside_any = owner.def.well_known == Some(WellKnown::Any)
            && owner.def.field_by_name(name.as_bytes()).is_none()
            && !owner.is_empty();
        if !is_inside_any {
            return Ok(());
        }
        let limits = owner.schema.limits();
        let opened = self.route.iter().filter(|hop| matches!(hop, Hop::Open(_)));
        if opened.count() >= limits.max_depth() {
            return Err(limits.too_deep());
        }
        self.route.push(Hop::Field(ANY_VALUE));
        self.spot = Spot::Field(ANY_VALUE);
        self.enter(name)
    }

    /// Adds the elements or values of the repeated `field` that `step` chooses.
    fn choose(&self, field: &FieldDef, step: &Step, next: &mut Vec<Self>) -> Result<()> {
        let before = next.len();
        match step {
            Step::Key(key) if field.shape == Shape::Map => next.push(self.by_key(field, key)?),
            Step::Key(index) => {
                if let Some(position) = resolve_index(field, index, self.items(field).len())? {
                    next.push(self.element(field, position, Presence::Found));
                } else if resolve_index(field, index, 1)?.is_some() {
                    next.extend(self.only_element(field));
                }
            }
            Step::Compare { text, .. } if field.shape == Shape::Map => {
                next.push(self.by_key(field, text.as_bytes())?);
            }
            _ => match Selector::of(step, self)? {
                Some(selector) => self.choose_where(field, &selector, next)?,
                None => {
                    for position in self.positions(field) {
                        next.push(self.element(field, position, Presence::Found));
                    }
                }
            },
        }
        if next.len() == before {
            next.push(self.stand_in(field));
        }
        Ok(())
    }

    fn by_key(&self, field: &FieldDef, literal: &[u8]) -> Result<Self> {
        let owner = self.owner.as_view();
        let map = Map::new(owner.schema, field, owner.body);
        let key = Operand::parse_literal(owner.schema, map.key_and_value().0, literal)?;
        Ok(match map.position(key.value()) {
            Some(position) => self.element(field, position, Presence::Found),
            None => self.entry(key.holder().clone(), Presence::Missing),
        })
    }

    fn choose_where(
        &self,
        field: &FieldDef,
        selector: &Selector<'_>,
        next: &mut Vec<Self>,
    ) -> Result<()> {
        // A misspelt condition is an error even if the list is empty.
        let stand_in = self.stand_in(field);
        if !stand_in.is_opaque() {
            selector.holds(stand_in.message()?)?;
        }
        if self.items(field).len() > 0
            && let Some(positions) = selector.positions_by_own_field(self, field)?
        {
            let element = |position| self.element(field, position, Presence::Found);
            next.extend(positions.into_iter().map(element));
            return Ok(());
        }
        let mut misfits = Misfits::default();
        let mut some_suited = false;
        for position in self.positions(field) {
            let element = self.element(field, position, Presence::Found);
            // Opening it uses it up. Few are chosen, so those are made again rather than all copied.
            let holds = element.message().and_then(|it| selector.holds(it));
            let holds = misfits.tolerate(holds)?;
            some_suited |= holds.is_some();
            if holds == Some(true) {
                next.push(self.element(field, position, Presence::Found));
            }
        }
        if some_suited {
            Ok(())
        } else {
            misfits.report()
        }
    }

    /// Where a list's elements stand, or those entries of a map that no later one hides.
    fn positions(&self, field: &FieldDef) -> Vec<usize> {
        if field.shape != Shape::Map {
            return (0..self.items(field).len()).collect();
        }
        let owner = self.owner.as_view();
        let map = Map::new(owner.schema, field, owner.body);
        map.entries().positions().collect()
    }

    /// An element past the end, on which the rest of a path can still be checked.
    fn stand_in(&self, field: &FieldDef) -> Self {
        self.element(field, self.items(field).len(), Presence::Nowhere)
    }

    pub(super) fn element(&self, field: &FieldDef, position: usize, presence: Presence) -> Self {
        if field.shape == Shape::Map {
            let schema = self.owner.as_view().schema;
            let entry = DynamicMessage::share(schema, field, self.items(field), position);
            return self.entry(entry, presence);
        }
        let step = if presence == Presence::Found {
            format!("[{position}]")
        } else {
            "[*]".into()
        };
        let place = self.further(self.owner.clone(), Hop::Index(position), &step, presence);
        Self {
            spot: Spot::Element(field.index, position),
            ..place
        }
    }

    fn entry(&self, entry: DynamicMessage, presence: Presence) -> Self {
        let view = entry.as_view();
        let (key_field, value_field) = view.def.key_and_value();
        let key = view.body.item(key_field);
        let step = if presence == Presence::Nowhere {
            "[*]".into()
        } else {
            Trail::Key(&Trail::Root, key_field.kind, key).to_string()
        };
        let place = self.further(entry.clone(), Hop::Key(key.into()), &step, presence);
        Self {
            spot: Spot::Field(value_field.index),
            depth: self.depth + 1,
            ..place
        }
    }

    fn further(&self, owner: DynamicMessage, hop: Hop, step: &str, presence: Presence) -> Self {
        // With room for the next few hops.
        let mut route = Vec::with_capacity(self.route.len() + 4);
        route.extend_from_slice(&self.route);
        route.push(hop);
        Self {
            owner,
            spot: self.spot,
            path: [&self.path, step].concat(),
            presence: presence.max(self.presence),
            route,
            depth: self.depth,
            plugin: self.plugin,
        }
    }

    /// The message that the value is, or holds as bytes.
    pub(super) fn message(mut self) -> Result<DynamicMessage> {
        let is_message = self
            .field()
            .is_some_and(|field| field.def.kind.is_message());
        if !is_message && self.embedded_type().is_none() {
            let error = misfit("only messages can be chosen by `field=value`".into());
            return Err(error.with_hint("quote a key that has a `=`"));
        }
        // An `Any` has a field of this name, so it stays closed.
        self.enter("value")?;
        Ok(self.owner)
    }
}

/// The position that `index` stands for, if the list is long enough. A negative one counts from the
/// end.
pub(super) fn resolve_index(list: &FieldDef, index: &[u8], length: usize) -> Result<Option<usize>> {
    let text = String::from_utf8_lossy(index);
    let mut index: i64 = text.parse().map_err(|_| no_index(list, &text))?;
    if index < 0 {
        index += length as i64;
    }
    Ok(usize::try_from(index)
        .ok()
        .filter(|&position| position < length))
}

fn no_index(list: &FieldDef, text: &str) -> Error {
    let shown = Printable(text);
    let error = misfit(format!(
        "{} is a list, and `{shown}` is no index",
        list.full_name
    ));
    let suits_slice = |c: char| c.is_ascii_digit() || ":- ".contains(c);
    let is_slice = text.contains(':') && text.chars().all(suits_slice);
    if is_slice || text.contains(['!', '<', '>', '=']) {
        error.with_hint(
            "elements are chosen by one index, by `*` or by a condition such as `name=x`: \
             there is no slice",
        )
    } else if list.kind.is_message() {
        error.with_hint(format!(
            "to choose by a field, write `{}[name={shown}]`",
            list.name
        ))
    } else {
        error
    }
}

/// The error for a field's `name` straight after a list or a map.
fn needs_selector(field: Field<'_>, name: &str) -> Error {
    let shape = if field.is_map() { "map" } else { "list" };
    let example = if field.is_map() { "KEY" } else { "0" };
    let hint = format!(
        "choose among its values, as in `{0}[{example}].{name}` or `{0}[*].{name}`",
        field.name()
    );
    misfit(format!("{} is a {shape}", field.full_name())).with_hint(hint)
}

fn misfit(message: String) -> Error {
    Error::new(ErrorKind::Syntax, message)
}
