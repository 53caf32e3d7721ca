//! Works out which elements of an edited list or map are the ones that a text has.

use std::collections::HashSet;

use super::pairing::pair_up;
use crate::message::{Item, Map, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Removed,
    /// It turns into the new element at this position.
    Becomes(usize),
    /// A map's entry that a later one with its key hides. It stays as it is.
    Hidden,
}

/// What happens to one old element.
#[derive(Clone)]
pub(super) struct Outcome {
    pub fate: Fate,
    /// The positions of the new elements to insert after it.
    pub followers: Vec<usize>,
}

impl Outcome {
    pub fn stays(&self) -> bool {
        self.fate != Fate::Removed
    }
}

pub(super) struct Alignment {
    /// The positions of the new elements that follow no old one.
    pub leaders: Vec<usize>,
    /// One for each old element.
    pub outcomes: Vec<Outcome>,
    /// The last old element so far that stays.
    last_kept: Option<usize>,
}

impl Alignment {
    fn all_removed(count: usize) -> Self {
        let removed = Outcome {
            fate: Fate::Removed,
            followers: Vec::new(),
        };
        Self {
            leaders: Vec::new(),
            outcomes: vec![removed; count],
            last_kept: None,
        }
    }

    fn keep(&mut self, old: usize, fate: Fate) {
        self.outcomes[old].fate = fate;
        self.last_kept = self.last_kept.max(Some(old));
    }

    /// Inserts new elements after the last old one so far that stays.
    fn insert(&mut self, positions: impl IntoIterator<Item = usize>) {
        match self.last_kept {
            Some(old) => self.outcomes[old].followers.extend(positions),
            None => self.leaders.extend(positions),
        }
    }
}

/// Pairs two lists' elements in order. `is_same` takes an old position and a new one.
pub(super) fn align(
    old_count: usize,
    new_count: usize,
    is_same: impl Fn(usize, usize) -> bool,
) -> Alignment {
    let mut alignment = Alignment::all_removed(old_count);
    let mut unplaced = 0;
    for (old, new) in pair_up(old_count, new_count, is_same) {
        alignment.insert(unplaced..new);
        alignment.keep(old, Fate::Becomes(new));
        unplaced = new + 1;
    }
    alignment.insert(unplaced..new_count);
    alignment
}

/// Pairs two maps' entries by key. New keys follow the last entry that stays.
pub(super) fn match_keys<'a>(written: &[Item<'a>], new: Map<'a>) -> Alignment {
    let (key_field, _) = new.key_and_value();
    let mut alignment = Alignment::all_removed(written.len());
    let mut matched = HashSet::new();
    // Backwards, as the last entry with a key is the one that counts.
    for (old, entry) in written.iter().enumerate().rev() {
        let key = Value::new(new.field().schema, key_field, entry.body().item(key_field));
        let Some(position) = new.position(key) else {
            continue;
        };
        if matched.insert(position) {
            alignment.keep(old, Fate::Becomes(position));
        } else {
            alignment.keep(old, Fate::Hidden);
        }
    }
    let positions = new.entries().positions();
    alignment.insert(positions.filter(|position| !matched.contains(position)));
    alignment
}
