//! Decides which element of one list stands for which of another.

use std::collections::{HashMap, VecDeque};

use similar::algorithms::{Capture, Replace, myers};
use tfproto::{FieldPath, Value};

/// Positions in the old and the new list. An element that only one list has is alone.
pub type Pair = (Option<usize>, Option<usize>);

/// The fields by which TensorFlow's messages are told apart, the likeliest first.
const NAMES: &[&str] = &[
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
pub struct Names<'a> {
    field: &'static str,
    old: Vec<&'a [u8]>,
    new: Vec<&'a [u8]>,
    /// How often each name occurs in either list.
    counts: HashMap<&'a [u8], [usize; 2]>,
}

impl<'a> Names<'a> {
    /// `None` unless every element has a name.
    pub fn of(old: &[Value<'a>], new: &[Value<'a>]) -> Option<Self> {
        let names = |list: &[Value<'a>], field: &str| -> Option<Vec<&'a [u8]>> {
            let name = |element| {
                field
                    .split('.')
                    .try_fold(element, |value: Value<'a>, step| {
                        value.as_message()?.get(step).ok()
                    })
            };
            list.iter()
                .map(|&element| name(element)?.as_bytes().filter(|name| !name.is_empty()))
                .collect()
        };
        let (field, old, new) = NAMES
            .iter()
            .find_map(|&field| Some((field, names(old, field)?, names(new, field)?)))?;
        let mut counts = HashMap::<_, [usize; 2]>::new();
        for (side, names) in [&old, &new].into_iter().enumerate() {
            names
                .iter()
                .for_each(|&name| counts.entry(name).or_default()[side] += 1);
        }
        Some(Self {
            field,
            old,
            new,
            counts,
        })
    }

    /// The old list in its order, then what only the new one has. Those of one name are paired in turn.
    pub fn pairs(&self) -> Vec<Pair> {
        let mut unpaired = HashMap::<_, VecDeque<usize>>::new();
        self.new
            .iter()
            .enumerate()
            .for_each(|(position, name)| unpaired.entry(name).or_default().push_back(position));
        let partner = |(position, name)| {
            (
                Some(position),
                unpaired.get_mut(name).and_then(VecDeque::pop_front),
            )
        };
        let mut pairs: Vec<Pair> = self.old.iter().enumerate().map(partner).collect();
        let mut added: Vec<Pair> = unpaired
            .into_values()
            .flatten()
            .map(|position| (None, Some(position)))
            .collect();
        added.sort_unstable();
        pairs.extend(added);
        pairs
    }

    /// The step of a path that selects a pair, if its name is enough for that.
    pub fn step(&self, (old, new): Pair) -> Option<String> {
        let name = old
            .map(|position| self.old[position])
            .or(new.map(|position| self.new[position]))?;
        self.counts[name]
            .iter()
            .all(|&count| count <= 1)
            .then(|| format!("[{}={}]", self.field, FieldPath::quote_key(name)))
    }
}

/// The elements that differ, paired so that an insertion or removal does not shift all that follow.
pub fn by_content(old: &[Value<'_>], new: &[Value<'_>]) -> Vec<Pair> {
    let in_turn = |old: std::ops::Range<usize>, new: std::ops::Range<usize>| {
        (0..old.len().max(new.len()))
            .map(move |offset| (old.clone().nth(offset), new.clone().nth(offset)))
    };
    let differs = |&(mine, theirs): &Pair| {
        mine.zip(theirs)
            .is_none_or(|(mine, theirs)| old[mine] != new[theirs])
    };
    let by_position: Vec<Pair> = in_turn(0..old.len(), 0..new.len())
        .filter(differs)
        .collect();
    if old.len().saturating_mul(new.len()) > MOST_COMPARISONS {
        return by_position;
    }
    let mut script = Replace::new(Capture::new());
    let Ok(()) = myers::diff(&mut script, old, 0..old.len(), new, 0..new.len());
    let changes = script
        .into_inner()
        .into_ops()
        .into_iter()
        .filter(|change| change.tag() != similar::DiffTag::Equal);
    let aligned: Vec<Pair> = changes
        .flat_map(|change| in_turn(change.old_range(), change.new_range()))
        .collect();
    if aligned.len() < by_position.len() {
        aligned
    } else {
        by_position
    }
}
