//! Brings a text in line with an edited message, changing only what differs.

use std::collections::HashSet;
use std::ops::Range;

use super::outline::{Entry, Outline, Written};
use super::parse::parse;
use super::print::{Layout, Printer, spell};
use super::splice::{Snippet, Splicer};
use crate::codec::source::{as_utf8, encoded_like};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Body, DynamicMessage, Item, Map, MessageRef, Value};
use crate::schema::{FieldDef, Schema, Shape};

impl DynamicMessage {
    /// This message in the text format, made by changing as little of `original` as it takes.
    ///
    /// Comments, the order of fields, layout, line ends and the text's encoding all stay. A new
    /// field goes last in its message, and a removed one takes along the comment on its own line.
    /// A list's elements are told apart by their values, now or as they were parsed. If edits both
    /// add to a list and remove from it, patch between them, or comments may end up at other elements.
    ///
    /// The result is parsed again, and it is an error if it is not this message.
    ///
    /// ```
    /// let text = "# For the shared server.\ngpu_options {\n\tallow_growth: false  # for now\n}\n";
    /// let mut config = tfproto::Schema::latest().message("ConfigProto")?.parse_text(text)?;
    /// config.set_path("gpu_options.allow_growth", "true")?;
    /// assert_eq!(config.patch_text(text)?, text.replace("false", "true").as_bytes());
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn patch_text(&self, original: impl AsRef<[u8]>) -> Result<Vec<u8>> {
        let (ty, source, mut outline) = (
            self.message_type(),
            as_utf8(original.as_ref())?,
            Outline::default(),
        );
        let (old, _) = parse(ty, &source, Some(&mut outline))?;
        let mut patcher = Patcher {
            text: Splicer::new(&source, &outline.entries),
        };
        patcher.message(&outline.entries, None, old.as_view(), self.as_view());
        let patched = encoded_like(original.as_ref(), &patcher.text.finish());
        match ty.parse_text(&patched) {
            Ok(read_back) if reads_alike(Value::from(&read_back), Value::from(self)) => Ok(patched),
            Err(error) if error.kind() == ErrorKind::LimitExceeded => Err(error),
            _ => Err(Error::new(
                ErrorKind::DataLoss,
                "the edited text would not read back as the edited message",
            )),
        }
    }
}

struct Patcher<'s> {
    text: Splicer<'s>,
}

/// What becomes of one message's entries. Additions wait until it is known which entries stay.
#[derive(Default)]
struct Plan {
    /// Where each removed entry starts.
    removed: Vec<usize>,
    added: Vec<Snippet>,
}

