//! Decides which name of the old graph stands for which of the new.
//!
//! The choice is a guess, and only decides how short the report is. Any choice is safe, because it
//! is one to one and applies to every mention: a graph that is renamed so computes the same.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::mentions::{Kind, Mention};
use super::stem::{TABLE_INITIALIZER, serial_number, stem};

/// A function by its name, or with `None` all that is outside functions.
type Scope<'a> = Option<&'a str>;

/// The mentions of one graph, by their scope.
struct Side<'a>(BTreeMap<Scope<'a>, Vec<Mention<'a>>>);

impl<'a> Side<'a> {
    fn new(mentions: Vec<Mention<'a>>) -> Self {
        let mut scopes = BTreeMap::<_, Vec<_>>::new();
        for mention in mentions {
            let scope = scopes.entry(mention.context.function).or_default();
            scope.push(mention);
        }
        Self(scopes)
    }

    fn functions(&self) -> impl Iterator<Item = &'a str> {
        self.0.keys().flatten().copied()
    }

    fn defines(&self, function: &'a str) -> bool {
        self.0.contains_key(&Some(function))
    }

    fn mentions(&self, scope: Scope<'a>) -> &[Mention<'a>] {
        self.0.get(&scope).map_or(&[], Vec::as_slice)
    }

    /// The functions that a node has for its op. Their callers name their outputs.
    fn called_directly(&self) -> HashSet<&'a str> {
        let mentions = self.0.values().flatten();
        let ops = mentions.filter(|mention| mention.field == "NodeDef.op");
        ops.map(|mention| mention.name).collect()
    }

    /// The mentions of a scope by which a name can be recognised on the other side, in order.
    fn sites(&self, scope: Scope<'a>) -> Vec<(Site<'a>, Mention<'a>)> {
        let mut counts = HashMap::new();
        let mut sites = Vec::new();
        for &mention in self.mentions(scope) {
            if let Some(place) = Place::of(mention) {
                let position = counts.entry(place.clone()).or_insert(0);
                sites.push(((place, *position), mention));
                *position += 1;
            }
        }
        sites
    }
}

/// A place, and how many mentions at the same place come before.
type Site<'a> = (Place<'a>, usize);

/// Where a mention stands, in words that do not depend on generated names.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place<'a> {
    field: &'a str,
    node: &'a str,
    slot: &'a str,
    /// Keeps a function that is added to the object graph from shifting all others.
    stem: Option<String>,
}

impl<'a> Place<'a> {
    /// `None` for a mention that says nothing of what its name stands for.
    fn of(mention: Mention<'a>) -> Option<Self> {
        let mut place = Self {
            field: mention.field,
            node: mention.context.node,
            slot: mention.context.slot,
            stem: None,
        };
        match (mention.field, mention.kind) {
            ("AttrValue.s", Kind::Counter) => {
                let is_number = mention.name.bytes().all(|byte| byte.is_ascii_digit());
                return is_number.then_some(place);
            }
            ("NodeDef.name", _) if mention.name.contains(TABLE_INITIALIZER) => place.node = "",
            ("OpDef.ArgDef.name" | "AttrValue.s" | "NameAttrList.name" | "NodeDef.op", _) => {}
            (
                "SavedFunction.concrete_functions"
                | "SavedBareConcreteFunction.concrete_function_name",
                _,
            ) => place.stem = Some(stem(mention.name)),
            _ => return None,
        }
        Some(place)
    }
}

/// A name, with what it takes to make it unique in a graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name<'a> {
    kind: Kind,
    /// The old name of the function, if it is local to one.
    scope: Scope<'a>,
    text: &'a str,
}

impl<'a> Name<'a> {
    fn of(mention: Mention<'a>) -> Self {
        let scope = match mention.kind {
            Kind::Local | Kind::Counter => mention.context.function,
            Kind::Function | Kind::Label => None,
        };
        Self {
            kind: mention.kind,
            scope,
            text: mention.name,
        }
    }

    fn function(text: &'a str) -> Self {
        Self {
            kind: Kind::Function,
            scope: None,
            text,
        }
    }
}

/// New names for old ones. No two have the same.
#[derive(Default)]
pub(super) struct Renaming<'a> {
    new_names: HashMap<Name<'a>, &'a str>,
    taken: HashSet<Name<'a>>,
}

impl<'a> Renaming<'a> {
    pub fn between(old: Vec<Mention<'a>>, new: Vec<Mention<'a>>) -> Self {
        let old = Side::new(old);
        let new = Side::new(new);
        let mut matcher = Matcher {
            called_directly: old.called_directly(),
            old: &old,
            new: &new,
            renaming: Self::default(),
            unvisited: VecDeque::from([(None, None)]),
        };
        matcher.run();
        matcher.renaming
    }

