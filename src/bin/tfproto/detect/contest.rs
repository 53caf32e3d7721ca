//! Holds types against a sample, the common ones first, and decides whether one has won.

use std::cmp::Reverse;

use hashbrown::HashSet;
use tfproto::{MessageType, Schema};

use super::fit::Fit;
use super::hints::{COMMON, COMMON_IN_RECORDS, name_match};
use super::outline::Outline;
use super::{Sample, by_name, by_number};
use crate::format::InputFormat;

/// A common type with this score is taken without a look at the others.
pub const BEYOND_DOUBT: i32 = 32;
/// A type that is less than this behind the best may still be the right one.
pub const MARGIN: i32 = 8;

/// The score that a type needs, by how it came to be tried. The more types are tried, the likelier
/// it is that one of them fits by chance.
const NEEDED_IF_HINTED: i32 = 3;
const NEEDED_IF_COMMON: i32 = 12;
const NEEDED_IF_COMMON_AMONG_RIVALS: i32 = 15;
const NEEDED_OTHERWISE: i32 = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// From the user's own schema.
    Own,
    Common,
    Other,
}

struct Entrant {
    ty: MessageType,
    rank: Rank,
    fit: Fit,
}

pub struct Contest<'a> {
    sample: Sample<'a>,
    /// One for each message, if the format has names.
    outlines: &'a [Outline<'a>],
    /// The types that explain anything, each with its fit in the release that suits best.
    entrants: Vec<Entrant>,
    tried: HashSet<String>,
    own_types: usize,
}