impl Patcher<'_> {
    /// `closer` is where the message's closing brace stands.
    fn message(
        &mut self,
        entries: &[Entry<'_>],
        closer: Option<usize>,
        mut old: MessageRef<'_>,
        new: MessageRef<'_>,
    ) {
        // An edited message can be equal and still have a zero to spell out.
        if matches!(new.body, Body::Decoded(_)) && old == new {
            return;
        }
        let mut plan = Plan::default();
        if let Some(payload) = entries
            .iter()
            .find(|entry| entry.field.is_none() && !entry.values.is_empty())
        {
            if let Some((old, new)) = unpack_alike(old, new) {
                return self.value(&payload.values[0], Value::from(&old), Value::from(&new));
            }
            self.remove(payload, &mut plan);
            old.body = Body::empty();
        }
        for field in &new.def.fields {
            let own: Vec<&Entry<'_>> = entries
                .iter()
                .filter(|entry| entry.field.is_some_and(|own| own.index == field.index))
                .collect();
            match field.is_repeated() {
                true => self.repeated(&own, field, old, new, &mut plan),
                false => self.singular(own.first().copied(), field, old, new, &mut plan),
            }
        }
        if !old.unknown_fields().eq(new.unknown_fields()) {
            let source = self.text.source;
            for entry in entries
                .iter()
                .filter(|entry| source[entry.span.start].is_ascii_digit())
            {
                self.remove(entry, &mut plan);
            }
            let print = |layout| {
                Printer::to_string(new.schema, layout, |out| {
                    out.unknown_fields(new.def, new.body)
                })
            };
            plan.added
                .extend(new.unknown_fields().next().map(|_| snippet(print)));
        }
        self.add(entries, closer, plan);
    }

    fn add(&mut self, entries: &[Entry<'_>], closer: Option<usize>, mut plan: Plan) {
        let Some(added) = joined(plan.added) else {
            return;
        };
        plan.removed.sort_unstable();
        match entries
            .iter()
            .rfind(|entry| plan.removed.binary_search(&entry.span.start).is_err())
        {
            Some(last) => self.text.insert_after(&last.span, &added),
            None => self.text.insert_last(closer, &added),
        }
    }

    fn remove(&mut self, entry: &Entry<'_>, plan: &mut Plan) {
        self.text.remove(&entry.span);
        plan.removed.push(entry.span.start);
    }

    fn singular<'a>(
        &mut self,
        entry: Option<&Entry<'_>>,
        field: &'a FieldDef,
        old: MessageRef<'a>,
        new: MessageRef<'a>,
        plan: &mut Plan,
    ) {
        // Whoever sets a field to zero expects to read that, even where it means the same as nothing.
        let is_set_to_zero = matches!(new.body, Body::Draft(draft) if draft.content(field).is_some())
            && new.body.items(field).len() > 0;
        let is_stated =
            new.body.has(field) || is_set_to_zero || new.def.is_map_entry && entry.is_some();
        match entry {
            Some(entry) if is_stated => {
                self.value(&entry.values[0], old.value_of(field), new.value_of(field))
            }
            Some(entry) if old.body.has(field) => self.remove(entry, plan),
            None if is_stated
                && !(old.body.has(field) && old.value_of(field) == new.value_of(field)) =>
            {
                plan.added.push(entry_for(new, field, new.body.item(field)));
            }
            _ => {}
        }
    }

    fn repeated<'a>(
        &mut self,
        entries: &[&Entry<'_>],
        field: &'a FieldDef,
        old: MessageRef<'a>,
        new: MessageRef<'a>,
        plan: &mut Plan,
    ) {
        let value = |item| Value::new(new.schema, field, item);
        let after: Vec<Item<'_>> = new.body.items(field).iter(field.kind).collect();
        let mut before: Vec<Item<'_>> = old.body.items(field).iter(field.kind).collect();
        // Of a key that is written twice, parsing keeps one entry, and here each needs its own.
        let written = || entries.iter().flat_map(|entry| &entry.values);
        let twins: Vec<DynamicMessage>;
        if field.shape == Shape::Map && written().count() != before.len() {
            let entry_type = new.schema.message_type(field.message_id());
            let inside = |written: &Written<'_>| {
                &self.text.source[written.span.start + 1..written.span.end - 1]
            };
            twins = written()
                .flat_map(|written| parse(&entry_type, inside(written), None))
                .map(|read| read.0)
                .collect();
            before = twins
                .iter()
                .map(|entry| Item::Message(entry.as_view().body))
                .collect();
        }
        let fates = match field.shape {
            Shape::Map => match_keys(&before, Map::new(new.schema, field, new.body)),
            _ => align(before.len(), after.len(), |mine, theirs| {
                let unedited = after[theirs]
                    .body()
                    .base()
                    .map(|base| Item::Message(Body::Decoded(base)));
                [after[theirs]]
                    .into_iter()
                    .chain(unedited)
                    .any(|form| value(before[mine]) == value(form))
            }),
        };
        let mut fates = before.iter().zip(&fates.of_old).zip(&fates.followers);
        let mut homeless = true;
        for entry in entries {
            let mut elements = Vec::new();
            for (written, ((&item, &fate), followers)) in entry.values.iter().zip(fates.by_ref()) {
                if let Fate::Becomes(position) = fate {
                    self.value(written, value(item), value(after[position]));
                }
                let followers: Vec<Item<'_>> =
                    followers.iter().map(|&position| after[position]).collect();
                elements.push((&written.span, (fate != Fate::Removed).then_some(followers)));
            }
            let stays = elements.iter().any(|(_, followers)| followers.is_some());
            homeless &= !stays;
            if !stays && !elements.is_empty() {
                self.remove(entry, plan);
            } else if entry.is_list() {
                self.bracketed(&elements, value);
            } else if let [(_, Some(followers))] = &elements[..]
                && let Some(added) = joined(
                    followers
                        .iter()
                        .map(|&item| entry_for(new, field, item))
                        .collect(),
                )
            {
                self.text.insert_after(&entry.span, &added);
            }
        }
        if homeless && !after.is_empty() {
            let live = match field.shape {
                Shape::Map => Map::new(new.schema, field, new.body)
                    .entries()
                    .map(Item::Message)
                    .collect(),
                _ => after,
            };
            match entries.iter().find(|entry| entry.values.is_empty()) {
                Some(empty) => {
                    let (at, elements) = (
                        empty.span.end - 1,
                        live.into_iter().map(|item| spell(value(item))),
                    );
                    self.text
                        .replace(at..at, elements.collect::<Vec<_>>().join(", "));
                }
                None => plan
                    .added
                    .extend(live.into_iter().map(|item| entry_for(new, field, item))),
            }
        }
    }

    /// Each element comes with the new ones that follow it, unless it is to be removed.
    fn bracketed<'a>(
        &mut self,
        elements: &[(&Range<usize>, Option<Vec<Item<'a>>>)],
        value: impl Fn(Item<'a>) -> Value<'a>,
    ) {
        let last = elements
            .iter()
            .rposition(|(_, followers)| followers.is_some());
        for (position, (span, followers)) in elements.iter().enumerate() {
            let Some(followers) = followers else {
                self.text.remove(span);
                continue;
            };
            let is_last = Some(position) == last;
            self.text.set_comma(span, !is_last || !followers.is_empty());
            if !followers.is_empty() {
                let spelt: Vec<String> = followers.iter().map(|&item| spell(value(item))).collect();
                let join = |separator| spelt.join(separator) + if is_last { "" } else { "," };
                self.text.insert_after(
                    span,
                    &Snippet {
                        lines: join(",\n"),
                        inline: join(", "),
                    },
                );
            }
        }
    }

    fn value(&mut self, written: &Written<'_>, old: Value<'_>, new: Value<'_>) {
        if let (Value::Message(old), Value::Message(new)) = (old, new) {
            self.message(&written.entries, Some(written.span.end - 1), old, new);
        } else if old != new {
            let mut spelt = spell(new);
            // Both kinds of quote are escaped inside, so either can stand around it.
            if self.text.source[written.span.start] == b'\'' {
                spelt = format!("'{}'", &spelt[1..spelt.len() - 1]);
            }
            self.text.replace(written.span.clone(), spelt);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Removed,
    /// It turns into the new element at this position.
    Becomes(usize),
    /// A map's entry that a later one with its key hides.
    Stays,
}

/// For each old element of a repeated field: its fate, and the new elements to insert after it.
struct Fates {
    of_old: Vec<Fate>,
    followers: Vec<Vec<usize>>,
}

impl Fates {
    fn all_removed(count: usize) -> Self {
        Self {
            of_old: vec![Fate::Removed; count],
            followers: vec![Vec::new(); count],
        }
    }
}

/// Pairs two lists' elements in order, skipping those of the longer list that the other lacks.
fn align(old: usize, new: usize, is_equal: impl Fn(usize, usize) -> bool) -> Fates {
    // Lists with nothing in common would take quadratic time.
    let mut searches_left = 64;
    let (mut fates, mut mine, mut theirs) = (Fates::all_removed(old), 0, 0);
    while mine < old && theirs < new {
        if searches_left > 0 && !is_equal(mine, theirs) {
            let (old_left, new_left) = (old - mine, new - theirs);
            let mut insertions = 1..=if mine == 0 {
                0
            } else {
                new_left.saturating_sub(old_left)
            };
            if let Some(skipped) =
                (1..=old_left.saturating_sub(new_left)).find(|skip| is_equal(mine + skip, theirs))
            {
                mine += skipped;
            } else if let Some(skipped) = insertions.find(|skip| is_equal(mine, theirs + skip)) {
                fates.followers[mine - 1].extend(theirs..theirs + skipped);
                theirs += skipped;
            } else {
                searches_left -= 1;
            }
        }
        fates.of_old[mine] = Fate::Becomes(theirs);
        (mine, theirs) = (mine + 1, theirs + 1);
    }
    if mine > 0 {
        fates.followers[mine - 1].extend(theirs..new);
    }
    fates
}

/// Pairs two maps' entries by key. New keys follow the last entry that stays.
fn match_keys<'a>(written: &[Item<'a>], new: Map<'a>) -> Fates {
    let (key_field, mut fates) = (new.key_and_value().0, Fates::all_removed(written.len()));
    let mut matched = HashSet::new();
    for (fate, entry) in fates.of_old.iter_mut().zip(written).rev() {
        let key = Value::new(new.field().schema, key_field, entry.body().item(key_field));
        if let Some(counterpart) = new.position(key) {
            *fate = if matched.insert(counterpart) {
                Fate::Becomes(counterpart)
            } else {
                Fate::Stays
            };
        }
    }
    if let Some(last) = fates.of_old.iter().rposition(|&fate| fate != Fate::Removed) {
        fates.followers[last].extend(
            new.entries()
                .positions()
                .filter(|position| !matched.contains(position)),
        );
    }
    fates
}

fn entry_for<'a>(owner: MessageRef<'a>, field: &'a FieldDef, item: Item<'a>) -> Snippet {
    snippet(|layout| {
        Printer::to_string(owner.schema, layout, |out| {
            print_with_zeros(out, owner.schema, field, item)
        })
    })
}

