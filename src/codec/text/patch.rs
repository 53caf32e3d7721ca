//! Brings a text in line with an edited message, changing only what differs.

use super::TextEditor;
use super::multiline::Multiline;
use super::outline::{Entry, Outline, Written};
use super::parse::Parser;
use super::print::{Printer, spell};
use super::splice::{Snippet, Splicer};
use crate::error::Result;
use crate::message::{Body, DynamicMessage, Item, MessageRef, Value};
use crate::schema::{FieldDef, MessageDef, Schema, Shape, TextDialect, WellKnown};

impl DynamicMessage {
    /// This message in the text format, made by changing as little of `original` as it takes.
    ///
    /// Comments, the order of fields, layout, line ends and the text's encoding all stay. A new
    /// field goes last in its message, and a removed one takes along the comment on its own line.
    /// A list's elements are identified by their values, now or as they were parsed. So an element
    /// that is added just where another is removed counts as a change to that one, and gets its
    /// comments. A [`TextEditor`] follows edits one by one, and so leaves no such doubt.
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
        let mut editor = TextEditor::new(original.as_ref())?;
        editor.update(self)?;
        editor.finish()
    }
}

pub(super) struct Patcher<'s> {
    pub text: Splicer<'s>,
    pub dialect: TextDialect,
    pub origin: Origin,
}

/// Where the message comes from that a text spells before it is patched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Parsed,
    /// The text was patched to equal it. Its maps may be in another order than those of the text.
    Edited,
}

/// What becomes of one message's entries. Additions wait until it is known which entries stay.
#[derive(Default)]
pub(super) struct Plan {
    /// Where each removed entry starts.
    removed: Vec<usize>,
    pub added: Vec<Snippet>,
}

impl Patcher<'_> {
    /// Turns `entries`, which spell `old`, into `new`. `closer` is where their closing brace
    /// stands.
    pub fn message(
        &mut self,
        entries: &[Entry],
        closer: Option<usize>,
        mut old: MessageRef<'_>,
        new: MessageRef<'_>,
    ) -> Result<()> {
        if needs_no_patch(old, new) {
            return Ok(());
        }
        let mut plan = Plan::default();
        if new.def.well_known == Some(WellKnown::Any)
            && let Some(payload) = entries.iter().find(|entry| entry.is_any_payload())
        {
            if let Some((old, new)) = unpack_alike(old, new) {
                return self.value(&payload.values[0], Value::from(&old), Value::from(&new));
            }
            // The `Any` has another type now, so it is written anew, as a URL and bytes.
            self.remove(payload, &mut plan);
            old.body = Body::empty();
        }
        for (field, own) in new.def.fields.iter().zip(by_field(entries, new.def)) {
            if field.is_repeated() {
                self.repeated(&own, field, old, new, &mut plan)?;
            } else {
                self.singular(&own, field, old, new, &mut plan)?;
            }
        }
        if !old.unknown_fields().eq(new.unknown_fields()) {
            self.rewrite_unknown_fields(entries, new, &mut plan);
        }
        self.add(entries, closer, plan);
        Ok(())
    }

    fn rewrite_unknown_fields(&mut self, entries: &[Entry], new: MessageRef<'_>, plan: &mut Plan) {
        for entry in entries {
            let is_numbered = self.text.source[entry.span.start].is_ascii_digit();
            if is_numbered {
                self.remove(entry, plan);
            }
        }
        if new.unknown_fields().next().is_some() {
            plan.added.push(Snippet::printed(|layout| {
                Printer::to_string(new.schema, layout, |out| {
                    out.unknown_fields(new.def, new.body)
                })
            }));
        }
    }

    /// Inserts the plan's additions after the last entry that stays.
    fn add(&mut self, entries: &[Entry], closer: Option<usize>, mut plan: Plan) {
        let Some(added) = Snippet::joined(plan.added) else {
            return;
        };
        plan.removed.sort_unstable();
        let stays = |entry: &&Entry| plan.removed.binary_search(&entry.span.start).is_err();
        match (entries.iter().rfind(stays), closer) {
            (Some(last), _) => self.text.insert_after(&last.span, &added),
            (None, Some(closer)) => self.text.insert_before_closer(closer, &added),
            (None, None) => self.text.append(&added),
        }
    }

    pub fn remove(&mut self, entry: &Entry, plan: &mut Plan) {
        self.text.remove(&entry.span);
        plan.removed.push(entry.span.start);
    }

    /// Where a singular field has several `entries`, the last one counts.
    fn singular<'a>(
        &mut self,
        entries: &[&Entry],
        field: &'a FieldDef,
        old: MessageRef<'a>,
        new: MessageRef<'a>,
        plan: &mut Plan,
    ) -> Result<()> {
        // Whoever sets a field to zero expects to read that, even where it means the same as
        // nothing.
        let is_edited = matches!(new.body, Body::Draft(draft) if draft.content(field).is_some());
        let is_set_to_zero = is_edited && new.body.items(field).len() > 0;
        let is_stated = new.body.has(field) || is_set_to_zero;
        let Some(last) = entries.last() else {
            // A field that has a value and no entry is written by its number.
            let is_written = old.body.has(field) && old.value_of(field) == new.value_of(field);
            if is_stated && !is_written {
                plan.added
                    .push(entry_for(new.schema, field, new.body.item(field)));
            }
            return Ok(());
        };
        if is_stated || new.def.is_map_entry {
            self.value(&last.values[0], old.value_of(field), new.value_of(field))?;
        } else if old.body.has(field) {
            for entry in entries {
                self.remove(entry, plan);
            }
        }
        Ok(())
    }

    /// Turns `written`, which spells `old`, into `new`.
    pub fn value(&mut self, written: &Written, old: Value<'_>, new: Value<'_>) -> Result<()> {
        if let (Value::Message(old), Value::Message(new)) = (old, new) {
            return match &written.entries {
                Some(entries) => self.message(entries, Some(written.inside().end), old, new),
                None if needs_no_patch(old, new) => Ok(()),
                None => self.folded_message(written, new),
            };
        }
        if old != new {
            let spelt = spell_like(self.text.source, written.span.start, new);
            self.text.replace(written.span.clone(), spelt);
        }
        Ok(())
    }

    fn folded_message(&mut self, written: &Written, new: MessageRef<'_>) -> Result<()> {
        let ty = new.message_type();
        let mut outline = Outline::default();
        let mut parser = Parser::of_part(&ty, self.text.source, written.inside(), self.dialect);
        parser.outline = Some(&mut outline);
        let (old, _) = parser.read()?;

        let outer_origin = std::mem::replace(&mut self.origin, Origin::Parsed);
        let closer = Some(written.inside().end);
        let outcome = self.message(&outline.entries, closer, old.as_view(), new);
        self.origin = outer_origin;
        outcome
    }
}