    /// What a mention in the old graph is to read, if that is something else.
    pub fn new_name(&self, mention: Mention<'a>) -> Option<String> {
        let name = Name::of(mention);
        match self.new_names.get(&name) {
            Some(&new_name) => (new_name != name.text).then(|| new_name.to_owned()),
            // It would pass for the one that has got its name.
            None if self.taken.contains(&name) => Some(format!("{} (old)", name.text)),
            None => None,
        }
    }

    /// The kind of each name that changes.
    pub fn changes(&self) -> impl Iterator<Item = Kind> {
        let pairs = self.new_names.iter();
        let changed = pairs.filter(|(old, new)| old.text != **new);
        changed.map(|(old, _)| old.kind)
    }

    /// Pairs two names if they have one stem and both are free, and says whether it did.
    fn pair(&mut self, old: Name<'a>, text: &'a str) -> bool {
        let new = Name { text, ..old };
        let are_free = !self.new_names.contains_key(&old) && !self.taken.contains(&new);
        if !are_free || stem(old.text) != stem(text) {
            return false;
        }
        self.new_names.insert(old, text);
        self.taken.insert(new);
        true
    }
}

struct Matcher<'a, 's> {
    old: &'s Side<'a>,
    new: &'s Side<'a>,
    called_directly: HashSet<&'a str>,
    renaming: Renaming<'a>,
    /// Paired scopes whose mentions are not paired yet.
    unvisited: VecDeque<(Scope<'a>, Scope<'a>)>,
}

/// The functions of both sides that are alike in some way, in the order of their tracing.
#[derive(Default)]
struct Group<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

impl<'a> Matcher<'a, '_> {
    /// Takes the evidence from the strongest to the weakest. A number that both sides have is none,
    /// as it may be chance.
    fn run(&mut self) {
        for group in self.unpaired_by(outline) {
            if let (&[old], &[new]) = (&group.old[..], &group.new[..]) {
                self.pair_functions(old, new);
            }
        }
        self.follow_mentions();
        self.pair_in_turn(self.unpaired_by(outline));
        self.pair_in_turn(self.unpaired_by(|_, function| stem(function)));
    }

    fn unpaired_by<K: Ord>(&self, key: impl Fn(&Side<'a>, &'a str) -> K) -> Vec<Group<'a>> {
        let Renaming { new_names, taken } = &self.renaming;
        let mut groups = BTreeMap::<K, Group<'a>>::new();
        for name in self.old.functions() {
            if !new_names.contains_key(&Name::function(name)) {
                let group = groups.entry(key(self.old, name)).or_default();
                group.old.push(name);
            }
        }
        for name in self.new.functions() {
            if !taken.contains(&Name::function(name)) {
                let group = groups.entry(key(self.new, name)).or_default();
                group.new.push(name);
            }
        }
        for group in groups.values_mut() {
            group.old.sort_by_key(|name| serial_number(name));
            group.new.sort_by_key(|name| serial_number(name));
        }
        groups.into_values().collect()
    }

    fn pair_in_turn(&mut self, groups: Vec<Group<'a>>) {
        for group in groups {
            for (old, new) in group.old.into_iter().zip(group.new) {
                self.pair_functions(old, new);
            }
        }
        self.follow_mentions();
    }

    fn pair_functions(&mut self, old: &'a str, new: &'a str) {
        let are_defined = self.old.defines(old) && self.new.defines(new);
        if are_defined && self.renaming.pair(Name::function(old), new) {
            self.unvisited.push_back((Some(old), Some(new)));
        }
    }

    /// Pairs the names that stand at the same sites of paired scopes, and so on down the calls.
    fn follow_mentions(&mut self) {
        while let Some((old_scope, new_scope)) = self.unvisited.pop_front() {
            let new_sites: HashMap<_, _> = self.new.sites(new_scope).into_iter().collect();
            let keeps_outputs = old_scope.is_some_and(|name| self.called_directly.contains(name));
            for (site, old) in self.old.sites(old_scope) {
                let Some(new) = new_sites.get(&site) else {
                    continue;
                };
                if old.kind == Kind::Function {
                    self.pair_functions(old.name, new.name);
                } else if keeps_outputs && old.context.slot == "output_arg" {
                    continue;
                } else {
                    self.renaming.pair(Name::of(old), new.name);
                }
            }
        }
    }
}

/// A hash of a function's name, arguments, ops and wiring, without the generated parts.
fn outline<'a>(side: &Side<'a>, function: &'a str) -> u64 {
    let mut hasher = DefaultHasher::new();
    for mention in side.mentions(Some(function)) {
        stem(mention.name).hash(&mut hasher);
    }
    hasher.finish()
}