/// Prints a field as ever, and in an edited message also what was set to zero.
fn print_with_zeros<'a>(
    out: &mut Printer<'a, '_>,
    schema: &'a Schema,
    field: &'a FieldDef,
    item: Item<'a>,
) {
    let Item::Message(body @ Body::Draft(_)) = item else {
        return out.field(field, item);
    };
    let def = schema.message_def(field.message_id());
    out.start_line(field.text_name.as_bytes());
    out.open();
    for (field, items) in body.stored(def) {
        match field.shape {
            Shape::Map => out.map(field, items),
            _ => items
                .iter(field.kind)
                .for_each(|item| print_with_zeros(out, schema, field, item)),
        }
    }
    out.unknown_fields(def, body);
    out.close();
}

fn snippet(print: impl Fn(Layout) -> String) -> Snippet {
    Snippet {
        lines: print(Layout::Lines),
        inline: print(Layout::OneLine).trim_end().into(),
    }
}

fn joined(snippets: Vec<Snippet>) -> Option<Snippet> {
    snippets.into_iter().reduce(|all, next| Snippet {
        lines: all.lines + &next.lines,
        inline: all.inline + " " + &next.inline,
    })
}

/// The messages in two `Any`s with the same URL.
fn unpack_alike(
    mine: MessageRef<'_>,
    theirs: MessageRef<'_>,
) -> Option<(DynamicMessage, DynamicMessage)> {
    let payloads = (mine.unpack_any()?.ok()?, theirs.unpack_any()?.ok()?);
    (mine.get(1).ok()? == theirs.get(1).ok()?).then_some(payloads)
}

