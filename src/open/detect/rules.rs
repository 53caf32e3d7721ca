//! Decides whether one of the types that fit a sample has won. The first rule that applies decides.
//!
//! The more types a rule chooses from, the likelier one of them fits by chance, and the more
//! evidence it asks for.

use super::Sample;
use super::contest::{Entrant, Rank};
use super::hints::{COMMON_IN_RECORDS, name_match};

type Rule = for<'a> fn(&Standings<'a>) -> Ruling<'a>;

const RULES: [Rule; 6] = [
    the_type_that_the_file_is_named_after,
    the_users_own_type,
    a_common_type,
    a_usual_type_of_records,
    the_only_type_with_these_names,
    the_only_type_that_fits,
];

/// The evidence that a type needs, in bits.
const NEEDED_IF_HINTED: i32 = 3;
const NEEDED_IF_COMMON: i32 = 12;
const NEEDED_IF_COMMON_AMONG_RIVALS: i32 = 15;
const NEEDED_OTHERWISE: i32 = 20;

enum Ruling<'a> {
    Winner(&'a Entrant),
    /// No later rule may pick a winner.
    Tie,
    DoesNotApply,
}

impl<'a> From<Option<&'a Entrant>> for Ruling<'a> {
    fn from(winner: Option<&'a Entrant>) -> Self {
        winner.map_or(Self::DoesNotApply, Self::Winner)
    }
}

/// What the rules go by.
pub struct Standings<'a> {
    /// The entrants that may be right, the likeliest first.
    leaders: Vec<&'a Entrant>,
    best_score: i32,
    sample: Sample<'a>,
    /// How many types the user's own schema has.
    own_types: usize,
}

impl<'a> Standings<'a> {
    pub fn new(leaders: Vec<&'a Entrant>, sample: Sample<'a>, own_types: usize) -> Option<Self> {
        Some(Self {
            best_score: leaders.iter().map(|leader| leader.fit.score()).max()?,
            leaders,
            sample,
            own_types,
        })
    }

    pub fn winner(&self) -> Option<&'a Entrant> {
        for rule in RULES {
            match rule(self) {
                Ruling::Winner(winner) => return Some(winner),
                Ruling::Tie => return None,
                Ruling::DoesNotApply => {}
            }
        }
        None
    }

    fn leaders(&self) -> impl Iterator<Item = &'a Entrant> {
        self.leaders.iter().copied()
    }

    fn of_rank(&self, rank: Rank) -> impl Iterator<Item = &'a Entrant> {
        self.leaders().filter(move |leader| leader.rank == rank)
    }

    fn has_evidence(&self, leader: &Entrant, needed: i32) -> bool {
        // A parser of names refuses a wrong type by itself, and says best what is wrong with a
        // right one. Binary data has no such safeguard.
        let weight_of_doubt = if self.sample.format.has_names() { 0 } else { 2 };
        leader.fit.evidence - weight_of_doubt * leader.fit.doubt >= needed
    }

    /// Whether a hint from outside the content is all that this leader lacks.
    fn may_win_by_hint(&self, leader: &Entrant) -> bool {
        leader.fit.score() >= self.best_score - 1 && self.has_evidence(leader, NEEDED_IF_HINTED)
    }

    /// The likeliest common type, if none fits better and it has evidence enough.
    fn common_winner(&self) -> Option<&'a Entrant> {
        let common = self.of_rank(Rank::Common).next()?;
        let needed = match self.of_rank(Rank::Other).next() {
            Some(_) => NEEDED_IF_COMMON_AMONG_RIVALS,
            None => NEEDED_IF_COMMON,
        };
        let has_won = common.fit.score() == self.best_score && self.has_evidence(common, needed);
        has_won.then_some(common)
    }
}

/// `run_metadata.pb` is a `RunMetadata`, if that fits without doubt and about as well as any.
fn the_type_that_the_file_is_named_after<'a>(standings: &Standings<'a>) -> Ruling<'a> {
    let match_length = |leader: &Entrant| name_match(standings.sample.name, &leader.ty);
    let eligible = || {
        standings
            .leaders()
            .filter(|it| standings.may_win_by_hint(it))
    };
    let Some(longest) = eligible().filter_map(match_length).max() else {
        return Ruling::DoesNotApply;
    };
    let is_named = |leader: &&Entrant| match_length(leader) == Some(longest);
    let named = eligible().filter(is_named).filter(|it| it.fit.is_clean());
    only(named).into()
}

/// Whoever gives a schema expects its types. Where one is a leader, only a common type that fits
/// better can beat it.
fn the_users_own_type<'a>(standings: &Standings<'a>) -> Ruling<'a> {
    let Some(own) = standings.of_rank(Rank::Own).next() else {
        return Ruling::DoesNotApply;
    };
    let is_alone = standings.of_rank(Rank::Own).count() == 1;
    let needed = 1 + 2 * standings.own_types.ilog2() as i32;
    match standings.common_winner() {
        Some(common) if own.fit.score() < standings.best_score => Ruling::Winner(common),
        None if is_alone && standings.has_evidence(own, needed) => Ruling::Winner(own),
        _ => Ruling::Tie,
    }
}

/// A type that files usually hold wins against rare ones that fit as well.
fn a_common_type<'a>(standings: &Standings<'a>) -> Ruling<'a> {
    standings.common_winner().into()
}

/// Being in a record file is a hint at examples and events.
fn a_usual_type_of_records<'a>(standings: &Standings<'a>) -> Ruling<'a> {
    if !standings.sample.format.holds_records() {
        return Ruling::DoesNotApply;
    }
    let is_usual = |leader: &&Entrant| COMMON_IN_RECORDS.contains(&leader.ty.full_name());
    let usual = standings.leaders().find(is_usual);
    usual.filter(|it| standings.may_win_by_hint(it)).into()
}

/// However short a text is, names are no chance: where one type alone has them all, that is it.
fn the_only_type_with_these_names<'a>(standings: &Standings<'a>) -> Ruling<'a> {
    if !standings.sample.format.has_names() {
        return Ruling::DoesNotApply;
    }
    let alone = only(standings.leaders());
    alone.filter(|it| it.fit.is_clean()).into()
}

/// Any type wins that has no rival and much evidence.
fn the_only_type_that_fits<'a>(standings: &Standings<'a>) -> Ruling<'a> {
    let alone = only(standings.leaders());
    alone
        .filter(|it| standings.has_evidence(it, NEEDED_OTHERWISE))
        .into()
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}
