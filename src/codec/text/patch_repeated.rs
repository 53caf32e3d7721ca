//! Brings the lists and maps of a text in line with an edited message.

use super::align::{Alignment, Fate, Outcome, align, match_keys};
use super::outline::{Entry, Written};
use super::parse::Parser;
use super::patch::{Origin, Patcher, Plan, entry_for, is_identical};
use super::print::spell;
use super::splice::Snippet;
use crate::error::Result;
use crate::message::{Body, DynamicMessage, Item, Items, Map, MessageRef, Value};
use crate::schema::{FieldDef, Schema, Shape};

/// The elements of a repeated field, before and after the edits.
struct Change<'a> {
    schema: &'a Schema,
    field: &'a FieldDef,
    /// One for each value that is written.
    before: Vec<Item<'a>>,
    after: Vec<Item<'a>>,
}

impl<'a> Change<'a> {
    fn value(&self, item: Item<'a>) -> Value<'a> {
        Value::new(self.schema, self.field, item)
    }

    /// Whether the new element equals the old one, or did so before it was edited.
    fn is_same(&self, old: usize, new: usize) -> bool {
        if is_identical(self.before[old], self.after[new]) {
            return true;
        }
        let old = self.value(self.before[old]);
        let new = self.after[new];
        let unedited = new.body().base().map(Body::Decoded).map(Item::Message);
        old == self.value(new) || unedited.is_some_and(|unedited| old == self.value(unedited))
    }

    /// The new elements at `positions`, each with the field's name. `None` if there are none.
    fn as_entries(&self, positions: &[usize]) -> Option<Snippet> {
        let entry = |&position: &usize| entry_for(self.schema, self.field, self.after[position]);
        Snippet::joined(positions.iter().map(entry))
    }

    /// The new elements at `positions` as they stand in brackets, with `ending` after the last.
    fn as_elements(&self, positions: &[usize], ending: &str) -> Snippet {
        let element = |&position: &usize| spell(self.value(self.after[position]));
        let elements: Vec<String> = positions.iter().map(element).collect();
        Snippet {
            lines: elements.join(",\n") + ending,
            inline: elements.join(", ") + ending,
        }
    }
}

impl Patcher<'_> {
    /// Turns `entries`, which spell `field` as `old` has it, into the field as `new` has it.
    pub(super) fn repeated<'a>(
        &mut self,
        entries: &[&Entry],
        field: &'a FieldDef,
        old: MessageRef<'a>,
        new: MessageRef<'a>,
        plan: &mut Plan,
    ) -> Result<()> {
        if self.origin == Origin::Edited
            && (self.in_place(entries, field, old, new)? || self.at_end(entries, field, old, new))
        {
            return Ok(());
        }
        let map_entries;
        let mut change = Change {
            schema: new.schema,
            field,
            before: old.body.items(field).iter(field.kind).collect(),
            after: new.body.items(field).iter(field.kind).collect(),
        };
        // Of a key that is written twice, parsing keeps one entry, and here each needs its own.
        let is_as_written =
            self.origin == Origin::Parsed && values_of(entries).count() == change.before.len();
        if field.shape == Shape::Map && !is_as_written {
            let parse = |written| self.parse_entry(written, new.schema, field);
            map_entries = values_of(entries).map(parse).collect::<Result<Vec<_>>>()?;
            let bodies = map_entries.iter().map(|entry| entry.as_view().body);
            change.before = bodies.map(Item::Message).collect();
        }

        let alignment = if field.shape == Shape::Map {
            match_keys(&change.before, Map::new(new.schema, field, new.body))
        } else {
            align(change.before.len(), change.after.len(), |old, new| {
                change.is_same(old, new)
            })
        };
        let mut first = 0;
        for entry in entries {
            let end = (first + entry.values.len()).min(alignment.outcomes.len());
            let outcomes = &alignment.outcomes[first..end];
            self.entry(entry, &change, first, outcomes, plan)?;
            first = end;
        }
        if !alignment.leaders.is_empty() {
            self.insert_leaders(entries, &change, &alignment, plan);
        }
        Ok(())
    }

    /// A short cut for the commonest edits, which change one element or none. Says whether it
    /// applies.
    fn in_place<'a>(
        &mut self,
        entries: &[&Entry],
        field: &'a FieldDef,
        old: MessageRef<'a>,
        new: MessageRef<'a>,
    ) -> Result<bool> {
        let before = old.body.items(field);
        let after = new.body.items(field);
        if before.len() != after.len() {
            return Ok(false);
        }
        let mut changed = changed_elements(field, before, after);
        let Some((position, old_item, new_item)) = changed.next() else {
            return Ok(true);
        };
        if changed.next().is_some() {
            return Ok(false);
        }
        let mut values = values_of(entries);
        let Some(written) = values.nth(position) else {
            return Ok(false);
        };
        if position + 1 + values.count() != before.len() {
            return Ok(false);
        }
        let value = |item| Value::new(new.schema, field, item);
        if field.shape == Shape::Map {
            let parsed = self.parse_entry(written, new.schema, field)?;
            let (key_field, _) = parsed.as_view().def.key_and_value();
            let key = parsed.as_view().body.key(key_field);
            let has_key = |entry: Item<'_>| is_identical(entry.body().key(key_field), key);
            if !has_key(old_item) || !has_key(new_item) {
                return Ok(false);
            }
        }
        self.value(written, value(old_item), value(new_item))?;
        Ok(true)
    }

    /// A short cut for a list that has only gained elements at its end. Says whether it applies.
    fn at_end<'a>(
        &mut self,
        entries: &[&Entry],
        field: &'a FieldDef,
        old: MessageRef<'a>,
        new: MessageRef<'a>,
    ) -> bool {
        let before = old.body.items(field);
        let after = new.body.items(field);
        let Some(last) = entries.last() else {
            return false;
        };
        if field.shape != Shape::List || last.is_list() || after.len() <= before.len() {
            return false;
        }
        let mut elements = after.iter(field.kind);
        let mut pairs = before.iter(field.kind).zip(&mut elements);
        if !pairs.all(|(old, new)| is_identical(old, new)) {
            return false;
        }
        let added = elements.map(|element| entry_for(new.schema, field, element));
        if let Some(added) = Snippet::joined(added) {
            self.text.insert_after(&last.span, &added);
        }
        true
    }

    /// Inserts the new elements that come before all old ones that stay.
    fn insert_leaders(
        &mut self,
        entries: &[&Entry],
        change: &Change<'_>,
        alignment: &Alignment,
        plan: &mut Plan,
    ) {
        let leaders = &alignment.leaders;
        let mut outcomes = alignment.outcomes.iter();
        for entry in entries {
            for (written, outcome) in entry.values.iter().zip(&mut outcomes) {
                if !outcome.stays() {
                    continue;
                }
                if entry.is_list() {
                    self.text
                        .insert_before(&written.span, &change.as_elements(leaders, ","));
                } else if let Some(added) = change.as_entries(leaders) {
                    self.text.insert_before(&entry.span, &added);
                }
                return;
            }
        }
        // None stays.
        if let Some(empty_list) = entries.iter().find(|entry| entry.values.is_empty()) {
            let elements = change.as_elements(leaders, "");
            self.text.insert(empty_list.span.end - 1, elements.inline);
        } else if let Some(added) = change.as_entries(leaders) {
            plan.added.push(added);
        }
    }

    /// One written entry of a map, parsed by itself.
    fn parse_entry(
        &self,
        written: &Written,
        schema: &Schema,
        map: &FieldDef,
    ) -> Result<DynamicMessage> {
        let ty = schema.message_type(map.message_id());
        let parser = Parser::of_part(&ty, self.text.source, written.inside(), self.dialect);
        Ok(parser.read()?.0)
    }

    /// Applies `outcomes` to the values of `entry`, which are the old elements from `first` on.
    fn entry(
        &mut self,
        entry: &Entry,
        change: &Change<'_>,
        first: usize,
        outcomes: &[Outcome],
        plan: &mut Plan,
    ) -> Result<()> {
        for (index, outcome) in outcomes.iter().enumerate() {
            if let Fate::Becomes(position) = outcome.fate
                && !is_identical(change.before[first + index], change.after[position])
            {
                let old = change.value(change.before[first + index]);
                let new = change.value(change.after[position]);
                self.value(&entry.values[index], old, new)?;
            }
        }
        if outcomes.is_empty() {
            return Ok(());
        }
        if !outcomes.iter().any(Outcome::stays) {
            self.remove(entry, plan);
        } else if entry.is_list() {
            self.bracketed(entry, change, outcomes);
        } else if let Some(followers) = change.as_entries(&outcomes[0].followers) {
            self.text.insert_after(&entry.span, &followers);
        }
        Ok(())
    }

    /// Removes and inserts elements in brackets, and leaves a comma after all but the last.
    fn bracketed(&mut self, entry: &Entry, change: &Change<'_>, outcomes: &[Outcome]) {
        let last_to_stay = outcomes.iter().rposition(Outcome::stays);
        for (index, (written, outcome)) in entry.values.iter().zip(outcomes).enumerate() {
            let is_last = Some(index) == last_to_stay;
            if !outcome.stays() {
                self.text.remove(&written.span);
            } else if !outcome.followers.is_empty() {
                let ending = if is_last { "" } else { "," };
                let followers = change.as_elements(&outcome.followers, ending);
                self.text.add_comma(&written.span);
                self.text.insert_after(&written.span, &followers);
            } else if is_last {
                self.text.drop_comma(&written.span);
            }
        }
    }
}

fn values_of<'e>(entries: &[&'e Entry]) -> impl Iterator<Item = &'e Written> {
    entries.iter().flat_map(|entry| &entry.values)
}

/// The elements that are not identical in two lists of one length: each one's position, and what it
/// is before and after.
fn changed_elements<'a>(
    field: &'a FieldDef,
    before: Items<'a>,
    after: Items<'a>,
) -> Box<dyn Iterator<Item = (usize, Item<'a>, Item<'a>)> + 'a> {
    let kind = field.kind;
    let differs = |&(_, old, new): &(usize, Item<'_>, Item<'_>)| !is_identical(old, new);
    if let (Items::Shared(old), Items::Shared(new)) = (before, after)
        && let Some(positions) = old.changed_in_either(new)
    {
        let both = move |at| Some((at, old.get(kind, at)?, new.get(kind, at)?));
        return Box::new(positions.into_iter().filter_map(both).filter(differs));
    }
    let pairs = before.iter(kind).zip(after.iter(kind)).enumerate();
    Box::new(pairs.map(|(at, (old, new))| (at, old, new)).filter(differs))
}