/// Equality, but for what text does not keep: the bits of a NaN, and how an `Any`'s payload is encoded.
fn reads_alike(mine: Value<'_>, theirs: Value<'_>) -> bool {
    mine == theirs
        || match (mine, theirs) {
            (Value::Message(mine), Value::Message(theirs))
                if mine.unknown_fields().eq(theirs.unknown_fields()) =>
            {
                if let Some((mine, theirs)) = unpack_alike(mine, theirs) {
                    return reads_alike(Value::from(&mine), Value::from(&theirs));
                }
                mine.fields()
                    .map(|(field, _)| field)
                    .eq(theirs.fields().map(|(field, _)| field))
                    && mine
                        .fields()
                        .zip(theirs.fields())
                        .all(|((_, mine), (_, theirs))| reads_alike(mine, theirs))
            }
            (Value::List(mine), Value::List(theirs)) => {
                mine.len() == theirs.len()
                    && mine
                        .iter()
                        .zip(theirs)
                        .all(|(mine, theirs)| reads_alike(mine, theirs))
            }
            (Value::Map(mine), Value::Map(theirs)) => {
                mine.len() == theirs.len()
                    && mine.iter().all(|(key, mine)| {
                        theirs
                            .get(key)
                            .is_some_and(|theirs| reads_alike(mine, theirs))
                    })
            }
            _ => [mine, theirs]
                .iter()
                .all(|value| value.as_f64().is_some_and(f64::is_nan)),
        }
}
