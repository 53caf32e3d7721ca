//! The strings that a tensor or an attr can hold, as far as the graph's constants decide that.
//!
//! The answer errs to one side: it has every value that is possible, with [`UNKNOWN`] for those
//! that only a run would show. Each value is worked out once, on a stack of our own.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::flow::{Flow, Key, Recipe};

/// Stands for text that is computed or passed in when the graph runs.
pub(super) const UNKNOWN: &str = "<?>";
/// Stands for the prefix of the model's own checkpoint.
pub(super) const CHECKPOINT: &str = "<checkpoint>";
/// Stands for what `ShardedFilename` adds.
pub(super) const SHARD_SUFFIX: &str = "-?????-of-?????";

/// No operating system takes a longer path.
const LONGEST: usize = 4096;
const MOST_CANDIDATES: usize = 4096;
/// Joins can double a string, and the number of strings, with each node. So the work is counted,
/// about in bytes, and may be this much and so much more for each node.
const BUDGET: usize = 32 << 20;
const BUDGET_PER_NODE: usize = 1 << 10;
const COST_OF_STEP: usize = 32;

/// One value that is possible.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Candidate {
    pub text: String,
    pub origin: Origin,
}

/// Where a candidate comes from. Its text cannot say, as a constant may have any text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// The graph's constants.
    Graph,
    /// The checkpoint's prefix, and perhaps constants after it.
    Checkpoint,
    /// The path of an asset, and nothing more.
    Asset,
    /// The default of a tensor that a loader feeds, and perhaps constants after it.
    Unfed,
    /// Some of it is not known.
    Unknown,
}

impl Candidate {
    pub fn new(origin: Origin, text: &str) -> Self {
        let Some((end, _)) = text.char_indices().nth(LONGEST) else {
            let text = text.to_owned();
            return Self { text, origin };
        };
        Self {
            text: [&text[..end], UNKNOWN].concat(),
            origin: Origin::Unknown,
        }
    }

    pub fn unknown() -> Self {
        Self::new(Origin::Unknown, UNKNOWN)
    }

    fn followed_by(&self, next: &Self) -> Self {
        let origin = match (self.origin, next.origin) {
            (Origin::Unknown, _) | (_, Origin::Unknown) => Origin::Unknown,
            (origin, Origin::Graph) if next.text.is_empty() => origin,
            (origin @ (Origin::Checkpoint | Origin::Unfed), Origin::Graph) => origin,
            _ => Origin::Graph,
        };
        let mut rest = next.text.as_str();
        if self.text.ends_with(UNKNOWN) {
            rest = rest.strip_prefix(UNKNOWN).unwrap_or(rest);
        }
        Self::new(origin, &[&self.text, rest].concat())
    }
}

type Candidates = Rc<[Candidate]>;

pub(super) struct Strings<'l, 'a> {
    flow: &'l Flow<'l, 'a>,
    known: HashMap<Key<'a>, Candidates>,
    unknown: Candidates,
    budget: usize,
    /// Whether some values were given up as unknown, to stay within the limits.
    pub is_cut_short: bool,
}

enum Task<'a> {
    Start(Key<'a>),
    /// The recipe's parts are known by now.
    Finish(Key<'a>, Recipe<'a>),
}

impl<'l, 'a> Strings<'l, 'a> {
    pub fn new(flow: &'l Flow<'l, 'a>, node_count: usize) -> Self {
        Self {
            flow,
            known: HashMap::new(),
            unknown: Rc::new([Candidate::unknown()]),
            budget: BUDGET + node_count * BUDGET_PER_NODE,
            is_cut_short: false,
        }
    }

    /// The values that any of `keys` can have, each once.
    pub fn of(&mut self, keys: &[Key<'a>]) -> Vec<Candidate> {
        let mut tasks: Vec<_> = keys.iter().copied().map(Task::Start).collect();
        while let Some(task) = tasks.pop() {
            match task {
                Task::Start(key) => self.start(key, &mut tasks),
                Task::Finish(key, recipe) => {
                    let candidates = self.finish(recipe);
                    self.known.insert(key, candidates);
                }
            }
        }
        self.union(Vec::new(), keys)
    }

    fn start(&mut self, key: Key<'a>, tasks: &mut Vec<Task<'a>>) {
        if self.known.contains_key(&key) {
            return;
        }
        // This is what a cycle finds when it comes back here.
        self.known.insert(key, Rc::clone(&self.unknown));
        if !self.spend(0) {
            return;
        }
        let recipe = self.flow.recipe(key);
        let parts = recipe.parts().to_vec();
        if self.spend(parts.len() * COST_OF_STEP) {
            tasks.push(Task::Finish(key, recipe));
            tasks.extend(parts.into_iter().map(Task::Start));
        }
    }

    fn finish(&mut self, recipe: Recipe<'a>) -> Candidates {
        match recipe {
            Recipe::Any(parts) if parts.len() == 1 => Rc::clone(&self.known[&parts[0]]),
            Recipe::Any(parts) => self.union(Vec::new(), &parts).into(),
            Recipe::Given(own) => self.union(own, &[]).into(),
            Recipe::Join(parts) => self.join(&parts).into(),
            Recipe::Unfed(default) => {
                let mut candidates = self.union(Vec::new(), &[default]);
                for candidate in &mut candidates {
                    if candidate.origin == Origin::Graph {
                        candidate.origin = Origin::Unfed;
                    }
                }
                candidates.into()
            }
        }
    }

    fn union(&mut self, own: Vec<Candidate>, parts: &[Key<'a>]) -> Vec<Candidate> {
        let parts: Vec<_> = parts
            .iter()
            .map(|key| Rc::clone(&self.known[key]))
            .collect();
        let of_parts = parts.iter().flat_map(|part| part.iter().cloned());
        self.gather(own.into_iter().chain(of_parts))
    }

    fn join(&mut self, parts: &[Key<'a>]) -> Vec<Candidate> {
        let Some((first, others)) = parts.split_first() else {
            return vec![Candidate::unknown()];
        };
        let mut joined = self.union(Vec::new(), &[*first]);
        for part in others {
            let ends = Rc::clone(&self.known[part]);
            let pairs = joined
                .iter()
                .flat_map(|start| ends.iter().map(|end| start.followed_by(end)));
            joined = self.gather(pairs);
        }
        joined
    }

    /// Each of `candidates` once, for as long as the limits allow.
    fn gather(&mut self, candidates: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
        let mut seen = HashSet::new();
        let mut gathered = Vec::new();
        for candidate in candidates {
            if gathered.len() == MOST_CANDIDATES || !self.spend(candidate.text.len()) {
                self.is_cut_short = true;
                gathered.push(Candidate::unknown());
                break;
            }
            if seen.insert(candidate.clone()) {
                gathered.push(candidate);
            }
        }
        gathered
    }

    /// Counts a step that handles so many bytes, and says whether the budget covers it.
    fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(COST_OF_STEP + bytes);
        self.is_cut_short |= self.budget == 0;
        self.budget > 0
    }
}
