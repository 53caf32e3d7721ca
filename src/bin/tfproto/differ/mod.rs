//! Finds how two messages differ in content, and says so in one line for each difference.

mod lists;
mod pairing;
mod wording;

use std::collections::BTreeMap;
use std::io;

use tfproto::{DynamicMessage, Field, FieldPath, Map, MessageRef, Value};

use crate::embedded::Surroundings;
use crate::render::display::{self, Screen, Tone, as_tensor, sorted};
use crate::tensor::Detail;

/// A value of one of the two messages.
#[derive(Clone, Copy)]
struct Side<'a> {
    value: Value<'a>,
    around: Surroundings<'a>,
}

impl<'a> Side<'a> {
    fn with(self, value: Value<'a>) -> Self {
        Self { value, ..self }
    }

    /// The message that was taken out of this value.
    fn opened(self, message: &'a DynamicMessage) -> Self {
        Self {
            value: message.into(),
            around: self.around.deeper(),
        }
    }
}

pub struct Differ<'w> {
    screen: Screen<'w>,
    detail: Detail,
    /// Whether elements that are matched by name may stand in any order.
    ignores_order: bool,
    /// Where the comparison stands.
    path: String,
    /// What the path is relative to, such as a record.
    pub prefix: String,
    pub has_found: bool,
}

impl<'w> Differ<'w> {
    pub fn new(screen: Screen<'w>, detail: Detail, ignores_order: bool) -> Self {
        Self {
            screen,
            detail,
            ignores_order,
            path: String::new(),
            prefix: String::new(),
            has_found: false,
        }
    }

    /// Either may be missing, as a record can be.
    pub fn compare(
        &mut self,
        old: Option<MessageRef<'_>>,
        new: Option<MessageRef<'_>>,
    ) -> io::Result<()> {
        let side = |message| Side {
            value: Value::Message(message),
            around: Surroundings::default(),
        };
        self.at(String::new(), old.map(side), new.map(side))
    }

    /// Compares what stands one `step` further on.
    fn at(&mut self, step: String, old: Option<Side<'_>>, new: Option<Side<'_>>) -> io::Result<()> {
        self.within(step, |differ| match (old, new) {
            (Some(old), Some(new)) => differ.values(old, new),
            (Some(old), None) => differ.say(Tone::Removed, &wording::value(old, differ.detail)),
            (None, Some(new)) => differ.say(Tone::Added, &wording::value(new, differ.detail)),
            (None, None) => Ok(()),
        })
    }

    fn within(
        &mut self,
        step: String,
        compare: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let length = self.path.len();
        self.path += if length == 0 {
            step.trim_start_matches('.')
        } else {
            &step
        };
        let outcome = compare(self);
        self.path.truncate(length);
        outcome
    }

    fn say(&mut self, tone: Tone, text: &str) -> io::Result<()> {
        self.has_found = true;
        let sign = match tone {
            Tone::Added => '+',
            Tone::Removed => '-',
            _ => '~',
        };
        let place = [&self.prefix, &self.path].map(String::as_str);
        let place = place
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(": ");
        self.screen.paint(
            Some(tone),
            &format!("{sign} {}", if place.is_empty() { "." } else { &place }),
        )?;
        self.screen.paint(None, &format!(": {text}\n"))
    }

