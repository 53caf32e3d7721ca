//! Pairs the types of two schemas: by name, and then by resemblance, since a descriptor does not
//! record that it was renamed.

use std::collections::{HashMap, HashSet};

use super::counterpart::{RESEMBLANCE, Type};

/// How alike two types must be, both ways, when nothing but their members speaks for a link.
const NEAR_COPY: f64 = 0.8;
/// Fewer members than these can match by chance.
const FEWEST_FOR_RENAME: usize = 3;
const FEWEST_FOR_FORK: usize = 10;

pub(super) struct Pairing<'a> {
    /// Each old type that lives on, with its new form, sorted by the old name.
    pub pairs: Vec<(Type<'a>, Type<'a>)>,
    pub removed: Vec<Type<'a>>,
    pub added: Vec<Type<'a>>,
}

impl<'a> Pairing<'a> {
    pub fn new(old: Vec<Type<'a>>, new: Vec<Type<'a>>) -> Self {
        let key = |ty: &Type<'_>| (ty.keyword(), ty.full_name().to_owned());
        let mut unpaired: HashMap<_, _> = new.into_iter().map(|ty| (key(&ty), ty)).collect();
        let (mut pairs, mut removed) = (Vec::new(), Vec::new());
        for ty in old {
            match unpaired.remove(&key(&ty)) {
                Some(same) => pairs.push((ty, same)),
                None => removed.push(ty),
            }
        }
        let mut added: Vec<_> = unpaired.into_values().collect();
        added.sort_by(|a, b| a.full_name().cmp(b.full_name()));

        let mut pairing = Self {
            pairs,
            removed,
            added,
        };
        // A renamed message's fields can reveal further renames.
        while pairing.pair_renamed() {}
        pairing
            .pairs
            .sort_by(|a, b| a.0.full_name().cmp(b.0.full_name()));
        pairing
    }

    /// The surviving old message that `added` is nearly a copy of.
    pub fn forked_from(&self, added: &Type<'_>) -> Option<&Type<'a>> {
        let is_large = matches!(added, Type::Message(ty) if ty.fields().len() >= FEWEST_FOR_FORK);
        self.pairs
            .iter()
            .map(|(old, _)| old)
            .find(|old| is_large && is_near_copy(old, added))
    }

    /// Pairs each removed type with the added one that it most likely became, and tells whether there was any.
    fn pair_renamed(&mut self) -> bool {
        let retyped = self.retyped_fields();
        let before = self.pairs.len();
        for old in std::mem::take(&mut self.removed) {
            let evidence = |new: &Type<'_>| {
                let is_linked =
                    retyped.contains(&(old.full_name().to_owned(), new.full_name().to_owned()));
                let shared_parts = old.full_name().rsplit('.').zip(new.full_name().rsplit('.'));
                let shared_parts = shared_parts.take_while(|(old, new)| old == new).count();
                let is_likely = match is_linked || shared_parts > 0 {
                    true => old.survives_in(new) >= RESEMBLANCE,
                    false => old.members().len() >= FEWEST_FOR_RENAME && is_near_copy(&old, new),
                };
                is_likely.then_some((is_linked, shared_parts))
            };
            let candidates = self
                .added
                .iter()
                .enumerate()
                .filter_map(|(index, new)| Some((evidence(new)?, index)));
            match candidates.max() {
                Some((_, index)) => self.pairs.push((old, self.added.remove(index))),
                None => self.removed.push(old),
            }
        }
        self.pairs.len() > before
    }

    /// The old and new type of each field number whose type has another name now.
    fn retyped_fields(&self) -> HashSet<(String, String)> {
        let mut retyped = HashSet::new();
        for pair in &self.pairs {
            let (Type::Message(old), Type::Message(new)) = pair else {
                continue;
            };
            for field in old.fields() {
                let types = Type::of(field).zip(new.field(field.number()).ok().and_then(Type::of));
                let changed = types.filter(|(old, new)| old.full_name() != new.full_name());
                retyped
                    .extend(changed.map(|(old, new)| {
                        (old.full_name().to_owned(), new.full_name().to_owned())
                    }));
            }
        }
        retyped
    }
}

fn is_near_copy(one: &Type<'_>, other: &Type<'_>) -> bool {
    one.survives_in(other) >= NEAR_COPY && other.survives_in(one) >= NEAR_COPY
}