impl<'a> Contest<'a> {
    pub fn new(sample: Sample<'a>, outlines: &'a [Outline<'a>]) -> Self {
        Self {
            sample,
            outlines,
            entrants: Vec::new(),
            tried: HashSet::new(),
            own_types: 0,
        }
    }

    pub fn fit(&self, ty: &MessageType) -> Fit {
        match self.sample.format.has_names() {
            true => by_name::fit(ty, self.outlines, self.sample.format != InputFormat::Text),
            false => by_number::fit(ty, self.sample.messages),
        }
    }

    /// Tries the common types and the user's own, and tells whether that settles it.
    pub fn try_likely_types(&mut self, schema: &Schema) -> bool {
        let release = schema
            .release()
            .and_then(|version| Schema::tensorflow(version).ok());
        if release.as_ref() != Some(schema) {
            let bundled: Vec<MessageType> =
                release.unwrap_or_else(Schema::latest).messages().collect();
            let bundled: HashSet<&str> = bundled.iter().map(MessageType::full_name).collect();
            for ty in schema
                .messages()
                .filter(|ty| !bundled.contains(ty.full_name()))
            {
                self.own_types += 1;
                self.enter(ty, Rank::Own);
            }
        }
        for ty in schema
            .messages()
            .filter(|ty| COMMON.iter().any(|(name, _)| *name == ty.full_name()))
        {
            self.enter(ty, Rank::Common);
        }
        self.winning()
            .is_some_and(|winner| winner.fit.score() - winner.fit.doubt >= BEYOND_DOUBT)
    }

    /// Tries the rest of `schema`, and then the older schemas unless a common type has won cleanly.
    pub fn try_all_types(&mut self, schema: &Schema, older: impl Iterator<Item = Schema>) {
        schema.messages().for_each(|ty| self.enter(ty, Rank::Other));
        if !self
            .winning()
            .is_some_and(|winner| winner.rank != Rank::Other && winner.fit.is_clean())
        {
            for schema in older {
                schema.messages().for_each(|ty| self.enter(ty, Rank::Other));
            }
        }
    }

    fn enter(&mut self, ty: MessageType, rank: Rank) {
        if !self.tried.contains(ty.full_name()) {
            self.tried.insert(ty.full_name().to_owned());
            let fit = self.fit(&ty);
            self.entrants.extend(
                (fit.score() > -MARGIN && fit.evidence > 0).then_some(Entrant { ty, rank, fit }),
            );
            return;
        }
        let may_improve = |earlier: &Entrant| {
            !earlier.fit.is_clean()
                && earlier.ty.full_name() == ty.full_name()
                && earlier.ty.schema() != ty.schema()
        };
        if let Some(at) = self.entrants.iter().position(may_improve) {
            let (fit, earlier) = (self.fit(&ty), &mut self.entrants[at]);
            if fit.score() > earlier.fit.score() {
                (earlier.ty, earlier.fit) = (ty, fit);
            }
        }
    }

    /// The entrants that may be right, the likeliest first.
    fn leaders(&self) -> Vec<&Entrant> {
        let best = self
            .entrants
            .iter()
            .map(|entrant| entrant.fit.score())
            .max()
            .unwrap_or(0);
        let is_close = |entrant: &&Entrant| entrant.fit.score() > (best - MARGIN).max(0);
        let mut leaders: Vec<&Entrant> = self.entrants.iter().filter(is_close).collect();
        if leaders
            .iter()
            .any(|leader| leader.fit.is_clean() && leader.fit.score() == best)
        {
            leaders.retain(|leader| leader.fit.is_clean());
        }
        leaders.sort_by_key(|leader| {
            (
                leader.rank,
                Reverse(leader.fit.score()),
                leader.fit.declared,
            )
        });
        leaders
    }

    /// The types that fit about as well as any, the likeliest first.
    pub fn candidates(&self) -> Vec<&MessageType> {
        let is_plausible = |leader: &&Entrant| leader.fit.doubt * 4 <= leader.fit.evidence;
        self.leaders()
            .into_iter()
            .filter(is_plausible)
            .map(|leader| &leader.ty)
            .collect()
    }

    pub fn winner(&self) -> Option<(&MessageType, Fit)> {
        self.winning().map(|winner| (&winner.ty, winner.fit))
    }

    fn winning(&self) -> Option<&Entrant> {
        let leaders = self.leaders();
        let best = leaders.iter().map(|leader| leader.fit.score()).max()?;
        // A parser of names refuses a wrong type by itself, and says best what is wrong with a right one.
        let weight_of_doubt = if self.sample.format.has_names() { 0 } else { 2 };
        let reaches = |leader: &Entrant, needed| {
            leader.fit.evidence - weight_of_doubt * leader.fit.doubt >= needed
        };
        let is_hint_enough =
            |leader: &&Entrant| leader.fit.score() >= best - 1 && reaches(leader, NEEDED_IF_HINTED);

        let name_match = |leader: &Entrant| name_match(self.sample.name, &leader.ty);
        let mut named: Vec<&Entrant> = leaders.iter().copied().filter(is_hint_enough).collect();
        let longest = named.iter().filter_map(|leader| name_match(leader)).max();
        named.retain(|leader| {
            longest.is_some() && name_match(leader) == longest && leader.fit.is_clean()
        });
        if let [only] = named[..] {
            return Some(only);
        }

        let of_rank = |rank| {
            leaders
                .iter()
                .copied()
                .filter(move |leader| leader.rank == rank)
        };
        let needed = if of_rank(Rank::Other).next().is_some() {
            NEEDED_IF_COMMON_AMONG_RIVALS
        } else {
            NEEDED_IF_COMMON
        };
        let common = of_rank(Rank::Common)
            .next()
            .filter(|leader| leader.fit.score() == best);
        let common = common.filter(|leader| reaches(leader, needed));
        match (&of_rank(Rank::Own).collect::<Vec<_>>()[..], common) {
            ([], Some(common)) => Some(common),
            ([], None) => {
                let is_usual = |leader: &&Entrant| {
                    self.sample.format.holds_records()
                        && COMMON_IN_RECORDS.contains(&leader.ty.full_name())
                };
                let usual = leaders
                    .iter()
                    .copied()
                    .find(is_usual)
                    .filter(is_hint_enough);
                usual.or(Some(leaders[0])
                    .filter(|only| leaders.len() == 1 && reaches(only, NEEDED_OTHERWISE)))
            }
            ([own], None) => {
                Some(*own).filter(|own| reaches(own, 1 + 2 * self.own_types.ilog2() as i32))
            }
            ([own, ..], Some(common)) if own.fit.score() < best => Some(common),
            _ => None,
        }
    }
}