fn needs_no_patch(old: MessageRef<'_>, new: MessageRef<'_>) -> bool {
    // An edited message can be equal and still have a zero to spell out.
    is_identical(Item::Message(old.body), Item::Message(new.body))
        || (matches!(new.body, Body::Decoded(_)) && old == new)
}

/// Whether two values are the same without a look inside: for messages, whether they are one.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn is_identical(old: Item<'_>, new: Item<'_>) -> bool {
    match (old, new) {
        (Item::Message(Body::Decoded(old)), Item::Message(Body::Decoded(new))) => old.is(new),
        (Item::Message(Body::Draft(old)), Item::Message(Body::Draft(new))) => {
            std::ptr::eq(old, new)
        }
        (Item::Message(_), _) => false,
        _ => old.bits() == new.bits() && old.bytes() == new.bytes(),
    }
}

/// The entries of each field of `def`.
fn by_field<'e>(entries: &'e [Entry], def: &MessageDef) -> Vec<Vec<&'e Entry>> {
    let mut groups = vec![Vec::new(); def.fields.len()];
    for entry in entries {
        if let Some(index) = entry.field {
            groups[usize::from(index)].push(entry);
        }
    }
    groups
}

/// Spells `value`, and a string in the style of the one at `start` if that can hold it.
fn spell_like(source: &[u8], start: usize, value: Value<'_>) -> String {
    if source[start..].starts_with(b"<<")
        && let Value::String(text) = value
        && let Ok(old) = Multiline::read(source, start)
        && let Some(spelt) = old.respell(text)
    {
        return spelt;
    }
    let spelt = spell(value);
    if source[start] == b'\'' {
        // Both kinds of quote are escaped inside, so either can stand around it.
        return format!("'{}'", &spelt[1..spelt.len() - 1]);
    }
    spelt
}

/// A field's name with one value.
pub(super) fn entry_for<'a>(schema: &'a Schema, field: &'a FieldDef, item: Item<'a>) -> Snippet {
    Snippet::printed(|layout| {
        Printer::to_string(schema, layout, |out| {
            print_with_zeros(out, schema, field, item)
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

/// The messages in two `Any`s with the same URL.
fn unpack_alike(
    mine: MessageRef<'_>,
    theirs: MessageRef<'_>,
) -> Option<(DynamicMessage, DynamicMessage)> {
    const TYPE_URL: u32 = 1;
    let my_payload = mine.unpack_any()?.ok()?;
    let their_payload = theirs.unpack_any()?.ok()?;
    if mine.get(TYPE_URL).ok()? != theirs.get(TYPE_URL).ok()? {
        return None;
    }
    Some((my_payload, their_payload))
}

/// Equality, but for what text does not keep: the bits of a NaN, and how an `Any`'s payload is
/// encoded.
pub(super) fn reads_alike(mine: Value<'_>, theirs: Value<'_>) -> bool {
    if mine == theirs {
        return true;
    }
    let is_nan = |value: Value<'_>| value.as_f64().is_some_and(f64::is_nan);
    match (mine, theirs) {
        (Value::Message(mine), Value::Message(theirs)) => messages_read_alike(mine, theirs),
        (Value::List(mine), Value::List(theirs)) => {
            let mut pairs = mine.iter().zip(theirs);
            mine.len() == theirs.len() && pairs.all(|(mine, theirs)| reads_alike(mine, theirs))
        }
        (Value::Map(mine), Value::Map(theirs)) => {
            let is_theirs = |(key, mine)| theirs.get(key).is_some_and(|own| reads_alike(mine, own));
            mine.len() == theirs.len() && mine.iter().all(is_theirs)
        }
        _ => is_nan(mine) && is_nan(theirs),
    }
}

fn messages_read_alike(mine: MessageRef<'_>, theirs: MessageRef<'_>) -> bool {
    if !mine.unknown_fields().eq(theirs.unknown_fields()) {
        return false;
    }
    if let Some((mine, theirs)) = unpack_alike(mine, theirs) {
        return reads_alike(Value::from(&mine), Value::from(&theirs));
    }
    let my_fields = mine.fields().map(|(field, _)| field);
    let their_fields = theirs.fields().map(|(field, _)| field);
    let mut pairs = mine.fields().zip(theirs.fields());
    my_fields.eq(their_fields) && pairs.all(|((_, mine), (_, theirs))| reads_alike(mine, theirs))
}
