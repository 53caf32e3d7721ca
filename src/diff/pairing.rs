//! Decides which element of one list stands for which of another.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use similar::DiffTag;
use similar::algorithms::{Capture, Replace, myers};

use crate::message::Value;
use crate::path::FieldPath;

/// Positions in the old and the new list. An element that only one list has is alone.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub old: Option<usize>,
    pub new: Option<usize>,
}

/// The fields that name TensorFlow's messages, the likeliest first.
const NAME_FIELDS: &[&str] = &[
    "name",
    "signature.name",
    "node_name",
    "variable_name",
    "context_name",
    "tag",
    "device",
];

/// Aligning takes time for each pair of elements at worst, so longer stretches go by position.
const MOST_COMPARISONS: usize = 4_000_000;

/// The names of the elements of two lists.
pub(super) struct Names<'a> {
    field: &'static str,
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    uses: HashMap<&'a [u8], Uses>,
}

/// How often a name occurs in each list.
#[derive(Default)]
struct Uses {
    old: usize,
    new: usize,
}

impl<'a> Names<'a> {
    /// `None` unless every element has a name.
    pub fn of(old: &[Value<'a>], new: &[Value<'a>]) -> Option<Self> {
        let mut fields = NAME_FIELDS.iter();
        fields.find_map(|field| Self::in_field(field, old, new))
    }

    fn in_field(field: &'static str, old: &[Value<'a>], new: &[Value<'a>]) -> Option<Self> {
        let names = |list: &[Value<'a>]| -> Option<Vec<_>> {
            list.iter()
                .map(|&element| name_of(element, field))
                .collect()
        };
        let old = names(old)?;
        let new = names(new)?;
        let mut uses = HashMap::<_, Uses>::new();
        for &name in &old {
            uses.entry(name).or_default().old += 1;
        }
        for &name in &new {
            uses.entry(name).or_default().new += 1;
        }
        Some(Self {
            field,
            old,
            new,
            uses,
        })
    }

    /// The old list in its order, then what only the new one has. Elements of one name are paired
    /// in turn.
    pub fn pairs(&self) -> Vec<Pair> {
        let mut unpaired = HashMap::<_, VecDeque<usize>>::new();
        for (position, name) in self.new.iter().enumerate() {
            unpaired.entry(name).or_default().push_back(position);
        }
        let mut pairs = Vec::new();
        for (position, name) in self.old.iter().enumerate() {
            pairs.push(Pair {
                old: Some(position),
                new: unpaired.get_mut(name).and_then(VecDeque::pop_front),
            });
        }
        let mut added: Vec<usize> = unpaired.into_values().flatten().collect();
        added.sort_unstable();
        for position in added {
            pairs.push(Pair {
                old: None,
                new: Some(position),
            });
        }
        pairs
    }

    /// The step of a path that selects a pair, if its name is enough for that.
    pub fn step(&self, pair: Pair) -> Option<String> {
        let name = match pair.old {
            Some(position) => self.old[position],
            None => self.new[pair.new?],
        };
        let uses = &self.uses[name];
        if uses.old > 1 || uses.new > 1 {
            return None;
        }
        Some(format!("[{}={}]", self.field, FieldPath::quote_key(name)))
    }
}

pub(super) fn name_of<'a>(element: Value<'a>, field: &str) -> Option<&'a [u8]> {
    let mut value = element;
    for step in field.split('.') {
        value = value.as_message()?.get(step).ok()?;
    }
    value.as_bytes().filter(|name| !name.is_empty())
}

/// The elements that differ, paired so that an insertion or a removal does not shift all that
/// follow.
pub(super) fn by_content(old: &[Value<'_>], new: &[Value<'_>]) -> Vec<Pair> {
    let differs = |pair: &Pair| match (pair.old, pair.new) {
        (Some(in_old), Some(in_new)) => old[in_old] != new[in_new],
        _ => true,
    };
    let by_position: Vec<Pair> = in_turn(0..old.len(), 0..new.len())
        .filter(differs)
        .collect();
    if old.len().saturating_mul(new.len()) > MOST_COMPARISONS {
        return by_position;
    }
    let aligned = align(old, new);
    if aligned.len() < by_position.len() {
        aligned
    } else {
        by_position
    }
}

/// The pairs of a shortest edit script.
fn align(old: &[Value<'_>], new: &[Value<'_>]) -> Vec<Pair> {
    let mut script = Replace::new(Capture::new());
    let Ok(()) = myers::diff(&mut script, old, 0..old.len(), new, 0..new.len());
    let mut pairs = Vec::new();
    for edit in script.into_inner().into_ops() {
        if edit.tag() != DiffTag::Equal {
            pairs.extend(in_turn(edit.old_range(), edit.new_range()));
        }
    }
    pairs
}

/// Pairs two ranges of positions first with first, and so on until the longer one ends.
fn in_turn(mut old: Range<usize>, mut new: Range<usize>) -> impl Iterator<Item = Pair> {
    let count = old.len().max(new.len());
    (0..count).map(move |_| Pair {
        old: old.next(),
        new: new.next(),
    })
}
