//! Pairs the types of two schemas: by name, and then by resemblance, since a descriptor does not
//! record that it was renamed.

use std::collections::{HashMap, HashSet};

use crate::evolve::counterpart::{RESEMBLANCE, Type};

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

/// The old and the new name of each type that a field changed between.
type Retyped = HashSet<(String, String)>;

/// What speaks for a rename. The first field weighs more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    /// A field that had the old type has the new one.
    is_linked: bool,
    /// How many parts of the full names are the same, from the end.
    shared_parts: usize,
}

impl<'a> Pairing<'a> {
    pub fn new(old: Vec<Type<'a>>, new: Vec<Type<'a>>) -> Self {
        let key = |ty: &Type<'_>| (ty.keyword(), ty.full_name().to_owned());
        let mut unpaired: HashMap<_, _> = new.into_iter().map(|ty| (key(&ty), ty)).collect();
        let mut pairs = Vec::new();
        let mut removed = Vec::new();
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
        let pairs = &mut pairing.pairs;
        pairs.sort_by(|(a, _), (b, _)| a.full_name().cmp(b.full_name()));
        pairing
    }

    /// The types of both schemas.
    pub fn all_types(&self) -> impl Iterator<Item = &Type<'a>> {
        let paired = self.pairs.iter().flat_map(|(old, new)| [old, new]);
        paired.chain(&self.removed).chain(&self.added)
    }

    /// The surviving old message that `added` is nearly a copy of.
    pub fn forked_from(&self, added: &Type<'_>) -> Option<&Type<'a>> {
        let is_large = matches!(added, Type::Message(ty) if ty.fields().len() >= FEWEST_FOR_FORK);
        if !is_large {
            return None;
        }
        let mut survivors = self.pairs.iter().map(|(old, _)| old);
        survivors.find(|old| is_near_copy(old, added))
    }

    /// Pairs each removed type with the added one that it most likely became. True if there was any.
    fn pair_renamed(&mut self) -> bool {
        let retyped = self.retyped_fields();
        let before = self.pairs.len();
        for old in std::mem::take(&mut self.removed) {
            let candidates = self.added.iter().enumerate().filter_map(|(index, new)| {
                let evidence = evidence_of_rename(&old, new, &retyped)?;
                Some((evidence, index))
            });
            match candidates.max() {
                Some((_, index)) => self.pairs.push((old, self.added.remove(index))),
                None => self.removed.push(old),
            }
        }
        self.pairs.len() > before
    }

    fn retyped_fields(&self) -> Retyped {
        let mut retyped = Retyped::new();
        for pair in &self.pairs {
            let (Type::Message(old), Type::Message(new)) = pair else {
                continue;
            };
            for field in old.fields() {
                if let Some(before) = Type::of(field)
                    && let Some(after) = new.field(field.number()).ok().and_then(Type::of)
                    && before.full_name() != after.full_name()
                {
                    retyped.insert(names_of(&before, &after));
                }
            }
        }
        retyped
    }
}

/// `None` if it is unlikely that `old` became `new`.
fn evidence_of_rename(old: &Type<'_>, new: &Type<'_>, retyped: &Retyped) -> Option<Evidence> {
    let is_linked = retyped.contains(&names_of(old, new));
    let parts = old.full_name().rsplit('.').zip(new.full_name().rsplit('.'));
    let shared_parts = parts.take_while(|(old, new)| old == new).count();
    let is_likely = if is_linked || shared_parts > 0 {
        old.survives_in(new) >= RESEMBLANCE
    } else {
        old.members().len() >= FEWEST_FOR_RENAME && is_near_copy(old, new)
    };
    if !is_likely {
        return None;
    }
    Some(Evidence {
        is_linked,
        shared_parts,
    })
}

fn names_of(old: &Type<'_>, new: &Type<'_>) -> (String, String) {
    (old.full_name().to_owned(), new.full_name().to_owned())
}

fn is_near_copy(one: &Type<'_>, other: &Type<'_>) -> bool {
    one.survives_in(other) >= NEAR_COPY && other.survives_in(one) >= NEAR_COPY
}