    fn values(&mut self, old: Side<'_>, new: Side<'_>) -> io::Result<()> {
        if is_same(old.value, new.value) {
            return Ok(());
        }
        if let Some(Ok(mine)) = old.around.open(old.value)
            && let Some(Ok(theirs)) = new.around.open(new.value)
        {
            let envelope = |side: Side<'_>| {
                let any = side.value.as_message()?;
                Some((
                    any.get("type_url").ok()?.to_string(),
                    format!("{:?}", any.unknown_fields().collect::<Vec<_>>()),
                ))
            };
            return match envelope(old) == envelope(new) {
                true => self.values(old.opened(&mine), new.opened(&theirs)),
                false => self.say(Tone::Changed, &wording::change(old, new, self.detail)),
            };
        }
        match (old.value, new.value) {
            (Value::Message(mine), Value::Message(theirs)) => {
                match as_tensor(mine).zip(as_tensor(theirs)) {
                    Some((mine, theirs)) => match wording::tensors(&mine, &theirs, self.detail) {
                        Some(change) => self.say(Tone::Changed, &change),
                        None => Ok(()),
                    },
                    None => self.messages((mine, old.around), (theirs, new.around)),
                }
            }
            (Value::List(mine), Value::List(theirs)) => self.lists((mine, old), (theirs, new)),
            (Value::Map(mine), Value::Map(theirs)) => {
                self.maps((mine, old.around), (theirs, new.around))
            }
            _ => self.say(Tone::Changed, &wording::change(old, new, self.detail)),
        }
    }

    fn messages<'a>(
        &mut self,
        (old, old_around): (MessageRef<'a>, Surroundings<'a>),
        (new, new_around): (MessageRef<'a>, Surroundings<'a>),
    ) -> io::Result<()> {
        let mut pairs: Vec<_> = old
            .fields()
            .map(|(field, _)| (Some(field), counterpart(field, old, new)))
            .collect();
        for (field, _) in new.fields() {
            if !pairs.iter().any(|(_, theirs)| *theirs == Some(field)) {
                pairs.push((counterpart(field, new, old), Some(field)));
            }
        }
        pairs.sort_by_key(|(mine, theirs)| theirs.or(*mine).map(Field::number));
        for (mine, theirs) in pairs {
            let Some(named) = theirs.or(mine) else {
                continue;
            };
            let step = match named.is_extension() {
                true => format!(".({})", named.full_name()),
                false => format!(".{}", named.name()),
            };
            let side =
                |message: MessageRef<'a>, around: Surroundings<'a>, field: Option<Field<'a>>| {
                    Some((
                        Side {
                            value: message.get(field?).ok()?,
                            around: around.in_field(field?),
                        },
                        message.has(field?).ok()?,
                    ))
                };
            let (old, new) = (side(old, old_around, mine), side(new, new_around, theirs));
            let reads_as_default = |other: Option<(Side<'_>, bool)>| {
                !named.has_presence()
                    || other.is_some_and(|(other, _)| is_mere_grouping(named, other))
            };
            let present = |own: Option<(Side<'a>, bool)>, other| {
                own.filter(|(_, is_set)| *is_set || reads_as_default(other))
                    .map(|(side, _)| side)
            };
            self.at(step, present(old, new), present(new, old))?;
        }
        self.unknown_fields(old, new)
    }

    fn maps<'a>(
        &mut self,
        (old, old_around): (Map<'a>, Surroundings<'a>),
        (new, new_around): (Map<'a>, Surroundings<'a>),
    ) -> io::Result<()> {
        let added = sorted(new)
            .into_iter()
            .filter(|(key, _)| !old.contains_key(*key));
        for (key, _) in sorted(old).into_iter().chain(added) {
            let side = |map: Map<'a>, around: Surroundings<'a>| {
                Some(Side {
                    value: map.get(key)?,
                    around: around.under_key(key),
                })
            };
            let spelt = key
                .as_bytes()
                .map_or_else(|| key.to_string(), FieldPath::quote_key);
            self.at(
                format!("[{spelt}]"),
                side(old, old_around),
                side(new, new_around),
            )?;
        }
        Ok(())
    }

    /// Their order matters only among those with one number.
    fn unknown_fields<'a>(&mut self, old: MessageRef<'a>, new: MessageRef<'a>) -> io::Result<()> {
        let mut by_number = BTreeMap::<u32, [Vec<_>; 2]>::new();
        for (side, message) in [old, new].into_iter().enumerate() {
            message
                .unknown_fields()
                .for_each(|field| by_number.entry(field.number()).or_default()[side].push(field));
        }
        for (number, sides) in by_number
            .into_iter()
            .filter(|(_, [mine, theirs])| mine != theirs)
        {
            let [mine, theirs] = sides.map(|fields| {
                let spell = |field| {
                    wording::flat(&display::unknown(field, self.detail).content, self.detail)
                };
                fields.into_iter().map(spell).collect::<Vec<_>>().join(", ")
            });
            self.within(format!(".{number}"), |differ| {
                match (mine.is_empty(), theirs.is_empty()) {
                    (true, _) => differ.say(Tone::Added, &theirs),
                    (_, true) => differ.say(Tone::Removed, &mine),
                    _ => differ.say(Tone::Changed, &format!("{mine} -> {theirs}")),
                }
            })?;
        }
        Ok(())
    }
}

/// Text and JSON do not keep the bits of a NaN.
fn is_same(old: Value<'_>, new: Value<'_>) -> bool {
    old == new
        || [old, new]
            .iter()
            .all(|value| value.as_f64().is_some_and(f64::is_nan))
}

/// The field of `other` that stands for `field` of `own`: the one with its name, or if a release
/// has renamed it, the one with its number.
fn counterpart<'a>(
    field: Field<'_>,
    own: MessageRef<'_>,
    other: MessageRef<'a>,
) -> Option<Field<'a>> {
    let renamed = || {
        let is_renaming = |theirs: &Field<'_>| {
            theirs.kind() == field.kind() && own.field(theirs.text_name()).is_err()
        };
        other.field(field.number()).ok().filter(is_renaming)
    };
    other.field(field.text_name()).ok().or_else(renamed)
}

/// Whether a message that only one side has is better told field by field, as `gpu_options` is.
fn is_mere_grouping(field: Field<'_>, side: Side<'_>) -> bool {
    side.value.as_message().is_some_and(|message| {
        field.oneof().is_none()
            && !message.is_empty()
            && as_tensor(message).is_none()
            && message.unpack_any().is_none()
    })
}
